#include "tools/mpi_submit.h"

#include <string.h>
#include <unistd.h>

#include "client/submission.h"
#include "config/pool_dir.h"
#include "job/match_macros.h"
#include "job/parallel.h"
#include "submit/submit.h"
#include "tools/lookup.h"
#include "tools/mpi_fit.h"

struct destination {
    const struct mpi_request *request;
    struct submission *submission; /* NULL in a dry run */
    int cluster;
    struct classad *ad;
};

void mpi_request_set(struct mpi_request *request, const char *name, const char *value)
{
    g_autofree char *quoted = macros_quote(value);

    g_ptr_array_add(request->commands, g_strconcat(name, "=", quoted, NULL));
}

/* The job's ad */

/* So that the machine fills in nothing. */
static char **all_as_text(char *const *words)
{
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();

    for (; *words; words++) {
        g_autofree char *text = match_macros_quote(*words);

        g_strv_builder_add(texts, text);
    }
    return g_strv_builder_end(texts);
}

/* Its whole path, or NULL. */
static char *find_program(const char *name, const char *directory, struct xp_error *err)
{
    g_autofree char *found = strchr(name, '/') ? g_strdup(name) : g_find_program_in_path(name);

    if (found && access(found, X_OK) == 0)
        return path_from(directory, found + (g_str_has_prefix(found, "./") ? 2 : 0));
    if (found)
        xp_fail_errno(err, "cannot run %s", name);
    else if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        xp_fail(err, "%s is not on the PATH; for the file in this folder, write ./%s", name, name);
    else
        xp_fail(err, "there is no program %s on the PATH", name);
    return NULL;
}

static void add_count(GStrvBuilder *commands, const char *name, int count)
{
    g_autofree char *command = g_strdup_printf("%s=%d", name, count);

    if (count > 0)
        g_strv_builder_add(commands, command);
}

static void add_size(GStrvBuilder *commands, const struct mpi_request *request)
{
    int slots = request->slots ? request->slots : request->ranks;

    add_count(commands, "mpi_ranks", request->ranks);
    if (request->is_managed) {
        g_strv_builder_add(commands, "mpi_mode=managed");
        add_count(commands, "machine_count", request->slots);
    } else {
        add_count(commands, "machine_count", slots);
        add_count(commands, "request_cpus", (request->ranks + slots - 1) / slots);
    }
}

/* What was found on the PATH is installed, and seldom works as a copy in another folder. */
static char **commands_of(const struct mpi_request *request)
{
    g_autoptr(GStrvBuilder) commands = g_strv_builder_new();

    g_strv_builder_add_many(commands, "universe=parallel", "getenv=true", NULL);
    add_size(commands, request);
    if (!strchr(request->command[0], '/'))
        g_strv_builder_add(commands, "transfer_executable=false");
    for (guint i = 0; i < request->commands->len; i++)
        g_strv_builder_add(commands, request->commands->pdata[i]);
    return g_strv_builder_end(commands);
}

static int reserve(void *context, struct xp_error *err)
{
    struct destination *to = context;

    to->cluster = to->submission ? submission_reserve(to->submission, err) : 1;
    return to->cluster;
}

static int set_cluster(void *context, const struct classad *shared, struct xp_error *err XP_UNUSED)
{
    ((struct destination *)context)->ad = classad_copy(shared);
    return 0;
}

/* The only job is the same as its cluster. */
static int add_job(void *context XP_UNUSED, const struct classad *job XP_UNUSED,
                   struct xp_error *err XP_UNUSED)
{
    return 0;
}

static void warn(void *context XP_UNUSED, const char *text)
{
    xp_note("warning: %s", text);
}

static int describe_with(struct destination *to, const struct config *config, struct xp_error *err)
{
    const struct submit_sink sink = { reserve, set_cluster, add_job, warn, to, NULL };
    g_autofree char *current = g_get_current_dir();
    g_autofree char *program = find_program(to->request->command[0], current, err);
    g_auto(GStrv) command = all_as_text(to->request->command);
    g_auto(GStrv) commands = commands_of(to->request);
    const struct submit_options options = {
        .around = { current, environ },
        .config = config,
        .user = g_get_user_name(),
        .definitions = commands,
        .command = command,
        .text = "",
        .is_for_real = to->submission,
    };

    if (!program)
        return -1;
    g_free(command[0]);
    command[0] = match_macros_quote(program);
    return submit_file("the command line", &options, &sink, err);
}

static int describe(struct destination *to, struct xp_error *err)
{
    g_autofree char *pool_dir = pool_dir_find();
    struct config *config = config_load(pool_dir, err);
    int rc = config ? describe_with(to, config, err) : -1;

    config_free(config);
    return rc;
}

/* With what the schedd will add. The caller unrefs it. */
static struct classad *whole_job(const struct destination *to)
{
    struct classad *job = classad_copy(to->ad);

    classad_set_int(job, "ClusterId", to->cluster);
    classad_set_int(job, "ProcId", 0);
    classad_set_string(job, "Owner", g_get_user_name());
    return job;
}

int mpi_submit_dry(const struct mpi_request *request, struct ad_output *output,
                   struct xp_error *err)
{
    struct destination to = { .request = request };
    int rc = describe(&to, err);

    if (rc == 0) {
        struct classad *job = whole_job(&to);

        ad_output_print(output, job);
        ad_output_finish(output);
        classad_unref(job);
    }
    classad_unref(to.ad);
    return rc;
}

/* Queueing it */

static void share_slots(struct classad *ad, int slots)
{
    xp_note("%s room for only %d slot%s, so the %d ranks share processors",
            parallel_spans_sites(ad) ? "the pool has" : "the pool's largest site has", slots,
            slots == 1 ? "" : "s", parallel_ranks(ad));
    classad_set_int(ad, "MinHosts", slots);
    classad_set_int(ad, "MaxHosts", slots);
}

/* Returns false if the pool seems unable to run the job even so. A pool that does not answer, or
 * has no machines yet, gets the benefit of the doubt. */
static bool fit_to_pool(struct destination *to, struct client *client)
{
    struct explain_pool *pool = lookup_machines(client, NULL);
    struct classad *job = whole_job(to);
    int wanted = parallel_nodes(job);
    int most = pool && pool->machines->len > 0 ? mpi_fit_most_slots(pool, job) : wanted;
    bool may_share = most > 0 && !to->request->slots && wanted == parallel_ranks(job);

    if (most < wanted && may_share)
        share_slots(to->ad, most);
    classad_unref(job);
    explain_pool_free(pool);
    return most >= wanted || may_share;
}

static int queue(struct destination *to, struct xp_error *err)
{
    struct classad *no_changes = classad_new();
    struct xp_error warning = { "" };
    bool failed = submission_set_cluster(to->submission, to->ad, err) < 0 ||
                  submission_add_job(to->submission, no_changes, err) < 0 ||
                  submission_publish(to->submission, &warning, err) < 0;

    if (*warning.text)
        warn(to, warning.text);
    classad_unref(no_changes);
    return failed ? -1 : 0;
}

int mpi_submit(const struct mpi_request *request, struct client *client, const char *console,
               void (*committing)(void), struct mpi_job *job, struct xp_error *err)
{
    struct destination to = { .request = request, .submission = submission_new(client) };
    int rc = describe(&to, err);

    if (rc == 0) {
        *job = (struct mpi_job){ job_id_make(to.cluster, 0), !fit_to_pool(&to, client) };
        classad_set_string(to.ad, MPI_CONSOLE, console);
        committing();
        rc = queue(&to, err);
    }
    submission_free(to.submission);
    classad_unref(to.ad);
    return rc;
}
