/* dag_file.c - walks the files and their lines, and hands each line to its command. */
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "workflow/dag_reader.h"

enum { DEEPEST_FILE = 100, MOST_FILES = 200000, MOST_TEXT_BYTES = 1 << 30 };

static void include(struct dag_reader *reader);
static void splice(struct dag_reader *reader);

enum timing {
    AT_ONCE,
    AFTER_NODES,
    IN_RESCUE_TOO, /* otherwise as AFTER_NODES */
};

/* The most frequent come first. */
static const struct command {
    const char *name;
    void (*read)(struct dag_reader *reader);
    enum timing timing;
} commands[] = {
    { "JOB", dag_job, AT_ONCE },
    { "PARENT", dag_parent, AFTER_NODES },
    { "VARS", dag_vars, AFTER_NODES },
    { "RETRY", dag_retry, IN_RESCUE_TOO },
    { "DONE", dag_done, IN_RESCUE_TOO },
    { "SCRIPT", dag_script, AFTER_NODES },
    { "PRIORITY", dag_priority, AFTER_NODES },
    { "ESTIMATE", dag_estimate, AFTER_NODES },
    { "CATEGORY", dag_category, AFTER_NODES },
    { "MAXJOBS", dag_max_jobs, AFTER_NODES },
    { "PRE_SKIP", dag_pre_skip, AFTER_NODES },
    { "ABORT-DAG-ON", dag_abort, AFTER_NODES },
    { "SAVE_POINT_FILE", dag_save_point, AFTER_NODES },
    { "SUBDAG", dag_subdag, AT_ONCE },
    { "FINAL", dag_final, AT_ONCE },
    { "SERVICE", dag_service, AT_ONCE },
    { "PROVISIONER", dag_provisioner, AT_ONCE },
    { "SUBMIT-DESCRIPTION", dag_description, AT_ONCE },
    { "SPLICE", splice, AT_ONCE },
    { "INCLUDE", include, AT_ONCE },
    { "CONFIG", dag_config, AT_ONCE },
    { "SET_JOB_ATTR", dag_set_job_attr, AT_ONCE },
    { "ENV", dag_env, AT_ONCE },
    { "DOT", dag_dot, AFTER_NODES },
    { "NODE_STATUS_FILE", dag_status_file, AFTER_NODES },
    { "JOBSTATE_LOG", dag_jobstate_log, AT_ONCE },
    { "REJECT", dag_reject, AT_ONCE },
    { "CONNECT", dag_connect, AFTER_NODES },
    { "PIN_IN", dag_pin_in, AFTER_NODES },
    { "PIN_OUT", dag_pin_out, AFTER_NODES },
};

struct put_off_line {
    const struct command *command;
    struct place place;
    char *rest;
};

/* Lines */

static const struct command *read_command(struct dag_reader *reader)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (dag_keyword(reader, commands[i].name))
            return &commands[i];
    }
    return NULL;
}

bool dag_file_begins(const char *text)
{
    g_autofree char *line = NULL;
    struct dag_reader reader = { 0 };

    while (*(text += strspn(text, " \t\n")) == '#' || g_str_has_prefix(text, "//"))
        text = strchrnul(text, '\n');
    line = g_strndup(text, strcspn(text, "\n"));
    reader.rest = line;
    return read_command(&reader) && *reader.rest != '=';
}

static void refuse_command(struct dag_reader *reader)
{
    bool is_assignment = g_regex_match_simple("^[\\w+.]+\\s*=", reader->rest, G_REGEX_RAW, 0);
    struct xp_nearest nearest = { .word = dag_need(reader, "") };

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        xp_nearest_offer(&nearest, commands[i].name);
    if (is_assignment)
        dag_fail(reader, "this is a line of a submit file, which is for xsubmit or a JOB line");
    else if (nearest.best)
        dag_fail(reader, "%.200s is not a command (did you mean %s?)", nearest.word, nearest.best);
    else
        dag_fail(reader, "%.200s is not a command of DAG files", nearest.word);
}

static void carry_out(struct dag_reader *reader, const struct command *command)
{
    reader->command = command->name;
    command->read(reader);
    dag_expect_end(reader);
}

static void take_line(struct dag_reader *reader)
{
    const struct command *command = read_command(reader);

    reader->command = "a line";
    if (!command)
        refuse_command(reader);
    else if (reader->is_rescue && command->timing != IN_RESCUE_TOO)
        dag_fail(reader, "a rescue file can have only DONE and RETRY lines");
    else if (reader->is_rescue || command->timing == AT_ONCE)
        carry_out(reader, command);
    else
        g_array_append_vals(
            reader->scope->put_off,
            &(struct put_off_line){ command, reader->place, g_strdup(reader->rest) }, 1);
}

