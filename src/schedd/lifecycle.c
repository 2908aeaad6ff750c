#include "schedd/lifecycle.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "job/job_attributes.h"
#include "job/job_usage.h"
#include "job/parallel.h"
#include "job/published.h"
#include "schedd/avoidance.h"
#include "schedd/budgets.h"
#include "schedd/classes.h"
#include "schedd/growth.h"
#include "schedd/notices.h"
#include "schedd/policy.h"
#include "schedd/rules.h"
#include "schedd/sessions.h"
#include "schedd/workflows.h"

enum { HELD_OUT_OF_RESOURCES = 34 }; /* HTCondor's HoldReasonCode */
/* A host or an agent may give any reason, and the job's ad must still fit in a frame. */
enum { LONGEST_HOLD_REASON = 8192 };

static void add_seconds(struct classad *ad, const char *name, int64_t microseconds)
{
    double seconds = 0;

    classad_eval_real(ad, name, NULL, &seconds);
    classad_set_real(ad, name, seconds + (double)microseconds / G_USEC_PER_SEC);
}

static void count(struct classad *ad, const char *name)
{
    classad_set_int(ad, name, CLAMP(classad_int_or(ad, name, 0), 0, INT32_MAX) + 1);
}

/* The cluster's ad may have the attribute too, and must not show through. */
static void unset(struct classad *ad, const char *name)
{
    classad_remove(ad, name);
    if (classad_lookup(ad, name))
        classad_set_text(ad, name, "undefined", CLASSAD_NEW, NULL);
}

static void rename_attribute(struct classad *ad, const char *from, const char *to)
{
    const struct classad_expr *expr = classad_lookup(ad, from);

    if (expr) {
        classad_set(ad, to, expr);
        unset(ad, from);
    }
}

/* These count a start that failed too, so a policy that releases by them comes to an end. */
static void note_try(struct classad *ad)
{
    count(ad, "JobRunCount");
    count(ad, "NumShadowStarts");
    count(ad, "NumJobMatches");
}

static void note_start(struct classad *ad, const struct job_news *news)
{
    static const char *const dates[] = { "JobCurrentStartDate", "JobCurrentStartExecutingDate",
                                         "LastMatchTime", "ShadowBday" };

    note_try(ad);
    count(ad, "NumJobStarts");
    if (!classad_lookup(ad, "JobStartDate"))
        classad_set_int(ad, "JobStartDate", news->started_wall_ms / 1000);
    rename_attribute(ad, "JobCurrentStartDate", "JobLastStartDate");
    for (size_t i = 0; i < G_N_ELEMENTS(dates); i++)
        classad_set_int(ad, dates[i], news->started_wall_ms / 1000);
    classad_set_string(ad, "RemoteHost", news->slot);
}

static int64_t beyond_told(const struct classad *ad, const char *name, int64_t used_us)
{
    return used_us - CLAMP(classad_int_or(ad, name, 0), 0, used_us);
}

/* The totals include what was last told of the run under way. */
static void note_cpu(struct classad *ad, int64_t user_us, int64_t system_us)
{
    add_seconds(ad, "RemoteUserCpu", beyond_told(ad, "RunUserCpuMicroseconds", user_us));
    add_seconds(ad, "RemoteSysCpu", beyond_told(ad, "RunSysCpuMicroseconds", system_us));
}

static void end_suspension(struct classad *ad, int64_t wall_s)
{
    int64_t since_s = classad_int_or(ad, "LastSuspensionTime", 0);
    int64_t earlier_s = CLAMP(classad_int_or(ad, "CumulativeSuspensionTime", 0), 0, INT32_MAX);

    if (since_s <= 0)
        return;
    classad_set_int(ad, "CumulativeSuspensionTime", earlier_s + MAX(wall_s - since_s, 0));
    classad_set_int(ad, "LastSuspensionTime", 0);
}

static void note_usage(struct classad *ad, const struct outcome *run, const struct traffic *traffic)
{
    rename_attribute(ad, "RemoteHost", "LastRemoteHost");
    unset(ad, "ShadowBday");
    traffic_publish(traffic, run->run_us, ad);
    classad_set_real(ad, "LastRemoteWallClockTime", (double)run->run_us / G_USEC_PER_SEC);
    add_seconds(ad, "RemoteWallClockTime", run->run_us);
    note_cpu(ad, run->user_cpu_us, run->system_cpu_us);
    classad_remove(ad, "RunUserCpuMicroseconds");
    classad_remove(ad, "RunSysCpuMicroseconds");
    job_set_usage(ad, &(struct usage){ .peak_memory_kib = run->peak_memory_kib });
    end_suspension(ad, run->ended_wall_ms / 1000);
}

static void note_exit(struct classad *ad, const struct outcome *run)
{
    bool signalled = run->kind == OUTCOME_SIGNALLED;

    classad_set_bool(ad, "ExitBySignal", signalled);
    classad_set_int(ad, signalled ? "ExitSignal" : "ExitCode", run->code);
    unset(ad, signalled ? "ExitCode" : "ExitSignal");
    classad_set_int(ad, "ExitStatus", signalled ? 0 : run->code);
    count(ad, "NumJobCompletions");
}

