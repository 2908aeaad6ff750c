/* Without its limit, each of these would overflow the stack, fill the memory or never end. */
#include "classad/compiled.h"
#include "classad/meter.h"
#include "unit/classad/helpers.h"

static char *nest(const char *before, const char *middle, const char *after, int count)
{
    GString *text = g_string_new(NULL);

    for (int i = 0; i < count; i++)
        g_string_append(text, before);
    g_string_append(text, middle);
    for (int i = 0; i < count; i++)
        g_string_append(text, after);
    return g_string_free(text, FALSE);
}

/* An ad in which a0 is `first`, and each later one is `step` with the one before for each @. */
static struct classad *series(const char *first, const char *step, int last)
{
    struct classad *ad = classad_new();

    classad_set_text(ad, "a0", first, CLASSAD_NEW, NULL);
    for (int i = 1; i <= last; i++) {
        g_autofree char *previous = g_strdup_printf("a%d", i - 1);
        g_autofree char *name = g_strdup_printf("a%d", i);
        g_autoptr(GString) text = g_string_new(step);

        g_string_replace(text, "@", previous, 0);
        classad_set_text(ad, name, text->str, CLASSAD_NEW, NULL);
    }
    return ad;
}

static void test_nesting_works_up_to_the_limit_and_is_refused_past_it(void)
{
    static const char *const shapes[][2] = {
        { "(", ")" },      { "{ ", " }" }, { "[ a = ", " ]" }, { "!", "" },
        { "debug(", ")" }, { "", ".a" },   { "", "[0]" },      { "a ? b : ", "" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autofree char *deepest = nest(shapes[i][0], "x", shapes[i][1], CLASSAD_MAX_DEPTH);
        g_autofree char *deeper = nest(shapes[i][0], "x", shapes[i][1], CLASSAD_MAX_DEPTH + 1);
        g_autofree char *huge = nest(shapes[i][0], "x", shapes[i][1], 200000);

        UNIT_ASSERT_TEXT(reprinted(deepest, CLASSAD_NEW, CLASSAD_NEW), deepest);
        UNIT_ASSERT_CONTAINS(value_in(NULL, deepest), "undefined");
        UNIT_ASSERT_CONTAINS(reprinted(deeper, CLASSAD_NEW, CLASSAD_NEW), "1000 levels deep");
        UNIT_ASSERT_CONTAINS(reprinted(huge, CLASSAD_NEW, CLASSAD_NEW), "1000 levels deep");
    }
}

static void test_deep_json_is_refused(void)
{
    g_autofree char *deep = nest("[", "1", "]", CLASSAD_MAX_DEPTH + 1);
    g_autofree char *huge = nest("[", "1", "]", 200000);

    UNIT_ASSERT_CONTAINS(reprinted(deep, CLASSAD_JSON, CLASSAD_NEW), "1000 levels deep");
    UNIT_ASSERT_CONTAINS(reprinted(huge, CLASSAD_JSON, CLASSAD_NEW), "depth");
}

static void test_long_flat_chains_work(void)
{
    g_autofree char *choices = nest("Name == \"other\" || ", "Name == \"n1\"", "", 50000);
    g_autofree char *sum = nest("2 - 1 + ", "0", "", 50000);
    struct classad *ad = ad_from("[Name = \"n1\"]");

    UNIT_ASSERT_TEXT(value_in(ad, choices), "true");
    UNIT_ASSERT_TEXT(value_in(ad, sum), "50000");
    UNIT_ASSERT_TEXT(reprinted(choices, CLASSAD_NEW, CLASSAD_NEW), choices);
    classad_unref(ad);
}

static void test_growth_through_attributes_ends_in_error(void)
{
    static const struct {
        const char *first;
        const char *step;
        const char *modest; /* an expression that is true */
        const char *excessive;
    } examples[] = {
        { "0", "@ + 1", "a1000 == 1000", "isError(a5000)" },
        { "1", "@ + @", "a15 == 32768", "a60" },
        { "\"x\"", "strcat(@, @)", "size(a15) == 32768", "size(a60)" },
        { "\"x\"", "replaceAll(\"x+\", @, \"\\\\0\\\\0\")", "size(a20) == 1048576", "size(a40)" },
        { "1", "{@, @}", "a2[1][0] == 1", "a60" },
        { "1", "{@}", "a1[0] == 1", "a1200" },
        { "[x = 1]", "{@, @}", "a2.x[1][0] == 1", "a60.x" },
        { "1", "eval(\"@\")", "a500 == 1", "a5000" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        struct classad *ad = series(examples[i].first, examples[i].step, 5000);

        UNIT_ASSERT_TEXT(value_in(ad, examples[i].modest), "true");
        UNIT_ASSERT_TEXT(value_in(ad, examples[i].excessive), "error");
        classad_unref(ad);
    }
}

static void test_values_that_hold_themselves_are_error(void)
{
    struct classad *ad = ad_from("[me = MY; list = {list, list}; text = \"eval(text)\"]");

    UNIT_ASSERT_TEXT(value_in(ad, "me"), "error");
    UNIT_ASSERT_TEXT(value_in(ad, "list"), "error");
    UNIT_ASSERT_TEXT(value_in(ad, "list.x"), "error");
    UNIT_ASSERT_TEXT(value_in(ad, "eval(text)"), "error");
    classad_unref(ad);
}

static void test_a_regular_expression_has_bounded_effort(void)
{
    g_autofree char *text = nest("a", "b", "", 200000);
    struct classad *ad = classad_new();

    classad_set_string(ad, "Long", text);
    UNIT_ASSERT_TEXT(value_in(ad, "regexp(\"^a+b$\", Long)"), "true");
    UNIT_ASSERT_TEXT(value_in(ad, "regexp(\"^(a+)+$\", substr(Long, -60))"), "error");
    UNIT_ASSERT_TEXT(value_in(ad, "regexp(\"a*a*[cd]\", Long)"), "error");
    UNIT_ASSERT_TEXT(value_in(ad, "regexp(\"(a+)\\\\1[cd]\", Long, \"i\")"), "error");
    classad_unref(ad);
}

static void test_unicode_patterns_pay_for_what_no_callout_sees(void)
{
    g_autofree char *text = nest("a", "", "", 200000);
    g_autofree char *ranges = nest("\\x{100}-\\x{10ffff}", "", "", 300);
    g_autofree char *properties = nest("\\p{Greek}", "", "", 500);
    struct classad *ad = classad_new();

    classad_set_string(ad, "Long", text);
    classad_set_string(ad, "Ranges", ranges);
    classad_set_string(ad, "Properties", properties);
    UNIT_ASSERT_TEXT(value_in(ad, "regexp(\"(*UTF)^[a-zа-я]+$\", \"Жук\", \"i\")"), "true");
    UNIT_ASSERT_TEXT(value_in(ad, "regexp(\"^\\\\p{L}+$\", Long)"), "true");
    UNIT_ASSERT_TEXT(value_in(ad, "regexp(strcat(\"(*UTF)[\", Ranges, \"]\"), \"a\", \"i\")"),
                     "error");
    UNIT_ASSERT_TEXT(value_in(ad, "regexp(strcat(\"^[^\", Properties, \"]*\"), Long)"), "error");
    UNIT_ASSERT_TEXT(value_in(ad, "size(replaceAll(\"(*UTF)a\", Long, \"\"))"), "error");
    classad_unref(ad);
}

static void test_a_ration_bounds_many_evaluations_together(void)
{
    struct classad *ad = series("1", "@ + @", 10);
    int64_t before = classad_work();
    int64_t each;
    int64_t outer;

    CU_ASSERT_EQUAL(classad_int_or(ad, "a10", 0), 1024);
    each = classad_work() - before;
    CU_ASSERT(each > 1024 && each < 10240);

    outer = classad_ration_begin(2 * each);
    CU_ASSERT_EQUAL(classad_int_or(ad, "a10", 0), 1024);
    CU_ASSERT_EQUAL(classad_int_or(ad, "a10", 0), 1024);
    CU_ASSERT_FALSE(classad_ration_is_spent());
    CU_ASSERT_EQUAL(classad_int_or(ad, "a1", 0), 0);
    CU_ASSERT_EQUAL(classad_int_or(ad, "a0", 0), 1);
    CU_ASSERT(classad_ration_end(outer) < 0);
    CU_ASSERT_EQUAL(classad_int_or(ad, "a10", 0), 1024);
    classad_unref(ad);
}

static void test_what_a_spent_ration_spoils_is_not_kept(void)
{
    struct classad *ad =
        ad_from("[Requirements = regexp(\"^a\", \"ab\") && size(strcat(1, 2)) == 2]");
    struct classad_compiled compiled = { .ad = ad };
    int64_t outer = classad_ration_begin(0);

    classad_compiled_prepare(&compiled);
    CU_ASSERT_FALSE(classad_accepts(ad, ad));
    classad_ration_end(outer);
    CU_ASSERT_TRUE(classad_accepts(ad, ad));
    CU_ASSERT_TRUE(classad_compiled_accepts(&compiled, &compiled));
    classad_compiled_clear(&compiled);
    classad_unref(ad);
}

static void test_a_cycle_costs_only_its_depth(void)
{
    struct classad *ad = ad_from("[a = b; b = a]");
    int64_t before = classad_work();

    CU_ASSERT_EQUAL(classad_int_or(ad, "a", 7), 7);
    CU_ASSERT(classad_work() - before < INT64_C(4) * CLASSAD_MAX_EVAL_DEPTH);
    classad_unref(ad);
}

static void test_parsing_takes_new_names_from_an_allowance(void)
{
    struct xp_error err;
    int64_t bytes = 1;

    classad_lend_names(&bytes);
    classad_unref(ad_from("[ TheLastNewName = 1 ]"));
    classad_unref(ad_from("[ thelastNEWname = 2 ]"));
    CU_ASSERT_PTR_NULL(classad_parse("[ OneMoreNewName = 1 ]", CLASSAD_NEW, &err));
    UNIT_ASSERT_CONTAINS(err.text, "the limit on new attribute names");
    classad_lend_names(NULL);
    classad_unref(ad_from("[ OneMoreNewName = 1 ]"));
}

static void test_unresolved_and_reads_follow_any_number_of_attributes(void)
{
    struct classad *ad = series("TARGET.x", "@", 100000);
    struct classad_reads reads;

    classad_reads_init(&reads);
    classad_reads_add_attribute(&reads, "a100000", ad);
    CU_ASSERT_TRUE(g_hash_table_contains(reads.target, "x"));
    UNIT_ASSERT_TEXT(value_in(ad, "unresolved(a100000)"), "x");
    classad_reads_clear(&reads);
    classad_unref(ad);
}

static void test_eval_cannot_make_up_names_without_end(void)
{
    enum { NAME_LENGTH = 100000 };
    g_autofree char *stem = nest("n", "", "", NAME_LENGTH);
    struct classad *ad = ad_from("[Known = 7]");

    classad_set_string(ad, "Stem", stem);
    for (int i = 0; i <= CLASSAD_MAX_EVAL_NAMES / NAME_LENGTH + 1; i++) {
        const char *value;

        classad_set_int(ad, "Count", i);
        value = value_in(ad, "eval(strcat(Stem, Count))");
        if (i < CLASSAD_MAX_EVAL_NAMES / NAME_LENGTH / 2)
            UNIT_ASSERT_TEXT(value, "undefined");
    }
    UNIT_ASSERT_TEXT(value_in(ad, "eval(Stem)"), "error");
    UNIT_ASSERT_TEXT(value_in(ad, "eval(\"kNoWn + 1\")"), "8");
    classad_unref(ad);
}

UNIT_SUITE(limits)
{
    CU_ADD_TEST(suite, test_nesting_works_up_to_the_limit_and_is_refused_past_it);
    CU_ADD_TEST(suite, test_deep_json_is_refused);
    CU_ADD_TEST(suite, test_long_flat_chains_work);
    CU_ADD_TEST(suite, test_growth_through_attributes_ends_in_error);
    CU_ADD_TEST(suite, test_values_that_hold_themselves_are_error);
    CU_ADD_TEST(suite, test_a_regular_expression_has_bounded_effort);
    CU_ADD_TEST(suite, test_unicode_patterns_pay_for_what_no_callout_sees);
    CU_ADD_TEST(suite, test_a_ration_bounds_many_evaluations_together);
    CU_ADD_TEST(suite, test_what_a_spent_ration_spoils_is_not_kept);
    CU_ADD_TEST(suite, test_a_cycle_costs_only_its_depth);
    CU_ADD_TEST(suite, test_parsing_takes_new_names_from_an_allowance);
    CU_ADD_TEST(suite, test_unresolved_and_reads_follow_any_number_of_attributes);
    CU_ADD_TEST(suite, test_eval_cannot_make_up_names_without_end);
}
