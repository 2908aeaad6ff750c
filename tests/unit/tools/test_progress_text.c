#include <glib.h>

#include "tools/phrase.h"
#include "tools/progress_text.h"
#include "unit/unit.h"

static const struct progress_sample midway = {
    .counts = { .succeeded = 48, .failed = 2, .running = 2, .idle = 48 },
    .ended_before = 10,
    .elapsed_ms = 2000,
};

static void assert_and_free(char *actual, const char *expected)
{
    UNIT_ASSERT_TEXT(actual, expected);
    g_free(actual);
}

static void test_the_rate_counts_only_jobs_that_ended_during_the_wait(void)
{
    assert_and_free(progress_text_bar(&midway, 76),
                    "[##########----------] 50/100, 20 jobs/s, 2.5s left, 2 failed, 2 running");
}

static void test_there_is_no_forecast_before_a_job_has_ended(void)
{
    struct progress_sample sample = { .counts = { .idle = 3 }, .elapsed_ms = 500 };

    assert_and_free(progress_text_bar(&sample, 40), "0/3, 3 idle");
}

static void test_slow_jobs_are_counted_by_the_hour(void)
{
    struct progress_sample sample = { .counts = { .succeeded = 1, .idle = 9 },
                                      .elapsed_ms = 1800000 };

    assert_and_free(progress_text_bar(&sample, 30), "1/10, 2.0 jobs/h, 4h30m left");
}

static void test_the_bar_fits_any_width(void)
{
    for (int width = 0; width < 200; width++) {
        char *line = progress_text_bar(&midway, width);

        CU_ASSERT((int)strlen(line) <= width);
        g_free(line);
    }
}

static void test_the_summary_names_only_what_happened(void)
{
    struct progress_sample done = { .counts = { .succeeded = 1 }, .elapsed_ms = 185000 };

    assert_and_free(progress_text_summary(&done), "1 job ended after 3m05s: 1 succeeded");
    assert_and_free(progress_text_summary(&midway),
                    "50 of 100 jobs ended after 2.0s: 48 succeeded, 2 failed, 2 running, 48 idle");
}

static void test_long_times_are_told_in_days(void)
{
    UNIT_ASSERT_TEXT(phrase_duration(100 * 3600 * 1000).text, "4d04h");
    UNIT_ASSERT_TEXT(phrase_run_time(90065).text, "1+01:01:05");
    UNIT_ASSERT_TEXT(phrase_run_time(-5).text, "0+00:00:00");
}

UNIT_SUITE(progress_text)
{
    CU_ADD_TEST(suite, test_the_rate_counts_only_jobs_that_ended_during_the_wait);
    CU_ADD_TEST(suite, test_there_is_no_forecast_before_a_job_has_ended);
    CU_ADD_TEST(suite, test_slow_jobs_are_counted_by_the_hour);
    CU_ADD_TEST(suite, test_the_bar_fits_any_width);
    CU_ADD_TEST(suite, test_the_summary_names_only_what_happened);
    CU_ADD_TEST(suite, test_long_times_are_told_in_days);
}
