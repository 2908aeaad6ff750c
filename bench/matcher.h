/* matcher.h - what the parts of the matcher's benchmark share. */
#ifndef XP_BENCH_MATCHER_H
#define XP_BENCH_MATCHER_H

#include "match/share.h"

struct placement {
    guint class;
    guint machine;
    struct share share;
};

/* Exits unless each job went to a machine that took it, and that no other machine which would then
 * have taken it outranks, all by the plain evaluator. */
void placements_check(const GPtrArray *machines, const GPtrArray *classes,
                      const GArray *placements);

_Noreturn void matcher_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
