/* run_leases.c - the part of runs.h that ends a job in time: when it is asked to, or its lease runs
 * out. */
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "launcher/runs_internal.h"

enum {
    LONGEST_STOP_MS = 1000, /* well within the margin that a schedd adds to a lease */
    /* One that outlasts SIGKILL hangs in the kernel, as in a folder that does not answer. */
    LONGEST_DYING_MS = 5000,
    UNTETHERED_US = 100 * 1000, /* so that short jobs pay nothing for it */
};

int64_t run_deadline_ms(const struct run *run)
{
    int64_t lease_ends_ms = run->renewed_ms + run->lease_ms;

    if (run->killed_ms)
        return run->killed_ms + LONGEST_DYING_MS;
    return run->grace_ends_ms && run->grace_ends_ms < lease_ends_ms ? run->grace_ends_ms
                                                                    : lease_ends_ms;
}

void run_watch_deadline(const struct run *run)
{
    int64_t at_ms = run_deadline_ms(run);

    if (at_ms >= run->runs->alarm_ms)
        return;
    run->runs->alarm_ms = at_ms;
    xp_set_alarm(event_get_fd(run->runs->alarm), at_ms);
}

/* A launcher that stayed stopped would let its jobs outlive their leases. */
void runs_keep_vigil(struct runs *runs)
{
    struct timeval pause = xp_timeval(LONGEST_STOP_MS);

    if (TAILQ_EMPTY(&runs->in_phase[ALIVE]) || evtimer_pending(runs->vigil, NULL))
        return;
    waker_set(&runs->waker, LONGEST_STOP_MS);
    evtimer_add(runs->vigil, &pause);
}

void runs_end_vigil(struct runs *runs)
{
    waker_stop(&runs->waker);
}

/* Only a job's first process dies with the launcher, and no daemon may be left to kill the rest. */
static void tether_long_runs(struct runs *runs)
{
    int64_t latest_us = xp_boot_us() - UNTETHERED_US;

    for (struct run *run = TAILQ_FIRST(&runs->in_phase[ALIVE]); run; run = TAILQ_NEXT(run, link)) {
        if (!run->tether && run->spawned_us <= latest_us &&
            !(run->tether = tether_tie(&runs->tethers, run->pid)))
            return;
    }
}

static void on_vigil(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *runs)
{
    tether_long_runs(runs);
    runs_keep_vigil(runs);
}

static bool is_yet_to_exec(const struct run *run)
{
    return run->report &&
           poll(&(struct pollfd){ .fd = event_get_fd(run->report), .events = POLLIN }, 1, 0) == 0;
}

static bool has_exited(const struct run *run)
{
    siginfo_t exited = { 0 };

    waitid(P_PID, run->pid, &exited, WEXITED | WNOHANG | WNOWAIT);
    return exited.si_pid;
}

/* A job that has already exited keeps its own outcome. One that has yet to start gets no signal of
 * its choice: before Linux 5.16, a core dump kills all who share the memory, as the launcher may.
 */
static void interrupt(struct run *run, int number, enum obstacle cause)
{
    if (!has_exited(run) && run->outcome.kind == OUTCOME_EXITED) /* nothing else has decided it */
        run->outcome = (struct outcome){ .kind = OUTCOME_INTERRUPTED, .obstacle = cause };
    if (is_yet_to_exec(run))
        number = SIGKILL;
    if (kill(-run->pid, number) < 0) /* it has not made its group yet */
        kill(run->pid, number);
    if (run->suspended)
        family_signal(&run->family, SIGCONT);
    run->suspended = 0;
}

/* If SIGKILL has reached it, it will run no more of its program, so its slot and its job need not
 * wait, and it is now a stray. One that has become another user, as by sudo, may be running on. */
static void write_off(struct run *run)
{
    if ((run->is_out_of_reach = kill(run->pid, SIGKILL) < 0)) {
        xp_log("may not kill process %d; waiting for it to end", (int)run->pid);
        return;
    }
    xp_log("process %d does not die; going on without it", (int)run->pid);
    family_signal(&run->family, SIGKILL);
    run_abandon(run);
    raise(SIGCHLD); /* for the sweep that follows any end */
}

static void on_alarm(evutil_socket_t fd, short what XP_UNUSED, void *context)
{
    struct runs *runs = context;
    int64_t now_ms = xp_boot_ms();
    uint64_t expirations;

    if (read(fd, &expirations, sizeof expirations) < 0)
        return;
    runs->alarm_ms = INT64_MAX;
    for (struct run *next = TAILQ_FIRST(&runs->in_phase[ALIVE]); next;) {
        struct run *run = next;

        next = TAILQ_NEXT(run, link);
        if (run->killed_ms && run_deadline_ms(run) <= now_ms) {
            if (!has_exited(run) && !run->is_out_of_reach)
                write_off(run);
            continue;
        }
        if (run_deadline_ms(run) <= now_ms) {
            xp_log("killing process %d: %s", (int)run->pid,
                   run->grace_ends_ms ? "it did not end when asked" : "its lease ran out");
            run->killed_ms = now_ms;
            interrupt(run, SIGKILL, OBSTACLE_NONE);
        }
        run_watch_deadline(run);
    }
}

void run_ask_to_end(struct run *run, int signal, int64_t grace_ms, enum obstacle cause)
{
    int64_t ends_ms = xp_boot_ms() + (grace_ms < 0 ? run->grace_ms : grace_ms);

    if (run->phase != ALIVE)
        return;
    if (!run->grace_ends_ms)
        interrupt(run, signal ? signal : run->end_signal, cause);
    if (!run->grace_ends_ms || ends_ms < run->grace_ends_ms)
        run->grace_ends_ms = ends_ms;
    run_watch_deadline(run);
}

void runs_end(struct runs *runs, int64_t token, int signal, int64_t grace_ms, enum obstacle cause)
{
    struct run *run = runs_find(runs, token);

    if (run)
        run_ask_to_end(run, signal, grace_ms, cause);
}

void runs_end_all(struct runs *runs)
{
    for (struct run *run = TAILQ_FIRST(&runs->in_phase[ALIVE]); run; run = TAILQ_NEXT(run, link))
        run_ask_to_end(run, 0, -1, OBSTACLE_NONE);
}

void runs_renew(struct runs *runs, const char *holder, int64_t renewed_ms)
{
    for (struct run *run = TAILQ_FIRST(&runs->in_phase[ALIVE]); run; run = TAILQ_NEXT(run, link)) {
        if (strcmp(run->holder, holder) == 0 && renewed_ms > run->renewed_ms)
            run->renewed_ms = renewed_ms;
    }
}

void runs_keep_time(struct runs *runs, int alarm_fd)
{
    runs->alarm = event_new(runs->base, alarm_fd, EV_READ | EV_PERSIST, on_alarm, runs);
    runs->alarm_ms = INT64_MAX;
    runs->vigil = evtimer_new(runs->base, on_vigil, runs);
    event_add(runs->alarm, NULL);
}
