/* xdag - runs workflows, and tells how they stand. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "config/pool_dir.h"
#include "config/statements.h"
#include "config/value_text.h"
#include "job/job_id.h"
#include "tools/cli.h"
#include "tools/dag_retry.h"
#include "tools/dag_status.h"
#include "tools/flow_check.h"
#include "workflow/flow_file.h"
#include "workflow/flow_picture.h"
#include "workflow/picture.h"
#include "workflow/rescue.h"

enum {
    OPTION_WAIT = 1,
    OPTION_CHECK,
    OPTION_STATUS,
    OPTION_DOT,
    OPTION_RETRY,
    OPTION_JSON,
    OPTION_TERSE,
    OPTION_BATCH_NAME,
    OPTION_CONFIG,
    OPTION_APPEND,
    OPTION_INSERT_ENV,
    OPTION_OUTFILE_DIR,
    OPTION_NOTIFICATION,
    OPTION_NEVER_RUN_POST,
    OPTION_PLAN,
    OPTION_FIXED,
    OPTION_PARAMETER,
    OPTION_NUMBER = 100, /* plus a charter_number, which is its value or else true */
};

#define NUMBER(which) (OPTION_NUMBER + CHARTER_##which)

static const struct cli_option options[] = {
    { OPTION_WAIT, "wait", NULL, "show its progress; exit with 0 only if it succeeds" },
    { NUMBER(FORCE), "force", NULL, "start afresh, whatever its rescue files say" },
    { NUMBER(MAX_JOBS), "maxjobs", "N", "at most so many nodes have jobs in the queue" },
    { NUMBER(MAX_IDLE), "maxidle", "N", "queue no more while so many jobs are idle" },
    { NUMBER(MAX_PRE), "maxpre", "N", "at most so many PRE scripts run" },
    { NUMBER(MAX_POST), "maxpost", "N", "the same for POST scripts" },
    { NUMBER(MAX_HOLD), "maxhold", "N", "the same for HOLD scripts" },
    { OPTION_CHECK, "check", NULL, "only read it, and count its nodes and edges" },
    { OPTION_STATUS, "status", NULL, "count its nodes by state, and explain those that failed" },
    { OPTION_DOT, "dot", NULL, "print its graph for Graphviz, coloured by state" },
    { OPTION_RETRY, "retry", "NODE", "run that node, and all that depend on it, again" },
    { OPTION_JSON, "json", NULL, "with -check or -status: print JSON" },
    { OPTION_TERSE, "terse", NULL, "print only its id" },
    { OPTION_BATCH_NAME, "batch-name", "NAME", "the name under which xqueue shows its jobs" },
    { NUMBER(PRIORITY), "priority", "N", "add this to each node's" },
    { OPTION_CONFIG, "config", "FILE", "read DAGMAN_ settings, as a CONFIG line does" },
    { NUMBER(RESCUE_FROM), "dorescuefrom", "N", "resume from that rescue file" },
    { NUMBER(AUTO_RESCUE), "autorescue", "BOOL", "whether to resume from the latest one" },
    { NUMBER(ALWAYS_RUN_POST), "alwaysrunpost", NULL, "run POST even after PRE has failed" },
    { OPTION_NEVER_RUN_POST, "dontalwaysrunpost", NULL, NULL },
    { NUMBER(USE_DAG_DIR), "usedagdir", NULL, "take paths from the folder of the DAG file" },
    { OPTION_APPEND, "append", "NAME=VALUE",
      "+Attr for the workflow, or accounting_group for its jobs" },
    { OPTION_INSERT_ENV, "insert_env", "A=1;B=2", "give its scripts and submit files these too" },
    { OPTION_OUTFILE_DIR, "outfile_dir", "FOLDER", "write FILE.dagman.out there" },
    { OPTION_NOTIFICATION, "notification", "WHEN",
      "mail on its end: complete, error, always or never" },
    { OPTION_BATCH_NAME, "batch_name", "NAME", NULL },
    { OPTION_PLAN, "plan", NULL, "steer its nodes by a plan, which is corrected in rounds" },
    { OPTION_FIXED, "fixed", NULL, "with -plan: keep the first plan, unless a machine leaves" },
    { OPTION_PARAMETER, "param", "NAME=VALUE", "for a flow: replace that param; may be repeated" },
    { 0 },
};

