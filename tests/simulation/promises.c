#include "simulation/promises.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "job/manager.h"
#include "job/run_id.h"
#include "match/market.h"
#include "simulation/excuses.h"
#include "simulation/models/supervisor.h"
#include "simulation/moments.h"
#include "simulation/os/stand_in.h"
#include "simulation/pool.h"
#include "simulation/story.h"
#include "simulation/tally.h"
#include "wire/messages.h"

/* For a managed rank whose machine is given up. Its site's manager may take one heartbeat's limit
 * to see that it is cut off, and its machine's, if that is stopped, another and the time to wake.
 */
#define LONGEST_LINGERING_US ((2 * POOL_HEARTBEAT_S + 1) * SECOND + MANAGER_WAKING_MS * MILLISECOND)

/* What the launcher started: a session. */
struct run {
    struct job *job;
    int attempt;
    struct host *host;
    pid_t session;
    int64_t cpus;
    int64_t memory_mib;
    const char *board; /* interned; NULL if it has none */
};

enum { OFFSPRING = -1 };

/* A process of a user's program. */
struct life {
    const struct process *process;
    struct work *work;
    const struct run *run;  /* NULL for a script */
    struct work_node *node; /* NULL outside a workflow */
    int rank;               /* OFFSPRING for a job's child, which would run for ever */
    bool is_post;
    int64_t began_us;
};

static GQueue runs;
static GQueue lives;
static guint reported_claims[MOST_HOSTS];

/* A machine never grants more than it offers */

static int64_t number_in(const char *ad, const char *label)
{
    const char *at = strstr(ad, label);

    if (!at || !g_ascii_isdigit(at[strlen(label)]))
        story_fail("an ad of a launch has no number after \"%s\"", label + 1);
    return strtoll(at + strlen(label), NULL, 10);
}

static bool has_processes(const struct run *run)
{
    for (guint i = 0; i < processes->len; i++) {
        const struct process *process = processes->pdata[i];

        if (process->session == run->session && !process->has_ended)
            return true;
    }
    return false;
}

static void forget_ended_runs(void)
{
    for (GList *next = runs.head; next;) {
        GList *link = next;

        next = next->next;
        if (!has_processes(link->data))
            g_queue_delete_link(&runs, link);
    }
}

static void check_room(const struct host *host, int64_t cpus, int64_t memory_mib, const char *what)
{
    if (cpus > host->cpus || memory_mib > host->memory_mib)
        story_fail("%s has %d CPUs and %d MiB, and its %s have %d and %d", host->name, host->cpus,
                   host->memory_mib, what, (int)cpus, (int)memory_mib);
}

static void add_run(struct run added)
{
    int64_t cpus = added.cpus;
    int64_t memory_mib = added.memory_mib;

    forget_ended_runs();
    for (const GList *each = runs.head; each; each = each->next) {
        const struct run *run = each->data;

        if (run->host != added.host)
            continue;
        cpus += run->cpus;
        memory_mib += run->memory_mib;
        if (added.board && run->board == added.board)
            story_fail("two runs have the board %s of %s", added.board, added.host->name);
        if (added.board && run->board)
            TALLY("Machine: both of its boards were in use");
    }
    check_room(added.host, cpus, memory_mib, "runs");
    g_queue_push_tail(&runs, g_memdup2(&added, sizeof added));
}

ORIGINAL(machine_report_put);
STAND_IN(machine_report_put);
void stand_in_machine_report_put(struct frame_buffer *out, const struct machine_report *report)
{
    struct share sum = { 0 };

    for (guint i = 0; i < report->claims->len; i++)
        share_add(&sum, &g_array_index(report->claims, struct claim_report, i).share);
    check_room(self->host, sum.of[RESOURCE_CPUS], sum.of[RESOURCE_MEMORY], "claims");
    reported_claims[self->host - hosts] = report->claims->len;
    original_machine_report_put(out, report);
}

bool promises_see_claims(void)
{
    guint count = 0;

    forget_ended_runs();
    for (int i = 0; i < host_count; i++)
        count += reported_claims[i];
    return count + runs.length > 0;
}

/* A run takes what its job asks for, or what its slot has if that is more. */
static void count_steering(const char *job_ad, const struct host *host)
{
    g_autofree char *here = g_strdup_printf("PlannedMachine = \"%s\"", host->name);

    if (strstr(job_ad, here))
        TALLY("Workflow: a node ran on its planned host");
    else if (strstr(job_ad, "PlannedSeconds = undefined"))
        TALLY("Workflow: a node gave up its planned host");
}

