/* Lines, statements and macros. The submit conformance cases cover each function's results. */
#include <string.h>

#include "config/statements.h"
#include "unit/unit.h"

/* The value of x after the statements of text, or the error. */
static char *outcome(const char *text, size_t size)
{
    struct macros *macros = macros_new(&(struct surroundings){ "/", environ });
    struct lines *lines = lines_of_text(text, size, "f");
    struct xp_error err;
    char *value = NULL;

    if (statements_read(macros, lines, &(struct statement_hooks){ 0 }, &err) == 0)
        value = macros_expanded(macros, "$(x)", (struct place){ 0 }, &err);
    lines_close(lines);
    macros_free(macros);
    return value ? value : g_strdup(err.text);
}

static void assert_value(const char *text, const char *expected)
{
    g_autofree char *value = outcome(text, strlen(text));

    UNIT_ASSERT_TEXT(value, expected);
}

static void assert_error(const char *text, const char *expected)
{
    g_autofree char *error = outcome(text, strlen(text));

    UNIT_ASSERT_CONTAINS(error, expected);
}

static void test_any_line_ends_and_a_byte_order_mark_are_read(void)
{
    assert_value("\xef\xbb\xbfx = a \\\r\n  b\r\n", "a b");
    assert_value("y = 1\rx = $(y)", "1");
    assert_value("y = 1\r\n\r\nbad\r\n", "f:3: 'bad' is not of the form NAME = VALUE");
}

static void test_utf16_is_refused_by_name(void)
{
    g_autofree char *error = outcome("\xff\xfex\0=\0", 6);

    UNIT_ASSERT_TEXT(error, "f:1: this is not plain text; save it as UTF-8");
}

static void test_conditionals_choose_one_branch(void)
{
    assert_value("if 0\nx = a\nelse if 1\nx = b\nelif 1\nx = c\nelse\nx = d\nendif", "b");
    assert_value("if 0\nif $INT(bad)\nnonsense\nendif\nelse\nx = e\nendif", "e");
    assert_value("x = 1\nif true\n", "f:2: this if has no endif");
    assert_value("if 1\nelse\nelif 1\nendif", "f:3: this elif comes after an else");
}

static void test_a_loop_of_macros_is_an_error(void)
{
    assert_error("x = $(y)\ny = $(z)\nz = $(x)", "f:3: $(x) is defined in terms of itself");
}

static void test_macros_that_multiply_are_stopped(void)
{
    g_autoptr(GString) large = g_string_new("x = $INT(1,%0999d)\n");
    g_autoptr(GString) slow = g_string_new("x =\n");
    g_autoptr(GString) deep = g_string_new("x = 1\n");

    for (int i = 0; i < 60; i++) {
        g_string_append(large, "x = $(x)$(x)\n");
        g_string_append(slow, "x = $(x)$(x)\n");
    }
    for (int i = 0; i <= MACROS_MAX_DEPTH; i++)
        g_string_append(deep, "x = $(x)\n");
    assert_error(large->str, "macros expand to more than 4 MiB");
    assert_error(slow->str, "takes too many steps");
    assert_error(deep->str, "nested more than 1000 deep");
}

static void test_an_endless_line_is_refused(void)
{
    g_autofree char *line = g_strnfill(LINES_MAX_BYTES + 1, 'x');

    assert_value(line, "f:1: the line is longer than 4 MiB");
}

static void test_a_format_cannot_reach_past_its_one_value(void)
{
    assert_error("x = $INT(1,%n)", "needs a format like %d");
    assert_error("x = $INT(1,%d%d)", "needs a format like %d");
    assert_error("x = $REAL(1,%*f)", "needs a format like");
    assert_error("x = $INT(1,%99999d)", "needs a format like %d");
    assert_value("x = $INT(7,%03d%%)", "007%");
}

static void test_includes_report_their_own_failures(void)
{
    assert_error("\ninclude : /no/such", "f:2: cannot open /no/such");
    assert_error("include command : false", "'false' failed with status 1");
    assert_value("include ifexist command : /no/such\ninclude : echo x=5 |", "5");
}

UNIT_SUITE(macros)
{
    CU_ADD_TEST(suite, test_any_line_ends_and_a_byte_order_mark_are_read);
    CU_ADD_TEST(suite, test_utf16_is_refused_by_name);
    CU_ADD_TEST(suite, test_conditionals_choose_one_branch);
    CU_ADD_TEST(suite, test_a_loop_of_macros_is_an_error);
    CU_ADD_TEST(suite, test_macros_that_multiply_are_stopped);
    CU_ADD_TEST(suite, test_an_endless_line_is_refused);
    CU_ADD_TEST(suite, test_a_format_cannot_reach_past_its_one_value);
    CU_ADD_TEST(suite, test_includes_report_their_own_failures);
}
