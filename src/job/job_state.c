#include "job/job_state.h"

#include <glib.h>

/* clang-format off */
static const struct job_move moves[] = {
    { JOB_IDLE,      ON_DISPATCH,   JOB_SENT,      0 },
    { JOB_IDLE,      ON_HOLD,       JOB_HELD,      DO_LOG_HELD },
    { JOB_IDLE,      ON_REMOVE,     JOB_REMOVED,   DO_LOG_ABORTED },

    { JOB_SENT,      ON_START,      JOB_RUNNING,   DO_LOG_EXECUTING },
    { JOB_SENT,      ON_UNRUNNABLE, JOB_HELD,      DO_LOG_HELD },
    { JOB_SENT,      ON_INTERRUPT,  JOB_IDLE,      0 },
    { JOB_SENT,      ON_HOLD,       JOB_RECALLING, DO_KILL },
    { JOB_SENT,      ON_REMOVE,     JOB_REMOVING,  DO_KILL },

    { JOB_RUNNING,   ON_EXIT,       JOB_COMPLETED, DO_LOG_TERMINATED },
    { JOB_RUNNING,   ON_EXIT_RETRY, JOB_IDLE,      DO_LOG_EVICTED },
    { JOB_RUNNING,   ON_EXIT_HOLD,  JOB_HELD,      DO_LOG_HELD },
    { JOB_RUNNING,   ON_UNRUNNABLE, JOB_HELD,      DO_LOG_HELD },
    { JOB_RUNNING,   ON_INTERRUPT,  JOB_IDLE,      DO_LOG_EVICTED },
    { JOB_RUNNING,   ON_VACATE,     JOB_VACATING,  DO_KILL },
    { JOB_RUNNING,   ON_HOLD,       JOB_HOLDING,   DO_KILL | DO_LOG_HELD },
    { JOB_RUNNING,   ON_REMOVE,     JOB_REMOVING,  DO_KILL },

    { JOB_VACATING,  ON_EXIT,       JOB_COMPLETED, DO_LOG_TERMINATED },
    { JOB_VACATING,  ON_EXIT_RETRY, JOB_IDLE,      DO_LOG_EVICTED },
    { JOB_VACATING,  ON_EXIT_HOLD,  JOB_HELD,      DO_LOG_HELD },
    { JOB_VACATING,  ON_UNRUNNABLE, JOB_HELD,      DO_LOG_HELD },
    { JOB_VACATING,  ON_INTERRUPT,  JOB_IDLE,      DO_LOG_EVICTED },
    { JOB_VACATING,  ON_VACATE,     JOB_VACATING,  DO_KILL },
    { JOB_VACATING,  ON_HOLD,       JOB_HOLDING,   DO_LOG_HELD },
    { JOB_VACATING,  ON_REMOVE,     JOB_REMOVING,  DO_KILL },

    { JOB_HELD,      ON_RELEASE,    JOB_IDLE,      DO_LOG_RELEASED },
    { JOB_HELD,      ON_REMOVE,     JOB_REMOVED,   DO_LOG_ABORTED },

    { JOB_RECALLING, ON_START,      JOB_HOLDING,   DO_LOG_EXECUTING | DO_LOG_HELD },
    { JOB_RECALLING, ON_UNRUNNABLE, JOB_HELD,      DO_LOG_HELD },
    { JOB_RECALLING, ON_INTERRUPT,  JOB_HELD,      DO_LOG_HELD },
    { JOB_RECALLING, ON_REMOVE,     JOB_REMOVING,  DO_KILL },

    /* A job that finished before the hold reached it is done, and must not run again. */
    { JOB_HOLDING,   ON_EXIT,       JOB_COMPLETED, DO_LOG_TERMINATED },
    { JOB_HOLDING,   ON_EXIT_RETRY, JOB_HELD,      0 },
    { JOB_HOLDING,   ON_EXIT_HOLD,  JOB_HELD,      0 },
    { JOB_HOLDING,   ON_UNRUNNABLE, JOB_HELD,      0 },
    { JOB_HOLDING,   ON_INTERRUPT,  JOB_HELD,      0 },
    { JOB_HOLDING,   ON_RELEASE,    JOB_RETURNING, DO_LOG_RELEASED },
    { JOB_HOLDING,   ON_REMOVE,     JOB_REMOVING,  DO_KILL },

    { JOB_RETURNING, ON_EXIT,       JOB_COMPLETED, DO_LOG_TERMINATED },
    { JOB_RETURNING, ON_EXIT_RETRY, JOB_IDLE,      0 },
    { JOB_RETURNING, ON_EXIT_HOLD,  JOB_HELD,      DO_LOG_HELD },
    { JOB_RETURNING, ON_UNRUNNABLE, JOB_HELD,      DO_LOG_HELD },
    { JOB_RETURNING, ON_INTERRUPT,  JOB_IDLE,      0 },
    { JOB_RETURNING, ON_HOLD,       JOB_HOLDING,   DO_LOG_HELD },
    { JOB_RETURNING, ON_REMOVE,     JOB_REMOVING,  DO_KILL },

    { JOB_REMOVING,  ON_START,      JOB_REMOVING,  DO_LOG_EXECUTING },
    { JOB_REMOVING,  ON_EXIT,       JOB_REMOVED,   DO_LOG_ABORTED },
    { JOB_REMOVING,  ON_UNRUNNABLE, JOB_REMOVED,   DO_LOG_ABORTED },
    { JOB_REMOVING,  ON_INTERRUPT,  JOB_REMOVED,   DO_LOG_ABORTED },

    { JOB_IDLE,      ON_STEER,      JOB_STEERING,  DO_LOG_EXECUTING },
    { JOB_STEERING,  ON_FINISH,     JOB_COMPLETED, DO_LOG_TERMINATED },
    { JOB_STEERING,  ON_HOLD,       JOB_PAUSED,    DO_LOG_HELD },
    { JOB_STEERING,  ON_REMOVE,     JOB_UNWINDING, 0 },
    { JOB_PAUSED,    ON_RELEASE,    JOB_STEERING,  DO_LOG_RELEASED },
    { JOB_PAUSED,    ON_REMOVE,     JOB_UNWINDING, 0 },
    { JOB_UNWINDING, ON_FINISH,     JOB_REMOVED,   DO_LOG_ABORTED },

    /* Its one final event is written already. */
    { JOB_COMPLETED, ON_REMOVE,     JOB_REMOVED,   0 },
    { JOB_COMPLETED, ON_FORGET,     JOB_GONE,      0 },
    { JOB_REMOVED,   ON_FORGET,     JOB_GONE,      0 },
};

