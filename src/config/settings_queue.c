/* settings_queue.c - what a submit host does with its jobs. */
#include "config/settings_tables.h"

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
    { 0 },
};
