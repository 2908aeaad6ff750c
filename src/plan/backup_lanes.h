/* backup_lanes.h - the time that a backup plan has booked on each lane. Unlike other plans' tasks,
 * two backups may share it.
 *
 * A task's *threats* are the machines whose loss can call for its backup, as a machine_set. Two
 * backups may overlap if they have none in common. A primary has NULL, and overlaps with nothing.
 */
#ifndef XP_PLAN_BACKUP_LANES_H
#define XP_PLAN_BACKUP_LANES_H

#include "plan/machine_set.h"
#include "plan/problem.h"

struct backup_lanes;

/* With what earlier plans have taken. It borrows the problem. */
struct backup_lanes *backup_lanes_new(const struct plan_problem *problem);
void backup_lanes_free(struct backup_lanes *lanes);
/* The earliest room from `ready` on. In a long row of copies it may miss a gap. */
struct placement backup_lanes_find(const struct backup_lanes *lanes, int machine, double ready,
                                   double length, const uint64_t *threats);
/* It borrows the threats, which must not change. */
void backup_lanes_book(struct backup_lanes *lanes, struct placement at, const uint64_t *threats);

#endif
