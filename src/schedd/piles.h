/* piles.h - the jobs that are yet to be filed, in a pile for each owner, so that nobody's wait for
 * another's. */
#ifndef XP_SCHEDD_PILES_H
#define XP_SCHEDD_PILES_H

#include "schedd/queue.h"

struct pile {
    const char *owner; /* interned */
    GQueue clusters;   /* their ids */
    int next_proc;     /* of the first of them */
    GQueue withheld;   /* the caller's: what must wait until the pile is done */
    GList link;
};

struct piles {
    GHashTable *by_owner;
    GQueue turns; /* of the piles, with a new one first */
};

void piles_init(struct piles *piles);
void piles_clear(struct piles *piles);
void piles_add(struct piles *piles, const struct cluster *cluster);
/* Each pile then has all of its owner's jobs, and no more than once. */
void piles_add_all(struct piles *piles, const struct queue *queue);
/* NULL if that owner has none. */
struct pile *piles_find(const struct piles *piles, const char *owner);
/* Takes the next job off it; NULL if it is empty. */
struct job *pile_take(struct pile *pile, const struct queue *queue);
void piles_put_last(struct piles *piles, struct pile *pile);
void piles_remove(struct piles *piles, struct pile *pile);

#endif
