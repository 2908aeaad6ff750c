/* plan_table.h - schedules as text for people, on stdout. */
#ifndef XP_TOOLS_PLAN_TABLE_H
#define XP_TOOLS_PLAN_TABLE_H

#include "tools/plan_schedule.h"

/* The tasks by their start, and then a summary. */
void plan_table_print(const struct schedule *schedule);
/* A row for each schedule. All are of one batch. */
void plan_table_compare(struct schedule *const *schedules, int count);

/* "makespan 80 s, SLR 1.95, speedup 1.59". Free it with g_free(). */
char *plan_table_summary(const struct schedule *schedule);
/* "10 tasks on 3 machines". Free it with g_free(). */
char *plan_table_scope(const struct schedule *schedule);

#endif
