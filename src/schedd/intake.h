/* intake.h - takes in a submission: all of its jobs or none, and only once.
 *
 * Jobs are stored as they arrive, where nobody looks, and one commit publishes them. A client that
 * lost its connection sends all again under the same key, and gets the same cluster ids. */
#ifndef XP_SCHEDD_INTAKE_H
#define XP_SCHEDD_INTAKE_H

#include "schedd/sessions.h"

/* Drops the jobs that were being sent when the last schedd ended. */
void intake_recover(struct schedd *schedd);
/* Handles each message from MSG_SUBMIT to MSG_PUBLISH, and MSG_CHARTER and MSG_NODE. */
int intake_serve(struct session *session, struct frame *in);
/* Drops what the session has not published. */
void intake_end(struct session *session);

#endif
