/* own_job.h - what a process of a running job asks the startd of its host about that job.
 *
 * Each request is sent again until a startd answers it, so a restart only delays it. */
#ifndef XP_CLIENT_OWN_JOB_H
#define XP_CLIENT_OWN_JOB_H

#include "classad/classad.h"

int own_job_set(const struct classad *values, struct xp_error *err);

struct own_value {
    struct classad_expr *expr; /* NULL if the job lacks the attribute; the caller unrefs it */
    bool may_be_old;           /* the schedd is away, so this is what the host last knew */
};

int own_job_get(const char *name, struct own_value *value, struct xp_error *err);

#endif
