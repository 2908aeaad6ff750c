/* job_action.h - xrm, xhold, xrelease and xvacate, which differ only in their words. */
#ifndef XP_TOOLS_JOB_ACTION_H
#define XP_TOOLS_JOB_ACTION_H

#include "job/job_selection.h"

struct job_action {
    enum job_change change;
    const char *summary; /* for -help, like the examples */
    const char *examples;
    const char *verb;    /* "Couldn't find/remove all jobs" */
    const char *done;    /* "Job 12.0 marked for removal" */
    const char *refused; /* "Job 12.0 already marked for removal" */
    /* What an option of its own makes it do instead, or NULL */
    const struct job_action *harder;
    const char *harder_option;
    const char *harder_help;
};

/* The whole command; returns its exit status. */
int job_action_main(const struct job_action *action, char **argv);

#endif
