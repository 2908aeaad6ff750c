#include "simulation/users.h"

#include <string.h>

#include "client/jobs.h"
#include "client/line.h"
#include "client/submission.h"
#include "simulation/chance.h"
#include "simulation/os/accounts.h"
#include "simulation/os/stand_in.h"
#include "simulation/story.h"
#include "simulation/tally.h"
#include "submit/submit.h"
#include "workflow/rescue.h"
#include "workflow/snapshot.h"
#include "workflow/workflow.h"

static struct process *start(const struct program *program, struct host *host, uid_t uid,
                             void *context)
{
    struct process *process = process_start(program, host);
    g_autofree char *pool_dir = g_strconcat("XPOOL_DIR=", host->pool_dir, NULL);

    process_set_command(process, NULL, (char *[]){ pool_dir, NULL });
    process->uid = uid;
    process->context = context;
    if (!host->is_up)
        process_signal(process, SIGKILL);
    return process;
}

/* Submitting */

struct sending {
    struct submission *submission;
    int cluster;
    struct classad *shared; /* these two came before their cluster was reserved */
    struct classad *first_job;
};

static int reserve(void *context, struct xp_error *err)
{
    struct sending *sending = context;

    if ((sending->cluster = submission_reserve(sending->submission, err)) > 0 &&
        sending->first_job &&
        (submission_set_cluster(sending->submission, sending->shared, err) < 0 ||
         submission_add_job(sending->submission, sending->first_job, err) < 0))
        return -1;
    return sending->cluster;
}

static int set_cluster(void *context, const struct classad *shared, struct xp_error *err)
{
    struct sending *sending = context;

    sending->shared = classad_ref(shared);
    return sending->cluster ? submission_set_cluster(sending->submission, shared, err) : 0;
}

static int add_job(void *context, const struct classad *job, struct xp_error *err)
{
    struct sending *sending = context;

    if (sending->cluster)
        return submission_add_job(sending->submission, job, err);
    sending->first_job = classad_ref(job);
    return 0;
}

static void warn(void *context UNUSED, const char *text)
{
    story_fail("the simulation's own file earns a warning: %s", text);
}

/* Both return the cluster, or -1. */
static int send_jobs(struct submission *submission, const struct work *work, const char *name,
                     const struct config *config, struct xp_error *err)
{
    struct sending sending = { .submission = submission };
    const struct submit_sink sink = { reserve, set_cluster, add_job, warn, &sending, NULL };
    const struct submit_options options = { { WORK_FOLDER, self->environment },
                                            config,
                                            account_name(self->uid),
                                            .batch_name = name,
                                            .is_for_real = true,
                                            .may_reserve_late = true };
    struct xp_error warning;

    if (submit_file(work->path, &options, &sink, err) < 0)
        return -1;
    if (!sending.cluster)
        return submission_publish_one(submission, sending.shared, sending.first_job, &warning, err);
    return submission_publish(submission, &warning, err) < 0 ? -1 : sending.cluster;
}

static int send_workflow(struct submission *submission, const struct work *work, const char *name,
                         const struct config *config, struct xp_error *err)
{
    g_autofree char *note = NULL;
    struct workflow workflow;
    struct xp_error warning;
    int id;

    workflow_init(&workflow, warn, NULL);
    charter_set_text(&workflow.charter, CHARTER_DIRECTORY, g_strdup(WORK_FOLDER));
    charter_set_text(&workflow.charter, CHARTER_BATCH_NAME, g_strdup(name));
    charter_append(&workflow.charter, CHARTER_FILES, work->path);
    if (work->plot && chance_one_in(3))
        workflow.charter.number[chance_one_in(2) ? CHARTER_MAX_IDLE : CHARTER_MAX_JOBS] = 1;
    if (!work->plot && chance_one_in(2))
        workflow.charter.number[CHARTER_PLANNING] =
            chance_one_in(4) ? PLANNING_FIXED : PLANNING_IN_ROUNDS;
    if (workflow_read(&workflow, config, err) < 0 || rescue_resume(&workflow, &note, err) < 0 ||
        (id = submission_reserve(submission, err)) < 0 ||
        workflow_put(submission_frames(submission), &workflow, id, err) < 0 ||
        submission_publish(submission, &warning, err) < 0)
        return -1;
    return id;
}

