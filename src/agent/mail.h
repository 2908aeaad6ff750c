/* mail.h - hands one message to the mail command. */
#ifndef XP_AGENT_MAIL_H
#define XP_AGENT_MAIL_H

#include "base/error.h"

/* Runs `command -s SUBJECT ADDRESS...`, with no shell. The text's first line is the subject, and
 * the rest its input. Blocks for at most a minute, and is safe on any thread. */
int mail_send(const char *command, const char *addresses, const char *text, struct xp_error *err);

#endif
