#include <string.h>

#include "base/memory.h"
#include "mpirank/datatype.h"
#include "unit/unit.h"

static const int numbers[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 };

static MPI_Datatype vector(size_t count, size_t length, MPI_Aint stride)
{
    return datatype_new_strided((struct datatype_part){ 0, length, MPI_INT }, count,
                                stride * (MPI_Aint)sizeof(int));
}

static MPI_Datatype two_parts(struct datatype_part first, struct datatype_part second)
{
    struct datatype_part *parts = xp_alloc(2 * sizeof *parts);

    parts[0] = first;
    parts[1] = second;
    return datatype_new(parts, 2, 1, 0);
}

/* Releases the type. */
static bool picks(MPI_Datatype type, const int *base, size_t count, const int *expected,
                  size_t size)
{
    struct buffer buffer = buffer_of(base, count, type);
    int packed[12];
    bool is_right = buffer_size(buffer) == size;

    buffer_pack(buffer, packed);
    datatype_release(type);
    return is_right && memcmp(packed, expected, size) == 0;
}

#define ASSERT_PICKS(type, base, count, ...)                                                       \
    CU_ASSERT(picks(type, base, count, (int[]){ __VA_ARGS__ }, sizeof(int[]){ __VA_ARGS__ }))

static void test_a_vector_picks_its_blocks_in_its_own_order(void)
{
    ASSERT_PICKS(vector(2, 2, 3), numbers, 2, 0, 1, 3, 4, 5, 6, 8, 9);
    ASSERT_PICKS(vector(3, 1, -1), numbers + 2, 2, 2, 1, 0, 5, 4, 3);
}

static void test_parts_that_fill_the_extent_out_of_order_are_not_copied_as_they_lie(void)
{
    ASSERT_PICKS(
        two_parts((struct datatype_part){ 4, 1, MPI_INT }, (struct datatype_part){ 0, 1, MPI_INT }),
        numbers, 2, 1, 0, 3, 2);
}

static void test_a_type_without_gaps_is_dense_until_it_is_resized(void)
{
    MPI_Datatype plain = vector(2, 1, 1);
    MPI_Datatype spaced = datatype_new_resized(plain, 0, 3 * sizeof(int));

    CU_ASSERT(plain->is_dense && !spaced->is_dense);
    datatype_release(plain);
    ASSERT_PICKS(spaced, numbers, 2, 0, 1, 3, 4);
}

static void test_a_subarray_follows_the_order_of_its_language(void)
{
    const int sizes[] = { 3, 4 }, subsizes[] = { 2, 2 }, starts[] = { 1, 2 };

    ASSERT_PICKS(datatype_new_subarray(MPI_INT, 2, sizes, subsizes, starts, MPI_ORDER_C), numbers,
                 1, 6, 7, 10, 11);
    ASSERT_PICKS(datatype_new_subarray(MPI_INT, 2, sizes, subsizes, starts, MPI_ORDER_FORTRAN),
                 numbers, 1, 7, 8, 10, 11);
}

static void test_a_struct_is_padded_as_in_c(void)
{
    MPI_Datatype type = two_parts((struct datatype_part){ 0, 1, MPI_DOUBLE },
                                  (struct datatype_part){ 8, 1, MPI_CHAR });

    CU_ASSERT(type->size == 9 && type->true_extent == 9);
    CU_ASSERT_EQUAL(type->extent, sizeof(DATATYPE_PAIR(double, char)));
    datatype_release(type);
}

static void test_given_bounds_outrank_those_of_other_parts(void)
{
    MPI_Datatype narrow = datatype_new_resized(MPI_INT, 0, 2);
    MPI_Datatype type = two_parts((struct datatype_part){ 4, 3, narrow },
                                  (struct datatype_part){ 40, 1, MPI_DOUBLE });

    CU_ASSERT(type->lower == 4 && type->extent == 6);
    CU_ASSERT(type->true_lower == 4 && type->true_extent == 44);
    datatype_release(narrow);
    datatype_release(type);
}

