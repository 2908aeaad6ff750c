/* gang.c - the part of gang.h that follows a gang from its start to its end. */
#include "schedd/gang.h"

#include "job/manager.h"
#include "job/parallel.h"
#include "schedd/avoidance.h"
#include "schedd/lessons.h"
#include "schedd/lifecycle.h"

#define RESTARTS "NumMpiRestarts"

enum { MOST_RESTARTS = 5 };

static struct schedd *schedd_of(const struct gang *gang)
{
    return gang->dispatch->schedd;
}

static int run_count(const struct gang *gang)
{
    return layout_member_count(gang->layout) + 1;
}

void gang_add_run(struct attempt *run)
{
    struct gang *gang = run->gang;

    if (run->id.node < 0 || run->id.node >= run_count(gang))
        db_fail(schedd_of(gang)->db, "the queue is damaged: job " JOB_ID_FORMAT " has a stray run",
                JOB_ID_PARTS(run->id.job));
    gang->runs[run->id.node] = run;
    gang->live_runs++;
    if (attempt_is_elastic_member(run))
        run->is_unwanted = roll_at(gang->roll, run->id.node - 1)->state == MEMBER_GONE;
}

/* While it runs */

void gang_note_launch(struct attempt *run, const char *slot, bool has_sandbox)
{
    struct gang *gang = run->gang;
    int member = run->id.node - 1;

    if (member == layout_node(gang->layout, 0).member && !gang->first_slot)
        gang->first_slot = g_strdup(slot);
    if (attempt_is_elastic_member(run) && !roll_at(gang->roll, member)->is_launched) {
        roll_at(gang->roll, member)->is_launched = true;
        roll_at(gang->roll, member)->has_sandbox = has_sandbox;
        gang_store_plan(gang);
    }
}

char *gang_machines(const struct gang *gang, bool with_gone)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    GString *list = g_string_new(NULL);

    for (int i = 0; i < layout_member_count(gang->layout); i++) {
        char *machine = layout_member(gang->layout, i)->machine;
        bool is_gone = gang->roll && roll_at(gang->roll, i)->state == MEMBER_GONE;

        if ((with_gone || !is_gone) && (g_hash_table_add(listed, machine) || !gang->roll))
            g_string_append_printf(list, "%s%s", list->len ? "," : "", machine);
    }
    return g_string_free(list, FALSE);
}

void gang_note_start(struct gang *gang, const char *tree)
{
    struct schedd *schedd = schedd_of(gang);
    g_autofree char *machines = gang_machines(gang, false);
    struct job_news news = {
        ON_START,
        .slot = gang->first_slot ? gang->first_slot : layout_member(gang->layout, 0)->machine,
        .started_wall_ms = schedd->world->wall_ms(),
    };

    g_free(gang->tree);
    gang->tree = g_strdup(tree);
    if (lifecycle_has_started(schedd, gang_job(gang, 0)))
        return;
    ending_note_start(&gang->ending);
    gang_store_ending(gang);
    for (guint i = 0; i < gang->jobs->len; i++) {
        struct job *job = gang_job(gang, i);

        classad_set_string(job->ad, "AllRemoteHosts", machines);
        lifecycle_move(schedd, job, &news);
    }
}

struct usage gang_note_usage(struct attempt *run, const struct usage *usage)
{
    const struct gang *gang = run->gang;
    struct usage whole = { .user_cpu_us = gang->ending.outcome.user_cpu_us,
                           .system_cpu_us = gang->ending.outcome.system_cpu_us };

    run->usage = *usage;
    for (int node = 1; node < run_count(gang); node++) {
        const struct usage *part =
            gang->runs[node] ? &gang->runs[node]->usage : &(struct usage){ 0 };
        int nodes = layout_member(gang->layout, node - 1)->nodes;

        whole.memory_kib = MAX(whole.memory_kib, part->memory_kib / nodes);
        whole.peak_memory_kib = MAX(whole.peak_memory_kib, part->peak_memory_kib / nodes);
        whole.disk_kib = MAX(whole.disk_kib, part->disk_kib / nodes);
        whole.user_cpu_us = MIN(whole.user_cpu_us + part->user_cpu_us, INT64_MAX / 2);
        whole.system_cpu_us = MIN(whole.system_cpu_us + part->system_cpu_us, INT64_MAX / 2);
    }
    return whole;
}

struct classad *gang_describe(const struct gang *gang, const struct classad *ad)
{
    struct classad *copy = classad_copy(ad);
    g_autofree char *machines = gang_machines(gang, false);

