/* The matchmaker, among startds, schedds and clients who say anything. */
#include "fuzz/fuzz.h"
#include "fuzz/player.h"

static const char settings[] = "UID_DOMAIN = example\n"
                               "GROUP_NAMES = physics, physics.theory, biology\n"
                               "GROUP_QUOTA_physics = 2\n"
                               "GROUP_QUOTA_DYNAMIC_biology = 0.5\n"
                               "GROUP_ACCEPT_SURPLUS = true\n"
                               "LICENCE_LIMIT = 2\n"
                               "PREEMPTION_REQUIREMENTS = true\n";

void fuzz_one(const char *input, size_t size G_GNUC_UNUSED)
{
    player_run(ROLE_MATCHMAKER, settings, input);
}
