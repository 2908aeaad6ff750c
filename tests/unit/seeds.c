#include "unit/seeds.h"

#include <stdio.h>

#include "unit/unit.h"

static guint32 number_from(const char *variable, guint32 fallback)
{
    const char *text = getenv(variable);

    return text ? (guint32)g_ascii_strtoull(text, NULL, 10) : fallback;
}

struct seeds unit_seeds(guint32 usual_count)
{
    guint32 first = number_from("XP_SEED", 0);

    return (struct seeds){ first,
                           first + (getenv("XP_SEED") ? 1 : number_from("XP_SEEDS", usual_count)) };
}

void unit_try_seeds(guint32 usual_count, bool (*succeeds)(GRand *random))
{
    struct seeds seeds = unit_seeds(usual_count);
    bool all_succeed = true;

    for (guint32 seed = seeds.first; all_succeed && seed < seeds.end; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);

        if (!(all_succeed = succeeds(random)))
            printf("seed %u fails\n", seed);
    }
    CU_ASSERT(all_succeed);
}
