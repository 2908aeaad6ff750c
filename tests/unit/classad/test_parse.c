#include <errno.h>
#include <stdlib.h>

#include "unit/classad/helpers.h"

struct example {
    const char *text;
    const char *outcome;
};

static void test_errors_name_the_cause_and_the_place(void)
{
    static const struct example examples[] = {
        { "", "the expression is empty" },
        { "Memory >", "a value is missing after '>' at column 8" },
        { "(a && b", "')' is missing after 'b' at column 7" },
        { "a ? b", "':' is missing after 'b' at column 5" },
        { "Arch = \"x\"", "unexpected '=' at column 6; write == to compare" },
        { "a AND b", "unexpected 'AND' at column 3; write &&" },
        { "Memory > 4GB", "unexpected 'GB' at column 11; numbers take no units" },
        { "\"\xc3\xa9\" == \"open", "unclosed string at column 8" },
        { "a == \xe2\x80\x9cx\xe2\x80\x9d",
          "a curly quote stands where a plain \" belongs at column 6" },
        { "1 +\n 017", "line 2: an integer cannot start with 0 at column 2" },
        { "9223372036854775808", "the integer does not fit in 64 bits at column 1" },
        { "4; Disk = 5", "unexpected ';' at column 2" },
        { "1 \"a\nb\"", "unexpected '\"a b\"' at column 3" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        UNIT_ASSERT_TEXT(reprinted(examples[i].text, CLASSAD_NEW, CLASSAD_NEW),
                         examples[i].outcome);
        UNIT_ASSERT_TEXT(reprinted(examples[i].text, CLASSAD_OLD, CLASSAD_NEW),
                         examples[i].outcome);
    }
}

static int stray_errno;

/* Stands in for GLib's, whose first call leaves EAGAIN if it meets another thread at a lock. */
gint64 g_ascii_strtoll(const gchar *nptr, gchar **endptr, guint base)
{
    if (stray_errno)
        errno = stray_errno;
    return strtoll(nptr, endptr, (int)base);
}

static void test_an_integer_is_read_whatever_a_success_leaves_in_errno(void)
{
    stray_errno = EAGAIN;
    UNIT_ASSERT_TEXT(reprinted("12", CLASSAD_NEW, CLASSAD_NEW), "12");
    stray_errno = 0;
}

static void test_old_strings_keep_their_backslashes(void)
{
    UNIT_ASSERT_TEXT(reprinted("f(\"\\d\", \"a\\\"b\")", CLASSAD_OLD, CLASSAD_NEW),
                     "f(\"\\\\d\",\"a\\\"b\")");
    UNIT_ASSERT_TEXT(reprinted("\"C:\\\"", CLASSAD_OLD, CLASSAD_NEW), "\"C:\\\\\"");
}

static void assert_file_gives(const struct example *example)
{
    struct xp_error err;
    g_autoptr(GPtrArray) ads = classad_parse_all(example->text, "f", &err);
    g_autoptr(GString) all = g_string_new(ads ? "" : err.text);

    for (guint i = 0; ads && i < ads->len; i++)
        classad_print(all, ads->pdata[i], CLASSAD_NEW);
    UNIT_ASSERT_TEXT(all->str, example->outcome);
}

static void test_a_file_of_ads_may_have_any_syntax(void)
{
    static const char two[] = "[ a = 1 ][ b = \"x\" ]";
    static const struct example examples[] = {
        { "a = 1\n\nb = \"x\"\n", two },
        { "\xef\xbb\xbf\r\n# note\r\n a=1 \r\n \r\n\r\nb = \"x\"", two },
        { "-- Schedd: host\na = 1\n*** Offset = 0\nb = \"x\"\n*** Offset = 9\n", two },
        { "// note\n[a = 1]\n[\r\n b = \"x\";\r\n]", two },
        { "{\n[a = 1],\n[b = \"x\"]\n}\n", two },
        { "[\n{\"a\": 1},\n{\"b\": \"\\/Expr(\\\"x\\\")\\/\"}\n]\n", two },
        { "\xef\xbb\xbf{\"a\": 1}\r\n{\"b\": \"x\"}", two },
        { "[ ]", "[ ]" },
        { "[]\n", "" },
        { " \n", "" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
        assert_file_gives(&examples[i]);
}

static void test_a_no_break_space_is_a_blank_outside_strings(void)
{
    assert_file_gives(&(struct example){ "a =\u00a0b\u00a0* 2\nc = \"\u00a0\"\n",
                                         "[ a = b * 2; c = \"\u00a0\" ]" });
}

static void test_errors_in_a_file_give_its_line(void)
{
    static const struct example examples[] = {
        { "a = 1\n\nb = \"x\n", "f:3: unclosed string at column 5" },
        { "a = 1\nb 2\n", "f:2: this line is not of the form NAME = VALUE" },
        { "Memory >= 4\n", "f:1: this line is not of the form NAME = VALUE" },
        { "a\u00a0= 4", "f:1: a name that is not plain ASCII needs single quotes at column 1" },
        { "a = \"C:\\\" \n",
          "f:1: unclosed string (\\\" closes one only at the very end of a line) at column 5" },
        { "a = \033[1m", "f:1: unexpected control character at column 5" },
        { " = 4\n", "f:1: this line is not of the form NAME = VALUE" },
        { "a = 1\nb =\r\n", "f:2: a value is missing after '=' at column 3" },
        { "a = 2021-03-04", "f:1: an integer cannot start with 0 at column 10" },
        { "[a = 1]\n[b = 2\n c = 3]", "f:3: unexpected 'c' at column 2" },
        { "[a = 1\n\n", "f:1: ']' is missing after '1' at column 6" },
        { "{\"a\": 1}\n{\"b\":\n}", "f:3: bad JSON: unexpected token near '}'" },
        { "[{\"a\": 1}, 2]", "f:1: an ad in JSON must be an object" },
        { "[{\"a\": 1},\n{\"a\": \"/Expr(1 +)/\"}]",
          "f:2: in \"a\": a value is missing after '+' at column 3" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
        assert_file_gives(&examples[i]);
}

UNIT_SUITE(parse)
{
    CU_ADD_TEST(suite, test_errors_name_the_cause_and_the_place);
    CU_ADD_TEST(suite, test_an_integer_is_read_whatever_a_success_leaves_in_errno);
    CU_ADD_TEST(suite, test_old_strings_keep_their_backslashes);
    CU_ADD_TEST(suite, test_a_file_of_ads_may_have_any_syntax);
    CU_ADD_TEST(suite, test_a_no_break_space_is_a_blank_outside_strings);
    CU_ADD_TEST(suite, test_errors_in_a_file_give_its_line);
}
