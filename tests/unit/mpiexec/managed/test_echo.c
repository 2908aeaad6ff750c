#include <string.h>

#include "mpiexec/managed/echo.h"
#include "unit/unit.h"

static const char *shown_of(struct echo *echo, const char *text)
{
    return text + echo_skip(echo, text, strlen(text));
}

static void test_lines_that_were_shown_are_skipped_whatever_their_length(void)
{
    struct echo echo = { 0 };

    UNIT_ASSERT_TEXT(shown_of(&echo, "pid 99\ntwo\n"), "pid 99\ntwo\n");
    echo.seen = (struct text_place){ 0 };
    UNIT_ASSERT_TEXT(shown_of(&echo, "pid 1000\nt"), "");
    UNIT_ASSERT_TEXT(shown_of(&echo, "wo\nthree\n"), "three\n");
    UNIT_ASSERT_TEXT(shown_of(&echo, "four\n"), "four\n");
}

static void test_a_line_that_was_begun_is_continued(void)
{
    struct echo echo = { 0 };

    shown_of(&echo, "one\nName? ");
    echo.seen = (struct text_place){ 0 };
    UNIT_ASSERT_TEXT(shown_of(&echo, "one\nName? Ann\nAge"), "Ann\nAge");
    echo.seen = (struct text_place){ 0 };
    UNIT_ASSERT_TEXT(shown_of(&echo, "\n\nA\nend\n"), "\nend\n");
}

UNIT_SUITE(echo)
{
    CU_ADD_TEST(suite, test_lines_that_were_shown_are_skipped_whatever_their_length);
    CU_ADD_TEST(suite, test_a_line_that_was_begun_is_continued);
}
