#include "launcher/runs.h"

#include <errno.h>
#include <poll.h>
#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/tethers.h"
#include "base/waker.h"
#include "launcher/disk.h"
#include "launcher/family.h"
#include "launcher/scratch.h"
#include "launcher/spawn.h"

enum {
    FORK_PAUSE_MS = 1000,
    LONGEST_STOP_MS = 1000, /* well within the margin that a schedd adds to a lease */
    /* One that outlasts SIGKILL hangs in the kernel, as in a folder that does not answer. */
    LONGEST_DYING_MS = 5000,
    UNTETHERED_US = 100 * 1000, /* so that short jobs pay nothing for it */
};

enum phase { POSTPONED, PREPARED, ALIVE, SETTLING, CLEANING, REPORTED, PHASE_COUNT };

struct run {
    struct runs *runs;
    TAILQ_ENTRY(run) link;
    enum phase phase;
    int64_t token;
    void *note;
    size_t note_size;
    char *job_ad;

    pid_t pid; /* of the job, and then of what deletes its files */
    char *scratch;
    struct spare *spare; /* if that is one */
    bool is_sandbox;     /* the folder outlasts the job, until the run is forgotten */
    bool is_forgotten;
    struct event *report; /* until it is known whether the program started */
    int64_t spawned_us;
    int64_t started_wall_ms; /* 0 until it has */
    char *failure;
    struct outcome outcome;

    struct family family;
    struct tether *tether; /* or NULL */
    bool awaits_disk_count;
    int suspended;              /* how many of its processes are */
    int64_t suspension_wall_ms; /* when that last changed, or 0 */

    char *holder;
    int64_t renewed_ms;
    int64_t lease_ms;
    int end_signal;
    int64_t grace_ms;
    int64_t grace_ends_ms; /* 0 until it is asked to end */
    int64_t killed_ms;     /* 0 until its time is up */
    bool is_out_of_reach;
};

struct runs {
    struct event_base *base;
    const struct powers *powers;
    struct cgroups *cgroups;
    struct spares *spares;
    struct ushers *ushers;
    struct peer *startd;
    TAILQ_HEAD(, run) in_phase[PHASE_COUNT];
    void *by_token;
    void *by_pid;
    /* Unlike libevent's timers, this one counts the time that the host was asleep. */
    struct event *alarm;
    int64_t alarm_ms;
    struct waker waker;
    struct event *vigil;
    struct tethers tethers;
    /* One folder is measured at a time, which spares the disk. */
    struct disk_count disk_count;
    int64_t counted_token;
};

static int compare_tokens(const void *a, const void *b)
{
    const struct run *left = a;
    const struct run *right = b;

    return (left->token > right->token) - (left->token < right->token);
}

static int compare_pids(const void *a, const void *b)
{
    return ((const struct run *)a)->pid - ((const struct run *)b)->pid;
}

static struct run *find_token(const struct runs *runs, int64_t token)
{
    struct run **found = tfind(&(struct run){ .token = token }, &runs->by_token, compare_tokens);

    return found ? *found : NULL;
}

static struct run *find_pid(const struct runs *runs, pid_t pid)
{
    struct run **found = tfind(&(struct run){ .pid = pid }, &runs->by_pid, compare_pids);

    return found ? *found : NULL;
}

static void enter_phase(struct run *run, enum phase phase)
{
    TAILQ_REMOVE(&run->runs->in_phase[run->phase], run, link);
    run->phase = phase;
    TAILQ_INSERT_TAIL(&run->runs->in_phase[phase], run, link);
}

/* Reports */

static struct frame_buffer *begin_report(const struct run *run, int type)
{
    struct frame_buffer *out = peer_begin(run->runs->startd, type);

    frame_put_int(out, run->token);
    return out;
}

static void report_start(const struct run *run)
{
    if (run->runs->startd && run->started_wall_ms)
        frame_put_int(begin_report(run, LAUNCH_STARTED), run->started_wall_ms);
}

static void report_suspension(const struct run *run)
{
    struct frame_buffer *out;

    if (!run->runs->startd || !run->suspension_wall_ms)
        return;
    out = begin_report(run, LAUNCH_SUSPENDED);
    frame_put_int(out, run->suspended);
    frame_put_int(out, run->suspension_wall_ms);
}

