/* settings_sharing.c - how the matchmaker divides the pool. */
#include "config/settings_tables.h"

enum { LARGEST = 1000 * 1000 * 1000 };

const struct setting sharing_settings[] = {
    { "PRIORITY_HALFLIFE", SETTING_INT, "86400", .min = 1, .max = YEAR_S,
      .meaning = "Seconds after which past usage counts half against a user's share." },
    { "DEFAULT_PRIO_FACTOR", SETTING_REAL, "1000", .min = 1, .max = LARGEST,
      .meaning = "The priority factor of a user whom xuserprio gave none. Twice the factor gets "
                 "half the share." },
    { "SLOT_WEIGHT", SETTING_EXPR, "Cpus",
      .meaning = "What a slot counts for in shares, quotas and usage." },
    { "ACCOUNTING_DELEGATES", SETTING_TEXT, "",
      .meaning = "The users of a system pool whose jobs may be charged to any name, each as NAME "
                 "or NAME@DOMAIN, where * stands for any text." },
    { "MAX_RUNNING_JOBS_PER_OWNER", SETTING_INT, "0", .max = LARGEST,
      .meaning = "How many slots one user's jobs may have in the whole pool; 0 is any number." },
    { "RESERVATION_DELAY", SETTING_INT, "5", .max = YEAR_S,
      .meaning = "Seconds that a wide job waits before processors are left idle to make room for "
                 "it." },
    { "BACKFILL_HORIZON", SETTING_INT, "900", .max = YEAR_S,
      .meaning = "Seconds for which a job that declares no duration is expected to run on. Shorter "
                 "jobs may use the processors that are reserved beside it." },
    { "CLASSAD_LIFETIME", SETTING_INT, "120", .min = 1, .max = YEAR_S,
      .meaning = "Seconds of silence after which a machine is no longer listed. Keep it well over "
                 "every machine's UPDATE_INTERVAL." },

    { "GROUP_NAMES", SETTING_TEXT, "",
      .meaning = "Accounting groups, besides those that have a quota. A.B is a part of A." },
    { "GROUP_QUOTA_*", SETTING_REAL, .max = LARGEST,
      .meaning = "That group's quota, in slot weight." },
    { "GROUP_QUOTA_DYNAMIC_*", SETTING_REAL, .max = 1,
      .meaning = "That group's quota, as a fraction of the pool or of the group above it." },
    { "GROUP_ACCEPT_SURPLUS", SETTING_BOOL, "false",
      .meaning = "Whether groups may go over their quotas on slots that others leave." },
    { "GROUP_ACCEPT_SURPLUS_*", SETTING_BOOL, .meaning = "The same, for that group." },
    { "GROUP_MEMBERS_*", SETTING_TEXT,
      .meaning = "The only users who may use that group, written as in ACCOUNTING_DELEGATES. "
                 "Without it, those of the group above it may, or all." },

    { "*_LIMIT", SETTING_REAL, .max = LARGEST,
      .meaning = "How much of that name in concurrency_limits may be in use at once." },
    { "CONCURRENCY_LIMIT_DEFAULT", SETTING_REAL, "1000000000", .max = LARGEST,
      .meaning = "The same, for a name that has no setting." },
    { "CONCURRENCY_LIMIT_DEFAULT_*", SETTING_REAL, .max = LARGEST,
      .meaning = "The same, for the names that start with that word and a dot." },

    { "PREEMPTION_REQUIREMENTS", SETTING_EXPR, "false",
      .meaning = "Whether a running job may be evicted for a user who is owed its slot." },
    { "MAXJOBRETIREMENTTIME", SETTING_EXPR, "0",
      .meaning = "Seconds that a job may run before it is evicted for another. A machine has its "
                 "own if its STARTD_ATTRS lists this." },
    { 0 },
};
