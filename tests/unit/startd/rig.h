/* rig.h - a startd's slots, with buffers in place of its peers. */
#ifndef XP_TESTS_STARTD_RIG_H
#define XP_TESTS_STARTD_RIG_H

#include "startd/slots.h"

#define SCHEDD "schedd"
#define JOB                                                                                        \
    "[ Cmd = \"/bin/true\"; Iwd = \"/\"; Requirements = true; ShouldTransferFiles = \"NO\" ]"

enum {
    NOW_MS = 1000000,
    LEASE_MS = 60000,
    UPDATE_MS = 30000,
    SUSPECT_MS = 5000,
    SHARE_MIB = 100,
    NO_STEP = -1
};

struct startd {
    struct users *users;
    struct slots *slots;
    struct machine_offer offer; /* two CPUs and 1000 MiB */
    int step;                   /* of the stage order that stands */
    struct frame_buffer schedd;
    struct frame_buffer launcher;
    GString *answers; /* to xjob: the asker, which is a string, and what it was told; a line each */
    GByteArray *value_log;
    bool disk_is_full;
};

void startd_begin(struct startd *startd);
/* Claim 1 then runs the first job, and the others wait behind it. */
void startd_begin_with_jobs(struct startd *startd, int count);
void startd_end(struct startd *startd);
/* To the user ann. */
void grant(struct startd *startd, int claim, int cpus);
struct run_id run_of(int proc);
/* On claim 1. */
void send_job(struct startd *startd, int proc, const char *ad, int64_t now_ms);
void end_run(struct startd *startd, int token);

/* The ad, policy included, of this host under those settings. The caller unrefs it. */
struct classad *machine_with(const char *settings, const GPtrArray *gpus, GPtrArray *mistakes);

#endif
