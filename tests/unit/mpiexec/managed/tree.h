/* tree.h - a managed job's whole tree on a virtual clock: the real conductor, brokers and floors,
 * joined by queues that a seed empties in any order, with actors as ranks. */
#ifndef XP_TESTS_TREE_H
#define XP_TESTS_TREE_H

#include "mpiexec/managed/broker.h"
#include "mpiexec/managed/conductor.h"
#include "mpiexec/managed/floor.h"

enum { TREE_MOST_MEMBERS = 64, TREE_HEARTBEAT_LIMIT_MS = 1000 };

/* A member's machine manager, and the site manager that it may run. */
struct member {
    struct tree *tree;
    int index;
    int leader;
    int turns;
    int host; /* its index, unless it returns for an earlier member */
    int pace; /* its ranks act once in so many chances */
    struct spool *spool;
    struct floor *floor;   /* NULL once it is dead */
    struct broker *broker; /* the same, or if it leads no site */
    GQueue up;             /* of drafts: from the machine to its site */
    GQueue down;
    GQueue site_up; /* from its site to the global manager */
    GQueue site_down;
    GPtrArray *tenants;
    bool is_welcomed;
    bool is_lost; /* as the global manager knows */
    int64_t empty_at;
    bool is_dismissed;
    int finished;
};

struct birth {
    int rank;
    int host;
};

/* Fill in the first five. */
struct tree {
    struct managed_terms terms;
    int ranks;
    const struct task_graph *graph; /* that the actors follow, or NULL */
    bool is_planned;                /* by that graph */
    const char *folder;

    bool is_prompt; /* a link gives all that it has in one turn, as on a quiet host */
    bool is_fast;   /* a rank takes less time than it would take to move */
    GRand *random;
    int64_t now_us;
    struct layout *layout;
    struct judge judge;
    struct journal *journal;
    struct spool *spool;
    struct conductor *conductor;
    struct member members[TREE_MOST_MEMBERS];
    int member_count;

    GPtrArray *lines;
    GPtrArray *unwritten;
    int64_t marks;
    int *lives; /* by rank, through all attempts */
    GArray *births;
    GString *said;   /* a line for each sentence */
    GArray *backups; /* the ranks whose backups were recorded */
    int releases;    /* by machines */
    int faults;      /* of the managers, which the tree has seen */
};

void tree_init(struct tree *tree, guint32 seed);
void tree_clear(struct tree *tree);
/* With -1 for a leader, it starts a site of its own. Returns its index. */
int tree_add_member(struct tree *tree, int leader, int turns);
/* As a plan knows it. The name is interned. */
struct plan_machine tree_machine(const struct tree *tree, int member);
/* Places the ranks, once the members have been heard. */
void tree_begin(struct tree *tree);
/* Has one thing happen. */
void tree_step(struct tree *tree);

/* Each does nothing if there is no such thing. */
void tree_kill_rank(struct tree *tree, int member);
/* With its site, if it leads one. */
void tree_kill_member(struct tree *tree, int index);
void tree_retire_member(struct tree *tree, int member);
/* With all others, and what was not committed. The next attempt has no members yet. */
void tree_kill_global(struct tree *tree);

#endif
