#include "simulation/os/process.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/waker.h"
#include "simulation/chance.h"
#include "simulation/os/descriptor.h"
#include "simulation/os/fiber.h"
#include "simulation/story.h"
#include "simulation/tally.h"

enum { MOST_STEPS = 2000000, BETWEEN_RINGS_US = 300000 };

struct process *self;
GPtrArray *processes;

struct ambush {
    const struct program *program;
    struct trap trap;
};

static GQueue ambushes;

static void end(struct process *process, int status);

/* Running */

static void live(void)
{
    if (self->prologue)
        self->prologue(self->context);
    process_exit(self->program->main((int)g_strv_length(self->arguments), self->arguments));
}

static int64_t scheduling_delay_us(void)
{
    return chance_one_in(50) ? chance_between(200, 3000) : chance_between(10, 120);
}

void process_ambush(const struct program *program, struct trap trap)
{
    g_queue_push_tail(&ambushes,
                      g_memdup2(&(struct ambush){ program, trap }, sizeof(struct ambush)));
}

static struct trap take_ambush(const struct program *program)
{
    for (GList *each = ambushes.head; each; each = each->next) {
        const struct ambush *ambush = each->data;

        if (ambush->program == program) {
            g_queue_delete_link(&ambushes, each);
            return ambush->trap;
        }
    }
    return (struct trap){ 0 };
}

struct process *process_start(const struct program *program, struct host *host)
{
    static char *const nothing[] = { NULL };
    static pid_t last_pid = 1;
    struct process *process = g_new(struct process, 1);

    *process = (struct process){
        .program = program,
        .host = host,
        .parent = self,
        .pid = ++last_pid,
        .session = self ? self->session : 0,
        .group = self ? self->group : 0,
        .uid = self ? self->uid : 0,
        .arguments = (char **)nothing,
        .environment = self ? self->environment : environ,
        .trap = take_ambush(program),
        .wake_us = world_now_us + scheduling_delay_us(),
        .fiber = fiber_new(live),
        .variables = program_new_variables(program),
    };
    if (story_is_told || !host)
        g_snprintf(process->name, sizeof process->name, "%s%s%s[%d]", host ? host->name : "",
                   host ? "/" : "", program->name, process->pid);
    if (!processes)
        processes = g_ptr_array_new();
    g_ptr_array_add(processes, process);
    return process;
}

/* The simulated system has poll(), and no epoll. */
void process_set_command(struct process *process, char *const *arguments, char *const *environment)
{
    if (arguments)
        process->arguments = g_strdupv((char **)arguments);
    if (environment)
        process->environment =
            g_environ_setenv(g_strdupv((char **)environment), "EVENT_NOEPOLL", "1", TRUE);
}

struct process *process_of(pid_t pid)
{
    for (guint i = 0; i < processes->len; i++) {
        if (((struct process *)processes->pdata[i])->pid == pid)
            return processes->pdata[i];
    }
    return NULL;
}

struct process *process_by_chance(const struct program *program, const struct host *near)
{
    struct process *chosen = NULL;
    int weights = 0;

    for (guint i = 0; i < processes->len; i++) {
        struct process *process = processes->pdata[i];
        int weight = process->host == near ? 4 : 1;

        if (process->program == program && !process->has_ended &&
            chance_below(weights += weight) < weight)
            chosen = process;
    }
    return chosen;
}

static int64_t next_step_us(const struct process *process)
{
    int64_t at_us = MAX(process->wake_us, process->stopped_until_us);

    if (process->has_ended)
        return NEVER;
    return process->host ? MAX(at_us, process->host->frozen_until_us) : at_us;
}

static struct process *take_next(void)
{
    struct process *first = NULL;
    int64_t first_us = NEVER;

    for (guint i = 0; i < processes->len; i++) {
        int64_t at_us = next_step_us(processes->pdata[i]);

        if (at_us < first_us) {
            first = processes->pdata[i];
            first_us = at_us;
        }
    }
    if (!first)
        story_fail("every process waits for ever");
    world_now_us = MAX(world_now_us, first_us);
    return first;
}

static void step(struct process *process)
{
    char **own_environment = environ;

    story_digest_add(world_now_us << 12 ^ process->pid);
    program_load_variables(process->program, process->variables);
    environ = process->environment;
    self = process;
    fiber_resume(process->fiber);
    self = NULL;
    environ = own_environment;
    if (process->has_ended)
        fiber_free(process->fiber);
    TALLY("World: steps of processes");
}

void processes_run_until_end_of(const struct process *last)
{
    for (int steps = 0; !last->has_ended; steps++) {
        if (steps == MOST_STEPS)
            story_fail("the pool spins, or never comes to rest");
        step(take_next());
    }
}

/* Waiting */

static uint64_t signal_bit(int number)
{
    return UINT64_C(1) << (number - 1);
}

static void run_handlers(void)
{
    for (int number = 1; self->pending_signals & ~self->blocked_signals; number++) {
        if (self->pending_signals & ~self->blocked_signals & signal_bit(number)) {
            self->pending_signals &= ~signal_bit(number);
            self->handlers[number](number);
        }
    }
}

