/* lobby.h - ranks that have not been created yet, with the messages that wait for them. No clock.
 *
 * A rank is *ready* once it has a message from each of its inputs, and *due* if it is ready or was
 * so where it waited before. */
#ifndef XP_MPIEXEC_MANAGED_LOBBY_H
#define XP_MPIEXEC_MANAGED_LOBBY_H

#include <glib.h>

#include "job/managed.h"
#include "mpiexec/managed/spool.h"
#include "mpiexec/managed/ticket.h"

struct lobby;

struct guest {
    struct ticket ticket;
    struct pile pieces;
    GHashTable *missing; /* its inputs that have sent nothing; NULL once it is ready */
};

struct backlog {
    int64_t count;
    int64_t cost;
    int64_t due_count;
    int64_t due_cost;
};

struct lobby *lobby_new(struct spool *spool, enum local_order order);
void lobby_free(struct lobby *lobby);
/* Copies the ticket. False if the rank is there already. */
bool lobby_admit(struct lobby *lobby, const struct ticket *ticket);
bool lobby_has(const struct lobby *lobby, int rank);
/* False if its rank is not there. */
bool lobby_keep(struct lobby *lobby, const struct piece *piece);
/* From now on each rank is ready. */
void lobby_waive_inputs(struct lobby *lobby);
struct backlog lobby_backlog(const struct lobby *lobby);
/* The rank that is to be created next, or NULL. Urgent ones are first. */
struct guest *lobby_next(const struct lobby *lobby);
/* The rank that is best given away, or NULL: one of the last that are due, for which no more than
 * that many bytes wait. */
struct guest *lobby_spare(const struct lobby *lobby, int64_t most_bytes);
/* The last of all, or NULL. */
struct guest *lobby_last(const struct lobby *lobby);
/* The first that lacks an input, and one such input; or NULL. */
const struct guest *lobby_first_unready(const struct lobby *lobby, int *input);
/* Its ticket for a child, or for its parent if it is given away. It borrows from the guest. */
struct ticket guest_ticket(const struct guest *guest, bool is_given_away);
/* Frees it, with the pieces that it still has. */
void lobby_remove(struct lobby *lobby, struct guest *guest);

void backlog_add(struct backlog *backlog, int64_t cost, bool is_due, int sign);

#endif
