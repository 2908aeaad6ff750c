#include "workflow/rescue.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "config/value_text.h"
#include "workflow/dag_file.h"
#include "workflow/flow_rescue.h"

#define SPENT_MARK "# The workflow has succeeded since, so xdag passes over this file."

/* A comment to DAGMan, which names a sub-workflow whose own rescue files are out of date. */
#define STALE_MARK "# To start afresh: "

enum { HIGHEST_NUMBER = 999, MOST_NAMED = 10 };

char *rescue_path(const struct charter *charter, int number)
{
    return g_strdup_printf("%s%s.rescue%03d", charter->text[CHARTER_STEM],
                           charter->list[CHARTER_FILES][1] ? "_multi" : "", number);
}

static int most_files(const struct charter *charter)
{
    return CLAMP(charter->number[CHARTER_MAX_RESCUE], 0, HIGHEST_NUMBER);
}

/* 0 if there is none. */
static int latest_number(const struct charter *charter)
{
    int number = most_files(charter);

    for (; number > 0; number--) {
        g_autofree char *path = rescue_path(charter, number);

        if (access(path, F_OK) == 0)
            break;
    }
    return number;
}

static bool is_spent(const char *path)
{
    struct lines *lines = lines_open(path, &(struct surroundings){ "/", NULL }, NULL);
    bool ends_with_mark = false;
    char *line;
    int rc = -1;

    while (lines && (rc = lines_read(lines, &line, NULL)) > 0) {
        if (*line)
            ends_with_mark = strcmp(line, SPENT_MARK) == 0;
    }
    lines_close(lines);
    return rc == 0 && ends_with_mark;
}

/* A node's name as dag_word() reads it back from a rescue file. */
static char *word_for(const char *name)
{
    bool is_keyword =
        g_ascii_strcasecmp(name, "ALL_NODES") == 0 || g_ascii_strcasecmp(name, "ALL-NODES") == 0;
    GString *word = g_string_new(name);
    char quote = strchr(name, '"') ? '\'' : '"';

    if (!is_keyword && !strchr(name, ' ') && !strchr("\"'", *name) && !g_str_has_suffix(name, "\\"))
        return g_string_free(word, FALSE);
    if (quote == '\'')
        value_text_replace(word, "'", "''");
    return g_string_free(g_string_append_c(g_string_prepend_c(word, quote), quote), FALSE);
}

/* Resuming */

void rescue_plan(struct charter *charter)
{
    int *number = charter->number;
    bool goes_back = number[CHARTER_FORCE] || number[CHARTER_RESCUE_FROM];
    int latest = latest_number(charter);
    int kept = goes_back ? number[CHARTER_RESCUE_FROM] : latest;

    number[CHARTER_NEXT_RESCUE] = MIN(kept + 1, most_files(charter));
    number[CHARTER_RETIRES_RESCUES] = latest > kept;
}

static char *tell_skipped(const struct graph *graph, const char *file)
{
    g_autoptr(GString) names = g_string_new(NULL);
    int count = 0;

    for (int i = 0; i < graph_size(graph); i++) {
        const struct node *node = graph_node(graph, i);

        if (node->progress.stage == STAGE_SUCCEEDED && ++count <= MOST_NAMED)
            g_string_append_printf(names, "%s%.60s", count > 1 ? ", " : " (", node->name);
    }
    if (count > 0)
        g_string_append(names, count > MOST_NAMED ? ", ...)" : ")");
    return xp_one_line(
        g_strdup_printf("resuming from %s: skipping %d of %d nodes, which are done%s; -force "
                        "starts afresh",
                        file, count, graph_count_nodes(graph), names->str));
}

/* Older files have every name bare. */
static bool is_marked(GHashTable *names, const char *name)
{
    g_autofree char *word = word_for(name);

    return g_hash_table_contains(names, word) || g_hash_table_contains(names, name);
}

static void mark_stale(struct graph *graph, GHashTable *names)
{
    for (int i = 0; i < graph_size(graph); i++) {
        struct node *node = graph_node(graph, i);

        if (node->kind == NODE_SUBDAG && (!names || is_marked(names, node->name)))
            node->progress.is_stale = true;
    }
}

static void read_stale_marks(struct graph *graph, const char *path)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct lines *lines = lines_open(path, &(struct surroundings){ "/", NULL }, NULL);
    char *line;

    while (lines && lines_read(lines, &line, NULL) > 0) {
        if (g_str_has_prefix(line, STALE_MARK))
            g_hash_table_add(names, g_strdup(line + strlen(STALE_MARK)));
    }
    lines_close(lines);
    mark_stale(graph, names);
}

/* From the charter's directory, which under -usedagdir is a flow's own folder. */
static char *shown_name(const struct charter *charter, const char *path)
{
    const char *file = charter->list[CHARTER_FILES][0];
    const char *slash = strrchr(file, '/');
    bool is_beside = !slash || (charter_is_flow(charter) && charter->number[CHARTER_USE_DAG_DIR]);

    return g_strdup_printf("%.*s%s", is_beside ? 0 : (int)(slash + 1 - file), file,
                           strrchr(path, '/') + 1);
}

static int resume_flow(struct workflow *workflow, const char *name, char **note,
                       struct xp_error *err)
{
    const struct surroundings around = { workflow->charter.text[CHARTER_DIRECTORY], NULL };
    struct lines *lines = lines_open(name, &around, err);
    int rc = lines ? flow_rescue_read(workflow, lines, note, err) : -1;

