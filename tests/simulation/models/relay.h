/* relay.h - a model of the two relays that put a call through to another host.
 *
 * As the real ones do, it introduces the caller first, and passes on what that has said only if it
 * is still there when the far side has answered. */
#ifndef XP_SIMULATION_MODELS_RELAY_H
#define XP_SIMULATION_MODELS_RELAY_H

#include "simulation/os/program.h"

extern const struct program relay_program;

#endif
