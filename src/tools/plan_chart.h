/* plan_chart.h - schedules as a Gantt chart in SVG. */
#ifndef XP_TOOLS_PLAN_CHART_H
#define XP_TOOLS_PLAN_CHART_H

#include <stdio.h>

#include "tools/plan_schedule.h"

/* The schedules are of one batch, and come one below the other at one scale. */
void plan_chart_write(FILE *stream, struct schedule *const *schedules, int count);

#endif