void promises_note_launch(struct process *head, const struct launch_request *request)
{
    struct frame note = frame_open(request->note, request->note_size);
    struct host *submit_host = host_named(frame_get_string(&note));
    struct run_id id = run_id_get(&note);
    struct run run = { ledger_job(submit_host, id.job), id.attempt, head->host,
                       .session = head->pid };

    story("launches attempt %d of job " JOB_FORMAT ", node %d, as %s", id.attempt,
          JOB_PARTS(run.job), id.node, head->name);
    if (!run.job->cluster->work || id.attempt > run.job->attempt)
        story_fail("job " JOB_FORMAT " is launched before that is committed", JOB_PARTS(run.job));
    if (run.job->cluster->work->ranks ? id.node > 0 : run.job->cluster->work->kind != WORK_LOCAL) {
        run.cpus = MAX(number_in(request->machine_ad, "\nCpus = "),
                       number_in(request->job_ad, "\nRequestCpus = "));
        run.memory_mib = MAX(number_in(request->machine_ad, "\nMemory = "),
                             number_in(request->job_ad, "\nRequestMemory = "));
    }
    run.board = g_intern_string(g_environ_getenv(request->environment, "_CONDOR_AssignedBoards"));
    run.board = run.board && *run.board ? run.board : NULL;
    add_run(run);
    count_steering(request->job_ad, head->host);
    moment_occurs(MOMENT_LAUNCHED, run.job, head->host);
}

/* Two attempts never run at once */

static const struct run *run_of(const struct process *process)
{
    const GList *each = runs.head;

    while (((struct run *)each->data)->session != process->session)
        each = each->next;
    return each->data;
}

/* A managed rank is made again as soon as its host is lost to the tree, which fences the old one.
 */
static bool is_revived(const struct life *life, const struct life *other)
{
    return life->run->job->cluster->work->kind == WORK_MANAGED && life->run != other->run &&
           life->run->attempt == other->run->attempt;
}

static void check_alone(const struct life *life)
{
    const struct run *run = life->run;
    const struct job *job = run->job;

    for (const GList *each = lives.head; each; each = each->next) {
        const struct life *other = each->data;

        if (!other->run || other->run->job != job || is_revived(life, other) ||
            (other->run->attempt == run->attempt && other->rank != life->rank))
            continue;
        if (!host_is_excused((other->run->attempt < run->attempt ? other->run : run)->host))
            story_fail("job " JOB_FORMAT " runs twice at once: attempt %d on %s, and %d on %s",
                       JOB_PARTS(job), other->run->attempt, other->run->host->name, run->attempt,
                       run->host->name);
    }
}

static void check_doubling_was_brief(const struct life *ended)
{
    for (const GList *each = lives.head; each; each = each->next) {
        const struct life *other = each->data;
        int64_t span_us = world_now_us - MAX(ended->began_us, other->began_us);

        if (!other->run || other->run->job != ended->run->job || other->rank != ended->rank ||
            !is_revived(ended, other))
            continue;
        if (span_us > LONGEST_LINGERING_US &&
            !host_is_excused((other->began_us < ended->began_us ? other : ended)->run->host))
            story_fail("rank %d of job " JOB_FORMAT " has run twice at once for %.3f s",
                       ended->rank, JOB_PARTS(ended->run->job), (double)span_us / SECOND);
    }
}

/* A job that was removed by force, or outdone by a rival, may take its time to go. */
static bool may_outlive_outcome(const struct run *run)
{
    const struct job *job = run->job;

    return host_is_excused(run->host) ||
           (job->is_recorded && job->result == RESULT_IS_REMOVAL &&
            (job->may_be_forced || job->is_rival || job->cluster->work->may_be_forced));
}

static void check_is_wanted(const struct run *run)
{
    const struct job *job = run->job;

    if (host_is_excused(run->host))
        return;
    if (job->is_recorded && !may_outlive_outcome(run))
        story_fail("job " JOB_FORMAT " runs after its outcome was recorded", JOB_PARTS(job));
    if (job->success_began_us && !losses_are_excused_since(job->success_began_us))
        story_fail("job " JOB_FORMAT " had succeeded, and runs again", JOB_PARTS(job));
}

static void check_limit(void)
{
    int count = 0;

    for (const GList *each = lives.head; each; each = each->next) {
        const struct run *run = ((struct life *)each->data)->run;

        count += run && ((struct life *)each->data)->rank != OFFSPRING &&
                 run->job->cluster->work->is_limited;
    }
    if (count > POOL_LIMIT && !losses_are_excused_since(world_now_us - POOL_LEASE_S * SECOND))
        story_fail("%d jobs run under a concurrency limit of %d", count, POOL_LIMIT);
    if (count == POOL_LIMIT)
        TALLY("Job: a concurrency limit was reached");
}

