#include "match/explain_set.h"

#include <inttypes.h>

#include "classad/meter.h"
#include "match/placement.h"

static GArray *vacancies_of(const struct explain_pool *pool, bool as_if_empty)
{
    GArray *vacancies = g_array_new(FALSE, FALSE, sizeof(struct vacancy));

    for (guint i = 0; i < pool->machines->len; i++) {
        const struct explain_machine *machine = explain_pool_machine(pool, i);
        struct vacancy vacancy = vacancy_of(NULL, machine->name, machine->now,
                                            as_if_empty ? &machine->total : &machine->free);

        g_array_append_val(vacancies, vacancy);
    }
    return vacancies;
}

static bool fits(const struct set *set, GArray *vacancies)
{
    g_autoptr(GArray) seats = placement_find(set, vacancies);

    return seats != NULL;
}

static void conclude(struct explanation *result, enum explain_verdict verdict, char *brief,
                     char *cause)
{
    result->verdict = verdict;
    g_free(result->brief);
    result->brief = brief;
    g_ptr_array_add(result->causes, cause);
}

static void blame_sites(const struct set *set, GArray *vacancies, struct explanation *result)
{
    struct capacity capacity = vacancies_capacity(vacancies, set, 0);
    g_autofree char *largest =
        set->parts->len > 1
            ? g_strdup("none has room for them")
            : g_strdup_printf("the largest, %s, has %" PRId64 " of the pool's %" PRId64,
                              capacity.site, capacity.in_site, capacity.in_pool);

    conclude(result, EXPLAIN_NEVER, g_strdup_printf("no site has %d slots", set->slots),
             g_strdup_printf("it needs %d slots in one site, and %s; 'mpi_sites = many' lets it "
                             "span sites",
                             set->slots, largest));
}

/* NULL if each part would fit alone. */
static char *describe_short_part(const struct set *set, GArray *vacancies)
{
    for (guint i = 0; i < set->parts->len; i++) {
        int64_t room = vacancies_capacity(vacancies, set, i).in_pool;
        int slots = set_part_at(set, i)->slots;

        if (room < slots && set->parts->len == 1)
            return g_strdup_printf("the machines that suit it have room for %" PRId64, room);
        if (room < slots)
            return g_strdup_printf("the machines have room for %" PRId64 " of the %d of one kind",
                                   room, slots);
    }
    return NULL;
}

static void blame_size(const struct set *set, GArray *vacancies, struct explanation *result)
{
    g_autofree char *shortage = describe_short_part(set, vacancies);

    conclude(result, EXPLAIN_NEVER, g_strdup_printf("the pool has fewer than %d slots", set->slots),
             g_strdup_printf("it needs %d slots at once, and %s", set->slots,
                             shortage ? shortage : "its jobs do not fit beside each other"));
}

static void explain_hopeless(const struct set *set, GArray *vacancies, struct explanation *result)
{
    struct set spanning = *set;

    spanning.spans_sites = true;
    if (!set->spans_sites && fits(&spanning, vacancies))
        blame_sites(set, vacancies, result);
    else
        blame_size(set, vacancies, result);
    if (result->hesitant == 0)
        return;
    result->verdict = EXPLAIN_NOT_NOW;
    g_ptr_array_add(result->causes,
                    g_strdup_printf("%d more machine%s may suit it later", result->hesitant,
                                    result->hesitant == 1 ? "" : "s"));
}

static void explain_busy(const struct set *set, GArray *vacancies, struct explanation *result)
{
    struct capacity capacity = vacancies_capacity(vacancies, set, 0);
    int64_t free = set->spans_sites ? capacity.in_pool : capacity.in_site;
    g_autofree char *count =
        set->parts->len > 1 ? g_strdup("too few are")
                            : g_strdup_printf("%" PRId64 " %s", free, free == 1 ? "is" : "are");

    conclude(result, EXPLAIN_BUSY, g_strdup_printf("waits for %d slots at once", set->slots),
             g_strdup_printf("the pool has the %d slots that it needs, but %s free%s", set->slots,
                             count, capacity.in_pool > free ? " in any one site" : ""));
}

static void find_obstacle(const struct explain_pool *pool, const struct set *set,
                          struct explanation *explanation)
{
    g_autoptr(GArray) now = vacancies_of(pool, false);
    g_autoptr(GArray) whole = NULL;

    if (set->slots == 1 || fits(set, now))
        return;
    whole = vacancies_of(pool, true);
    if (fits(set, whole))
        explain_busy(set, now, explanation);
    else
        explain_hopeless(set, whole, explanation);
}

void explain_set(const struct explain_pool *pool, const struct set *set,
                 struct explanation *explanation)
{
    int64_t outer = classad_ration_begin(2 * explain_most_steps(pool));

    find_obstacle(pool, set, explanation);
    if (classad_ration_end(outer) < 0)
        explain_too_costly(explanation);
}
