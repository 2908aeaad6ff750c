/* The schedd, among clients, startds, agents, stewards and managers who say anything. */
#include "fuzz/fuzz.h"
#include "fuzz/player.h"

static const char settings[] = "UID_DOMAIN = example\n"
                               "MAX_JOBS_PER_OWNER = 500\n"
                               "SYSTEM_PERIODIC_HOLD = NumJobStarts > 5\n";

void fuzz_one(const char *input, size_t size G_GNUC_UNUSED)
{
    /* Whatever it has stored, the next one must start on. */
    g_autofree char *script = g_strconcat(input, "\nrestart\nwait\t3000000", NULL);

    player_run(ROLE_SCHEDD, settings, script);
}
