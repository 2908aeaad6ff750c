#include "workflow/record.h"

#include <stdlib.h>

#include "flow/request.h"

struct fields fields_of(const struct frame_buffer *out)
{
    return (struct fields){ out->data + FRAME_HEADER_SIZE, out->size - FRAME_HEADER_SIZE };
}

struct frame fields_open(struct fields fields)
{
    const unsigned char *bytes = fields.size ? fields.bytes : (const unsigned char *)"";

    return (struct frame){ .at = bytes, .end = bytes + fields.size };
}

static int get_int(struct frame *in)
{
    return (int)frame_get_range(in, INT32_MIN, INT32_MAX);
}

static int get_count(struct frame *in)
{
    return (int)frame_get_range(in, 0, INT32_MAX);
}

/* Records */

void record_put(struct frame_buffer *out, const struct node_record *record)
{
    const struct node_progress *progress = &record->progress;
    const int numbers[] = { progress->stage,       progress->try,        progress->cluster,
                            progress->pre_result,  progress->job_result, progress->failed_proc,
                            progress->post_result, progress->is_stale,   progress->is_void,
                            progress->is_busy };

    frame_put_bytes(out, record->definition.bytes, record->definition.size);
    frame_put_bytes(out, record->recipe.size ? record->recipe.bytes : "", record->recipe.size);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        frame_put_int(out, numbers[i]);
    frame_put_string(out, record->complaint);
}

struct node_record record_get(struct frame *in)
{
    struct node_record record;
    struct node_progress *progress = &record.progress;

    record.definition.bytes = frame_get_bytes(in, &record.definition.size);
    record.recipe.bytes = frame_get_bytes(in, &record.recipe.size);
    progress->stage = frame_get_range(in, STAGE_FRESH, STAGE_FAILED);
    progress->try = get_count(in);
    progress->cluster = get_count(in);
    progress->pre_result = get_int(in);
    progress->job_result = get_int(in);
    progress->failed_proc = get_count(in);
    progress->post_result = get_int(in);
    progress->is_stale = frame_get_int(in);
    progress->is_void = frame_get_int(in);
    progress->is_busy = frame_get_int(in);
    record.complaint = frame_get_string(in);
    return record;
}

/* Definitions */

static void put_definition(struct frame_buffer *out, const struct node *node)
{
    const struct node_rules *rules = &node->rules;
    const int numbers[] = { rules->is_noop,     rules->priority, rules->retries,
                            rules->unless_exit, rules->pre_skip, rules->abort_on,
                            rules->abort_with,  rules->category, rules->category_limit };

    frame_put_string(out, node->name);
    frame_put_int(out, node->kind);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        frame_put_int(out, numbers[i]);
    for (int i = 0; i < SCRIPT_KINDS; i++) {
        frame_put_int(out, rules->scripts[i].exists);
        frame_put_int(out, rules->scripts[i].defer_on);
        frame_put_int(out, rules->scripts[i].defer_s);
    }
    frame_put_int(out, node->children.count);
    for (int i = 0; i < node->children.count; i++)
        frame_put_int(out, node->children.at[i]);
}

static void get_rules(struct frame *in, struct node_rules *rules)
{
    rules->is_noop = frame_get_int(in);
    rules->priority = get_int(in);
    rules->retries = get_count(in);
    rules->unless_exit = get_int(in);
    rules->pre_skip = get_int(in);
    rules->abort_on = get_int(in);
    rules->abort_with = (int)frame_get_range(in, 0, 255);
    rules->category = get_count(in);
    rules->category_limit = get_count(in);
    for (int i = 0; i < SCRIPT_KINDS; i++) {
        rules->scripts[i].exists = frame_get_int(in);
        rules->scripts[i].defer_on = get_int(in);
        rules->scripts[i].defer_s = get_count(in);
    }
}

int record_add_node(const struct node_record *record, struct graph *graph, struct xp_error *err)
{
    struct frame in = fields_open(record->definition);
    const char *name = frame_get_string(&in);
    int number = graph_add(graph, name, frame_get_range(&in, NODE_JOB, NODE_JOIN), err);
    struct node *node;

    if (number < 0)
        return -1;
    node = graph_node(graph, number);
    if (node->kind != NODE_JOIN)
        node->progress = record->progress;
    get_rules(&in, &node->rules);
    for (size_t left = frame_get_count(&in); left > 0 && !in.bad; left--) {
        int child = get_count(&in);

        if (graph_connect(graph, &(struct node_numbers){ &number, 1 },
                          &(struct node_numbers){ &child, 1 }, err) < 0)
            return -1;
    }
    return in.bad ? xp_fail(err, "the record of node %d makes no sense", number) : number;
}

/* Recipes */

static void put_list(struct frame_buffer *out, const GPtrArray *list)
{
    frame_put_strings(out, list ? (char **)list->pdata : NULL);
}

static void put_estimate(struct frame_buffer *out, const struct estimate *estimate)
{
    frame_put_int(out, estimate->has_time ? estimate->ms : -1);
    frame_put_int(out, estimate->has_output ? estimate->output_bytes : -1);
}

