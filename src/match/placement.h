/* placement.h - on which machines the slots of a set go. No I/O.
 *
 * Better Rank wins. Among equals it takes the fewest sites, then the fewest machines, and of those
 * that will do the smallest. Rank sees a machine before a part's slots are taken from it, or one
 * that reads Memory would scatter the set. */
#ifndef XP_MATCH_PLACEMENT_H
#define XP_MATCH_PLACEMENT_H

#include "match/vacancy.h"

/* All that a set has on one machine. */
struct seat {
    struct vacancy vacancy;
    GArray *portions; /* in the order of their parts */
    struct share share;
    int slots;
};

/* The seats in the order of the set's members, or NULL if it does not fit. */
GArray *placement_find(const struct set *set, GArray *vacancies);
/* Whether its machine would take those slots with just that much free. */
bool seat_fits(const struct set *set, const struct seat *seat, const struct share *room);

static inline struct seat *seat_at(const GArray *seats, guint index)
{
    return &g_array_index(seats, struct seat, index);
}

static inline const struct portion *portion_at(const struct seat *seat, guint index)
{
    return &g_array_index(seat->portions, struct portion, index);
}

#endif
