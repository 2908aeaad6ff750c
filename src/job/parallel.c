#include "job/parallel.h"

#include "config/value_text.h"
#include "job/job_attributes.h"
#include "job/managed.h"

bool job_is_parallel(const struct classad *job)
{
    return classad_int_or(job, "JobUniverse", 0) == JOB_UNIVERSE_PARALLEL;
}

bool parallel_joins_cluster(const struct classad *job)
{
    return job_is_parallel(job) && !classad_lookup(job, MPI_RANKS);
}

bool parallel_needs_set(const struct classad *job)
{
    return job_is_parallel(job) ||
           (classad_parent(job) && parallel_joins_cluster(classad_parent(job)));
}

int parallel_nodes(const struct classad *job)
{
    int64_t nodes = job_is_managed(job) ? 1 : classad_int_or(job, "MinHosts", 1);

    return (int)CLAMP(nodes, 1, PARALLEL_MOST_NODES);
}

int parallel_most_slots(const struct classad *job)
{
    int64_t slots = classad_int_or(job, "MaxHosts", 1);

    return (int)CLAMP(slots, 1, MIN(parallel_ranks(job), PARALLEL_MOST_NODES));
}

int parallel_ranks(const struct classad *job)
{
    int64_t ranks = classad_int_or(job, MPI_RANKS, 0);
    int nodes = parallel_nodes(job);

    return (int)CLAMP(ranks, nodes, job_is_managed(job) ? MANAGED_MOST_RANKS : PARALLEL_MOST_RANKS);
}

bool parallel_spans_sites(const struct classad *job)
{
    g_autofree char *sites = classad_eval_string(job, MPI_SITES, NULL);

    return sites && g_ascii_strcasecmp(sites, "many") == 0;
}

char *parallel_for_node(const char *text, int node)
{
    GString *filled = g_string_new(text);
    g_autofree char *number = g_strdup_printf("%d", node);

    value_text_replace(filled, PARALLEL_NODE_MARK, number);
    return g_string_free(filled, FALSE);
}

void parallel_drop_streams(struct classad *job)
{
    static const char *const streams[] = { "In", "Out", "Err" };

    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++)
        classad_set_string(job, streams[i], "/dev/null");
}