/* Files */

/* The chain has two items for each file: what it is, and what it was called. */
static void enter_file(struct dag_reader *reader, const char *path)
{
    char *identity = workflow_identity(reader->workflow->charter.text[CHARTER_DIRECTORY], path);
    g_autoptr(GString) names = g_string_new(NULL);
    bool is_repeated = false;

    for (guint i = 0; i < reader->chain->len; i += 2) {
        is_repeated |= strcmp(reader->chain->pdata[i], identity) == 0;
        if (is_repeated)
            g_string_append_printf(names, "%s -> ", (char *)reader->chain->pdata[i + 1]);
    }
    if (is_repeated)
        dag_fail(reader, "the file takes itself in: %s%s", names->str, path);
    else if (reader->chain->len == 2 * DEEPEST_FILE)
        dag_fail(reader, "splices and includes may nest at most %d deep", DEEPEST_FILE);
    else if (++reader->files_read > MOST_FILES)
        dag_fail(reader, "a workflow may take in at most %d files", MOST_FILES);
    g_ptr_array_add(reader->chain, identity);
    g_ptr_array_add(reader->chain, g_strdup(path));
}

/* A line copied from a web page has no-break spaces for blanks. In any other line, and within
 * quotes, they may be part of a name. */
static char *with_plain_blanks(char *line)
{
    static const char no_break[] = "\xc2\xa0";
    char quote = '\0';

    if (!g_str_has_prefix(line + strspn(line, G_CSET_A_2_Z G_CSET_a_2_z "_-"), no_break))
        return line;
    for (char *at = line; *at; at++) {
        if (!quote && g_str_has_prefix(at, no_break))
            memset(at, ' ', strlen(no_break));
        else if (quote ? *at == quote && at[-1] != '\\' : *at == '"' || *at == '\'')
            quote = quote ? '\0' : *at;
    }
    return g_strstrip(line);
}

static void read_lines(struct dag_reader *reader)
{
    int rc = 0;

    lines_draw_on(reader->lines, &reader->text);
    while (!reader->failed &&
           (rc = lines_read_joined(reader->lines, &reader->rest, &reader->error)) > 0) {
        reader->place = lines_place(reader->lines);
        reader->rest = with_plain_blanks(reader->rest);
        if (*reader->rest && *reader->rest != '#' && !g_str_has_prefix(reader->rest, "//"))
            take_line(reader);
    }
    reader->failed |= rc < 0;
}

static void read_file(struct dag_reader *reader, const char *path)
{
    const struct surroundings around = { reader->workflow->charter.text[CHARTER_DIRECTORY], NULL };
    const struct dag_reader outer = *reader;
    struct xp_error cause;

    enter_file(reader, path);
    reader->lines = reader->failed ? NULL : lines_open(path, &around, &cause);
    if (reader->lines)
        read_lines(reader);
    else if (!reader->failed)
        dag_fail(reader, "%s", cause.text);
    lines_close(reader->lines);
    g_ptr_array_set_size(reader->chain, (gint)reader->chain->len - 2);
    reader->lines = outer.lines;
    reader->place = outer.place;
    reader->rest = "";
}

static void include(struct dag_reader *reader)
{
    const char *path = dag_scoped_path(reader, dag_need(reader, "a file"));

    dag_expect_end(reader);
    read_file(reader, path);
}

/* Scopes */

static void free_splice(void *data)
{
    struct dag_splice *ends = data;

    g_free(ends->first.at);
    g_free(ends->last.at);
    g_array_unref(ends->pins);
    g_free(ends);
}

static void carry_out_put_off(struct dag_reader *reader)
{
    const GArray *lines = reader->scope->put_off;

    for (guint i = 0; i < lines->len; i++) {
        const struct put_off_line *line = &g_array_index(lines, struct put_off_line, i);

        reader->place = line->place;
        reader->rest = line->rest;
        if (!reader->failed)
            carry_out(reader, line->command);
        g_free(line->rest);
    }
    reader->rest = "";
}

/* The caller has filled in the scope's prefix, directory and pins. */
static void read_scope(struct dag_reader *reader, struct dag_scope scope, const char *path)
{
    struct dag_scope *outer = reader->scope;
    struct place place = reader->place;

    scope.splices = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_splice);
    scope.descriptions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    scope.put_off = g_array_new(FALSE, FALSE, sizeof(struct put_off_line));
    reader->scope = &scope;
    read_file(reader, path);
    carry_out_put_off(reader);
    if (!reader->failed)
        dag_apply_descriptions(reader);
    reader->scope = outer;
    reader->place = place;
    g_array_unref(scope.put_off);
    g_hash_table_unref(scope.descriptions);
    g_hash_table_unref(scope.splices);
    g_free(scope.nodes.at);
}

