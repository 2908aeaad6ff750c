/* tally.h - counts of what the seeds have exercised. Each must be reached by some seed of a run.
 *
 * The linker gathers them, so a count is declared only where it is made. */
#ifndef XP_SIMULATION_TALLY_H
#define XP_SIMULATION_TALLY_H

#include <stdbool.h>
#include <stdint.h>

struct tally {
    _Alignas(16) const char *name; /* "Group: what" */
    int64_t count;
};

#define AMONG_TALLIES __attribute__((section("tallies"), used))
#define TALLY(name)                                                                                \
    do {                                                                                           \
        static struct tally tally AMONG_TALLIES = { name, 0 };                                     \
        tally.count++;                                                                             \
    } while (0)

/* Makes the sums, which children share. */
void tallies_open(void);
/* Adds this process's counts to them. */
void tallies_hand_in(void);
/* Returns how many are zero. */
int tallies_print(void);

#endif
