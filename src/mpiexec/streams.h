/* streams.h - where a node's stdin, stdout and stderr are on the submit host. No I/O. */
#ifndef XP_MPIEXEC_STREAMS_H
#define XP_MPIEXEC_STREAMS_H

#include "match/layout.h"

/* The absolute path of the file that the attribute names, or NULL. Free it with g_free(). */
char *streams_file(const struct classad *job, const char *attribute);
/* The absolute path for descriptor 0, 1 or 2, or NULL for none. Free it with g_free(). */
char *streams_path(const struct blueprint *blueprint, int node, int fd);
/* Whether the rank's stdin has a source: the console, or the path of its node. */
bool streams_feed(const struct blueprint *blueprint, int rank);
/* Whether they are to be as under mpirun, rather than as for HTCondor's nodes. */
bool streams_are_mpi(const struct blueprint *blueprint);

#endif
