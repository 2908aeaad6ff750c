/* step_policy.c - when the job starts, how it is stopped and retried, and who is charged. */
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "config/value_text.h"
#include "job/job_attributes.h"
#include "job/job_summary.h"
#include "submit/steps.h"

enum { HOLD_CODE_AT_SUBMIT = 15 };
enum { DEFAULT_RETRIES = 2, DEFAULT_PREPARATION_S = 300 };

void step_hold(struct draft *draft)
{
    bool held = draft_flag(draft, NAMES("hold"));

    draft_set_int(draft, "JobStatus", held ? JOB_STATUS_HELD : JOB_STATUS_IDLE);
    if (held) {
        draft_set_string(draft, "HoldReason", "submitted on hold at user's request");
        draft_set_int(draft, "HoldReasonCode", HOLD_CODE_AT_SUBMIT);
    }
}

/* A number is an exit code; anything else is a condition. */
static const char *retry_condition(struct draft *draft)
{
    const char *text = draft_expr_text(draft, NAMES("retry_until"));
    int64_t code;

    if (text && value_text_int(text, &code))
        return draft_format(draft, "ExitCode =?= %" PRId64, code);
    return text ? draft_operand(draft, text, false) : NULL;
}

void step_retries(struct draft *draft)
{
    int64_t retries = DEFAULT_RETRIES;
    int64_t code = 0;
    bool has_limit = draft_int(draft, NAMES("max_retries", "JobMaxRetries"), &retries);
    bool has_code = draft_int(draft, NAMES("success_exit_code", "JobSuccessExitCode"), &code);
    const char *until = retry_condition(draft);
    bool is_retried = has_limit || has_code || until;
    const char *hold = draft_expr_text(draft, NAMES("on_exit_hold", "OnExitHold"));
    const char *remove;

    draft_set_expr(draft, "OnExitHold", hold ? hold : is_retried ? "false" : NULL);
    remove = draft_expr_text(draft, NAMES("on_exit_remove", "OnExitRemove"));
    if (is_retried) {
        remove = draft_format(draft, "NumJobCompletions > JobMaxRetries || ExitCode =?= %s%s%s%s%s",
                              has_code ? "JobSuccessExitCode" : "0", until ? " || " : "",
                              until ? until : "", remove ? " || " : "",
                              remove ? draft_operand(draft, remove, false) : "");
        draft_set_int(draft, "JobMaxRetries", retries);
    }
    if (has_code)
        draft_set_int(draft, "JobSuccessExitCode", code);
    draft_set_expr(draft, "OnExitRemove", remove);
}

/* names[1] is the attribute, which always holds a name such as "SIGTERM". */
static void set_signal(struct draft *draft, command_names names)
{
    const char *text = draft_text(draft, names);

    if (!text)
        return;
    for (int number = 1; number < NSIG; number++) {
        const char *name = sigabbrev_np(number);

        if (name && (g_ascii_strcasecmp(text, draft_format(draft, "SIG%s", name)) == 0 ||
                     strcmp(text, draft_format(draft, "%d", number)) == 0)) {
            draft_set_string(draft, names[1], draft_format(draft, "SIG%s", name));
            return;
        }
    }
    draft_fail(draft, "%s must be a signal such as SIGINT or 2, not '%.200s'", draft->command,
               text);
}

void step_signals(struct draft *draft)
{
    set_signal(draft, NAMES("kill_sig", "KillSig"));
    set_signal(draft, NAMES("remove_kill_sig", "RemoveKillSig"));
    set_signal(draft, NAMES("hold_kill_sig", "HoldKillSig"));
}

/* names[1] is the attribute. Returns whether it is given. */
static bool set_seconds(struct draft *draft, command_names names, const char *fallback)
{
    const char *text = draft_expr_text(draft, names);
    int64_t seconds;

    if (text && value_text_int(text, &seconds) && seconds < 0)
        draft_fail(draft, "%s cannot be negative", draft->command);
    draft_set_expr(draft, names[1], text ? text : fallback);
    return text;
}

