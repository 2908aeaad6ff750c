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
    { "NUM_SLOTS", SETTING_INT, "0", .max = 1 << 16,
      .meaning = "Cuts the processors and the memory into this many equal slots, of one job each. "
                 "With 0, each job gets what it requests." },
    { "MACHINE_RESOURCE_*", SETTING_TEXT,
      .meaning = "What request_NAME draws on: an amount, or a list of identities to hand out. For "
                 "GPUs, it replaces those that are detected." },
    { "ENVIRONMENT_FOR_Assigned*", SETTING_TEXT,
      .meaning = "More variables in which a job finds its identities of that resource." },
    { "MACHINE_NAME", SETTING_WORD, "$(FULL_HOSTNAME)",
      .meaning = "The attribute Machine in this host's ad." },
    { "SITE", SETTING_WORD, "local", .meaning = "The attribute Site in this host's ad." },
    { "FILESYSTEM_DOMAIN", SETTING_WORD, "$(MACHINE_NAME)",
      .meaning = "A name shared by the hosts that see the same files at the same paths." },
    { "RANK", SETTING_EXPR, "0", .meaning = "How much this host prefers a job; higher is better." },
    { "STARTD_ATTRS", SETTING_ATTRIBUTES, "",
      .meaning = "Macros to publish as attributes of this host's ad, separated by commas or "
                 "blanks." },
    { "SOFTWARE_TAGS", SETTING_WORD, "xpool",
      .meaning = "What JDL finds in GlueHostApplicationSoftwareRunTimeEnvironment: names with "
                 "commas, and no blanks, between them." },

    { "START", SETTING_EXPR, "true", .meaning = "Whether this host accepts a job." },
    { "SUSPEND", SETTING_EXPR, "false", .meaning = "Whether a running job is to be paused." },
    { "CONTINUE", SETTING_EXPR, "SUSPEND =!= true", .meaning = "Whether a paused job may go on." },
    { "PREEMPT", SETTING_EXPR, "false",
      .meaning = "Whether a job is to be evicted, to start over elsewhere." },
    { "KILL", SETTING_EXPR, "false",
      .meaning = "Whether a job that was asked to end is to be killed without more waiting." },
    { "WANT_SUSPEND", SETTING_EXPR, "SUSPEND",
      .meaning = "Whether SUSPEND decides over a running job; if not, PREEMPT does." },
    { "WANT_VACATE", SETTING_EXPR, "true",
      .meaning = "Whether PREEMPT asks a job to end; if not, it is killed at once." },
    { "KEYBOARD_DEVICES", SETTING_TEXT, "/dev/pts/[0-9]* /dev/tty[0-9]* /dev/console",
      .meaning = "Patterns of the files whose last access KeyboardIdle counts from." },

    { "DESKTOP", SETTING_BOOL, "false",
      .meaning = "Whether jobs make way for someone who uses this host. It adds the DESKTOP_ "
                 "expressions to START, SUSPEND, CONTINUE and PREEMPT." },
    { "DESKTOP_IDLE_TIME", SETTING_INT, "900", .max = YEAR_S,
      .meaning = "Seconds without typing after which a desktop takes jobs." },
    { "DESKTOP_MAX_LOAD", SETTING_REAL, "0.5", .max = MOST_CPUS,
      .meaning = "The LoadAvg up to which a desktop takes jobs." },
    { "DESKTOP_MAX_SUSPEND_TIME", SETTING_INT, "600", .max = YEAR_S,
      .meaning = "Seconds for which a desktop pauses a job before it evicts it." },
    { "DESKTOP_START", SETTING_EXPR,
      "KeyboardIdle >= $(DESKTOP_IDLE_TIME) && LoadAvg <= $(DESKTOP_MAX_LOAD)",
      .meaning = "What a desktop requires besides START." },
    { "DESKTOP_SUSPEND", SETTING_EXPR,
      "KeyboardIdle < $(DESKTOP_IDLE_TIME) / 3.0 || LoadAvg > 1.5 * $(DESKTOP_MAX_LOAD)",
      .meaning = "What pauses a job on a desktop, as SUSPEND does." },
    { "DESKTOP_CONTINUE", SETTING_EXPR,
      "KeyboardIdle >= $(DESKTOP_IDLE_TIME) / 3.0 && LoadAvg <= $(DESKTOP_MAX_LOAD)",
      .meaning = "What a desktop requires besides CONTINUE." },
    { "DESKTOP_PREEMPT", SETTING_EXPR,
      "Activity == \"Suspended\" && time() - EnteredCurrentActivity > $(DESKTOP_MAX_SUSPEND_TIME)",
      .meaning = "What evicts a job from a desktop, as PREEMPT does." },

    { "STARTD_CRON_JOBLIST", SETTING_TEXT, "",
      .meaning =
          "The names of scripts whose lines of Name = value become attributes of this host." },
    { "STARTD_CRON_*_EXECUTABLE", SETTING_TEXT,
      .meaning =
          "That script's program. It runs as the daemons' user, or as nobody if that is root." },
    { "STARTD_CRON_*_ARGS", SETTING_TEXT, .meaning = "Its arguments, quoted as for a shell." },
    { "STARTD_CRON_*_ENV", SETTING_TEXT,
      .meaning = "Its variables, as NAME=VALUE with blanks between." },
    { "STARTD_CRON_*_CWD", SETTING_TEXT, .meaning = "The directory in which it runs." },
    { "STARTD_CRON_*_MODE", SETTING_TEXT,
      .meaning = "Periodic, which is the default; WaitForExit, to count the period from its end; "
                 "or OneShot." },
    { "STARTD_CRON_*_PERIOD", SETTING_TEXT,
      .meaning = "The time between its runs: 30, 30s, 5m or 1h." },
    { "STARTD_CRON_*_PREFIX", SETTING_TEXT,
      .meaning = "What is put before each name that it prints." },

    { "USE_CGROUPS", SETTING_BOOL, "true",
      .meaning =
          "Whether jobs get control groups where that is allowed; if not, they are sampled." },
    { "STARTD_ENFORCE_MEMORY_LIMITS", SETTING_BOOL, "true",
      .meaning = "Whether a job that outgrows its memory is ended." },
    { "STARTD_ENFORCE_DISK_LIMITS", SETTING_BOOL, "true",
      .meaning = "Whether a job whose scratch folder outgrows its request_disk is held." },
    { "MAX_AD_MEMORY_PER_USER", SETTING_INT, "1024", .min = 1, .max = INT32_MAX,
      .meaning = "MiB of the startd's memory that the ads of one user's jobs on this host may "
                 "take, beyond 64 KiB each." },
    { "SUSPECT_TIME", SETTING_INT, "600", .max = YEAR_S,
      .meaning = "Seconds for which this host takes no jobs once it has failed some that succeed "
                 "elsewhere." },
    { "KILLING_TIMEOUT", SETTING_INT, "10", .max = YEAR_S,
      .meaning = "Seconds between asking a job to end and killing it." },
    { "MACHINE_MAX_VACATE_TIME", SETTING_INT, "600", .max = YEAR_S,
      .meaning = "The most seconds that job_max_vacate_time may put in place of KILLING_TIMEOUT." },
    { "UPDATE_INTERVAL", SETTING_INT, "30", .min = 1, .max = YEAR_S,
      .meaning = "Seconds between samples of this host's load, idle time and free disk." },
    { "POLLING_INTERVAL", SETTING_INT, "1", .min = 1, .max = YEAR_S,
      .meaning = "Seconds between looks at running jobs, and at an owner whom START watches." },
    { 0 },
};
