/* plan_json.h - schedules as JSON on stdout, with a line for each task. Numbers are exact. */
#ifndef XP_TOOLS_PLAN_JSON_H
#define XP_TOOLS_PLAN_JSON_H

#include "tools/plan_schedule.h"

void plan_json_print(const struct schedule *schedule);
/* A list of the same. */
void plan_json_compare(struct schedule *const *schedules, int count);

#endif
