/* machine.h - what the parts of a machine manager share. */
#ifndef XP_MPIEXEC_MACHINE_H
#define XP_MPIEXEC_MACHINE_H

#include <stdatomic.h>

#include "base/tethers.h"
#include "mpiexec/uplink.h"

struct machine;

struct rank {
    struct machine *machine;
    int number;
    pid_t pid; /* also of its process group; 0 until it is started */
    bool is_alive;
    bool is_muted;                 /* what it prints from now on is dropped */
    _Atomic enum rank_stage stage; /* libpmix's thread sets it */
    struct outlet *outlets[2];
    struct inlet *inlet;   /* NULL if its stdin is empty, or has ended */
    struct tether *tether; /* or NULL */
    GList untethered;      /* its link in that queue, with no data while it is not there */
};

/* A way of hosting ranks. */
struct hosting {
    /* Once the blueprint has come. Returns how many ranks it runs at once, or -1 with errno. */
    int (*enrol)(struct machine *machine, struct xp_error *err);
    /* Gets POST_START, and the kinds that are its own. */
    int (*take_post)(struct machine *machine, struct post *post);
    /* NULL if the rank is not here. */
    struct rank *(*find)(const struct machine *machine, int64_t number);
    void (*signal)(const struct machine *machine, int number);
    /* For a child that has ended and is not reaped yet. False if it is no rank. */
    bool (*reap)(struct machine *machine, pid_t pid);
    /* These three may be NULL. */
    int (*prepare)(struct machine *machine, struct xp_error *err);
    void (*end_turn)(struct machine *machine);
    void (*before_output)(struct rank *rank);
    bool revives; /* a rank that dies, so its last words are sent only once its end is known */
};

struct machine {
    struct manager manager;
    struct uplink uplink;
    struct classad *slot; /* the claim, which is all of its nodes together */
    char *session;        /* in the scratch folder, for the files of libpmix and Open MPI */
    char *shared_memory;  /* for their segments */
    pid_t site_manager;   /* 0 if it has started none, or that has ended */

    const struct hosting *hosting;
    struct house *house; /* of a managed job */
    struct rank *ranks;  /* of a native one: this host's, in order */
    int rank_count;
    int live_ranks;
    GQueue untethered; /* live ranks that have just started */
    struct tethers tethers;
    struct outlets *outlets;
    struct strays *strays;
    bool is_watched; /* their output goes to somebody's terminal */

    int early_signal;  /* that asked it to end before it had joined */
    bool is_signalled; /* its ranks have been asked to end */
    bool is_ending;    /* by the global manager, which waits for POST_DONE */
    bool is_unhurried; /* with no fault, so what its ranks left behind may finish */
    bool is_done;
    bool is_dismissed;
    struct task *kill;
    struct task *wake;
    struct task *tie;
    int exit_code; /* -1 until it is to exit */
};

static inline const struct layout *machine_layout(const struct machine *machine)
{
    return machine->uplink.blueprint.layout;
}

static inline struct frame_buffer machine_draft(const struct machine *machine, enum post_kind kind,
                                                int64_t number)
{
    return post_draft_of(TO_GLOBAL, machine->manager.member, kind, number);
}

/* Takes over the draft. */
static inline void machine_send(const struct machine *machine, struct frame_buffer draft)
{
    tree_link_send(machine->uplink.link, &draft);
}

#endif
