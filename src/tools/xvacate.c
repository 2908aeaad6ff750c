/* xvacate - makes running jobs give up their slots and start over. */
#include "tools/job_action.h"

static const struct job_action fast = {
    .change = JOB_CHANGE_VACATE_FAST,
    .verb = "vacate",
    .done = "fast-vacated",
    .refused = "not running to be vacated",
};

static const struct job_action action = {
    .change = JOB_CHANGE_VACATE,
    .summary = "Ends the processes of running jobs, which go back to idle and start over.",
    .examples = "xvacate 12.3\n"
                "xvacate -fast -all    # with SIGKILL\n",
    .verb = "vacate",
    .done = "vacated",
    .refused = "not running to be vacated",
    .harder = &fast,
    .harder_option = "fast",
    .harder_help = "kill them at once, instead of asking them to end",
};

int main(int argc, char **argv)
{
    (void)argc;
    return job_action_main(&action, argv);
}
