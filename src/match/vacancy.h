/* vacancy.h - what a machine offers to a set, and how many slots of a part fit in that. No I/O. */
#ifndef XP_MATCH_VACANCY_H
#define XP_MATCH_VACANCY_H

#include "match/set.h"
#include "match/share.h"

/* The slots of one part on one machine. */
struct portion {
    guint part;
    int slots;
    struct share share; /* of them all */
    double rank;        /* the part's, for the machine before they are taken */
};

/* It serves one set. Its room may be changed at any time, and only then is it judged again. */
struct vacancy {
    void *machine; /* the caller's */
    const char *name;
    const struct classad *ad;
    const char *site; /* interned */
    struct share room;

    struct share judged_room;
    struct portion judged; /* all that fits there of the first part */
};

/* How many slots of one part there is room for. */
struct capacity {
    int64_t in_pool;
    int64_t in_site;  /* which has most, */
    const char *site; /* and is this one; NULL if none has any */
};

/* Borrows the name and the ad. */
struct vacancy vacancy_of(void *machine, const char *name, const struct classad *ad,
                          const struct share *room);
/* Up to `most` slots, each judged against what those before it leave of `room`. */
struct portion vacancy_take(const struct vacancy *vacancy, const struct share *room,
                            const struct set *set, guint part, int most);
/* The same for as many as fit, which may be more than the part has. */
struct portion vacancy_fill(struct vacancy *vacancy, const struct share *room,
                            const struct set *set, guint part);
struct capacity vacancies_capacity(GArray *vacancies, const struct set *set, guint part);

static inline struct vacancy *vacancy_at(const GArray *vacancies, guint index)
{
    return &g_array_index(vacancies, struct vacancy, index);
}

#endif
