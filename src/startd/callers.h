/* callers.h - the commands that call the startd: `xpool drain`, and xjob.
 *
 * xjob does not say which job it is in. The kernel names its process, and the launcher that
 * process's run. */
#ifndef XP_STARTD_CALLERS_H
#define XP_STARTD_CALLERS_H

#include "startd/startd.h"

/* For ROLE_CLIENT. The context of these is the startd. */
void callers_welcome(struct conn *conn, const struct identity *who, void *context);
/* For LAUNCH_IDENTIFIED. */
int callers_on_identified(struct frame *in, void *context);
/* As slots_actions.answer. */
void callers_answer(void *asker, const struct job_answer *answer, void *context);

#endif
