/* reserved.h - the names that mean something to xpool in a job's ad, and that a running job
 * therefore cannot set. */
#ifndef XP_JOB_RESERVED_H
#define XP_JOB_RESERVED_H

#include "base/error.h"

enum { JOB_LONGEST_OWN_NAME = 128 };

/* Fails unless it is one plain word, and free for a job's own use. */
int job_check_own_name(const char *name, struct xp_error *err);

#endif
