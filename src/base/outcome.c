#include "base/outcome.h"

/* Far beyond any real figure, yet safe to add up and to print as a date. */
static const int64_t largest_figure = INT64_C(1) << 55;

void outcome_put(struct frame_buffer *out, const struct outcome *outcome)
{
    frame_put_int(out, outcome->kind);
    frame_put_int(out, outcome->code);
    frame_put_int(out, outcome->obstacle);
    frame_put_string(out, outcome->reason);
    frame_put_int(out, outcome->ended_wall_ms);
    frame_put_int(out, outcome->run_us);
    frame_put_int(out, outcome->user_cpu_us);
    frame_put_int(out, outcome->system_cpu_us);
    frame_put_int(out, outcome->peak_memory_kib);
    frame_put_int(out, outcome->slot_memory_mib);
}

void outcome_get(struct frame *in, struct outcome *outcome)
{
    outcome->kind = frame_get_range(in, OUTCOME_EXITED, OUTCOME_INTERRUPTED);
    outcome->code = (int)frame_get_range(in, 0, INT32_MAX);
    outcome->obstacle = frame_get_range(in, 0, INT32_MAX);
    outcome->reason = frame_get_string(in);
    outcome->ended_wall_ms = frame_get_range(in, 0, largest_figure);
    outcome->run_us = frame_get_range(in, 0, largest_figure);
    outcome->user_cpu_us = frame_get_range(in, 0, largest_figure);
    outcome->system_cpu_us = frame_get_range(in, 0, largest_figure);
    outcome->peak_memory_kib = frame_get_range(in, 0, largest_figure);
    outcome->slot_memory_mib = frame_get_range(in, 0, largest_figure);
}

void usage_put(struct frame_buffer *out, const struct usage *usage)
{
    frame_put_int(out, usage->memory_kib);
    frame_put_int(out, usage->peak_memory_kib);
    frame_put_int(out, usage->user_cpu_us);
    frame_put_int(out, usage->system_cpu_us);
    frame_put_int(out, usage->disk_kib);
}

struct usage usage_get(struct frame *in)
{
    struct usage usage = { .memory_kib = frame_get_range(in, 0, largest_figure) };

    usage.peak_memory_kib = frame_get_range(in, 0, largest_figure);
    usage.user_cpu_us = frame_get_range(in, 0, largest_figure);
    usage.system_cpu_us = frame_get_range(in, 0, largest_figure);
    usage.disk_kib = frame_get_range(in, 0, largest_figure);
    return usage;
}
