/* job_listing.h - xqueue and xhistory: one listing, of two sources. */
#ifndef XP_TOOLS_JOB_LISTING_H
#define XP_TOOLS_JOB_LISTING_H

#include "job/job_selection.h"
#include "tools/ad_output.h"

enum {
    LISTING_OPTION_CONSTRAINT = 1,
    LISTING_OPTION_BATCH_NAME,
    LISTING_OPTION_LIMIT,
    LISTING_OPTION_BATCH,
    LISTING_OPTION_NOBATCH,
    LISTING_OPTION_TOTALS,
    /* For the queue alone */
    LISTING_OPTION_HOLD,
    LISTING_OPTION_RUN,
    LISTING_OPTION_IDLE,
    LISTING_OPTION_WHY,
    LISTING_OPTION_WATCH,
    LISTING_OPTION_SUBMITTER,
    LISTING_OPTION_DAG,
    /* For the history alone */
    LISTING_OPTION_FAILURES,
    LISTING_OPTION_COMPLETED_SINCE,
};

// clang-format off
#define LISTING_OPTIONS                                                                            \
    { LISTING_OPTION_NOBATCH, "nobatch", NULL, "print a row for each job" },                       \
    { LISTING_OPTION_BATCH, "batch", NULL, "print a row for each batch" },                         \
    { LISTING_OPTION_TOTALS, "totals", NULL, "print only the totals" },                            \
    AD_OUTPUT_OPTIONS,                                                                             \
    { LISTING_OPTION_CONSTRAINT, "constraint", "EXPR", "only jobs for which it holds" },           \
    { LISTING_OPTION_BATCH_NAME, "batch-name", "NAME", "only the jobs of this batch" },            \
    { LISTING_OPTION_LIMIT, "limit", "N", "at most N jobs, or N clusters in a summary" },      \
    { CLI_IGNORED, "wide:", NULL, NULL }
// clang-format on

/* The whole command; returns its exit status. */
int job_listing_main(const struct cli_command *command, enum job_source source, char **argv);

#endif
