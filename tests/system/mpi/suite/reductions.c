#include <complex.h>
#include <stdbool.h>
#include <stdint.h>

#include "suite.h"

static const MPI_Op ops[] = { MPI_SUM, MPI_PROD, MPI_MAX,  MPI_MIN, MPI_LAND,
                              MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR };

/* The values are small, so that no order of adding them rounds or overflows. */
#define TRY_OPS(c_type, type, first_op, end_op)                                                    \
    for (int op = (first_op); op < (end_op); op++) {                                               \
        c_type own[3] = { 1 + rank % 2, rank % 3, rank == 1 ? -1 : op < 2 }, all[3];               \
        MPI_Reduce(own, all, 3, type, ops[op], 0, WORLD);                                          \
        if (rank == 0)                                                                             \
            say("%s, op %d: %.0Lf %.0Lf %.0Lf", #type, op, (long double)all[0] + 0,                \
                (long double)all[1] + 0, (long double)all[2] + 0);                                 \
    }

static void try_predefined(void)
{
    TRY_OPS(signed char, MPI_SIGNED_CHAR, 0, 10)
    TRY_OPS(short, MPI_SHORT, 0, 10)
    TRY_OPS(int, MPI_INT, 0, 10)
    TRY_OPS(long, MPI_LONG, 0, 10)
    TRY_OPS(long long, MPI_LONG_LONG, 0, 10)
    TRY_OPS(unsigned char, MPI_UNSIGNED_CHAR, 1, 10)
    TRY_OPS(unsigned short, MPI_UNSIGNED_SHORT, 1, 10)
    TRY_OPS(unsigned, MPI_UNSIGNED, 0, 10)
    TRY_OPS(uint64_t, MPI_UINT64_T, 0, 10)
    TRY_OPS(float, MPI_FLOAT, 0, 4)
    TRY_OPS(double, MPI_DOUBLE, 0, 4)
    TRY_OPS(long double, MPI_LONG_DOUBLE, 0, 4)
    TRY_OPS(bool, MPI_C_BOOL, 4, 7)
    TRY_OPS(unsigned char, MPI_BYTE, 7, 10)
}

#define TRY_COMPLEX(c_type, type)                                                                  \
    for (int op = 0; op < 2; op++) {                                                               \
        c_type own = 1 + rank % 2 * I, all;                                                        \
        MPI_Allreduce(&own, &all, 1, type, ops[op], WORLD);                                        \
        say("%s, op %d: %d %d", #type, op, (int)creall(all), (int)cimagl(all));                    \
    }

#define TRY_LOCATION(c_type, type)                                                                 \
    for (int op = 0; op < 2; op++) {                                                               \
        struct {                                                                                   \
            c_type value;                                                                          \
            int index;                                                                             \
        } own[2] = { { rank % 3, rank }, { 5, size - rank } }, all[2];                             \
        MPI_Allreduce(own, all, 2, type, op ? MPI_MINLOC : MPI_MAXLOC, WORLD);                     \
        say("%s, op %d: %d at %d, %d at %d", #type, op, (int)all[0].value, all[0].index,           \
            (int)all[1].value, all[1].index);                                                      \
    }

static void try_pairs(void)
{
    TRY_COMPLEX(float complex, MPI_C_FLOAT_COMPLEX)
    TRY_COMPLEX(double complex, MPI_C_DOUBLE_COMPLEX)
    TRY_COMPLEX(long double complex, MPI_C_LONG_DOUBLE_COMPLEX)
    TRY_LOCATION(short, MPI_SHORT_INT)
    TRY_LOCATION(int, MPI_2INT)
    TRY_LOCATION(long, MPI_LONG_INT)
    TRY_LOCATION(float, MPI_FLOAT_INT)
    TRY_LOCATION(double, MPI_DOUBLE_INT)
    TRY_LOCATION(long double, MPI_LONG_DOUBLE_INT)
}

/* The function x -> scale * x + shift. Composing such is associative, but does not commute. */
struct line {
    int scale, shift;
};

static void compose(void *first, void *second, int *count, MPI_Datatype *type)
{
    struct line *a = first, *b = second;

    (void)type;
    for (int i = 0; i < *count; i++)
        b[i] = (struct line){ a[i].scale * b[i].scale % 1009,
                              (a[i].shift * b[i].scale + b[i].shift) % 1009 };
}

static void say_lines(const char *title, const struct line *lines, int count)
{
    say_ints(title, (const int *)lines, 2 * count);
}

static void try_own_operation(void)
{
    struct line own[2 * MOST_RANKS], all[2 * MOST_RANKS] = { 0 };
    int counts[MOST_RANKS], commutes;
    MPI_Datatype line;
    MPI_Op op;

    for (int i = 0; i < LENGTH(own); i++) {
        own[i] = (struct line){ rank + 2, i + 1 };
        counts[i / 2] = (i / 2 + 1) % 3;
    }
    MPI_Type_contiguous(2, MPI_INT, &line);
    MPI_Type_commit(&line);
    MPI_Op_create(compose, 0, &op);
    MPI_Op_commutative(op, &commutes);
    MPI_Reduce(own, all, 2, line, op, size / 2, WORLD);
    say_lines("Reduce", all, rank == size / 2 ? 2 : 0);
    MPI_Allreduce(own, all, 2, line, op, WORLD);
    say_lines("Allreduce", all, 2);
    MPI_Scan(own, all, 2, line, op, WORLD);
    say_lines("Scan", all, 2);
    MPI_Exscan(own, all, 2, line, op, WORLD);
    say_lines("Exscan", all, rank > 0 ? 2 : 0);
    MPI_Reduce_scatter(own, all, counts, line, op, WORLD);
    say_lines("Reduce_scatter", all, counts[rank]);
    MPI_Reduce_scatter_block(own, all, 2, line, op, WORLD);
    say_lines("Reduce_scatter_block", all, 2);
    MPI_Reduce_local(own, all, 2, line, op);
    say_lines("Reduce_local", all, 2);
    MPI_Op_free(&op);
    MPI_Type_free(&line);
    say("commutes: %d; freed: %d", commutes, op == MPI_OP_NULL && line == MPI_DATATYPE_NULL);
}

static void try_in_place(void)
{
    int values[MOST_RANKS];

    fill(values, size);
    MPI_Reduce(rank == size - 1 ? MPI_IN_PLACE : values, rank == size - 1 ? values : NULL, 1,
               MPI_INT, MPI_SUM, size - 1, WORLD);
    MPI_Scan(MPI_IN_PLACE, values, size, MPI_INT, MPI_SUM, WORLD);
    say_ints("Reduce, then Scan", values, size);
    MPI_Reduce_scatter_block(MPI_IN_PLACE, values, 1, MPI_INT, MPI_SUM, WORLD);
    say_ints("Reduce_scatter_block in place", values, 1);
    MPI_Exscan(MPI_IN_PLACE, values, 1, MPI_INT, MPI_SUM, WORLD);
    say_ints("Exscan in place", values, rank > 0);
}

void try_reductions(void)
{
    try_predefined();
    try_pairs();
    try_own_operation();
    try_in_place();
}
