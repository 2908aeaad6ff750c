/* console.h - how xmpiexec lends its stdin, stdout and stderr to its job's global manager.
 *
 * xmpiexec listens on a private socket, which the job's ad names, and each attempt's manager dials
 * it. After the streams, each byte from xmpiexec is a signal for the ranks. The manager ends the
 * job if xmpiexec hangs up, and hangs up itself once all output is written. */
#ifndef XP_WIRE_CONSOLE_H
#define XP_WIRE_CONSOLE_H

#include "base/error.h"

/* After the three streams comes a file in which attempts keep what they read from a pipe. */
enum { CONSOLE_KEPT_INPUT = 3, CONSOLE_FILES };

/* For xmpiexec, when the listener is readable. Returns the line to the manager, or -1. */
int console_lend(int listener, const int streams[CONSOLE_FILES]);
/* For the manager. Returns the line, or -1. */
int console_borrow(const char *name, int streams[CONSOLE_FILES], struct xp_error *err);

#endif
