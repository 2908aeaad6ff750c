/* Texts at the limits. A pass that was quadratic or recursed without bound would not get through.
 */
#include <string.h>

#include "classad/meter.h"
#include "unit/flow/texts.h"
#include "unit/unit.h"

/* In each copy of `part`, @ is its number and ^ the next. It lasts until the next call. */
static const char *repeated(const char *before, const char *part, int count, const char *after)
{
    static GString *text;

    text = text ? g_string_assign(text, before) : g_string_new(before);
    for (int i = 0; i < count; i++) {
        for (const char *at = part; *at; at++) {
            if (*at == '@' || *at == '^')
                g_string_append_printf(text, "%x", i + (*at == '^'));
            else
                g_string_append_c(text, *at);
        }
    }
    return g_string_append(text, after)->str;
}

static const char *nested(const char *before, const char *opener, int depth, const char *core,
                          const char *closer)
{
    g_autofree char *start = g_strdup(repeated(before, opener, depth, core));

    return repeated(start, closer, depth, "");
}

static void test_statements_nest_up_to_a_limit(void)
{
    ASSERT_ACCEPTED(nested("var a\n", "par {\n", 100, "a = {1}", "}"));
    ASSERT_REFUSED(nested("", "par {\n", 101, "", "}"),
                   "f:101:5: statements are nested more than 100 levels deep");
    ASSERT_ACCEPTED(repeated("if 0 {}", " else if 1 {}", 12500, ""));
}

static void test_expressions_nest_up_to_a_limit(void)
{
    static const char *const shapes[][2] = {
        { "(", ")" }, { "!", "" }, { "{", "}" }, { "[a=", "]" }, { "1?1:", "" }, { "", ".a" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        ASSERT_ACCEPTED(nested("print ", shapes[i][0], 990, "(1)", shapes[i][1]));
        UNIT_ASSERT_CONTAINS(
            texts_verdict(nested("print ", shapes[i][0], 12500, "(1)", shapes[i][1])),
            "the expression is nested more than 1000 levels deep");
    }
}

static void test_counts_and_lengths_have_limits(void)
{
    ASSERT_ACCEPTED(repeated("var ", "a", 200, ""));
    ASSERT_REFUSED(repeated("var ", "a", 201, ""), "f:1:5: a name may have at most 200 characters");
    ASSERT_REFUSED(repeated("import \"", "a", 1001, "\""),
                   "f:1:8: a path may have at most 1,000 bytes");
    ASSERT_ACCEPTED(repeated("run p()\nprocess p(", "a@ = 1,\n", 99, "z = 1) {}"));
    ASSERT_REFUSED(repeated("process p(", "a@,\n", 100, "z) {}"),
                   "f:101:1: 'p' may have at most 100 parameters");
    ASSERT_REFUSED(repeated("catalogue c {", "on 1 from \"a\"\n", 17, "}"),
                   "f:17:11: a catalogue may have at most 16 entries");
    ASSERT_ACCEPTED(repeated("import \"x0\"", "\n=== x@\nimport \"x^\"", 98, "\n=== x62\n"));
    ASSERT_REFUSED(repeated("import \"x0\"", "\n=== x@\nimport \"x^\"", 99, ""),
                   "x62:1:8: a flow may have at most 100 files");
    ASSERT_ACCEPTED(repeated("", "\n", FLOW_MOST_TEXT, ""));
    ASSERT_REFUSED(repeated("import \"a\"\n=== a\n", "\n", FLOW_MOST_TEXT, ""),
                   "f:1:8: a flow's files may have at most 256 KiB in all");
}

static void test_a_long_chain_of_processes_is_weighed(void)
{
    const char *end = "process p2400() { run a() }\nactivity a() estimate 7 from \"a\"";

    CU_ASSERT_EQUAL(
        texts_read(repeated("run p0()\n", "process p@(){run p^()}\n", 0x2400, end))->top->work_s,
        7);
    CU_ASSERT_EQUAL(texts_read(repeated("run p0()\n", "process p@() { run p^(); run p^() }\n",
                                        0x1000, "process p1000() { run p0() }"))
                        ->top->work_s,
                    1e12);
}

static void test_many_names_are_checked(void)
{
    ASSERT_REFUSED(repeated("", "var name@\n", 12500, "print nmae30d3"),
                   "f:12501:7: there is no variable 'nmae30d3' (did you mean name30d3?)");
    ASSERT_ACCEPTED(repeated("print [", "m@ = m^;", 0x2000, "m2000 = 1]"));
    ASSERT_ACCEPTED(repeated("var a; par {", "print a;", 12500, "}"));
}

static void test_constants_get_a_bounded_amount_of_work(void)
{
    g_autofree char *costly =
        g_strdup(repeated("par width [", "m@ = m^ + m^; ", 16, "m10 = 1].m0 {}\n"));
    int64_t before = classad_work();

    ASSERT_REFUSED(repeated("", costly, 1000, "par width 0 {}"),
                   "f:1001:11: 'width' needs an integer from 1 to 2147483647, not 0");
    CU_ASSERT(classad_work() - before < 3 * CLASSAD_MAX_EVAL_STEPS);
    CU_ASSERT_FALSE(classad_ration_is_spent());
}

static void test_a_program_knows_its_memory_where_its_text_does_not_tell(void)
{
    g_autofree char *start = g_strdup(repeated("process p(", "a@ = 1, ", 99, "z = 1) {}\n"));

    CU_ASSERT(texts_read("print 1")->bytes < 16 << 10);
    CU_ASSERT(texts_read(repeated(start, "run p()\n", 1000, ""))->bytes > 100000 * sizeof(void *));
    CU_ASSERT(texts_read(repeated("print {", "[],", 1000, "1}"))->bytes > 1000 * 200);
}

UNIT_SUITE(sizes)
{
    CU_ADD_TEST(suite, test_statements_nest_up_to_a_limit);
    CU_ADD_TEST(suite, test_expressions_nest_up_to_a_limit);
    CU_ADD_TEST(suite, test_counts_and_lengths_have_limits);
    CU_ADD_TEST(suite, test_a_long_chain_of_processes_is_weighed);
    CU_ADD_TEST(suite, test_many_names_are_checked);
    CU_ADD_TEST(suite, test_constants_get_a_bounded_amount_of_work);
    CU_ADD_TEST(suite, test_a_program_knows_its_memory_where_its_text_does_not_tell);
}
