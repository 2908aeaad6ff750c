/* rank_wire.h - what a rank of a managed MPI job and its machine manager say to each other.
 *
 * They share one socket. The rank reads WELCOME, and after that only the answers to AWAIT and
 * PROBE, during which it sends nothing. The manager matches messages, and keeps those that nobody
 * has asked for. It holds a sender by not reading.
 *
 * Ranks are those of MPI_COMM_WORLD. A *context* tells a communicator's messages from all others.
 * The library numbers a rank's requests from 1 up, in the order of the calls that make them.
 *
 * A rank that is created again gets its messages again, and each receive from any source matches as
 * it did before, and each cancel fares as it did. All else that may differ from run to run, such as
 * the clock or what a test found, is for the library to REMEMBER before the rank can act on it. */
#ifndef XP_BASE_RANK_WIRE_H
#define XP_BASE_RANK_WIRE_H

/* Beside the managers, and named in LD_PRELOAD. */
#define RANK_LIBRARY "xpool-mpi-rank.so"

enum {
    RANK_SOCKET_FD = 3,
    RANK_PIECE_SIZE = 256 << 10, /* the most bytes of a message that one frame has */
    RANK_ANY = -1,               /* as a source; as a tag, any that is not negative */
};
/* The variable that a rank has if that descriptor is the socket: its inode's number. */
#define RANK_SOCKET_VARIABLE "XPOOL_RANK_SOCKET"

enum rank_frame {
    /* From a rank. Each begins with the job's time and the process's CPU time in microseconds, or
     * with two zeros unless it is monitored. Collectives use tags below RANK_ANY. */
    RANK_INIT = 1, /* sent before WELCOME is read */
    RANK_SEND,     /* request if it is synchronous or else 0, to, context, tag, size, first bytes */
    RANK_MORE,     /* the next bytes, until there are `size`. Also to a rank, without the times */
    RANK_RECEIVE,  /* request, from, context, tag */
    RANK_AWAIT,    /* the call's name, rank_wish, whether it blocks, count, requests */
    RANK_PROBE,    /* the call's name, whether it blocks, from, context, tag */
    RANK_CANCEL,   /* request. It still has to be awaited. A send is never cancelled */
    RANK_FORGET,   /* request of a synchronous send, which will not be awaited */
    RANK_REMEMBER, /* bytes, which mean nothing to the manager */
    RANK_FINALIZE,
    RANK_ABORT, /* code. The rank then waits to be killed, as it does after the next */
    RANK_FAULT, /* rank_fault, exit code, what it did, as in "called MPI_Put, which ..." */

    /* To a rank */
    RANK_WELCOME = 32, /* rank, size, whether it is monitored, whether REMEMBER is of any use, the
                          nanoseconds that make CLOCK_BOOTTIME the job's time, the host's name, all
                          the bytes that its earlier lives had remembered */
    RANK_COMPLETE, /* request, whether it was cancelled, from, tag, size, first bytes. A request is
                      reported once, and only to an AWAIT that lists it */
    RANK_ANSWER,   /* ends each answer: whether the wish is met; for PROBE also from, tag, size */
};

enum rank_wish {
    RANK_WISH_ALL,  /* none is reported until all are complete */
    RANK_WISH_ONE,  /* exactly one is reported */
    RANK_WISH_SOME, /* all that are complete, once one is */
};

enum rank_fault {
    RANK_FAULT_ERROR,       /* an MPI error under MPI_ERRORS_ARE_FATAL */
    RANK_FAULT_UNSUPPORTED, /* a call, language or MPI library that needs native mode */
    RANK_FAULT_DIVERGED,    /* it does not do as it did in an earlier life */
};

#endif
