/* balance.h - how much waiting work should move between a manager's children. No I/O, no clock. */
#ifndef XP_MPIEXEC_MANAGED_BALANCE_H
#define XP_MPIEXEC_MANAGED_BALANCE_H

#include "mpiexec/managed/load.h"

/* One child, which has turns. The plans add to `give` and `take`, which are costs. */
struct stake {
    struct load load;
    bool may_give;
    int64_t give;
    int64_t take;
};

/* Of the ranks that are due. Under `static` and `on-demand` none moves. */
void balance_plan(enum balance_policy policy, struct stake *stakes, int count);
/* Of all waiting ranks, for children that have just come: each gets as much for a turn. */
void balance_share(struct stake *stakes, int count);
/* Has them give that much in all, each by what it has. */
void balance_levy(struct stake *stakes, int count, int64_t cost, bool takes_any);

#endif
