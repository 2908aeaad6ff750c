/* settings_machine.c - what a host offers, and on what terms. */
#include "config/settings_tables.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "config/host.h"

enum { MOST_CPUS = 1000000 };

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

const struct setting machine_settings[] = {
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

    { "KILLING_TIMEOUT", SETTING_INT, "10", .max = YEAR_S,
      .meaning = "Seconds between asking a job to end and killing it." },
    { "MACHINE_MAX_VACATE_TIME", SETTING_INT, "600", .max = YEAR_S,
      .meaning = "The most seconds that job_max_vacate_time may put in place of KILLING_TIMEOUT." },
    { "UPDATE_INTERVAL", SETTING_INT, "30", .min = 1, .max = YEAR_S,
      .meaning = "Seconds between samples of this host's load, idle time and free disk." },
    { 0 },
};
