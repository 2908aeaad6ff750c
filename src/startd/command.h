/* command.h - what a job's ad says to run, in the launcher's terms. */
#ifndef XP_STARTD_COMMAND_H
#define XP_STARTD_COMMAND_H

#include "base/launch.h"
#include "classad/classad.h"

/* Fills in the program, its arguments, environment, directory and streams, and the signal that
 * asks it to end. Whether it fails or not, the caller then calls command_clear(). */
int command_of_job(const struct classad *job, const char *pool_dir, struct launch_request *request,
                   struct xp_error *err);
void command_clear(struct launch_request *request);

#endif
