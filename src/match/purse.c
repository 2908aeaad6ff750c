#include "match/purse.h"

struct spending purse_open(struct purse *purse, int64_t now_ms)
{
    int64_t refill = CLAMP(now_ms - purse->counted_ms, 0, PURSE_STEPS) * PURSE_STEPS_PER_MS;
    int64_t steps;

    purse->missing = MAX(purse->missing - refill, 0);
    purse->counted_ms = now_ms;
    steps = PURSE_FREE_STEPS + MAX(PURSE_STEPS - purse->missing, 0);
    steps = MIN(steps, CLASSAD_MAX_EVAL_STEPS);
    return (struct spending){ purse, steps, classad_ration_begin(steps) };
}

bool purse_close(struct spending spending)
{
    int64_t left = classad_ration_end(spending.outer_ration);

    spending.purse->missing += MAX(spending.steps - MAX(left, 0) - PURSE_FREE_STEPS, 0);
    return left >= 0;
}
