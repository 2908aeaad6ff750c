/* theatre.h - a flow in a made-up world, whose activities end when the test says.
 *
 * Every program has these: work(x) gives [Value = x]; fail(x) exits with x; flaky(x) is as fail
 * until the theatre is mended, and then as work; wait(x) never ends by itself. A call is written as
 * "work(1)". Texts that are returned last until the next call. */
#ifndef XP_TESTS_FLOW_THEATRE_H
#define XP_TESTS_FLOW_THEATRE_H

#include "flow/flow.h"

struct theatre {
    struct flow_program *program;
    struct flow *flow;
    int64_t owners_bytes;
    int room;
    bool is_mended;
    /* With this, the flow is often replaced by one loaded from its rows, in mid-step too. */
    GRand *crashes;

    GTree *rows;
    size_t stored_bytes; /* ever */
    GTree *memos;
    GPtrArray *calls; /* under way, by ticket */
    GString *begun;   /* all calls, in order, with blanks between them */
    GString *succeeded;
    GString *said;
    GString *text;
};

struct played_call {
    char *text;
    struct flow_request request; /* only its numbers and its requirements */
    int64_t argument;
    bool is_withdrawn;
    bool is_spared;
};

/* These run it until it waits. */
void theatre_open(struct theatre *theatre, const char *text);
/* Starts another from what a rescue file would have. With NULL, the program is the same. */
void theatre_resume(struct theatre *theatre, const char *text);
void theatre_end(struct theatre *theatre, const char *call);
void theatre_remove(struct theatre *theatre);
void theatre_settle(struct theatre *theatre);

/* Ends the oldest call that can end, or with a generator any. False if there is none. */
bool theatre_end_one(struct theatre *theatre, GRand *random);
/* Does so until there is none, and returns theatre_outcome(). */
const char *theatre_play(struct theatre *theatre, GRand *random);
/* Also checks that all memory is given back. */
void theatre_close(struct theatre *theatre);

/* The calls under way, oldest first, each with a `!` if it is withdrawn and a `?` if spared. */
const char *theatre_running(struct theatre *theatre);
const struct played_call *theatre_call(const struct theatre *theatre, const char *call);
/* Its result; "failed: " and the message; "removed"; or "waits". */
const char *theatre_outcome(struct theatre *theatre);
/* The value of an expression in its outline. */
const char *theatre_outline(struct theatre *theatre, const char *expr);

/* Plays a program to its end. */
void assert_outcome(const char *text, const char *outcome);

#endif
