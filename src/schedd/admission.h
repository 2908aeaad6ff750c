/* admission.h - which jobs the administrator lets into the queue. No I/O. */
#ifndef XP_SCHEDD_ADMISSION_H
#define XP_SCHEDD_ADMISSION_H

#include "classad/classad.h"
#include "config/config.h"

struct admission;

struct admission *admission_new(const struct config *config);
/* All of these accept NULL, which admits everything. */
void admission_free(struct admission *admission);
/* For a submit of so many jobs, by an owner who has so many in the queue. */
int admission_check_count(const struct admission *admission, int64_t submitted, int64_t queued,
                          struct xp_error *err);
/* For a workflow that so many others are around. */
int admission_check_depth(const struct admission *admission, int depth, struct xp_error *err);
/* Adds what admission_check_job() reads of that job. */
void admission_add_reads(const struct admission *admission, const struct classad *job,
                         struct classad_reads *reads);
/* Fills `warning` only if it is empty. */
int admission_check_job(const struct admission *admission, const struct classad *job,
                        struct xp_error *warning, struct xp_error *err);

#endif
