/* op.h - the operations of reductions. No I/O. */
#ifndef XP_MPIRANK_OP_H
#define XP_MPIRANK_OP_H

#include "mpirank/datatype.h"

enum op_kind {
    OP_INVALID,
    OP_USER,
    OP_MAX,
    OP_MIN,
    OP_SUM,
    OP_PROD,
    OP_LAND,
    OP_LOR,
    OP_LXOR,
    OP_BAND,
    OP_BOR,
    OP_BXOR,
    OP_MAXLOC,
    OP_MINLOC,
};

struct ompi_op_t {
    enum op_kind kind;
    bool commutes;
    MPI_User_function *function;
    /* With MPI::Op, `function` belongs to the C++ bindings, and takes this as a fifth argument. */
    MPI_User_function *cxx_function;
};

bool op_suits(MPI_Op op, MPI_Datatype type);
/* right = left op right, for buffers of one shape that the operation suits. */
void op_apply(MPI_Op op, struct buffer left, struct buffer right);

#endif
