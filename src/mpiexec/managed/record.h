/* record.h - one thing that the monitoring of a managed job has seen. */
#ifndef XP_MPIEXEC_MANAGED_RECORD_H
#define XP_MPIEXEC_MANAGED_RECORD_H

#include "base/frame.h"

enum record_kind {
    /* At each level. One life of a rank: `span_us` before it, it was created; `waited_us` is all
     * its waiting; `size` is its wait status; `tag` is whether it finished. */
    RECORD_END,
    /* From MONITOR_RANKS on. A rank's come in order, before its END. One that is created again
     * begins with another INIT, and repeats what it did before. */
    RECORD_INIT,
    RECORD_SEND,    /* to `peer`. A collective's `tag` is negative */
    RECORD_RECEIVE, /* from `peer`, when the rank got it. `waited_us` is for this message */
    RECORD_FINALIZE,
    /* With MONITOR_ALL: the managers' own, whose `rank` is -1 */
    RECORD_JOIN,      /* the member has joined, and runs `size` ranks at once */
    RECORD_LOSS,      /* it is lost; with a `tag` of 1, its site is */
    RECORD_MOVE,      /* it gave away `size` ranks */
    RECORD_SITE_MOVE, /* the site whose manager it runs did */
    RECORD_QUEUE,     /* `size` ranks wait to be created there, and `peer` are blocked */
    /* At each level */
    RECORD_BACKUP, /* the rank goes to the member as its planned backup */
    RECORD_KIND_COUNT,
};

struct record {
    enum record_kind kind;
    int member;
    int rank;
    int lane; /* from 0: the lowest that no other living rank of the member had at its creation */
    int peer;
    int tag;
    int64_t size;
    int64_t time_us; /* the job's time, by the global manager's clock */
    int64_t span_us;
    int64_t cpu_us; /* that the rank has used so far */
    int64_t waited_us;
    int load_percent; /* the host's load average, times 100 */
};

void record_put(struct frame_buffer *out, const struct record *record);
struct record record_get(struct frame *in, int ranks);

#endif
