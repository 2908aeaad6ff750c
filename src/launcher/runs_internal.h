/* runs_internal.h - what the parts of runs.h share. */
#ifndef XP_LAUNCHER_RUNS_INTERNAL_H
#define XP_LAUNCHER_RUNS_INTERNAL_H

#include <sys/queue.h>

#include "base/tethers.h"
#include "base/waker.h"
#include "launcher/disk.h"
#include "launcher/family.h"
#include "launcher/runs.h"
#include "launcher/spawn.h"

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

/* runs.c */
struct run *runs_find(const struct runs *runs, int64_t token);
void run_enter_phase(struct run *run, enum phase phase);
/* Ends a run whose process cannot be reaped. */
void run_abandon(struct run *run);

/* run_reports.c */
struct frame_buffer *run_begin_report(const struct run *run, int type);
void run_report_start(const struct run *run);
void run_report_suspension(const struct run *run);
void run_report_end(const struct run *run);

/* run_leases.c */
/* Takes over a timerfd of CLOCK_BOOTTIME. */
void runs_keep_time(struct runs *runs, int alarm_fd);
void runs_keep_vigil(struct runs *runs);
int64_t run_deadline_ms(const struct run *run);
void run_watch_deadline(const struct run *run);
void run_ask_to_end(struct run *run, int signal, int64_t grace_ms, enum obstacle cause);

/* run_usage.c */
struct run *runs_find_running(const struct runs *runs, int64_t token);
void runs_end_disk_count(struct runs *runs);
enum obstacle run_memory_lacked(const struct run *run);

#endif
