/* lanes.h - takes the steps of stagings on threads.
 *
 * Those of one lane and direction share a thread and a tunnel at a time, so short jobs need no more
 * of either than long ones do. All that have gathered meanwhile leave as the next convoy. Those
 * that it leaves behind follow one by one, on a second thread. A lane that stalls, as in a folder
 * that hangs, is broken up, and each of its stagings goes on by itself.
 *
 * Only as many set out at once as the limit on open files allows. */
#ifndef XP_AGENT_LANES_H
#define XP_AGENT_LANES_H

#include "transfer/staging.h"
#include "wire/loop.h"

/* On the loop, with what the step returned. */
typedef void lanes_done_fn(void *context, int rc);

struct lanes;

/* They last as long as the process. */
struct lanes *lanes_new(struct loop *loop, lanes_done_fn *done);
/* Borrows the staging, which is prepared, until `done`. In the lane 0 it waits for no other. */
void lanes_add(struct lanes *lanes, int64_t id, struct staging *staging, void *context);
/* Has `done` called soon. */
void lanes_call_off(struct lanes *lanes, struct staging *staging);

#endif
