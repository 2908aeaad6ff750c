/* link_table.h - the link between any two machines of a problem. Internal to src/plan. */
#ifndef XP_PLAN_LINK_TABLE_H
#define XP_PLAN_LINK_TABLE_H

#include "plan/problem.h"

/* Machines that send alike share an outlet, and those that receive alike an inlet. */
struct link_table {
    int *outlets; /* by machine + 1, so that NO_MACHINE has one */
    int *inlets;  /* by machine */
    int outlet_count;
    int inlet_count;
    struct plan_link *links; /* a row for each outlet */
    struct plan_link mean;   /* of all pairs of machines; with one machine, it takes no time */
};

struct link_table link_table_of(const struct plan_problem *problem);
/* With each link leading the other way. */
struct link_table link_table_turned(const struct link_table *table, int machine_count);
void link_table_clear(struct link_table *table);

/* The links from a machine, or from NO_MACHINE, by inlet. */
static inline const struct plan_link *link_table_row(const struct link_table *table, int machine)
{
    return &table->links[(size_t)table->outlets[machine + 1] * table->inlet_count];
}

static inline struct plan_link link_table_at(const struct link_table *table, int from_machine,
                                             int inlet)
{
    return link_table_row(table, from_machine)[inlet];
}

#endif
