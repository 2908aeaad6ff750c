#include "schedd/lifecycle.h"

#include "base/text.h"
#include "schedd/classes.h"
#include "schedd/outbox.h"

/* HTCondor's HoldReasonCode for it. */
enum { HELD_BY_USER = 1 };

/* Attributes */

static double real_or_zero(const struct classad *ad, const char *name)
{
    double value = 0;

    classad_eval_real(ad, name, NULL, &value);
    return value;
}

static void add_seconds(struct classad *ad, const char *name, int64_t microseconds)
{
    classad_set_real(ad, name, real_or_zero(ad, name) + (double)microseconds / G_USEC_PER_SEC);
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

static void note_start(struct classad *ad, const struct job_news *news)
{
    int64_t starts = classad_int_or(ad, "NumJobStarts", 0);

    classad_set_int(ad, "NumJobStarts", starts < INT64_MAX ? starts + 1 : starts);
    if (!classad_lookup(ad, "JobStartDate"))
        classad_set_int(ad, "JobStartDate", news->started_wall_ms / 1000);
    classad_set_int(ad, "JobCurrentStartDate", news->started_wall_ms / 1000);
    classad_set_string(ad, "RemoteHost", news->slot);
}

static void note_usage(struct classad *ad, const struct outcome *run)
{
    rename_attribute(ad, "RemoteHost", "LastRemoteHost");
    add_seconds(ad, "RemoteWallClockTime", run->run_us);
    add_seconds(ad, "RemoteUserCpu", run->user_cpu_us);
    add_seconds(ad, "RemoteSysCpu", run->system_cpu_us);
    if (run->peak_memory_kib > 0) {
        classad_set_int(ad, "ResidentSetSize", run->peak_memory_kib);
        classad_set_int(ad, "MemoryUsage", (run->peak_memory_kib + 1023) / 1024);
    }
}

static void note_exit(struct classad *ad, const struct outcome *run)
{
    bool signalled = run->kind == OUTCOME_SIGNALLED;

    classad_set_bool(ad, "ExitBySignal", signalled);
    classad_set_int(ad, signalled ? "ExitSignal" : "ExitCode", run->code);
    classad_set_int(ad, "CompletionDate", run->ended_wall_ms / 1000);
}

static void note_hold(struct classad *ad, const char *reason, int code, int subcode)
{
    char *line = xp_one_line(g_strdup(reason));

    classad_set_string(ad, "HoldReason", line);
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
    if (news->outcome && classad_lookup(ad, "RemoteHost"))
        note_usage(ad, news->outcome);
    if (news->trigger == ON_START)
        note_start(ad, news);
    if (news->outcome && move->to == JOB_COMPLETED)
        note_exit(ad, news->outcome);
    if (news->outcome && news->trigger == ON_UNRUNNABLE && move->to == JOB_HELD)
        note_hold(ad, news->outcome->reason, news->outcome->obstacle, news->outcome->code);
    if (news->trigger == ON_HOLD)
        note_hold(ad, news->reason, HELD_BY_USER, 0);
    if (news->trigger == ON_RELEASE || (move->from == JOB_HOLDING && move->to == JOB_COMPLETED))
        lift_hold(ad);
    if (news->trigger == ON_RELEASE)
        classad_set_string(ad, "ReleaseReason", news->reason);
    if (news->trigger == ON_REMOVE)
        classad_set_string(ad, "RemoveReason", news->reason);
}

/* Events */

/* A reason comes from the ad, since the event may wait for the end of the attempt. */
static char *reason_text(enum log_code code, const struct classad *ad, time_t now)
{
    char *reason = classad_eval_string(ad, code == LOG_HELD ? "HoldReason" : "RemoveReason", NULL);
    char *text = code == LOG_HELD
                     ? event_text_held(now, reason, (int)classad_int_or(ad, "HoldReasonCode", 0),
                                       (int)classad_int_or(ad, "HoldReasonSubCode", 0))
                     : event_text_aborted(now, reason);

    g_free(reason);
    return text;
}

static char *event_text(enum log_code code, const struct classad *ad, const struct job_news *news,
                        time_t now)
{
    switch (code) {
    case LOG_EXECUTING:
        return event_text_executing(news->started_wall_ms / 1000, news->slot);
    case LOG_EVICTED:
        return event_text_evicted(now, news->outcome);
    case LOG_TERMINATED:
        return event_text_terminated(classad_int_or(ad, "CompletionDate", now), news->outcome,
                                     real_or_zero(ad, "RemoteUserCpu"),
                                     real_or_zero(ad, "RemoteSysCpu"));
    case LOG_RELEASED:
        return event_text_released(now, news->reason);
    default:
        return reason_text(code, ad, now);
    }
}

static void log_events(struct schedd *schedd, const struct job *job, const struct classad *ad,
                       unsigned actions, const struct job_news *news)
{
    static const struct {
        enum job_action action;
        enum log_code code;
    } events[] = {
        { DO_LOG_EXECUTING, LOG_EXECUTING },   { DO_LOG_EVICTED, LOG_EVICTED },
        { DO_LOG_TERMINATED, LOG_TERMINATED }, { DO_LOG_HELD, LOG_HELD },
        { DO_LOG_RELEASED, LOG_RELEASED },     { DO_LOG_ABORTED, LOG_ABORTED },
    };
    char *path = actions & ~DO_KILL ? outbox_log_path(ad) : NULL;

    for (size_t i = 0; path && i < G_N_ELEMENTS(events); i++) {
        if (actions & events[i].action) {
            char *text = event_text(events[i].code, ad, news, schedd_wall_s(schedd));

            outbox_add(schedd->outbox, job->cluster->uid, path,
                       &(struct log_entry){ events[i].code, job->id, 1, text });
            g_free(text);
        }
    }
    g_free(path);
}

const struct job_move *lifecycle_move(struct schedd *schedd, struct job *job,
                                      const struct job_news *news)
{
    const struct job_move *move = job_state_move(job->state, news->trigger);
    struct classad *ad;

    if (!move)
        return NULL;
    ad = queue_job_ad(schedd->queue, job);
    job->attempt += news->trigger == ON_DISPATCH;
    note_news(ad, move, news);
    log_events(schedd, job, ad, move->actions, news);
    classes_remove(schedd->classes, job);
    queue_move(schedd->queue, job, move->to, ad, schedd_wall_s(schedd));
    if (move->to == JOB_IDLE)
        classes_add(schedd->classes, job, ad);
    classad_unref(ad);
    return move;
}

bool lifecycle_has_started(struct schedd *schedd, struct job *job)
{
    struct classad *ad = queue_job_ad(schedd->queue, job);
    bool started = classad_lookup(ad, "RemoteHost");

    classad_unref(ad);
    return started;
}
