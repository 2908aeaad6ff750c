/* xrelease - lets held jobs run. */
#include "tools/job_action.h"

static const struct job_action action = {
    .change = JOB_CHANGE_RELEASE,
    .summary = "Lets held jobs run. xqueue -hold shows why they are held.",
    .examples = "xrelease 12                        # the held jobs of a cluster\n"
                "xrelease -constraint 'HoldReasonCode == 1'   # those that xhold held\n",
    .verb = "release",
    .done = "released",
    .refused = "not held to be released",
};

int main(int argc, char **argv)
{
    (void)argc;
    return job_action_main(&action, argv);
}
