#include "simulation/chance.h"

#include <math.h>

static GRand *generator;

void chance_seed(guint32 seed)
{
    generator = g_rand_new_with_seed(seed);
    g_random_set_seed(g_rand_int(generator)); /* from which xpool's own code draws */
}

int chance_below(int count)
{
    return (int)((uint64_t)g_rand_int(generator) * count >> 32);
}

bool chance_one_in(int count)
{
    return chance_below(count) == 0;
}

int64_t chance_between(int64_t least, int64_t most)
{
    return least + chance_below((int)(most - least + 1));
}

int64_t chance_scaled(int64_t least, int64_t most)
{
    return llround((double)least * pow((double)most / (double)least, g_rand_double(generator)));
}
