/* spending.c - the part of slots.h that keeps each user's expressions from taking the startd's time
 * from other users' jobs, and their leases. */
#include "startd/slots_internal.h"

struct spending slots_spend(struct slots *slots, const char *owner)
{
    struct purse *purse = g_hash_table_lookup(slots->purses, owner);

    if (!purse) {
        purse = g_new0(struct purse, 1);
        g_hash_table_insert(slots->purses, g_strdup(owner), purse);
    }
    return purse_open(purse, slots->actions->wall_ms());
}
