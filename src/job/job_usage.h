/* job_usage.h - what a job's ad says of the memory and disk that it asks for and uses. */
#ifndef XP_JOB_JOB_USAGE_H
#define XP_JOB_JOB_USAGE_H

#include "base/outcome.h"
#include "classad/classad.h"

/* Has the value of RequestMemory for as long as that is xpool's guess, not the user's word. */
#define JOB_GUESSED_MEMORY "GuessedRequestMemory"

bool job_requests_memory(const struct classad *job);
/* Sets MemoryUsage, DiskUsage and their kin, where they have been measured. */
void job_set_usage(struct classad *job, const struct usage *usage);

#endif
