/* xhold - puts jobs on hold. */
#include "tools/job_action.h"

static const struct job_action action = {
    .change = JOB_CHANGE_HOLD,
    .summary =
        "Keeps jobs from running until xrelease. A running job is ended, and later starts over.",
    .examples = "xhold 12                           # a cluster\n"
                "xhold -reason 'disk is full' -all\n",
    .verb = "hold",
    .done = "held",
    .refused = "already held, or being removed",
};

int main(int argc, char **argv)
{
    (void)argc;
    return job_action_main(&action, argv);
}
