#include "tools/submit_run.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/submission.h"
#include "submit/file_text.h"
#include "tools/compat.h"
#include "tools/dag_run.h"
#include "tools/progress.h"
#include "tools/submit_check.h"
#include "workflow/dag_file.h"
#include "workflow/flow_file.h"

/* condor_submit prints a dot for each job; past this xsubmit's would only fill the screen. */
enum { MOST_DOTS = 60 };

struct destination {
    const struct submit_run *run;
    struct submission *submission; /* NULL in a dry run */
    struct classad *cluster;       /* the latest */
    struct classad *early_job;     /* came before its cluster was reserved */
    GArray *ranges;                /* a struct job_range for each cluster */
    struct submit_check *check;
    job_id next;
    int64_t jobs;
    bool met_dag;
};

static int set_cluster(void *context, const struct classad *shared, struct xp_error *err)
{
    struct destination *to = context;

    classad_unref(to->cluster);
    to->cluster = classad_ref(shared);
    return to->submission && to->ranges->len > 0
               ? submission_set_cluster(to->submission, shared, err)
               : 0;
}

static struct classad *whole_job(const struct destination *to, const struct classad *changes,
                                 job_id id)
{
    struct classad *job = classad_copy(changes);

    classad_chain(job, to->cluster);
    classad_set_int(job, "ClusterId", job_id_cluster(id));
    classad_set_int(job, "ProcId", job_id_proc(id));
    classad_set_string(job, "Owner", to->run->options.user);
    return job;
}

static void note_cluster(struct destination *to, int id)
{
    to->next = job_id_make(id, 0);
    g_array_append_vals(to->ranges, &(struct job_range){ .first = to->next }, 1);
}

static void note_job(struct destination *to, const struct classad *job)
{
    job_id id = to->next++;
    bool is_sample = submit_check_wants(to->check, to->cluster, job, id);
    struct classad *whole = is_sample || to->run->ads ? whole_job(to, job, id) : NULL;

    g_array_index(to->ranges, struct job_range, to->ranges->len - 1).last = id;
    if (to->run->ads)
        ad_output_print(to->run->ads, whole);
    if (is_sample)
        submit_check_add(to->check, whole);
    classad_unref(whole);
    to->jobs++;
}

static int add_job(void *context, const struct classad *job, struct xp_error *err)
{
    struct destination *to = context;

    if (to->ranges->len == 0) {
        to->early_job = classad_ref(job);
        return 0;
    }
    note_job(to, job);
    if (to->jobs > to->run->max_jobs && to->run->max_jobs > 0)
        return xp_fail(err, "there are more jobs than -maxjobs %" PRId64 " allows",
                       to->run->max_jobs);
    return to->submission ? submission_add_job(to->submission, job, err) : 0;
}

static int reserve(void *context, struct xp_error *err)
{
    struct destination *to = context;
    int id;

    if (to->run->single_cluster && to->ranges->len > 0)
        return xp_fail(err, "the jobs need a second cluster, which -single-cluster forbids");
    id = to->submission ? submission_reserve(to->submission, err) : (int)to->ranges->len + 1;
    if (id < 0)
        return -1;
    note_cluster(to, id);
    if (to->early_job && to->ranges->len == 1 &&
        (submission_set_cluster(to->submission, to->cluster, err) < 0 ||
         add_job(to, to->early_job, err) < 0))
        return -1;
    return id;
}

static void warn(void *context G_GNUC_UNUSED, const char *text)
{
    xp_note("warning: %s", text);
}

static int meet_dag(void *context, int most_running G_GNUC_UNUSED, struct xp_error *err)
{
    ((struct destination *)context)->met_dag = true;
    return xp_fail(err, "a DAG must be submitted on its own, with no macros; xdag has its options");
}

/* What a DAGMan file or a flow gives as a submit file is no help. */
static int explain_failure(const struct destination *to, const char *file, struct xp_error *err)
{
    g_autofree char *path = path_from(to->run->options.around.directory, file);
    g_autofree char *text = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                ? file_text_read(file, &to->run->options.around, NULL)
                                : NULL;

    if (text && dag_file_begins(text))
        return xp_fail(err, "%s is a DAG file; run it with xdag", file);
    if (text && flow_file_is_likely(text))
        return xp_fail(err, "%s is a flow; run it with xdag%s", file,
                       flow_file_is_named(file) ? "" : ", under a name that ends in .flow");
    return -1;
}

