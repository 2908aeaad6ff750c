#include "forecast/costs.h"

#include "forecast/speeds.h"
#include "plan/samples.h"

static const double blind_guess_s = 60;

const char *const cost_source_names[COST_SOURCES] = {
    [COST_NONE] = "none", [COST_ESTIMATE] = "estimate", [COST_HISTORY] = "history",
    [COST_KIN] = "kin",   [COST_GUESS] = "guess",
};

enum likeness { SAME_WORK, SAME_PROGRAM, ANY_JOB };

/* Which runs speak for a node. The first rule that finds any counts. */
static const struct rule {
    enum likeness likeness;
    bool is_of_node;
    bool is_current;
} rules[] = {
    { SAME_WORK, .is_of_node = true },  { SAME_PROGRAM, .is_of_node = true },
    { ANY_JOB, .is_of_node = true }, /* only if its own job is not known */
    { SAME_WORK, .is_current = false }, { SAME_PROGRAM, .is_current = false },
    { SAME_WORK, .is_current = true },  { SAME_PROGRAM, .is_current = true },
};

/* A node or a run, as far as the rules see it. Its texts may be NULL. */
struct subject {
    int node;
    const char *program;
    const char *work;
};

/* NULL if the rule is not for it. */
static const char *key_of(GString *key, size_t index, const struct subject *subject)
{
    const struct rule *rule = &rules[index];
    const char *text = rule->likeness == SAME_WORK      ? subject->work
                       : rule->likeness == SAME_PROGRAM ? subject->program
                                                        : "";

    if (!text || (rule->is_of_node && subject->node == NO_NODE))
        return NULL;
    g_string_printf(key, "%zu %d %s", index, rule->is_of_node ? subject->node : NO_NODE, text);
    return key->str;
}

static void file_run(GHashTable *files, const struct past_run *run, double work)
{
    g_autoptr(GString) key = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        GArray *samples;

        if (rules[i].is_current != run->is_current ||
            !key_of(key, i, &(struct subject){ run->node, run->program, run->work }))
            continue;
        if (!(samples = g_hash_table_lookup(files, key->str)))
            g_hash_table_insert(files, g_strdup(key->str), samples = samples_new());
        samples_add(samples, work);
    }
}

/* Sorted samples of work, by the keys of the rules. */
static GHashTable *file_runs(const struct history *history, GHashTable *speeds)
{
    GHashTable *files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    GHashTableIter each;

    for (guint i = 0; i < history->runs->len; i++) {
        const struct past_run *run = history_run(history, i);

        file_run(files, run, run->seconds * speeds_of(speeds, run->machine));
    }
    g_hash_table_iter_init(&each, files);
    for (void *samples; g_hash_table_iter_next(&each, NULL, &samples);)
        samples_sort(samples);
    return files;
}

static enum cost_source recall(GHashTable *files, const struct previews *previews, int number,
                               double *work)
{
    const struct preview *preview = previews->of[number];
    g_autofree char *program = preview ? classad_eval_string(preview->job, "Cmd", NULL) : NULL;
    g_autofree char *own = preview && preview->node == number ? job_work_key(preview->job) : NULL;
    g_autoptr(GString) key = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        const GArray *samples;

        if ((rules[i].likeness == ANY_JOB && program) ||
            !key_of(key, i, &(struct subject){ number, program, own }) ||
            !(samples = g_hash_table_lookup(files, key->str)))
            continue;
        *work = samples_middle(samples, 0, samples->len);
        return rules[i].is_of_node ? COST_HISTORY : COST_KIN;
    }
    return COST_GUESS;
}

/* Negative if there is none. */
static double estimate_of(const struct node *node, const struct preview *preview)
{
    if (node->recipe && node->recipe->estimate.has_time)
        return (double)node->recipe->estimate.ms / 1000;
    return preview ? job_amount(preview->job, ESTIMATED_SECONDS) : -1;
}

double *costs_of_nodes(const struct forecast_request *request, const struct survey *survey,
                       GHashTable *speeds, struct node_forecast *nodes)
{
    int size = graph_size(request->graph);
    double *work = g_new0(double, size);
    g_autoptr(GHashTable) files = file_runs(&survey->history, speeds);
    g_autoptr(GArray) known = samples_new();
    double guess;

    for (int i = 0; i < size; i++) {
        if (!node_takes_time(request, i))
            continue;
        work[i] = estimate_of(graph_node(request->graph, i), survey->previews.of[i]);
        nodes[i].source =
            work[i] >= 0 ? COST_ESTIMATE : recall(files, &survey->previews, i, &work[i]);
        if (nodes[i].source != COST_GUESS)
            samples_add(known, work[i]);
    }
    guess = samples_median(known, blind_guess_s);
    for (int i = 0; i < size; i++) {
        if (nodes[i].source == COST_GUESS)
            work[i] = guess;
    }
    return work;
}
