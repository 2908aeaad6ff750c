/* itinerary.h - a workflow's plan, as its planner sends it and as the schedd tells how far it has
 * come. Times are on the submit host's boot clock. */
#ifndef XP_WORKFLOW_ITINERARY_H
#define XP_WORKFLOW_ITINERARY_H

#include <glib.h>

#include "base/frame.h"
#include "client/client.h"

enum {
    ITINERARY_MOST_NODES = 100000,       /* joins included */
    ITINERARY_MOST_PLANNED_HOSTS = 1000, /* the schedd may tell of more, where nodes have run */
    ITINERARY_MOST_LANES = 100000,
    ITINERARY_LONGEST_TEXT = 1000,
};
#define ITINERARY_LATEST_MS (INT64_C(1) << 50)

enum booking_stage {
    BOOKING_WAITS,
    BOOKING_RELEASED, /* its job is being submitted, or is idle */
    BOOKING_RUNS,
    BOOKING_ENDED,
};

enum { ANY_HOST = -1, NO_LANE = -1 };

struct booking {
    int node;
    int host; /* its index in the itinerary, or ANY_HOST */
    int lane; /* NO_LANE on ANY_HOST, or on a host that it got by matching alone */
    enum booking_stage stage;
    bool ends_round;
    int64_t start_ms; /* these two are predicted until they have come, and include transfers */
    int64_t finish_ms;
    int64_t promised_ms; /* for its program alone; it stays once the node is released */
    int64_t run_ms;      /* of its program so far; 0 for one that ended without success */
};

struct itinerary_host {
    char *name;      /* its PoolHost */
    int first_round; /* in tasks for each lane; 0 if that is not worked out */
};

struct itinerary {
    int workflow;
    int round;          /* from 1; 0 before the first plan. The schedd counts them */
    int64_t end_ms;     /* 0 if it cannot be told */
    char *news;         /* for the journal; may be empty */
    char *warning;      /* what keeps the plan from being whole; may be empty */
    GArray *hosts;      /* struct itinerary_host */
    GArray *bookings;   /* struct booking; a planner gives each lane's in their order */
    GArray *others;     /* int, from the schedd: the owner's other planned workflows */
    int earlier_others; /* so many come first there, and it gives way to them */
    GPtrArray
        *shunned; /* from the schedd: names of hosts that nodes have lately waited for in vain */
};

struct itinerary *itinerary_new(int workflow);
/* Accepts NULL. */
void itinerary_free(struct itinerary *itinerary);
/* Copies the name, and returns the host's index. */
int itinerary_add_host(struct itinerary *itinerary, const char *name, int first_round);
/* NULL for ANY_HOST. */
const char *itinerary_host_of(const struct itinerary *itinerary, const struct booking *booking);

static inline struct booking *itinerary_booking(const struct itinerary *itinerary, guint index)
{
    return &g_array_index(itinerary->bookings, struct booking, index);
}

void itinerary_put(struct frame_buffer *out, const struct itinerary *itinerary);
/* Never NULL, even if the frame is bad. */
struct itinerary *itinerary_get(struct frame *in);

/* Of a workflow that is not planned, or has ended, it is empty. NULL on failure. */
struct itinerary *itinerary_fetch(struct client *client, int workflow, struct xp_error *err);
/* Has the schedd follow it. */
int itinerary_send(struct client *client, const struct itinerary *itinerary, struct xp_error *err);

#endif
