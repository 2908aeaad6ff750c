/* baseline.h - the files at the top of a sandbox before its job starts, to tell later which of them
 * the job has made or changed. It is a file there, so that it outlasts the agent. */
#ifndef XP_TRANSFER_BASELINE_H
#define XP_TRANSFER_BASELINE_H

#include <glib.h>

#include "transfer/files.h"

/* Those in the set `left_out` will count as the job's own. */
int baseline_note(const char *scratch, GHashTable *left_out, struct mishap *mishap);
/* Visits the files that are new or changed since. */
int baseline_changes(const char *scratch, files_visit_fn *visit, void *context,
                     struct mishap *mishap);
/* Whether a name at the top of a sandbox is one that xpool uses. */
bool baseline_is_reserved(const char *name);

#endif
