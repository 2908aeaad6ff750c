#include "workflow/node.h"

#include <string.h>

void node_init(struct node *node, const char *name, enum node_kind kind)
{
    *node = (struct node){
        .name = name,
        .kind = kind,
        .rules = { .unless_exit = RESULT_NONE, .pre_skip = RESULT_NONE, .abort_on = RESULT_NONE },
    };
}

static void recipe_free(struct recipe *recipe)
{
    if (!recipe)
        return;
    g_clear_pointer(&recipe->definitions, g_ptr_array_unref);
    g_clear_pointer(&recipe->appendices, g_ptr_array_unref);
    if (recipe->call)
        g_clear_pointer(&recipe->call->arguments, g_ptr_array_unref);
    g_free(recipe->call);
    g_free(recipe);
}

void node_clear(struct node *node)
{
    recipe_free(node->recipe);
    g_free(node->children.at);
    g_free(node->parents.at);
}

/* The room is the next power of two, so it needs no field. */
void node_numbers_add(struct node_numbers *numbers, int number)
{
    if ((numbers->count & (numbers->count - 1)) == 0)
        numbers->at = g_renew(int, numbers->at, MAX(2 * (size_t)numbers->count, 1));
    numbers->at[numbers->count++] = number;
}

void node_note_rerun(struct node *node, bool is_named)
{
    if (node->kind == NODE_SUBDAG && !(is_named && node->progress.stage == STAGE_FAILED))
        node->progress.is_stale = true;
}

struct call_recipe *recipe_add_call(struct recipe *recipe, int entry_count)
{
    recipe->call = g_malloc0(sizeof *recipe->call + entry_count * sizeof(struct call_entry));
    recipe->call->entry_count = entry_count;
    return recipe->call;
}

void recipe_add(GPtrArray **list, const char *assignment)
{
    if (!*list)
        *list = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_ptr_array_add(*list, (char *)assignment);
}

const char *script_name(enum script_kind kind)
{
    static const char *const names[SCRIPT_KINDS] = { "PRE", "POST", "HOLD" };

    return names[kind];
}

static char *describe(const char *subject, int result)
{
    const char *signal = result < 0 ? sigabbrev_np(-MAX(result, -1000)) : NULL;

    if (result == RESULT_NOT_SUBMITTED)
        return g_strdup("it could not be submitted");
    if (result == RESULT_REMOVED)
        return g_strdup_printf("its %s was removed", subject);
    if (signal)
        return g_strdup_printf("its %s died of signal %d (SIG%s)", subject, -result, signal);
    return g_strdup_printf("its %s exited with %d", subject, result);
}

char *node_failure(const struct node *node)
{
    const struct node_progress *progress = &node->progress;
    g_autofree char *job =
        node->kind == NODE_SUBDAG
            ? g_strdup_printf("workflow %d", progress->cluster)
            : g_strdup_printf("job %d.%d", progress->cluster, progress->failed_proc);
    g_autofree char *first = NULL;
    g_autofree char *post = NULL;

    if (progress->pre_result)
        first = describe("PRE script", progress->pre_result);
    else if (progress->job_result)
        first = describe(job, progress->job_result);
    if (progress->post_result)
        post = describe("POST script", progress->post_result);
    if (first && post)
        return g_strdup_printf("%s, and %s", first, post);
    return g_strdup(first ? first : post ? post : "it was cancelled");
}
