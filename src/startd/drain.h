/* drain.h - takes the orders of `xpool drain`, and keeps them for the next startd. */
#ifndef XP_STARTD_DRAIN_H
#define XP_STARTD_DRAIN_H

#include "startd/startd.h"

/* Gives the slots the order that stands. */
void drain_resume(struct startd *startd);
/* For MSG_DRAIN from the matchmaker, which wants no answer. The context is the startd. */
int drain_on_order(struct frame *in, void *context);
/* The same from a command, which gets one. */
int drain_serve(struct startd *startd, struct conn *conn, struct frame *in);

#endif
