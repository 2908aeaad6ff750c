/* job_table.h - listings with a row for each job. Programs parse these columns as HTCondor's. */
#ifndef XP_TOOLS_JOB_TABLE_H
#define XP_TOOLS_JOB_TABLE_H

#include "classad/classad.h"
#include "tools/table.h"

enum job_view { JOB_VIEW_QUEUE, JOB_VIEW_RUNNING, JOB_VIEW_HELD, JOB_VIEW_HISTORY, JOB_VIEW_NODES };

/* A table with the view's columns. */
struct table *job_table_new(FILE *stream, enum job_view view);
/* now is in seconds since the epoch. */
void job_table_add(struct table *table, enum job_view view, const struct classad *job, int64_t now);

#endif
