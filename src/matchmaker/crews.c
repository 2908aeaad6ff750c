/* crews.c - the part of negotiator.h that knows which claims are the members of one set.
 *
 * Their terms say so, which lets a matchmaker that has restarted find them again. In an
 * elastic set, whichever claim came first stands for the job where jobs are counted. */
#include "matchmaker/negotiator_internal.h"

void crew_join(struct negotiator *negotiator, struct holding *holding)
{
    struct crew *crew;

    if (holding->terms.set == 0)
        return;
    if (!(crew = g_hash_table_lookup(negotiator->crews, &holding->terms.set))) {
        crew = g_new(struct crew, 1);
        *crew = (struct crew){ holding->terms.set, .members = g_hash_table_new(NULL, NULL) };
        g_hash_table_insert(negotiator->crews, &crew->set, crew);
    }
    if (holding_is_elastic(holding))
        holding->terms.is_follower = g_hash_table_size(crew->members) > 0;
    g_hash_table_add(crew->members, holding);
    crew->weight += holding->terms.weight;
    holding->crew = crew;
}

void crew_leave(struct negotiator *negotiator, struct holding *holding)
{
    struct crew *crew = g_steal_pointer(&holding->crew);

    if (!crew)
        return;
    g_hash_table_remove(crew->members, holding);
    crew->weight -= holding->terms.weight;
    if (g_hash_table_size(crew->members) > 0)
        return;
    g_hash_table_remove(negotiator->crews, &crew->set);
    g_hash_table_unref(crew->members);
    g_free(crew);
}

static void recall(void *holding, void *value XP_UNUSED, void *negotiator)
{
    holding_recall(negotiator, holding);
}

void crew_disband(struct negotiator *negotiator, struct crew *crew)
{
    if (!crew || crew->is_disbanded)
        return;
    crew->is_disbanded = true;
    g_hash_table_foreach(crew->members, recall, negotiator);
}