static void check_acknowledgement(const struct work *work, int id)
{
    if (!work->cluster || work->cluster->id != id)
        story_fail("work %d is acknowledged as cluster %d, which is not on the disk", work->number,
                   id);
    for (int proc = 0; proc < work->jobs; proc++) {
        const struct job *job = ledger_job(work->host, job_id_make(id, proc));

        if (!job->is_queued && !job->is_recorded)
            story_fail("job " JOB_FORMAT " is acknowledged, and not on the disk", JOB_PARTS(job));
    }
}

/* No fault lasts long enough to make a submit give up, but a date that jumps may seem to. */
static int check_refusal(struct work *work, const struct xp_error *err)
{
    if (!strstr(err->text, "is full") && !strstr(err->text, "interrupted for too long"))
        story_fail("work %d is refused: %s", work->number, err->text);
    story("work %d is refused: %s", work->number, err->text);
    work->is_refused = !strstr(err->text, "cannot tell whether");
    if (work->is_refused && work->cluster && !work->is_sent_again)
        story_fail("work %d is refused, and is queued", work->number);
    TALLY("User: a submit was refused");
    return 1;
}

static int submit(int argc UNUSED, char **argv UNUSED)
{
    struct work *work = self->context;
    struct client *client = client_new(CLIENT_START_NEVER);
    g_autofree char *name = g_strdup_printf(WORK_PREFIX "%d", work->number);
    struct xp_error err;
    struct config *config = config_load(client_pool_dir(client), &err);
    int id = config ? (work->node_count || work->plot ? send_workflow : send_jobs)(
                          submission_new(client), work, name, config, &err)
                    : -1;

    if (id < 0)
        return check_refusal(work, &err);
    story("work %d is acknowledged as cluster %d", work->number, id);
    check_acknowledgement(work, id);
    return 0;
}

struct process *user_submit(struct work *work)
{
    static const struct program program = { "xsubmit", .main = submit };

    return start(&program, work->host, work->uid, work);
}

/* Changing */

/* Returns how many jobs it has changed. */
static int64_t change(enum job_change kind, const struct job_range *range, const char *text)
{
    struct client *client = client_new(CLIENT_START_NEVER);
    struct job_change_result result = { 0 };
    struct job_selection selection;
    struct xp_error err;

    job_selection_init(&selection);
    if (range)
        g_array_append_val(selection.ranges, *range);
    if (client_change_jobs(client, kind, &selection, text, &result, &err) < 0)
        story_fail("a change is refused: %s", err.text);
    story("has changed %d jobs", (int)result.changed);
    job_selection_clear(&selection);
    client_free(client);
    return result.changed;
}

static void pause_a_while(void)
{
    process_sleep(chance_scaled(100, 3 * SECOND));
}

static bool is_in_range(const struct job *job, const struct job_range *range)
{
    return job->cluster->host == self->host &&
           (!range || (job->id >= range->first && job->id <= range->last));
}

/* NULL stands for all of this host's. The caller frees the array. */
static GPtrArray *jobs_in(const struct job_range *range)
{
    GPtrArray *jobs = g_ptr_array_new();

    for (guint i = 0; i < ledger_jobs->len; i++) {
        if (is_in_range(ledger_jobs->pdata[i], range))
            g_ptr_array_add(jobs, ledger_jobs->pdata[i]);
    }
    return jobs;
}

static void expect_release_of_nodes(struct work *work)
{
    work->may_release_nodes = true;
    for (guint i = 0; i < ledger_jobs->len; i++) {
        struct job *job = ledger_jobs->pdata[i];

        job->is_surely_held &= job->cluster->work != work;
    }
}

