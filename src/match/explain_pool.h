/* explain_pool.h - the machines against which jobs are explained. */
#ifndef XP_MATCH_EXPLAIN_POOL_H
#define XP_MATCH_EXPLAIN_POOL_H

#include "config/config.h"
#include "match/share.h"

/* Selects the slots that stand for machines. */
#define EXPLAIN_POOL_CONSTRAINT "DynamicSlot =!= true"

struct explain_machine {
    char *name;
    char *policy_name;     /* what people call its START, in a sentence */
    struct classad *now;   /* with what is free */
    struct classad *whole; /* as it would be with no job on it */
    struct share free;
    struct share total;
};

struct explain_pool {
    GArray *machines; /* a struct explain_machine for each that offers a CPU */
    GHashTable
        *names; /* each attribute that any slot has, by classad_fold_name(), as it is spelt */
    /* A pool of one machine each, for the local and the scheduler universe */
    struct explain_pool *submit_hosts[2];
    bool is_submit_host;
};

/* Takes references to the ads of those slots. Without a config, the submit host takes any job. */
struct explain_pool *explain_pool_new(const GPtrArray *slots, const struct config *config);
/* Accepts NULL. */
void explain_pool_free(struct explain_pool *pool);

/* The part of the pool in which that job runs. */
const struct explain_pool *explain_pool_for(const struct explain_pool *pool,
                                            const struct classad *job);

/* The machine attribute, such as Cpus. */
const char *explain_resource_name(enum resource resource);

static inline const struct explain_machine *explain_pool_machine(const struct explain_pool *pool,
                                                                 guint index)
{
    return &g_array_index(pool->machines, struct explain_machine, index);
}

#endif
