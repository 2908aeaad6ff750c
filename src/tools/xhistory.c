/* xhistory - shows the jobs that have left the queue. */
#include "tools/job_listing.h"

static const struct cli_option options[] = {
    LISTING_OPTIONS,
    { LISTING_OPTION_LIMIT, "match", "N", NULL },
    { LISTING_OPTION_FAILURES, "failures", NULL,
      "group failed jobs by cause, with the end of a stderr" },
    { 0 },
};

static const struct cli_option compat_options[] = {
    CLI_HOST_OPTIONS,
    AD_OUTPUT_COMPAT_OPTIONS,
    { LISTING_OPTION_CONSTRAINT, "constraint", "EXPR", "only jobs for which it holds" },
    { LISTING_OPTION_COMPLETED_SINCE, "completedsince", "TIME",
      "only jobs that completed since then, in seconds since 1970" },
    { CLI_IGNORED, "backwards", NULL, NULL },
    { CLI_IGNORED, "schedd", NULL, NULL },
    { CLI_IGNORED, "stream-results", NULL, NULL },
    { 0 },
};

static const struct cli_command command = {
    .usage = "[OPTION]... [CLUSTER[.PROC]|OWNER]...",
    .summary = "Shows the jobs that have completed or were removed, newest first.",
    .options = options,
    .compat_options = compat_options,
    .examples = "xhistory -limit 10        # the latest ten clusters\n"
                "xhistory -nobatch 12      # a row for each job of cluster 12\n"
                "xhistory -failures 12     # what went wrong in it\n"
                "xhistory 12 -constraint 'ExitCode =!= 0' -af:jh ExitCode ExitSignal Err\n",
};

int main(int argc, char **argv)
{
    (void)argc;
    return job_listing_main(&command, JOB_SOURCE_HISTORY, argv);
}
