#include "tools/mpi_fit.h"

#include "job/parallel.h"
#include "match/vacancy.h"

struct explanation *mpi_fit_explain_slot(const struct explain_pool *pool, const struct classad *job)
{
    struct classad *slot = classad_flatten(job);
    struct explanation *explanation;

    classad_set_int(slot, "MinHosts", 1);
    explanation = explain_match(pool, slot);
    classad_unref(slot);
    return explanation;
}

static bool refuses_for_now(const struct explain_machine *machine, const struct classad *job)
{
    g_autoptr(GPtrArray) slots = g_ptr_array_new();
    struct explanation *explanation;
    struct explain_pool *alone;
    bool is_for_now;

    g_ptr_array_add(slots, machine->now);
    alone = explain_pool_new(slots, NULL);
    explanation = mpi_fit_explain_slot(alone, job);
    is_for_now = explanation->verdict == EXPLAIN_NOT_NOW;
    explanation_free(explanation);
    explain_pool_free(alone);
    return is_for_now;
}

/* As the matchmaker counts them. */
static int slots_within(const struct share *room, const struct classad *machine,
                        const struct classad *job)
{
    struct vacancy vacancy = vacancy_of(NULL, "", machine, room);
    struct set set = { 0 };
    int part = set_add_job(&set, job, job);
    int slots = vacancy_fill(&vacancy, room, &set, part).slots;

    set_clear(&set);
    return slots;
}

/* The caller unrefs it. */
static struct classad *without_requirements(const struct classad *ad)
{
    struct classad *willing = classad_flatten(ad);

    classad_set_bool(willing, "Requirements", true);
    return willing;
}

static int slots_of(const struct explain_machine *machine, const struct classad *job)
{
    int slots = slots_within(&machine->total, machine->now, job);

    if (slots == 0 && refuses_for_now(machine, job)) {
        struct classad *later_machine = without_requirements(machine->now);
        struct classad *later_job = without_requirements(job);

        slots = slots_within(&machine->total, later_machine, later_job);
        classad_unref(later_job);
        classad_unref(later_machine);
    }
    return slots;
}

static char *site_of(const struct explain_machine *machine, const struct classad *job)
{
    g_autofree char *site = classad_eval_string(machine->whole, "Site", NULL);

    return g_strdup(site && !parallel_spans_sites(job) ? site : "");
}

int mpi_fit_most_slots(const struct explain_pool *pool, const struct classad *job)
{
    g_autoptr(GHashTable) by_site = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    int most = 0;

    for (guint i = 0; i < pool->machines->len && most < PARALLEL_MOST_NODES; i++) {
        const struct explain_machine *machine = explain_pool_machine(pool, i);
        g_autofree char *site = site_of(machine, job);
        int *slots = g_hash_table_lookup(by_site, site);

        if (!slots) {
            slots = g_new0(int, 1);
            g_hash_table_insert(by_site, g_steal_pointer(&site), slots);
        }
        *slots += slots_of(machine, job);
        most = MAX(most, *slots);
    }
    return MIN(most, PARALLEL_MOST_NODES);
}
