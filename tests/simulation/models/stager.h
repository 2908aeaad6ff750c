/* stager.h - a model of the startd's agent, which fills and empties sandboxes. No file moves. */
#ifndef XP_SIMULATION_MODELS_STAGER_H
#define XP_SIMULATION_MODELS_STAGER_H

#include "simulation/os/program.h"

extern const struct program stager_program;

#endif