static void report_end(const struct run *run)
{
    if (run->runs->startd && run->phase == REPORTED)
        outcome_put(begin_report(run, LAUNCH_ENDED), &run->outcome);
}

static void report_all(const struct run *run)
{
    struct frame_buffer *out = begin_report(run, LAUNCH_KNOWN);

    frame_put_bytes(out, run->note, run->note_size);
    frame_put_string(out, run->job_ad);
    report_start(run);
    report_suspension(run);
    report_end(run);
}

void runs_report_to(struct runs *runs, struct peer *startd)
{
    struct run *unspawned;

    runs->startd = startd;
    while ((unspawned = TAILQ_FIRST(&runs->in_phase[PREPARED]))) {
        unspawned->outcome.kind = OUTCOME_INTERRUPTED;
        enter_phase(unspawned, REPORTED);
    }
    if (!startd)
        return;
    for (int phase = PHASE_COUNT - 1; phase >= 0; phase--) {
        for (struct run *run = TAILQ_FIRST(&runs->in_phase[phase]); run;
             run = TAILQ_NEXT(run, link)) {
            if (!run->is_forgotten)
                report_all(run);
        }
    }
    peer_begin(startd, LAUNCH_LISTED);
}

/* Leases and ending */

static int64_t deadline_ms(const struct run *run)
{
    int64_t lease_ends_ms = run->renewed_ms + run->lease_ms;

    if (run->killed_ms)
        return run->killed_ms + LONGEST_DYING_MS;
    return run->grace_ends_ms && run->grace_ends_ms < lease_ends_ms ? run->grace_ends_ms
                                                                    : lease_ends_ms;
}

static void watch_deadline(const struct run *run)
{
    int64_t at_ms = deadline_ms(run);

    if (at_ms >= run->runs->alarm_ms)
        return;
    run->runs->alarm_ms = at_ms;
    xp_set_alarm(event_get_fd(run->runs->alarm), at_ms);
}

/* A launcher that stayed stopped would let its jobs outlive their leases. */
static void keep_vigil(struct runs *runs)
{
    struct timeval pause = xp_timeval(LONGEST_STOP_MS);

    if (TAILQ_EMPTY(&runs->in_phase[ALIVE]) || evtimer_pending(runs->vigil, NULL))
        return;
    waker_set(&runs->waker, LONGEST_STOP_MS);
    evtimer_add(runs->vigil, &pause);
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
    keep_vigil(runs);
}

static void close_report(struct run *run)
{
    int fd = event_get_fd(run->report);

    event_free(run->report);
    run->report = NULL;
    close(fd);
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

static void end_process(struct run *run, int status, const struct rusage *usage);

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
    run->outcome.kind = OUTCOME_INTERRUPTED;
    if (run->report)
        close_report(run);
    tdelete(run, &run->runs->by_pid, compare_pids);
    end_process(run, 0, &(struct rusage){ 0 });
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
        if (run->killed_ms && deadline_ms(run) <= now_ms) {
            if (!has_exited(run) && !run->is_out_of_reach)
                write_off(run);
            continue;
        }
        if (deadline_ms(run) <= now_ms) {
            xp_log("killing process %d: %s", (int)run->pid,
                   run->grace_ends_ms ? "it did not end when asked" : "its lease ran out");
            run->killed_ms = now_ms;
            interrupt(run, SIGKILL, OBSTACLE_NONE);
        }
        watch_deadline(run);
    }
}

static void ask_to_end(struct run *run, int signal, int64_t grace_ms, enum obstacle cause)
{
    int64_t ends_ms = xp_boot_ms() + (grace_ms < 0 ? run->grace_ms : grace_ms);

    if (run->phase != ALIVE)
        return;
    if (!run->grace_ends_ms)
        interrupt(run, signal ? signal : run->end_signal, cause);
    if (!run->grace_ends_ms || ends_ms < run->grace_ends_ms)
        run->grace_ends_ms = ends_ms;
    watch_deadline(run);
}

void runs_end(struct runs *runs, int64_t token, int signal, int64_t grace_ms, enum obstacle cause)
{
    struct run *run = find_token(runs, token);

    if (run)
        ask_to_end(run, signal, grace_ms, cause);
}

void runs_end_all(struct runs *runs)
{
    for (struct run *run = TAILQ_FIRST(&runs->in_phase[ALIVE]); run; run = TAILQ_NEXT(run, link))
        ask_to_end(run, 0, -1, OBSTACLE_NONE);
}

