/* published.h - the values that a job has put in its own ad with `xjob set`.
 *
 * They are ordinary attributes, and outlast the run that set them. Two lists of names in the ad
 * tell which they are. */
#ifndef XP_JOB_PUBLISHED_H
#define XP_JOB_PUBLISHED_H

#include "classad/classad.h"

/* The names, with commas between them, that its latest run has set, and that earlier runs have. */
#define JOB_PUBLISHED_NAMES "PublishedAttributes"
#define JOB_EARLIER_PUBLISHED_NAMES "EarlierPublishedAttributes"

/* The first two are for all that one run has set. */
enum { PUBLISHED_MOST_VALUES = 1000, PUBLISHED_MOST_BYTES = 512 << 10, PUBLISHED_DEEPEST = 100 };
/* Printed as an ad, values also have the signs between them. */
enum { PUBLISHED_LONGEST_AD = PUBLISHED_MOST_BYTES + 8 * PUBLISHED_MOST_VALUES };

/* A new ad of just the attributes that the job's latest run has set, or NULL if there are none. */
struct classad *job_published_values(const struct classad *job);
/* The same for all of its runs. */
struct classad *job_ever_published(const struct classad *job);
/* The edits of the job's ad by which its run sets those values. The caller unrefs them. */
struct classad *job_publishing_edits(const struct classad *job, const struct classad *values);
/* For a job that is sent out: what it has set becomes an earlier run's. */
void job_age_published(struct classad *job);

/* What values count for against PUBLISHED_MOST_BYTES: their names and their printed text. */
size_t published_bytes(const struct classad *values);
int published_check_size(size_t count, size_t bytes, struct xp_error *err);
/* Parses an ad of values, and fails unless a job may set each. New names are taken from the
 * allowance, as by classad_lend_names(). */
struct classad *published_parse(const char *text, int64_t *name_bytes_left, struct xp_error *err);

/* For `xjob get`: the attribute's value in the new syntax, or its expression if the job alone gives
 * that no value. NULL if the job lacks it. Free it with g_free(). */
char *job_attribute_text(const struct classad *job, const char *name);

#endif
