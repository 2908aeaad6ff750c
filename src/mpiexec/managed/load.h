/* load.h - what a machine or a site tells its parent of the work that it has. */
#ifndef XP_MPIEXEC_MANAGED_LOAD_H
#define XP_MPIEXEC_MANAGED_LOAD_H

#include "mpiexec/managed/lobby.h"

struct load {
    int64_t turns;  /* how many ranks it runs at once; 0 if it takes no more */
    int64_t hunger; /* how many more it could start now */
    struct backlog backlog;
    int64_t running_cost; /* what is left of its living ranks' work */
    int64_t blocked_cost;
    int64_t rate;       /* the cost that it gets through in a second; 0 until that is measured */
    int64_t rate_bound; /* meanwhile: what its unfinished ranks show it to be below, or 0 */
    int64_t tickets;    /* all that it has got from its parent, who thus knows a stale report */
};

/* Rounded up, and within what a load can hold. */
int64_t load_rate(double cost_per_second);
/* A whole POST_LOAD. */
struct frame_buffer load_draft(int member, const struct load *load);
struct load load_get(struct frame *in);

/* Decides when a load is worth telling. Starts zeroed. */
struct load_teller {
    struct load told;
    int64_t next_us;
};

/* Whether to tell it now. Ask again at `next_us`, and whenever it may have changed. */
bool load_is_news(struct load_teller *teller, const struct load *load, int64_t now_us);

#endif
