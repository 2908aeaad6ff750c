/* A parallel job's global manager, between a schedd and site managers who say anything. */
#include "fuzz/fuzz.h"
#include "fuzz/jail.h"
#include "fuzz/player.h"

void fuzz_one(const char *input, size_t size G_GNUC_UNUSED)
{
    jail_empty(FUZZ_FOLDER);
    jail_write(FUZZ_FOLDER "/work/in", "a line\n");
    jail_empty(PLAYER_SCRATCH);
    player_run(ROLE_MANAGER, "", input);
}
