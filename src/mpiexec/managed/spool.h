/* spool.h - one manager's store of waiting pieces: in memory up to a limit, and beyond it in a file
 * that has no name. */
#ifndef XP_MPIEXEC_MANAGED_SPOOL_H
#define XP_MPIEXEC_MANAGED_SPOOL_H

#include "mpiexec/managed/piece.h"

enum { SPOOL_MEMORY = 16 << 20 };
#define SPOOL_FAILURE "cannot keep waiting messages in the scratch folder"

struct spool;

/* A piece that has left its pile. Its bytes may still be in the file, so use spool_open(). */
struct parcel {
    struct parcel *next; /* for its holder */
    int64_t place;       /* in the file, or 0 */
    struct piece piece;
};

/* Pieces in the order of their coming. Those in the file take no memory. Starts zeroed. */
struct pile {
    struct parcel *first;
    struct parcel *last;
    int64_t first_place; /* of those that follow them in the file, or 0 */
    int64_t last_place;
    int64_t bytes;
};

struct spool *spool_new(const char *folder, size_t memory_limit);
void spool_free(struct spool *spool);
/* An errno once the file has failed. Pieces are then missing, and the job has to end. */
int spool_failure(const struct spool *spool);
/* How many parcels are in memory. */
int64_t spool_parcels(const struct spool *spool);
/* Its bytes are valid until the next call, or until the parcel is dropped. */
struct piece spool_open(struct spool *spool, const struct parcel *parcel);
/* Also drops those that follow it. Accepts NULL. */
void spool_drop(struct spool *spool, struct parcel *parcel);

void pile_put(struct spool *spool, struct pile *pile, const struct piece *piece);
/* NULL if it is empty. */
struct parcel *pile_take(struct spool *spool, struct pile *pile);
void pile_clear(struct spool *spool, struct pile *pile);

static inline bool pile_is_empty(const struct pile *pile)
{
    return !pile->first && !pile->first_place;
}

#endif
