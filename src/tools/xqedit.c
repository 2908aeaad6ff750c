/* xqedit - sets attributes of queued jobs. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/jobs.h"
#include "tools/cli.h"
#include "tools/selection_option.h"

enum { OPTION_CONSTRAINT = 1, OPTION_ALL, OPTION_OWNER };

static const struct cli_option options[] = {
    { OPTION_CONSTRAINT, "constraint", "EXPR", "only jobs for which the expression holds" },
    { OPTION_ALL, "all", NULL, "every job in the queue" },
    { OPTION_OWNER, "owner", "NAME", "the jobs of this user" },
    { 0 },
};

static const struct cli_option compat_options[] = {
    CLI_HOST_OPTIONS,
    { 0 },
};

static const struct cli_command command = {
    .usage = "CLUSTER[.PROC]...|OWNER NAME VALUE [NAME VALUE]...\n"
             "-constraint EXPR|-all NAME=VALUE...",
    .summary = "Sets attributes of queued jobs. A value is a ClassAd expression, so a string\n"
               "needs double quotes of its own.",
    .options = options,
    .compat_options = compat_options,
    .examples = "xqedit 12 RequestMemory 4096             # in MiB\n"
                "xqedit 12.3 JobPrio=10\n"
                "xqedit 12 Out '\"second.out\"'\n",
};

struct request {
    struct job_selection selection;
    bool is_selected;
    struct classad *edits;
};

/* An attribute with a submit command's name would be set, and mean nothing. */
static void check_name(const char *name)
{
    static const char *const commands[][2] = {
        { "request_cpus", "RequestCpus" },         { "request_memory", "RequestMemory, in MiB" },
        { "request_disk", "RequestDisk, in KiB" }, { "priority", "JobPrio" },
        { "max_retries", "JobMaxRetries" },        { "batch_name", "JobBatchName" },
        { "periodic_hold", "PeriodicHold" },       { "periodic_release", "PeriodicRelease" },
        { "periodic_remove", "PeriodicRemove" },   { "leave_in_queue", "LeaveJobInQueue" },
        { "deferral_time", "DeferralTime" },
    };

    if (!*name || g_ascii_isdigit(*name) ||
        name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")])
        cli_usage_error("'%s' is not the name of an attribute", name);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_ascii_strcasecmp(name, commands[i][0]) == 0)
            cli_usage_error("%s is a submit command; its attribute is %s", name, commands[i][1]);
    }
}

/* The value is taken as it stands, since it may start with a dash. */
static void take_edit(struct request *request, struct cli *cli)
{
    const char *equals = strchr(cli->value, '=');
    g_autofree char *name = g_strstrip(g_strndup(cli->value, strcspn(cli->value, "=")));
    const char *value = equals ? equals + 1 : *cli->rest;
    struct xp_error err;

    check_name(name);
    if (!value)
        cli_usage_error("%s needs a value", name);
    cli->rest += !equals;
    if (classad_set_text(request->edits, name, value, CLASSAD_OLD, &err) < 0)
        cli_usage_error("the value of %s is not an expression (%s); a string needs double quotes",
                        name, err.text);
}

static void read_arguments(struct request *request, char **argv)
{
    struct cli cli = cli_begin(&command, argv);
    struct job_range range;

    for (int option; (option = cli_next(&cli)) != CLI_END;) {
        if (option == CLI_OPERAND && !job_range_parse(cli.value, &range) &&
            (request->is_selected || strchr(cli.value, '='))) {
            take_edit(request, &cli);
            continue;
        }
        if (option == OPTION_CONSTRAINT)
            selection_option_constraint(&request->selection.constraint, cli.value);
        else if (option != OPTION_ALL)
            selection_option_operand(&request->selection, cli.value);
        request->is_selected = true;
    }
    if (!request->is_selected)
        cli_usage_error("name the jobs by id, owner, -constraint or -all");
    if (classad_count(request->edits) == 0)
        cli_usage_error("name an attribute and its value after the jobs");
}

static int edit(struct client *client, const struct request *request, struct xp_error *err)
{
    g_autofree char *edits = classad_to_text(request->edits);
    struct job_change_result result;

    if (client_change_jobs(client, JOB_CHANGE_EDIT, &request->selection, edits, &result, err) < 0)
        return -1;
    for (size_t i = 0; result.changed > 0 && i < classad_count(request->edits); i++)
        printf("Set attribute \"%s\" for %" PRId64 " matching jobs.\n",
               classad_name_at(request->edits, i), result.changed);
    if (result.unchanged > 0)
        return xp_fail(err, "%" PRId64 " jobs would have grown too large, and are unchanged",
                       result.unchanged);
    return result.changed > 0 ? 0 : xp_fail(err, "the queue has no such job");
}

int main(int argc, char **argv)
{
    struct request request = { .edits = classad_new() };
    struct client *client;
    struct xp_error err;
    int status;

    (void)argc;
    job_selection_init(&request.selection);
    read_arguments(&request, argv);
    client = client_new(CLIENT_START_IF_USED);
    status = edit(client, &request, &err) < 0 ? cli_fail(&err) : EXIT_SUCCESS;
    client_free(client);
    classad_unref(request.edits);
    job_selection_clear(&request.selection);
    return cli_finish(status);
}