static int64_t release(const struct job_range *range)
{
    g_autoptr(GPtrArray) jobs = jobs_in(range);
    int64_t count;

    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];

        job->releases_asked++;
        job->is_surely_held = false;
        if (job->cluster->is_workflow)
            expect_release_of_nodes(job->cluster->work);
    }
    count = change(JOB_CHANGE_RELEASE, range, NULL);
    for (guint i = 0; i < jobs->len; i++)
        ((struct job *)jobs->pdata[i])->releases_answered++;
    return count;
}

static void check_hold(struct job *job)
{
    if (!job_is_kept_from_running(job))
        story_fail("the hold of job " JOB_FORMAT " is acknowledged, and not on the disk",
                   JOB_PARTS(job));
    job->is_surely_held = true;
    TALLY("User: a hold was found on the disk");
}

/* A release that was under way at any time since the hold was asked for may have undone it. */
static void hold(struct job *job, struct job_range range)
{
    g_autoptr(GPtrArray) jobs = jobs_in(&range);
    const struct work *work = job->cluster->work;
    g_autoptr(GArray) earlier_releases = g_array_new(FALSE, FALSE, sizeof(int));

    for (guint i = 0; i < jobs->len; i++)
        g_array_append_val(earlier_releases, ((struct job *)jobs->pdata[i])->releases_answered);
    if (change(JOB_CHANGE_HOLD, &range, NULL) > 0)
        TALLY("User: held jobs");
    for (guint i = 0; i < jobs->len; i++) {
        struct job *each = jobs->pdata[i];

        if (each->releases_asked == g_array_index(earlier_releases, int, i) &&
            !work->releases_itself && (!work->may_release_nodes || job->cluster == work->cluster))
            check_hold(each);
    }
    pause_a_while();
    if (!chance_one_in(4) && release(&range) > 0)
        TALLY("User: released jobs");
}

static void vacate(struct job *job UNUSED, struct job_range range)
{
    if (change(chance_one_in(2) ? JOB_CHANGE_VACATE : JOB_CHANGE_VACATE_FAST, &range, NULL) > 0)
        TALLY("User: vacated jobs");
}

static void edit(struct job *job UNUSED, struct job_range range)
{
    static const char *const edits[] = { "JobPrio = 5", "RequestMemory = 200",
                                         "JobLeaseDuration = 4", "Rank = Memory" };
    static int edit_count;
    int number = edit_count++;
    g_autofree char *text =
        g_strdup_printf("[ %s; " EDIT_MARK "%d = true ]", CHANCE_OF(edits), number);
    g_autoptr(GPtrArray) jobs = jobs_in(&range);
    int64_t changed = change(JOB_CHANGE_EDIT, &range, text);
    int64_t marked = 0;

    for (guint i = 0; i < jobs->len; i++) {
        const struct job *each = jobs->pdata[i];
        bool is_marked = each->edits >> number & 1;

        if (!is_marked && !each->is_recorded)
            story_fail("the edit of job " JOB_FORMAT " is acknowledged, and not on the disk",
                       JOB_PARTS(each));
        marked += is_marked;
    }
    if (marked < changed)
        story_fail("an edit of %d jobs is acknowledged, and %d have it on the disk", (int)changed,
                   (int)marked);
    if (changed > 0)
        TALLY("User: edited jobs");
}

/* With the node go its descendants, and the FINAL node. */
static void allow_repeat(struct work *work, int number)
{
    unsigned nodes = 1U << number | (work->has_final_node ? 1U << (work->node_count - 1) : 0);

    for (int i = 0; i < work->node_count; i++) {
        nodes |= work->nodes[i].parents & nodes ? 1U << i : 0;
        work->nodes[i].may_be_repeated |= nodes >> i & 1;
    }
}