/* A child never starts before its parents succeed */

static bool jobs_have_succeeded(const struct work_node *node)
{
    for (int proc = 0; node->cluster && proc < node->jobs; proc++) {
        if (!job_has_succeeded(node->cluster->jobs->pdata[proc]))
            return false;
    }
    return node->cluster;
}

static bool node_has_succeeded(const struct work_node *node)
{
    return node->has_post ? node->post_has_succeeded : jobs_have_succeeded(node);
}

static bool node_has_jobs_running(const struct work_node *node)
{
    for (const GList *each = lives.head; each; each = each->next) {
        const struct life *life = each->data;

        if (life->node == node && life->run && !may_outlive_outcome(life->run))
            return true;
    }
    return false;
}

static void check_parents(struct work *work, int number)
{
    for (int i = 0; i < work->node_count; i++) {
        if (!(work->nodes[number].parents >> i & 1))
            continue;
        if (work->nodes[i].may_be_repeated
                ? !work->nodes[i].has_ever_succeeded
                : !node_has_succeeded(&work->nodes[i]) || node_has_jobs_running(&work->nodes[i]))
            story_fail("node %d of work %d starts before its parent %d has succeeded", number,
                       work->number, i);
        work->nodes[i].child_has_begun = true;
        TALLY("Workflow: a child followed a parent");
    }
}

static void check_node_job(struct work *work, int number, const struct run *run)
{
    struct work_node *node = &work->nodes[number];
    struct cluster *cluster = run->job->cluster;

    check_parents(work, number);
    node->clusters_begun += !node->cluster || node->cluster->id < cluster->id;
    if (node->has_pre && node->pre_successes < node->clusters_begun)
        story_fail("node %d of work %d starts before its PRE script has succeeded", number,
                   work->number);
    if (node->child_has_begun && !run->job->is_recorded && !node->may_be_repeated)
        story_fail("node %d of work %d runs after its child", number, work->number);
    if (node->cluster && node->cluster->id < cluster->id)
        TALLY("Workflow: a node was tried again");
    if (!node->cluster || node->cluster->id < cluster->id)
        node->cluster = cluster;
}

/* An activity runs where its flow says */

static void check_rival(const struct run *run, int entry)
{
    const struct job *job = run->job;

    if (job->cluster->work->has_catalogue &&
        entry != g_str_equal(run->host->name, POOL_SECOND_HOST))
        story_fail("job " JOB_FORMAT " is not the catalogue's entry for %s", JOB_PARTS(job),
                   run->host->name);
    if (entry)
        TALLY("Flow: a catalogue chose a description");
    for (const GList *each = lives.head; each; each = each->next) {
        const struct life *other = each->data;

        if (!other->run || other->rank == OFFSPRING || other->run->job == job ||
            other->run->job->cluster != job->cluster || other->run->job->is_recorded ||
            job->is_recorded || host_is_excused(other->run->host) || host_is_excused(run->host))
            continue;
        if (other->run->host == run->host || job->cluster->work->replicas == 1)
            story_fail("job " JOB_FORMAT " runs beside its rival", JOB_PARTS(job));
        TALLY("Flow: replicas ran on two hosts");
    }
}

/* Lives */

/* The end of an attempt that has been given up must not use a try. */
static void count_end(const struct run *run)
{
    if (run->attempt == run->job->attempt && job_state_has_attempt(run->job->state))
        run->job->ends++;
}

static void note_exit(const struct life *life, int code)
{
    struct job *job = life->run ? life->run->job : NULL;

    if (!job && life->is_post) {
        life->node->post_has_succeeded = !code;
    } else if (!job) {
        life->node->pre_successes += !code;
        life->node->last_pre_has_failed = code != 0;
    } else if (!job->cluster->work->ranks) {
        count_end(life->run);
        if (life->run->attempt >= job->exited_attempt) {
            job->exited_attempt = life->run->attempt;
            job->exit_code = code;
        }
        job->success_began_us = code ? job->success_began_us : life->began_us;
    } else if (!code && (job->ranks_attempt == life->run->attempt ||
                         job->cluster->work->kind == WORK_MANAGED)) {
        job->succeeded_ranks |= 1U << life->rank;
    }
    *(life->node ? &life->node->has_ever_failed : &life->work->has_cause_to_fail) |= code != 0;
    if (life->node)
        life->node->has_ever_succeeded |= node_has_succeeded(life->node);
    if (job)
        moment_occurs(MOMENT_ENDED, job, life->run->host);
}

