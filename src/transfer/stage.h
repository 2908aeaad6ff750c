/* stage.h - what the startd asks of the agent that looks after a run's sandbox, and its answers.
 *
 * Any order may come again, to a new agent that knows nothing of earlier ones. The agent tries a
 * lost or silent submit host again until MSG_UNSTAGE, which the startd sends when the lease ends.
 */
#ifndef XP_TRANSFER_STAGE_H
#define XP_TRANSFER_STAGE_H

#include "base/outcome.h"
#include "job/run_id.h"
#include "job/traffic.h"
#include "transfer/pace.h"

enum stage_step {
    STAGE_IN = 0,     /* fetch the inputs and answer; then as STAGE_FOLLOW */
    STAGE_FOLLOW = 1, /* send on the streamed stdout and stderr as they grow; not answered */
    STAGE_OUT = 2,    /* deliver what the job's outcome calls for, and answer once it is synced */
};

/* All pointers are borrowed. */
struct stage_order {
    int64_t token; /* names the run on this host */
    enum stage_step step;
    const char *schedd; /* with the owner, says which runs may share a tunnel */
    const char *owner;  /* name@domain */
    struct run_id run;
    const char *scratch; /* it exists, is the agent's own, and has the job's and the slot's ads */
    const char *cache;   /* the owner's folder of cached inputs, or "" */
    struct outcome outcome; /* for STAGE_OUT; OUTCOME_INTERRUPTED is an eviction */
    int64_t lane;           /* unless it is 0, the runs of one slot that may be staged together */
    bool can_wait;          /* for other orders; this and the next are not sent */
    bool needs_cache;
};

enum stage_verdict {
    STAGE_DONE = 0,
    STAGE_FAILED = 1,   /* for a cause that holds the job */
    STAGE_DISOWNED = 2, /* the schedd no longer vouches for the run */
};

struct stage_result {
    int64_t token;
    enum stage_step step;
    enum stage_verdict verdict;
    int code;             /* an errno, or an HTTP status */
    const char *reason;   /* one sentence for the owner; once done, a manifest or nothing */
    int64_t cached_bytes; /* how much it added to the cache */
    struct haul haul;
    struct pace pace;
};

void stage_order_put(struct frame_buffer *out, const struct stage_order *order);
struct stage_order stage_order_get(struct frame *in);
void stage_result_put(struct frame_buffer *out, const struct stage_result *result);
struct stage_result stage_result_get(struct frame *in);

#endif
