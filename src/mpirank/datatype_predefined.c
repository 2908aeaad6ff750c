/* datatype_predefined.c - MPI_INT and its kin.
 *
 * The loader copies each of these into the program that names it. They hold no pointers, so they
 * need no relocation and no setting up. */
#include <float.h>
#include <stdint.h>
#include <wchar.h>

#include "mpirank/datatype.h"

struct ompi_predefined_datatype_t {
    union {
        struct ompi_datatype_t type;
        char as_in_open_mpi[512];
    };
};

enum { X87_MANTISSA_BITS = 64, X87_SIZE = 10 };

#define USED(c_type)                                                                               \
    (LDBL_MANT_DIG == X87_MANTISSA_BITS && __builtin_types_compatible_p(c_type, long double)       \
         ? X87_SIZE                                                                                \
         : sizeof(c_type))
#define FIELD(index, offset, c_type) .fields[index] = { offset, sizeof(c_type), USED(c_type) }

#define PREDEFINED(name, whole, ...)                                                               \
    struct ompi_predefined_datatype_t ompi_mpi_##name = {                                          \
        .type = { .is_valid = true,                                                                \
                  .is_committed = true,                                                            \
                  .extent = sizeof(whole),                                                         \
                  .alignment = _Alignof(whole),                                                    \
                  __VA_ARGS__ },                                                                   \
    }

#define SINGLE(name, c_type, kind)                                                                 \
    PREDEFINED(name, c_type, .scalar = (kind), .elements = 1, .size = sizeof(c_type),              \
               .true_extent = sizeof(c_type), .is_dense = USED(c_type) == sizeof(c_type),          \
               FIELD(0, 0, c_type))

#define TWO_FIELDS(name, first, second, kind, count)                                               \
    typedef DATATYPE_PAIR(first, second) pair_##name;                                              \
    PREDEFINED(name, pair_##name, .scalar = (kind), .elements = (count),                           \
               .size = sizeof(first) + sizeof(second),                                             \
               .true_extent = offsetof(pair_##name, index) + sizeof(second),                       \
               .is_dense = USED(first) + USED(second) == sizeof(pair_##name), FIELD(0, 0, first),  \
               FIELD(1, offsetof(pair_##name, index), second))

#define BY_WIDTH(narrowest, c_type) ((narrowest) + __builtin_ctz(sizeof(c_type)))
#define SIGNED(name, c_type) SINGLE(name, c_type, BY_WIDTH(SCALAR_INT8, c_type))
#define UNSIGNED(name, c_type) SINGLE(name, c_type, BY_WIDTH(SCALAR_UINT8, c_type))
#define COMPLEX(name, c_type, scalar) TWO_FIELDS(name, c_type, c_type, scalar, 1)
#define PAIR(name, first, second, scalar) TWO_FIELDS(name, first, second, scalar, 2)

SIGNED(char, char);
SIGNED(signed_char, signed char);
SIGNED(short, short);
SIGNED(int, int);
SIGNED(long, long);
SIGNED(long_long_int, long long);
SIGNED(int8_t, int8_t);
SIGNED(int16_t, int16_t);
SIGNED(int32_t, int32_t);
SIGNED(int64_t, int64_t);
SIGNED(aint, MPI_Aint);
SIGNED(offset, MPI_Offset);
SIGNED(count, MPI_Count);
UNSIGNED(byte, unsigned char);
UNSIGNED(unsigned_char, unsigned char);
UNSIGNED(unsigned_short, unsigned short);
UNSIGNED(unsigned, unsigned);
UNSIGNED(unsigned_long, unsigned long);
UNSIGNED(unsigned_long_long, unsigned long long);
UNSIGNED(uint8_t, uint8_t);
UNSIGNED(uint16_t, uint16_t);
UNSIGNED(uint32_t, uint32_t);
UNSIGNED(uint64_t, uint64_t);
SINGLE(packed, char, SCALAR_NONE);
SINGLE(wchar, wchar_t, SCALAR_NONE);
SINGLE(c_bool, bool, SCALAR_BOOL);
SINGLE(cxx_bool, bool, SCALAR_BOOL);
SINGLE(float, float, SCALAR_FLOAT);
SINGLE(double, double, SCALAR_DOUBLE);
SINGLE(long_double, long double, SCALAR_LONG_DOUBLE);
COMPLEX(c_float_complex, float, SCALAR_FLOAT_COMPLEX);
COMPLEX(c_double_complex, double, SCALAR_DOUBLE_COMPLEX);
COMPLEX(c_long_double_complex, long double, SCALAR_LONG_DOUBLE_COMPLEX);
COMPLEX(cxx_cplex, float, SCALAR_FLOAT_COMPLEX);
COMPLEX(cxx_dblcplex, double, SCALAR_DOUBLE_COMPLEX);
COMPLEX(cxx_ldblcplex, long double, SCALAR_LONG_DOUBLE_COMPLEX);
PAIR(short_int, short, int, SCALAR_SHORT_INT);
PAIR(2int, int, int, SCALAR_INT_INT);
PAIR(long_int, long, int, SCALAR_LONG_INT);
PAIR(float_int, float, int, SCALAR_FLOAT_INT);
PAIR(double_int, double, int, SCALAR_DOUBLE_INT);
PAIR(longdbl_int, long double, int, SCALAR_LONG_DOUBLE_INT);

/* Fortran's types, which C programs use too. */
SINGLE(character, char, SCALAR_NONE);
SIGNED(logical, int);
SIGNED(integer, int);
SIGNED(integer1, int8_t);
SIGNED(integer2, int16_t);
SIGNED(integer4, int32_t);
SIGNED(integer8, int64_t);
SINGLE(real, float, SCALAR_FLOAT);
SINGLE(real4, float, SCALAR_FLOAT);
SINGLE(real8, double, SCALAR_DOUBLE);
SINGLE(dblprec, double, SCALAR_DOUBLE);
COMPLEX(cplex, float, SCALAR_FLOAT_COMPLEX);
COMPLEX(complex8, float, SCALAR_FLOAT_COMPLEX);
COMPLEX(complex16, double, SCALAR_DOUBLE_COMPLEX);
COMPLEX(dblcplex, double, SCALAR_DOUBLE_COMPLEX);
PAIR(2integer, int, int, SCALAR_INT_INT);
PAIR(2real, float, float, SCALAR_FLOAT_FLOAT);
PAIR(2dblprec, double, double, SCALAR_DOUBLE_DOUBLE);