    if (!gang->tree)
        classad_set_string(copy, "SentToHost", machines);
    else if (classad_lookup(ad, "Cmd")) /* as it is not, for another user */
        classad_set_string(copy, MPI_TREE, gang->tree);
    return copy;
}

/* Ending */

void gang_note_verdict(struct gang *gang, const struct outcome *verdict, int culprit,
                       enum manager_sequel sequel)
{
    ending_note_verdict(&gang->ending, verdict, culprit, sequel);
    gang_store_ending(gang);
    gang_watch(gang);
}

bool gang_is_called_off(const struct gang *gang)
{
    return gang->ending.weight > ENDING_OPEN && !gang->ending.has_verdict;
}

static void kill_runs(const struct gang *gang, struct job *job, bool at_once)
{
    for (int node = 0; node < run_count(gang); node++) {
        if (gang->runs[node])
            attempt_kill(gang->runs[node], job, at_once);
    }
}

/* With each of many jobs removed in turn, once is enough. */
void gang_kill(struct gang *gang, struct job *job, bool at_once)
{
    if (gang_is_called_off(gang) && job->id != g_array_index(gang->jobs, job_id, 0) && !at_once)
        return;
    ending_note_call_off(&gang->ending);
    gang_store_ending(gang);
    kill_runs(gang, job, at_once);
}

void gang_abandon(struct gang *gang)
{
    for (int node = 0, left = gang->live_runs; left > 0; node++) {
        if (gang->runs[node]) {
            left--;
            attempt_abandon(gang->runs[node]);
        }
    }
}

static void note_fault(const struct gang *gang, struct classad *ad, bool is_failure)
{
    const struct ending *ending = &gang->ending;
    const char *host = is_failure && ending->culprit
                           ? layout_member(gang->layout, ending->culprit - 1)->host
                           : NULL;

    classad_remove(ad, MPI_EXIT_REASON);
    if (is_failure)
        classad_set_string(ad, MPI_EXIT_REASON, ending->outcome.reason);
    if (host) {
        classad_set_string(ad, LAST_POOL_HOST, host);
        avoidance_add(ad, host);
    }
}

/* For each job, whether it has a node on the member at fault. */
static bool *jobs_at_fault(const struct gang *gang)
{
    bool *is_there = g_new0(bool, gang->jobs->len);

    for (int i = 0; i < layout_node_count(gang->layout); i++) {
        struct layout_node node = layout_node(gang->layout, i);

        is_there[node.job] |= node.member + 1 == gang->ending.culprit;
    }
    return is_there;
}

/* Of jobs that differ in size, only those on the host that ran short grow, each from its own. */
static void apportion(struct outcome *outcome, const struct classad *ad, bool is_at_fault)
{
    if (!is_at_fault &&
        (outcome->obstacle == OBSTACLE_MEMORY || outcome->obstacle == OBSTACLE_DISK))
        outcome->obstacle = OBSTACLE_NONE;
    outcome->slot_memory_mib =
        CLAMP(classad_int_or(ad, "RequestMemory", outcome->slot_memory_mib), 0, INT32_MAX);
}

/* The first job's exit policy decides for all, or a part of them would run again alone. */
static void follow(struct job_news *news, enum job_state state, const struct job_move *first)
{
    if (!first || news->trigger != ON_EXIT || !job_state_move(state, ON_EXIT_RETRY))
        return;
    news->is_judged = true;
    if (first->trigger != ON_EXIT) {
        news->trigger = ON_EXIT_RETRY;
        news->reason = "The first job of its cluster is to run again, and they run as one";
    }
}

static void apply_sequel(struct job_news *news, struct outcome *outcome, struct classad *ad,
                         enum manager_sequel sequel)
{
    int64_t restarts = MAX(classad_int_or(ad, RESTARTS, 0), 0);

    news->is_judged = sequel == SEQUEL_NONE;
    if (sequel != SEQUEL_RESTART || restarts >= MOST_RESTARTS)
        return;
    classad_set_int(ad, RESTARTS, restarts + 1);
    news->trigger = ON_INTERRUPT;
    news->reason = *outcome->reason ? outcome->reason : NULL;
    outcome->kind = OUTCOME_INTERRUPTED;
}

static void note_last_members(const struct gang *gang, struct classad *ad)
{
    g_autofree char *machines = gang_machines(gang, true);

    classad_set_int(ad, "CurrentHosts", 0);
    classad_set_string(ad, "AllRemoteHosts", machines);
}

