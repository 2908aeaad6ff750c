#include <string.h>

#include "classad/classad.h"
#include "classad/likeness.h"
#include "unit/unit.h"

#define MODEL "[ Args = \"a b\"; Seed = 12; Limit = Seed * 2; 'x = \"y' = \"a\\\"b\" ]"
#define WITH(args, seed)                                                                           \
    "[ Args = " args "; Seed = " seed "; Limit = Seed * 2; 'x = \"y' = \"a\\\"b\" ]"

static void test_plain_values_may_differ(void)
{
    CU_ASSERT(classad_text_is_like(MODEL, MODEL));
    CU_ASSERT(classad_text_is_like(WITH("\"; ] 'c\"", "0"), MODEL));
    CU_ASSERT(classad_text_is_like(WITH("\"\"", "999999999999999999"), MODEL));
    CU_ASSERT(classad_text_is_like("[ ]", "[ ]"));
}

static void test_nothing_else_may_differ(void)
{
    static const char *const texts[] = {
        WITH("\"a\\\"", "1"),
        WITH("\"a\nb\"", "1"),
        WITH("\"\xff\"", "1"),
        WITH("\"a\"; Owner = \"root\"", "1"),
        WITH("\"a\" \"b\"", "1"),
        WITH("Owner", "1"),
        WITH("\"a\"", "012"),
        WITH("\"a\"", "9999999999999999999"),
        WITH("\"a\"", "1.5"),
        WITH("\"a\"", ""),
        MODEL " ",
        "[ Args = \"a b",
        "[ Args = \"a b\" ]",
        "",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        CU_ASSERT_FALSE(classad_text_is_like(texts[i], MODEL));
}

static void test_any_like_text_parses_and_prints_as_itself(void)
{
    static const char letters[] = "\"\"'\\;; ]=019aS";
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    int like = 0;

    for (int i = 0; i < 100000; i++) {
        g_autoptr(GString) text = g_string_new(MODEL);
        g_autofree char *printed = NULL;
        struct classad *ad;

        for (int edits = g_rand_int_range(dice, 1, 4); edits > 0; edits--) {
            int at = g_rand_int_range(dice, 0, (int)text->len);

            g_string_erase(text, at, g_rand_boolean(dice));
            g_string_insert_c(text, at, letters[g_rand_int_range(dice, 0, sizeof letters - 1)]);
        }
        if (!classad_text_is_like(text->str, MODEL))
            continue;
        like++;
        UNIT_REQUIRE((ad = classad_parse(text->str, CLASSAD_NEW, NULL)));
        printed = classad_to_text(ad);
        UNIT_ASSERT_TEXT(printed, text->str);
        CU_ASSERT_EQUAL(classad_count(ad), 4);
        classad_unref(ad);
    }
    CU_ASSERT(like > 1000);
}

UNIT_SUITE(likeness)
{
    CU_ADD_TEST(suite, test_plain_values_may_differ);
    CU_ADD_TEST(suite, test_nothing_else_may_differ);
    CU_ADD_TEST(suite, test_any_like_text_parses_and_prints_as_itself);
}
