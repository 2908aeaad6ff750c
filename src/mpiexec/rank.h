/* rank.h - one rank's process, in either mode. */
#ifndef XP_MPIEXEC_RANK_H
#define XP_MPIEXEC_RANK_H

#include "mpiexec/machine.h"
#include "mpiexec/node_command.h"

/* Where the nodes of this machine manager's ranks run. */
struct node_host rank_host(const struct machine *machine);
/* With its streams, and `extra_fd` as descriptor 3 unless that is -1. If it fails, it tells the
 * global manager why. */
int rank_start(struct rank *rank, const struct node_command *command, char *const *environment,
               int extra_fd);
/* Has the kernel kill the ranks that have started if this process dies. It is the task `tie`. */
void rank_tether_all(void *context);
/* Once it is reaped. */
void rank_note_end(struct rank *rank);
/* Also its process group. Does nothing unless it is alive. */
void rank_signal(const struct rank *rank, int number);

#endif
