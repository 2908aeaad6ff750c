#include "job/job_selection.h"

void job_selection_init(struct job_selection *selection)
{
    *selection = (struct job_selection){
        .ranges = g_array_new(FALSE, FALSE, sizeof(struct job_range)),
        .owners = g_ptr_array_new_with_free_func(g_free),
    };
}

void job_selection_clear(struct job_selection *selection)
{
    g_array_unref(selection->ranges);
    g_ptr_array_unref(selection->owners);
    g_free(selection->constraint);
    g_free(selection->batch_name);
}

void job_selection_put(struct frame_buffer *out, const struct job_selection *selection)
{
    frame_put_int(out, selection->ranges->len);
    for (guint i = 0; i < selection->ranges->len; i++) {
        frame_put_int(out, g_array_index(selection->ranges, struct job_range, i).first);
        frame_put_int(out, g_array_index(selection->ranges, struct job_range, i).last);
    }
    frame_put_int(out, selection->owners->len);
    for (guint i = 0; i < selection->owners->len; i++)
        frame_put_string(out, selection->owners->pdata[i]);
    frame_put_string(out, selection->constraint);
    frame_put_string(out, selection->batch_name);
}

void job_selection_get(struct frame *in, struct job_selection *selection)
{
    const char *constraint;
    const char *batch_name;

    for (size_t left = frame_get_count(in); left > 0 && !in->bad; left--) {
        struct job_range range = { .first = frame_get_range(in, 0, INT64_MAX - 1) };

        range.last = frame_get_range(in, range.first, range.first | UINT32_MAX);
        g_array_append_val(selection->ranges, range);
    }
    for (size_t left = frame_get_count(in); left > 0 && !in->bad; left--)
        g_ptr_array_add(selection->owners, g_strdup(frame_get_string(in)));
    constraint = frame_get_string(in);
    selection->constraint = *constraint ? g_strdup(constraint) : NULL;
    batch_name = frame_get_string(in);
    selection->batch_name = *batch_name ? g_strdup(batch_name) : NULL;
}
