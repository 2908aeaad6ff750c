/* inlet.h - feeds a rank's stdin, asking for the next piece when it has taken the last. */
#ifndef XP_MPIEXEC_INLET_H
#define XP_MPIEXEC_INLET_H

#include "mpiexec/machine.h"

/* Returns the descriptor that the rank reads, which the caller closes, or -1. */
int inlet_open(struct rank *rank);
/* With no bytes at the end. */
void inlet_feed(struct rank *rank, const void *bytes, size_t size);

#endif
