/* outcome.h - how one run of a job ended, from the launcher to the schedd. */
#ifndef XP_BASE_OUTCOME_H
#define XP_BASE_OUTCOME_H

#include "base/frame.h"

enum outcome_kind {
    OUTCOME_EXITED = 0,    /* code is the exit code */
    OUTCOME_SIGNALLED = 1, /* code is the signal, which xpool did not send */
    OUTCOME_UNRUNNABLE =
        2, /* it could not be started, or its outputs not be delivered; code is an errno */
    OUTCOME_INTERRUPTED = 3, /* xpool ended it, lost it or never began it: not the job's doing */
};

/* What kept a job from starting. The numbers are HTCondor's for HoldReasonCode. */
enum obstacle {
    OBSTACLE_PROGRAM = 6,
    OBSTACLE_OUTPUT = 7,
    OBSTACLE_INPUT = 8,
    OBSTACLE_SENDING_OUTPUT = 12,
    OBSTACLE_FETCHING_INPUT = 13,
    OBSTACLE_DIRECTORY = 14,
};

struct outcome {
    enum outcome_kind kind;
    int code;
    enum obstacle obstacle; /* these two only if it is unrunnable */
    const char *reason;     /* borrowed */
    int64_t ended_wall_ms;
    int64_t run_us;
    int64_t user_cpu_us;
    int64_t system_cpu_us;
    int64_t peak_memory_kib;
};

void outcome_put(struct frame_buffer *out, const struct outcome *outcome);
void outcome_get(struct frame *in, struct outcome *outcome);

#endif