static void note_hold(struct classad *ad, const char *reason, int code, int subcode)
{
    char *line = xp_one_line(g_strndup(reason, LONGEST_HOLD_REASON));

    classad_set_string(ad, "HoldReason", line);
    count(ad, "NumHolds");
    if (code != JOB_HELD_BY_USER)
        count(ad, "NumSystemHolds");
    classad_set_int(ad, "HoldReasonCode", code);
    classad_set_int(ad, "HoldReasonSubCode", subcode);
    g_free(line);
}

static void lift_hold(struct classad *ad)
{
    rename_attribute(ad, "HoldReason", "LastHoldReason");
    rename_attribute(ad, "HoldReasonCode", "LastHoldReasonCode");
    rename_attribute(ad, "HoldReasonSubCode", "LastHoldReasonSubCode");
}

static void note_news(struct classad *ad, const struct job_move *move, const struct job_news *news)
{
    if (news->trigger == ON_START || news->trigger == ON_STEER)
        note_start(ad, news);
    if (news->trigger == ON_UNRUNNABLE && job_state_move(move->from, ON_START))
        note_try(ad);
    if (news->trigger == ON_INTERRUPT && move->actions & DO_LOG_EVICTED)
        count(ad, "NumVacates");
    if (news->outcome && move->to == JOB_COMPLETED)
        classad_set_int(ad, "CompletionDate", news->outcome->ended_wall_ms / 1000);
    if (news->outcome && news->trigger == ON_UNRUNNABLE && move->to == JOB_HELD)
        note_hold(ad, news->outcome->reason, news->outcome->obstacle, news->outcome->code);
    if (news->trigger == ON_HOLD || (news->trigger == ON_EXIT_HOLD && move->from != JOB_HOLDING))
        note_hold(ad, news->reason, news->hold_code, news->hold_subcode);
    if (news->trigger == ON_RELEASE || (move->from == JOB_HOLDING && move->to == JOB_COMPLETED))
        lift_hold(ad);
    if (news->trigger == ON_RELEASE)
        classad_set_string(ad, "ReleaseReason", news->reason);
    if (news->trigger == ON_VACATE || (news->trigger == ON_INTERRUPT && news->reason))
        classad_set_string(ad, "VacateReason", news->reason);
    if (news->trigger == ON_REMOVE)
        classad_set_string(ad, "RemoveReason", news->reason);
}

/* The job's policy may turn its exit into other news. Returns the reason that it then has. */
static char *judge_exit(struct classad *ad, struct job_news *news)
{
    const struct rule *rule;
    char *reason;

    note_exit(ad, news->outcome);
    rule = rules_judge_exit(ad);
    if (classad_ration_is_spent()) { /* the policy may have wanted it kept */
        news->trigger = ON_EXIT_HOLD;
        news->hold_code = JOB_HELD_BY_SYSTEM_POLICY;
        news->reason = reason = g_strdup(excess_text(EXCESS_STEPS));
        return reason;
    }
    if (!rule)
        return NULL;
    news->trigger = rule->trigger;
    news->hold_code = rule->hold_code;
    news->reason = reason = rule_reason(rule, ad, &news->hold_subcode);
    return reason;
}

static const char *eviction_reason(enum obstacle cause)
{
    switch (cause) {
    case OBSTACLE_OWNER:
        return "The machine's owner wanted it back: its PREEMPT expression held";
    case OBSTACLE_DRAIN:
        return "The machine was drained";
    case OBSTACLE_OTHER_JOB:
        return "The machine was wanted for another job";
    case OBSTACLE_HOST_MEMORY:
        return "The host ran out of memory and killed the job, which was within its request";
    default:
        return NULL;
    }
}

/* Or a host that offers more memory than it has would start and kill the job for ever. */
static bool count_host_shortage(struct classad *ad)
{
    enum { SHORTAGES_A_HOLD = 3 };

    count(ad, "NumHostShortages");
    return classad_int_or(ad, "NumHostShortages", 0) % SHORTAGES_A_HOLD == 0;
}

/* A job that has outgrown what it may have is held. Returns the reason, if the machine gave one. */
static char *judge_eviction(struct classad *ad, struct job_news *news)
{
    enum obstacle cause = news->outcome->obstacle;
    bool has_outgrown = cause == OBSTACLE_MEMORY || cause == OBSTACLE_DISK;
    char *reason = g_strdup(eviction_reason(cause));

    if (cause == OBSTACLE_DISK)
        reason = g_strdup_printf("The job had %" PRId64 " KB in its scratch folder, more than its "
                                 "request_disk; raise RequestDisk with xqedit, and release it",
                                 classad_int_or(ad, "DiskUsage", 0));
    if (cause == OBSTACLE_DISK || (cause == OBSTACLE_HOST_MEMORY && count_host_shortage(ad)) ||
        (cause == OBSTACLE_MEMORY && !growth_grant(ad, news->outcome, &reason))) {
        news->trigger = ON_EXIT_HOLD;
        news->hold_code = HELD_OUT_OF_RESOURCES;
        news->hold_subcode = cause;
    } else if (reason) {
        classad_set_int(ad, "VacateReasonCode", has_outgrown ? HELD_OUT_OF_RESOURCES : cause);
    } else {
        reason = g_strdup(news->reason);
    }
    news->reason = reason;
    return reason;
}

