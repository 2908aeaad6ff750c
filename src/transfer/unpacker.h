/* unpacker.h - puts the crates that a packer sends in place on the submit host.
 *
 * Its calls block. All the unpackers of a job are for one thread at a time. */
#ifndef XP_TRANSFER_UNPACKER_H
#define XP_TRANSFER_UNPACKER_H

#include "transfer/plan.h"

/* What those of one job share. It starts zeroed. */
struct unpackers {
    GHashTable *hidden_names;
    GHashTable *makers; /* the only one to have written at each place, if nothing was there */
};

void unpackers_clear(struct unpackers *all);

struct unpacker;

/* For one host, with a number that no other has. Borrows the rest. */
struct unpacker *unpacker_new(struct unpackers *all, int host, const struct plan *plan);
/* Deletes what has come only in part. */
void unpacker_free(struct unpacker *unpacker);
/* Unless a file goes on in the next crate, all that has come is then synced and in place. It adds
 * the items of the listed outputs among that to `made`, an array of ints. */
int unpacker_take(struct unpacker *unpacker, struct frame *crate, GArray *made,
                  struct mishap *mishap);
/* Whether the submit host has something where that listed output goes. */
bool unpacker_finds(const struct plan *plan, int item);

#endif
