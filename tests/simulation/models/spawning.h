/* spawning.h - how programs start others, and what the launcher knows of their processes. */
#ifndef XP_SIMULATION_MODELS_SPAWNING_H
#define XP_SIMULATION_MODELS_SPAWNING_H

#include "simulation/os/process.h"

/* As fork() and execve(), by the last part of the path that is the first argument. */
struct process *spawn_command(char *const *arguments, char *const *environment);

#endif
