/* offer.h - the submit side lists a run's inputs, and sends those that are wanted. */
#ifndef XP_TRANSFER_OFFER_H
#define XP_TRANSFER_OFFER_H

#include <sys/stat.h>

#include "job/run_id.h"
#include "transfer/plan.h"
#include "transfer/tunnel.h"

struct offer;

/* Answers TALK_LIST. The offer borrows the tunnel, and `sent`: a set that owns its strings, in
 * which the offers of one tunnel remember small files. */
struct offer *offer_list(struct tunnel *tunnel, GHashTable *sent, const struct plan *plan,
                         struct run_id run, struct mishap *mishap);
/* Answers TALK_WANT. */
int offer_send(struct offer *offer, int64_t index, struct mishap *mishap);
/* Accepts NULL. */
void offer_free(struct offer *offer);
/* What a file in that state is known by, in the caches. Free it. */
char *offer_version(const struct stat *status);

#endif
