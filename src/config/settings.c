#include "config/settings.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "config/host.h"

enum { YEAR_S = 365 * 24 * 60 * 60, MOST_CPUS = 1000000 };

static char *detect_cpus(void)
{
    return g_strdup_printf("%" PRId64, host_cpus(""));
}

static char *detect_memory(void)
{
    return g_strdup_printf("%" PRId64, host_memory_mib(""));
}

static char *detect_full_hostname(void)
{
    return g_strdup(g_get_host_name());
}

static char *detect_hostname(void)
{
    return g_strndup(g_get_host_name(), strcspn(g_get_host_name(), "."));
}

/* xpool.conf(5) gets its entries from these rows when it is built. */
const struct setting settings[] = {
    { "DETECTED_CPUS", SETTING_INT, .detect = detect_cpus, .min = 1, .max = MOST_CPUS,
      .meaning = "The processors that the affinity mask and any cgroup quota allow." },
    { "DETECTED_MEMORY", SETTING_INT, .detect = detect_memory, .max = INT32_MAX,
      .meaning = "The physical memory or, if less, the cgroup limit, in MiB." },
    { "FULL_HOSTNAME", SETTING_WORD, .detect = detect_full_hostname,
      .meaning = "The name that the kernel has for this host." },
    { "HOSTNAME", SETTING_WORD, .detect = detect_hostname,
      .meaning = "The name that the kernel has for this host, up to its first dot." },

    { "NUM_CPUS", SETTING_INT, "$(DETECTED_CPUS)", .max = MOST_CPUS,
      .meaning = "The processors that this host offers to jobs; 0 offers nothing." },
    { "MEMORY", SETTING_INT, "$(DETECTED_MEMORY)", .max = INT32_MAX,
      .meaning = "The memory that this host offers to jobs, in MiB." },
    { "MACHINE_NAME", SETTING_WORD, "$(FULL_HOSTNAME)",
      .meaning = "The attribute Machine in this host's ad." },
    { "SITE", SETTING_WORD, "local", .meaning = "The attribute Site in this host's ad." },
    { "FILESYSTEM_DOMAIN", SETTING_WORD, "$(FULL_HOSTNAME)",
      .meaning = "A name shared by the hosts that see the same files at the same paths." },
    { "START", SETTING_EXPR, "true", .meaning = "Whether this host accepts a job." },
    { "RANK", SETTING_EXPR, "0", .meaning = "How much this host prefers a job; higher is better." },
    { "STARTD_ATTRS", SETTING_ATTRIBUTES, "",
      .meaning = "Macros to publish as attributes of this host's ad, separated by commas or "
                 "blanks." },
    { "SOFTWARE_TAGS", SETTING_WORD, "xpool",
      .meaning = "What JDL finds in GlueHostApplicationSoftwareRunTimeEnvironment: names with "
                 "commas, and no blanks, between them." },

    { "JOB_DEFAULT_LEASE_DURATION", SETTING_INT, "2400", .min = 2, .max = YEAR_S,
      .meaning = "Seconds of silence after which a running job is given up and run again." },
    { "KILLING_TIMEOUT", SETTING_INT, "10", .max = YEAR_S,
      .meaning = "Seconds between asking a job to end and killing it." },
    { "MACHINE_MAX_VACATE_TIME", SETTING_INT, "600", .max = YEAR_S,
      .meaning = "The most seconds that job_max_vacate_time may put in place of KILLING_TIMEOUT." },
    { "PERIODIC_EXPR_INTERVAL", SETTING_INT, "2", .min = 1, .max = YEAR_S,
      .meaning = "Seconds between looks at periodic_release, and at the policy expressions that "
                 "read the clock." },
    { "START_LOCAL_UNIVERSE", SETTING_EXPR, "TotalLocalJobsRunning < 200",
      .meaning = "Whether another job of the local universe may start." },
    { "START_SCHEDULER_UNIVERSE", SETTING_EXPR, "TotalSchedulerJobsRunning < 500",
      .meaning = "Whether another job of the scheduler universe may start." },
    { "MAIL", SETTING_WORD, "/usr/bin/mail",
      .meaning = "The command for notification, which is given -s, a subject and the addresses, "
                 "and reads the text." },
    { "UPDATE_INTERVAL", SETTING_INT, "30", .min = 1, .max = YEAR_S,
      .meaning = "Seconds between samples of this host's load, idle time and free disk." },
    { 0 },
};

const struct setting *setting_find(const char *name)
{
    for (const struct setting *setting = settings; setting->name; setting++) {
        if (g_ascii_strcasecmp(setting->name, name) == 0)
            return setting;
    }
    return NULL;
}

const char *setting_default_text(const struct setting *setting)
{
    return setting->detect ? "detected" : *setting->fallback ? setting->fallback : "none";
}

const char *setting_nearest(const char *name)
{
    struct xp_nearest nearest = { .word = name };

    for (const struct setting *setting = settings; setting->name; setting++)
        xp_nearest_offer(&nearest, setting->name);
    return nearest.best;
}
