#include "match/explain_pool.h"

#include <string.h>

#include "job/job_attributes.h"
#include "match/submit_host.h"

static const char *const cap_names[] = { "START_LOCAL_UNIVERSE", "START_SCHEDULER_UNIVERSE" };

static void clear_machine(void *element)
{
    struct explain_machine *machine = element;

    g_free(machine->name);
    g_free(machine->policy_name);
    classad_unref(machine->now);
    classad_unref(machine->whole);
}

static void add_machine(struct explain_pool *pool, const struct classad *slot)
{
    g_autofree char *name = classad_eval_string(slot, "Machine", NULL);
    struct explain_machine machine = { 0 };

    share_read(slot, &machine.free, &machine.total);
    if (machine.total.of[RESOURCE_CPUS] < 1)
        return;
    machine.name = g_strdup(name ? name : "a machine");
    machine.policy_name = g_strconcat("the START of ", machine.name, NULL);
    machine.now = classad_ref(slot);
    machine.whole = classad_new();
    classad_chain(machine.whole, slot);
    share_publish(&machine.total, machine.whole);
    g_array_append_val(pool->machines, machine);
}

static struct explain_pool *pool_of_slots(const GPtrArray *slots)
{
    struct explain_pool *pool = g_new0(struct explain_pool, 1);
    g_autoptr(GHashTable) spellings = g_hash_table_new(NULL, NULL);

    pool->machines = g_array_new(FALSE, FALSE, sizeof(struct explain_machine));
    g_array_set_clear_func(pool->machines, clear_machine);
    pool->names = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < slots->len; i++) {
        const struct classad *slot = slots->pdata[i];

        add_machine(pool, slot);
        for (size_t each = 0; each < classad_count(slot); each++) {
            char *name = (char *)classad_name_at(slot, each);

            if (g_hash_table_add(spellings, name))
                g_hash_table_insert(pool->names, (char *)classad_fold_name(name), name);
        }
    }
    return pool;
}

static struct explain_pool *submit_host_new(const struct config *config, const char *cap_name)
{
    g_autoptr(GPtrArray) slots = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    struct classad_expr *cap =
        config ? config_expr(config, cap_name) : classad_expr_parse("true", CLASSAD_NEW, NULL);
    struct explain_machine *machine;
    struct explain_pool *pool;

    g_ptr_array_add(slots, submit_host_ad(g_get_host_name()));
    classad_set(slots->pdata[0], "Requirements", cap);
    classad_expr_unref(cap);
    pool = pool_of_slots(slots);
    pool->is_submit_host = true;
    machine = &g_array_index(pool->machines, struct explain_machine, 0);
    g_free(machine->policy_name);
    machine->policy_name = g_strdup(cap_name);
    return pool;
}

struct explain_pool *explain_pool_new(const GPtrArray *slots, const struct config *config)
{
    struct explain_pool *pool = pool_of_slots(slots);

    for (size_t i = 0; i < G_N_ELEMENTS(cap_names); i++)
        pool->submit_hosts[i] = submit_host_new(config, cap_names[i]);
    return pool;
}

const struct explain_pool *explain_pool_for(const struct explain_pool *pool,
                                            const struct classad *job)
{
    bool is_scheduler = classad_int_or(job, "JobUniverse", 0) == JOB_UNIVERSE_SCHEDULER;

    return job_is_local(job) ? pool->submit_hosts[is_scheduler] : pool;
}

void explain_pool_free(struct explain_pool *pool)
{
    if (!pool)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(pool->submit_hosts); i++)
        explain_pool_free(pool->submit_hosts[i]);
    g_array_unref(pool->machines);
    g_hash_table_unref(pool->names);
    g_free(pool);
}

const char *explain_resource_name(enum resource resource)
{
    return resource_request_name(resource) + strlen("Request");
}