/* These must not take a beginning that means one of the above to DAGMan. */
static const struct cli_option compat_options[] = {
    { NUMBER(PRIORITY), "priority", "N", NULL },
    { OPTION_NOTIFICATION, "notification", "WHEN", NULL },
    { CLI_IGNORED, "debug", "LEVEL", NULL },
    { OPTION_BATCH_NAME, "batch-name", "NAME", NULL },
    { NUMBER(RESCUE_FROM), "dorescuefrom", "N", NULL },
    { NUMBER(USE_DAG_DIR), "usedagdir", NULL, NULL },
    { OPTION_APPEND, "append", "NAME=VALUE", NULL },
    { OPTION_CONFIG, "config", "FILE", NULL },
    CLI_HOST_OPTIONS,
    { CLI_THIS_HOST, "remote", "HOST", NULL },
    { OPTION_CHECK, "no_submit", NULL, "the same as -check" },
    { CLI_IGNORED, "import_env", NULL, NULL },
    { CLI_IGNORED, "include_env", "NAMES", NULL },
    { CLI_IGNORED, "update_submit", NULL, NULL },
    { CLI_IGNORED, "verbose", NULL, NULL },
    { CLI_IGNORED, "dorecovery", NULL, NULL },
    { CLI_IGNORED, "dumprescue", NULL, NULL },
    { CLI_IGNORED, "batch-id", "ID", NULL },
    { CLI_IGNORED, "do_recurse", NULL, NULL },
    { CLI_IGNORED, "no_recurse", NULL, NULL },
    { CLI_IGNORED, "allowversionmismatch", NULL, NULL },
    { CLI_IGNORED, "suppress_notification", NULL, NULL },
    { CLI_IGNORED, "dont_suppress_notification", NULL, NULL },
    { CLI_IGNORED, "submitmethod", "N", NULL },
    { 0 },
};

static const struct cli_command command = {
    .usage = "[OPTION]... FILE...\n"
             "-check [-json] FILE...\n"
             "-status [-json] | -dot | -retry NODE [-wait]  [FILE | ID]",
    .summary = "Runs a DAGMan file, a JDL DAG or a .flow file. After a failure it resumes from\n"
               "the latest rescue file. With no FILE or ID, your latest workflow is meant.",
    .options = options,
    .compat_options = compat_options,
    .examples = "xdag -wait pipeline.dag\n"
                "xdag -plan pipeline.dag              # by its ESTIMATE lines, or earlier runs\n"
                "xdag -wait -param size=8 fit.flow    # a flow, whose result it prints\n"
                "xdag -status                         # what failed, and what that blocks\n"
                "xdag -retry align pipeline.dag       # that node and all below it\n"
                "xdag -dot pipeline.dag | dot -Tsvg > pipeline.svg\n"
                "xhold 12; xrelease 12; xrm 12        # these act on all of workflow 12\n",
};

struct request {
    int action; /* an option, or 0 to run it */
    const char *node;
    bool json;
    bool plans;
    bool keeps_plan;
    struct dag_run how;
    struct workflow workflow;
};

/* Options */

static void take_number(struct charter *charter, const struct cli *cli, enum charter_number which)
{
    bool truth = true;

    if (which == CHARTER_AUTO_RESCUE && !value_text_bool(cli->value, &truth))
        cli_usage_error("-autorescue takes true or false, not '%s'", cli->value);
    if (which == CHARTER_AUTO_RESCUE || !cli->value)
        charter->number[which] = truth;
    else
        charter->number[which] =
            (int)cli_int(cli, which == CHARTER_PRIORITY ? INT32_MIN : 0, INT32_MAX);
}

static void take_appendix(struct workflow *workflow, const char *text)
{
    const size_t prefix = strlen(ATTRIBUTE_MACRO_PREFIX);
    g_autofree char *name = NULL;
    g_autofree char *value = NULL;
    struct xp_error err;

    if (statements_split_assignment(text, &name, &value, &err) < 0)
        cli_usage_error("-append: %s", err.text);
    if (g_ascii_strncasecmp(name, "accounting_group", strlen("accounting_group")) == 0)
        charter_append(&workflow->charter, CHARTER_DEFINITIONS, text);
    else if (g_ascii_strcasecmp(name, "batch_name") == 0)
        charter_set_text(&workflow->charter, CHARTER_BATCH_NAME, g_strdup(value));
    else if (g_ascii_strcasecmp(name, "notify_user") == 0)
        classad_set_string(workflow->ad, "NotifyUser", value);
    else if (g_ascii_strncasecmp(name, ATTRIBUTE_MACRO_PREFIX, prefix) != 0)
        xp_note("warning: -append %s has no effect, since no DAGMan job is submitted", name);
    else if (classad_set_text(workflow->ad, name + prefix, value, CLASSAD_OLD, &err) < 0)
        cli_usage_error("-append: %s", err.text);
}

static void take_variables(struct charter *charter, const char *text)
{
    struct xp_error err;

    if (charter_set_variables(charter, text, &err) < 0)
        cli_usage_error("-insert_env: %s", err.text);
}

