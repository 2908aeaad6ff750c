/* market.h - what schedds ask for, what machines have, and what the matchmaker grants.
 *
 * Strings are borrowed. After a `get`, the caller owns the ad and the array, bad frame or not. */
#ifndef XP_MATCH_MARKET_H
#define XP_MATCH_MARKET_H

#include "job/job_id.h"
#include "match/claim_report.h"

/* A class with more jobs asks for this many at a time, so its demand seldom changes. */
enum { LARGEST_DEMAND = 1000 };
enum { MOST_INPUT_MARKS = 8 };

/* As sandbox_input_marks() gives them. */
struct input_marks {
    int count;
    uint32_t marks[MOST_INPUT_MARKS];
};

/* A schedd's idle jobs of one class. */
struct demand {
    int64_t class_id;
    int64_t count;    /* 0 withdraws it */
    int64_t priority; /* of the class's first job, */
    job_id first;     /* which is this one */
    const char *owner;
    struct classad *ad; /* NULL if it was sent before */
    /* Of the first job's cluster */
    int64_t submitted;
    struct input_marks inputs;
};

struct machine_report {
    int64_t grants_answered; /* on this connection: each is among the claims, or is over */
    struct share total;
    GArray *claims;     /* struct claim_report */
    struct classad *ad; /* NULL if it is unchanged */
};

struct grant {
    int64_t claim;
    const char *schedd;
    int64_t class_id;
    const char *owner; /* name@domain */
    struct share share;
    struct classad *class_ad;
    const char *terms;  /* which the claim's reports repeat */
    const char *member; /* as set_member_text() gives it; NULL or empty outside a set */
};

void demand_put(struct frame_buffer *out, const struct demand *demand);
struct demand demand_get(struct frame *in);
void machine_report_put(struct frame_buffer *out, const struct machine_report *report);
struct machine_report machine_report_get(struct frame *in);
void grant_put(struct frame_buffer *out, const struct grant *grant);
struct grant grant_get(struct frame *in);

/* An ad's own attributes as a field. NULL travels as the empty string. */
void frame_put_ad(struct frame_buffer *out, const struct classad *ad);
struct classad *frame_get_ad(struct frame *in);

#endif
