/* node_command.h - what the ranks of one node run, as a job on a slot of its own would. */
#ifndef XP_MPIEXEC_NODE_COMMAND_H
#define XP_MPIEXEC_NODE_COMMAND_H

#include "match/layout.h"
#include "match/share.h"

struct node_command {
    char *directory;
    char **arguments; /* the program's path first */
    char **environment;
};

/* Where a host's nodes run, and what is left to deal out to them. */
struct node_host {
    const struct blueprint *blueprint;
    const char *pool_dir;
    const char *scratch;
    bool is_sandbox;
    const struct classad *claim;
    int turns; /* how many ranks of a managed job share the claim at a time; else 0 */
    int64_t dealt[SHARE_SIZE]; /* starts zeroed */
};

/* Call it for the host's nodes in order. Clear the command even after a failure. */
int node_command_make(struct node_command *command, struct node_host *host, int node,
                      struct xp_error *err);
void node_command_clear(struct node_command *command);

#endif
