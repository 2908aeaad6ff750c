#include "job/job_summary.h"

int64_t job_counts_queued(const struct job_counts *counts)
{
    return counts->idle + counts->running + counts->held + counts->removing;
}

int64_t job_counts_ended(const struct job_counts *counts)
{
    return counts->succeeded + counts->failed + counts->removed;
}

void job_counts_add(struct job_counts *sum, const struct job_counts *counts)
{
    sum->idle += counts->idle;
    sum->running += counts->running;
    sum->held += counts->held;
    sum->removing += counts->removing;
    sum->succeeded += counts->succeeded;
    sum->failed += counts->failed;
    sum->removed += counts->removed;
    sum->left_completed += counts->left_completed;
    sum->left_removed += counts->left_removed;
}

void job_counts_put(struct frame_buffer *out, const struct job_counts *counts)
{
    frame_put_int(out, counts->idle);
    frame_put_int(out, counts->running);
    frame_put_int(out, counts->held);
    frame_put_int(out, counts->removing);
    frame_put_int(out, counts->succeeded);
    frame_put_int(out, counts->failed);
    frame_put_int(out, counts->removed);
    frame_put_int(out, counts->left_completed);
    frame_put_int(out, counts->left_removed);
}

void job_counts_get(struct frame *in, struct job_counts *counts)
{
    counts->idle = frame_get_int(in);
    counts->running = frame_get_int(in);
    counts->held = frame_get_int(in);
    counts->removing = frame_get_int(in);
    counts->succeeded = frame_get_int(in);
    counts->failed = frame_get_int(in);
    counts->removed = frame_get_int(in);
    counts->left_completed = frame_get_int(in);
    counts->left_removed = frame_get_int(in);
}

void job_batch_put(struct frame_buffer *out, const struct job_batch *batch)
{
    frame_put_int(out, batch->cluster);
    frame_put_string(out, batch->owner);
    frame_put_string(out, batch->name);
    frame_put_string(out, batch->command);
    frame_put_int(out, batch->submitted);
    frame_put_int(out, batch->last_ended);
    frame_put_int(out, batch->first_proc);
    frame_put_int(out, batch->last_proc);
    job_counts_put(out, &batch->counts);
    frame_put_int(out, batch->is_workflow);
    job_counts_put(out, &batch->nodes);
    frame_put_int(out, batch->class_id);
}

void job_batch_get(struct frame *in, struct job_batch *batch)
{
    batch->cluster = (int)frame_get_range(in, 1, INT32_MAX);
    batch->owner = frame_get_string(in);
    batch->name = frame_get_string(in);
    batch->command = frame_get_string(in);
    batch->submitted = frame_get_int(in);
    batch->last_ended = frame_get_int(in);
    batch->first_proc = (int)frame_get_range(in, 0, INT32_MAX);
    batch->last_proc = (int)frame_get_range(in, 0, INT32_MAX);
    job_counts_get(in, &batch->counts);
    batch->is_workflow = frame_get_int(in);
    job_counts_get(in, &batch->nodes);
    batch->class_id = frame_get_int(in);
}
