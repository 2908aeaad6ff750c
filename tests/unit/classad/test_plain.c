#include <string.h>

#include "classad/classad.h"
#include "classad/plain.h"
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

static GString *garbled(GRand *dice, const char *model)
{
    static const char letters[] = "\"\"'\\;; ]=019aSe.-_/*[";
    GString *text = g_string_new(model);

    for (int edits = g_rand_int_range(dice, 1, 4); edits > 0; edits--) {
        int at = g_rand_int_range(dice, 0, (int)text->len);

        g_string_erase(text, at, g_rand_boolean(dice));
        if (g_rand_int_range(dice, 0, 4) > 0)
            g_string_insert_c(text, at, letters[g_rand_int_range(dice, 0, sizeof letters - 1)]);
    }
    return text;
}

static void test_a_plain_ad_is_parsed_as_by_the_grammar(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    int plain = 0;

    for (int i = 0; i < 100000; i++) {
        g_autoptr(GString) text = garbled(
            dice,
            i % 2
                ? "[ a = \"x y\"; A1 = 10; isa = 0.25; my = true; S = false; A = undefined; b = 0 ]"
                : "[ a = b / 2 * -1; c = [ d = \"; ]\\\"\"; 'e;' = f[0] ]; g = { 1e3,h(2) } ]");
        struct classad *quick = ca_parse_plain(text->str);
        g_autofree char *expected = NULL;
        g_autofree char *found = NULL;
        struct classad *slow;

        if (!quick)
            continue;
        plain++;
        g_string_prepend_c(text, ' '); /* which is not plain */
        UNIT_REQUIRE((slow = classad_parse(text->str, CLASSAD_NEW, NULL)));
        expected = classad_to_text(slow);
        found = classad_to_text(quick);
        UNIT_ASSERT_TEXT(found, expected);
        classad_unref(quick);
        classad_unref(slow);
    }
    CU_ASSERT(plain > 1000);
}

static void test_ads_share_a_value_that_has_just_been_parsed(void)
{
    struct classad *first = ca_parse_plain("[ a = 1; b = x + 1 ]");
    struct classad *second = ca_parse_plain("[ c = x + 1; a = 2 ]");

    UNIT_REQUIRE(first && second);
    CU_ASSERT_PTR_EQUAL(classad_lookup(first, "b"), classad_lookup(second, "c"));
    CU_ASSERT_PTR_NULL(ca_parse_plain("[ a = x // ; b = 2 ]"));
    classad_unref(first);
    classad_unref(second);
}

static void test_any_like_text_parses_and_prints_as_itself(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    int like = 0;

    for (int i = 0; i < 100000; i++) {
        g_autoptr(GString) text = garbled(dice, MODEL);
        g_autofree char *printed = NULL;
        struct classad *ad;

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

UNIT_SUITE(plain)
{
    CU_ADD_TEST(suite, test_plain_values_may_differ);
    CU_ADD_TEST(suite, test_nothing_else_may_differ);
    CU_ADD_TEST(suite, test_a_plain_ad_is_parsed_as_by_the_grammar);
    CU_ADD_TEST(suite, test_ads_share_a_value_that_has_just_been_parsed);
    CU_ADD_TEST(suite, test_any_like_text_parses_and_prints_as_itself);
}
