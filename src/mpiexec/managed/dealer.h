/* dealer.h - how a site manager, or the global manager, places ranks on its children, routes pieces
 * to them and balances them. It is handed the time, and does no I/O but through its spool.
 *
 * A child goes by its member. All on a link arrives in order, so a ticket is ahead of the pieces
 * that follow it, and a release ahead of those that come back. */
#ifndef XP_MPIEXEC_MANAGED_DEALER_H
#define XP_MPIEXEC_MANAGED_DEALER_H

#include "mpiexec/managed/load.h"

struct dealer;

struct dealer_world {
    /* Takes over the draft. */
    void (*send)(int child, struct frame_buffer draft, void *context);
    bool (*has_room)(void *context);
    /* The child that this member is, or is below; or -1. */
    int (*child_of)(int member, void *context);
    /* The rank has a new place, which lacks its logged pieces. */
    void (*moved)(int rank, void *context);
    /* A piece whose rank is nowhere below, and that is not logged. */
    void (*bounce)(const struct piece *piece, void *context);
    /* That child has given away so many ranks, and has no more to give. */
    void (*gave)(int child, int64_t count, void *context);
    /* The child that should have the rank is leaving, or gone. Returns whether the caller will
     * place it. */
    bool (*reclaim)(const struct ticket *ticket, void *context);
    /* NULL for the global manager. The rank leaves the site. */
    void (*release)(const struct ticket *ticket, void *context);
};

struct dealer_terms {
    int ranks;
    enum balance_policy policy;
    enum local_order order;
    bool hands_out; /* it keeps the ranks itself, and gives a child one for each free turn */
};

struct dealer *dealer_new(struct dealer_terms terms, struct spool *spool,
                          const struct dealer_world *world, void *context);
void dealer_free(struct dealer *dealer);

/* Fails if it has that rank already. */
int dealer_place(struct dealer *dealer, const struct ticket *ticket);
/* False if the rank is nowhere below. */
bool dealer_deliver(struct dealer *dealer, const struct piece *piece);
/* The same, but it then drops the piece, or bounces it. */
void dealer_route(struct dealer *dealer, const struct piece *piece);
/* Handles POST_LOAD, POST_RELEASE and POST_GIVEN. */
int dealer_take_post(struct dealer *dealer, int child, struct post *post);
/* For a rank that has ended or is lost. Fails unless that child had it. */
int dealer_forget(struct dealer *dealer, int child, int rank);
/* Returns the ranks that the child had, as ints, which the caller unrefs. */
GArray *dealer_lose(struct dealer *dealer, int child);

/* Whether ranks stay where they are placed, whatever the policy. It tells the dealers below. */
void dealer_hold(struct dealer *dealer, bool holds);
void dealer_waive_inputs(struct dealer *dealer);
/* Releases about that much, as the children give it. */
void dealer_levy(struct dealer *dealer, int64_t cost, bool takes_any);
bool dealer_is_levying(const struct dealer *dealer);
/* Of all that is below, but for `tickets`. */
struct load dealer_load(const struct dealer *dealer);
/* Whether it has pieces left to send. */
bool dealer_is_busy(const struct dealer *dealer);
/* For the end of each turn, and at least ten times a second. */
void dealer_advance(struct dealer *dealer, int64_t now_us);

#endif
