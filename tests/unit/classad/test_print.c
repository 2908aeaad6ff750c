#include <math.h>
#include <string.h>

#include "unit/classad/helpers.h"

static void assert_survives(const struct classad *ad, enum classad_syntax syntax)
{
    const char *text = ad_text(ad, syntax);
    struct classad *back = classad_parse(text, syntax, NULL);

    UNIT_REQUIRE(back && classad_count(back) == classad_count(ad));
    CU_ASSERT_TRUE(g_utf8_validate(text, -1, NULL));
    CU_ASSERT(syntax != CLASSAD_NEW || !strpbrk(text, "\r\n"));
    for (size_t i = 0; i < classad_count(ad); i++) {
        UNIT_ASSERT_TEXT(classad_name_at(back, i), classad_name_at(ad, i));
        CU_ASSERT_TRUE(classad_expr_equal(classad_expr_at(back, i), classad_expr_at(ad, i)));
    }
    classad_unref(back);
}

static void test_any_bytes_survive_as_strings_and_names(void)
{
    static const char awkward[] = "\\\"'017 \n\xc3\xa9\xe2\x80\xa8\x85";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 3000; round++) {
        struct classad *ad = classad_new();
        char text[8] = "";

        for (int i = 0; i < round % 8; i++)
            text[i] = (char)(round % 3 ? awkward[g_rand_int_range(random, 0, sizeof awkward - 1)]
                                       : g_rand_int_range(random, 1, 256));
        classad_set_string(ad, "Value", text);
        assert_survives(ad, CLASSAD_JSON);
        classad_set_int(ad, text, 1);
        assert_survives(ad, CLASSAD_NEW);
        classad_unref(ad);
    }
}

static void test_any_real_survives(void)
{
    static const double special[] = { 0.0, -0.0, INFINITY, -INFINITY, NAN, 5e-324, 1e22, 1e15 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct classad *ad = classad_new();

    for (size_t round = 0; round < 3000; round++) {
        union {
            uint64_t bits;
            double real;
        } any = { (uint64_t)g_rand_int(random) << 32 | g_rand_int(random) };

        classad_set_real(ad, "r", round < G_N_ELEMENTS(special) ? special[round] : any.real);
        assert_survives(ad, CLASSAD_NEW);
        assert_survives(ad, CLASSAD_JSON);
    }
    classad_unref(ad);
}

static void test_expressions_print_as_they_were_written(void)
{
    static const char *const texts[] = {
        "(a || b) && !c",
        "a - -1 - - 1 - --1",
        "-9223372036854775808",
        "0.1 + 100.0 + 1e+22",
        "a ?: 1 + 2",
        "a ? : 1 + 2",
        "a ? b : c ? d : e",
        "1 .a",
        ".a.'b c'['true'].'is'",
        "f(1,{ },{ 1,[ ],[ a = 1; b = 2 ] })",
        "x =?= undefined || y =!= error",
        "\"caf\xc3\xa9 \\\\ \\\" \\n \\377\"",
        "\"/Expr(1 + 1)/\"",
        "absTime(\"2021-03-04T05:06:07+05:30\")",
        "relTime(\"-1+02:03:04\") + relTime(\"0.25\")",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *json = g_strdup(reprinted(texts[i], CLASSAD_NEW, CLASSAD_JSON));

        UNIT_ASSERT_TEXT(reprinted(texts[i], CLASSAD_NEW, CLASSAD_NEW), texts[i]);
        UNIT_ASSERT_TEXT(reprinted(json, CLASSAD_JSON, CLASSAD_NEW), texts[i]);
    }
}

static void test_a_zone_that_no_date_can_spell_is_kept(void)
{
    UNIT_ASSERT_TEXT(value_in(NULL, "absTime(5, 30)"), "absTime(5,30)");
}

static void test_old_syntax_keeps_backslashes_and_lets_nothing_forge_a_line(void)
{
    struct classad *ad = classad_new();

    classad_set_string(ad, "Path", "C:\\a \"b\"\\");
    classad_set_string(ad, "Note", "x\nOwner = \"root\"\r\033\xc2\x85");
    classad_set_int(ad, "a\nb", 1);
    UNIT_ASSERT_TEXT(ad_text(ad, CLASSAD_OLD),
                     "Path = \"C:\\a \\\"b\\\"\\\"\n"
                     "Note = \"x\\nOwner = \\\"root\\\"\\r\\033\\302\\205\"\n"
                     "'a\\nb' = 1\n");
    classad_unref(ad);
}

static void test_old_syntax_lets_no_string_swallow_the_next(void)
{
    struct classad *ad = ad_from("[a = {\"x\\\\\", \", 7, \"}; b = \"y\\\\\"]");
    struct classad *read = classad_parse(ad_text(ad, CLASSAD_OLD), CLASSAD_OLD, NULL);

    UNIT_REQUIRE(read);
    UNIT_ASSERT_TEXT(value_in(read, "size(a) == 2 && a[0] is \"x\\\\\" && b is \"y\\\\\""), "true");
    classad_unref(read);
    classad_unref(ad);
}

static void test_only_a_plain_word_starts_a_line_without_quotes(void)
{
    static const char *const rows[][2] = {
        { "Error", "Error" },     { "a.b-1", "a.b-1" }, { "Owner = 1 //", "'Owner = 1 //'" },
        { "Owner ", "'Owner '" }, { "--", "'--'" },     { "", "''" },
        { "a'\n", "'a\\'\\n'" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GString) text = g_string_new(NULL);

        classad_old_name_print(text, rows[i][0]);
        UNIT_ASSERT_TEXT(text->str, rows[i][1]);
    }
}

static void test_json_has_literals_as_values_and_the_rest_as_text(void)
{
    struct classad *ad = ad_from("[a = 0.1; b = undefined; c = {1, [d = x + 1]}; e = error]");

    classad_set_string(ad, "\xff", "\xfe");
    UNIT_ASSERT_TEXT(ad_text(ad, CLASSAD_JSON), "{\n"
                                                "  \"a\": 0.1,\n"
                                                "  \"b\": null,\n"
                                                "  \"c\": [1,{\"d\":\"/Expr(x + 1)/\"}],\n"
                                                "  \"e\": \"/Expr(error)/\",\n"
                                                "  \"\xef\xbf\xbd\": \"/Expr(\\\"\\\\376\\\")/\"\n"
                                                "}");
    classad_unref(ad);
}

UNIT_SUITE(print)
{
    CU_ADD_TEST(suite, test_any_bytes_survive_as_strings_and_names);
    CU_ADD_TEST(suite, test_any_real_survives);
    CU_ADD_TEST(suite, test_expressions_print_as_they_were_written);
    CU_ADD_TEST(suite, test_a_zone_that_no_date_can_spell_is_kept);
    CU_ADD_TEST(suite, test_old_syntax_keeps_backslashes_and_lets_nothing_forge_a_line);
    CU_ADD_TEST(suite, test_old_syntax_lets_no_string_swallow_the_next);
    CU_ADD_TEST(suite, test_only_a_plain_word_starts_a_line_without_quotes);
    CU_ADD_TEST(suite, test_json_has_literals_as_values_and_the_rest_as_text);
}