static void take_notification(struct workflow *workflow, const char *word)
{
    static const char *const words[] = { "never", "always", "complete", "error" };

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(word, words[i]) == 0) {
            classad_set_int(workflow->ad, "JobNotification", (int64_t)i);
            return;
        }
    }
    cli_usage_error("-notification takes never, always, complete or error, not '%s'", word);
}

static void take_parameter(struct workflow *workflow, const char *assignment)
{
    if (*assignment == '=' || !strchr(assignment, '='))
        cli_usage_error("-param takes NAME=VALUE, not '%s'", assignment);
    g_ptr_array_add(workflow->assignments, (char *)assignment);
}

static void take_action(struct request *request, int option, const char *value)
{
    if (request->action)
        cli_usage_error("give only one of -check, -status, -dot and -retry, and that once");
    request->action = option;
    request->node = value;
}

static void take_option(struct request *request, const struct cli *cli, int option)
{
    struct charter *charter = &request->workflow.charter;

    if (option == CLI_OPERAND)
        charter_append(charter, CHARTER_FILES, cli->value);
    else if (option >= OPTION_NUMBER)
        take_number(charter, cli, option - OPTION_NUMBER);
    else if (option >= OPTION_CHECK && option <= OPTION_RETRY)
        take_action(request, option, cli->value);
    else if (option == OPTION_BATCH_NAME)
        charter_set_text(charter, CHARTER_BATCH_NAME, g_strdup(cli->value));
    else if (option == OPTION_CONFIG)
        request->workflow.config_path = cli->value;
    else if (option == OPTION_APPEND)
        take_appendix(&request->workflow, cli->value);
    else if (option == OPTION_INSERT_ENV)
        take_variables(charter, cli->value);
    else if (option == OPTION_OUTFILE_DIR)
        request->workflow.journal_folder = cli->value;
    else if (option == OPTION_NOTIFICATION)
        take_notification(&request->workflow, cli->value);
    else if (option == OPTION_PARAMETER)
        take_parameter(&request->workflow, cli->value);
    else if (option == OPTION_NEVER_RUN_POST)
        charter->number[CHARTER_ALWAYS_RUN_POST] = false;
    request->plans |= option == OPTION_PLAN;
    request->keeps_plan |= option == OPTION_FIXED;
    request->json |= option == OPTION_JSON;
    request->how.terse |= option == OPTION_TERSE;
    request->how.waits |= option == OPTION_WAIT;
}

/* That is how xsubmit takes a macro. */
static void refuse_bare_assignments(char **files)
{
    for (char **word = files + 1; files[0] && flow_file_is_named(files[0]) && *word; word++) {
        if (strchr(*word, '=') && !g_file_test(*word, G_FILE_TEST_EXISTS))
            cli_usage_error("to set a param, write -param %s", *word);
    }
}

static void read_arguments(struct request *request, char **argv)
{
    struct charter *charter = &request->workflow.charter;
    struct cli cli = cli_begin(&command, argv);

    for (int option; (option = cli_next(&cli)) != CLI_END;)
        take_option(request, &cli, option);
    if (!charter->list[CHARTER_FILES][0] && (!request->action || request->action == OPTION_CHECK))
        cli_usage_error("name a DAG file");
    refuse_bare_assignments(charter->list[CHARTER_FILES]);
    if (request->json && request->action != OPTION_CHECK && request->action != OPTION_STATUS)
        cli_usage_error("-json goes only with -check or -status");
    if (request->how.waits && request->action && request->action != OPTION_RETRY)
        cli_usage_error("-wait goes only with a submit or -retry; xwait ID waits for any workflow");
    if (charter->number[CHARTER_FORCE] && charter->number[CHARTER_RESCUE_FROM])
        cli_usage_error("-force starts afresh, so it cannot go with -dorescuefrom");
    if (request->workflow.assignments->len > 0 &&
        ((request->action && request->action != OPTION_CHECK) ||
         !flow_file_is_named(charter->list[CHARTER_FILES][0])))
        cli_usage_error("-param goes only with the submit or -check of a .flow file");
    if (request->keeps_plan && !request->plans)
        cli_usage_error("-fixed goes only with -plan");
    if (request->plans)
        charter->number[CHARTER_PLANNING] =
            request->keeps_plan ? PLANNING_FIXED : PLANNING_IN_ROUNDS;
}

/* Actions */

/* People edit a flow's rescue file, and it may set params. */
static int check_flow(struct request *request, struct xp_error *err)
{
    g_autofree char *note = NULL;

    if (rescue_resume(&request->workflow, &note, err) < 0)
        return -1;
    if (note)
        xp_note("a submit would be %s", note);
    flow_check_print(&request->workflow, request->json);
    return 0;
}

