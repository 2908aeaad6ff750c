/* porter.h - sends the waiting pieces of ranks that have gone on, as fast as the links take them.
 */
#ifndef XP_MPIEXEC_MANAGED_PORTER_H
#define XP_MPIEXEC_MANAGED_PORTER_H

#include <glib.h>

#include "mpiexec/managed/spool.h"

/* Fill in the first four. */
struct porter {
    struct spool *spool;
    bool (*has_room)(void *context);
    void (*carry)(const struct piece *piece, void *context);
    void *context;

    GQueue piles;
};

/* Takes over the pieces, and leaves the pile empty. */
void porter_add(struct porter *porter, struct pile *pile);
void porter_work(struct porter *porter);
void porter_clear(struct porter *porter);

static inline bool porter_is_idle(const struct porter *porter)
{
    return porter->piles.length == 0;
}

#endif