void process_wait(int64_t until_us)
{
    int code = errno;

    self->wake_us = until_us == NEVER ? NEVER : MAX(until_us, world_now_us) + scheduling_delay_us();
    fiber_yield(self->fiber);
    run_handlers();
    errno = code;
}

void process_sleep(int64_t span_us)
{
    int64_t until_us = world_now_us + span_us;

    do
        process_wait(until_us);
    while (world_now_us < until_us);
}

void process_wake(struct process *process, int64_t at_us)
{
    if (process && at_us < process->wake_us)
        process->wake_us = MIN(process->wake_us, MAX(at_us, world_now_us) + scheduling_delay_us());
}

void process_stop(struct process *process, int64_t until_us)
{
    for (int i = 0; process->first_ring_us && i < WAKER_RINGS; i++) {
        int64_t ring_us =
            host_time_of(process->host, process->first_ring_us + i * BETWEEN_RINGS_US);

        if (ring_us > world_now_us && ring_us < until_us) {
            until_us = ring_us;
            TALLY("Stall: a process had the kernel continue it");
        }
    }
    process->stopped_until_us = until_us;
}

void process_pass(enum point point)
{
    struct trap trap = self->trap;

    if (!trap.spring || trap.point != point || self->trap.passes_left-- > 0)
        return;
    self->trap.spring = NULL;
    trap.spring(trap.context);
    process_wait(world_now_us);
}

/* Ending */

static struct process *guardian_of_orphans(const struct process *process)
{
    struct process *above = process->parent;

    while (above && (!above->adopts_orphans || above->has_ended))
        above = above->parent;
    return above;
}

static void tell_parent(struct process *process)
{
    if (!process->parent) {
        process_reap(process);
        return;
    }
    if (process->parent->blocked_signals & signal_bit(SIGCHLD))
        process->parent->pending_signals |= signal_bit(SIGCHLD);
    process_wake(process->parent, world_now_us);
}

static struct process *first_child(const struct process *parent)
{
    for (guint i = 0; i < processes->len; i++) {
        if (((struct process *)processes->pdata[i])->parent == parent)
            return processes->pdata[i];
    }
    return NULL;
}

static void give_away_children(const struct process *process)
{
    for (struct process *child; (child = first_child(process));) {
        child->parent = guardian_of_orphans(process);
        if (child->has_ended)
            tell_parent(child);
        else if (child->signal_at_parents_end)
            process_signal(child, child->signal_at_parents_end);
    }
}

/* Its memory stays, since a seed's process is short-lived, and others may still point to it. */
static void end(struct process *process, int status)
{
    if (process->has_ended)
        return;
    process->has_ended = true;
    process->status = status;
    if (process->on_end)
        process->on_end(process);
    descriptors_close_all(process);
    give_away_children(process);
    tell_parent(process);
    if (process != self)
        fiber_free(process->fiber);
}

void process_exit(int code)
{
    if (self->program->is_real)
        story("exits with %d", code);
    end(self, W_EXITCODE(code & UINT8_MAX, 0));
    fiber_yield(self->fiber);
    g_assert_not_reached();
}

void process_signal(struct process *process, int number)
{
    if (process->has_ended || number == 0)
        return;
    if (number == SIGSTOP || number == SIGCONT) {
        process_stop(process, number == SIGSTOP ? NEVER : 0);
        return;
    }
    process->was_signalled = true;
    if (number != SIGKILL && process->handlers[number] == SIG_IGN)
        return;
    if (number == SIGKILL ||
        (!process->handlers[number] && !(process->blocked_signals & signal_bit(number)))) {
        if (process->program->is_real)
            story("%s dies of signal %d", process->name, number);
        end(process, W_EXITCODE(0, number));
        return;
    }
    process->pending_signals |= signal_bit(number);
    process_wake(process, world_now_us);
}

static bool descends_from(const struct process *process, const struct process *ancestor)
{
    return process->parent &&
           (process->parent == ancestor || descends_from(process->parent, ancestor));
}

void process_kill_descendants(const struct process *process)
{
    g_autoptr(GPtrArray) doomed = g_ptr_array_new();

    for (guint i = 0; i < processes->len; i++) {
        if (descends_from(processes->pdata[i], process))
            g_ptr_array_add(doomed, processes->pdata[i]);
    }
    for (guint i = 0; i < doomed->len; i++)
        process_signal(doomed->pdata[i], SIGKILL);
}

struct process *process_ended_child(const struct process *parent, pid_t pid)
{
    for (guint i = 0; i < processes->len; i++) {
        struct process *child = processes->pdata[i];

        if (child->parent == parent && child->has_ended && (pid == -1 || child->pid == pid))
            return child;
    }
    return NULL;
}

void process_reap(struct process *child)
{
    g_ptr_array_remove(processes, child);
}

int process_await(struct process *child)
{
    while (!child->has_ended)
        process_wait(NEVER);
    process_reap(child);
    return child->status;
}
