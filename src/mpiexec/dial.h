/* dial.h - calls a manager's parent, at all of its addresses at once. */
#ifndef XP_MPIEXEC_DIAL_H
#define XP_MPIEXEC_DIAL_H

#include "mpiexec/door.h"

/* Gives `reached` the first stream that opens, or NULL if none does within the limit. It borrows
 * the contact. */
void dial(struct loop *loop, const struct contact *contact, door_fn *reached, void *context);

#endif
