#include "tools/plan_input.h"

#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "config/pool_dir.h"
#include "plan/wfformat.h"
#include "submit/file_text.h"
#include "tools/dag_run.h"
#include "workflow/dag_file.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

const struct config *plan_settings_get(struct plan_settings *settings, struct xp_error *err)
{
    if (!settings->config) {
        g_autofree char *pool_dir = pool_dir_find();

        settings->config = config_load(pool_dir, err);
    }
    return settings->config;
}

/* Text */

static int read_stream(FILE *stream, const char *name, GString *text, struct xp_error *err)
{
    char block[1 << 16];

    for (size_t size; (size = fread(block, 1, sizeof block, stream)) > 0;) {
        if (memchr(block, '\0', size))
            return xp_fail(err, "%s is not plain text; save it as UTF-8", name);
        if (text->len + size > TASK_GRAPH_MOST_BYTES)
            return xp_fail(err, "%s is longer than %d MiB", name, TASK_GRAPH_MOST_BYTES >> 20);
        g_string_append_len(text, block, (gssize)size);
    }
    return ferror(stream) ? xp_fail_errno(err, "cannot read %s", name) : 0;
}

static int read_text(const char *path, GString *text, struct xp_error *err)
{
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    int rc;

    if (!stream)
        return xp_fail_errno(err, "cannot open %s", path);
    rc = read_stream(stream, file_text_name(path), text, err);
    if (stream != stdin)
        fclose(stream);
    return rc;
}

/* The name only decides how a text that is neither is explained. */
static bool is_workflow(const char *path, const char *text)
{
    text += g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    text += strspn(text, " \t\r\n");
    if (!*text || *text == '{')
        return false;
    return !g_str_has_suffix(path, ".json") || dag_file_begins(text);
}

/* JSON */

/* Turns "line 7, column 3: cause" into "NAME:7:3: cause". */
static int blame_file(const char *name, struct xp_error *err)
{
    g_autoptr(GRegex) place =
        g_regex_new("^line (\\d+)(?:, column (\\d+))?: (.*)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_auto(GStrv) parts = NULL;

    if (!g_regex_match(place, err->text, 0, &match))
        return xp_wrap(err, "%s", name);
    parts = g_match_info_fetch_all(match);
    return xp_fail(err, "%s:%s%s%s: %s", name, parts[1], *parts[2] ? ":" : "", parts[2], parts[3]);
}

static void warn_of(const char *name, struct wfformat_doubts doubts, int size)
{
    if (doubts.untimed_tasks)
        xp_note("warning: %s has no run time for %d of its %d task(s); their costs are guesses",
                name, doubts.untimed_tasks, size);
    if (doubts.unsized_files)
        xp_note("warning: %s has no size for %d file(s); they count as empty", name,
                doubts.unsized_files);
    if (doubts.multicore_tasks)
        xp_note("warning: %s has %d task(s) of several cores; each takes one slot all the same",
                name, doubts.multicore_tasks);
}

static int read_json(struct plan_input *input, const GString *text, bool for_machines,
                     struct xp_error *err)
{
    struct wfformat_doubts doubts = { 0 };

    input->format = wfformat_is_instance(text->str, text->len) ? FORMAT_WFFORMAT : FORMAT_GRAPH;
    if (input->format == FORMAT_WFFORMAT)
        input->graph = wfformat_read(text->str, text->len, &doubts, err);
    else if (for_machines)
        input->graph = task_graph_read_machines(text->str, text->len, err);
    else
        input->graph = task_graph_read(text->str, text->len, err);
    if (!input->graph)
        return blame_file(input->name, err);
    if (for_machines && input->graph->machines->len == 0)
        return xp_fail(err, "%s: it lists no \"machines\"", input->name);
    if (!for_machines)
        warn_of(input->name, doubts, task_graph_size(input->graph));
    return 0;
}

/* Workflows */

static int read_workflow(struct plan_input *input, const char *path, struct plan_settings *settings,
                         struct xp_error *err)
{
    const struct config *config;

    if (strcmp(path, "-") == 0 || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return xp_fail(err,
                       "%s is no JSON object in { }; a DAG must be in a plain file, by whose "
                       "name its history is found",
                       input->name);
    if (!(config = plan_settings_get(settings, err)))
        return -1;
    input->format = FORMAT_WORKFLOW;
    input->workflow = g_new(struct workflow, 1);
    dag_run_init(input->workflow);
    charter_append(&input->workflow->charter, CHARTER_FILES, path);
    if (settings->uses_dag_dir)
        input->workflow->charter.number[CHARTER_USE_DAG_DIR] = true;
    if (workflow_read(input->workflow, config, err) < 0)
        return -1;
    if (input->workflow->program)
        return xp_fail(err,
                       "%s is a flow, whose graph is not known before it runs; xdag runs it, and "
                       "starts first what its estimates make urgent",
                       input->name);
    return 0;
}

/* Without settings, it is read for its machines. */
static struct plan_input *read_input(const char *path, struct plan_settings *settings,
                                     struct xp_error *err)
{
    struct plan_input *input = g_new0(struct plan_input, 1);
    g_autoptr(GString) text = g_string_new(NULL);
    int rc = read_text(path, text, err);

    input->name = g_strdup(file_text_name(path));
    if (rc == 0 && settings && is_workflow(path, text->str))
        rc = read_workflow(input, path, settings, err);
    else if (rc == 0)
        rc = read_json(input, text, !settings, err);
    if (rc < 0)
        g_clear_pointer(&input, plan_input_free);
    return input;
}

struct plan_input *plan_input_read(const char *path, struct plan_settings *settings,
                                   struct xp_error *err)
{
    return read_input(path, settings, err);
}

struct plan_input *plan_input_read_machines(const char *path, struct xp_error *err)
{
    return read_input(path, NULL, err);
}

void plan_input_free(struct plan_input *input)
{
    if (!input)
        return;
    if (input->workflow)
        workflow_clear(input->workflow);
    g_free(input->workflow);
    task_graph_free(input->graph);
    g_free(input->name);
    g_free(input);
}
