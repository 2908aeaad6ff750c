#include <string.h>

#include "mpiexec/gather.h"
#include "unit/unit.h"

static const struct member_span all = { 0, 4 };

/* `members` is as in "1010". Expects that data as the whole, or "" while it is incomplete. */
static void give(struct gather *gather, const char *members, int tag, struct member_span child,
                 const char *data, const char *expected)
{
    unsigned char flags[4];
    struct gathering part = { flags, sizeof flags, tag, data, strlen(data) };
    g_autoptr(GByteArray) whole = NULL;
    g_autofree char *text = NULL;

    for (size_t i = 0; i < sizeof flags; i++)
        flags[i] = members[i] == '1';
    whole = gather_add(gather, &part, child, all);
    text = whole ? g_strndup((char *)whole->data, whole->len) : g_strdup("");
    UNIT_ASSERT_TEXT(text, expected);
}

static struct member_span only(int member)
{
    return (struct member_span){ member, member + 1 };
}

static void test_a_child_gives_for_all_of_its_members_that_take_part(void)
{
    struct gather *gather = gather_new();

    give(gather, "1101", 0, only(3), "d", "");
    give(gather, "1101", 0, (struct member_span){ 0, 3 }, "ab", "dab");
    gather_free(gather);
}

static void test_gatherings_of_other_members_or_tags_stay_apart(void)
{
    struct gather *gather = gather_new();

    give(gather, "1100", 0, only(0), "a", "");
    give(gather, "0110", 0, only(1), "b", "");
    give(gather, "1100", 7, only(1), "c", "");
    give(gather, "1100", 0, only(1), "d", "ad");
    give(gather, "0110", 0, only(2), "e", "be");
    gather_free(gather);
}

static void test_a_member_that_is_ahead_begins_the_next_gathering(void)
{
    struct gather *gather = gather_new();

    give(gather, "1100", 0, only(0), "a", "");
    give(gather, "1100", 0, only(0), "A", "");
    give(gather, "1100", 0, only(1), "b", "ab");
    give(gather, "1100", 0, only(1), "B", "AB");
    gather_free(gather);
}

static void test_members_beyond_a_gatherings_list_take_no_part(void)
{
    struct gathering short_one = { (const unsigned char[]){ 1, 1 }, .member_count = 2 };

    CU_ASSERT_EQUAL(gathering_count(&short_one, (struct member_span){ 1, 4 }), 1);
}

static void test_each_set_of_ranks_has_a_tag_of_its_own(void)
{
    enum { RANKS = 12 };
    g_autoptr(GHashTable) tags = g_hash_table_new(NULL, NULL);

    for (unsigned set = 0; set < 1U << RANKS; set++) {
        gsize tag = 0;

        for (uint32_t rank = 0; rank < RANKS; rank++)
            tag += set >> rank & 1 ? gathering_tag_of(rank) : 0;
        g_hash_table_add(tags, GSIZE_TO_POINTER(tag));
    }
    CU_ASSERT_EQUAL(g_hash_table_size(tags), 1U << RANKS);
}

UNIT_SUITE(gather)
{
    CU_ADD_TEST(suite, test_each_set_of_ranks_has_a_tag_of_its_own);
    CU_ADD_TEST(suite, test_a_child_gives_for_all_of_its_members_that_take_part);
    CU_ADD_TEST(suite, test_gatherings_of_other_members_or_tags_stay_apart);
    CU_ADD_TEST(suite, test_a_member_that_is_ahead_begins_the_next_gathering);
    CU_ADD_TEST(suite, test_members_beyond_a_gatherings_list_take_no_part);
}
