#include <string.h>

#include "unit/ads.h"
#include "unit/flow/texts.h"
#include "unit/unit.h"

#define VARIABLES "var a; var seed; var count; var root; var r; var xs\n"

static const struct flow_expr *expr_of(const char *expression)
{
    g_autofree char *text = g_strconcat(VARIABLES "print ", expression, NULL);

    return texts_find(texts_read(text)->top, "6")->value;
}

/* As the machine evaluates it. */
static const char *value_of(const struct flow_expr *expr)
{
    static GString *out;
    const struct classad *values = unit_ad("[a = 1; seed = 7; count = 100; root = 3; r = [N = 2]; "
                                           "xs = {[Size = 1], [Size = 5]}]");
    struct classad *scope = classad_new();
    struct classad_expr *value;

    for (guint i = 0; i < expr->uses->len; i++) {
        const struct flow_use *use = &g_array_index(expr->uses, struct flow_use, i);

        classad_set(scope, use->name, classad_lookup(values, use->variable->name));
    }
    value = classad_eval(expr->expr, scope, NULL);
    out = out ? g_string_truncate(out, 0) : g_string_new(NULL);
    classad_expr_print(out, value, CLASSAD_NEW);
    classad_expr_unref(value);
    classad_unref(scope);
    return out->str;
}

#define ASSERT_VALUE(expression, value) UNIT_ASSERT_TEXT(value_of(expr_of(expression)), value)

/* Its text, with each use in angle brackets. */
static const char *uses_of(const struct flow_expr *expr)
{
    static GString *out;

    out = out ? g_string_assign(out, expr->text) : g_string_new(expr->text);
    for (guint i = expr->uses->len; i-- > 0;) {
        const struct flow_use *use = &g_array_index(expr->uses, struct flow_use, i);

        g_string_insert_c(out, (gssize)(use->offset + use->length), '>');
        g_string_insert_c(out, (gssize)use->offset, '<');
    }
    return out->str;
}

static void test_expressions_mean_what_they_do_in_classads(void)
{
    ASSERT_VALUE("1 + 2 * SEED -a", "14");
    ASSERT_VALUE("-9223372036854775808 < .5e1 && !(a isnt 1)", "true");
    ASSERT_VALUE("a > 1 ? 2 : r.M ? : xs[1].Size", "5");
    ASSERT_VALUE("strcat(\"a#b\" \"//\\\"\", 'seed')", "\"a#b//\\\"7\"");
    ASSERT_VALUE("CurrentTime > 0 && ServerTime > 0", "true");
}

static void test_members_and_functions_are_no_uses(void)
{
    UNIT_ASSERT_TEXT(uses_of(expr_of("r.a + # seed\n\tsize(xs[A].count)  + \"a\"")),
                     "<r>.a + size(<xs>[<A>].count) + \"a\"");
    UNIT_ASSERT_TEXT(uses_of(expr_of("[seed = seed; b = seed + a]")),
                     "[seed = <seed>; b = seed + <a>]");
}

static void test_a_member_is_its_siblings_but_not_its_own(void)
{
    ASSERT_VALUE("[seed = seed + 1].seed", "8");
    ASSERT_VALUE("[b = seed; seed = 2].b", "2");
    ASSERT_VALUE("[b = [c = d]; d = 4].b.c", "4");
    ASSERT_VALUE("[seed = [seed = seed; b = seed + 1]].seed.b", "8");
    ASSERT_VALUE("[seed = 1; b = [seed = seed]].b.seed", "7");
    ASSERT_VALUE("[b = [seed = 1]; c = seed].c", "7");
    ASSERT_VALUE("[b = 1; c = [b = 2; d = parent.b + my.b]].c.d", "3");
    ASSERT_REFUSED("print [b = b]", "f:1:12: there is no variable 'b'");
    ASSERT_REFUSED("print [b = 1].b + b", "f:1:19: there is no variable 'b'");
    ASSERT_REFUSED("print [b = 1; B = 2]", "f:1:15: 'B' is already declared, at line 1");
}

static void test_variables_are_found_only_where_they_are_named(void)
{
    ASSERT_VALUE("count + (r.Count ?: 0)", "100");
    ASSERT_VALUE("[b = root].b", "3");
    ASSERT_VALUE("a + (eval(\"a\") ?: 5)", "6");
    ASSERT_REFUSED("var a; print MY.a", "f:1:14: there is no variable 'MY'");
}

static void test_a_function_may_look_names_up_in_its_records(void)
{
    ASSERT_VALUE("countMatches(Size > root, xs)", "1");
    ASSERT_REFUSED("print countMatches(Size, ys)", "f:1:26: there is no variable 'ys'");
}

