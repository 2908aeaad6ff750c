#include "transfer/stage.h"

#include <string.h>

/* Enough for any manifest. An agent is its user's process, and what it says goes on to the schedd.
 */
enum { LONGEST_REASON = FRAME_MAX_BODY - (1 << 20) };

void stage_order_put(struct frame_buffer *out, const struct stage_order *order)
{
    frame_put_int(out, order->token);
    frame_put_int(out, order->step);
    frame_put_string(out, order->schedd);
    frame_put_string(out, order->owner);
    run_id_put(out, order->run);
    frame_put_string(out, order->scratch);
    frame_put_string(out, order->cache);
    outcome_put(out, &order->outcome);
    frame_put_int(out, order->lane);
}

struct stage_order stage_order_get(struct frame *in)
{
    struct stage_order order = { .token = frame_get_int(in) };

    order.step = frame_get_range(in, STAGE_IN, STAGE_OUT);
    order.schedd = frame_get_string(in);
    order.owner = frame_get_string(in);
    order.run = run_id_get(in);
    order.scratch = frame_get_string(in);
    order.cache = frame_get_string(in);
    outcome_get(in, &order.outcome);
    order.lane = frame_get_int(in);
    return order;
}

void stage_result_put(struct frame_buffer *out, const struct stage_result *result)
{
    frame_put_int(out, result->token);
    frame_put_int(out, result->step);
    frame_put_int(out, result->verdict);
    frame_put_int(out, result->code);
    frame_put_string(out, result->reason);
    frame_put_int(out, result->cached_bytes);
    haul_put(out, &result->haul);
    pace_put(out, &result->pace);
}

struct stage_result stage_result_get(struct frame *in)
{
    struct stage_result result = { .token = frame_get_int(in) };

    result.step = frame_get_range(in, STAGE_IN, STAGE_OUT);
    result.verdict = frame_get_range(in, STAGE_DONE, STAGE_DISOWNED);
    result.code = (int)frame_get_range(in, 0, INT32_MAX);
    result.reason = frame_get_string(in);
    result.cached_bytes = frame_get_range(in, 0, INT64_MAX / 4);
    if (in->at < in->end) {
        result.haul = haul_get(in);
        result.pace = pace_get(in);
    }
    in->bad |= strlen(result.reason) > LONGEST_REASON;
    return result;
}
