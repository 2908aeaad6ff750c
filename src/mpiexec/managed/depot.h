/* depot.h - the global manager's writing of the files that the members' keepers send.
 *
 * One thread unpacks all crates in the order of their arrival, so what a lost member sent never
 * replaces what a rank's next life has made. */
#ifndef XP_MPIEXEC_MANAGED_DEPOT_H
#define XP_MPIEXEC_MANAGED_DEPOT_H

#include "mpiexec/hub.h"
#include "mpiexec/judge.h"

struct depot;

/* All is borrowed. */
struct depot_stage {
    struct loop *loop;
    const struct blueprint *blueprint;
    struct hub *hub;
    struct judge *judge; /* which hears of a failure */
    bool resumes;        /* so outputs may have come in an earlier attempt */
};

/* It lasts as long as the process. */
struct depot *depot_new(const struct depot_stage *stage);
/* Takes POST_SANDBOX and POST_CRATE. */
int depot_take_post(struct depot *depot, struct post *post);
/* Deletes what has come from it only in part. */
void depot_lose(struct depot *depot, int member);
/* The same for all. It refuses any crates that follow. */
void depot_close(struct depot *depot);
bool depot_is_busy(const struct depot *depot);

#endif
