/* piece.h - a part of a message between two ranks, as the managers carry, keep and log it.
 *
 * Pieces may take different ways, and may come twice. Their numbers put that right. */
#ifndef XP_MPIEXEC_MANAGED_PIECE_H
#define XP_MPIEXEC_MANAGED_PIECE_H

#include "mpiexec/post.h"

struct piece {
    int from;
    int to;
    int64_t number; /* among all from that rank to this one */
    int64_t context;
    int tag;
    bool is_last; /* of its message */
    bool is_synchronous;
    /* Then it only says that the synchronous message whose last piece had that number is matched.
     */
    bool is_receipt;
    /* Then a manager that does not know the rank drops it, since the log feeds each rank that is
     * placed. Any other piece goes back up. */
    bool is_logged;
    const void *bytes; /* borrowed */
    size_t size;
};

/* All that a rank has sent, in a form that its next life can be checked against. */
struct progress {
    int64_t pieces;
    uint64_t digest;
};

/* What the managers on a piece's way still have to do with it. */
struct errand {
    bool needs_delivery;
    bool needs_logging;
    bool is_settled;          /* it depends on no outcome that is not logged yet */
    struct progress progress; /* its sender's, if it needs logging and is no receipt */
};

void piece_put(struct frame_buffer *out, const struct piece *piece);
struct piece piece_get(struct frame *in, int ranks);
/* A whole POST_PIECE. With no errand, it is only to be delivered. */
struct frame_buffer piece_draft(int member, const struct piece *piece, const struct errand *errand);
/* It follows the piece. */
struct errand errand_get(struct frame *in);
void progress_add(struct progress *progress, const struct piece *piece);

#endif
