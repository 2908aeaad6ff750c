#include <limits.h>

#include "mpirank/group.h"
#include "unit/unit.h"

#define LIST(...) (int[]){ __VA_ARGS__ }, (int)(sizeof(int[]){ __VA_ARGS__ } / sizeof(int))

static MPI_Group of_world(const int *members, int count)
{
    MPI_Group world = group_new_range(0, 100);
    MPI_Group group = group_include(world, members, count);

    group_release(world);
    return group;
}

/* Both ways round, for all of the world. Releases the group. */
static bool has(MPI_Group group, const int *members, int count)
{
    bool is_right = group->size == count;
    int found = 0;

    for (int i = 0; i < count && is_right; i++)
        is_right = group_member(group, i) == members[i] && group_rank_of(group, members[i]) == i;
    for (int member = 0; member < 100; member++)
        found += group_rank_of(group, member) != MPI_UNDEFINED;
    group_release(group);
    return is_right && found == count;
}

static void test_a_world_of_any_size_has_no_list(void)
{
    MPI_Group world = group_new_range(0, INT_MAX);
    MPI_Group most = group_prefix(world, INT_MAX - 1);

    CU_ASSERT(!world->members && !most->members);
    CU_ASSERT_EQUAL(group_rank_of(world, INT_MAX - 1), INT_MAX - 1);
    CU_ASSERT_EQUAL(group_rank_of(most, INT_MAX - 1), MPI_UNDEFINED);
    group_release(world);
    group_release(most);
}

static void test_members_keep_their_order_however_they_are_spaced(void)
{
    CU_ASSERT(has(of_world(LIST(7)), LIST(7)));
    CU_ASSERT(has(of_world(LIST(9, 6, 3)), LIST(9, 6, 3)));
    CU_ASSERT(has(of_world(LIST(40, 2, 99, 0, 41)), LIST(40, 2, 99, 0, 41)));
}

static void test_absent_and_repeated_ranks_are_refused(void)
{
    CU_ASSERT_PTR_NULL(of_world(LIST(1, 100)));
    CU_ASSERT_PTR_NULL(of_world(LIST(-1)));
    CU_ASSERT_PTR_NULL(of_world(LIST(4, 4)));
    CU_ASSERT_PTR_NULL(of_world(LIST(4, 8, 5, 4)));
}

static void test_set_operations_follow_the_first_group(void)
{
    MPI_Group a = of_world(LIST(5, 1, 8, 3)), b = of_world(LIST(3, 9, 5, 0));

    CU_ASSERT(has(group_union(a, b), LIST(5, 1, 8, 3, 9, 0)));
    CU_ASSERT(has(group_intersection(a, b), LIST(5, 3)));
    CU_ASSERT(has(group_difference(a, b), LIST(1, 8)));
    CU_ASSERT(has(group_prefix(a, 3), LIST(5, 1, 8)));
    CU_ASSERT_PTR_EQUAL(group_difference(a, a), MPI_GROUP_EMPTY);
    group_release(a);
    group_release(b);
}

static void test_groups_compare_by_members_and_order(void)
{
    MPI_Group groups[] = { group_new_range(1, 3), of_world(LIST(1, 2, 3)), of_world(LIST(1, 3, 2)),
                           of_world(LIST(1, 2, 4)), of_world(LIST(1, 2)) };
    const int likeness[] = { MPI_IDENT, MPI_IDENT, MPI_SIMILAR, MPI_UNEQUAL, MPI_UNEQUAL };

    for (int i = 4; i >= 0; i--) {
        CU_ASSERT_EQUAL(group_compare(groups[0], groups[i]), likeness[i]);
        group_release(groups[i]);
    }
}

UNIT_SUITE(group)
{
    CU_ADD_TEST(suite, test_a_world_of_any_size_has_no_list);
    CU_ADD_TEST(suite, test_members_keep_their_order_however_they_are_spaced);
    CU_ADD_TEST(suite, test_absent_and_repeated_ranks_are_refused);
    CU_ADD_TEST(suite, test_set_operations_follow_the_first_group);
    CU_ADD_TEST(suite, test_groups_compare_by_members_and_order);
}
