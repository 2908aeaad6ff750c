/* failure_report.h - xhistory -failures: failed jobs, grouped by program and cause. */
#ifndef XP_TOOLS_FAILURE_REPORT_H
#define XP_TOOLS_FAILURE_REPORT_H

#include <stdio.h>

#include "classad/classad.h"

struct failure_report;

struct failure_report *failure_report_new(void);
void failure_report_free(struct failure_report *report);
/* The job has failed. The first of each group is the one whose stderr is shown. */
void failure_report_add(struct failure_report *report, const struct classad *job);
/* The largest group first. It reads the stderr files. */
void failure_report_print(struct failure_report *report, FILE *out);

#endif
