/* job_state.h - a job's life as a table of moves. No I/O, no clock. */
#ifndef XP_JOB_JOB_STATE_H
#define XP_JOB_JOB_STATE_H

#include "job/job_summary.h"

/* Finer than JobStatus, which job_state_status() gives. The numbers are stored. */
enum job_state {
    JOB_IDLE = 0,
    JOB_SENT = 1, /* on a claim, perhaps behind other jobs; still shown as idle */
    JOB_RUNNING = 2,
    JOB_HELD = 3,
    JOB_RECALLING = 4, /* was sent, and will be held once the startd has answered */
    JOB_HOLDING = 5,   /* held, while its processes are being ended */
    JOB_RETURNING = 6, /* released again before they were gone */
    JOB_REMOVING = 7,  /* removed, while its attempt is being ended */
    JOB_VACATING = 8,  /* running, while its processes are being ended */
    /* A job in one of these three stands for a workflow, and runs nowhere. */
    JOB_STEERING = 9,
    JOB_PAUSED = 10,
    JOB_UNWINDING = 11, /* removed, while its nodes end and its FINAL node runs */
    /* A job in one of these is in the history. It is in the queue too while LeaveJobInQueue holds.
     */
    JOB_COMPLETED = 12,
    JOB_REMOVED = 13,
    JOB_GONE = 14, /* never stored */
};

enum job_trigger {
    ON_DISPATCH,
    ON_STEER, /* these two are a workflow's */
    ON_FINISH,
    /* From the attempt, each at most once */
    ON_START,
    ON_EXIT,
    ON_EXIT_RETRY, /* these two are exits after which its policy keeps it */
    ON_EXIT_HOLD,
    ON_UNRUNNABLE, /* or it ran, and its outputs cannot be delivered */
    ON_INTERRUPT,
    /* From a user, or its policy */
    ON_HOLD,
    ON_RELEASE,
    ON_VACATE,
    ON_REMOVE,
    ON_FORGET,
};

/* What a move calls for. The events are written in this order. */
enum job_action {
    DO_KILL = 1 << 0,
    DO_LOG_EXECUTING = 1 << 1,
    DO_LOG_EVICTED = 1 << 2,
    DO_LOG_TERMINATED = 1 << 3,
    DO_LOG_HELD = 1 << 4,
    DO_LOG_RELEASED = 1 << 5,
    DO_LOG_ABORTED = 1 << 6,
};

struct job_move {
    enum job_state from;
    enum job_trigger trigger;
    enum job_state to;
    unsigned actions;
};

/* NULL if the trigger does not apply in that state. */
const struct job_move *job_state_move(enum job_state from, enum job_trigger trigger);
enum job_status job_state_status(enum job_state state);
bool job_state_has_attempt(enum job_state state);
bool job_state_is_workflow(enum job_state state);
bool job_state_is_final(enum job_state state);

#endif
