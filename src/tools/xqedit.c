/* xqedit - sets attributes of queued jobs. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "client/jobs.h"
#include "job/job_attributes.h"
#include "match/explain_names.h"
#include "tools/cli.h"
#include "tools/selection_option.h"
#include "wire/messages.h"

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

static void offer_all(struct xp_nearest *nearest, const char *const *names)
{
    for (; *names; names++)
        xp_nearest_offer(nearest, *names);
}

static void warn_if_misspelt(const struct classad *job, const char *name)
{
    struct xp_nearest nearest = { .word = name };

    for (; job; job = classad_parent(job)) {
        for (size_t i = 0; i < classad_count(job); i++)
            xp_nearest_offer(&nearest, classad_name_at(job, i));
    }
    offer_all(&nearest, job_policy_attributes());
    offer_all(&nearest, job_later_attributes());
    if (nearest.best && nearest.distance > 0)
        xp_note("warning: %s is a new attribute (did you mean %s?)", name, nearest.best);
}

/* Only of those that the edit brings in. */
static void warn_of_undefined_names(const struct classad *job, const struct classad *edits)
{
    g_autoptr(GPtrArray) no_slots = g_ptr_array_new();
    g_autoptr(GPtrArray) hints = g_ptr_array_new_with_free_func(g_free);
    struct explain_pool *pool = explain_pool_new(no_slots, NULL);
    struct classad *edited = classad_copy(job);
    guint old_count;

    classad_update(edited, edits);
    explain_names_of_job(pool, job, NULL, hints);
    old_count = hints->len;
    explain_names_of_job(pool, edited, NULL, hints);
    for (guint i = old_count; i < hints->len; i++)
        xp_note("warning: %s", (char *)hints->pdata[i]);
    classad_unref(edited);
    explain_pool_free(pool);
}

/* Any name is legal, so a slip would be set and mean nothing. One job speaks for all. */
static void check_edits(const struct classad *job, void *edits)
{
    for (size_t i = 0; i < classad_count(edits); i++)
        warn_if_misspelt(job, classad_name_at(edits, i));
    warn_of_undefined_names(job, edits);
}

static int edit(struct client *client, const struct request *request, struct xp_error *err)
{
    g_autofree char *edits = classad_to_text(request->edits);
    struct job_change_result result;

    if (client_list_jobs(client, JOB_SOURCE_QUEUE, &request->selection, 1, check_edits,
                         request->edits, err) < 0 ||
        client_change_jobs(client, JOB_CHANGE_EDIT, &request->selection, edits, &result, err) < 0)
        return -1;
    for (size_t i = 0; result.changed > 0 && i < classad_count(request->edits); i++)
        printf("Set attribute \"%s\" for %" PRId64 " matching jobs.\n",
               classad_name_at(request->edits, i), result.changed);
    if (result.unchanged > 0)
        return xp_fail(
            err, "%" PRId64 " jobs would have grown past the limit of %d MiB, and are unchanged",
            result.unchanged, JOB_AD_MAX_SIZE >> 20);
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
