#include "workflow/activity_node.h"

#include <inttypes.h>

enum { DAG_CATEGORY = 1, LONGEST_ORDINAL = 20 };

static const struct flow_description *description_at(const struct flow_activity *activity, int i)
{
    return &g_array_index(activity->descriptions, struct flow_description, i);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* NULL if there are none. The array frees its strings. */
static GPtrArray *arguments_as_text(const struct classad *arguments)
{
    size_t count = classad_count(arguments);
    GPtrArray *list = count ? g_ptr_array_new_null_terminated(count, g_free, TRUE) : NULL;

    for (size_t i = 0; i < count; i++) {
        GString *text = g_string_new(classad_name_at(arguments, i));

        classad_literal_print(g_string_append_c(text, '='), classad_expr_at(arguments, i));
        g_ptr_array_add(list, g_string_free(text, FALSE));
    }
    return list;
}

static struct recipe *recipe_of(const struct flow_request *request)
{
    const struct flow_activity *activity = request->activity;
    struct recipe *recipe = g_new0(struct recipe, 1);
    struct call_recipe *call = recipe_add_call(recipe, (int)activity->descriptions->len);

    call->arguments = arguments_as_text(request->arguments);
    call->requirements = or_empty(request->requirements);
    call->replicas = request->replicas;
    call->catalogue = or_empty(activity->kind);
    for (int i = 0; i < call->entry_count; i++) {
        const struct flow_description *description = description_at(activity, i);

        call->entries[i] = (struct call_entry){
            .form = description->form == FLOW_IN_PLACE ? RECIPE_TEXT : RECIPE_FILE,
            .source = description->source,
            .file = description->place.file,
            .line = description->place.line,
            .condition = or_empty(description->condition),
        };
    }
    return recipe;
}

void activity_node_init(struct node *node, const char *name, const struct flow_request *request)
{
    bool is_dag = description_at(request->activity, 0)->form == FLOW_DAG_FILE;

    node_init(node, name, is_dag ? NODE_SUBDAG : NODE_JOB);
    node->rules.retries = request->retries;
    node->rules.priority = request->priority;
    if (is_dag) {
        node->rules.category = DAG_CATEGORY;
        node->rules.category_limit = MOST_SUBDAGS_AT_ONCE;
    }
    node->recipe = recipe_of(request);
}

void activity_node_put(struct frame_buffer *out, const struct flow_request *request,
                       struct frame_buffer scratch[2])
{
    char name[FLOW_LONGEST_NAME + sizeof "." + LONGEST_ORDINAL];
    struct node node;

    g_snprintf(name, sizeof name, "%s.%" PRId64, request->activity->name, request->ordinal);
    activity_node_init(&node, name, request);
    record_put_node(out, &node, scratch);
    node_clear(&node);
}