static void on_end(struct process *process)
{
    GList *link = lives.head;
    const struct life *life;

    while (((struct life *)link->data)->process != process)
        link = link->next;
    story("%s ends with the status %#x", process->name, process->status);
    life = link->data;
    if (life->run && life->run->job->cluster->work->kind == WORK_MANAGED)
        check_doubling_was_brief(life);
    if (!process->was_signalled)
        note_exit(life, WEXITSTATUS(process->status));
    g_free(link->data);
    g_queue_delete_link(&lives, link);
}

static void begin(struct life life)
{
    life.process = self;
    life.began_us = world_now_us;
    if (life.run && life.rank != OFFSPRING) {
        life.work = life.run->job->cluster->work;
        check_is_wanted(life.run);
        check_alone(&life);
        life.run->job->runs++;
        moment_occurs(MOMENT_BEGUN, life.run->job, self->host);
    }
    self->on_end = on_end;
    g_queue_push_tail(&lives, g_memdup2(&life, sizeof life));
}

void promises_note_job(struct work *work, int node)
{
    const struct run *run = run_of(self);

    if (work->kind == WORK_WORKFLOW)
        check_node_job(work, node, run);
    if (run->job->is_rival)
        check_rival(run, node);
    if (run->job->runs > 0)
        TALLY("Job: it ran again");
    begin((struct life){ .run = run, .node = work->node_count ? &work->nodes[node] : NULL });
    if (work->is_limited)
        check_limit();
}

void promises_note_offspring(void)
{
    begin((struct life){ .run = run_of(self), .rank = OFFSPRING });
    TALLY("Job: it left a process behind");
}

void promises_note_rank(int rank)
{
    const struct run *run = run_of(self);
    struct job *job = run->job;

    story("is rank %d of attempt %d of job " JOB_FORMAT, rank, run->attempt, JOB_PARTS(job));
    if (run->attempt > job->ranks_attempt && job->cluster->work->kind == WORK_GANG)
        job->succeeded_ranks = 0;
    if (job->ranks_attempt && run->attempt > job->ranks_attempt)
        TALLY("Parallel: a job's ranks ran in a further attempt");
    job->ranks_attempt = MAX(job->ranks_attempt, run->attempt);
    begin((struct life){ .run = run, .rank = rank });
}

void promises_note_script(struct work *work, int node, bool is_post, int jobs_result)
{
    story("is the %s script of node %d of work %d", is_post ? "POST" : "PRE", node, work->number);
    if (!work->cluster)
        story_fail("a script of work %d runs before that is committed", work->number);
    check_parents(work, node);
    if (is_post && jobs_result == 0 && !work->nodes[node].may_be_repeated &&
        !jobs_have_succeeded(&work->nodes[node]))
        story_fail("the POST script of node %d of work %d is told of a success that never was",
                   node, work->number);
    moment_occurs(MOMENT_BEGUN, work->cluster->jobs->pdata[0], self->host);
    if (is_post)
        TALLY("Workflow: a POST script ran");
    else
        TALLY("Workflow: a PRE script ran");
    begin((struct life){ .work = work, .node = &work->nodes[node], .is_post = is_post });
}

int64_t promises_run_number(void)
{
    return job_run_number(run_of(self)->job, run_of(self)->attempt);
}

void promises_note_killing(const struct process *process)
{
    const struct run *run = run_of(process);

    count_end(run);
    run->job->killed_attempt = MAX(run->job->killed_attempt, run->attempt);
    run->job->cluster->work->has_cause_to_fail = true;
}

void promises_note_message(int64_t received, int64_t sent)
{
    if (received != sent)
        story_fail("a rank got the message %d in place of %d", (int)received, (int)sent);
    TALLY("Parallel: a managed rank got a message");
}

/* The outcome that is recorded is the true one */

/* Counts the reports of ends that a schedd has to pass over. */
ORIGINAL(run_id_get);
STAND_IN(run_id_get);
struct run_id stand_in_run_id_get(struct frame *in)
{
    struct run_id id = original_run_id_get(in);
    struct job *job;

    if (self->program != &schedd_program || in->type != MSG_ENDED || id.node > 0)
        return id;
    job = ledger_job(self->host, id.job);
    if (id.attempt == job->reported_attempt)
        TALLY("Network: a schedd was told again of an attempt's end");
    if (id.attempt < job->attempt)
        TALLY("Network: a schedd was told of the end of an older attempt");
    job->reported_attempt = MAX(job->reported_attempt, id.attempt);
    return id;
}

