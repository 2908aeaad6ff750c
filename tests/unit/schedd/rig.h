/* rig.h - a schedd on a database in memory, with a made-up clock and made-up peers. */
#ifndef XP_TESTS_SCHEDD_RIG_H
#define XP_TESTS_SCHEDD_RIG_H

#include "job/job_selection.h"
#include "job/run_id.h"
#include "schedd/queue.h"
#include "schedd/schedd.h"

enum { RIG_LEASE_MS = 100000, RIG_INTERVAL_MS = 2000 };

/* The rig's own idea of a connection. */
struct conn {
    const struct conn_handler *handler;
    void *context;
    int early_frames;
    bool is_full;
    struct frame_buffer said;  /* to the schedd, at the next rig_turn() */
    struct frame_buffer heard; /* from the schedd, in the last one */
};

struct rig {
    struct schedd schedd;
    struct conn client;
    struct conn startd;
    struct conn agent;
    struct conn matchmaker;
    struct conn others[4]; /* for a test that needs more peers, and welcomes them itself */
    int agents_asked_for;
};

void rig_open(struct rig *rig);
void rig_close(struct rig *rig);
/* Replaces the schedd with one that has only what was committed, and no startd or agent. */
void rig_restart(struct rig *rig);
/* Lets time pass, hands over what the peers said, ends the turn and commits. */
void rig_turn(struct rig *rig, int64_t after_ms);
/* The same, but a millisecond passes whenever the clock is read. */
void rig_slow_turn(struct rig *rig, int64_t after_ms);

struct frame_buffer *rig_say(struct conn *conn, int type);
/* Queues a cluster, and returns the id of the class that the matchmaker is told of. */
int64_t rig_submit(struct rig *rig, const char *attributes, int count);
/* The same, with what each job has of its own. `jobs` is NULL-ended. */
int64_t rig_submit_jobs(struct rig *rig, const char *attributes, const char *const *jobs);
/* As its client, and in a turn. */
void rig_change(struct rig *rig, enum job_change kind, job_id id);
void rig_connect_startd(struct rig *rig);
/* Offers a claim on one CPU of a machine that has four, and 100 MiB. */
void rig_offer(struct rig *rig, int64_t claim, int64_t class_id);
/* The run that the startd was sent with this index in the last turn. */
struct run_id rig_run(const struct rig *rig, int index);
/* Has the startd say that a run started, and ended after this long. */
void rig_finish(struct rig *rig, struct run_id run, int64_t run_us);
/* JOB_COMPLETED for a job that is not in the queue. */
enum job_state rig_state(const struct rig *rig, job_id id);

#endif
