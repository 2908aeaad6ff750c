#include "unit/classad/helpers.h"

static void test_names_ignore_case_and_keep_their_first_place_and_spelling(void)
{
    struct classad *ad = ad_from("[Cpus = 1; Name = \"a\"]");

    classad_set_int(ad, "CPUS", 4);
    classad_set_bool(ad, "Up", true);
    classad_set_real(ad, "Load", 0.5);
    UNIT_ASSERT_TEXT(ad_text(ad, CLASSAD_NEW), "[ Cpus = 4; Name = \"a\"; Up = true; Load = 0.5 ]");
    CU_ASSERT_PTR_EQUAL(classad_lookup(ad, "cPuS"), classad_expr_at(ad, 0));
    CU_ASSERT_PTR_NULL(classad_lookup(ad, "NeverSeenBefore"));
    classad_unref(ad);
}

static void test_random_sets_and_removals_agree_with_an_array(void)
{
    enum { NAMES = 200 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct classad *ad = classad_new();
    int64_t values[NAMES] = { 0 };
    size_t count = 0;
    char name[16];

    for (int round = 1; round < 20000; round++) {
        int which = g_rand_int_range(random, 0, NAMES);

        g_snprintf(name, sizeof name, "a%d", which);
        CU_ASSERT_EQUAL(classad_int_or(ad, name, 0), values[which]);
        count -= values[which] != 0;
        values[which] = g_rand_boolean(random) ? round : 0;
        count += values[which] != 0;
        if (values[which])
            classad_set_int(ad, name, round);
        else
            classad_remove(ad, name);
        CU_ASSERT_EQUAL(classad_count(ad), count);
    }
    classad_unref(ad);
}

static void test_a_parent_is_read_with_the_childs_values(void)
{
    struct classad *cluster = ad_from("[ProcId = -1; Out = strcat(\"out.\", ProcId)]");
    struct classad *job = ad_from("[ProcId = 7]");
    struct classad *flat;

    classad_chain(job, cluster);
    classad_unref(cluster);
    flat = classad_flatten(job);
    UNIT_ASSERT_TEXT(value_in(job, "Out"), "out.7");
    UNIT_ASSERT_TEXT(value_in(job, "MY"), "[ ProcId = 7; Out = \"out.7\" ]");
    UNIT_ASSERT_TEXT(value_in(job, "size(MY)"), "2");
    UNIT_ASSERT_TEXT(ad_text(job, CLASSAD_NEW), "[ ProcId = 7 ]");
    classad_remove(job, "ProcId");
    classad_remove(job, "Out");
    UNIT_ASSERT_TEXT(value_in(job, "Out"), "out.-1");
    UNIT_ASSERT_TEXT(value_in(flat, "Out"), "out.7");
    CU_ASSERT_PTR_NULL(classad_parent(flat));
    classad_unref(flat);
    classad_unref(job);
}

static void test_a_copy_changes_alone(void)
{
    struct classad *original = ad_from("[a = 1; b = 2]");
    struct classad *changes = ad_from("[B = 3; c = 4]");
    struct classad *copy = classad_copy(original);

    classad_update(copy, changes);
    UNIT_ASSERT_TEXT(ad_text(copy, CLASSAD_NEW), "[ a = 1; b = 3; c = 4 ]");
    UNIT_ASSERT_TEXT(ad_text(original, CLASSAD_NEW), "[ a = 1; b = 2 ]");
    classad_unref(original);
    classad_unref(changes);
    classad_unref(copy);
}

static void test_bad_text_leaves_an_attribute_alone(void)
{
    struct classad *ad = ad_from("[a = 1]");

    CU_ASSERT_EQUAL(classad_set_text(ad, "a", "2 +", CLASSAD_OLD, NULL), -1);
    CU_ASSERT_EQUAL(classad_set_text(ad, "b", "a + 2", CLASSAD_OLD, NULL), 0);
    CU_ASSERT_EQUAL(classad_int_or(ad, "b", 0), 3);
    classad_unref(ad);
}

static void test_numbers_and_booleans_stand_for_each_other(void)
{
    struct classad *my = ad_from("[r = TARGET.x / 2.0; t = true; s = toUpper(\"x\")]");
    struct classad *target = ad_from("[x = -5]");
    g_autofree char *string = classad_eval_string(my, "s", NULL);
    int64_t integer = 0;
    double real = 0;
    bool truth = false;

    CU_ASSERT(classad_eval_int(my, "r", target, &integer) && integer == -2);
    CU_ASSERT(classad_eval_real(my, "t", NULL, &real) && real == 1);
    CU_ASSERT(classad_eval_bool(my, "r", target, &truth) && truth);
    CU_ASSERT(!classad_eval_int(my, "s", NULL, &integer) && integer == -2);
    CU_ASSERT(!classad_eval_bool(my, "r", NULL, &truth) && truth);
    CU_ASSERT_EQUAL(classad_int_or(NULL, "r", 9), 9);
    CU_ASSERT_PTR_NULL(classad_eval_string(my, "t", NULL));
    UNIT_ASSERT_TEXT(string, "X");
    classad_unref(my);
    classad_unref(target);
}

static bool same_tree(const char *first, const char *second)
{
    struct classad_expr *a = expr_from(first);
    struct classad_expr *b = expr_from(second);
    bool same = classad_expr_equal(a, b);

    classad_expr_unref(a);
    classad_expr_unref(b);
    return same;
}

static void test_equal_trees_differ_only_in_spacing_and_the_case_of_names(void)
{
    CU_ASSERT_TRUE(same_tree("MY.a+F(b)", "my.A + f( B )"));
    CU_ASSERT_TRUE(same_tree("[a = 1; b = 2]", "[B = 2; A = 1]"));
    CU_ASSERT_FALSE(same_tree("[a = 1]", "[a = 1; b = 2]"));
    CU_ASSERT_FALSE(same_tree("\"a\"", "\"A\""));
    CU_ASSERT_FALSE(same_tree("a + b", "a - b"));
    CU_ASSERT_FALSE(same_tree("f(a)", "g(a)"));
    CU_ASSERT_FALSE(same_tree("1", "1.0"));
    CU_ASSERT_FALSE(same_tree("0.0", "-0.0"));
}

static void test_one_compiled_pattern_serves_other_options_too(void)
{
    struct classad *ad = ad_from("[m = regexp(\"^gpu\", \"GPU1\", Options); Options = \"\"]");

    UNIT_ASSERT_TEXT(value_in(ad, "m"), "false");
    classad_set_string(ad, "Options", "i");
    UNIT_ASSERT_TEXT(value_in(ad, "m"), "true");
    classad_set_string(ad, "Options", "");
    UNIT_ASSERT_TEXT(value_in(ad, "m"), "false");
    classad_unref(ad);
}

/* The list in doc/classad.md. */
static void test_htcondors_mistakes_are_not_copied(void)
{
    UNIT_ASSERT_TEXT(value_in(NULL, "pow(-7, 3)"), "-343");
    UNIT_ASSERT_TEXT(value_in(NULL, "-8 >>> 0"), "-8");
    UNIT_ASSERT_TEXT(value_in(NULL, "stringListAvg(\"1,2\")"), "1.5");
    UNIT_ASSERT_TEXT(value_in(NULL, "stringListMax(\"-3,-4\")"), "-3");
    UNIT_ASSERT_TEXT(value_in(NULL, "replaceAll(\"x*\", \"axb\", \"-\")"), "-a--b-");
    UNIT_ASSERT_TEXT(value_in(NULL, "relTime(\"1+02:03:04\") is relTime(93784)"), "true");
    UNIT_ASSERT_TEXT(value_in(NULL, "int(relTime(strcat(\"1d 2h\", \" 3m 4s\")))"), "93784");
    UNIT_ASSERT_TEXT(value_in(NULL, "int(absTime(strcat(\"1970-01-02\", \"Z\")))"), "86400");
    UNIT_ASSERT_TEXT(value_in(NULL, "[x = 1; s = [x = 2; l = {x}]; r = sum(s.l)].r"), "2");
}

UNIT_SUITE(ad)
{
    CU_ADD_TEST(suite, test_names_ignore_case_and_keep_their_first_place_and_spelling);
    CU_ADD_TEST(suite, test_random_sets_and_removals_agree_with_an_array);
    CU_ADD_TEST(suite, test_a_parent_is_read_with_the_childs_values);
    CU_ADD_TEST(suite, test_a_copy_changes_alone);
    CU_ADD_TEST(suite, test_bad_text_leaves_an_attribute_alone);
    CU_ADD_TEST(suite, test_numbers_and_booleans_stand_for_each_other);
    CU_ADD_TEST(suite, test_equal_trees_differ_only_in_spacing_and_the_case_of_names);
    CU_ADD_TEST(suite, test_one_compiled_pattern_serves_other_options_too);
    CU_ADD_TEST(suite, test_htcondors_mistakes_are_not_copied);
}
