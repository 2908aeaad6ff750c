/* broker.h - all that a site manager decides for a managed job. It delivers the pieces that stay in
 * its site, and passes on what the log needs. It does no I/O but through its spool. */
#ifndef XP_MPIEXEC_MANAGED_BROKER_H
#define XP_MPIEXEC_MANAGED_BROKER_H

#include "job/managed.h"
#include "mpiexec/managed/spool.h"

struct broker;

struct broker_world {
    /* The job's time. */
    int64_t (*now_us)(void *context);
    /* Both take over the draft. */
    void (*send_up)(struct frame_buffer draft, void *context);
    void (*send_down)(int member, struct frame_buffer draft, void *context);
    bool (*has_room)(void *context);
};

struct broker *broker_new(const struct managed_terms *terms, int member, int ranks,
                          struct spool *spool, const struct broker_world *world, void *context);
void broker_free(struct broker *broker);
/* These take the posts that are addressed TO_NEIGHBOUR, and POST_WAIVE on its way down. */
int broker_take_from_above(struct broker *broker, struct post *post);
int broker_take_from_below(struct broker *broker, struct post *post);
/* After the global manager has been told of the loss. */
void broker_lose(struct broker *broker, int member);
/* For the end of each turn. Returns the time at which to call it again. */
int64_t broker_advance(struct broker *broker);

#endif
