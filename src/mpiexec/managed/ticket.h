/* ticket.h - all that a manager needs in order to place and create one rank. */
#ifndef XP_MPIEXEC_MANAGED_TICKET_H
#define XP_MPIEXEC_MANAGED_TICKET_H

#include "mpiexec/managed/piece.h"

enum {
    TICKET_PLAIN_COST = 1000 * 1000, /* without a graph, ranks are taken to be alike */
    TICKET_MOST_PAST = 12 << 20,     /* with a million inputs, it still fits in a frame */
    TICKET_MOST_MOVES = 8, /* for the sake of balance, so that idle hosts cannot pass it round */
};

struct ticket {
    int rank;
    int order;
    int64_t cost;   /* microseconds on a machine of speed 1 */
    int home;       /* the member that should get it, or -1 */
    int moves;      /* how often it was given away */
    bool was_ready; /* where it waited before, so its inputs are on their way */
    /* It may have lived before, so the ranks that fill a host may be waiting for it. */
    bool is_urgent;
    /* What only the manager that holds it reads; borrowed. See ticket_dossier(). */
    const void *dossier;
    size_t dossier_size;
};

/* Each frame is a run of fields. */
struct dossier {
    struct frame inputs; /* the ranks from which it needs a message first, in rising order */
    /* Of its earlier lives: */
    struct progress progress;
    struct frame fates;  /* request, then the rank that it matched or a fate */
    struct frame memory; /* not fields, but the library's own bytes */
};

enum fate { FATE_CANCELLED = -1, FATE_NOT_CANCELLED = -2 };

int64_t ticket_cost(double seconds);
/* A whole POST_TICKET or POST_RELEASE. */
struct frame_buffer ticket_draft(int member, enum post_kind kind, const struct ticket *ticket);
struct ticket ticket_get(struct frame *in, int ranks);
struct dossier ticket_dossier(const struct ticket *ticket);
/* Writes it in the buffer, which the ticket then borrows. */
void ticket_set_dossier(struct ticket *ticket, const struct dossier *dossier,
                        struct frame_buffer *buffer);

static inline struct frame fields_in(const void *bytes, size_t size)
{
    return (struct frame){ .at = bytes, .end = size ? (const unsigned char *)bytes + size : bytes };
}

/* Bytes, as a run of fields. */
struct frame fields_get(struct frame *in);

static inline size_t fields_size(const struct frame *fields)
{
    return fields->end - fields->at;
}

#endif
