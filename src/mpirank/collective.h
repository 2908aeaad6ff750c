/* collective.h - the message patterns of which all collectives are made.
 *
 * Each is a star around one root, and not a tree, in which a rank would have to stay for its
 * children. So a rank that only gives can end at once, and one that only takes needs just the root.
 * No receive has a wildcard, so none of this is history. All of these flush. */
#ifndef XP_MPIRANK_COLLECTIVE_H
#define XP_MPIRANK_COLLECTIVE_H

#include "base/rank_wire.h"
#include "mpirank/call.h"

/* With a tag for each, ranks that call different collectives wait, and do not mix up their data. */
enum collective_tag {
    TAG_BARRIER = RANK_ANY - 16,
    TAG_BROADCAST,
    TAG_GATHER,
    TAG_SCATTER,
    TAG_ALLGATHER,
    TAG_ALLTOALL,
    TAG_REDUCE,
    TAG_ALLREDUCE,
    TAG_REDUCE_SCATTER,
    TAG_SCAN,
    TAG_NEW_CONTEXT,
    TAG_IMMEDIATE,
};

/* A piece of one buffer for each rank: like `first` and back to back, unless there are counts. */
struct layout {
    struct buffer first;
    const int *counts;
    const int *displacements;  /* in extents of the type of `first` */
    const MPI_Datatype *types; /* NULL if all pieces have that type */
};

struct buffer layout_piece(struct layout layout, int rank);

void collective_send(const struct call *call, struct buffer buffer, int to,
                     enum collective_tag tag);
void collective_receive(struct call *call, struct buffer buffer, int from, enum collective_tag tag);
/* Sends each other rank its piece. */
void collective_spread(const struct call *call, struct layout from, enum collective_tag tag);
/* Receives each other rank's piece, and copies `own` to this rank's. */
void collective_collect(struct call *call, struct layout into, struct buffer own,
                        enum collective_tag tag);

void collective_broadcast(struct call *call, struct buffer buffer, int root,
                          enum collective_tag tag);
/* `all` matters at the root alone. There `own` may be its piece of `all`. */
void collective_gather(struct call *call, struct layout all, struct buffer own, int root,
                       enum collective_tag tag);
void collective_scatter(struct call *call, struct layout all, struct buffer own, int root,
                        enum collective_tag tag);
void collective_allgather(struct call *call, struct layout all, struct buffer own,
                          enum collective_tag tag);
/* At the root, result = (((rank 0's op rank 1's) op rank 2's) ...), whichever message came first.
 */
void collective_reduce(struct call *call, struct buffer result, struct buffer own, MPI_Op op,
                       int root, enum collective_tag tag);

#endif
