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
    POST_PING,         /* the child's clock, in microseconds. It begins with a few of these */
    POST_PONG,         /* that, and the job's time */
    POST_JOIN,         /* pid */
    POST_BLUEPRINT,    /* blueprint. The answer */
    POST_JOINED,       /* level, pid. From its parent, in its name, as is the next */
    POST_LOST,         /* level, whether it fell silent */
    POST_SITE_OPEN,    /* the contact for the site's other members */
    POST_GATHER,       /* a byte for each member, not 0 if it takes part; a tag; data */
    POST_GATHERED,     /* the same, with the data of all in any order */
    POST_FAILED,       /* obstacle, errno, why the job cannot run */
    POST_ASKED_TO_END, /* the signal that a manager got */
    POST_BYE,          /* manager_exit */

    /* Upwards. Managed mode has no IN_MPI, RANK_ENDED or STRAY */
    POST_READY,      /* its computer's mark; how many ranks it runs at once; Speed * 1000, or 0 */
    POST_IN_MPI,     /* a rank has called MPI_Init */
    POST_RANK_ENDED, /* rank, wait status, rank_stage */
    POST_ABORT,      /* rank, exit code */
    POST_STRAY,      /* stray */
    POST_OUTPUT,     /* rank, 0 for stdout or 1, bytes */
    POST_WANT_INPUT, /* rank, offset */
    POST_DONE,       /* after END: no rank is left, and all their output is sent */
    /* Downwards */
    POST_START,  /* whether a terminal shows the output; if native, its computer's ranks */
    POST_CREDIT, /* how many more bytes of its output are written */
    POST_INPUT,  /* rank, offset, bytes; none at the end */
    POST_SIGNAL, /* signal */
    POST_END,    /* signal, ms until SIGKILL, whether the job came to its own end */
    /* Across */
    POST_MODEX_ASK,    /* ticket, rank */
    POST_MODEX_ANSWER, /* ticket, PMIx status, data */

    /* Managed mode, from one manager to the next, since each keeps track of where ranks are */
    POST_PIECE,    /* piece, errand */
    POST_TICKET,   /* ticket. Downwards, as are the next two */
    POST_ASK,      /* the cost that it should give away, whether ranks that are not due will do */
    POST_INVITE,   /* a member that is to join the site, whether it is on the same host */
    POST_LOAD,     /* load. Upwards, as are the rest */
    POST_RELEASE,  /* ticket */
    POST_GIVEN,    /* ends the answer to ASK; with no RELEASE before it, that is a refusal */
    POST_FINISHED, /* rank, wait status, rank_stage, whether xpool ended it */
    POST_DIED,     /* the same */
    POST_ORPHANS,  /* count, the ranks of a lost machine */
    /* To the global manager */
    POST_INVITATION, /* member, its contact */
    POST_NOTE,       /* rank, fates, memory: more of its dossier */
    POST_FEED,       /* a rank that has moved within its site */
    POST_FAULT,      /* rank, rank_fault, exit code, deed */
    POST_ANSWER,     /* roll_answer */
    POST_RECORDS,    /* records, up to the end */
    POST_SANDBOX,    /* its slot's ad in old syntax */
    POST_CRATE,      /* a crate of outputs, up to the end */
    /* From it */
    POST_LOGGING,  /* whether to log. No rank is created before the first */
    POST_LOGGED,   /* how many of its notes are in the log */
    POST_WAIVE,    /* the graph is wrong, so ranks no longer wait for their inputs */
    POST_CALL,     /* wave */
    POST_RETIRE,   /* ms until it kills the ranks that are left, or -1 for never */
    POST_PLAN,     /* plan. The answer to SANDBOX */
    POST_UNPACKED, /* whether it could be. The answer to CRATE */
    POST_MADE,     /* the items of listed outputs that have come, up to the end */
    /* From it to a site manager */
    POST_HOLD, /* whether ranks are to stay where the plan has them */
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
