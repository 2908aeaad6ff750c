/* outcome.h - how one run of a job goes and how it ended, from the launcher to the schedd. */
#ifndef XP_BASE_OUTCOME_H
#define XP_BASE_OUTCOME_H

#include "base/frame.h"

enum outcome_kind {
    OUTCOME_EXITED = 0,    /* code is the exit code */
    OUTCOME_SIGNALLED = 1, /* code is the signal, which xpool did not send */
    OUTCOME_UNRUNNABLE =
        2, /* it could not be started, or its outputs not be delivered; code is an errno */
    /* xpool ended it, lost it or never began it. After OBSTACLE_MEMORY, code is the most MiB
     * that a job can have on that machine. */
    OUTCOME_INTERRUPTED = 3,
};

/* The numbers are HTCondor's. */
enum obstacle {
    OBSTACLE_NONE = 0,
    /* What made a job unrunnable, as in HoldReasonCode */
    OBSTACLE_PROGRAM = 6,
    OBSTACLE_OUTPUT = 7,
    OBSTACLE_INPUT = 8,
    OBSTACLE_SENDING_OUTPUT = 12,
    OBSTACLE_FETCHING_INPUT = 13,
    OBSTACLE_DIRECTORY = 14,
    /* Why its machine interrupted it: what it outgrew, as in HoldReasonSubCode, */
    OBSTACLE_MEMORY = 102,
    OBSTACLE_DISK = 104,
    /* or whom it made way for, as in VacateReasonCode */
    OBSTACLE_OWNER = 1011,
    OBSTACLE_DRAIN = 1014,
    OBSTACLE_OTHER_JOB = 1019,
    /* xpool's own: the kernel killed it for want of memory, though it was within its limit */
    OBSTACLE_HOST_MEMORY = 2000,
};

struct outcome {
    enum outcome_kind kind;
    int code;
    enum obstacle obstacle;
    const char *reason; /* borrowed; why it is unrunnable, or a member's transfer/manifest.h */
    int64_t ended_wall_ms;
    int64_t run_us;
    int64_t user_cpu_us;
    int64_t system_cpu_us;
    int64_t peak_memory_kib;
    int64_t slot_memory_mib; /* only after OBSTACLE_MEMORY */
};

void outcome_put(struct frame_buffer *out, const struct outcome *outcome);
void outcome_get(struct frame *in, struct outcome *outcome);

/* What a run has used so far. */
struct usage {
    int64_t memory_kib; /* without the page cache */
    int64_t peak_memory_kib;
    int64_t user_cpu_us;
    int64_t system_cpu_us;
    int64_t disk_kib; /* in its scratch folder; 0 until that has been measured */
};

void usage_put(struct frame_buffer *out, const struct usage *usage);
struct usage usage_get(struct frame *in);

#endif
