/* log.h - single lines on stderr. Control characters in them become spaces. */
#ifndef XP_BASE_LOG_H
#define XP_BASE_LOG_H

#include "base/error.h"

/* For daemons, whose stderr is a file: after the date. Safe from any thread. */
void xp_log(const char *format, ...) XP_PRINTF(1, 2);
/* For commands: after the command's name, and after all that went to stdout. */
void xp_note(const char *format, ...) XP_PRINTF(1, 2);

#endif