static void force_out(struct job *job, struct job_range range)
{
    struct work *work = job->cluster->work;

    for (guint proc = 0; proc < job->cluster->jobs->len; proc++) {
        struct job *other = job->cluster->jobs->pdata[proc];

        other->may_be_forced |= is_in_range(other, &range) || work->ranks;
    }
    work->may_be_forced |= job->cluster->is_workflow;
    for (int i = 0; job->cluster->is_workflow && i < work->node_count; i++)
        allow_repeat(work, i); /* since it leaves no rescue file */
    if (change(JOB_CHANGE_FORGET, &range, NULL) > 0)
        TALLY("User: removed jobs by force");
}

static void remove_jobs(struct job *job, struct job_range range)
{
    struct work *work = job->cluster->work;

    for (guint proc = 0; proc < job->cluster->jobs->len; proc++) {
        struct job *other = job->cluster->jobs->pdata[proc];

        other->is_unwanted |= is_in_range(other, &range);
        other->may_be_removed |= is_in_range(other, &range) || work->ranks;
    }
    if (work->plot && job->cluster->is_workflow)
        expect_release_of_nodes(work); /* in its finally blocks */
    work->has_cause_to_fail = true;
    if (change(JOB_CHANGE_REMOVE, &range, NULL) > 0 && range.first == range.last) {
        if (job->is_recorded && job->result != RESULT_IS_REMOVAL)
            story_fail("job " JOB_FORMAT " is removed, and has another outcome", JOB_PARTS(job));
        job->is_surely_removed = true;
        TALLY("User: removed a job");
    }
    if (chance_one_in(3))
        force_out(job, range);
}

static void rerun_node(struct job *job, struct job_range range)
{
    struct work *work = job->cluster->work;
    int number = chance_below(work->node_count);
    g_autofree char *name = g_strdup_printf("n%d", number);
    struct xp_error err;

    if (work->kind != WORK_WORKFLOW) {
        vacate(job, range);
        return;
    }
    allow_repeat(work, number); /* even a refusal may be the answer to its second asking */
    story("wants %s run again", name);
    if (snapshot_rerun(&(struct snapshot){ .id = work->cluster->id },
                       client_new(CLIENT_START_NEVER), name, &err) > 0)
        TALLY("User: had a node run again");
}

static int meddle(int argc UNUSED, char **argv UNUSED)
{
    static const struct {
        const char *verb;
        void (*act)(struct job *job, struct job_range range);
    } acts[] = { { "holds", hold },          { "holds", hold },
                 { "vacates", vacate },      { "edits", edit },
                 { "removes", remove_jobs }, { "reruns a node of, or vacates,", rerun_node } };
    struct job *job = self->context;
    int choice = chance_below(G_N_ELEMENTS(acts));
    bool is_whole = chance_one_in(4);

    story("%s job " JOB_FORMAT "%s", acts[choice].verb, JOB_PARTS(job),
          is_whole ? " with its cluster" : "");
    acts[choice].act(job, is_whole ? job_range_of_cluster(job->cluster->id)
                                   : (struct job_range){ job->id, job->id });
    return 0;
}

struct process *user_meddle(struct job *job)
{
    static const struct program program = { "user", .main = meddle };

    return start(&program, job->cluster->host, job->cluster->work->uid, job);
}

static int release_all(int argc UNUSED, char **argv UNUSED)
{
    release(NULL);
    return 0;
}

struct process *user_release_all(struct host *host)
{
    static const struct program program = { "xrelease", .main = release_all };

    return start(&program, host, 0, NULL);
}

static int drain(int argc UNUSED, char **argv UNUSED)
{
    struct frame_buffer request = { 0 };
    struct answer answer = { 0 };
    struct xp_error err;

    frame_begin(&request, MSG_DRAIN);
    frame_put_string(&request, "");
    frame_put_int(&request, GPOINTER_TO_INT(self->context));
    if (line_ask(client_new(CLIENT_START_NEVER), ROLE_STARTD, &request, &answer, &err) != LINE_OK)
        story_fail("a drain is refused: %s", err.text);
    return 0;
}

struct process *user_drain(struct host *host, int mode)
{
    static const struct program program = { "xpool-drain", .main = drain };

    return start(&program, host, 0, GINT_TO_POINTER(mode));
}