/* A delay, or a date that is read as a sum, comes to a moment in 1970. */
static bool set_start_time(struct draft *draft)
{
    enum { YEAR_S = 365 * 86400 };
    bool is_given = set_seconds(draft, NAMES("deferral_time", "DeferralTime"), NULL);

    if (is_given && draft_int_or(draft, "DeferralTime", YEAR_S) < YEAR_S)
        draft_warn(draft,
                   "%s is in seconds since 1970, so it is long past; for an hour from now, write "
                   "$(SUBMIT_TIME) + 3600",
                   draft->command);
    return is_given;
}

void step_deferral(struct draft *draft)
{
    static const char *const cron_names[][3] = {
        { "cron_minute", "CronMinute" },           { "cron_hour", "CronHour" },
        { "cron_day_of_month", "CronDayOfMonth" }, { "cron_month", "CronMonth" },
        { "cron_day_of_week", "CronDayOfWeek" },
    };
    bool deferred = set_start_time(draft);
    const char *preparation = draft_format(draft, "%d", DEFAULT_PREPARATION_S);

    for (size_t i = 0; i < G_N_ELEMENTS(cron_names); i++) {
        const char *text = draft_text(draft, cron_names[i]);

        draft_set_string(draft, cron_names[i][1], text);
        deferred |= text != NULL;
    }
    set_seconds(draft, NAMES("deferral_window", "DeferralWindow", "cron_window"),
                deferred ? "0" : NULL);
    set_seconds(draft, NAMES("deferral_prep_time", "DeferralPrepTime", "cron_prep_time"),
                deferred ? preparation : NULL);
    draft_set_expr(draft, "ScheddInterval", deferred ? preparation : NULL);
}

static const char *account_name(struct draft *draft, command_names names)
{
    const char *name = draft_text(draft, names);

    if (name && strpbrk(name, " \t\n"))
        draft_fail(draft, "%s must be one word, not '%.200s'", draft->command, name);
    return name;
}

void step_accounting(struct draft *draft)
{
    bool is_nice = draft_flag(draft, NAMES("nice_user", "NiceUser"));
    const char *group = account_name(draft, NAMES("accounting_group", "AccountingGroup"));
    const char *user = account_name(draft, NAMES("accounting_group_user", "AcctGroupUser"));

    if (is_nice && !group)
        group = "nice-user";
    if (group && !user)
        user = draft->options->user;
    draft_set_string(draft, "AcctGroup", group);
    draft_set_string(draft, "AcctGroupUser", user);
    draft_set_string(draft, "AccountingGroup",
                     group ? draft_format(draft, "%s.%s", group, user) : user);
}

void step_limits(struct draft *draft)
{
    const char *expression = draft_text(draft, NAMES("concurrency_limits_expr"));
    const char *text = draft_text(draft, NAMES("concurrency_limits"));
    g_auto(GStrv) limits = NULL;

    if (text && expression)
        draft_fail(draft, "give concurrency_limits or concurrency_limits_expr, not both");
    draft_set_expr(draft, "ConcurrencyLimits", expression);
    if (!text)
        return;
    limits = value_text_list(draft_keep(draft, g_ascii_strdown(text, -1)), COMMAS_AND_BLANKS);
    for (char **limit = limits; *limit; limit++) {
        size_t length = macros_name_length(*limit);

        if (length == 0 || !strchr(":", (*limit)[length]))
            draft_fail(draft, "'%.200s' is not a limit; write NAME or NAME:COUNT", *limit);
    }
    value_text_sort(limits, g_strv_length(limits), false);
    draft_set_string(draft, "ConcurrencyLimits", draft_keep(draft, g_strjoinv(",", limits)));
}

void step_notification(struct draft *draft)
{
    int when = draft_choice(draft, NAMES("notification", "JobNotification"),
                            NAMES("Never", "Always", "Complete", "Error", "Start"));
    const char *command = config_string(draft->options->config, "MAIL");
    g_autofree char *program = when > 0 ? g_find_program_in_path(command) : NULL;
    const char *addresses;
    struct xp_error err;
    char **list;

    draft_set_int(draft, "JobNotification", MAX(when, 0));
    if (when > 0 && !program)
        draft_warn(draft, "no mail can be sent: there is no %.200s; set MAIL with xconfig",
                   command);
    if (when <= 0 || !(addresses = draft_text(draft, NAMES("notify_user", "NotifyUser"))))
        return;
    if (!(list = job_mail_addresses(addresses, &err)))
        draft_warn(draft, "no mail can be sent: %s", err.text);
    g_strfreev(list);
}
