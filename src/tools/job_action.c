#include "tools/job_action.h"

#include <stdlib.h>

#include "base/text.h"
#include "client/jobs.h"
#include "tools/cli.h"
#include "tools/lookup.h"
#include "tools/selection_option.h"

enum { OPTION_ALL = 1, OPTION_CONSTRAINT, OPTION_REASON, OPTION_HARDER };

struct request {
    const struct job_action *action;
    struct client *client;
    struct job_selection named; /* by the whole command line */
    const char *reason;
    bool all;
    bool missed; /* some id, owner or constraint changed no job */
};

static const struct cli_option compat_options[] = { CLI_HOST_OPTIONS, { 0 } };

static void read_arguments(struct request *request, char **argv)
{
    const struct job_action *action = request->action;
    const struct cli_option options[] = {
        { OPTION_ALL, "all", NULL, "every job in the queue" },
        { OPTION_CONSTRAINT, "constraint", "EXPR", "only jobs for which the expression holds" },
        { OPTION_REASON, "reason", "TEXT", "say why, in the job's ad and its event log" },
        { action->harder ? OPTION_HARDER : 0, action->harder_option, NULL, action->harder_help },
        { 0 },
    };
    const struct cli_command command = {
        .usage = "[OPTION]... CLUSTER[.PROC]|OWNER...\n[OPTION]... -constraint EXPR\n"
                 "[OPTION]... -all",
        .summary = action->summary,
        .options = options,
        .compat_options = compat_options,
        .examples = action->examples,
    };
    struct cli cli = cli_begin(&command, argv);
    struct job_selection *named = &request->named;

    for (int option; (option = cli_next(&cli)) != CLI_END;) {
        if (option == CLI_OPERAND)
            selection_option_operand(named, cli.value);
        else if (option == OPTION_CONSTRAINT)
            selection_option_constraint(&named->constraint, cli.value);
        else if (option == OPTION_REASON)
            request->reason = cli.value;
        else if (option == OPTION_HARDER)
            request->action = action->harder;
        else
            request->all = true;
    }
    if (request->all == (named->ranges->len || named->owners->len || named->constraint))
        cli_usage_error(request->all ? "-all cannot go with ids, owners or -constraint"
                                     : "name the jobs by id, owner, -constraint or -all");
}

static void report_job(const struct request *request, job_id id,
                       const struct job_change_result *result)
{
    if (result->changed)
        printf("Job " JOB_ID_FORMAT " %s\n", JOB_ID_PARTS(id), request->action->done);
    else if (result->unchanged)
        xp_note("Job " JOB_ID_FORMAT " %s", JOB_ID_PARTS(id), request->action->refused);
    else
        xp_note("Job " JOB_ID_FORMAT " not found%s", JOB_ID_PARTS(id),
                request->named.constraint ? " among those matching the constraint" : "");
}

static void report_group(const struct request *request, const struct job_range *range,
                         const char *owner, const struct job_change_result *result)
{
    GString *which = g_string_new(NULL);

    if (range)
        g_string_printf(which, " in cluster %d", job_id_cluster(range->first));
    if (owner)
        g_string_printf(which, " of user %s", owner);
    if (request->named.constraint)
        g_string_append_printf(which, " matching constraint %s", request->named.constraint);
    if (result->changed)
        printf("All jobs%s have been %s\n", xp_one_line(which->str), request->action->done);
    else if (request->all)
        xp_note("There are no jobs to %s", request->action->verb);
    else
        xp_note("Couldn't find/%s all jobs%s: %s", request->action->verb, which->str,
                result->unchanged ? "none is in a state for that" : "the queue has none");
    g_string_free(which, TRUE);
}

/* A removed job may leave by itself just before -forcex comes, which then has what it wanted. */
static bool has_left_already(const struct request *request, const struct job_range *range)
{
    struct classad *job =
        range && request->action->change == JOB_CHANGE_FORGET
            ? lookup_job(request->client, JOB_SOURCE_HISTORY, range, 1, request->named.constraint)
            : NULL;
    bool found = job != NULL;

    classad_unref(job);
    return found;
}

/* Each id and owner is a request of its own, so that each gets its own answer. */
static int change_part(struct request *request, const struct job_range *range, const char *owner,
                       struct xp_error *err)
{
    struct job_change_result result;
    struct job_selection part;
    int rc;

    job_selection_init(&part);
    if (range)
        g_array_append_vals(part.ranges, range, 1);
    if (owner)
        g_ptr_array_add(part.owners, g_strdup(owner));
    part.constraint = g_strdup(request->named.constraint);
    rc = client_change_jobs(request->client, request->action->change, &part, request->reason,
                            &result, err);
    job_selection_clear(&part);
    if (rc < 0)
        return -1;
    if (!result.changed && !result.unchanged)
        result.changed = has_left_already(request, range);
    if (range && range->first == range->last)
        report_job(request, range->first, &result);
    else
        report_group(request, range, owner, &result);
    request->missed |= !result.changed && !request->all;
    return 0;
}

static int change_jobs(struct request *request, struct xp_error *err)
{
    GArray *ranges = request->named.ranges;
    GPtrArray *owners = request->named.owners;

    if (ranges->len == 0 && owners->len == 0)
        return change_part(request, NULL, NULL, err);
    for (guint i = 0; i < ranges->len; i++) {
        if (change_part(request, &g_array_index(ranges, struct job_range, i), NULL, err) < 0)
            return -1;
    }
    for (guint i = 0; i < owners->len; i++) {
        if (change_part(request, NULL, owners->pdata[i], err) < 0)
            return -1;
    }
    return 0;
}

int job_action_main(const struct job_action *action, char **argv)
{
    struct request request = { .action = action };
    struct xp_error err;
    int status;

    job_selection_init(&request.named);
    read_arguments(&request, argv);
    request.client = client_new(CLIENT_START_IF_USED);
    if (change_jobs(&request, &err) < 0)
        status = cli_fail(&err);
    else
        status = request.missed ? EXIT_FAILURE : EXIT_SUCCESS;
    client_free(request.client);
    job_selection_clear(&request.named);
    return cli_finish(status);
}