static struct estimate get_estimate(struct frame *in)
{
    bool is_given = in->at < in->end;
    int64_t ms = is_given ? frame_get_range(in, -1, INT64_MAX) : -1;
    int64_t bytes = is_given ? frame_get_range(in, -1, INT64_MAX) : -1;

    return (struct estimate){ ms >= 0, bytes >= 0, MAX(ms, 0), MAX(bytes, 0) };
}

static void put_call(struct frame_buffer *out, const struct call_recipe *call)
{
    frame_put_int(out, call->entry_count);
    for (int i = 0; i < call->entry_count; i++) {
        frame_put_int(out, call->entries[i].form);
        frame_put_string(out, call->entries[i].source);
        frame_put_string(out, call->entries[i].file);
        frame_put_int(out, call->entries[i].line);
        frame_put_string(out, call->entries[i].condition);
    }
    put_list(out, call->arguments);
    frame_put_string(out, call->requirements);
    frame_put_int(out, call->replicas);
    frame_put_string(out, call->catalogue);
}

/* Most nodes have no estimate and no call, and then those take no room. */
static void put_recipe(struct frame_buffer *out, const struct recipe *recipe)
{
    frame_put_string(out, recipe->directory);
    frame_put_int(out, recipe->form);
    frame_put_string(out, recipe->source);
    frame_put_string(out, recipe->file);
    frame_put_int(out, recipe->line);
    put_list(out, recipe->definitions);
    put_list(out, recipe->appendices);
    for (int i = 0; i < SCRIPT_KINDS; i++) {
        frame_put_string(out, recipe->scripts[i].program);
        frame_put_string(out, recipe->scripts[i].arguments);
        frame_put_string(out, recipe->scripts[i].debug_file);
        frame_put_int(out, recipe->scripts[i].debug_streams);
    }
    if (recipe->estimate.has_time || recipe->estimate.has_output || recipe->call)
        put_estimate(out, &recipe->estimate);
    if (recipe->call)
        put_call(out, recipe->call);
}

static const char *get_text(struct frame *in, struct graph *graph)
{
    return graph_keep(graph, frame_get_string(in));
}

static void get_list(struct frame *in, struct graph *graph, GPtrArray **list)
{
    for (size_t left = frame_get_count(in); left > 0; left--)
        recipe_add(list, get_text(in, graph));
}

static void get_call(struct frame *in, struct graph *graph, struct recipe *recipe)
{
    struct call_recipe *call =
        recipe_add_call(recipe, (int)frame_get_range(in, 1, FLOW_MOST_ENTRIES));

    for (int i = 0; i < call->entry_count; i++) {
        call->entries[i].form = frame_get_range(in, RECIPE_FILE, RECIPE_TEXT);
        call->entries[i].source = get_text(in, graph);
        call->entries[i].file = get_text(in, graph);
        call->entries[i].line = get_count(in);
        call->entries[i].condition = get_text(in, graph);
    }
    get_list(in, graph, &call->arguments);
    call->requirements = get_text(in, graph);
    call->replicas = (int)frame_get_range(in, 1, FLOW_MOST_REPLICAS);
    call->catalogue = get_text(in, graph);
}

int record_read_recipe(const struct node_record *record, struct graph *graph, struct node *node,
                       struct xp_error *err)
{
    struct frame in = fields_open(record->recipe);
    struct recipe *recipe = node->recipe = g_new0(struct recipe, 1);

    recipe->directory = get_text(&in, graph);
    recipe->form = frame_get_range(&in, RECIPE_FILE, RECIPE_AD);
    recipe->source = get_text(&in, graph);
    recipe->file = get_text(&in, graph);
    recipe->line = get_count(&in);
    get_list(&in, graph, &recipe->definitions);
    get_list(&in, graph, &recipe->appendices);
    for (int i = 0; i < SCRIPT_KINDS; i++) {
        recipe->scripts[i].program = get_text(&in, graph);
        recipe->scripts[i].arguments = get_text(&in, graph);
        recipe->scripts[i].debug_file = get_text(&in, graph);
        recipe->scripts[i].debug_streams = get_count(&in);
    }
    recipe->estimate = get_estimate(&in);
    if (in.at < in.end && !in.bad)
        get_call(&in, graph, recipe);
    return in.bad ? xp_fail(err, "the record of the node %s makes no sense", node->name) : 0;
}

void record_put_node(struct frame_buffer *out, const struct node *node,
                     struct frame_buffer scratch[2])
{
    for (int i = 0; i < 2; i++) {
        scratch[i].size = 0;
        frame_begin(&scratch[i], 0);
    }
    put_definition(&scratch[0], node);
    if (node->recipe)
        put_recipe(&scratch[1], node->recipe);
    record_put(out, &(struct node_record){ fields_of(&scratch[0]), fields_of(&scratch[1]),
                                           node->progress, node->complaint });
}
