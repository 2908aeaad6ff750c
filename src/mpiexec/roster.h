/* roster.h - what the global manager knows of the managers below it. No I/O, no clock. */
#ifndef XP_MPIEXEC_ROSTER_H
#define XP_MPIEXEC_ROSTER_H

#include "match/layout.h"
#include "mpiexec/post.h"

struct roster_entry {
    int64_t pid;      /* of its machine manager; 0 until that has joined */
    int64_t site_pid; /* the same for the site manager, in a site's first */
    char *contact;    /* NULL until it has a parent to call */
    char *computer;   /* NULL until it is ready */
    int leader;       /* the member that runs its site's manager; -1 until that is chosen */
    int ended_ranks;
    bool is_done;
    bool is_lost;
    bool is_silent;

    /* In a managed job */
    char *doing;  /* what the tree shows of it, for as long as it is there */
    int slots;    /* that it may keep */
    int turns;    /* from when it is ready until the tree loses it */
    double speed; /* as its ad states it, or 1 */
    bool is_invited;
    bool is_leaving;
    bool is_evicted;
    int64_t empty_at; /* for roll_answer_is_last() */
};

struct roster {
    const struct layout *layout;
    struct roster_entry *of; /* by member */
    int count;
    int ready;
};

void roster_init(struct roster *roster, const struct layout *layout);
/* For members that were added to the layout. They have no leader yet. */
void roster_grow(struct roster *roster);
void roster_clear(struct roster *roster);
void roster_note_loss(struct roster *roster, int member, enum level level, bool is_silent);
/* Whether its startd may still be waiting for its contact. */
bool roster_awaits(const struct roster *roster, int member);
/* Whether a machine manager that can be heard has yet to say that it is done. */
bool roster_is_busy(const struct roster *roster);
/* For each member, how many of the job's ranks its computer has. Free it with g_free(). */
int *roster_crowds(const struct roster *roster);
/* As MPI_TREE has it. Free it with g_free(). */
char *roster_tree(const struct roster *roster, const char *own_machine, int64_t own_pid);

#endif