static void test_padding_never_reaches_a_message(void)
{
    DATATYPE_PAIR(long double, int) lives[2][2];
    unsigned char packed[2][sizeof lives[0]];

    for (int life = 0; life < 2; life++) {
        memset(lives[life], 0x11 * (life + 1), sizeof lives[life]);
        memset(packed[life], 0x33 * (life + 1), sizeof packed[life]);
        for (int i = 0; i < 2; i++) {
            lives[life][i].value = 1.5L + i;
            lives[life][i].index = i;
        }
        buffer_pack(buffer_of(lives[life], 2, MPI_LONG_DOUBLE_INT), packed[life]);
    }
    CU_ASSERT(memcmp(packed[0], packed[1], 2 * MPI_LONG_DOUBLE_INT->size) == 0);
    memset(lives[0], 0, sizeof lives[0]);
    buffer_unpack(buffer_of(lives[0], 2, MPI_LONG_DOUBLE_INT), packed[1], sizeof packed[1]);
    CU_ASSERT(lives[0][1].value == 2.5L && lives[0][1].index == 1);
}

static void test_a_short_message_leaves_the_rest_and_the_gaps_alone(void)
{
    MPI_Datatype type = vector(3, 2, 3);
    int values[8] = { 0 };

    buffer_unpack(buffer_of(values, 1, type), numbers + 1, 3 * sizeof(int));
    CU_ASSERT(memcmp(values, (int[8]){ 1, 2, 0, 3 }, sizeof values) == 0);
    datatype_release(type);
}

static void test_elements_are_counted_into_a_part_of_a_type(void)
{
    MPI_Datatype type = two_parts((struct datatype_part){ 0, 2, MPI_SHORT },
                                  (struct datatype_part){ 8, 1, MPI_DOUBLE_INT });

    CU_ASSERT_EQUAL(datatype_count_elements(type, 16), 4);
    CU_ASSERT_EQUAL(datatype_count_elements(type, 16 + 2), 5);
    CU_ASSERT_EQUAL(datatype_count_elements(type, 16 + 4 + 8), 7);
    CU_ASSERT_EQUAL(datatype_count_elements(type, 16 + 4 + 5), -1);
    datatype_release(type);
}

static void test_an_empty_type_has_no_extent_and_no_elements(void)
{
    MPI_Datatype type = vector(0, 5, 7);

    CU_ASSERT(type->size == 0 && type->extent == 0 && type->true_extent == 0);
    CU_ASSERT_EQUAL(datatype_count_elements(type, 0), 0);
    datatype_release(type);
}

static void test_a_new_buffer_has_room_below_its_base(void)
{
    MPI_Datatype type = vector(2, 1, -3);
    struct buffer buffer = buffer_new(2, type);

    buffer_copy(buffer, buffer_of(numbers + 3, 2, type));
    ASSERT_PICKS(datatype_hold(type), (int *)buffer.base, 2, 3, 0, 7, 4);
    buffer_free(buffer);
    datatype_release(type);
}

UNIT_SUITE(datatype)
{
    CU_ADD_TEST(suite, test_a_vector_picks_its_blocks_in_its_own_order);
    CU_ADD_TEST(suite, test_parts_that_fill_the_extent_out_of_order_are_not_copied_as_they_lie);
    CU_ADD_TEST(suite, test_a_type_without_gaps_is_dense_until_it_is_resized);
    CU_ADD_TEST(suite, test_a_subarray_follows_the_order_of_its_language);
    CU_ADD_TEST(suite, test_a_struct_is_padded_as_in_c);
    CU_ADD_TEST(suite, test_given_bounds_outrank_those_of_other_parts);
    CU_ADD_TEST(suite, test_padding_never_reaches_a_message);
    CU_ADD_TEST(suite, test_a_short_message_leaves_the_rest_and_the_gaps_alone);
    CU_ADD_TEST(suite, test_elements_are_counted_into_a_part_of_a_type);
    CU_ADD_TEST(suite, test_an_empty_type_has_no_extent_and_no_elements);
    CU_ADD_TEST(suite, test_a_new_buffer_has_room_below_its_base);
}