static int read_files(struct destination *to, struct xp_error *err)
{
    static const struct submit_dag_sink dag = { .begin = meet_dag };
    const struct submit_sink sink = { reserve, set_cluster, add_job,
                                      warn,    to,          to->run->dry ? NULL : &dag };

    for (char **file = to->run->files; *file; file++) {
        if (submit_file(*file, &to->run->options, &sink, err) < 0)
            return explain_failure(to, *file, err);
    }
    return 0;
}

static int publish_early_job(struct destination *to, struct xp_error *warning, struct xp_error *err)
{
    int id = submission_publish_one(to->submission, to->cluster, to->early_job, warning, err);

    if (id < 0)
        return -1;
    note_cluster(to, id);
    note_job(to, to->early_job);
    return 0;
}

static int publish(struct destination *to, struct xp_error *err)
{
    struct xp_error warning = { "" };
    int rc = 0;

    if (to->submission && to->ranges->len > 0)
        rc = submission_publish(to->submission, &warning, err);
    else if (to->early_job)
        rc = publish_early_job(to, &warning, err);
    else if (to->run->wait)
        rc = xp_fail(err, "there are no jobs to wait for");
    if (rc < 0)
        return -1;
    if (to->run->ads)
        ad_output_finish(to->run->ads);
    if (*warning.text)
        warn(to, warning.text);
    return 0;
}

static void print_dots(const struct destination *to)
{
    fputs(to->run->dry ? "Dry-Run job(s)" : "Submitting job(s)", stdout);
    for (int64_t dots = compat_is_caller() ? to->jobs : MIN(to->jobs, MOST_DOTS); dots > 0; dots--)
        putchar('.');
    putchar('\n');
}

static void report(const struct destination *to)
{
    bool in_words = !to->run->terse && (!to->run->dry || compat_is_caller());

    if (in_words && to->jobs > 0)
        print_dots(to);
    for (guint i = 0; i < to->ranges->len; i++) {
        struct job_range range = g_array_index(to->ranges, struct job_range, i);

        if (to->run->terse)
            printf(JOB_ID_FORMAT " - " JOB_ID_FORMAT "\n", JOB_ID_PARTS(range.first),
                   JOB_ID_PARTS(range.last));
        else if (in_words)
            printf("%d job(s) %s to cluster %d.\n", job_id_proc(range.last) + 1,
                   to->run->dry ? "dry-run" : "submitted", job_id_cluster(range.first));
    }
}

static int wait_for_jobs(struct client *client, const GArray *ranges)
{
    struct job_counts counts;
    struct xp_error err;

    fflush(stdout);
    if (progress_wait(client, (const struct job_range *)ranges->data, ranges->len, -1, &counts,
                      &err) < 0)
        return cli_fail(&err);
    return counts.failed + counts.removed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool is_lone_file(const struct submit_run *run)
{
    const struct submit_options *options = &run->options;

    return !run->files[1] && !(options->definitions && *options->definitions) &&
           !(options->appendices && *options->appendices);
}

static int run_as_workflow(const struct submit_run *run)
{
    struct workflow workflow;
    int status;

    dag_run_init(&workflow);
    charter_append(&workflow.charter, CHARTER_FILES, run->files[0]);
    if (run->options.batch_name)
        charter_set_text(&workflow.charter, CHARTER_BATCH_NAME, g_strdup(run->options.batch_name));
    status = dag_run(&workflow, run->options.config, (struct dag_run){ run->terse, run->wait });
    workflow_clear(&workflow);
    return status;
}

int submit_run(const struct submit_run *run)
{
    struct client *client = run->dry ? NULL : client_new(CLIENT_START_ALWAYS);
    struct destination to = { .run = run,
                              .submission = client ? submission_new(client) : NULL,
                              .ranges = g_array_new(FALSE, FALSE, sizeof(struct job_range)),
                              .check = submit_check_new() };
    struct xp_error err;
    int rc = read_files(&to, &err) < 0 ? -1 : publish(&to, &err);
    int status = EXIT_SUCCESS;

    submission_free(to.submission);
    if (rc < 0) {
        status = to.met_dag && is_lone_file(run) ? run_as_workflow(run) : cli_fail(&err);
    } else {
        report(&to);
        submit_check_report(to.check, !run->dry);
    }
    submit_check_free(to.check);
    if (rc == 0 && run->wait)
        status = wait_for_jobs(client, to.ranges);
    classad_unref(to.early_job);
    classad_unref(to.cluster);
    g_array_unref(to.ranges);
    client_free(client);
    return status;
}
