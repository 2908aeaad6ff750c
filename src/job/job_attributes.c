#include "job/job_attributes.h"

#include <signal.h>
#include <string.h>

#include "base/text.h"
#include "job/published.h"

static const char *const protected_names[] = {
    "ClusterId",
    "ProcId",
    "GlobalJobId",
    "Owner",
    "User",
    "QDate",
    "EnteredCurrentStatus",
    "RemoteHost",
    "JobStartDate",
    "JobCurrentStartDate",
    "CompletionDate",
    "ExitCode",
    "ExitSignal",
    "NumJobStarts",
    "NumJobCompletions",
    "RemoteWallClockTime",
    "RemoteUserCpu",
    "RemoteSysCpu",
    JOB_PUBLISHED_NAMES,
    JOB_EARLIER_PUBLISHED_NAMES,
};

/* clang-format off */
static const char *const later_names[] = {
    "ClusterId", "ProcId", "GlobalJobId", "Owner", "User", "QDate",
    "EnteredCurrentStatus", "LastJobStatus",
    "JobRunCount", "NumShadowStarts", "NumJobMatches", "NumVacates", "NumHolds",
    "JobStartDate", "JobLastStartDate", "JobCurrentStartDate", "JobCurrentStartExecutingDate",
    "LastMatchTime", "ShadowBday", "CompletionDate",
    "RemoteHost", "LastRemoteHost", "LastRemoteWallClockTime",
    "RunSeconds", "RunInputBytes", "RunOutputBytes", "BytesRecvd", "BytesSent",
    "MemoryUsage", "ResidentSetSize", "VacateReasonCode", "NumRefundedTries", "FailedHosts",
    "NumHostShortages",
    "ExitCode", "ExitSignal", "ExitReason", "AllRemoteHosts", "CurrentHosts", "NumMpiRestarts",
    "HoldReason", "HoldReasonCode", "HoldReasonSubCode",
    "LastHoldReason", "LastHoldReasonCode", "LastHoldReasonSubCode",
    "ReleaseReason", "RemoveReason", "VacateReason",
    "CurrentTime", "ServerTime",
    "DeferralTime", /* which the Requirements of a cron_* job read */
    NULL,
};

static const char *const policy_names[] = {
    "OnExitRemove", "OnExitHold", "OnExitHoldReason", "OnExitHoldSubCode",
    "PeriodicHold", "PeriodicHoldReason", "PeriodicHoldSubCode",
    "PeriodicRelease", "PeriodicRemove", "PeriodicVacate", "TimerRemove", "LeaveJobInQueue",
    "AllowedJobDuration", "AllowedExecuteDuration", "JobMaxVacateTime", "JobLeaseDuration",
    "DeferralTime", "DeferralWindow", "DeferralPrepTime",
    NULL,
};
/* clang-format on */

const char *const *job_later_attributes(void)
{
    return later_names;
}

const char *const *job_policy_attributes(void)
{
    return policy_names;
}

bool job_attribute_is_protected(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(protected_names); i++) {
        if (g_ascii_strcasecmp(name, protected_names[i]) == 0)
            return true;
    }
    return false;
}

bool job_succeeded(const struct classad *job)
{
    return !classad_int_or(job, "ExitBySignal", 0) &&
           classad_int_or(job, "ExitCode", 0) == classad_int_or(job, "JobSuccessExitCode", 0);
}

bool job_is_local(const struct classad *job)
{
    int64_t universe = classad_int_or(job, "JobUniverse", 0);

    return universe == JOB_UNIVERSE_LOCAL || universe == JOB_UNIVERSE_SCHEDULER;
}

int job_signal(const struct classad *job, const char *name)
{
    g_autofree char *text = classad_eval_string(job, name, NULL);
    int64_t number = classad_int_or(job, name, 0);

    for (int each = 1; text && each < NSIG; each++) {
        const char *known = sigabbrev_np(each);

        if (known && g_ascii_strncasecmp(text, "SIG", 3) == 0 &&
            g_ascii_strcasecmp(text + 3, known) == 0)
            number = each;
    }
    return number > 0 && number < NSIG ? (int)number : 0;
}

char **job_mail_addresses(const char *text, struct xp_error *err)
{
    g_auto(GStrv) words = g_strsplit_set(text, JOB_ADDRESS_SEPARATORS, -1);
    g_autoptr(GStrvBuilder) addresses = g_strv_builder_new();

    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        if (strchr("-+.", **word) || strpbrk(*word, "/|<>`") || strstr(*word, "$(") ||
            !xp_is_one_line(*word)) {
            xp_fail(err, "'%.200s' is not a mail address", *word);
            return NULL;
        }
        g_strv_builder_add(addresses, *word);
    }
    return g_strv_builder_end(addresses);
}

void job_set_owner(struct classad *job, const char *user)
{
    const char *at = strrchr(user, '@');
    g_autofree char *name = g_strndup(user, at ? (size_t)(at - user) : strlen(user));

    classad_set_string(job, "User", user);
    classad_set_string(job, "Owner", name);
}
