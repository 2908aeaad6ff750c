/* batch_table.h - listings with a row for each batch: an owner's clusters that have the same
 * batch name, or a cluster that has none. Rows are in the order in which they were first seen. */
#ifndef XP_TOOLS_BATCH_TABLE_H
#define XP_TOOLS_BATCH_TABLE_H

#include <stdio.h>

#include "classad/classad.h"
#include "job/job_selection.h"
#include "job/job_summary.h"

struct batch_table;

/* Where a batch's waiting jobs are. */
struct batch_wait {
    enum job_status status; /* idle if any is, else held */
    struct job_range ids;   /* within one cluster */
    int64_t class_id;       /* as in struct job_batch */
    char *why;              /* for the caller to set, and for the table to print and g_free() */
};

struct batch_table *batch_table_new(enum job_source source);
/* Accepts NULL. */
void batch_table_free(struct batch_table *batches);
void batch_table_add_cluster(struct batch_table *batches, const struct job_batch *cluster);
void batch_table_add_job(struct batch_table *batches, const struct classad *job);
/* A struct batch_wait for each row that has one. The caller unrefs the array. */
GPtrArray *batch_table_waits(struct batch_table *batches);
/* Prints nothing if there is no batch. */
void batch_table_print(const struct batch_table *batches, FILE *stream);

/* Counts of which the one that this job belongs to is 1. */
struct job_counts batch_table_count_job(const struct classad *job, enum job_source source);

#endif
