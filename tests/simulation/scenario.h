/* scenario.h - one seed, from the first boot to the last check. A process can run only one. */
#ifndef XP_SIMULATION_SCENARIO_H
#define XP_SIMULATION_SCENARIO_H

#include <glib.h>

/* Returns only if the pool has kept its promises. */
void scenario_run(guint32 seed);

#endif
