#include "base/error.h"
#include "base/text.h"
#include "unit/unit.h"

static void test_controls_become_spaces_and_accents_stay(void)
{
    char text[] = "a\nb\033[1m\xc2\x9b caf\xc3\xa9";

    UNIT_ASSERT_TEXT(xp_one_line(text), "a b [1m   caf\xc3\xa9");
}

static const char *suggest(const char *word)
{
    const char *names[] = { "output", "input", "request_memory", "log" };
    struct xp_nearest nearest = { .word = word };

    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        xp_nearest_offer(&nearest, names[i]);
    return nearest.best;
}

static void test_only_close_words_are_suggested(void)
{
    UNIT_ASSERT_TEXT(suggest("ouptut"), "output");
    UNIT_ASSERT_TEXT(suggest("Reqest_Memry"), "request_memory");
    CU_ASSERT_PTR_NULL(suggest("dog"));
    CU_ASSERT_PTR_NULL(suggest("outdir"));
}

static void test_context_goes_before_the_cause(void)
{
    struct xp_error err;

    xp_fail(&err, "unclosed string");
    CU_ASSERT_EQUAL(xp_wrap(&err, "%s:%d", "job.ad", 7), -1);
    UNIT_ASSERT_TEXT(err.text, "job.ad:7: unclosed string");
}

UNIT_SUITE(text)
{
    CU_ADD_TEST(suite, test_controls_become_spaces_and_accents_stay);
    CU_ADD_TEST(suite, test_only_close_words_are_suggested);
    CU_ADD_TEST(suite, test_context_goes_before_the_cause);
}