/* Of the nodes from this one on, which so far are joined only to each other. */
static struct dag_splice *find_ends(const struct graph *graph, int from, GArray *pins)
{
    struct dag_splice *ends = g_new0(struct dag_splice, 1);
    bool *has_parent = g_new0(bool, graph_size(graph) - from + 1);

    for (int i = from; i < graph_size(graph); i++) {
        const struct node_numbers *children = &graph_node(graph, i)->children;

        for (int each = 0; each < children->count; each++)
            has_parent[children->at[each] - from] = true;
    }
    for (int i = from; i < graph_size(graph); i++) {
        if (graph_node(graph, i)->kind > NODE_SUBDAG)
            continue;
        if (!has_parent[i - from])
            node_numbers_add(&ends->first, i);
        if (graph_node(graph, i)->children.count == 0)
            node_numbers_add(&ends->last, i);
    }
    g_free(has_parent);
    ends->pins = pins;
    return ends;
}

static void splice(struct dag_reader *reader)
{
    const char *name = graph_keep(reader->graph, dag_need(reader, "a name"));
    const char *file = dag_need(reader, "a DAG file after its name");
    g_autofree char *prefix = g_strconcat(reader->scope->prefix, name, "+", NULL);
    struct dag_scope inner = { prefix, reader->scope->directory,
                               .pins = g_array_new(FALSE, FALSE, sizeof(struct dag_pin)) };
    g_autofree char *path = NULL;
    int from = graph_size(reader->graph);

    if (dag_keyword(reader, "DIR"))
        inner.directory = dag_scoped_path(reader, dag_need(reader, "a folder after DIR"));
    dag_check_new_name(reader, name);
    dag_expect_end(reader);
    path = *inner.directory ? path_from(inner.directory, file) : g_strdup(file);
    read_scope(reader, inner, path);
    g_hash_table_insert(reader->scope->splices, (char *)name,
                        find_ends(reader->graph, from, inner.pins));
}

/* The whole */

static struct dag_reader reader_of(struct workflow *workflow, struct dag_settings *settings)
{
    return (struct dag_reader){
        .workflow = workflow,
        .graph = workflow->graph,
        .settings = settings,
        .text = { "the workflow's files", MOST_TEXT_BYTES },
        .numbers = g_hash_table_new(xp_hash_text, g_str_equal),
        .categories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .category_limits = g_array_new(FALSE, TRUE, sizeof(int)),
        .chain = g_ptr_array_new_with_free_func(g_free),
    };
}

static int end_reading(struct dag_reader *reader, struct xp_error *err)
{
    g_ptr_array_unref(reader->chain);
    g_array_unref(reader->category_limits);
    g_hash_table_unref(reader->categories);
    g_hash_table_unref(reader->numbers);
    return reader->failed ? xp_fail(err, "%s", reader->error.text) : 0;
}

/* The nodes of several files are told apart as DAGMan does it: "0.name", "1.name". */
int dag_file_read(struct workflow *workflow, struct dag_settings *settings, struct xp_error *err)
{
    struct dag_reader reader = reader_of(workflow, settings);
    char **files = workflow->charter.list[CHARTER_FILES];

    for (int i = 0; files[i]; i++) {
        g_autofree char *prefix = files[1] ? g_strdup_printf("%d.", i) : g_strdup("");
        g_autofree char *folder = g_path_get_dirname(files[i]);
        const char *directory = workflow->charter.number[CHARTER_USE_DAG_DIR] ? folder : "";

        read_scope(&reader,
                   (struct dag_scope){ prefix, .directory = graph_keep(reader.graph, directory) },
                   files[i]);
    }
    dag_apply_categories(&reader);
    return end_reading(&reader, err);
}

int dag_file_read_rescue(struct workflow *workflow, const char *path, struct xp_error *err)
{
    struct dag_reader reader = reader_of(workflow, NULL);

    reader.is_rescue = true;
    for (int i = 0; i < graph_size(reader.graph); i++) {
        const struct node *node = graph_node(reader.graph, i);

        if (node->kind != NODE_JOIN)
            g_hash_table_insert(reader.numbers, (char *)node->name, GINT_TO_POINTER(i + 1));
    }
    read_scope(&reader, (struct dag_scope){ "", .directory = "" }, path);
    return end_reading(&reader, err);
}
