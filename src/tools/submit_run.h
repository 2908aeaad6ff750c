/* submit_run.h - sends the jobs of submit files to the pool, or prints them, and reports. */
#ifndef XP_TOOLS_SUBMIT_RUN_H
#define XP_TOOLS_SUBMIT_RUN_H

#include "submit/submit.h"
#include "tools/ad_output.h"

struct submit_run {
    char **files; /* NULL-ended; they are one submission, queued whole or not at all */
    struct submit_options options;
    struct ad_output *ads; /* gets each job's, unless it is NULL */
    int64_t max_jobs;      /* more are a failure; 0 for no limit */
    bool single_cluster;   /* so is a second cluster */
    bool dry;              /* nothing is queued, and no pool is needed */
    bool terse;
    bool wait;
};

/* Returns the exit status. */
int submit_run(const struct submit_run *run);

#endif