static bool is_node_of(const struct work_node *node, const struct job *workflow)
{
    return node->is_in_sub_dag || workflow->cluster == workflow->cluster->work->cluster;
}

static bool is_true_success(const struct job *job)
{
    const struct work *work = job->cluster->work;

    if (!job->cluster->is_workflow)
        return job_has_succeeded(job);
    if (work->has_final_node && job->cluster == work->cluster)
        return work->nodes[work->node_count - 1].has_ever_succeeded;
    for (int i = 0; i < work->node_count; i++) {
        if (is_node_of(&work->nodes[i], job) && !work->nodes[i].has_ever_succeeded)
            return false;
    }
    return true;
}

static bool has_failed_node(const struct job *workflow)
{
    const struct work *work = workflow->cluster->work;

    for (int i = 0; i < work->node_count; i++) {
        const struct work_node *node = &work->nodes[i];

        if (is_node_of(node, workflow) && node->has_ever_failed &&
            (node->may_be_repeated || node->last_pre_has_failed || !node_has_succeeded(node)))
            return true;
    }
    return false;
}

static bool is_true_failure(const struct job *job, int exit_code)
{
    const struct work *work = job->cluster->work;

    if (job->cluster->is_workflow)
        return work->has_cause_to_fail || has_failed_node(job);
    if (work->ranks)
        return work->has_cause_to_fail || parallel_jobs_are_excused();
    return exit_code == 0 ? job->killed_attempt == job->attempt
                          : job_has_exited_with(job, exit_code);
}

static void check_is_gone(const struct job *job)
{
    for (const GList *each = lives.head; each; each = each->next) {
        const struct run *run = ((struct life *)each->data)->run;

        if (run && run->job == job && !may_outlive_outcome(run))
            story_fail("job " JOB_FORMAT " has an outcome while its attempt %d runs on %s",
                       JOB_PARTS(job), run->attempt, run->host->name);
    }
}

static void count_outcome(const struct job *job)
{
    static struct tally successes[] AMONG_TALLIES = {
        [WORK_SHORT_SWEEP] = { "Outcome: a short job succeeded", 0 },
        [WORK_LONG_SWEEP] = { "Outcome: a long job succeeded", 0 },
        [WORK_LOCAL] = { "Outcome: a local job succeeded", 0 },
        [WORK_WORKFLOW] = { "Outcome: a workflow succeeded", 0 },
        [WORK_FLOW] = { "Outcome: a flow succeeded", 0 },
        [WORK_GANG] = { "Outcome: a native MPI job succeeded", 0 },
        [WORK_MANAGED] = { "Outcome: a managed MPI job succeeded", 0 },
        [WORK_PROBE] = { "Outcome: a job had a whole machine after the faults", 0 },
    };
    const struct work *work = job->cluster->work;

    if (job->result == RESULT_IS_REMOVAL)
        TALLY("Outcome: a job was removed");
    else if (job->result == RESULT_IS_FAILURE && job->cluster->is_workflow && work->plot)
        TALLY("Outcome: a flow failed");
    else if (job->result == RESULT_IS_FAILURE && job->cluster->is_workflow)
        TALLY("Outcome: a workflow failed");
    else if (job->result == RESULT_IS_FAILURE)
        TALLY("Outcome: a job failed");
    else if (job->cluster != work->cluster && job->cluster->is_workflow)
        TALLY("Outcome: a sub-DAG succeeded");
    else if (job->cluster != work->cluster)
        TALLY("Outcome: a node's job succeeded");
    else
        successes[work->kind].count++;
}

void promises_check_tries(const struct job *job, int tries)
{
    if (job->cluster->work->ranks ? tries > 0 && !is_true_failure(job, 1) : tries > job->ends)
        story_fail("job " JOB_FORMAT " has used a try through no fault of its own", JOB_PARTS(job));
}

void promises_check_outcome(const struct job *job, int exit_code)
{
    if (job->result == RESULT_IS_SUCCESS && !is_true_success(job))
        story_fail("job " JOB_FORMAT " is recorded as a success that never was", JOB_PARTS(job));
    if (job->result == RESULT_IS_FAILURE && !is_true_failure(job, exit_code))
        story_fail("job " JOB_FORMAT " is recorded with a failure that it never had",
                   JOB_PARTS(job));
    if (job->result == RESULT_IS_REMOVAL ? !job->may_be_removed : job->is_surely_removed)
        story_fail("the outcome of job " JOB_FORMAT " is not as its user was told", JOB_PARTS(job));
    check_is_gone(job);
    count_outcome(job);
}
