/* mpi_events.h - signals and news of xmpiexec's job, through one descriptor that can be polled.
 *
 * Signals belong to the whole process, so there is just one such stream, and it is never closed. */
#ifndef XP_TOOLS_MPI_EVENTS_H
#define XP_TOOLS_MPI_EVENTS_H

#include "base/error.h"
#include "job/job_id.h"
#include "job/job_summary.h"

enum { EXIT_BY_SIGNAL = 128 }; /* and its number, as in a shell */

struct mpi_event {
    enum {
        MPI_EVENT_SIGNAL,    /* one for the ranks */
        MPI_EVENT_INTERRUPT, /* one that ends the job; a second ends this process at once */
        MPI_EVENT_PROGRESS,
        MPI_EVENT_ENDED, /* the job has left the queue */
        MPI_EVENT_LOST,  /* it cannot be followed, as the user has been told */
    } kind;
    int signal;
    struct job_counts counts;
};

/* Returns the descriptor, or -1. */
int mpi_events_open(struct xp_error *err);
/* From now on. Those that the caller ignores, as nohup does, stay ignored. */
void mpi_events_catch_signals(void);
/* Until MPI_EVENT_ENDED or MPI_EVENT_LOST. */
void mpi_events_follow(job_id id);
/* When the descriptor is readable. */
struct mpi_event mpi_events_next(void);

#endif
