/* published.h - the values that a job has put in its own ad with `xjob set`.
 *
 * They are ordinary attributes, and outlast the run that set them. JOB_PUBLISHED_NAMES tells which
 * are the latest run's. */
#ifndef XP_JOB_PUBLISHED_H
#define XP_JOB_PUBLISHED_H

#include "classad/classad.h"

/* Their names, with commas between them. The schedd removes it when it sends the job out. */
#define JOB_PUBLISHED_NAMES "PublishedAttributes"

/* A new ad of just the attributes that the job's latest run has set, or NULL if there are none. */
struct classad *job_published_values(const struct classad *job);
/* The edits of the job's ad by which its run sets those values. The caller unrefs them. */
struct classad *job_publishing_edits(const struct classad *job, const struct classad *values);

#endif
