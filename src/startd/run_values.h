/* run_values.h - what one run has set with xjob, as the parts of slots.h share it. */
#ifndef XP_STARTD_RUN_VALUES_H
#define XP_STARTD_RUN_VALUES_H

#include "startd/slots_internal.h"

/* Only a run that has called xjob has one. If the launcher dies, it outlives the run until the
 * schedd has answered. */
struct run_values {
    struct holder *holder;
    struct run_id id;
    struct classad *all;
    size_t bytes;                /* of those, as published_bytes() counts */
    struct burden *burden;       /* or NULL */
    struct classad *uncommitted; /* each message has all of these */
    struct classad *unsent;

    /* Kept by publishing.c */
    GQueue questions;
    int unanswered;    /* messages; more than one only at the run's end */
    int64_t owed_ms;   /* since when the schedd has been needed and silent, or 0 */
    int64_t rested_ms; /* no message goes before */
};

/* Made if need be. */
struct run_values *run_values_of(struct holder *holder, struct run_id id);
/* Each changes the log too. This fails, and changes nothing, past a limit or if it cannot log. */
int run_values_set(struct run_values *values, struct run *run, const char *text,
                   struct xp_error *err);
/* All that has been sent is committed. */
void run_values_settle(struct run_values *values);
void run_values_drop(struct run_values *values);

#endif