    lines_close(lines);
    return rc;
}

int rescue_resume(struct workflow *workflow, char **note, struct xp_error *err)
{
    struct charter *charter = &workflow->charter;
    int chosen = charter->number[CHARTER_RESCUE_FROM];
    bool looks = charter->number[CHARTER_AUTO_RESCUE] && !charter->number[CHARTER_FORCE];
    int number = chosen ? chosen : looks ? latest_number(charter) : 0;
    g_autofree char *path = rescue_path(charter, number);
    g_autofree char *name = shown_name(charter, path);

    rescue_plan(charter);
    if (charter->number[CHARTER_FORCE])
        mark_stale(workflow->graph, NULL);
    if (number == 0 || (!chosen && is_spent(path)))
        return 0;
    if (workflow->program)
        return resume_flow(workflow, name, note, err);
    if (dag_file_read_rescue(workflow, name, err) < 0)
        return -1;
    read_stale_marks(workflow->graph, path);
    *note = tell_skipped(workflow->graph, name);
    return 0;
}

/* Writing */

int rescue_retire(const struct charter *charter, struct xp_error *err)
{
    if (!charter->number[CHARTER_RETIRES_RESCUES])
        return 0;
    for (int i = MAX(charter->number[CHARTER_NEXT_RESCUE], 1); i <= most_files(charter); i++) {
        g_autofree char *path = rescue_path(charter, i);
        g_autofree char *old = g_strconcat(path, ".old", NULL);

        if (rename(path, old) < 0 && errno != ENOENT)
            return xp_fail_errno(err, "cannot rename %s", path);
    }
    return 0;
}

static void add_heading(GString *text, const struct snapshot *snapshot)
{
    const struct node_counts *counts = engine_counts(snapshot->engine);
    g_autofree char *files = g_strjoinv(",", snapshot->charter.list[CHARTER_FILES]);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%m/%d/%Y %T");

    g_string_append_printf(text,
                           "# Rescue DAG file, created after running\n#   the %s DAG file\n"
                           "# Created %s UTC\n# Rescue DAG version: 2.0.1 (partial)\n#\n"
                           "# Total number of Nodes: %d\n# Nodes premarked DONE: %d\n"
                           "# Nodes that failed: %d\n#   ",
                           xp_one_line(files), date, counts->total, counts->of[NODE_DONE],
                           counts->of[NODE_FAILED]);
    for (int i = 0, named = 0; i < graph_size(snapshot->graph); i++) {
        const struct node *node = graph_node(snapshot->graph, i);

        if (node->progress.stage == STAGE_FAILED && node->kind != NODE_SERVICE)
            g_string_append_printf(text, "%s,%s", node->name, ++named % 1000 ? "" : "\n#   ");
    }
    g_string_append(text, "<ENDLIST>\n\n");
}

/* With its retries restored a node gets no line, so that a change of the DAG file counts. */
static void add_node(GString *text, const struct node *node, bool resets_retries)
{
    const struct node_rules *rules = &node->rules;
    g_autofree char *word = word_for(node->name);

    if (node->progress.is_stale)
        g_string_append_printf(text, STALE_MARK "%s\n", word);
    if (node->progress.stage == STAGE_SUCCEEDED) {
        g_string_append_printf(text, "DONE %s\n", word);
    } else if (!resets_retries && node->progress.try > 0) {
        g_string_append_printf(text, "RETRY %s %d", word,
                               MAX(rules->retries - node->progress.try, 0));
        if (rules->unless_exit != RESULT_NONE)
            g_string_append_printf(text, " UNLESS-EXIT %d", rules->unless_exit);
        g_string_append_c(text, '\n');
    }
}

/* A flow's has its params and its jobs' values, which the queue shows only to their owner. */
static int store(const struct charter *charter, const char *path, const char *text,
                 struct xp_error *err)
{
    int mode = charter_is_flow(charter) ? 0600 : 0666;
    g_autoptr(GError) error = NULL;

    if (g_file_set_contents_full(path, text, -1,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, mode,
                                 &error))
        return 0;
    return xp_fail(err, "cannot write the rescue file: %s", error->message);
}

int rescue_write_text(const struct charter *charter, const char *text, struct xp_error *err)
{
    g_autofree char *path = rescue_path(charter, charter->number[CHARTER_NEXT_RESCUE]);

    return store(charter, path, text, err);
}

int rescue_write(const struct snapshot *snapshot, struct xp_error *err)
{
    const struct charter *charter = &snapshot->charter;
    g_autoptr(GString) text = g_string_new(NULL);

    add_heading(text, snapshot);
    for (int i = 0; i < graph_size(snapshot->graph); i++) {
        const struct node *node = graph_node(snapshot->graph, i);

        if (node->kind <= NODE_SUBDAG)
            add_node(text, node, charter->number[CHARTER_RESETS_RETRIES]);
    }
    return rescue_write_text(charter, text->str, err);
}

int rescue_spend(const struct charter *charter, struct xp_error *err)
{
    int number = latest_number(charter);
    g_autofree char *path = rescue_path(charter, number);
    g_autofree char *text = NULL;
    g_autofree char *marked = NULL;

    if (number == 0 || is_spent(path) || !g_file_get_contents(path, &text, NULL, NULL))
        return 0;
    marked = g_strconcat(text, "\n" SPENT_MARK "\n", NULL);
    return store(charter, path, marked, err);
}
