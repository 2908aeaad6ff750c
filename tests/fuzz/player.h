/* player.h - runs a daemon's own main() in a system pool, and plays all of its peers from a script.
 *
 *     open PEER UID     connects to the daemon, as that user
 *     send PEER FRAME   as script.h has it; the daemon then runs until it is at rest
 *     also PEER FRAME   the same, but in one turn with the next
 *     close PEER
 *     wait MS
 *     restart           the daemon dies at once, and another starts on its files
 *
 * A peer that the daemon has dialled is "matchmaker", "schedd" and so on, or "schedd2" for the
 * second that is open; and there is "supervisor". record.py makes such scripts of real pools.
 *
 * Each life of the daemon is a child process, since a daemon never frees all it has. It must not
 * crash, fail or leak. With XP_FUZZ_LOG set, its log and its frames' types are shown. */
#ifndef XP_FUZZ_PLAYER_H
#define XP_FUZZ_PLAYER_H

#include "wire/messages.h"

#define PLAYER_POOL "/pool"
#define PLAYER_SCRATCH "/scratch" /* a manager's */

void player_run(enum role daemon, const char *settings, const char *script);

#endif
