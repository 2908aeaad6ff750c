/* settings_queue.c - what a submit host does with its jobs. */
#include "config/settings_tables.h"

#define MORE_RULES "Another such rule; or, ending in REASON or SUBCODE, what a rule reports."
#define WHICH_APPLY "Which of those apply, in order. If it is empty, all do."

const struct setting queue_settings[] = {
    { "JOB_DEFAULT_LEASE_DURATION", SETTING_INT, "2400", .min = 2, .max = YEAR_S,
      .meaning = "Seconds of silence after which a running job is given up and run again." },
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

    { "MAX_HISTORY_JOBS", SETTING_INT, "2000000", .max = INT32_MAX,
      .meaning = "How many ended jobs the history keeps, besides those of the last ten minutes; 0 "
                 "is any number." },
    { "MAX_HISTORY_DAYS", SETTING_INT, "0", .max = 36500,
      .meaning = "For how many days it keeps a job; 0 is for ever." },
    { "QUEUE_DISK_RESERVE", SETTING_INT, "16", .max = 1 << 20,
      .meaning = "MiB that are held on the queue's disk, so that jobs' ends can be recorded when "
                 "it is full. It is never more than an eighth of the disk." },

    { "MAX_JOBS_PER_OWNER", SETTING_INT, "0", .max = INT32_MAX,
      .meaning = "How many jobs one user may have in this host's queue; 0 is any number." },
    { "MAX_JOBS_PER_SUBMISSION", SETTING_INT, "10000000", .min = 1, .max = 10000000,
      .meaning = "How many jobs one submit may queue." },
    { "MAX_SUBDAG_DEPTH", SETTING_INT, "10000", .max = INT32_MAX,
      .meaning = "How deep sub-DAGs may nest." },
    { "MAX_MATCH_MEMORY_PER_USER", SETTING_INT, "2048", .min = 1, .max = INT32_MAX,
      .meaning = "MiB that matching and policy may keep of one user's jobs, beyond 4 KiB for each "
                 "kind of job." },
    { "MAX_REQUEST_MEMORY_PER_USER", SETTING_INT, "2048", .min = 1, .max = INT32_MAX,
      .meaning = "MiB of the schedd's memory that one user's unfinished submits, waits and "
                 "listings may take." },
    { "DEFAULT_JOB_DURATION", SETTING_INT, "0", .max = YEAR_S,
      .meaning = "Seconds of one run after which a job that gave no allowed_job_duration is held; "
                 "0 is never." },
    { "MAX_JOB_DURATION", SETTING_INT, "0", .max = YEAR_S,
      .meaning = "Seconds of one run after which any job is held; 0 is never." },

    { "SUBMIT_REQUIREMENT_*", SETTING_EXPR,
      .meaning = "What each job must meet to be queued. With _REASON after the name, what its user "
                 "is told; "
                 "with _IS_WARNING, whether it is queued all the same." },
    { "SUBMIT_REQUIREMENT_NAMES", SETTING_TEXT, "", .meaning = WHICH_APPLY },
    { "SYSTEM_PERIODIC_HOLD", SETTING_EXPR, "false",
      .meaning = "As periodic_hold, for every job." },
    { "SYSTEM_PERIODIC_HOLD_*", SETTING_EXPR, .meaning = MORE_RULES },
    { "SYSTEM_PERIODIC_HOLD_NAMES", SETTING_TEXT, "", .meaning = WHICH_APPLY },
    { "SYSTEM_PERIODIC_RELEASE", SETTING_EXPR, "false",
      .meaning = "As periodic_release, for every job." },
    { "SYSTEM_PERIODIC_RELEASE_*", SETTING_EXPR, .meaning = MORE_RULES },
    { "SYSTEM_PERIODIC_RELEASE_NAMES", SETTING_TEXT, "", .meaning = WHICH_APPLY },
    { "SYSTEM_PERIODIC_REMOVE", SETTING_EXPR, "false",
      .meaning = "As periodic_remove, for every job." },
    { "SYSTEM_PERIODIC_REMOVE_*", SETTING_EXPR, .meaning = MORE_RULES },
    { "SYSTEM_PERIODIC_REMOVE_NAMES", SETTING_TEXT, "", .meaning = WHICH_APPLY },
    { "SYSTEM_PERIODIC_VACATE", SETTING_EXPR, "false",
      .meaning = "As periodic_vacate, for every job." },
    { "SYSTEM_PERIODIC_VACATE_*", SETTING_EXPR, .meaning = MORE_RULES },
    { "SYSTEM_PERIODIC_VACATE_NAMES", SETTING_TEXT, "", .meaning = WHICH_APPLY },
    { 0 },
};
