#include "tools/lookup.h"

#include "client/pool.h"

enum { MOST_PAIRS = 20000, FEWEST_JOBS = 5, MOST_JOBS = 200 };

static void keep_job(const struct classad *job, void *kept)
{
    *(struct classad **)kept = classad_ref(job);
}

struct classad *lookup_job(struct client *client, enum job_source source,
                           const struct job_range *ranges, size_t range_count,
                           const char *constraint)
{
    struct job_selection selection;
    struct classad *job = NULL;

    job_selection_init(&selection);
    g_array_append_vals(selection.ranges, ranges, range_count);
    selection.constraint = g_strdup(constraint);
    client_list_jobs(client, source, &selection, 1, keep_job, &job, NULL);
    job_selection_clear(&selection);
    return job;
}

struct explain_pool *lookup_machines(struct client *client, struct xp_error *err)
{
    g_autoptr(GPtrArray) slots = client_list_slots(client, EXPLAIN_POOL_CONSTRAINT, err);
    struct config *config = slots ? config_load(client_pool_dir(client), NULL) : NULL;
    struct explain_pool *pool = slots ? explain_pool_new(slots, config) : NULL;

    config_free(config);
    return pool;
}

guint lookup_budget(const struct explain_pool *pool)
{
    guint jobs = MOST_PAIRS / (pool->machines->len + 1);

    return CLAMP(jobs, FEWEST_JOBS, MOST_JOBS);
}
