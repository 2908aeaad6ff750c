#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/order.h"
#include "base/process.h"
#include "launcher/runs_internal.h"
#include "launcher/scratch.h"

enum { FORK_PAUSE_MS = 1000 };

static int compare_tokens(const void *a, const void *b)
{
    const struct run *left = a;
    const struct run *right = b;

    return XP_ORDER(left->token, right->token);
}

static int compare_pids(const void *a, const void *b)
{
    return ((const struct run *)a)->pid - ((const struct run *)b)->pid;
}

struct run *runs_find(const struct runs *runs, int64_t token)
{
    struct run **found = tfind(&(struct run){ .token = token }, &runs->by_token, compare_tokens);

    return found ? *found : NULL;
}

static struct run *find_pid(const struct runs *runs, pid_t pid)
{
    struct run **found = tfind(&(struct run){ .pid = pid }, &runs->by_pid, compare_pids);

    return found ? *found : NULL;
}

void run_enter_phase(struct run *run, enum phase phase)
{
    TAILQ_REMOVE(&run->runs->in_phase[run->phase], run, link);
    run->phase = phase;
    TAILQ_INSERT_TAIL(&run->runs->in_phase[phase], run, link);
}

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

static void close_report(struct run *run)
{
    int fd = event_get_fd(run->report);

    event_free(run->report);
    run->report = NULL;
    close(fd);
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
    run_report_start(run);
    close_report(run);
}

static void keep_note(struct run *run, const struct launch_request *request)
{
    free(run->note);
    run->note = memcpy(xp_alloc(request->note_size), request->note, request->note_size);
    run->note_size = request->note_size;
}

static struct run *add_run(struct runs *runs, const struct launch_request *request)
{
    struct run *run = xp_alloc(sizeof *run);

    *run = (struct run){
        .runs = runs,
        .phase = PREPARED,
        .token = request->token,
        .job_ad = xp_strdup(request->job_ad),
        .scratch = xp_strdup(request->scratch),
        .spare = spares_lend(runs->spares, request),
        .holder = xp_strdup(request->holder),
        .lease_ms = request->lease_ms,
        .end_signal = request->end_signal,
        .grace_ms = request->grace_ms,
    };
    keep_note(run, request);
    TAILQ_INSERT_TAIL(&runs->in_phase[PREPARED], run, link);
    if (!tsearch(run, &runs->by_token, compare_tokens))
        abort();
    return run;
}

static void on_pause_over(evutil_socket_t fd XP_UNUSED, short what XP_UNUSED, void *context)
{
    run_enter_phase(context, REPORTED);
    run_report_end(context);
}

/* It is no fault of the job, which goes back after a pause that keeps the claim from spinning. */
static void postpone(struct run *run, const char *why)
{
    struct timeval pause = xp_timeval(FORK_PAUSE_MS);

    xp_log("cannot start another process: %s", why);
    cgroup_free(run->family.cgroup);
    run->outcome.kind = OUTCOME_INTERRUPTED;
    run_enter_phase(run, POSTPONED);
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

    if (runs_find(runs, request->token) || !is_allowed(runs, request))
        return -1;
    run = add_run(runs, request);
    run->is_sandbox = true;
    if (!run->spare && descriptors_are_short()) {
        postpone(run, strerror(EMFILE));
        return 0;
    }
    if (run->spare || scratch_make(request, runs->powers) == 0) {
        run_begin_report(run, LAUNCH_PREPARED);
        return 0;
    }
    note_failure(run, OBSTACLE_DIRECTORY, "cannot make the scratch directory", request->scratch);
    run_enter_phase(run, REPORTED);
    run_report_end(run);
    return 0;
}

static bool is_head(pid_t pid, void *runs)
{
    return runs_own(runs, pid);
}

int runs_spawn(struct runs *runs, const struct launch_request *request)
{
    struct run *run = runs_find(runs, request->token);
    int report_fd;

    if ((run && run->phase != PREPARED) || !is_allowed(runs, request))
        return -1;
    if (run)
        keep_note(run, request);
    else
        run = add_run(runs, request);
    run_enter_phase(run, ALIVE);
    runs_keep_vigil(runs);
    run->renewed_ms = request->renewed_ms;
    run->spawned_us = xp_boot_us();
    if (run_deadline_ms(run) <= run->spawned_us / 1000) { /* it may be running elsewhere by now */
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
    run_watch_deadline(run);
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
    run_enter_phase(run, REPORTED);
    run_report_end(run);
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
    run_enter_phase(run, CLEANING);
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
        *outcome =
            (struct outcome){ .kind = OUTCOME_INTERRUPTED, .obstacle = run_memory_lacked(run) };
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
    run_enter_phase(run, SETTLING);
}

void run_abandon(struct run *run)
{
    run->outcome.kind = OUTCOME_INTERRUPTED;
    if (run->report)
        close_report(run);
    tdelete(run, &run->runs->by_pid, compare_pids);
    end_process(run, 0, &(struct rusage){ 0 });
}

void runs_reaped(struct runs *runs, pid_t pid, int status, const struct rusage *usage)
{
    struct run *run = find_pid(runs, pid);

    if (pid == runs->disk_count.pid)
        runs_end_disk_count(runs);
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
    struct run *run = runs_find(runs, token);

    if (!run || (run->phase != REPORTED && run->phase != PREPARED))
        return;
    tdelete(run, &runs->by_token, compare_tokens);
    run->is_forgotten = true;
    if (run->is_sandbox || run->spare)
        clean(run);
    else
        run_free(run);
}

static struct run *find_alive(const struct runs *runs, pid_t head, uid_t uid)
{
    struct run *run = find_pid(runs, head);

    return run && run->phase == ALIVE && run->family.uid == uid ? run : NULL;
}

/* A job that calls has started, and the startd is to hear that first. */
int64_t runs_identify(struct runs *runs, pid_t pid, uid_t uid)
{
    struct run *run = pid > 0 ? find_alive(runs, getsid(pid), uid) : NULL;

    if (!run && pid > 0)
        run = find_alive(runs, process_family(pid), uid);
    if (run && run->report)
        on_spawn_report(event_get_fd(run->report), EV_READ, run);
    return run ? run->token : 0;
}

bool runs_own(const struct runs *runs, pid_t pid)
{
    return find_pid(runs, pid) ||
           (pid == runs->disk_count.pid && runs_find_running(runs, runs->counted_token));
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
    runs_keep_time(runs, alarm_fd);
    return runs;
}
