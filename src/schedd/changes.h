/* changes.h - does what a user asks to one page of the selected jobs. */
#ifndef XP_SCHEDD_CHANGES_H
#define XP_SCHEDD_CHANGES_H

#include "schedd/sessions.h"

/* Handles MSG_CHANGE. */
int changes_serve(struct session *session, struct frame *in);

#endif
