/* stall.h - finds, by roll calls, that no rank of a managed job will ever go on. No I/O.
 *
 * A call goes down each link behind all that was sent before it, and an answer comes up likewise.
 * So if nothing happens on any machine from one call to the next, nothing is on its way either. */
#ifndef XP_MPIEXEC_MANAGED_STALL_H
#define XP_MPIEXEC_MANAGED_STALL_H

#include <glib.h>

#include "mpiexec/managed/roll_call.h"

enum stall_kind {
    STALL_NONE,
    STALL_POLLING, /* no rank does more than poll, and some are not created */
    STALL_FULL,    /* a host can create no more */
    STALL_DEADLOCK,
};

/* Starts zeroed. */
struct stall {
    int64_t wave;
    int missing; /* answers to it */
    int64_t next_us;
    struct roll_answer sum;  /* of this wave */
    struct roll_answer last; /* of the last whole one */
    int still_waves;
    int64_t changed_us; /* at the wave before those */
};

/* Returns the number of a call to make now to so many machines, or 0. */
int64_t stall_call(struct stall *stall, int machines, int64_t now_us);
/* For a change of the machines, or work that the global manager itself has in hand. */
void stall_reset(struct stall *stall);
/* For one to the present wave. Returns whether it was the last. */
bool stall_take_answer(struct stall *stall, const struct roll_answer *answer, int64_t now_us);
enum stall_kind stall_kind(const struct stall *stall, int unfinished_ranks);
/* For how long nothing has happened. */
int64_t stall_length_us(const struct stall *stall);
/* Who waits for whom. Free it with g_free(). */
char *stall_describe(const struct stall *stall, int unfinished_ranks,
                     bool (*has_finished)(int rank, const void *context), const void *context);

#endif