static void test_requires_leaves_other_names_to_the_match(void)
{
    const struct flow_program *program =
        texts_read("activity w(need) requires Memory >= need && # MB\n TARGET.need from \"w\"\n"
                   "var cpus; run w(1) requires Cpus > MY.cpus + Disk");
    const struct flow_activity *activity = program->activities->pdata[0];

    UNIT_ASSERT_TEXT(uses_of(activity->options[FLOW_REQUIRES]), "Memory >= <need> && TARGET.need");
    UNIT_ASSERT_TEXT(uses_of(texts_find(program->top, "1")->call->options[FLOW_REQUIRES]),
                     "<Cpus> > MY.cpus + Disk");
    ASSERT_REFUSED("activity w(target) requires TARGET.Cpus from \"w\"",
                   "f:1:29: 'TARGET' could be the variable or a side of the match; give the "
                   "variable another name");
}

static void test_a_match_cannot_mistake_a_variable_for_the_machines_attribute(void)
{
    ASSERT_REFUSED("activity w(memory) requires Memory >= memory * 2 from \"w\"",
                   "f:1:29: this compares the variable 'Memory' with itself, since names ignore "
                   "case; write TARGET.Memory for the machine's");
    UNIT_ASSERT_CONTAINS(texts_verdict("activity w(arch) requires Big && Arch IS arch from \"w\""),
                         "with itself");
    ASSERT_ACCEPTED(
        "activity w(cpus) requires TARGET.Cpus - cpus >= cpus && TARGET.Cpus > cpus from \"w\"");
    ASSERT_REFUSED("param need = 1\nactivity w() requires Memory > need from \"w\"",
                   "f:2:32: an activity cannot see 'need' from the top of the file; write "
                   "'requires' where it is seen, or TARGET.need for the machine's");
    UNIT_ASSERT_CONTAINS(texts_verdict("var n\ncatalogue c { on Cpus > n from \"w\" }"),
                         "a catalogue cannot see 'n'");
    UNIT_ASSERT_CONTAINS(
        texts_verdict("var n\nprocess p() { run w() requires Cpus > n }\nactivity w() from \"w\""),
        "a process cannot see 'n'");
    ASSERT_ACCEPTED("var target; var cpus\nactivity w() requires TARGET.Cpus > 1 from \"w\"");
}

static void test_only_an_estimate_has_units(void)
{
    const struct flow_activity *activity =
        texts_read("activity w(seed) estimate 1D + 2h + seed*3m + 4s from \"w\"")
            ->activities->pdata[0];

    UNIT_ASSERT_TEXT(value_of(activity->options[FLOW_ESTIMATE]), "94864");
    ASSERT_REFUSED("print 1 + 5m", "f:1:11: a number takes a unit only in an estimate");
    ASSERT_REFUSED("run w() estimate 5min",
                   "f:1:18: a number takes no unit, except s, m, h or d in an estimate");
}

static void test_what_classads_refuse_has_its_own_place(void)
{
    ASSERT_REFUSED("var abc\nprint abc + # c\n  abc + 007",
                   "f:3:9: an integer cannot start with 0");
    ASSERT_REFUSED("print {1, 99999999999999999999}",
                   "f:1:11: the integer does not fit in 64 bits");
    ASSERT_REFUSED("print 1 + \"\\0\"", "f:1:11: a string cannot hold the character \\0");
    ASSERT_REFUSED("print 1 ?: !2",
                   "f:1:12: ?: binds most tightly and needs parentheses around the operand");
    ASSERT_REFUSED("print 1. + 2", "f:1:7: a decimal point needs a digit after it");
}

static void test_functions_must_exist_and_take_their_arguments(void)
{
    ASSERT_REFUSED("print 1 + strcta(1)",
                   "f:1:11: there is no function strcta() (did you mean strcat?)");
    ASSERT_REFUSED("print size(size(1, 2))", "f:1:12: size() does not take 2 arguments");
    ASSERT_REFUSED("catalogue c { on nope() from \"a\" }", "f:1:18: there is no function nope()");
    ASSERT_REFUSED("process p() {}\nvar a = p()",
                   "f:2:9: 'p' is a process, not a function; call it "
                   "as in var result = run p(...)");
}

UNIT_SUITE(expressions)
{
    CU_ADD_TEST(suite, test_expressions_mean_what_they_do_in_classads);
    CU_ADD_TEST(suite, test_members_and_functions_are_no_uses);
    CU_ADD_TEST(suite, test_a_member_is_its_siblings_but_not_its_own);
    CU_ADD_TEST(suite, test_variables_are_found_only_where_they_are_named);
    CU_ADD_TEST(suite, test_a_function_may_look_names_up_in_its_records);
    CU_ADD_TEST(suite, test_requires_leaves_other_names_to_the_match);
    CU_ADD_TEST(suite, test_a_match_cannot_mistake_a_variable_for_the_machines_attribute);
    CU_ADD_TEST(suite, test_only_an_estimate_has_units);
    CU_ADD_TEST(suite, test_what_classads_refuse_has_its_own_place);
    CU_ADD_TEST(suite, test_functions_must_exist_and_take_their_arguments);
}
