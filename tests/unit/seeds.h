/* seeds.h - which seeds a random test tries. XP_SEEDS says how many, and XP_SEED replays one. */
#ifndef XP_TESTS_SEEDS_H
#define XP_TESTS_SEEDS_H

#include <glib.h>
#include <stdbool.h>

struct seeds {
    guint32 first;
    guint32 end;
};

struct seeds unit_seeds(guint32 usual_count);
/* Gives each trial a generator, and fails the test at the first seed whose trial does. */
void unit_try_seeds(guint32 usual_count, bool (*succeeds)(GRand *random));

static inline int unit_below(GRand *random, size_t count)
{
    return g_rand_int_range(random, 0, (int)count);
}

#define UNIT_ANY_OF(random, array) ((array)[unit_below(random, G_N_ELEMENTS(array))])

#endif
