#include "job/run_id.h"

void run_id_put(struct frame_buffer *out, struct run_id id)
{
    frame_put_int(out, id.job);
    frame_put_int(out, id.attempt);
    frame_put_int(out, id.node);
}

struct run_id run_id_get(struct frame *in)
{
    struct run_id id = { .job = frame_get_range(in, 0, INT64_MAX) };

    id.attempt = (int)frame_get_range(in, 1, INT32_MAX);
    id.node = (int)frame_get_range(in, 0, INT32_MAX);
    return id;
}

guint run_id_hash(const void *id)
{
    const struct run_id *run = id;

    return (guint)(((uint64_t)run->job * UINT64_C(0x9e3779b97f4a7c15)) >> 32) + (guint)run->node;
}

gboolean run_id_equal(const void *a, const void *b)
{
    const struct run_id *left = a;
    const struct run_id *right = b;

    return left->job == right->job && left->attempt == right->attempt && left->node == right->node;
}
