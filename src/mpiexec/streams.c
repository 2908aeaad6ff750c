#include "mpiexec/streams.h"

#include <string.h>

#include "job/parallel.h"

static const struct classad *job_of(const struct blueprint *blueprint, int node)
{
    return blueprint->jobs->pdata[layout_node(blueprint->layout, node).job];
}

char *streams_file(const struct classad *job, const char *attribute)
{
    g_autofree char *name = classad_eval_string(job, attribute, NULL);
    g_autofree char *directory = classad_eval_string(job, "Iwd", NULL);

    if (!name || !*name || strcmp(name, "/dev/null") == 0)
        return NULL;
    return g_build_filename("/", *name == '/' || !directory ? "" : directory, name, NULL);
}

char *streams_path(const struct blueprint *blueprint, int node, int fd)
{
    static const char *const names[] = { "In", "Out", "Err" };
    g_autofree char *path = streams_file(job_of(blueprint, node), names[fd]);

    return path ? parallel_for_node(path, node) : NULL;
}

bool streams_are_mpi(const struct blueprint *blueprint)
{
    return classad_lookup(job_of(blueprint, 0), MPI_RANKS);
}

bool streams_feed(const struct blueprint *blueprint, int rank)
{
    int node = layout_node_of(blueprint->layout, rank);
    g_autofree char *path = streams_path(blueprint, node, 0);

    if (classad_lookup(job_of(blueprint, 0), MPI_CONSOLE))
        return rank == 0;
    return path && (rank == 0 || !streams_are_mpi(blueprint));
}