/* `first` is the move that the first job made, or NULL if this is it. */
static const struct job_move *end_job(const struct gang *gang, struct job *job,
                                      const struct job_move *first, bool is_at_fault)
{
    struct classad *ad = queue_job_ad(schedd_of(gang)->queue, job);
    struct outcome outcome = gang->ending.outcome;
    struct job_news news = { attempt_trigger(outcome.kind), .outcome = &outcome };
    const struct job_move *move;

    if (!job_state_move(job->state, news.trigger)) {
        news.trigger = ON_INTERRUPT;
        outcome.kind = OUTCOME_INTERRUPTED;
    }
    if (gang->roll)
        note_last_members(gang, ad);
    if (gang->roll && news.trigger == ON_EXIT)
        apply_sequel(&news, &outcome, ad, gang->ending.sequel);
    if (first) /* what all of them used is the first job's */
        outcome.user_cpu_us = outcome.system_cpu_us = 0;
    if (gang->jobs->len > 1)
        apportion(&outcome, ad, is_at_fault);
    note_fault(gang, ad, news.trigger == ON_EXIT && *outcome.reason);
    follow(&news, job->state, first);
    move = lifecycle_move(schedd_of(gang), job, &news);
    classad_unref(ad);
    return move;
}

static void conclude(struct gang *gang)
{
    bool *is_at_fault = jobs_at_fault(gang);
    const struct job_move *first;

    gang->ending.outcome.ended_wall_ms = schedd_of(gang)->world->wall_ms();
    first = end_job(gang, gang_job(gang, 0), NULL, is_at_fault[0]);
    for (guint i = 1; i < gang->jobs->len; i++)
        end_job(gang, gang_job(gang, i), first, is_at_fault[i]);
    g_free(is_at_fault);
    gang_delete(gang);
}

int64_t gang_lingering_ms(const struct gang *gang)
{
    return 2 * schedd_of(gang)->settings.heartbeat_limit_ms + MANAGER_WAKING_MS;
}

static void write_off_members(const struct gang *gang)
{
    for (int node = 1; node < run_count(gang); node++) {
        if (gang->runs[node])
            attempt_write_off(gang->runs[node], gang_lingering_ms(gang));
    }
}

/* Whether the global manager would wait for ever for a member that has ended the attempt, or would
 * go on without it. */
static bool is_unnoticed(const struct gang *gang, bool has_started)
{
    return gang->roll ? gang->ending.weight != ENDING_OPEN : !has_started;
}

void gang_note_end(struct gang *gang, int node, const struct outcome *outcome)
{
    bool has_started = lifecycle_has_started(schedd_of(gang), gang_job(gang, 0));
    bool was_open = gang->ending.weight == ENDING_OPEN;

    gang->runs[node] = NULL;
    if (node == 0)
        gang->manager = NULL;
    if (gang->roll && node > 0)
        gang_note_departure(gang, node - 1, outcome);
    else
        ending_note_run(&gang->ending, gang->layout, node, outcome, has_started);
    if (gang->roll) /* no member need have run for all that time */
        gang->ending.outcome.run_us = MAX(gang->ending.outcome.run_us, outcome->run_us);
    if (--gang->live_runs == 0) {
        if (!gang->roll || ending_went_well(&gang->ending)) /* some leave before it is known */
            ending_conclude(&gang->ending);
        conclude(gang);
        return;
    }
    gang_store_ending(gang);
    gang_watch(gang);
    if (node == 0 && !gang->ending.has_verdict && gang->ending.weight != ENDING_DECIDED)
        write_off_members(gang);
    else if (was_open && is_unnoticed(gang, has_started))
        kill_runs(gang, gang_job(gang, 0), false);
}

int64_t dispatch_remove_partners(struct dispatch *dispatch, int cluster, const char *reason)
{
    struct schedd *schedd = dispatch->schedd;
    struct job_news news = { ON_REMOVE, .reason = reason };
    job_id id = job_id_make(cluster, 0);
    int64_t count = 0;

    if (!queue_cluster(schedd->queue, cluster) ||
        !parallel_joins_cluster(queue_cluster_ad(schedd->queue, cluster)))
        return 0;
    for (struct job *job;
         (job = queue_job_from(schedd->queue, id)) && job->cluster->id == cluster;) {
        id = job->id + 1;
        if (job_state_is_final(job->state) || job->state == JOB_REMOVING)
            continue;
        dispatch_move(dispatch, job, &news, false);
        count++;
    }
    return count;
}
