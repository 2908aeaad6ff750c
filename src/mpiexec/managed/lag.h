/* lag.h - finds when a run no longer keeps to its plan. It is handed the time, and does no I/O.
 *
 * A rank is *overtaken* once another has finished that was planned to finish no sooner. So ranks
 * that are all slower than their costs say, or all faster, keep to the plan. */
#ifndef XP_MPIEXEC_MANAGED_LAG_H
#define XP_MPIEXEC_MANAGED_LAG_H

#include <stdint.h>

#include "plan/plan.h"

struct lag;

/* It borrows the plan. Ranks that are on no machine there count for nothing. */
struct lag *lag_new(const struct task_plan *plan, int64_t patience_us, int64_t now_us);
/* Accepts NULL. */
void lag_free(struct lag *lag);
void lag_note_finish(struct lag *lag, int rank, int64_t now_us);
/* Whether a rank has been overtaken for longer than the patience, and than a tenth of the run. */
bool lag_is_large(const struct lag *lag, int64_t now_us);

#endif
