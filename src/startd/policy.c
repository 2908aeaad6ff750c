#include "startd/policy.h"

/* DESKTOP adds its terms to the owner's own. */
static const struct term {
    const char *name;
    const char *desktop_name;
    const char *joint;
    bool disturbs; /* it is false unless jobs are ever disturbed */
} terms[] = {
    { "WANT_SUSPEND", NULL, NULL, false },
    { "SUSPEND", "DESKTOP_SUSPEND", "||", true },
    { "CONTINUE", "DESKTOP_CONTINUE", "&&", false },
    { "PREEMPT", "DESKTOP_PREEMPT", "||", true },
    { "WANT_VACATE", NULL, NULL, false },
    { "KILL", NULL, NULL, true },
};

const char *activity_name(enum activity activity)
{
    static const char *const names[] = { "Busy", "Suspended", "Vacating", "Killing" };

    return names[activity];
}

static void append_setting(GString *text, const struct config *config, const char *name)
{
    struct classad_expr *expr = config_expr(config, name);

    g_string_append_c(text, '(');
    classad_expr_print(text, expr, CLASSAD_NEW);
    g_string_append_c(text, ')');
    classad_expr_unref(expr);
}

static void set_term(struct classad *ad, const struct term *term, const struct config *config)
{
    struct classad_expr *own = config_expr(config, term->name);
    g_autoptr(GString) both = g_string_new(NULL);

    classad_set(ad, term->name, own);
    classad_expr_unref(own);
    if (!term->desktop_name || !config_bool(config, "DESKTOP"))
        return;
    append_setting(both, config, term->name);
    g_string_append_printf(both, " %s ", term->joint);
    append_setting(both, config, term->desktop_name);
    classad_set_text(ad, term->name, both->str, CLASSAD_NEW, NULL);
}

void policy_publish_start(struct classad *machine, const struct config *config)
{
    set_term(machine, &(struct term){ "Start", "DESKTOP_START", "&&", false }, config);
}

bool policy_start_is_watchful(const struct classad *machine)
{
    static const char *const lively[] = { "KeyboardIdle", "ConsoleIdle", "LoadAvg",
                                          "TotalLoadAvg", "ClockMin",    "ClockDay" };
    struct classad_reads reads;
    bool is_watchful = false;

    classad_reads_init(&reads);
    classad_reads_add_attribute(&reads, "Start", machine);
    for (size_t i = 0; i < G_N_ELEMENTS(lively); i++)
        is_watchful |= g_hash_table_contains(reads.my, classad_fold_name(lively[i]));
    classad_reads_clear(&reads);
    return is_watchful;
}

struct classad *policy_new(const struct config *config)
{
    struct classad_expr *never = classad_expr_parse("false", CLASSAD_NEW, NULL);
    struct classad *policy = classad_new();
    bool disturbs = false;

    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++) {
        set_term(policy, &terms[i], config);
        disturbs |=
            terms[i].disturbs && !classad_expr_equal(classad_lookup(policy, terms[i].name), never);
    }
    classad_expr_unref(never);
    if (!disturbs)
        classad_unref(g_steal_pointer(&policy));
    return policy;
}

static bool holds(const struct classad *slot, const char *name, const struct classad *job)
{
    bool value = false;

    classad_eval_bool(slot, name, job, &value);
    return value;
}

/* A machine may have promised each job some time. */
static bool must_leave(const struct classad *slot, const struct classad *job)
{
    int64_t promised_s = 0;

    classad_eval_int(slot, "MaxJobRetirementTime", job, &promised_s);
    return holds(slot, "PREEMPT", job) && classad_int_or(slot, "TotalJobRunTime", 0) >= promised_s;
}

/* As in HTCondor, a job that is to be suspended first is not looked at for eviction until it is. */
enum activity policy_judge(const struct classad *slot, const struct classad *job,
                           enum activity activity)
{
    if (activity >= ACTIVITY_VACATING)
        return holds(slot, "KILL", job) ? ACTIVITY_KILLING : activity;
    if (activity == ACTIVITY_BUSY && holds(slot, "WANT_SUSPEND", job))
        return holds(slot, "SUSPEND", job) ? ACTIVITY_SUSPENDED : activity;
    if (must_leave(slot, job))
        return holds(slot, "WANT_VACATE", job) ? ACTIVITY_VACATING : ACTIVITY_KILLING;
    return activity == ACTIVITY_SUSPENDED && holds(slot, "CONTINUE", job) ? ACTIVITY_BUSY
                                                                          : activity;
}
