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
    { "PeriodicRelease", "PeriodicRelease", HELD, ON_RELEASE, .is_paced = true },
    { "PeriodicVacate", "PeriodicVacate", RUNNING, ON_VACATE, .is_paced = true },
    { "LeaveJobInQueue", "!(LeaveJobInQueue ?: false) =!= false", ENDED, .trigger = ON_FORGET },
};

static const struct rule hold_at_exit = { "OnExitHold", .trigger = ON_EXIT_HOLD,
                                          .hold_code = BY_POLICY };
static const struct rule retry_at_exit = { "OnExitRemove", .trigger = ON_EXIT_RETRY };

/* The administrator's rules */

static const struct rule site_kinds[] = {
    { "SYSTEM_PERIODIC_HOLD", .states = ACTIVE, .trigger = ON_HOLD,
      .hold_code = JOB_HELD_BY_SYSTEM_POLICY },
    { "SYSTEM_PERIODIC_REMOVE", .states = ACTIVE | HELD, .trigger = ON_REMOVE },
    { "SYSTEM_PERIODIC_RELEASE", .states = HELD, .trigger = ON_RELEASE, .is_paced = true },
    { "SYSTEM_PERIODIC_VACATE", .states = RUNNING, .trigger = ON_VACATE, .is_paced = true },
};

struct site_rules {
    GArray *rules;
    GPtrArray *families; /* of the clauses that they point to */
    GString *text;       /* all that they say */
};

static void add_family(struct site_rules *site, const struct rule *kind, GArray *clauses)
{
    g_ptr_array_add(site->families, clauses);
    for (guint i = 0; i < clauses->len; i++) {
        struct rule rule = *kind;

        rule.clause = &g_array_index(clauses, struct site_clause, i);
        g_array_append_val(site->rules, rule);
        site_clause_print(site->text, rule.clause);
    }
}

/* A job of the scheduler universe only manages others, for as long as they take. */
static void add_duration(struct site_rules *site, const struct config *config, const char *setting,
                         const char *unless)
{
    static const struct rule kind = { .states = RUNNING,
                                      .trigger = ON_HOLD,
                                      .hold_code = JOB_TOO_LONG };
    int64_t seconds = config_int(config, setting);
    g_autofree char *condition =
        g_strdup_printf("time() - JobCurrentStartDate > %" PRId64 " && !(%s) && "
                        "!(JobUniverse is %d && substr(RemoteHost, 0, 6) is \"local@\")",
                        seconds, unless, JOB_UNIVERSE_SCHEDULER);
    g_autofree char *reason = g_strdup_printf(
        "\"The job ran for longer than the pool's %s of %" PRId64 " s\"", setting, seconds);

    if (seconds > 0)
        add_family(site, &kind, site_clauses_of_one(setting, condition, reason));
}

struct site_rules *site_rules_new(const struct config *config)
{
    struct site_rules *site = g_new(struct site_rules, 1);

    site->rules = g_array_new(FALSE, FALSE, sizeof(struct rule));
    site->families = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    site->text = g_string_new(NULL);
    add_duration(site, config, "MAX_JOB_DURATION", "false");
    add_duration(site, config, "DEFAULT_JOB_DURATION",
                 "(AllowedJobDuration ?: AllowedExecuteDuration) isnt undefined");
    for (size_t i = 0; i < G_N_ELEMENTS(site_kinds); i++)
        add_family(site, &site_kinds[i], site_clauses_read(config, site_kinds[i].attribute));
    if (site->rules->len == 0)
        g_clear_pointer(&site, site_rules_free);
    return site;
}

void site_rules_free(struct site_rules *site)
{
    if (!site)
        return;
    g_array_unref(site->rules);
    g_ptr_array_unref(site->families);
    g_string_free(site->text, TRUE);
    g_free(site);
}

bool site_rules_equal(const struct site_rules *a, const struct site_rules *b)
{
    return a && b ? g_string_equal(a->text, b->text) : a == b;
}

