/* situation.h - all that the planner asks the daemons, at the start of a round. */
#ifndef XP_PLANNER_SITUATION_H
#define XP_PLANNER_SITUATION_H

#include "forecast/forecast.h"
#include "workflow/itinerary.h"
#include "workflow/snapshot.h"

/* Starts zeroed, and owns all. */
struct situation {
    int64_t now_ms;
    struct snapshot snapshot;
    struct itinerary *own; /* newer than the snapshot */
    GPtrArray *others;     /* the itineraries of its owner's other planned workflows */
    struct forecast *forecast;
    GHashTable *machines; /* from 1, by PoolHost */
    int *first_rounds;    /* by machine */
};

/* Returns 1, 0 if the workflow has ended, or -1. */
int situation_fetch(struct situation *situation, struct client *client, int id,
                    struct xp_error *err);
void situation_clear(struct situation *situation);
/* By its PoolHost. NO_MACHINE for one that is not in the forecast, and for NULL. */
int situation_machine(const struct situation *situation, const char *host);

#endif
