#include "schedd/ending.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/text.h"
#include "job/job_attributes.h"
#include "transfer/manifest.h"

#define LARGEST_SUM (INT64_C(1) << 55)

static const struct outcome interrupted = { .kind = OUTCOME_INTERRUPTED };

void ending_clear(struct ending *ending)
{
    g_free((char *)ending->outcome.reason);
    g_free(ending->manifest);
    *ending = (struct ending){ 0 };
}

static const char *manifest_of(const struct ending *ending)
{
    return ending->manifest ? ending->manifest : MANIFEST_BLANK;
}

void ending_put(struct frame_buffer *out, const struct ending *ending)
{
    frame_put_int(out, ending->weight);
    frame_put_int(out, ending->has_verdict);
    frame_put_int(out, ending->has_lost_outputs);
    frame_put_int(out, ending->culprit);
    frame_put_int(out, ending->sequel);
    outcome_put(out, &ending->outcome);
    frame_put_string(out, manifest_of(ending));
}

void ending_get(struct frame *in, struct ending *ending)
{
    ending->weight = frame_get_range(in, ENDING_OPEN, ENDING_OBSTACLE);
    ending->has_verdict = frame_get_int(in);
    ending->has_lost_outputs = frame_get_int(in);
    ending->culprit = (int)frame_get_range(in, 0, INT32_MAX);
    ending->sequel = frame_get_range(in, SEQUEL_BY_POLICY, SEQUEL_RESTART);
    outcome_get(in, &ending->outcome);
    ending->outcome.reason = g_strdup(ending->outcome.reason);
    ending->manifest = g_strdup(frame_get_string(in));
}

/* Returns whether that news is now the one that counts. */
static bool weigh(struct ending *ending, enum ending_weight weight, const struct outcome *news,
                  int node)
{
    struct outcome *outcome = &ending->outcome;

    if (weight <= ending->weight)
        return false;
    g_free((char *)outcome->reason);
    ending->weight = weight;
    ending->culprit = node;
    ending->sequel = SEQUEL_BY_POLICY;
    outcome->kind = news->kind;
    outcome->code = news->code;
    outcome->obstacle = news->obstacle;
    outcome->slot_memory_mib = news->slot_memory_mib;
    outcome->reason = xp_one_line(g_strndup(news->reason ? news->reason : "", JOB_LONGEST_REASON));
    return true;
}

bool ending_went_well(const struct ending *ending)
{
    return ending->has_verdict && ending->outcome.kind == OUTCOME_EXITED &&
           !*ending->outcome.reason;
}

/* A job that went well counts only with all its outputs. */
static void check_outputs(struct ending *ending)
{
    if (ending->has_lost_outputs && ending_went_well(ending))
        weigh(ending, ENDING_MEMBER, &interrupted, 0);
}

/* A schedd that was away may first hear of a member's exit, and take it for a failure to start. */
void ending_note_start(struct ending *ending)
{
    if (ending->weight == ENDING_MEMBER && ending->outcome.kind == OUTCOME_UNRUNNABLE)
        ending->weight = ENDING_OPEN;
}

void ending_note_verdict(struct ending *ending, const struct outcome *verdict, int culprit,
                         enum manager_sequel sequel)
{
    ending->has_verdict = true;
    if (weigh(ending, ENDING_DECIDED, verdict, culprit + 1))
        ending->sequel = sequel;
    check_outputs(ending);
}

void ending_note_call_off(struct ending *ending)
{
    weigh(ending, ENDING_DECIDED, &interrupted, 0);
}

void ending_note_silence(struct ending *ending)
{
    static const struct outcome silent = { OUTCOME_SIGNALLED, SIGKILL,
                                           .reason = MANAGER_GLOBAL_SILENT };

    if (weigh(ending, ENDING_DECIDED, &silent, 0))
        ending->sequel = SEQUEL_RESTART;
}

static char *manager_name(const struct layout *layout, int node)
{
    g_autofree char *ranks = node ? layout_ranks_text(layout, node - 1, node) : NULL;

    return node ? g_strdup_printf("the machine manager of %s on %s", ranks,
                                  layout_member(layout, node - 1)->machine)
                : g_strdup("the global manager");
}

static char *deed_of(const struct outcome *run)
{
    if (run->kind == OUTCOME_SIGNALLED)
        return g_strdup_printf("was killed by signal %d", run->code);
    if (run->code == MANAGER_CUT_OFF)
        return g_strdup("could not reach the job's other hosts; they must reach each other and the "
                        "submit host (see NETWORK_INTERFACE and MPI_FIRST_PORT)");
    return g_strdup_printf("exited with status %d", run->code);
}

/* Before any rank has started, a manager that was killed costs no try, and one that failed by
 * itself would do so again. */
static void weigh_death(struct ending *ending, const struct layout *layout, int node,
                        const struct outcome *run, bool has_started)
{
    g_autofree char *name = manager_name(layout, node);
    g_autofree char *deed = deed_of(run);
    g_autofree char *reason = g_strconcat(name, " ", deed, NULL);
    struct outcome news = { OUTCOME_SIGNALLED, SIGKILL, .reason = reason };

    if (!has_started && run->kind == OUTCOME_SIGNALLED && run->code == SIGKILL)
        news = interrupted;
    else if (!has_started)
        news = (struct outcome){ OUTCOME_UNRUNNABLE, ECHILD, OBSTACLE_PROGRAM, .reason = reason };
    if (weigh(ending, node ? ENDING_MEMBER : ENDING_HEADLESS, &news, node) && node == 0)
        ending->sequel = SEQUEL_RESTART;
}

