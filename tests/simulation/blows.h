/* blows.h - the faults that hit one process at a given point: crashes, stops and losses of power.
 */
#ifndef XP_SIMULATION_BLOWS_H
#define XP_SIMULATION_BLOWS_H

#include "simulation/os/process.h"

/* This seed has one in so many of the kinds. */
void blows_choose(int rarity);
/* One lands now, or a trap is set for it, more likely on that host. */
void blows_deal(struct host *near);
/* Sets one for a process that is yet to start, or to start again, on any host. */
void blows_lay_ambush(struct host *near);
/* That host's schedd, most likely, is to crash in one of its next turns, as while it takes a
 * submit. */
void blows_strike_schedd(const struct host *near);

#endif
