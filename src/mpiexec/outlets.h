/* outlets.h - reads the ranks' stdout and stderr, and sends it up in whole lines.
 *
 * Where somebody watches, rank 0's prompts go up as they are.
 * Only so much is on its way at a time. Beyond that, ranks wait in their own writes. */
#ifndef XP_MPIEXEC_OUTLETS_H
#define XP_MPIEXEC_OUTLETS_H

#include "mpiexec/machine.h"

struct outlets *outlets_new(struct machine *machine);
/* Returns the descriptor that the rank writes to, which the caller closes, or -1. */
int outlet_open(struct rank *rank, int stream);
void outlets_credit(struct outlets *outlets, int64_t size);
/* Sends the lines that the rank has written by now, with or without room. */
void outlets_drain(struct rank *rank);
bool outlets_have_room(const struct outlets *outlets);
/* For a managed rank that has ended: whether nothing that it left behind can write any more. */
bool outlets_are_shut(const struct rank *rank);
/* Sends the rest of its output, with or without a last line that has no end, and frees them. */
void outlets_finish(struct rank *rank, bool sends_broken_line, bool tells_of_leftovers);
/* For when no rank is left: the same for all, and also what is no whole line. Nothing follows.
 * Children such as tee get time to finish; until then it returns false, and later wakes the
 * machine manager to ask again. */
bool outlets_close(struct outlets *outlets);

#endif
