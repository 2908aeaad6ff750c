#include "steward/script_words.h"

#include <string.h>

#include "client/jobs.h"
#include "config/value_text.h"

struct endings {
    int jobs;
    int removed;
    GTree *codes; /* how many exited with each */
};

static void define(GHashTable *macros, const char *name, const char *format, ...) XP_PRINTF(3, 4);

static void define(GHashTable *macros, const char *name, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_hash_table_insert(macros, (char *)name, g_strdup_vprintf(format, args));
    va_end(args);
}

static void define_common(GHashTable *macros, const struct steward *steward,
                          const struct assignment *assignment)
{
    const struct node_counts *counts = &assignment->errand.counts;
    const struct node *node = assignment->node;

    define(macros, "$NODE", "%s", node->name);
    define(macros, "$JOB", "%s", node->name);
    define(macros, "$RETRY", "%d", node->progress.try);
    define(macros, "$MAX_RETRIES", "%d", node->rules.retries);
    define(macros, "$DAGID", "%d", steward->id);
    define(macros, "$DAG_STATUS", "%d", assignment->errand.status);
    define(macros, "$NODE_COUNT", "%d", counts->total);
    define(macros, "$QUEUED_COUNT", "%d", counts->of[NODE_QUEUED]);
    define(macros, "$DONE_COUNT", "%d", counts->of[NODE_DONE]);
    define(macros, "$FAILED_COUNT", "%d", counts->of[NODE_FAILED]);
    define(macros, "$FUTILE_COUNT", "%d", counts->of[NODE_FUTILE]);
}

/* What the jobs did */

static int compare_codes(const void *a, const void *b)
{
    return (GPOINTER_TO_INT(a) > GPOINTER_TO_INT(b)) - (GPOINTER_TO_INT(a) < GPOINTER_TO_INT(b));
}

static void count_ending(const struct classad *job, void *context)
{
    struct endings *endings = context;
    void *code = GINT_TO_POINTER(classad_int_or(job, "ExitBySignal", false)
                                     ? -classad_int_or(job, "ExitSignal", 0)
                                     : classad_int_or(job, "ExitCode", 0));

    endings->jobs++;
    if (classad_int_or(job, "JobStatus", 0) == JOB_STATUS_REMOVED)
        endings->removed++;
    else
        g_tree_insert(endings->codes, code,
                      GINT_TO_POINTER(GPOINTER_TO_INT(g_tree_lookup(endings->codes, code)) + 1));
}

static char *join_codes(GTree *codes, bool with_counts)
{
    GString *text = g_string_new(NULL);

    for (GTreeNode *each = g_tree_node_first(codes); each; each = g_tree_node_next(each)) {
        g_string_append_printf(text, "%s%d", text->len ? "," : "",
                               GPOINTER_TO_INT(g_tree_node_key(each)));
        if (with_counts)
            g_string_append_printf(text, ":%d", GPOINTER_TO_INT(g_tree_node_value(each)));
    }
    return g_string_free(text, FALSE);
}

static void define_endings(GHashTable *macros, struct steward *steward, int cluster)
{
    struct endings endings = { .codes = g_tree_new(compare_codes) };
    struct job_range range = job_range_of_cluster(MAX(cluster, 0));
    struct job_selection selection;

    job_selection_init(&selection);
    g_array_append_val(selection.ranges, range);
    if (cluster > 0)
        client_list_jobs(steward->client, JOB_SOURCE_HISTORY, &selection, -1, count_ending,
                         &endings, NULL);
    define(macros, "$JOBID", "%d.%d", cluster, endings.jobs - 1);
    define(macros, "$JOB_COUNT", "%d", endings.jobs);
    define(macros, "$JOB_ABORT_COUNT", "%d", endings.removed);
    g_hash_table_insert(macros, "$EXIT_CODES", join_codes(endings.codes, false));
    g_hash_table_insert(macros, "$EXIT_CODE_COUNTS", join_codes(endings.codes, true));
    job_selection_clear(&selection);
    g_tree_unref(endings.codes);
}

/* Its cluster may be that of an earlier try. */
static void define_outcome(GHashTable *macros, struct steward *steward, const struct node *node)
{
    const struct node_progress *progress = &node->progress;
    bool had_jobs = progress->cluster && progress->job_result != RESULT_NOT_RUN &&
                    progress->job_result != RESULT_NOT_SUBMITTED;
    int cluster = had_jobs ? progress->cluster : -1;
    g_autofree char *arguments = g_ascii_strup(node->recipe->scripts[SCRIPT_POST].arguments, -1);

    define(macros, "$RETURN", "%d", progress->job_result);
    define(macros, "$SUCCESS", "%s", progress->job_result == 0 ? "True" : "False");
    define(macros, "$CLUSTERID", "%d", cluster);
    define(macros, "$PRE_SCRIPT_RETURN", "%d",
           node->rules.scripts[SCRIPT_PRE].exists ? progress->pre_result : -1);
    if (strstr(arguments, "$JOBID") || strstr(arguments, "$JOB_") || strstr(arguments, "$EXIT_"))
        define_endings(macros, steward, cluster);
}

char **script_words(struct steward *steward, const struct assignment *assignment)
{
    int kind = assignment->errand.kind;
    const struct script_recipe *script = &assignment->node->recipe->scripts[kind];
    g_auto(GStrv) written = value_text_list(script->arguments, " \t");
    g_autoptr(GHashTable) macros = macros_name_table(g_free);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *program = path_from(assignment->directory, script->program);

    define_common(macros, steward, assignment);
    if (kind == SCRIPT_POST)
        define_outcome(macros, steward, assignment->node);
    g_strv_builder_add(words, program);
    for (char **word = written; *word; word++) {
        const char *value = g_hash_table_lookup(macros, *word);

        if (!value && **word == '$')
            steward_remark(steward,
                           "Warning: %.200s is no macro of a %s script, and stays as it is", *word,
                           script_name(kind));
        g_strv_builder_add(words, value ? value : *word);
    }
    return g_strv_builder_end(words);
}
