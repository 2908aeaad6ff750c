/* flow.h - runs a flow's program. No I/O, no clock: its activities and its storage are its world's.
 *
 * All that it must remember is in numbered rows, so one that is loaded from the rows of any
 * flow_store() goes on where another stopped. */
#ifndef XP_FLOW_FLOW_H
#define XP_FLOW_FLOW_H

#include "flow/answer.h"
#include "flow/request.h"

enum {
    /* A flow that passes one of these is stopped. */
    FLOW_MOST_CALLS = 10000000,          /* of activities, in all */
    FLOW_MOST_UNDER_WAY = 500000,        /* statements */
    FLOW_MOST_DEPTH = 1000,              /* of calls of processes */
    FLOW_MOST_IDLE_STATEMENTS = 2000000, /* while no activity is added or ends */
    FLOW_MOST_IDLE_STEPS = 500000000,    /* the same, as classad/meter.h counts */
    FLOW_MOST_BYTES = 256 << 20,         /* of memory, and of descriptions under way */
    FLOW_MOST_OWNERS_BYTES = 1 << 30,    /* the same for all flows of one user */
    /* A statement that passes one of these throws. */
    FLOW_MOST_VALUE_BYTES = 16 << 20,
    FLOW_MOST_VALUE_DEPTH = 100,
    FLOW_MOST_STEPS_AT_ONCE = 10000000, /* for its cases, arguments or catches together */
};

/* An answer, and its place in the order in which they came. */
struct flow_memo {
    struct flow_answer answer;
    int64_t serial;
    /* Unless it is 0, the answer belongs to an exception that has not been dealt with, and must
     * not go in a rescue file. */
    int64_t doubt;
};

/* Each is given the context. None may call the flow. */
struct flow_world {
    /* Returns a ticket, which no other call has until flow_note_end() for it. */
    int (*begin)(void *context, const struct flow_request *request);
    /* Returns true if the call is gone at once; otherwise flow_note_end() follows. Gently, jobs
     * that have started are left to end. It may be asked again. */
    bool (*stop)(void *context, int ticket, bool gently);
    /* Given the activity and the arguments, fills in the rest from the first such answer of the
     * rescue file that is still unused. Its value must last until the next call. */
    bool (*recall)(void *context, struct flow_memo *memo);
    /* Replaces any with that serial. */
    void (*remember)(void *context, const struct flow_memo *memo);
    /* The memos that have one doubt now have the other. */
    void (*settle)(void *context, int64_t doubt, int64_t new_doubt);
    void (*say)(void *context, const char *text);
    /* Sets State, Try and Cluster in an activity's row of the outline. */
    void (*describe)(void *context, int ticket, struct classad *row);
    void (*store)(void *context, int row, const void *bytes, size_t size);
    void (*erase)(void *context, int row);
};

/* Borrows the program, the world, and the count of memory that the owner's flows share. One of
 * flow_start() and flow_load() comes next. */
struct flow *flow_new(const struct flow_program *program, const struct flow_world *world,
                      void *context, int64_t *owners_bytes);
/* Accepts NULL. */
void flow_free(struct flow *flow);

/* What its rescue file had. Those answers have the serials from 1. */
struct flow_past {
    int64_t answers;
    int64_t highest_ordinal;
};

/* The parameters replace the program's defaults. */
void flow_start(struct flow *flow, const struct classad *parameters, struct flow_past past);

/* Gives each stored row in turn, and then false. The bytes last until the next call. */
typedef bool flow_row_reader(void *context, int *row, const void **bytes, size_t *size);
int flow_load(struct flow *flow, flow_row_reader *read, void *context, struct xp_error *err);
/* Of a call that is under way with that ticket; -1 if there is none. */
int flow_urgency(const struct flow *flow, int ticket);

/* Works for about so many steps of classad/meter.h, and returns whether it could go on. Loops with
 * no width make branches until `room` more activities have begun. */
bool flow_run(struct flow *flow, int room, int64_t steps);
/* Hands the world the rows that have changed. */
void flow_store(struct flow *flow);

/* What a call's jobs do. Of one that succeeded the ad has only its values. */
void flow_note_job(struct flow *flow, int ticket, const struct classad *ad, bool has_failed);
void flow_note_retry(struct flow *flow, int ticket);

struct flow_end {
    enum { FLOW_SUCCEEDED, FLOW_FAILED, FLOW_WITHDRAWN } how;
    int code;          /* these two after a failure */
    const char *cause; /* as in "its job 12.0 exited with 3" */
};

void flow_note_end(struct flow *flow, int ticket, struct flow_end end);
/* Stops all of it. Its finally blocks still run. */
void flow_remove(struct flow *flow);

bool flow_has_ended(const struct flow *flow);
bool flow_has_succeeded(const struct flow *flow);
/* The place and the message of what has ended it, or NULL. Free it with g_free(). */
char *flow_failure(const struct flow *flow);

/* Calls of activities */
struct flow_tally {
    int64_t done;
    int64_t failed;
    int64_t recalled; /* of those two */
    int64_t foreseen; /* one for each item that loops under way have left */
};

struct flow_tally flow_tally(const struct flow *flow);
/* The ad of flow/outline.h, which the caller unrefs. */
struct classad *flow_outline(const struct flow *flow);

#endif
