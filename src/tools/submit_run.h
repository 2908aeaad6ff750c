/* submit_run.h - sends the jobs of submit files to the pool, or prints them, and reports. */
#ifndef XP_TOOLS_SUBMIT_RUN_H
#define XP_TOOLS_SUBMIT_RUN_H

#include "submit/submit.h"
#include "tools/ad_output.h"

struct submit_run {
    char **files; /* NULL-ended; they are one submission, queued whole or not at all */
    struct submit_options options;
    struct ad_output *dry_output; /* if set, it gets the ads and no pool is used */
    bool terse;
    bool wait;
};

/* Returns the exit status. */
int submit_run(const struct submit_run *run);

#endif
