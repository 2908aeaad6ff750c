/* compat.h - the links that give the commands HTCondor's names, and what is true of all of them.
 *
 * local.mk says which command each link is. A command lists the options that it has only under
 * such a name in its cli_command, and asks compat_is_caller() where its habits differ. */
#ifndef XP_TOOLS_COMPAT_H
#define XP_TOOLS_COMPAT_H

#include <stdbool.h>

#include "base/error.h"

/* Whether this program was called by one of HTCondor's names. */
bool compat_is_caller(void);
/* Where the links are, for the caller to free(). NULL on failure. */
char *compat_folder(struct xp_error *err);
/* Fails unless the value of -name or -pool means this host: a request that was meant for another
 * pool must never be served by this one. */
int compat_check_host(const char *name, struct xp_error *err);
/* The two lines of condor_version. */
void compat_print_version(void);

#endif
