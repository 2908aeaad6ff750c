/* workers.h - threads for calls that may block, so that the event loop never does. */
#ifndef XP_WIRE_WORKERS_H
#define XP_WIRE_WORKERS_H

#include "wire/loop.h"

struct workers;

/* They last as long as the process. A single thread starts at once and stays, so that a job which
 * uses up the host's processes cannot keep it from working. */
struct workers *workers_new(struct loop *loop, int max_threads);
/* Work that is under way goes on, even beyond a lower limit. */
void workers_set_limit(struct workers *workers, int max_threads);
/* Calls work(context) on a thread, and then done(context) on the loop, even a paused one. */
void workers_run(struct workers *workers, loop_fn *work, loop_fn *done, void *context);

#endif
