/* staging.h - one run's sandbox, as the agent on its execute host sees it.
 *
 * Its steps block, one at a time, and outlast lost tunnels by beginning again. They rely on nothing
 * but the order and the scratch directory, so a new agent can take over at any step. */
#ifndef XP_TRANSFER_STAGING_H
#define XP_TRANSFER_STAGING_H

#include "transfer/plan.h"
#include "transfer/tunnel_pool.h"

struct staging {
    struct stage_order order;
    struct tunnel_pool *tunnels;
    const char *pool_dir;
    int stop_fd; /* an eventfd that is lent for a step and a convoy shares, to call it off; or -1 */
    struct plan *plan;     /* NULL until the submit side has been reached */
    struct tunnel *tunnel; /* within staging_talk(), or a convoy */
    struct convoy *convoy;
    bool is_called_off;
    bool is_through;      /* its step was done in a convoy */
    int64_t cached_bytes; /* these three are the step's */
    struct haul haul;
    struct pace pace;
    const char *manifest; /* among the strings, once shared outputs have all been sent */
    struct mishap mishap;
    GStringChunk *strings;
    char *slot_ad;
};

/* Copies the order, and borrows the rest. */
struct staging *staging_new(const struct stage_order *order, struct tunnel_pool *tunnels,
                            const char *pool_dir);
void staging_free(struct staging *staging);
/* Sets the next step, while none is under way. */
void staging_prepare(struct staging *staging, enum stage_step step, const struct outcome *outcome);
/* From the thread that prepared it. */
void staging_call_off(struct staging *staging);
/* How the step went, given what it returned. It borrows from the staging. */
struct stage_result staging_result(const struct staging *staging, int rc);

/* For the steps. Each fills the staging's mishap. */

typedef int staging_talk_fn(struct staging *staging, void *context);
/* Opens the run on a tunnel, which renews the plan, and calls talk, until that is not cut short. */
int staging_talk(struct staging *staging, staging_talk_fn *talk, void *context);
int staging_learn_plan(struct staging *staging);
/* NULL if it cannot be read yet. */
const char *staging_slot_ad(struct staging *staging);
/* Renews the plan, from the tunnel's next frame. */
int staging_take_plan(struct staging *staging);
/* The path of the job's stdout (0) or stderr (1). Free it. */
char *staging_stream_path(const struct staging *staging, int stream);

#endif
