/* actor.h - two MPI programs for the simulated tree, which speak base/rank_wire.h a frame at a
 * time.
 *
 * In the farm, rank 0 numbers the others in the order in which they happen to ask, so every line
 * that follows depends on the outcome of a wildcard. In the chain, each rank adds up the messages
 * of its inputs. */
#ifndef XP_TESTS_ACTOR_H
#define XP_TESTS_ACTOR_H

#include <glib.h>

#include "base/frame.h"
#include "plan/task_graph.h"

/* Fill in the first three, and end with actor_clear(). */
struct actor {
    int rank;
    int ranks;
    const struct task_graph *graph; /* NULL in the farm */

    int step;
    int64_t requests;
    int64_t value;
    GQueue deeds;
    bool is_waiting;
    int got_from;
    int got_tag;
    GString *got;
};

/* A frame, a line of output, or with neither the end. */
struct deed {
    struct frame_buffer frame;
    char *line;
};

/* Unless it is waiting. The caller clears the deed. */
struct deed actor_act(struct actor *actor);
void actor_hear(struct actor *actor, const struct frame_buffer *frames);
void actor_clear(struct actor *actor);
void deed_clear(struct deed *deed);

/* Each task has up to three inputs among those just before it. */
struct task_graph *chain_graph(int ranks);
/* Whether these are the lines of a run without faults, each of them once. */
bool actors_agree(const struct task_graph *graph, int ranks, const GPtrArray *lines);

#endif