static const struct {
    enum job_status status;
    bool has_attempt;
} traits[] = {
    [JOB_IDLE]      = { JOB_STATUS_IDLE,      false },
    [JOB_SENT]      = { JOB_STATUS_IDLE,      true },
    [JOB_RUNNING]   = { JOB_STATUS_RUNNING,   true },
    [JOB_HELD]      = { JOB_STATUS_HELD,      false },
    [JOB_RECALLING] = { JOB_STATUS_IDLE,      true },
    [JOB_HOLDING]   = { JOB_STATUS_HELD,      true },
    [JOB_RETURNING] = { JOB_STATUS_IDLE,      true },
    [JOB_REMOVING]  = { JOB_STATUS_REMOVED,   true },
    [JOB_VACATING]  = { JOB_STATUS_RUNNING,   true },
    [JOB_STEERING]  = { JOB_STATUS_RUNNING,   false },
    [JOB_PAUSED]    = { JOB_STATUS_HELD,      false },
    [JOB_UNWINDING] = { JOB_STATUS_REMOVED,   false },
    [JOB_COMPLETED] = { JOB_STATUS_COMPLETED, false },
    [JOB_REMOVED]   = { JOB_STATUS_REMOVED,   false },
    [JOB_GONE]      = { JOB_STATUS_REMOVED,   false },
};
/* clang-format on */

const struct job_move *job_state_move(enum job_state from, enum job_trigger trigger)
{
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
        if (moves[i].from == from && moves[i].trigger == trigger)
            return &moves[i];
    }
    return NULL;
}

enum job_status job_state_status(enum job_state state)
{
    return traits[state].status;
}

bool job_state_has_attempt(enum job_state state)
{
    return traits[state].has_attempt;
}

bool job_state_is_workflow(enum job_state state)
{
    return state >= JOB_STEERING && state <= JOB_UNWINDING;
}

bool job_state_is_final(enum job_state state)
{
    return state >= JOB_COMPLETED;
}
