/* stand_in.h - how the simulation takes the place of a function.
 *
 * The build wraps each function that a STAND_IN line names, so that all calls of it from other
 * files go to stand_in_NAME. That has the declared type, so it cannot fall out of step unseen. */
#ifndef XP_SIMULATION_OS_STAND_IN_H
#define XP_SIMULATION_OS_STAND_IN_H

#define STAND_IN(name) __typeof__(name) stand_in_##name __asm__("__wrap_" #name)
/* Declares original_NAME, the function itself. */
#define ORIGINAL(name) __typeof__(name) original_##name __asm__("__real_" #name)

#define UNUSED __attribute__((unused))

#endif
