/* post.h - what the managers of one job say to each other.
 *
 * A post has an address, a sender and a kind, and then the fields of that kind. The tree carries it
 * by its address alone, so a way of hosting ranks adds kinds and leaves the tree as it is. */
#ifndef XP_MPIEXEC_POST_H
#define XP_MPIEXEC_POST_H

#include "base/frame.h"
#include "base/outcome.h"

/* An address is a member's index, or one of these. */
enum {
    TO_GLOBAL = -1,
    TO_MACHINES = -2,
    TO_NEIGHBOUR = -3, /* the other end of the link */
    TO_GATHER = -4,    /* the lowest manager that is above all who take part */
};

enum level { LEVEL_SITE, LEVEL_MACHINE };

enum post_kind {
    /* The tree's own. A site manager goes by its site's first member. */
    POST_JOIN,         /* pid. A child's first */
    POST_BLUEPRINT,    /* blueprint. The answer */
    POST_JOINED,       /* level, pid. From its parent, in its name, as is the next */
    POST_LOST,         /* level, whether it fell silent */
    POST_SITE_OPEN,    /* the contact for the site's other members */
    POST_GATHER,       /* a byte for each member, not 0 if it takes part; a tag; data */
    POST_GATHERED,     /* the same, with the data of all in any order */
    POST_FAILED,       /* obstacle, errno, why the job cannot run */
    POST_ASKED_TO_END, /* the signal that a manager got */
    POST_BYE,          /* manager_exit */

    /* Native mode, upwards */
    POST_READY,      /* what tells this computer from others */
    POST_IN_MPI,     /* a rank has called MPI_Init */
    POST_RANK_ENDED, /* rank, wait status, rank_stage */
    POST_ABORT,      /* rank, exit code */
    POST_STRAY,      /* stray */
    POST_OUTPUT,     /* rank, 0 for stdout or 1, bytes */
    POST_WANT_INPUT, /* rank */
    POST_DONE,       /* after END: no rank is left, and all their output is sent */
    /* Downwards */
    POST_START, /* how many of the job's ranks its computer has; whether a terminal shows the output
                 */
    POST_CREDIT, /* how many more bytes of its output are written */
    POST_INPUT,  /* rank, bytes; none at the end */
    POST_SIGNAL, /* signal */
    POST_END,    /* signal, ms until SIGKILL, whether the job came to its own end */
    /* Across */
    POST_MODEX_ASK,    /* ticket, rank */
    POST_MODEX_ANSWER, /* ticket, PMIx status, data */
    POST_KIND_COUNT,
};

/* How far a rank came. */
enum rank_stage { RANK_UNCONNECTED, RANK_CONNECTED, RANK_FINALIZED };
/* A rank whose MPI library does not know that it is one of a job. */
enum stray { STRAY_SINGLETON, STRAY_MPICH };

struct post {
    int to;
    int from; /* a member; 0 from the global manager */
    enum post_kind kind;
    struct frame fields;
};

/* Returns -1 if it is malformed or out of place, which ends the link that it came by. */
typedef int post_fn(struct post *post, void *context);

/* A frame for the caller to add the fields to. Whatever sends it clears it. */
struct frame_buffer post_draft(int to, int from, enum post_kind kind);
/* The same, with one number as its first field. */
struct frame_buffer post_draft_of(int to, int from, enum post_kind kind, int64_t number);
/* A whole POST_FAILED, for the present errno. */
struct frame_buffer post_failure(int from, enum obstacle obstacle, const struct xp_error *err);
/* It borrows from the frame, and `fields` is bad if it is. */
struct post post_get(struct frame in);
void post_put(struct frame_buffer *out, const struct post *post);

#endif
