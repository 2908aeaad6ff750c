/* convoy.h - runs of one slot that take a step together, on one tunnel and in a few round trips.
 *
 * A convoy is for the plain case, and gets one try. A run that it does not get through, for any
 * cause, takes the step again alone, and that alone reports faults. */
#ifndef XP_TRANSFER_CONVOY_H
#define XP_TRANSFER_CONVOY_H

#include "transfer/staging.h"

/* A run with more to move goes alone, so that the others need not wait for it. */
enum { CONVOY_MOST_BYTES = 1 << 20 };

struct convoy {
    struct staging *members[TALK_LARGEST_CONVOY];
    int count;
    struct tunnel *tunnel;
    int turn;
};

/* Asks for the members' plans. Call convoy_close() even if it fails. */
int convoy_open(struct convoy *convoy);
int convoy_take_plans(struct convoy *convoy);
/* Begins a request about that run, which may also be alone. */
struct frame_buffer *convoy_ask(struct staging *staging, int type);
/* The tunnel is kept for others if rc is 0. */
void convoy_close(struct convoy *convoy, int rc);

#endif
