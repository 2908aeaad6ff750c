/* xqueue - shows the jobs in the queue. */
#include "tools/job_listing.h"

static const struct cli_option options[] = {
    LISTING_OPTIONS,
    { LISTING_OPTION_HOLD, "hold", NULL, "only held jobs, each with its reason" },
    { LISTING_OPTION_HOLD, "held", NULL, NULL },
    { LISTING_OPTION_RUN, "run", NULL, "only running jobs, each with its slot" },
    { LISTING_OPTION_IDLE, "idle", NULL, "only idle jobs" },
    { CLI_IGNORED, "allusers", NULL, NULL },
    { LISTING_OPTION_WHY, "why", NULL, "tell why jobs wait, and what would let them run" },
    { LISTING_OPTION_WHY, "analyze", NULL, NULL },
    { LISTING_OPTION_WHY, "better-analyze", NULL, NULL },
    { LISTING_OPTION_WATCH, "watch", NULL, "keep the listing up to date" },
    { LISTING_OPTION_DAG, "dag", NULL, "print a row for each job, with its node in a workflow" },
    { 0 },
};

static const struct cli_option compat_options[] = {
    CLI_HOST_OPTIONS,
    AD_OUTPUT_COMPAT_OPTIONS,
    { LISTING_OPTION_SUBMITTER, "submitter", "USER", "only the jobs of this user" },
    { CLI_IGNORED, "global", NULL, NULL },
    { CLI_IGNORED, "stream-results", NULL, NULL },
    { 0 },
};

static const struct cli_command command = {
    .usage = "[OPTION]... [CLUSTER[.PROC]|OWNER]...",
    .summary = "Shows the jobs that wait, run or are held; xhistory shows those that have ended.",
    .options = options,
    .compat_options = compat_options,
    .examples = "xqueue                    # a row for each batch\n"
                "xqueue -nobatch 12        # a row for each job of cluster 12\n"
                "xqueue -why 12.3          # why job 12.3 does not start\n"
                "xqueue -hold              # why jobs are held\n"
                "xqueue -constraint 'RequestMemory > 1024' -af:jh Cmd RequestMemory\n",
};

int main(int argc, char **argv)
{
    (void)argc;
    return job_listing_main(&command, JOB_SOURCE_QUEUE, argv);
}
