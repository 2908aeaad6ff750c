#include "schedd/rules.h"

#include <inttypes.h>

#include "job/job_attributes.h"
#include "match/class_ad.h"

enum {
    UNSTARTED = 1 << JOB_IDLE,
    RUNNING = 1 << JOB_RUNNING,
    ACTIVE = UNSTARTED | 1 << JOB_SENT | RUNNING,
    HELD = 1 << JOB_HELD,
    ENDED = 1 << JOB_COMPLETED | 1 << JOB_REMOVED,
};

/* HTCondor's values of HoldReasonCode. */
enum { BY_POLICY = 3, MISSED_DEFERRAL = 20, JOB_TOO_LONG = 46, EXECUTION_TOO_LONG = 47 };
enum { LONGEST_QUOTE = 500 };

/* In HTCondor's order. As there, a hold that a user made is the user's to release. */
static const struct rule periodic_rules[] = {
    { "TimerRemove", "time() >= TimerRemove", ACTIVE | HELD, ON_REMOVE,
      .reason = "The time in TimerRemove has come" },
    { "AllowedJobDuration", "time() - JobCurrentStartDate > AllowedJobDuration", RUNNING, ON_HOLD,
      .hold_code = JOB_TOO_LONG, .reason = "The job ran for longer than allowed_job_duration" },
    { "AllowedExecuteDuration", "time() - JobCurrentStartDate > AllowedExecuteDuration", RUNNING,
      ON_HOLD, .hold_code = EXECUTION_TOO_LONG,
      .reason = "The job ran for longer than allowed_execute_duration" },
    { "DeferralTime", "time() > DeferralTime + (DeferralWindow ?: 0)", UNSTARTED, ON_HOLD,
      .hold_code = MISSED_DEFERRAL,
      .reason =
          "The job missed its deferral_time; set DeferralTime or DeferralWindow with xqedit" },
    { "PeriodicHold", "PeriodicHold", ACTIVE, ON_HOLD, .hold_code = BY_POLICY },
    { "PeriodicRemove", "PeriodicRemove", ACTIVE | HELD, .trigger = ON_REMOVE },
    { "PeriodicRelease", "HoldReasonCode =!= 1 && PeriodicRelease", HELD, ON_RELEASE,
      .is_paced = true },
    { "PeriodicVacate", "PeriodicVacate", RUNNING, ON_VACATE, .is_paced = true },
    { "LeaveJobInQueue", "!(LeaveJobInQueue ?: false) =!= false", ENDED, .trigger = ON_FORGET },
};

static const struct rule hold_at_exit = { "OnExitHold", .trigger = ON_EXIT_HOLD,
                                          .hold_code = BY_POLICY };
static const struct rule retry_at_exit = { "OnExitRemove", .trigger = ON_EXIT_RETRY };

static const struct classad_expr *condition_of(const struct rule *rule)
{
    static struct classad_expr *compiled[G_N_ELEMENTS(periodic_rules)];
    struct classad_expr **condition = &compiled[rule - periodic_rules];

    if (!*condition)
        *condition = classad_expr_parse(rule->condition, CLASSAD_NEW, NULL);
    return *condition;
}

static bool applies(const struct rule *rule, const struct classad *job, enum job_state state)
{
    return rule->states >> state & 1 && classad_lookup(job, rule->attribute);
}

/* Policies that limit the total time count on it to include the run under way. */
static bool count_current_run(struct classad *view, const struct classad *job)
{
    int64_t earlier_s;
    char *text;

    if (!classad_eval_int(view, "RemoteWallClockTime", NULL, &earlier_s))
        return false;
    text = g_strdup_printf("time() - %" PRId64 ".0",
                           classad_int_or(job, "JobCurrentStartDate", 0) - earlier_s);
    classad_set_text(view, "RemoteWallClockTime", text, CLASSAD_NEW, NULL);
    g_free(text);
    return true;
}

struct classad *rules_view(const struct classad *job, enum job_state state, bool *timed)
{
    struct classad_reads reads = { 0 };
    struct classad *view;

    *timed = false;
    for (size_t i = 0; i < G_N_ELEMENTS(periodic_rules); i++) {
        if (!applies(&periodic_rules[i], job, state))
            continue;
        if (!reads.my)
            classad_reads_init(&reads);
        classad_reads_add(&reads, condition_of(&periodic_rules[i]), job);
        *timed |= periodic_rules[i].is_paced;
    }
    if (!reads.my)
        return NULL;
    view = class_ad_project(job, &reads);
    *timed |= reads.changing || reads.unknown;
    if (state == JOB_RUNNING)
        *timed |= count_current_run(view, job);
    classad_reads_clear(&reads);
    return view;
}

const struct rule *rules_judge(const struct classad *view, enum job_state state, bool at_interval)
{
    for (size_t i = 0; i < G_N_ELEMENTS(periodic_rules); i++) {
        const struct rule *rule = &periodic_rules[i];

        if ((at_interval || !rule->is_paced) && applies(rule, view, state) &&
            classad_expr_holds(condition_of(rule), view, NULL))
            return rule;
    }
    return NULL;
}

const struct rule *rules_judge_exit(const struct classad *job)
{
    bool hold = false;
    bool remove = true;

    classad_eval_bool(job, hold_at_exit.attribute, NULL, &hold);
    classad_eval_bool(job, retry_at_exit.attribute, NULL, &remove);
    if (hold)
        return &hold_at_exit;
    return remove ? NULL : &retry_at_exit;
}

static char *quote(const struct rule *rule, const struct classad *job)
{
    GString *expression = g_string_new(NULL);
    char *reason;

    classad_expr_print(expression, classad_lookup(job, rule->attribute), CLASSAD_OLD);
    reason =
        g_strdup_printf("The job attribute %s expression '%.*s' evaluated to %s", rule->attribute,
                        LONGEST_QUOTE, expression->str, rule == &retry_at_exit ? "FALSE" : "TRUE");
    g_string_free(expression, TRUE);
    return reason;
}

char *rule_reason(const struct rule *rule, const struct classad *job, int *subcode)
{
    g_autofree char *reason_name = g_strconcat(rule->attribute, "Reason", NULL);
    g_autofree char *subcode_name = g_strconcat(rule->attribute, "SubCode", NULL);
    g_autofree char *own = classad_eval_string(job, reason_name, NULL);

    *subcode = (int)classad_int_or(job, subcode_name, 0);
    if (own && *own)
        return g_strndup(own, JOB_LONGEST_REASON);
    return rule->reason ? g_strdup(rule->reason) : quote(rule, job);
}
