#include "workflow/errand.h"

void errand_put(struct frame_buffer *out, const struct errand *errand)
{
    frame_put_int(out, errand->kind);
    frame_put_int(out, errand->node);
    frame_put_int(out, errand->cluster);
    frame_put_int(out, errand->parent_names != NULL);
    frame_put_string(out, errand->parent_names);
    frame_put_int(out, errand->status);
    frame_put_int(out, errand->counts.total);
    for (int i = 0; i < NODE_STATES; i++)
        frame_put_int(out, errand->counts.of[i]);
    record_put(out, &errand->record);
}

struct errand errand_get(struct frame *in)
{
    struct errand errand = { .kind = (int)frame_get_range(in, SCRIPT_PRE, ERRAND_CANCEL) };
    bool has_parent_names;

    errand.node = (int)frame_get_range(in, 0, GRAPH_MAX_NODES);
    errand.cluster = (int)frame_get_range(in, 0, INT32_MAX);
    has_parent_names = frame_get_int(in);
    errand.parent_names = frame_get_string(in);
    if (!has_parent_names)
        errand.parent_names = NULL;
    errand.status = frame_get_range(in, WORKFLOW_OK, WORKFLOW_REMOVED);
    errand.counts.total = (int)frame_get_range(in, 0, GRAPH_MAX_NODES);
    for (int i = 0; i < NODE_STATES; i++)
        errand.counts.of[i] = (int)frame_get_range(in, 0, GRAPH_MAX_NODES);
    errand.record = record_get(in);
    return errand;
}
