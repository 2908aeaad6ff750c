/* xrm - removes jobs from the queue. */
#include "tools/job_action.h"

static const struct job_action forced = {
    .change = JOB_CHANGE_FORGET,
    .verb = "forcibly remove",
    .done = "removed locally (remote state unknown)",
    .refused = "has not ended or been removed, so it cannot be forced out",
};

static const struct job_action action = {
    .change = JOB_CHANGE_REMOVE,
    .summary = "Removes jobs from the queue, and ends the processes of those that run.",
    .examples = "xrm 12.3                           # one job\n"
                "xrm 12 13                          # two clusters\n"
                "xrm -constraint 'JobStatus == 5'   # all held jobs\n",
    .verb = "remove",
    .done = "marked for removal",
    .refused = "already marked for removal",
    .harder = &forced,
    .harder_option = "forcex",
    .harder_help = "drop removed or ended jobs from the queue at once",
};

int main(int argc, char **argv)
{
    (void)argc;
    return job_action_main(&action, argv);
}
