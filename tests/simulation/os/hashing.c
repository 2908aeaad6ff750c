/* hashing.c - keeps addresses, which differ from run to run, out of the order of hash tables. */
#include <glib.h>
#include <stdint.h>

#include "simulation/os/stand_in.h"

extern const char image_start[] __asm__("__executable_start");
extern const char image_end[] __asm__("_end");

/* Keys on the heap all collide, so their order follows from that in which they came. */
static guint hash_without_address(const void *key)
{
    uintptr_t value = (uintptr_t)key;

    if (value >= (uintptr_t)image_start && value < (uintptr_t)image_end)
        return value - (uintptr_t)image_start;
    return value <= UINT32_MAX ? value : 0;
}

ORIGINAL(g_hash_table_new_full);
STAND_IN(g_hash_table_new_full);
GHashTable *stand_in_g_hash_table_new_full(GHashFunc hash, GEqualFunc equal,
                                           GDestroyNotify free_key, GDestroyNotify free_value)
{
    return original_g_hash_table_new_full(
        !hash || hash == g_direct_hash ? hash_without_address : hash, equal, free_key, free_value);
}

STAND_IN(g_hash_table_new);
GHashTable *stand_in_g_hash_table_new(GHashFunc hash, GEqualFunc equal)
{
    return stand_in_g_hash_table_new_full(hash, equal, NULL, NULL);
}
