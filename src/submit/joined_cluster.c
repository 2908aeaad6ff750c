#include "submit/joined_cluster.h"

#include "job/parallel.h"

/* 0 unless the job joins its cluster. One that lacks its cluster's MpiRanks has it undefined. */
static int joining_nodes(const struct classad *cluster, const struct classad *changes)
{
    struct classad *job;
    int nodes = 0;

    if (!classad_lookup(changes, "JobUniverse") && !job_is_parallel(cluster))
        return 0;
    job = classad_copy(changes);
    classad_chain(job, cluster);
    if (job_is_parallel(job) && classad_int_or(job, MPI_RANKS, 0) == 0)
        nodes = parallel_nodes(job);
    classad_unref(job);
    return nodes;
}

int joined_cluster_add(struct joined_cluster *joined, const struct classad *cluster,
                       const struct classad *changes, struct xp_error *err)
{
    int nodes = joining_nodes(cluster, changes);

    joined->nodes += nodes;
    joined->has_others |= nodes == 0;
    if (joined->nodes > 0 && joined->has_others)
        return xp_fail(err, "parallel jobs without mpi_ranks run as one with their whole cluster, "
                            "so it can hold no other kind; submit the others separately");
    if (joined->nodes > PARALLEL_MOST_NODES)
        return xp_fail(err,
                       "the parallel jobs of a cluster run as one, on at most %d slots; give them "
                       "mpi_ranks to run each on its own",
                       PARALLEL_MOST_NODES);
    return 0;
}
