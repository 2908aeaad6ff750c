/* world.h - the host as the code under test sees it: the same at each input, with a clock that
 * stands still, made-up accounts, and no other process. Its log is shown only if XP_FUZZ_LOG is
 * set. */
#ifndef XP_FUZZ_WORLD_H
#define XP_FUZZ_WORLD_H

#include <stdint.h>

/* The accounts are root, xpool, which runs the process, ann and bob. */
enum { WORLD_DAEMON_UID = 900, WORLD_ANN_UID = 1001, WORLD_BOB_UID = 1002 };

/* Sets back the clock and the random numbers. */
void world_reset(void);
void world_pass_time(int64_t ms);

#endif