void runs_renew(struct runs *runs, const char *holder, int64_t renewed_ms)
{
    for (struct run *run = TAILQ_FIRST(&runs->in_phase[ALIVE]); run; run = TAILQ_NEXT(run, link)) {
        if (strcmp(run->holder, holder) == 0 && renewed_ms > run->renewed_ms)
            run->renewed_ms = renewed_ms;
    }
}

/* While it runs */

static struct run *find_running(const struct runs *runs, int64_t token)
{
    struct run *run = find_token(runs, token);

    return run && run->phase == ALIVE && run->started_wall_ms ? run : NULL;
}

void runs_suspend(struct runs *runs, int64_t token, bool is_suspended)
{
    struct run *run = find_running(runs, token);
    int count;

    if (!run || run->outcome.kind == OUTCOME_INTERRUPTED || is_suspended == (run->suspended > 0))
        return;
    count = family_signal(&run->family, is_suspended ? SIGSTOP : SIGCONT);
    run->suspended = is_suspended ? count : 0;
    run->suspension_wall_ms = xp_wall_ms();
    report_suspension(run);
}

/* In turn by their tokens, so that none waits for ever. */
static void count_next_disk(struct runs *runs)
{
    struct run *next = NULL;

    if (runs->disk_count.pid)
        return;
    for (struct run *run = TAILQ_FIRST(&runs->in_phase[ALIVE]); run; run = TAILQ_NEXT(run, link)) {
        if (run->awaits_disk_count &&
            (!next || (next->token <= runs->counted_token && run->token > runs->counted_token)))
            next = run;
    }
    if (!next)
        return;
    next->awaits_disk_count = false;
    runs->counted_token = next->token;
    disk_count_begin(&runs->disk_count, next->scratch);
}

static void end_disk_count(struct runs *runs)
{
    struct run *run = find_running(runs, runs->counted_token);
    int64_t disk_kib = disk_count_end(&runs->disk_count);

    if (run && disk_kib > 0)
        run->family.usage.disk_kib = disk_kib;
    count_next_disk(runs);
}

static enum obstacle memory_lacked(const struct run *run)
{
    return cgroup_met_limit(run->family.cgroup) ? OBSTACLE_MEMORY : OBSTACLE_HOST_MEMORY;
}

/* A job that has lost any process for want of memory cannot be trusted to give the right result. */
void runs_measure(struct runs *runs, int64_t token, int64_t limit_kib, bool with_disk)
{
    struct run *run = find_running(runs, token);

    if (!run)
        return;
    family_measure(&run->family, limit_kib);
    usage_put(begin_report(run, LAUNCH_USAGE), &run->family.usage);
    if (cgroup_ran_out(run->family.cgroup))
        ask_to_end(run, SIGKILL, 0, memory_lacked(run));
    run->awaits_disk_count |= with_disk;
    if (with_disk)
        count_next_disk(runs);
}

/* From spawn to forget */

static void note_failure(struct run *run, enum obstacle obstacle, const char *what,
                         const char *path)
{
    int code = errno;
    struct xp_error err;

    xp_fail_errno(&err, "%s %s", what, path);
    run->failure = xp_strdup(err.text);
    run->outcome = (struct outcome){
        .kind = OUTCOME_UNRUNNABLE,
        .code = code,
        .obstacle = obstacle,
        .reason = run->failure,
    };
}

static void on_spawn_report(evutil_socket_t fd, short what XP_UNUSED, void *context)
{
    struct run *run = context;
    struct spawn_failure failure;

    if (read(fd, &failure, sizeof failure) == sizeof failure) {
        errno = failure.code;
        note_failure(run, failure.obstacle, failure.what, failure.path);
    } else {
        run->started_wall_ms = xp_wall_ms();
    }
    report_start(run);
    close_report(run);
}

static struct run *add_run(struct runs *runs, const struct launch_request *request)
{
    struct run *run = xp_alloc(sizeof *run);

    *run = (struct run){
        .runs = runs,
        .phase = PREPARED,
        .token = request->token,
        .note = memcpy(xp_alloc(request->note_size), request->note, request->note_size),
        .note_size = request->note_size,
        .job_ad = xp_strdup(request->job_ad),
        .scratch = xp_strdup(request->scratch),
        .spare = spares_lend(runs->spares, request),
        .holder = xp_strdup(request->holder),
        .lease_ms = request->lease_ms,
        .end_signal = request->end_signal,
        .grace_ms = request->grace_ms,
    };
    TAILQ_INSERT_TAIL(&runs->in_phase[PREPARED], run, link);
    if (!tsearch(run, &runs->by_token, compare_tokens))
        abort();
    return run;
}

