#include "wire/loop.h"

#include <glib.h>

#include "base/clock.h"
#include "base/error.h"

struct loop {
    struct event_base *base;
    struct event *turn_end;
    loop_fn *end_turn;
    void *context;
    bool paused;
    bool ending_turn;
    bool quitting;
    GQueue deferred;   /* tasks that fell due during a pause */
    GQueue after_turn; /* tasks that send */
};

struct task {
    struct loop *loop;
    loop_fn *run;
    void *context;
    struct event *timer;
    int64_t due_ms; /* INT64_MAX if the timer is not set */
    GQueue *queue;  /* the loop's queue that it is in, or NULL */
    GList link;
};

static void enqueue(struct task *task, GQueue *queue)
{
    if (task->queue)
        return;
    task->queue = queue;
    g_queue_push_tail_link(queue, &task->link);
}

static void dequeue(struct task *task)
{
    if (task->queue)
        g_queue_unlink(task->queue, &task->link);
    task->queue = NULL;
}

static void run_queue(GQueue *queue)
{
    struct task *task;

    while ((task = g_queue_peek_head(queue))) {
        dequeue(task);
        task->run(task->context);
    }
}

/* An event made active runs after those that already are, which make up the rest of the turn. */
static void need_turn_end(struct loop *loop)
{
    if (!loop->ending_turn)
        event_active(loop->turn_end, 0, 0);
}

static void on_turn_end(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    struct loop *loop = context;

    loop->ending_turn = true;
    if (loop->end_turn && !loop->paused)
        loop->end_turn(loop->context);
    if (!loop->paused)
        run_queue(&loop->after_turn);
    /* One more round of the loop writes out what this turn sent. */
    if (loop->quitting && !loop->paused) {
        loop_pause(loop);
        event_base_loopexit(loop->base, &(struct timeval){ .tv_usec = 1 });
    }
    loop->ending_turn = false;
}

struct loop *loop_new(void)
{
    struct loop *loop = g_new0(struct loop, 1);

    loop->base = event_base_new();
    if (!loop->base)
        g_error("cannot make an event loop");
    loop->turn_end = event_new(loop->base, -1, 0, on_turn_end, loop);
    return loop;
}

void loop_free(struct loop *loop)
{
    event_free(loop->turn_end);
    event_base_free(loop->base);
    g_free(loop);
}

struct event_base *loop_base(const struct loop *loop)
{
    return loop->base;
}

void loop_on_turn_end(struct loop *loop, loop_fn *end_turn, void *context)
{
    loop->end_turn = end_turn;
    loop->context = context;
}

void loop_run(struct loop *loop)
{
    need_turn_end(loop);
    event_base_loop(loop->base, EVLOOP_NO_EXIT_ON_EMPTY);
}

void loop_quit(struct loop *loop)
{
    loop->quitting = true;
    need_turn_end(loop);
}

void loop_pause(struct loop *loop)
{
    loop->paused = true;
}

void loop_resume(struct loop *loop)
{
    loop->paused = false;
    run_queue(&loop->after_turn);
    run_queue(&loop->deferred);
    need_turn_end(loop);
}

static void on_timer(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    struct task *task = context;

    task->due_ms = INT64_MAX;
    task_run(task);
}

struct task *task_new(struct loop *loop, loop_fn *run, void *context)
{
    struct task *task = g_new(struct task, 1);

    *task = (struct task){
        .loop = loop,
        .run = run,
        .context = context,
        .timer = evtimer_new(loop->base, on_timer, task),
        .due_ms = INT64_MAX,
        .link = { .data = task },
    };
    return task;
}

void task_free(struct task *task)
{
    if (!task)
        return;
    dequeue(task);
    event_free(task->timer);
    g_free(task);
}

void task_run(struct task *task)
{
    if (task->loop->paused) {
        enqueue(task, &task->loop->deferred);
        return;
    }
    need_turn_end(task->loop);
    task->run(task->context);
}

void task_after(struct task *task, int64_t delay_ms)
{
    struct timeval delay = xp_timeval(delay_ms);

    dequeue(task);
    task->due_ms = xp_boot_ms() + delay_ms;
    evtimer_add(task->timer, &delay);
}

void task_by(struct task *task, int64_t at_ms)
{
    if (at_ms < task->due_ms && !task->queue)
        task_after(task, at_ms - xp_boot_ms());
}

void task_cancel(struct task *task)
{
    dequeue(task);
    task->due_ms = INT64_MAX;
    evtimer_del(task->timer);
}

void task_after_turn(struct task *task)
{
    if (!task->queue)
        need_turn_end(task->loop);
    enqueue(task, &task->loop->after_turn);
}
