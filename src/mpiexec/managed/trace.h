/* trace.h - a job's records as Chrome trace JSON, which Perfetto opens.
 *
 * A member is a process there, a lane a thread, and each life of a rank a slice. Each call appends
 * whole events to `out`, which the caller may write and empty between calls; viewers accept a trace
 * that stops there. Its memory grows with the lanes, not with the ranks. No I/O, no clock. */
#ifndef XP_MPIEXEC_MANAGED_TRACE_H
#define XP_MPIEXEC_MANAGED_TRACE_H

#include <glib.h>

#include "mpiexec/managed/record.h"

struct trace;

/* Borrows `out` until the trace's end. */
struct trace *trace_begin(GString *out);
/* May come before or after the member's records. The names may hold any bytes; `site` may be NULL
 * or empty. */
void trace_name_member(struct trace *trace, int member, const char *machine, const char *site);
/* Ignores a record of an unknown kind. */
void trace_add(struct trace *trace, const struct record *record);
/* Shows the lives that have not ended, closes the JSON, and frees the trace. Accepts NULL. */
void trace_end(struct trace *trace);

#endif