static void on_pause_over(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    enter_phase(context, REPORTED);
    report_end(context);
}

/* It is no fault of the job, which goes back after a pause that keeps the claim from spinning. */
static void postpone(struct run *run, const char *why)
{
    struct timeval pause = xp_timeval(FORK_PAUSE_MS);

    xp_log("cannot start another process: %s", why);
    cgroup_free(run->family.cgroup);
    run->outcome.kind = OUTCOME_INTERRUPTED;
    enter_phase(run, POSTPONED);
    event_base_once(run->runs->base, -1, EV_TIMEOUT, on_pause_over, run, &pause);
}

static bool is_allowed(const struct runs *runs, const struct launch_request *request)
{
    return powers_allow(runs->powers, request->uid) &&
           scratch_is_path(request->scratch, runs->powers);
}

int runs_prepare(struct runs *runs, const struct launch_request *request)
{
    struct run *run;

    if (find_token(runs, request->token) || !is_allowed(runs, request))
        return -1;
    run = add_run(runs, request);
    run->is_sandbox = true;
    if (!run->spare && descriptors_are_short()) {
        postpone(run, strerror(EMFILE));
        return 0;
    }
    if (run->spare || scratch_make(request, runs->powers) == 0) {
        begin_report(run, LAUNCH_PREPARED);
        return 0;
    }
    note_failure(run, OBSTACLE_DIRECTORY, "cannot make the scratch directory", request->scratch);
    enter_phase(run, REPORTED);
    report_end(run);
    return 0;
}

static bool is_head(pid_t pid, void *runs)
{
    return runs_own(runs, pid);
}

int runs_spawn(struct runs *runs, const struct launch_request *request)
{
    struct run *run = find_token(runs, request->token);
    int report_fd;

    if ((run && run->phase != PREPARED) || !is_allowed(runs, request))
        return -1;
    if (!run)
        run = add_run(runs, request);
    enter_phase(run, ALIVE);
    keep_vigil(runs);
    run->renewed_ms = request->renewed_ms;
    run->spawned_us = xp_boot_us();
    if (deadline_ms(run) <= run->spawned_us / 1000) { /* it may be running elsewhere by now */
        postpone(run, "its lease ran out while the request waited");
        return 0;
    }
    if (request->cpus > 0 && descriptors_are_short()) { /* its limits could not be set */
        postpone(run, strerror(EMFILE));
        return 0;
    }
    run->family = (struct family){ .uid = request->uid, .is_head = is_head, .context = runs };
    if (request->cpus > 0)
        run->family.cgroup =
            cgroup_new(runs->cgroups, run->token, request->cpus, request->memory_kib);
    run->pid = spawn_job(runs->ushers, request, runs->powers, run->is_sandbox || run->spare,
                         run->family.cgroup, &report_fd);
    run->family.head = run->pid;
    if (run->pid < 0) {
        postpone(run, strerror(errno));
        return 0;
    }
    if (!tsearch(run, &runs->by_pid, compare_pids))
        abort();
    run->report = event_new(runs->base, report_fd, EV_READ, on_spawn_report, run);
    event_add(run->report, NULL);
    watch_deadline(run);
    return 0;
}

static void run_free(struct run *run)
{
    TAILQ_REMOVE(&run->runs->in_phase[run->phase], run, link);
    free(run->note);
    free(run->job_ad);
    free(run->failure);
    free(run->scratch);
    free(run->holder);
    free(run);
}

static void end_cleaning(struct run *run)
{
    if (run->is_forgotten) {
        run_free(run);
        return;
    }
    enter_phase(run, REPORTED);
    report_end(run);
}

/* As scratch_delete(). */
static pid_t give_up_folder(struct run *run)
{
    struct spare *spare = run->spare;

    run->spare = NULL;
    if (run->is_sandbox && !run->started_wall_ms) /* an agent may still be filling it */
        spare_write_off(spare);
    else if (spare_take_back(spare))
        return 0;
    return scratch_delete(run->scratch);
}

