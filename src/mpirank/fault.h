/* fault.h - how a rank ends its job. Each of these flushes the program's output, tells the manager
 * and waits to be killed; outside a managed job it prints the reason and exits. */
#ifndef XP_MPIRANK_FAULT_H
#define XP_MPIRANK_FAULT_H

#include "base/error.h"
#include "base/rank_wire.h"

/* The text continues "rank 7 ...". */
_Noreturn void fault_raise(enum rank_fault fault, int exit_code, const char *format, ...)
    XP_PRINTF(3, 4);
_Noreturn void fault_abort(int exit_code);
_Noreturn void fault_unsupported(const char *call);
/* Open MPI's Fortran bindings begin each call by converting its handles. */
_Noreturn void fault_fortran(const char *call);
_Noreturn void fault_diverged(const char *call);

/* For exports.sh. */
#define EXPORTED __attribute__((visibility("default")))
#define REFUSED(name, refuse)                                                                      \
    EXPORTED void name(void);                                                                      \
    void name(void)                                                                                \
    {                                                                                              \
        refuse(#name);                                                                             \
    }

#endif