/* The job's figures of memory are those of one node. */
static void weigh_obstacle(struct ending *ending, const struct layout *layout, int node,
                           struct outcome run)
{
    const struct layout_member *member = node ? layout_member(layout, node - 1) : NULL;
    g_autofree char *reason = member && run.kind == OUTCOME_UNRUNNABLE
                                  ? g_strdup_printf("on %s: %s", member->machine, run.reason)
                                  : g_strdup(run.reason);

    run.reason = reason;
    run.slot_memory_mib /= member ? member->nodes : 1;
    weigh(ending, ENDING_OBSTACLE, &run, node);
}

static void add_usage(struct outcome *sum, const struct outcome *run, int nodes)
{
    sum->run_us = MAX(sum->run_us, run->run_us);
    sum->user_cpu_us = MIN(sum->user_cpu_us + run->user_cpu_us, LARGEST_SUM);
    sum->system_cpu_us = MIN(sum->system_cpu_us + run->system_cpu_us, LARGEST_SUM);
    sum->peak_memory_kib = MAX(sum->peak_memory_kib, run->peak_memory_kib / nodes);
}

static void add_manifest(struct ending *ending, const struct outcome *run)
{
    char *merged = manifest_merge(manifest_of(ending),
                                  run->kind == OUTCOME_EXITED && run->reason ? run->reason : "");

    g_free(ending->manifest);
    ending->manifest = merged;
}

static void note_member(struct ending *ending, const struct layout *layout, int node,
                        const struct outcome *run, bool has_started)
{
    bool was_called_off =
        ending->weight == ENDING_DECIDED && ending->outcome.kind == OUTCOME_INTERRUPTED;
    bool is_first_news = !has_started && ending->weight == ENDING_OPEN;

    if (run->kind == OUTCOME_INTERRUPTED) {
        ending->has_lost_outputs = true;
        if (is_first_news)
            weigh(ending, ENDING_MEMBER, &interrupted, 0);
        check_outputs(ending);
    } else if (is_first_news || (run->kind == OUTCOME_SIGNALLED && !was_called_off)) {
        weigh_death(ending, layout, node, run, has_started);
    }
}

void ending_note_run(struct ending *ending, const struct layout *layout, int node,
                     const struct outcome *run, bool has_started)
{
    if (node > 0) {
        add_usage(&ending->outcome, run, layout_member(layout, node - 1)->nodes);
        add_manifest(ending, run);
    }
    if (run->kind == OUTCOME_UNRUNNABLE || run->obstacle != OBSTACLE_NONE)
        weigh_obstacle(ending, layout, node, *run);
    else if (node > 0)
        note_member(ending, layout, node, run, has_started);
    else if (run->kind == OUTCOME_INTERRUPTED)
        weigh(ending, ENDING_HEADLESS, &interrupted, 0);
    else
        weigh_death(ending, layout, node, run, has_started);
}

static bool is_eviction(enum obstacle obstacle)
{
    return obstacle == OBSTACLE_OWNER || obstacle == OBSTACLE_DRAIN ||
           obstacle == OBSTACLE_OTHER_JOB;
}

/* What is lost before the verdict is for the global manager to make again. */
void ending_note_departure(struct ending *ending, const struct layout *layout, int member,
                           const struct outcome *run, enum ending_files files)
{
    add_usage(&ending->outcome, run, layout_member(layout, member)->nodes);
    if (run->kind == OUTCOME_UNRUNNABLE ||
        (run->obstacle != OBSTACLE_NONE && !is_eviction(run->obstacle))) {
        weigh_obstacle(ending, layout, member + 1, *run);
    } else if (files == FILES_IN_PLACE ||
               (run->kind == OUTCOME_EXITED && run->code == MANAGER_JOB_SUCCEEDED)) {
        add_manifest(ending, run);
    } else if (run->kind != OUTCOME_EXITED && files == FILES_OWED && ending->has_verdict) {
        ending->has_lost_outputs = true;
        check_outputs(ending);
    }
}

void ending_note_no_hosts(struct ending *ending, const struct layout *layout, int member,
                          int failure)
{
    g_autofree char *deed = deed_of(&(struct outcome){
        failure < 0 ? OUTCOME_SIGNALLED : OUTCOME_EXITED, .code = ABS(failure) });
    g_autofree char *reason = g_strconcat("the machine manager ", deed, NULL);

    weigh_obstacle(
        ending, layout, member + 1,
        (struct outcome){ OUTCOME_UNRUNNABLE, ECHILD, OBSTACLE_PROGRAM, .reason = reason });
}

void ending_conclude(struct ending *ending)
{
    g_autofree char *lack = manifest_first_lack(manifest_of(ending));
    g_autofree char *reason = lack ? g_strdup_printf(MANIFEST_LACK_FORMAT, lack) : NULL;
    struct outcome news = { OUTCOME_UNRUNNABLE, ENOENT, OBSTACLE_SENDING_OUTPUT, .reason = reason };

    if (lack)
        weigh(ending, ENDING_OBSTACLE, &news, 0);
}
