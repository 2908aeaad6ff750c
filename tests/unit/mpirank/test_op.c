#include <limits.h>

#include "mpirank/op.h"
#include "unit/unit.h"

static void apply(MPI_Op op, const void *left, void *right, size_t count, MPI_Datatype type)
{
    CU_ASSERT(op_suits(op, type));
    op_apply(op, buffer_of(left, count, type), buffer_of(right, count, type));
}

static void test_each_operation_on_ints(void)
{
    const struct {
        MPI_Op op;
        int of_6_and_3, of_0_and_5;
    } cases[] = {
        { MPI_MAX, 6, 5 },  { MPI_MIN, 3, 0 },  { MPI_SUM, 9, 5 },  { MPI_PROD, 18, 0 },
        { MPI_LAND, 1, 0 }, { MPI_LOR, 1, 1 },  { MPI_LXOR, 0, 1 }, { MPI_BAND, 2, 0 },
        { MPI_BOR, 7, 5 },  { MPI_BXOR, 5, 5 },
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int right[] = { 3, 5 };

        apply(cases[i].op, (int[]){ 6, 0 }, right, 2, MPI_INT);
        CU_ASSERT(right[0] == cases[i].of_6_and_3 && right[1] == cases[i].of_0_and_5);
    }
}

static void test_signs_and_widths_are_those_of_the_type(void)
{
    unsigned long large = 1;
    short small = 1;
    int wrapped = 1;

    apply(MPI_MAX, &(unsigned long){ ULONG_MAX }, &large, 1, MPI_UNSIGNED_LONG);
    apply(MPI_MAX, &(short){ -1 }, &small, 1, MPI_SHORT);
    apply(MPI_SUM, &(int){ INT_MAX }, &wrapped, 1, MPI_INT);
    CU_ASSERT(large == ULONG_MAX && small == 1 && wrapped == INT_MIN);
}

static void test_a_tie_goes_to_the_lower_index(void)
{
    DATATYPE_PAIR(double, int)
    left[] = { { 2, 7 }, { 2, 1 }, { 3, 9 } }, right[] = { { 2, 4 }, { 2, 4 }, { 2, 4 } };

    apply(MPI_MAXLOC, left, right, 3, MPI_DOUBLE_INT);
    CU_ASSERT(right[0].index == 4 && right[1].index == 1);
    CU_ASSERT(right[2].index == 9 && right[2].value == 3);
}

static void test_an_operation_suits_only_what_mpi_allows(void)
{
    MPI_Datatype derived = datatype_new_resized(MPI_INT, 0, 8);

    CU_ASSERT_FALSE(op_suits(MPI_BAND, MPI_DOUBLE));
    CU_ASSERT_FALSE(op_suits(MPI_MAX, MPI_C_DOUBLE_COMPLEX));
    CU_ASSERT_FALSE(op_suits(MPI_SUM, MPI_2INT));
    CU_ASSERT_FALSE(op_suits(MPI_MINLOC, MPI_INT));
    CU_ASSERT_FALSE(op_suits(MPI_SUM, derived));
    datatype_release(derived);
}

static void subtract(void *left, void *right, int *count, MPI_Datatype *type)
{
    CU_ASSERT(*count == 1 && *type == MPI_INT);
    *(int *)right = *(int *)left - *(int *)right;
}

static void test_a_users_operation_gets_the_lower_rank_first(void)
{
    int right = 3;

    apply(&(struct ompi_op_t){ .kind = OP_USER, .function = subtract }, &(int){ 10 }, &right, 1,
          MPI_INT);
    CU_ASSERT_EQUAL(right, 7);
}

UNIT_SUITE(op)
{
    CU_ADD_TEST(suite, test_each_operation_on_ints);
    CU_ADD_TEST(suite, test_signs_and_widths_are_those_of_the_type);
    CU_ADD_TEST(suite, test_a_tie_goes_to_the_lower_index);
    CU_ADD_TEST(suite, test_an_operation_suits_only_what_mpi_allows);
    CU_ADD_TEST(suite, test_a_users_operation_gets_the_lower_rank_first);
}
