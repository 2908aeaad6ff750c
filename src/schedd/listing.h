/* listing.h - one page of the queue or the history, as jobs or as batches.
 *
 * The client asks for each page, so one that stops reading costs the schedd nothing. */
#ifndef XP_SCHEDD_LISTING_H
#define XP_SCHEDD_LISTING_H

#include "schedd/sessions.h"

/* Handles MSG_LIST_JOBS and MSG_LIST_BATCHES. */
int listing_serve(struct session *session, struct frame *in);

#endif
