#include "mpiexec/managed/record.h"

#include <glib.h>

#include "job/parallel.h"

/* So that sums and differences of them cannot overflow. */
static const int64_t most = INT64_MAX >> 8;

void record_put(struct frame_buffer *out, const struct record *record)
{
    const int64_t numbers[] = { record->kind,   record->member,    record->rank,
                                record->lane,   record->peer,      record->tag,
                                record->size,   record->time_us,   record->span_us,
                                record->cpu_us, record->waited_us, record->load_percent };

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        frame_put_int(out, CLAMP(numbers[i], -most, most));
}

struct record record_get(struct frame *in, int ranks)
{
    struct record record = { .kind = frame_get_range(in, 0, RECORD_KIND_COUNT - 1) };
    bool is_a_ranks = record.kind <= RECORD_FINALIZE;

    record.member = (int)frame_get_range(in, 0, PARALLEL_MOST_NODES - 1);
    record.rank = (int)frame_get_range(in, is_a_ranks ? 0 : -1, ranks - 1);
    record.lane = (int)frame_get_range(in, 0, ranks);
    record.peer = (int)frame_get_range(in, 0, is_a_ranks ? ranks - 1 : ranks);
    record.tag = (int)frame_get_range(in, INT32_MIN, INT32_MAX);
    record.size = frame_get_range(in, 0, most);
    record.time_us = frame_get_range(in, -most, most);
    record.span_us = frame_get_range(in, 0, most);
    record.cpu_us = frame_get_range(in, 0, most);
    record.waited_us = frame_get_range(in, 0, most);
    record.load_percent = (int)frame_get_range(in, 0, INT32_MAX);
    return record;
}
