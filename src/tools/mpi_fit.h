/* mpi_fit.h - how many slots a pool could ever give one parallel job. No I/O. */
#ifndef XP_TOOLS_MPI_FIT_H
#define XP_TOOLS_MPI_FIT_H

#include "match/explain.h"

/* With no other job there; in the best site, unless the job may span them. A machine that refuses
 * the job only for now counts. At most PARALLEL_MOST_NODES. */
int mpi_fit_most_slots(const struct explain_pool *pool, const struct classad *job);
/* As explain_match(), for just one of the job's slots. */
struct explanation *mpi_fit_explain_slot(const struct explain_pool *pool,
                                         const struct classad *job);

#endif
