/* mailbox.h - matches one living rank's messages with its receives, in MPI's order. No clock.
 *
 * Pieces stay in their pile, where they may take no memory, for as long as nothing is asked for. */
#ifndef XP_MPIEXEC_MANAGED_MAILBOX_H
#define XP_MPIEXEC_MANAGED_MAILBOX_H

#include <glib.h>

#include "base/rank_wire.h"
#include "mpiexec/managed/spool.h"
#include "mpiexec/managed/ticket.h"

struct mailbox;

struct pattern {
    int from; /* or RANK_ANY, as the tag may be */
    int tag;
    int64_t context;
};

/* A whole message. */
struct letter {
    struct pattern envelope;
    int64_t size;
    struct parcel *parcels;

    struct parcel *last;
    GList in_all;
    GList in_peer;
};

struct request {
    int64_t id;
    struct pattern pattern; /* of a send, `from` is where it went */
    bool is_send;
    bool is_complete;
    bool is_cancelled;
    struct letter *letter; /* what a receive got */
    bool is_awaited;       /* for its owner */

    int64_t receipt; /* that a send waits for */
    bool has_fate;   /* so none is to be noted */
    GQueue *queue;
    GList link;
};

struct mailbox_handler {
    /* An outcome that a later life must repeat: the rank that a wildcard matched, or a fate. */
    void (*fate)(int64_t request, int fate, void *context);
    /* That rank's synchronous message is matched. */
    void (*receipt)(int to, int64_t number, void *context);
    void (*complete)(struct request *request, void *context);
};

/* Takes over the pile's pieces. `fates` are as in a dossier. */
struct mailbox *mailbox_new(struct spool *spool, struct pile *pile, struct frame fates,
                            const struct mailbox_handler *handler, void *context);
void mailbox_free(struct mailbox *mailbox);
void mailbox_deliver(struct mailbox *mailbox, const struct piece *piece);

/* The number for the next piece to that rank. */
int64_t mailbox_number_piece(struct mailbox *mailbox, int to);
/* Both fail if the id is in use. The piece is the last of a synchronous message. */
int mailbox_expect_receipt(struct mailbox *mailbox, int64_t id, const struct piece *piece);
int mailbox_receive(struct mailbox *mailbox, int64_t id, struct pattern pattern);
/* The message that such a receive would get now, or NULL. */
const struct letter *mailbox_probe(struct mailbox *mailbox, struct pattern pattern);
/* NULL if there is none. */
struct request *mailbox_request(const struct mailbox *mailbox, int64_t id);
void mailbox_cancel(struct mailbox *mailbox, struct request *request);
/* Frees it, with its letter. */
void mailbox_release(struct mailbox *mailbox, struct request *request);

#endif
