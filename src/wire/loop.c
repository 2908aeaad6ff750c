#include "wire/loop.h"

#include <glib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/order.h"

struct loop {
    struct event_base *base;
    struct event *turn_end;
    loop_fn *end_turn;
    void *context;
    bool paused;
    bool ending_turn;
    bool prolonged;
    bool quitting;
    /* Unlike libevent's timers, this one counts the time that the host was asleep, as leases do. */
    struct event *alarm;
    int64_t alarm_ms;
    GSequence *timed;  /* tasks, by when they are due */
    GQueue deferred;   /* tasks that fell due during a pause */
    GQueue after_turn; /* tasks that send */
};

struct task {
    struct loop *loop;
    loop_fn *run;
    void *context;
    GSequenceIter *place; /* among the timed ones */
    int64_t due_ms;       /* INT64_MAX if it has no place there */
    GQueue *queue;        /* the loop's queue that it is in, or NULL */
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
void loop_stir(struct loop *loop)
{
    if (!loop->ending_turn)
        event_active(loop->turn_end, 0, 0);
}

static void on_turn_end(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    struct loop *loop = context;

    loop->ending_turn = true;
    loop->prolonged = false;
    if (loop->end_turn && !loop->paused)
        loop->end_turn(loop->context);
    if (!loop->paused && !loop->prolonged)
        run_queue(&loop->after_turn);
    /* One more round of the loop writes out what this turn sent. */
    if (loop->quitting && !loop->paused) {
        loop_pause(loop);
        event_base_loopexit(loop->base, &(struct timeval){ .tv_usec = 1 });
    }
    loop->ending_turn = false;
}

static void unset_time(struct task *task)
{
    if (task->place)
        g_sequence_remove(g_steal_pointer(&task->place));
    task->due_ms = INT64_MAX;
}

static struct task *first_timed(const struct loop *loop)
{
    return g_sequence_is_empty(loop->timed)
               ? NULL
               : g_sequence_get(g_sequence_get_begin_iter(loop->timed));
}

static void set_alarm_by(struct loop *loop, int64_t at_ms)
{
    if (at_ms < loop->alarm_ms) {
        loop->alarm_ms = at_ms;
        xp_set_alarm(event_get_fd(loop->alarm), at_ms);
    }
}

/* A task that is set again while these run waits for the next turn. */
static void on_alarm(evutil_socket_t fd, short what XP_UNUSED, void *context)
{
    struct loop *loop = context;
    int64_t now_ms = xp_boot_ms();
    GQueue due = G_QUEUE_INIT;
    uint64_t expirations;
    struct task *task;

    if (read(fd, &expirations, sizeof expirations) < 0)
        return;
    loop->alarm_ms = INT64_MAX;
    while ((task = first_timed(loop)) && task->due_ms <= now_ms) {
        unset_time(task);
        enqueue(task, &due);
    }
    if (task)
        set_alarm_by(loop, task->due_ms);
    while ((task = g_queue_peek_head(&due))) {
        dequeue(task);
        task_run(task);
    }
}

struct loop *loop_new(void)
{
    struct loop *loop = g_new0(struct loop, 1);
    int alarm_fd = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK);

    loop->base = event_base_new();
    if (!loop->base || alarm_fd < 0)
        g_error("cannot make an event loop");
    loop->turn_end = event_new(loop->base, -1, 0, on_turn_end, loop);
    loop->alarm = event_new(loop->base, alarm_fd, EV_READ | EV_PERSIST, on_alarm, loop);
    loop->alarm_ms = INT64_MAX;
    loop->timed = g_sequence_new(NULL);
    event_add(loop->alarm, NULL);
    return loop;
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
    loop_stir(loop);
    event_base_loop(loop->base, EVLOOP_NO_EXIT_ON_EMPTY);
}

void loop_quit(struct loop *loop)
{
    loop->quitting = true;
    loop_stir(loop);
}

void loop_prolong_turn(struct loop *loop)
{
    loop->prolonged = true;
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
    loop_stir(loop);
}

struct task *task_new(struct loop *loop, loop_fn *run, void *context)
{
    struct task *task = g_new(struct task, 1);

    *task = (struct task){
        .loop = loop,
        .run = run,
        .context = context,
        .due_ms = INT64_MAX,
        .link = { .data = task },
    };
    return task;
}

void task_free(struct task *task)
{
    if (!task)
        return;
    task_cancel(task);
    g_free(task);
}

void task_run(struct task *task)
{
    if (task->loop->paused) {
        enqueue(task, &task->loop->deferred);
        return;
    }
    loop_stir(task->loop);
    task->run(task->context);
}

static int compare_due(const void *a, const void *b, void *context XP_UNUSED)
{
    int64_t left = ((const struct task *)a)->due_ms;
    int64_t right = ((const struct task *)b)->due_ms;

    return XP_ORDER(left, right);
}

void task_after(struct task *task, int64_t delay_ms)
{
    task_cancel(task);
    task_by(task, xp_boot_ms() + delay_ms);
}

void task_by(struct task *task, int64_t at_ms)
{
    if (at_ms >= task->due_ms || task->queue)
        return;
    unset_time(task);
    task->due_ms = at_ms;
    task->place = g_sequence_insert_sorted(task->loop->timed, task, compare_due, NULL);
    set_alarm_by(task->loop, at_ms);
}

void task_cancel(struct task *task)
{
    dequeue(task);
    unset_time(task);
}

void task_after_turn(struct task *task)
{
    if (!task->queue)
        loop_stir(task->loop);
    enqueue(task, &task->loop->after_turn);
}
