/* job_attributes.h - which of a job's attributes are the schedd's alone to set. */
#ifndef XP_JOB_JOB_ATTRIBUTES_H
#define XP_JOB_JOB_ATTRIBUTES_H

#include <stdbool.h>

/* In any letter case. JobStatus is not among them, since a submit may ask for a hold. */
bool job_attribute_is_protected(const char *name);

#endif