/* Ends the spending that the change began with. */
static void store(struct schedd *schedd, struct job *job, enum job_state state, struct classad *ad,
                  struct spending spending)
{
    struct job_step step = { job->id, job->cluster->tie, job->state, state, ad };
    bool needs_set = parallel_needs_set(ad);
    bool stays;

    if (needs_set)
        classes_review_set(schedd->classes, job);
    classes_remove(schedd->classes, job);
    policy_unwatch(schedd->policy, job);
    avoidance_apply(ad, state == JOB_IDLE);
    stays = queue_move(schedd->queue, job, state, ad, schedd_wall_s(schedd));
    workflows_note_job(schedd->workflows, &step);
    sessions_note_change(schedd->sessions, job_id_cluster(step.id));
    if (stays && state == JOB_IDLE && !needs_set)
        classes_add(schedd->classes, job, ad);
    if (stays)
        policy_watch(schedd->policy, job, ad);
    if (!purse_close(spending) && stays)
        budgets_note_excess(schedd, job, EXCESS_STEPS);
}

const struct job_move *lifecycle_move(struct schedd *schedd, struct job *job,
                                      const struct job_news *news)
{
    const struct job_move *move = job_state_move(job->state, news->trigger);
    struct job_news judged = *news;
    g_autofree char *reason = NULL;
    struct spending spending;
    struct classad *ad;

    if (!move)
        return NULL;
    spending = budget_spend(schedd, job->cluster->owner);
    ad = queue_job_ad(schedd->queue, job);
    job->attempt += news->trigger == ON_DISPATCH;
    if (news->trigger == ON_DISPATCH && job->attempt > 1)
        job_age_published(ad);
    if (news->outcome && classad_lookup(ad, "RemoteHost"))
        note_usage(ad, news->outcome, news->traffic);
    if (news->outcome && (news->trigger == ON_FINISH || news->is_judged))
        note_exit(ad, news->outcome);
    else if (news->outcome && move->to == JOB_COMPLETED)
        reason = judge_exit(ad, &judged);
    else if (news->outcome && news->trigger == ON_INTERRUPT && move->actions & DO_LOG_EVICTED)
        reason = judge_eviction(ad, &judged);
    if (reason)
        move = job_state_move(job->state, judged.trigger);
    note_news(ad, move, &judged);
    notices_add(schedd, job, ad, move, &judged);
    store(schedd, job, move->to, ad, spending);
    classad_unref(ad);
    return move;
}

bool lifecycle_edit(struct schedd *schedd, struct job *job, const struct classad *edits)
{
    struct classad *stored = queue_job_ad(schedd->queue, job);
    struct classad *ad = classad_copy(stored);
    g_autofree char *text = NULL;
    bool fits;

    classad_update(ad, edits);
    text = classad_to_text(ad);
    if ((fits = strlen(text) <= JOB_AD_MAX_SIZE))
        store(schedd, job, job->state, ad, budget_spend(schedd, job->cluster->owner));
    classad_unref(ad);
    classad_unref(stored);
    return fits;
}

/* A gang's sum falls for a while after a restart, and what was counted must not count again. */
static void raise_to(struct classad *ad, const char *name, int64_t value)
{
    classad_set_int(ad, name, MAX(value, classad_int_or(ad, name, 0)));
}

void lifecycle_note_usage(struct schedd *schedd, struct job *job, const struct usage *usage)
{
    struct classad *ad = queue_job_ad(schedd->queue, job);
    struct spending spending = budget_spend(schedd, job->cluster->owner);

    job_set_usage(ad, usage);
    note_cpu(ad, usage->user_cpu_us, usage->system_cpu_us);
    raise_to(ad, "RunUserCpuMicroseconds", usage->user_cpu_us);
    raise_to(ad, "RunSysCpuMicroseconds", usage->system_cpu_us);
    store(schedd, job, job->state, ad, spending);
    classad_unref(ad);
}

void lifecycle_note_suspension(struct schedd *schedd, struct job *job, int processes,
                               int64_t wall_s)
{
    struct classad *ad = queue_job_ad(schedd->queue, job);

    if ((processes > 0) != (classad_int_or(ad, "LastSuspensionTime", 0) > 0)) {
        end_suspension(ad, wall_s);
        if (processes > 0) {
            classad_set_int(ad, "LastSuspensionTime", wall_s);
            count(ad, "TotalSuspensions");
        }
        notices_add_suspension(schedd, job, ad, processes, wall_s);
        store(schedd, job, job->state, ad, budget_spend(schedd, job->cluster->owner));
    }
    classad_unref(ad);
}

bool lifecycle_has_started(struct schedd *schedd, struct job *job)
{
    struct classad *ad = queue_job_ad(schedd->queue, job);
    bool started = classad_lookup(ad, "RemoteHost");

    classad_unref(ad);
    return started;
}
