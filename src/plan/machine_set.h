/* machine_set.h - a set of a problem's machines, as `words` words of a bit for each. */
#ifndef XP_PLAN_MACHINE_SET_H
#define XP_PLAN_MACHINE_SET_H

#include <stdbool.h>
#include <stdint.h>

static inline int machine_set_words(int machines)
{
    return machines / 64 + 1;
}

static inline bool machine_set_has(const uint64_t *set, unsigned machine)
{
    return set[machine / 64] >> machine % 64 & 1;
}

static inline void machine_set_add(uint64_t *set, unsigned machine)
{
    set[machine / 64] |= UINT64_C(1) << machine % 64;
}

static inline void machine_set_add_all(uint64_t *set, const uint64_t *other, int words)
{
    for (int i = 0; i < words; i++)
        set[i] |= other[i];
}

static inline int machine_set_size(const uint64_t *set, int words)
{
    int size = 0;

    for (int i = 0; i < words; i++)
        size += __builtin_popcountll(set[i]);
    return size;
}

static inline bool machine_set_meets(const uint64_t *set, const uint64_t *other, int words)
{
    for (int i = 0; i < words; i++) {
        if (set[i] & other[i])
            return true;
    }
    return false;
}

static inline bool machine_set_covers(const uint64_t *set, const uint64_t *other, int words)
{
    for (int i = 0; i < words; i++) {
        if (other[i] & ~set[i])
            return false;
    }
    return true;
}

#endif
