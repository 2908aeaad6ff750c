#include "mpiexec/roster.h"
#include "unit/mpiexec/layouts.h"
#include "unit/unit.h"

static void test_a_member_is_awaited_from_its_contact_until_it_joins(void)
{
    struct roster roster;

    roster_init(&roster, three_machines());
    CU_ASSERT_FALSE(roster_awaits(&roster, 0));
    roster.of[0].contact = g_strdup("contact");
    CU_ASSERT(roster_awaits(&roster, 0));
    roster.of[0].site_pid = 10;
    CU_ASSERT_FALSE(roster_awaits(&roster, 0));
    roster_clear(&roster);
}

static void test_members_that_are_lost_or_never_joined_are_not_waited_for(void)
{
    struct roster roster;

    roster_init(&roster, three_machines());
    roster.of[0].pid = roster.of[1].pid = 10;
    roster_note_loss(&roster, 0, LEVEL_MACHINE, false);
    CU_ASSERT(roster_is_busy(&roster));
    roster_note_loss(&roster, 0, LEVEL_SITE, true);
    CU_ASSERT_FALSE(roster_is_busy(&roster));
    CU_ASSERT(roster.of[1].is_silent && !roster.of[2].is_lost);
    roster_clear(&roster);
}

static void test_members_on_one_computer_are_one_crowd(void)
{
    g_autofree int *crowds = NULL;
    struct roster roster;

    roster_init(&roster, three_machines());
    for (int member = 0; member < 3; member++)
        roster.of[member].computer = g_strdup(member == 1 ? "alone" : "shared");
    crowds = roster_crowds(&roster);
    CU_ASSERT(crowds[0] == 4 && crowds[1] == 2 && crowds[2] == 4);
    roster_clear(&roster);
}

static void test_the_tree_lists_each_manager_under_its_parent(void)
{
    g_autofree char *tree = NULL;
    struct roster roster;

    roster_init(&roster, three_machines());
    roster.of[0] = (struct roster_entry){ 11, .site_pid = 10 };
    roster.of[1] = (struct roster_entry){ 12, .ended_ranks = 1 };
    roster.of[2] = (struct roster_entry){ 21, 20, .leader = 2, .is_lost = true };
    tree = roster_tree(&roster, "head", 1);
    UNIT_ASSERT_TEXT(tree, "global manager on head, pid 1\n"
                           "  site manager of north on a, pid 10\n"
                           "    machine manager on a, pid 11: ranks 0-1\n"
                           "    machine manager on b, pid 12: ranks 2-3 (1 ended)\n"
                           "  site manager of south on c, pid 20\n"
                           "    machine manager on c, pid 21: ranks 4-5 (lost)\n");
    roster_clear(&roster);
}

UNIT_SUITE(roster)
{
    CU_ADD_TEST(suite, test_a_member_is_awaited_from_its_contact_until_it_joins);
    CU_ADD_TEST(suite, test_members_that_are_lost_or_never_joined_are_not_waited_for);
    CU_ADD_TEST(suite, test_members_on_one_computer_are_one_crowd);
    CU_ADD_TEST(suite, test_the_tree_lists_each_manager_under_its_parent);
}
