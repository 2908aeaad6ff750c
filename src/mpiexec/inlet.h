/* inlet.h - feeds a rank's stdin, asking for the next piece when it has taken the last. */
#ifndef XP_MPIEXEC_INLET_H
#define XP_MPIEXEC_INLET_H

#include "mpiexec/machine.h"

/* Returns the descriptor that the rank reads, which the caller closes, or -1. */
int inlet_open(struct rank *rank);
/* With no bytes at the end. It ignores a piece that an earlier life of the rank asked for. */
void inlet_feed(struct rank *rank, int64_t offset, const void *bytes, size_t size);
/* It may be shut already. */
void inlet_shut(struct rank *rank);

#endif
