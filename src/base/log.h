/* log.h - a daemon's log: one dated line on stderr, which the supervisor points at a file. */
#ifndef XP_BASE_LOG_H
#define XP_BASE_LOG_H

#include "base/error.h"

/* Safe from any thread. Control characters in the result become spaces. */
void xp_log(const char *format, ...) XP_PRINTF(1, 2);

#endif
