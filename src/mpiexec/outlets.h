/* outlets.h - reads the ranks' stdout and stderr, and sends it up in whole lines.
 *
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
/* The same for all ranks, and also what is no whole line. Nothing follows. */
void outlets_close(struct outlets *outlets);

#endif
