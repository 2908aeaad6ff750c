/* parallel.h - what the attributes of a job of the parallel universe mean.
 *
 * Such a job has MinHosts slots, its *nodes*. As in HTCondor, all jobs of its cluster run together
 * as one, unless they have MpiRanks, which is xpool's own. */
#ifndef XP_JOB_PARALLEL_H
#define XP_JOB_PARALLEL_H

#include "classad/classad.h"

/* What $(Node) gives, to be replaced when the job starts. */
#define PARALLEL_NODE_MARK "#pArAlLeLnOdE#"

#define MPI_RANKS "MpiRanks"          /* at least MinHosts; without it, a rank to each node */
#define MPI_MODE "MpiMode"            /* "native" or "managed" (managed.h) */
#define MPI_SITES "MpiSites"          /* "many", or else one */
#define MPI_TAG_OUTPUT "MpiTagOutput" /* each line of output begins with "[RANK] " */
#define MPI_CONSOLE "MpiConsole"      /* as wire/console.h names one; replaces In, Out and Err */
#define MPI_EXIT_REASON "ExitReason"  /* after a failed attempt: who did what, and where */
/* In listings, while it runs: a line for each manager, indented by its level. */
#define MPI_TREE "MpiTree"

enum { PARALLEL_MOST_NODES = 1 << 16, PARALLEL_MOST_RANKS = 1 << 16 };

bool job_is_parallel(const struct classad *job);
/* Whether it is parallel, and runs together with the other jobs of its cluster. */
bool parallel_joins_cluster(const struct classad *job);
/* Whether it is parallel, or its cluster is so joined. It is chained to its cluster's ad. */
bool parallel_needs_set(const struct classad *job);
/* These are kept within the limits. A managed job needs one node, and takes up to the most slots.
 */
int parallel_nodes(const struct classad *job);
int parallel_most_slots(const struct classad *job);
int parallel_ranks(const struct classad *job);
bool parallel_spans_sites(const struct classad *job);
/* The text with that number for each mark. Free it with g_free(). */
char *parallel_for_node(const char *text, int node);
/* For the ad of a run or a sandbox, since the job's streams go through its tree. */
void parallel_drop_streams(struct classad *job);

#endif
