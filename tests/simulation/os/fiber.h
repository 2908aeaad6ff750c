/* fiber.h - stacks that take turns on one thread. */
#ifndef XP_SIMULATION_OS_FIBER_H
#define XP_SIMULATION_OS_FIBER_H

#include <stdbool.h>

struct fiber;

/* `body` must not return. */
struct fiber *fiber_new(void (*body)(void));
/* For one that is not running, at whatever point it has reached. */
void fiber_free(struct fiber *fiber);
/* From outside any fiber: runs it until it yields. */
void fiber_resume(struct fiber *fiber);
void fiber_yield(struct fiber *fiber);

#endif
