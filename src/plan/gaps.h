/* gaps.h - sets of idle stretches, each of which finds the first that fits a task in O(log n).
 * Internal to src/plan. */
#ifndef XP_PLAN_GAPS_H
#define XP_PLAN_GAPS_H

#include <stdbool.h>

struct gap {
    double start;
    double end;
    double fence; /* where an earlier plan next needs the lane; INFINITY for nowhere */
    int lane;
};

enum { NO_GAP }; /* also an empty set */

/* The store of many sets. A set and a gap are known by a number. Zeroed, it is empty. */
struct gaps {
    double margin; /* a task must end this share of its length before a fence */

    /* Private */
    struct gap_node *nodes;
    int count;
    int capacity;
    int spare;
};

void gaps_clear(struct gaps *gaps);
/* Makes `gaps` a copy, with the same numbers. */
void gaps_assign(struct gaps *gaps, const struct gaps *from);

void gaps_add(struct gaps *gaps, int *set, struct gap gap);
struct gap gaps_take(struct gaps *gaps, int *set, int number);
/* The gap where a task can start soonest, if that is from `ready` to `latest`; or NO_GAP. */
int gaps_find(const struct gaps *gaps, int set, double ready, double latest, double length);
double gaps_start(const struct gaps *gaps, int number);

#endif
