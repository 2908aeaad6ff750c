/* loop.h - a daemon's event loop, which works in turns.
 *
 * A turn handles the messages and timers at hand, then calls the daemon's end-of-turn function,
 * and only then sends what was written during it. That function may pause the loop: nothing more
 * is handled or sent until it resumes, though sockets are still read and drained. The schedd
 * pauses while it commits, which is why nothing can be shown or acknowledged before its commit. */
#ifndef XP_WIRE_LOOP_H
#define XP_WIRE_LOOP_H

#include <event2/event.h>
#include <stdbool.h>
#include <stdint.h>

struct loop;
struct task;
typedef void loop_fn(void *context);

/* It lasts as long as the process. */
struct loop *loop_new(void);
struct event_base *loop_base(const struct loop *loop);
void loop_on_turn_end(struct loop *loop, loop_fn *end_turn, void *context);
/* Begins with a turn, and returns after loop_quit(). */
void loop_run(struct loop *loop);
/* Makes the next turn that ends without a pause the last. */
void loop_quit(struct loop *loop);
/* Has a turn end, for news that came outside of one. */
void loop_stir(struct loop *loop);
/* For the end-of-turn function: nothing is sent yet, and it is called again after the next news. */
void loop_prolong_turn(struct loop *loop);
void loop_pause(struct loop *loop);
void loop_resume(struct loop *loop);

/* A function that runs within a turn, once for each time that it is set. */
struct task *task_new(struct loop *loop, loop_fn *run, void *context);
/* Accepts NULL, and a task may free itself. */
void task_free(struct task *task);
/* Runs it before returning, unless the loop is paused. */
void task_run(struct task *task);
/* Replaces the time that was set. With no delay, it runs in the next turn. */
void task_after(struct task *task, int64_t delay_ms);
/* Sets it for this boot time, unless it is set for an earlier one. */
void task_by(struct task *task, int64_t at_ms);
void task_cancel(struct task *task);
/* Runs it when this turn's output may be sent. Such a task must do nothing but send. */
void task_after_turn(struct task *task);

#endif
