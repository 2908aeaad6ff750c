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
    classad_remove(job, JOB_PUBLISHED_NAMES);
    CU_ASSERT_PTR_NULL(job_published_values(job));
    publish(job, "[Step = 1]");
    assert_published(job, "[ Step = 1 ]");
    CU_ASSERT_EQUAL(classad_int_or(job, "Sum", 0), 3);
}

UNIT_SUITE(published)
{
    CU_ADD_TEST(suite, test_a_job_that_set_nothing_has_no_values);
    CU_ADD_TEST(suite, test_sets_add_up_and_the_last_of_a_name_wins);
    CU_ADD_TEST(suite, test_what_an_earlier_run_set_stays_in_the_ad_but_is_not_given);
}
