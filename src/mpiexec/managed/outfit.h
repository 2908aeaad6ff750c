/* outfit.h - what each rank of a managed job starts with on this host, and how many may live. */
#ifndef XP_MPIEXEC_MANAGED_OUTFIT_H
#define XP_MPIEXEC_MANAGED_OUTFIT_H

#include "mpiexec/managed/floor.h"
#include "mpiexec/rank.h"

struct outfit {
    struct node_command command;
    guint own_variables; /* where those begin that differ from rank to rank */
};

struct floor_terms outfit_terms(const struct machine *machine);
/* It lasts as long as the process. Fails with errno. */
int outfit_init(struct outfit *outfit, const struct machine *machine, int turns,
                struct xp_error *err);
/* As rank_start(), with its end of the socket. */
int outfit_start(struct outfit *outfit, struct rank *rank, int socket_fd);

#endif
