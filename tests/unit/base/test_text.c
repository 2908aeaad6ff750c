#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "unit/unit.h"

static void test_controls_become_spaces_and_accents_stay(void)
{
    char text[] = "a\nb\033[1m\xc2\x9b caf\xc3\xa9";

    UNIT_ASSERT_TEXT(xp_one_line(text), "a b [1m   caf\xc3\xa9");
}

#define STRAY "\xef\xbf\xbd"

static void test_a_value_keeps_other_encodings_and_a_shown_line_does_not(void)
{
    static const char *const rows[][3] = {
        { "", "", "" },
        { "a\r\tb\x7f", "a  b ", "a  b " },
        { "caf\xe9", "caf\xe9", "caf" STRAY },
        { "\x9bJ\x85", " J ", STRAY "J" STRAY }, /* C1 as single bytes */
        { "\xc3\x9b\xe2\x80\x9c", "\xc3\x9b\xe2\x80\x9c",
          "\xc3\x9b\xe2\x80\x9c" }, /* within letters */
        { "\xf0\x9f\x98\x80", "\xf0\x9f\x98\x80", "\xf0\x9f\x98\x80" },
        { "x\xe2\x80\xa8y\xe2\x80\xa9", "x   y   ", "x   y   " }, /* line separators */
        { "\xc0\x9b", "\xc0 ", STRAY STRAY },                     /* ESC in too many bytes */
        { "\xe0\x80\x8a", "\xe0  ", STRAY STRAY STRAY },
        { "\xed\xa0\x9b", "\xed\xa0 ", STRAY STRAY STRAY },         /* a surrogate */
        { "\xf4\x90\x80\x80", "\xf4   ", STRAY STRAY STRAY STRAY }, /* past the last code */
        { "\xe2\x80", "\xe2 ", STRAY STRAY },                       /* cut short */
        { "\xe2\n", "\xe2 ", STRAY " " },
    };

    for (size_t i = 0; i < sizeof rows / sizeof rows[0]; i++) {
        char *value = xp_one_line(xp_strdup(rows[i][0]));
        char *shown = xp_shown_line(rows[i][0]);

        UNIT_ASSERT_TEXT(value, rows[i][1]);
        UNIT_ASSERT_TEXT(shown, rows[i][2]);
        CU_ASSERT_EQUAL(xp_is_one_line(rows[i][0]), strcmp(rows[i][0], rows[i][1]) == 0);
        free(value);
        free(shown);
    }
}

static void test_a_shown_line_cannot_turn_the_rest_around(void)
{
    const char right_to_left[] = { 'a', '\xe2', '\x80', '\xae', 'b', '\0' };
    char *shown = xp_shown_line(right_to_left);

    UNIT_ASSERT_TEXT(shown, "a   b");
    free(shown);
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
    CU_ADD_TEST(suite, test_a_value_keeps_other_encodings_and_a_shown_line_does_not);
    CU_ADD_TEST(suite, test_a_shown_line_cannot_turn_the_rest_around);
    CU_ADD_TEST(suite, test_only_close_words_are_suggested);
    CU_ADD_TEST(suite, test_context_goes_before_the_cause);
}
