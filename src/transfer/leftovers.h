/* leftovers.h - the hidden files of deliveries that were killed, once their job has left the queue
 * and no further delivery will clear them up. */
#ifndef XP_TRANSFER_LEFTOVERS_H
#define XP_TRANSFER_LEFTOVERS_H

#include <glib.h>

#include "classad/classad.h"

/* All that is needed to find a job's. No I/O. Free it with g_free(). */
char *leftovers_note(const struct classad *job);
/* Deletes those that it can, given such notes. A folder that the jobs share is listed once. */
void leftovers_clear(const GPtrArray *notes);

#endif