/* Judging */

/* The job's own come first. NULL after the last. */
static const struct rule *rule_at(const struct site_rules *site, size_t index)
{
    if (index < G_N_ELEMENTS(periodic_rules))
        return &periodic_rules[index];
    index -= G_N_ELEMENTS(periodic_rules);
    return site && index < site->rules->len ? &g_array_index(site->rules, struct rule, index)
                                            : NULL;
}

static const struct classad_expr *condition_of(const struct rule *rule)
{
    static struct classad_expr *compiled[G_N_ELEMENTS(periodic_rules)];
    struct classad_expr **condition;

    if (rule->clause)
        return rule->clause->condition;
    condition = &compiled[rule - periodic_rules];
    if (!*condition)
        *condition = classad_expr_parse(rule->condition, CLASSAD_NEW, NULL);
    return *condition;
}

static bool applies(const struct rule *rule, const struct classad *job, enum job_state state)
{
    return rule->states >> state & 1 && (rule->clause || classad_lookup(job, rule->attribute));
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

struct classad *rules_view(const struct site_rules *site, const struct classad *job,
                           enum job_state state, bool *timed)
{
    struct classad_reads reads = { 0 };
    const struct rule *rule;
    struct classad *view;

    *timed = false;
    for (size_t i = 0; (rule = rule_at(site, i)); i++) {
        if (!applies(rule, job, state))
            continue;
        if (!reads.my)
            classad_reads_init(&reads);
        classad_reads_add(&reads, condition_of(rule), job);
        *timed |= rule->is_paced;
        if (rule->trigger == ON_RELEASE)
            classad_reads_add_attribute(&reads, "HoldReasonCode", job);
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

static const struct rule *judge_from(size_t first, const struct site_rules *site,
                                     const struct classad *view, enum job_state state,
                                     bool at_interval)
{
    const struct rule *rule;

    for (size_t i = first; (rule = rule_at(site, i)); i++) {
        if (rule->trigger == ON_RELEASE &&
            classad_int_or(view, "HoldReasonCode", 0) == JOB_HELD_BY_USER)
            continue;
        if ((at_interval || !rule->is_paced) && applies(rule, view, state) &&
            classad_expr_holds(condition_of(rule), view, NULL))
            return rule;
    }
    return NULL;
}

const struct rule *rules_judge(const struct site_rules *site, const struct classad *view,
                               enum job_state state, bool at_interval)
{
    return judge_from(0, site, view, state, at_interval);
}

const struct rule *rules_judge_for_site(const struct site_rules *site, const struct classad *view,
                                        enum job_state state, bool at_interval)
{
    return judge_from(G_N_ELEMENTS(periodic_rules), site, view, state, at_interval);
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

static char *site_reason(const struct site_clause *clause, const struct classad *job, int *subcode)
{
    char *given = site_clause_reason(clause, job, NULL);

    *subcode = site_clause_subcode(clause, job);
    return given ? given
                 : g_strdup_printf("The system macro %s expression '%.*s' evaluated to TRUE",
                                   clause->setting, LONGEST_QUOTE, clause->text);
}

static char *own_reason(const struct rule *rule, const struct classad *job, int *subcode)
{
    g_autofree char *reason_name = g_strconcat(rule->attribute, "Reason", NULL);
    g_autofree char *subcode_name = g_strconcat(rule->attribute, "SubCode", NULL);
    g_autofree char *own = classad_eval_string(job, reason_name, NULL);

    *subcode = (int)classad_int_or(job, subcode_name, 0);
    if (own && *own)
        return g_strndup(own, JOB_LONGEST_REASON);
    return rule->reason ? g_strdup(rule->reason) : quote(rule, job);
}

char *rule_reason(const struct rule *rule, const struct classad *job, int *subcode)
{
    return rule->clause ? site_reason(rule->clause, job, subcode) : own_reason(rule, job, subcode);
}