static int check(struct request *request, const struct config *config, struct xp_error *err)
{
    const struct graph *graph = request->workflow.graph;

    if (workflow_read(&request->workflow, config, err) < 0)
        return -1;
    if (request->workflow.program)
        return check_flow(request, err);
    printf(request->json ? "{\"nodes\":%d,\"edges\":%" PRId64 "}\n"
                         : "%d node(s) and %" PRId64
                           " edge(s). Submit files are read when nodes start.\n",
           graph_count_nodes(graph), graph_count_edges(graph));
    return 0;
}

/* 0 if the word is a file's name. */
static int id_in(const char *word)
{
    struct job_range range;

    if (!word || g_file_test(word, G_FILE_TEST_IS_REGULAR) || !job_range_parse(word, &range))
        return 0;
    return job_id_cluster(range.first);
}

/* As snapshot_find(), but it fills err if there is none. */
static int find(const struct charter *charter, struct client *client, struct snapshot *snapshot,
                struct xp_error *err)
{
    const char *word = charter->list[CHARTER_FILES][0];
    int id = id_in(word);
    g_autofree char *identity =
        word && !id ? workflow_identity(charter->text[CHARTER_DIRECTORY], word) : NULL;
    int rc = snapshot_find(snapshot, client, id, identity, err);

    if (rc == 0 && id)
        xp_fail(err, "there is no workflow %d", id);
    else if (rc == 0)
        xp_fail(err, "you have run no workflow %s%s in this pool", word ? "from " : "at all",
                word ? word : "");
    return rc;
}

static int draw(const struct graph *graph, const struct engine *engine)
{
    g_autoptr(GString) text = g_string_new(NULL);

    picture_dot(text, graph, engine, "");
    fputs(text->str, stdout);
    return 0;
}

static int draw_flow(const struct charter *charter, struct xp_error *err)
{
    struct flow_program *program = flow_file_program(charter, err);
    g_autoptr(GString) text = g_string_new(NULL);

    if (!program)
        return -1;
    flow_picture_dot(text, program);
    fputs(text->str, stdout);
    flow_program_free(program);
    return 0;
}

static int draw_file(struct workflow *workflow, const struct config *config, struct xp_error *err)
{
    if (workflow_read(workflow, config, err) < 0)
        return -1;
    return workflow->program ? draw_flow(&workflow->charter, err) : draw(workflow->graph, NULL);
}

static int show(struct request *request, struct client *client, struct snapshot *snapshot,
                struct xp_error *err)
{
    if (request->action == OPTION_DOT && charter_is_flow(&snapshot->charter))
        return draw_flow(&snapshot->charter, err);
    if (request->action == OPTION_DOT)
        return snapshot_fetch_nodes(snapshot, client, err) < 0
                   ? -1
                   : draw(snapshot->graph, snapshot->engine);
    return request->json ? dag_status_print_json(client, snapshot, err)
                         : dag_status_print(stdout, client, snapshot, err);
}

/* A flow's picture shows no state, so that of its file is the file as it is now. */
static bool draws_flow_file(const struct request *request)
{
    const char *word = request->workflow.charter.list[CHARTER_FILES][0];

    return request->action == OPTION_DOT && word && flow_file_is_named(word);
}

/* A file that has never run can be drawn all the same. */
static int act_on_earlier(struct request *request, const struct config *config)
{
    struct workflow *workflow = &request->workflow;
    const char *word = workflow->charter.list[CHARTER_FILES][0];
    struct client *client = client_new(CLIENT_START_IF_USED);
    struct snapshot snapshot = { 0 };
    struct xp_error err;
    int rc = draws_flow_file(request) ? 0 : find(&workflow->charter, client, &snapshot, &err);
    int status = EXIT_SUCCESS;

    if (rc > 0 && request->action == OPTION_RETRY)
        status = dag_retry_node(client, &snapshot, request->node, workflow, config, request->how);
    else if (rc > 0)
        rc = show(request, client, &snapshot, &err);
    else if (rc == 0 && request->action == OPTION_DOT && word && !id_in(word))
        rc = draw_file(workflow, config, &err);
    else
        rc = -1;
    snapshot_clear(&snapshot);
    client_free(client);
    return rc < 0 ? cli_fail(&err) : status;
}

static int act(struct request *request, const struct config *config)
{
    struct xp_error err;

    if (request->action == OPTION_CHECK)
        return check(request, config, &err) < 0 ? cli_fail(&err) : EXIT_SUCCESS;
    return request->action ? act_on_earlier(request, config)
                           : dag_run(&request->workflow, config, request->how);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    g_autofree char *pool_dir = pool_dir_find();
    struct request request = { 0 };
    struct config *config;
    struct xp_error err;
    int status;

    dag_run_init(&request.workflow);
    read_arguments(&request, argv);
    config = config_load(pool_dir, &err);
    status = config ? act(&request, config) : cli_fail(&err);
    config_free(config);
    workflow_clear(&request.workflow);
    return cli_finish(status);
}
