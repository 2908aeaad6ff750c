/* faults.h - what goes wrong. A seed has only some of the kinds, so that each can be frequent. */
#ifndef XP_SIMULATION_FAULTS_H
#define XP_SIMULATION_FAULTS_H

#include "simulation/os/host.h"

void faults_choose(void);
/* One of them strikes, or is set to. It prefers that host, unless that is NULL. */
void faults_strike(struct host *near);
/* No more strike. Returns once the last is over. */
void faults_end(void);

#endif
