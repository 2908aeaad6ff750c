/* process.h - the world's processes. One runs at a time, until it waits, and running takes no time.
 *
 * One that is killed stops where it is, so that it does no more than a real one would have. */
#ifndef XP_SIMULATION_OS_PROCESS_H
#define XP_SIMULATION_OS_PROCESS_H

#include <glib.h>
#include <signal.h>
#include <stdnoreturn.h>
#include <sys/types.h>

#include "simulation/os/host.h"
#include "simulation/os/program.h"

enum { MOST_DESCRIPTORS = 64 };

/* Where, within a step of a process, a fault can strike. */
enum point {
    POINT_IN_TURN, /* it reads the clock */
    POINT_BEFORE_COMMIT,
    POINT_AFTER_COMMIT,
    POINT_BEFORE_SEND,
    POINT_IN_WRITE, /* part of what it writes to a file is there */
    POINT_BEFORE_SYNC,
    POINT_AFTER_SYNC,
};

struct trap {
    void (*spring)(const void *context); /* in the process; NULL if there is no trap */
    const void *context;
    enum point point;
    int passes_left;
};

struct process {
    char name[32];
    const struct program *program;
    struct host *host; /* NULL for one that directs the world, and that no fault reaches */
    struct process *parent;
    pid_t pid;
    pid_t session;
    pid_t group;
    uid_t uid;
    char **arguments;
    char **environment;
    struct description *descriptors[MOST_DESCRIPTORS];

    void *context;                   /* its starter's, for a model */
    void (*prologue)(void *context); /* these two may be NULL */
    void (*on_end)(struct process *process);
    struct trap trap;

    int64_t wake_us;
    int64_t stopped_until_us;
    int64_t
        first_ring_us; /* by its host's boot clock, of those that continue it; 0 if none is set */
    bool has_ended;
    int status; /* as from wait() */
    bool adopts_orphans;

    bool was_signalled;
    int signal_at_parents_end;
    uint64_t blocked_signals;
    uint64_t pending_signals;
    void (*handlers[NSIG])(int number);

    struct fiber *fiber;
    void *variables;
};

/* The one that is running. */
extern struct process *self;
/* Those that have not been reaped, oldest first. */
extern GPtrArray *processes;

/* A child of the running process, if any, with its host, user, session and environment, and with no
 * descriptors. The caller may change all of that, since it runs only later. */
struct process *process_start(const struct program *program, struct host *host);
/* It copies both. */
void process_set_command(struct process *process, char *const *arguments, char *const *environment);
/* Runs them all until that one has ended. */
void processes_run_until_end_of(const struct process *last);
/* A living one of that program, more likely on that host; or NULL. */
struct process *process_by_chance(const struct program *program, const struct host *near);
/* NULL if it has been reaped. */
struct process *process_of(pid_t pid);

/* Until then, or until it is woken. */
void process_wait(int64_t until_us);
void process_sleep(int64_t span_us);
/* Accepts NULL. */
void process_wake(struct process *process, int64_t at_us);
/* As SIGSTOP, and SIGCONT at that time, unless a ring of its own comes sooner. */
void process_stop(struct process *process, int64_t until_us);
/* Sets the trap for the next process of that program, from its start. */
void process_ambush(const struct program *program, struct trap trap);
void process_pass(enum point point);

noreturn void process_exit(int code);
/* Both return even if they have ended the caller, which runs on to its next wait. */
void process_signal(struct process *process, int number);
void process_kill_descendants(const struct process *process);
/* A child that has ended, with that pid unless that is -1; or NULL. */
struct process *process_ended_child(const struct process *parent, pid_t pid);
void process_reap(struct process *child);
/* Waits for a child's end, reaps it, and returns its status. */
int process_await(struct process *child);

#endif
