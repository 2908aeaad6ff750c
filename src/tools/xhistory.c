/* xhistory - shows the jobs that have left the queue. */
#include "tools/job_listing.h"

static const struct cli_option options[] = {
    LISTING_OPTIONS,
    { LISTING_OPTION_LIMIT, "match", "N", NULL },
    { LISTING_OPTION_FAILURES, "failures", NULL,
      "group failed jobs by cause, with the end of a stderr" },
    { 0 },
};

static const struct cli_command command = {
    .usage = "[OPTION]... [CLUSTER[.PROC]|OWNER]...",
    .summary = "Shows the jobs that have completed or were removed, newest first.",
    .options = options,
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
