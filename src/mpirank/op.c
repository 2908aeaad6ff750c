#include "mpirank/op.h"

#include <stdint.h>

struct ompi_predefined_op_t {
    union {
        struct ompi_op_t op;
        char as_in_open_mpi[2048];
    };
};

#define PREDEFINED(name, kind_)                                                                    \
    struct ompi_predefined_op_t ompi_mpi_op_##name = { .op = { .kind = (kind_), .commutes = true } }

PREDEFINED(max, OP_MAX);
PREDEFINED(min, OP_MIN);
PREDEFINED(sum, OP_SUM);
PREDEFINED(prod, OP_PROD);
PREDEFINED(land, OP_LAND);
PREDEFINED(lor, OP_LOR);
PREDEFINED(lxor, OP_LXOR);
PREDEFINED(band, OP_BAND);
PREDEFINED(bor, OP_BOR);
PREDEFINED(bxor, OP_BXOR);
PREDEFINED(maxloc, OP_MAXLOC);
PREDEFINED(minloc, OP_MINLOC);

/* One operation, on each `a` from the left and `b` from the right. */
#define RULE(kind, result)                                                                         \
    case kind:                                                                                     \
        for (size_t i = 0; i < count; i++) {                                                       \
            item a = ((const item *)left)[i], b = ((item *)right)[i];                              \
            ((item *)right)[i] = (result);                                                         \
        }                                                                                          \
        return true;

#define ORDER RULE(OP_MAX, a > b ? a : b) RULE(OP_MIN, a < b ? a : b)
#define ARITHMETIC RULE(OP_SUM, a + b) RULE(OP_PROD, (a * b))
#define LOGIC RULE(OP_LAND, (a && b)) RULE(OP_LOR, a || b) RULE(OP_LXOR, !a != !b)
#define BITS RULE(OP_BAND, (a & b)) RULE(OP_BOR, a | b) RULE(OP_BXOR, a ^ b)
#define WINS_TIE (a.value == b.value && a.index < b.index)
#define LOCATION                                                                                   \
    RULE(OP_MAXLOC, a.value > b.value || WINS_TIE ? a : b)                                         \
    RULE(OP_MINLOC, a.value < b.value || WINS_TIE ? a : b)

/* One scalar, with the operations that MPI allows on it. */
#define ROW(scalar, c_type, rules)                                                                 \
    case scalar: {                                                                                 \
        typedef c_type item;                                                                       \
        switch (kind) {                                                                            \
        default:                                                                                   \
            return false;                                                                          \
            rules                                                                                  \
        }                                                                                          \
    }

static bool combine(enum op_kind kind, enum scalar scalar, const void *left, void *right,
                    size_t count)
{
    switch (scalar) {
        ROW(SCALAR_INT8, int8_t, ORDER ARITHMETIC LOGIC BITS)
        ROW(SCALAR_INT16, int16_t, ORDER ARITHMETIC LOGIC BITS)
        ROW(SCALAR_INT32, int32_t, ORDER ARITHMETIC LOGIC BITS)
        ROW(SCALAR_INT64, int64_t, ORDER ARITHMETIC LOGIC BITS)
        ROW(SCALAR_UINT8, uint8_t, ORDER ARITHMETIC LOGIC BITS)
        ROW(SCALAR_UINT16, uint16_t, ORDER ARITHMETIC LOGIC BITS)
        ROW(SCALAR_UINT32, uint32_t, ORDER ARITHMETIC LOGIC BITS)
        ROW(SCALAR_UINT64, uint64_t, ORDER ARITHMETIC LOGIC BITS)
        ROW(SCALAR_BOOL, bool, LOGIC)
        ROW(SCALAR_FLOAT, float, ORDER ARITHMETIC)
        ROW(SCALAR_DOUBLE, double, ORDER ARITHMETIC)
        ROW(SCALAR_LONG_DOUBLE, long double, ORDER ARITHMETIC)
        ROW(SCALAR_FLOAT_COMPLEX, float _Complex, ARITHMETIC)
        ROW(SCALAR_DOUBLE_COMPLEX, double _Complex, ARITHMETIC)
        ROW(SCALAR_LONG_DOUBLE_COMPLEX, long double _Complex, ARITHMETIC)
        ROW(SCALAR_SHORT_INT, DATATYPE_PAIR(short, int), LOCATION)
        ROW(SCALAR_INT_INT, DATATYPE_PAIR(int, int), LOCATION)
        ROW(SCALAR_LONG_INT, DATATYPE_PAIR(long, int), LOCATION)
        ROW(SCALAR_FLOAT_INT, DATATYPE_PAIR(float, int), LOCATION)
        ROW(SCALAR_DOUBLE_INT, DATATYPE_PAIR(double, int), LOCATION)
        ROW(SCALAR_LONG_DOUBLE_INT, DATATYPE_PAIR(long double, int), LOCATION)
        ROW(SCALAR_FLOAT_FLOAT, DATATYPE_PAIR(float, float), LOCATION)
        ROW(SCALAR_DOUBLE_DOUBLE, DATATYPE_PAIR(double, double), LOCATION)
    case SCALAR_NONE:
        break;
    }
    return false;
}

bool op_suits(MPI_Op op, MPI_Datatype type)
{
    return op->kind == OP_USER || combine(op->kind, type->scalar, NULL, NULL, 0);
}

typedef void cxx_adapter(void *, void *, int *, MPI_Datatype *, MPI_User_function *);

void op_apply(MPI_Op op, struct buffer left, struct buffer right)
{
    int count = (int)right.count;

    if (op->kind != OP_USER)
        combine(op->kind, right.type->scalar, left.base, right.base, right.count);
    else if (count > 0 && op->cxx_function)
        ((cxx_adapter *)(void (*)(void))op->function)(left.base, right.base, &count, &right.type,
                                                      op->cxx_function);
    else if (count > 0)
        op->function(left.base, right.base, &count, &right.type);
}
