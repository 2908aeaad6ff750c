/* pmix_calls.h - what libpmix asks of the machine manager, most of which goes through the tree. */
#ifndef XP_MPIEXEC_PMIX_CALLS_H
#define XP_MPIEXEC_PMIX_CALLS_H

#include <pmix_server.h>

#include "mpiexec/machine.h"

/* The calls, which then reach that machine manager. */
pmix_server_module_t *pmix_calls_for(struct machine *machine);
/* The job's name in PMIx. */
pmix_proc_t pmix_calls_proc(const struct machine *machine, pmix_rank_t rank);
/* Handles POST_GATHERED and both POST_MODEXes. */
int pmix_calls_take(struct post *post);

#endif
