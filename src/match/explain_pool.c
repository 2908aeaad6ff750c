#include "match/explain_pool.h"

#include <string.h>

static void clear_machine(void *element)
{
    struct explain_machine *machine = element;

    g_free(machine->name);
    classad_unref(machine->now);
    classad_unref(machine->whole);
}

static void add_machine(struct explain_pool *pool, const struct classad *slot)
{
    g_autofree char *name = classad_eval_string(slot, "Machine", NULL);
    struct explain_machine machine = { 0 };

    for (int i = 0; i < RESOURCE_COUNT; i++) {
        const char *resource = explain_resource_name(i);
        g_autofree char *total = g_strconcat("TotalSlot", resource, NULL);

        machine.free.of[i] = classad_int_or(slot, resource, 0);
        machine.total.of[i] = classad_int_or(slot, total, machine.free.of[i]);
    }
    if (machine.total.of[RESOURCE_CPUS] < 1)
        return;
    machine.name = g_strdup(name ? name : "a machine");
    machine.now = classad_ref(slot);
    machine.whole = classad_new();
    classad_chain(machine.whole, slot);
    share_publish(&machine.total, machine.whole);
    g_array_append_val(pool->machines, machine);
}

struct explain_pool *explain_pool_new(const GPtrArray *slots)
{
    struct explain_pool *pool = g_new(struct explain_pool, 1);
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

void explain_pool_free(struct explain_pool *pool)
{
    if (!pool)
        return;
    g_array_unref(pool->machines);
    g_hash_table_unref(pool->names);
    g_free(pool);
}

const char *explain_resource_name(enum resource resource)
{
    return resource_request_name(resource) + strlen("Request");
}
