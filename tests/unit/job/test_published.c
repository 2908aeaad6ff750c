#include "classad/meter.h"
#include "job/match_macros.h"
#include "job/published.h"
#include "unit/ads.h"
#include "unit/unit.h"

static void publish(struct classad *job, const char *values)
{
    struct classad *edits = job_publishing_edits(job, unit_ad(values));

    classad_update(job, edits);
    classad_unref(edits);
}

static void assert_published(const struct classad *job, const char *expected)
{
    struct classad *values = job_published_values(job);
    g_autofree char *text = values ? classad_to_text(values) : NULL;

    UNIT_ASSERT_TEXT(text, expected);
    classad_unref(values);
}

static void test_a_job_that_set_nothing_has_no_values(void)
{
    CU_ASSERT_PTR_NULL(job_published_values(unit_ad("[Cmd = \"a\"; Step = 1]")));
    CU_ASSERT_PTR_NULL(job_published_values(unit_ad("[PublishedAttributes = 7]")));
    CU_ASSERT_PTR_NULL(job_published_values(unit_ad("[PublishedAttributes = \"Gone,\"]")));
}

static void test_sets_add_up_and_the_last_of_a_name_wins(void)
{
    struct classad *job = unit_ad("[Cmd = \"a\"]");

    publish(job, "[Step = 1; Note = \"a\"]");
    publish(job, "[STEP = 2; Sum = 3]");
    assert_published(job, "[ Step = 2; Note = \"a\"; Sum = 3 ]");
}

static void test_what_an_earlier_run_set_stays_in_the_ad_but_is_not_given(void)
{
    struct classad *job = unit_ad("[Cmd = \"a\"]");

    publish(job, "[Step = 1; Sum = 3]");
    job_age_published(job);
    CU_ASSERT_PTR_NULL(job_published_values(job));
    publish(job, "[Step = 1]");
    assert_published(job, "[ Step = 1 ]");
    CU_ASSERT_EQUAL(classad_int_or(job, "Sum", 0), 3);
}

static void test_a_set_value_is_text_to_the_machine_of_a_later_run(void)
{
    struct classad *job = unit_ad("[Args = \"$$(Name)\"]");
    g_autofree char *text = NULL;

    publish(job, "[Arg = \"$$(Missing)\"]");
    job_age_published(job);
    publish(job, "[ArgsToo = \"$$(Name)\"]");
    job_age_published(job);
    CU_ASSERT_EQUAL(match_macros_fill(job, unit_ad("[Name = \"m\"]"), NULL), 0);
    text = classad_to_text(job);
    UNIT_ASSERT_CONTAINS(text, "Args = \"m\"; Arg = \"$$(Missing)\"");
    UNIT_ASSERT_CONTAINS(text, "ArgsToo = \"$$(Name)\"");
}

static void test_many_set_values_cost_a_later_run_no_more_than_their_text(void)
{
    struct classad *job = unit_ad("[Cmd = \"a\"]");
    g_autoptr(GString) values = g_string_new("[");
    int64_t work;

    for (int i = 0; i < 2000; i++)
        g_string_append_printf(values, "Note%d = \"$$(Arch)\"; ", i);
    publish(job, g_string_append(values, "]")->str);
    job_age_published(job);
    work = classad_work();
    CU_ASSERT_EQUAL(match_macros_fill(job, unit_ad("[]"), NULL), 0);
    CU_ASSERT(classad_work() - work < 2 * (int64_t)values->len);
}

static void test_only_constants_under_free_names_may_be_set(void)
{
    static const char *const rows[][2] = {
        { "[A = -1; B = +2.5; C = {undefined, [D = \"x\"; Cmd = {}]}; Requ = true]", "" },
        { "[A = {1, B}]", "not a constant" },
        { "[A = [B = -C]]", "not a constant" },
        { "[A = -1e999]", "not a constant" },
        { "[A = !true]", "not a constant" },
        { "['a,b' = 1]", "not a name" },
        { "['error' = 1]", "word of the ClassAd language" },
        { "[jobstatus = 4]", "cannot set" },
        { "[PeriodicHold = false]", "cannot set" },
        { "[CurrentTime = 0]", "cannot set" },
        { "[requestmemory = 1]", "start with Request" },
        { "[PublishedAttributes = \"Cmd\"]", "cannot set" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct xp_error err = { "" };
        struct classad *values = published_parse(rows[i][0], NULL, &err);

        CU_ASSERT_EQUAL(!values, *rows[i][1] != '\0');
        UNIT_ASSERT_CONTAINS(err.text, rows[i][1]);
        classad_unref(values);
    }
}

UNIT_SUITE(published)
{
    CU_ADD_TEST(suite, test_a_job_that_set_nothing_has_no_values);
    CU_ADD_TEST(suite, test_sets_add_up_and_the_last_of_a_name_wins);
    CU_ADD_TEST(suite, test_what_an_earlier_run_set_stays_in_the_ad_but_is_not_given);
    CU_ADD_TEST(suite, test_a_set_value_is_text_to_the_machine_of_a_later_run);
    CU_ADD_TEST(suite, test_many_set_values_cost_a_later_run_no_more_than_their_text);
    CU_ADD_TEST(suite, test_only_constants_under_free_names_may_be_set);
}
