/* placer.h - builds a plan, a task at a time. Whatever the choices, the plan keeps the problem's
 * rules, as long as each task is put after its inputs. Internal to src/plan. */
#ifndef XP_PLAN_PLACER_H
#define XP_PLAN_PLACER_H

#include "plan/cost_table.h"
#include "plan/plan.h"
#include "plan/timeline.h"

/* Which of the machines where a task ends equally soon gets it. */
enum machine_tie { TIE_TO_FIRST, TIE_TO_LONGEST_WITHOUT };

/* What a task asks of a machine. */
struct lane_need {
    double ready;
    double length; /* INFINITY if it cannot run there */
};

struct placer {
    const struct cost_table *costs;
    struct timeline *timeline;
    struct placement *tasks; /* the finish of one that is not placed yet is -INFINITY */
    double makespan;
    const double *releases; /* by task: it starts no earlier. NULL unless the owner sets it */

    /* Private */
    struct timeline *outset;
    enum idle_time idle_time;
    int *sequence; /* of the tasks that were put */
    int count;
    int *last_turns; /* by machine */
    struct lane_need *needs;
    struct inlet_wait *waits;
};

/* Borrows the table. Begin each plan with placer_begin(). */
struct placer *placer_new(const struct cost_table *costs);
void placer_free(struct placer *placer);
/* For when the problem's `taken` has changed; it counts from the next placer_begin(). */
void placer_reread_problem(struct placer *placer);
/* Forgets all but the settled tasks. */
void placer_begin(struct placer *placer, enum idle_time idle_time);

/* Of an open task, as far as its inputs are placed. */
struct lane_need placer_need(const struct placer *placer, int task, int machine);
/* The same for each machine, in O(inputs * inlets + machines). It lasts until the next call. */
const struct lane_need *placer_needs(struct placer *placer, int task);
/* When the last of any task's placed inputs ends. */
double placer_last_input(const struct placer *placer, int task);
/* The machine where an open task ends first. */
int placer_find(struct placer *placer, int task, enum machine_tie tie);

/* Each task is put once, by one of these. */

/* On a machine where it can run, as early as it can. */
void placer_put(struct placer *placer, int task, int machine);
/* The same for another need than its own. The plan may then break the rules. */
void placer_put_for(struct placer *placer, int task, int machine, struct lane_need need);
/* Only if it is settled or a milestone, and so leaves no choice. Returns whether it was. */
bool placer_put_fixed(struct placer *placer, int task);
/* Any task, where it ends first. */
void placer_put_soonest(struct placer *placer, int task, enum machine_tie tie);

/* Once all are put. Those that start together keep the order in which they were. */
struct task_plan *placer_plan(const struct placer *placer);

#endif
