/* outlook.h - the rest of a workflow as a problem for the planner: with the speeds that its
 * machines have shown, its nodes that have begun, and what its owner's other plans have taken. Its
 * clock reads 0 now. No I/O. */
#ifndef XP_PLANNER_OUTLOOK_H
#define XP_PLANNER_OUTLOOK_H

#include "planner/seating.h"

enum node_phase {
    PHASE_TO_COME,
    PHASE_UNDER_WAY,
    PHASE_STUCK, /* it is held or matches no machine, or it waits for such a node */
    PHASE_PAST,  /* it has ended, or will never run */
};

struct outlook {
    const struct situation *situation;
    struct seating *seating;
    struct plan_problem problem;
    int size;
    const struct booking **bookings; /* by node; NULL for one that has none */
    enum node_phase *phases;
    int *round_sizes; /* by machine */

    /* What the problem borrows */
    struct plan_machine *machines;
    GArray *settled;
    GArray *taken;
};

/* Borrows the situation. */
void outlook_init(struct outlook *outlook, const struct situation *situation);
void outlook_clear(struct outlook *outlook);

#endif
