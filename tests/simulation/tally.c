#include "simulation/tally.h"

#include <glib.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

extern struct tally tallies[] __asm__("__start_tallies");
extern struct tally tallies_end[] __asm__("__stop_tallies");

static _Atomic int64_t *sums;

void tallies_open(void)
{
    sums = mmap(NULL, (tallies_end - tallies) * sizeof *sums, PROT_READ | PROT_WRITE,
                MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (sums == MAP_FAILED)
        g_error("no memory for the counts");
}

void tallies_hand_in(void)
{
    for (const struct tally *tally = tallies; tally < tallies_end; tally++)
        sums[tally - tallies] += tally->count;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct tally *)a)->name, ((const struct tally *)b)->name);
}

int tallies_print(void)
{
    g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(struct tally));
    int zeros = 0;

    for (const struct tally *tally = tallies; tally < tallies_end; tally++) {
        if (tally->name) /* as the linker's padding has not */
            g_array_append_vals(sorted, &(struct tally){ tally->name, sums[tally - tallies] }, 1);
    }
    g_array_sort(sorted, compare_names);
    for (guint i = 0; i < sorted->len; i++) {
        const struct tally *tally = &g_array_index(sorted, struct tally, i);

        printf("%12" PRId64 "  %s\n", tally->count, tally->name);
        zeros += tally->count == 0;
    }
    return zeros;
}
