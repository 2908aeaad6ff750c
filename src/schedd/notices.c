#include "schedd/notices.h"

#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "job/job_attributes.h"
#include "schedd/outbox.h"
#include "schedd/rivals.h"
#include "schedd/workflows.h"
#include "transfer/leftovers.h"
#include "transfer/names.h"
#include "transfer/sandbox.h"

/* The values of JobNotification. */
enum { MAIL_NEVER, MAIL_ALWAYS, MAIL_AT_END, MAIL_ON_ERROR, MAIL_AT_START };
enum { LONGEST_ADDRESSES = 256, LONGEST_DETAIL = 1000 };

static const struct notice {
    enum job_action action;
    enum log_code code;
    const char *headline;
} notices[] = {
    { DO_LOG_EXECUTING, LOG_EXECUTING, "has started" },
    { DO_LOG_EVICTED, LOG_EVICTED, "was evicted" },
    { DO_LOG_TERMINATED, LOG_TERMINATED, "has ended" },
    { DO_LOG_HELD, LOG_HELD, "is held" },
    { DO_LOG_RELEASED, LOG_RELEASED, "was released" },
    { DO_LOG_ABORTED, LOG_ABORTED, "was removed" },
};

static double real_or_zero(const struct classad *ad, const char *name)
{
    double value = 0;

    classad_eval_real(ad, name, NULL, &value);
    return value;
}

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
        return news->trigger == ON_INTERRUPT
                   ? event_text_evicted(now, news->outcome, news->reason)
                   : event_text_requeued(now, news->outcome, news->reason);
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

/* Mail */

static bool wants_mail(const struct classad *ad, enum log_code code)
{
    bool is_stuck = code == LOG_HELD && classad_int_or(ad, "HoldReasonCode", 0) != JOB_HELD_BY_USER;

    switch (classad_int_or(ad, "JobNotification", MAIL_NEVER)) {
    case MAIL_ALWAYS:
        return code != LOG_EXECUTING && code != LOG_RELEASED &&
               !(code == LOG_ABORTED && rivals_have_outdone(ad));
    case MAIL_AT_END:
        return code == LOG_TERMINATED;
    case MAIL_ON_ERROR:
        return is_stuck || (code == LOG_TERMINATED && !job_succeeded(ad));
    case MAIL_AT_START:
        return code == LOG_EXECUTING && classad_int_or(ad, "NumJobStarts", 0) == 1;
    default:
        return false;
    }
}

static void add_details(GString *body, const struct classad *ad, const char *names)
{
    g_auto(GStrv) list = g_strsplit_set(names ? names : "", ", ", 100);

    for (char **name = list; *name; name++) {
        const struct classad_expr *expr = classad_lookup(ad, *name);
        g_autoptr(GString) line = g_string_new("    ");
        g_autofree char *shown = NULL;

        if (!expr)
            continue;
        classad_old_name_print(line, *name);
        classad_expr_print(g_string_append(line, " = "), expr, CLASSAD_OLD);
        shown = xp_shown_line(g_string_truncate(line, LONGEST_DETAIL)->str);
        g_string_append_printf(body, "%s\n", shown);
    }
}

/* A list that is too long loses whole addresses: a part of one may be somebody else's. */
static int kept_length(const char *addresses)
{
    size_t length = strnlen(addresses, LONGEST_ADDRESSES);

    while (length > 0 && !strchr(JOB_ADDRESS_SEPARATORS, addresses[length]))
        length--;
    return (int)length;
}

/* Every line of users' text is indented: some mail commands obey one that starts with a tilde. */
static void mail(struct schedd *schedd, const struct job *job, const struct classad *ad,
                 const struct notice *notice, const char *event)
{
    g_autofree char *chosen = classad_eval_string(ad, "NotifyUser", NULL);
    g_autofree char *extras = classad_eval_string(ad, "EmailAttributes", NULL);
    const char *to = chosen && kept_length(chosen) > 0 ? chosen : job->cluster->owner;
    g_autofree char *path = g_strdup_printf(OUTBOX_MAIL_PREFIX "%.*s", kept_length(to), to);
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "[xpool] Job " JOB_ID_FORMAT " %s\n%s\n", JOB_ID_PARTS(job->id),
                    notice->headline, event);
    add_details(text, ad, "JobBatchName Cmd Arguments Args Iwd Out Err");
    add_details(text, ad, extras);
    outbox_add(schedd->outbox, job->cluster->uid, path,
               &(struct log_entry){ LOG_MAIL, job->id, 1, text->str });
}

/* `path` is the job's own log, or NULL. */
static void log_event(struct schedd *schedd, const struct job *job, const char *path,
                      enum log_code code, const char *text)
{
    struct log_entry entry = { code, job->id, 1, text };
    int workflow = job->cluster->tie.workflow;

    if (path && !workflows_is_nodes_log(schedd->workflows, workflow, path))
        outbox_add(schedd->outbox, job->cluster->uid, path, &entry);
    workflows_log(schedd->workflows, workflow, &entry);
}

/* An attempt that did not end the job may have been delivering when its agent was killed. The order
 * goes as to a log in the job's directory, so that it outlasts a crash and may hang there. */
static void order_clearing(struct schedd *schedd, const struct job *job, const struct classad *ad,
                           enum job_state state)
{
    g_autofree char *directory = NULL;
    g_autofree char *path = NULL;
    g_autofree char *note = NULL;

    if (!(state == JOB_REMOVED && job->attempt > 0) &&
        !(state == JOB_COMPLETED && job->attempt > 1))
        return;
    if (!sandbox_is_wanted(ad, false) || !(directory = classad_eval_string(ad, "Iwd", NULL)) ||
        strlen(directory) >= PATH_MAX)
        return;
    path = g_build_filename("/", directory, NAME_OWN_PREFIX "leftovers", NULL);
    if (strlen(note = leftovers_note(ad)) <= JOB_AD_MAX_SIZE)
        outbox_add_unhurried(schedd->outbox, job->cluster->uid, path,
                             &(struct log_entry){ LOG_LEFTOVERS, job->id, 1, note });
}

void notices_add(struct schedd *schedd, const struct job *job, const struct classad *ad,
                 const struct job_move *move, const struct job_news *news)
{
    g_autofree char *path = move->actions & ~DO_KILL ? outbox_log_path(ad) : NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(notices); i++) {
        bool is_due = move->actions & notices[i].action;
        bool by_mail = is_due && wants_mail(ad, notices[i].code);
        g_autofree char *text = NULL;

        if (!by_mail && !(is_due && (path || job->cluster->tie.workflow)))
            continue;
        text = event_text(notices[i].code, ad, news, schedd_wall_s(schedd));
        log_event(schedd, job, path, notices[i].code, text);
        if (by_mail)
            mail(schedd, job, ad, &notices[i], text);
    }
    order_clearing(schedd, job, ad, move->to);
}

void notices_add_suspension(struct schedd *schedd, const struct job *job, const struct classad *ad,
                            int processes, int64_t wall_s)
{
    g_autofree char *path = outbox_log_path(ad);
    g_autofree char *text =
        processes ? event_text_suspended(wall_s, processes) : event_text_unsuspended(wall_s);

    log_event(schedd, job, path, processes ? LOG_SUSPENDED : LOG_UNSUSPENDED, text);
}
