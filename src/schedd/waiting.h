/* waiting.h - tells a client how its jobs are getting on, and when they and their logs are done. */
#ifndef XP_SCHEDD_WAITING_H
#define XP_SCHEDD_WAITING_H

#include "schedd/sessions.h"

/* Handles MSG_WAIT. */
int waiting_serve(struct session *session, struct frame *in);

#endif