static void clean(struct run *run)
{
    enter_phase(run, CLEANING);
    run->pid = run->is_sandbox && !run->is_forgotten ? 0 : give_up_folder(run);
    if (!run->pid)
        end_cleaning(run);
    else if (!tsearch(run, &run->runs->by_pid, compare_pids))
        abort();
}

static void conclude(struct run *run, int status, const struct rusage *usage)
{
    const struct usage *measured = &run->family.usage;
    struct outcome *outcome = &run->outcome;

    if (outcome->kind == OUTCOME_EXITED && cgroup_ran_out(run->family.cgroup)) {
        *outcome = (struct outcome){ .kind = OUTCOME_INTERRUPTED, .obstacle = memory_lacked(run) };
    } else if (outcome->kind == OUTCOME_EXITED) {
        outcome->kind = WIFEXITED(status) ? OUTCOME_EXITED : OUTCOME_SIGNALLED;
        outcome->code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    }
    outcome->ended_wall_ms = xp_wall_ms();
    outcome->run_us = xp_boot_us() - run->spawned_us;
    outcome->user_cpu_us = MAX(xp_timeval_us(usage->ru_utime), measured->user_cpu_us);
    outcome->system_cpu_us = MAX(xp_timeval_us(usage->ru_stime), measured->system_cpu_us);
    outcome->peak_memory_kib = family_peak_kib(&run->family, usage);
}

static void end_process(struct run *run, int status, const struct rusage *usage)
{
    conclude(run, status, usage);
    cgroup_kill(run->family.cgroup);
    tether_give_back(run->tether);
    enter_phase(run, SETTLING);
}

void runs_reaped(struct runs *runs, pid_t pid, int status, const struct rusage *usage)
{
    struct run *run = find_pid(runs, pid);

    if (pid == runs->disk_count.pid)
        end_disk_count(runs);
    if (!run)
        return;
    tdelete(run, &runs->by_pid, compare_pids);
    if (run->phase == CLEANING) {
        end_cleaning(run);
        return;
    }
    if (run->report)
        on_spawn_report(event_get_fd(run->report), EV_READ, run);
    end_process(run, status, usage);
}

void runs_settle(struct runs *runs)
{
    for (struct run *next = TAILQ_FIRST(&runs->in_phase[SETTLING]); next;) {
        struct run *run = next;

        next = TAILQ_NEXT(run, link);
        cgroup_free(run->family.cgroup);
        clean(run);
    }
}

void runs_forget(struct runs *runs, int64_t token)
{
    struct run *run = find_token(runs, token);

    if (!run || (run->phase != REPORTED && run->phase != PREPARED))
        return;
    tdelete(run, &runs->by_token, compare_tokens);
    run->is_forgotten = true;
    if (run->is_sandbox || run->spare)
        clean(run);
    else
        run_free(run);
}

bool runs_own(const struct runs *runs, pid_t pid)
{
    return find_pid(runs, pid) ||
           (pid == runs->disk_count.pid && find_running(runs, runs->counted_token));
}

void runs_add_children(const struct runs *runs, struct pids *children)
{
    ushers_add_children(runs->ushers, children);
}

bool runs_any_alive(const struct runs *runs)
{
    return !TAILQ_EMPTY(&runs->in_phase[ALIVE]) || !TAILQ_EMPTY(&runs->in_phase[SETTLING]) ||
           !TAILQ_EMPTY(&runs->in_phase[CLEANING]);
}

struct runs *runs_new(struct event_base *base, const struct powers *powers, struct cgroups *cgroups,
                      struct spares *spares, struct xp_error *err)
{
    int alarm_fd = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK);
    struct runs *runs;

    if (alarm_fd < 0) {
        xp_fail_errno(err, "cannot make the timer for leases");
        return NULL;
    }
    runs = xp_alloc(sizeof *runs);
    runs->base = base;
    runs->powers = powers;
    runs->cgroups = cgroups;
    runs->spares = spares;
    runs->ushers = spawn_new_ushers();
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        TAILQ_INIT(&runs->in_phase[phase]);
    runs->alarm = event_new(base, alarm_fd, EV_READ | EV_PERSIST, on_alarm, runs);
    runs->alarm_ms = INT64_MAX;
    runs->vigil = evtimer_new(base, on_vigil, runs);
    event_add(runs->alarm, NULL);
    return runs;
}
