/* settings_workflow.c - the defaults of workflows, which each may change in its CONFIG file. */
#include "config/settings_tables.h"

const struct setting workflow_settings[] = {
    { "DAGMAN_MAX_JOBS_SUBMITTED", SETTING_INT, "0", .max = INT32_MAX,
      .meaning = "How many of a workflow's nodes may have jobs in the queue; 0 is any number." },
    { "DAGMAN_MAX_JOBS_IDLE", SETTING_INT, "1000", .max = INT32_MAX,
      .meaning = "How many idle jobs stop a workflow from queueing more; 0 is never." },
    { "DAGMAN_MAX_PRE_SCRIPTS", SETTING_INT, "20", .max = INT32_MAX,
      .meaning = "How many of a workflow's PRE scripts may run at once; 0 is any number." },
    { "DAGMAN_MAX_POST_SCRIPTS", SETTING_INT, "20", .max = INT32_MAX,
      .meaning = "The same for POST scripts." },
    { "DAGMAN_MAX_HOLD_SCRIPTS", SETTING_INT, "20", .max = INT32_MAX,
      .meaning = "The same for HOLD scripts." },
    { "DAGMAN_ALWAYS_RUN_POST", SETTING_BOOL, "false",
      .meaning = "Whether a POST script runs even after its node's PRE script has failed." },
    { "DAGMAN_DEFAULT_APPEND_VARS", SETTING_BOOL, "false",
      .meaning = "Whether VARS without PREPEND beat what the submit file defines." },
    { "DAGMAN_AUTO_RESCUE", SETTING_BOOL, "true",
      .meaning = "Whether a workflow resumes from its latest rescue file." },
    { "DAGMAN_MAX_RESCUE_NUM", SETTING_INT, "100", .max = 999,
      .meaning = "The number of the last rescue file, which is then overwritten; 0 writes none." },
    { "DAGMAN_RESET_RETRIES_UPON_RESCUE", SETTING_BOOL, "true",
      .meaning = "Whether a rescue file gives nodes back the retries that they have used." },
    { 0 },
};
