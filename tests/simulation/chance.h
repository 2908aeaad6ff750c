/* chance.h - every choice that a seed makes. */
#ifndef XP_SIMULATION_CHANCE_H
#define XP_SIMULATION_CHANCE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

void chance_seed(guint32 seed);
int chance_below(int count);
bool chance_one_in(int count);
/* Both ends are included. */
int64_t chance_between(int64_t least, int64_t most);
/* The same, but each order of magnitude is as likely as any other. */
int64_t chance_scaled(int64_t least, int64_t most);

#define CHANCE_OF(array) ((array)[chance_below(G_N_ELEMENTS(array))])

#endif
