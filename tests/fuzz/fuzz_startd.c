/* The startd, among schedds, agents, a matchmaker and a launcher who say anything. */
#include "fuzz/fuzz.h"
#include "fuzz/player.h"

static const char settings[] = "UID_DOMAIN = example\n"
                               "NUM_CPUS = 4\n"
                               "MEMORY = 8192\n"
                               "MACHINE_RESOURCE_GPUs = GPU-a, GPU-b\n"
                               "WANT_SUSPEND = true\n"
                               "SUSPEND = TARGET.JobPrio > 5\n"
                               "PREEMPT = TARGET.JobPrio < 0\n";

void fuzz_one(const char *input, size_t size G_GNUC_UNUSED)
{
    player_run(ROLE_STARTD, settings, input);
}
