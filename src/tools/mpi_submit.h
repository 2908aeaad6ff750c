/* mpi_submit.h - turns xmpiexec's command line into one job, and queues or prints it. */
#ifndef XP_TOOLS_MPI_SUBMIT_H
#define XP_TOOLS_MPI_SUBMIT_H

#include "client/client.h"
#include "job/job_id.h"
#include "tools/ad_output.h"

struct mpi_request {
    char **command; /* as it was typed */
    bool is_managed;
    int ranks;           /* 0 if a graph says */
    int slots;           /* 0 for one to each rank, or else as many as the pool can form */
    GPtrArray *commands; /* of submit files, as "NAME=VALUE"; a later one wins */
};

struct mpi_job {
    job_id id;
    bool is_doubtful; /* it seems that the pool could never run it */
};

/* Adds a command whose value stays as it is. */
void mpi_request_set(struct mpi_request *request, const char *name, const char *value);

/* Needs no pool. */
int mpi_submit_dry(const struct mpi_request *request, struct ad_output *output,
                   struct xp_error *err);
/* Calls `committing` when all that is left is to queue the job. */
int mpi_submit(const struct mpi_request *request, struct client *client, const char *console,
               void (*committing)(void), struct mpi_job *job, struct xp_error *err);

#endif
