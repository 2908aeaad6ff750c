/* delivery.h - the submit side takes a run's outputs under hidden names, and then shows them.
 *
 * A link is followed only where the job's owner wrote all of its path. A hidden name depends on
 * the job and the output alone, so that a second try clears up after one that was killed; hence a
 * job may have only one delivery at a time, unless they share their names. */
#ifndef XP_TRANSFER_DELIVERY_H
#define XP_TRANSFER_DELIVERY_H

#include "transfer/plan.h"
#include "transfer/tunnel.h"

struct delivery;

/* Borrows the plan. */
struct delivery *delivery_new(const struct plan *plan);
/* Deletes what has not been shown. Accepts NULL. */
void delivery_free(struct delivery *delivery);
/* Frees it and deletes nothing, since another has taken over its names. Accepts NULL. */
void delivery_abandon(struct delivery *delivery);
/* With others of the job, by way of a set of strings, in which it leaves nothing. */
void delivery_share_names(struct delivery *delivery, GHashTable *hidden_names);
/* How all of the job's hidden names begin. It ends with its second dash. Free it. */
char *delivery_hidden_prefix(const struct plan *plan);
/* Outputs are not to land in a folder that stands in for one that is not mounted. */
int delivery_check_directory(const struct plan *plan, struct mishap *mishap);

int delivery_take_folder(struct delivery *delivery, const struct plan_place *place, mode_t mode,
                         struct mishap *mishap);
/* With a mode of 0, it gets that of the file that it replaces. */
int delivery_take_file(struct delivery *delivery, const struct plan_place *place, mode_t mode,
                       struct tunnel *tunnel, struct mishap *mishap);
/* Where the file that it has just taken waits, or NULL if that was dropped. */
const char *delivery_latest_hidden(const struct delivery *delivery);
/* delivery_take_file() in steps, for one file at a time. One that is not whole is dropped. */
int delivery_open_file(struct delivery *delivery, const struct plan_place *place, mode_t mode,
                       struct mishap *mishap);
int delivery_write(struct delivery *delivery, const void *bytes, size_t size,
                   struct mishap *mishap);
int delivery_close_file(struct delivery *delivery, bool is_whole, struct mishap *mishap);
/* Writes a streamed file in place, for those who watch it. With no tunnel, it is emptied. */
int delivery_take_stream(struct delivery *delivery, int stream, int64_t offset, bool is_whole,
                         struct tunnel *tunnel, struct mishap *mishap);

/* The slow part of showing, which changes nothing that can be seen. */
int delivery_sync(struct delivery *delivery, struct mishap *mishap);
int delivery_show(struct delivery *delivery, struct mishap *mishap);
/* Makes the showing last. A folder that they share is synced once. */
int delivery_seal(struct delivery *const *deliveries, int count, struct mishap *mishap);
/* Deletes a file or an empty folder that was shown, if it can. */
void delivery_withdraw(const struct plan_place *place);

#endif
