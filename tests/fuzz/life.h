/* life.h - runs part of an input in a child process, whose coverage libFuzzer then sees as its own.
 */
#ifndef XP_FUZZ_LIFE_H
#define XP_FUZZ_LIFE_H

#include <stdnoreturn.h>

/* Any other end of the child than life_end() is a finding. The clock goes on from there. */
void life_run(void (*live)(void *context), void *context);
/* The search for leaks takes as long as a life, so after the first few only one that reached new
 * code gets it. */
noreturn void life_end(void);

#endif
