/* conductor.h - all that the global manager decides about the ranks of a managed job: it places
 * them, logs and routes their messages, replays those that are lost, and finds when the job is
 * over. It does no I/O but through its journal and its spool. */
#ifndef XP_MPIEXEC_MANAGED_CONDUCTOR_H
#define XP_MPIEXEC_MANAGED_CONDUCTOR_H

#include "job/managed.h"
#include "mpiexec/judge.h"
#include "mpiexec/managed/journal.h"
#include "mpiexec/managed/record.h"
#include "mpiexec/managed/roll_call.h"
#include "mpiexec/managed/spool.h"
#include "plan/problem.h"

struct conductor;

struct conductor_world {
    /* The job's time. */
    int64_t (*now_us)(void *context);
    /* Both take over the draft. The first goes by its address. */
    void (*send)(struct frame_buffer draft, void *context);
    void (*send_to_site)(int leader, struct frame_buffer draft, void *context);
    bool (*has_room)(void *context);
    /* The member that runs its site's manager, or -1. */
    int (*leader_of)(int member, void *context);
    /* Output. Returns a mark for conductor_note_written(). */
    int64_t (*write)(int member, int rank, int stream, const char *bytes, size_t size,
                     void *context);
    /* For the job's stderr. */
    void (*say)(const char *sentence, void *context);
    void (*record)(const struct record *record, void *context);
    void (*answered)(int member, const struct roll_answer *answer, void *context);
};

/* All is borrowed. */
struct conductor_stage {
    struct managed_terms terms;
    int ranks;
    struct judge *judge;     /* which gets the verdict */
    struct journal *journal; /* NULL without recovery */
    struct spool *spool;
    const struct task_graph *graph; /* or NULL */
    int64_t heartbeat_limit_ms;
};

struct conductor *conductor_new(const struct conductor_stage *stage,
                                const struct conductor_world *world, void *context);
void conductor_free(struct conductor *conductor);

/* For a machine manager that is ready. */
void conductor_welcome(struct conductor *conductor, int member, struct plan_machine machine);
/* Places the ranks on one or more machines, which are those members. Where the graph lists one of
 * their names, its speed and failure rate apply instead. */
void conductor_begin(struct conductor *conductor, const struct plan_machine *machines,
                     const int *members, int count);
/* Fails if it is malformed, or not for a conductor. */
int conductor_take_post(struct conductor *conductor, struct post *post);
/* Before a member is sent away, or is told as lost. `cause` is the member itself, or the one whose
 * site manager it goes with; its host is then expected back. */
void conductor_note_leaving(struct conductor *conductor, int member, int cause);
/* For one that was welcomed. `news` tells the user of its loss, and is NULL if it was sent away, or
 * is lost with another. */
void conductor_lose_machine(struct conductor *conductor, const char *news);
/* After its machines. */
void conductor_lose_site(struct conductor *conductor, int leader);
/* The output up to that mark is written. */
void conductor_note_written(struct conductor *conductor, int64_t mark);
/* For the end of each turn, before its posts go out. Returns the time at which to call it again. */
int64_t conductor_advance(struct conductor *conductor);

/* Whether lost ranks can still be replayed. */
bool conductor_recovers(const struct conductor *conductor);
/* How many ranks were not created at the last count. */
int conductor_uncreated(const struct conductor *conductor);
int conductor_finished(const struct conductor *conductor);
/* After the verdict: whether another attempt should resume from the journal. */
bool conductor_leaves_rescue(const struct conductor *conductor);

#endif
