#include "unit/flow/texts.h"
#include "unit/unit.h"

/* These follow a test's text, so that its places stay simple. */
#define FIT "\nactivity fit(data, depth = 3) from \"fit.sub\""
#define ADD "\nprocess add(shared total, n) { total += n }"
#define DAG "\nactivity d() from \"d.DAG\""

/* Variables */

static void assert_variable(const struct flow_statement *home, int slot, const char *name)
{
    const struct flow_variable *variable;

    UNIT_REQUIRE(slot < (int)home->variables->len);
    variable = home->variables->pdata[slot];
    UNIT_ASSERT_TEXT(variable->name, name);
    CU_ASSERT(variable->home == home && variable->slot == slot);
}

static const struct flow_variable *first_used(const struct flow_expr *expr)
{
    UNIT_REQUIRE(expr->uses->len > 0);
    return g_array_index(expr->uses, struct flow_use, 0).variable;
}

static void test_each_variable_has_its_home_and_slot(void)
{
    const struct flow_program *program =
        texts_read("var a = p\n"
                   "for i in a { var b }\n"
                   "try {} catch e if e.Code {} catch other { var e = other }\n"
                   "param p = 1\n"
                   "process q(x, shared y) { var z }\n"
                   "activity w(m, n) retry n from \"w\"");
    const struct flow_process *process = program->processes->pdata[0];
    const struct flow_activity *activity = program->activities->pdata[0];
    const struct flow_statement *try = texts_find(program->top, "2");

    assert_variable(program->top, 0, "p");
    assert_variable(program->top, 1, "a");
    assert_variable(texts_find(program->top, "10"), 0, "i");
    assert_variable(texts_find(program->top, "10"), 1, "b");
    assert_variable(process->body, 1, "y");
    assert_variable(process->body, 2, "z");
    CU_ASSERT_EQUAL(try->variables->len, 1);
    CU_ASSERT_PTR_EQUAL(first_used(texts_find(try, "1")->cases->pdata[0])->home, try);
    CU_ASSERT_PTR_EQUAL(first_used(texts_find(try, "20")->value)->home, try);
    CU_ASSERT_PTR_NULL(first_used(activity->options[FLOW_RETRY])->home);
    CU_ASSERT_EQUAL(first_used(activity->options[FLOW_RETRY])->slot, 1);
}

static void test_a_variable_is_known_from_its_declaration_to_the_end_of_its_body(void)
{
    ASSERT_REFUSED("var count\nprint 1 + cuont",
                   "f:2:11: there is no variable 'cuont' (did you mean count?)");
    ASSERT_REFUSED("a = 1", "f:1:1: there is no variable 'a'");
    ASSERT_REFUSED("var a = a", "f:1:9: there is no variable 'a'");
    ASSERT_REFUSED("parfor i in {1} join when i {}", "f:1:27: there is no variable 'i'");
    ASSERT_REFUSED("if 1 { var a }\nprint a",
                   "f:2:7: there is no variable 'a' here; that of line 1 ends with its body");
    ASSERT_REFUSED("try {} catch e {} finally { print e }",
                   "f:1:35: there is no variable 'e' here; that of line 1 ends with its body");
    ASSERT_REFUSED("process p() { print n }\nparam n = 1",
                   "f:1:21: a process cannot see 'n' from the top of the file; pass it as an "
                   "argument");
    ASSERT_REFUSED("var n\nactivity a() retry n from \"a\"",
                   "f:2:20: an activity cannot see 'n' from the top of the file; pass it as an "
                   "argument");
    ASSERT_ACCEPTED("block { var a }; block { var a }; var a; process a(a) {}");
}

static void test_no_name_is_declared_twice_or_hides_another(void)
{
    ASSERT_REFUSED("var a\nshared A", "f:2:8: 'A' is already declared, at line 1");
    ASSERT_REFUSED("var a\nblock { var a }", "f:2:13: 'a' is already declared, at line 1");
    ASSERT_REFUSED("param a = 1\nfor a in {} {}", "f:2:5: 'a' is already declared, at line 1");
    ASSERT_REFUSED("var e\ntry {} catch e {}", "f:2:14: 'e' is already declared, at line 1");
    ASSERT_REFUSED("process p(a) {\n var a }", "f:2:6: 'a' is already declared, at line 1");
    ASSERT_REFUSED("process p(a, A) {}", "f:1:14: 'p' has two parameters called 'A'");
    ASSERT_REFUSED("process Fit() {}" FIT, "f:2:10: 'fit' is already declared, at line 1");
    ASSERT_REFUSED("catalogue c { on 1 from \"a\" }\ncatalogue c {}",
                   "f:2:11: 'c' is already declared, at line 1");
}

static void test_some_names_cannot_be_changed(void)
{
    ASSERT_REFUSED("param p = 1; p += 1", "f:1:14: 'p' is a param, which cannot be changed");
    ASSERT_REFUSED("for i in {} { i = 1 }",
                   "f:1:15: 'i' is a loop's item, which cannot be changed");
    ASSERT_REFUSED("try {} catch e { e.Code = 1 }",
                   "f:1:18: 'e' is a caught exception, which cannot be changed");
    ASSERT_ACCEPTED("process p(a) { a += 1 }");
}

static void test_a_default_is_constant(void)
{
    ASSERT_REFUSED("param a = 1; param b = 2 * a",
                   "f:1:28: a default must be constant, and a is a name");
    ASSERT_REFUSED("param a = north", "f:1:11: a default must be constant, and north is a name");
    ASSERT_REFUSED("process p(a = 1 / 0) {}",
                   "f:1:15: a default needs a value, but 1 / 0 gives error");
    ASSERT_ACCEPTED("param a = [b = -1; c = {b}]; param d = undefined; param e = real(\"NaN\")");
}

/* Calls */

static void test_arguments_are_put_in_the_order_of_the_parameters(void)
{
    const struct flow_program *program = texts_read("run fit(DEPTH = 1, data = 2); run fit(4)" FIT);
    const struct flow_call *named = texts_find(program->top, "0")->call;
    const struct flow_call *short_one = texts_find(program->top, "1")->call;

    CU_ASSERT(named->activity == program->activities->pdata[0] && !named->process);
    UNIT_ASSERT_TEXT(((struct flow_expr *)named->arguments->pdata[0])->text, "2");
    UNIT_ASSERT_TEXT(((struct flow_expr *)named->arguments->pdata[1])->text, "1");
    UNIT_ASSERT_TEXT(((struct flow_expr *)short_one->arguments->pdata[1])->text, "3");
}

static void test_wrong_calls_are_refused(void)
{
    ASSERT_REFUSED("run fitt(1)" FIT,
                   "f:1:5: there is no activity or process 'fitt' (did you mean fit?)");
    ASSERT_REFUSED("run fit()" FIT, "f:1:5: 'fit' needs an argument for 'data'");
    ASSERT_REFUSED("run fit(1, 2, 3)" FIT,
                   "f:1:15: 'fit' has 2 parameters, but is given 3 arguments");
    ASSERT_REFUSED("run fit(1, dept = 2)" FIT,
                   "f:1:12: 'fit' has no parameter 'dept' (did you mean depth?)");
    ASSERT_REFUSED("run fit(1, data = 2)" FIT, "f:1:12: 'data' is given twice");
    ASSERT_REFUSED("run fit(data = 1, 2)" FIT,
                   "f:1:19: an argument needs a name after one that has a name");
    ASSERT_REFUSED("shared s; run add(s, 1) retry 1" ADD,
                   "f:1:25: 'add' is a process, and only an activity takes 'retry'");
}

static void test_a_shared_parameter_takes_a_shared_variable(void)
{
    ASSERT_ACCEPTED("process p(shared s) { run add(n = 1, total = s) }" ADD);
    ASSERT_REFUSED("var v; run add(v, 1)" ADD,
                   "f:1:16: the parameter 'total' is shared, so it needs a shared variable");
    ASSERT_REFUSED("shared s; run add(s.a, 1)" ADD,
                   "f:1:19: the parameter 'total' is shared, so it needs a shared variable");
    ASSERT_REFUSED("run add(1, 1)" ADD,
                   "f:1:9: the parameter 'total' is shared, so it needs a shared variable");
    ASSERT_REFUSED("process p(shared s = 1) {}",
                   "f:1:22: a shared parameter cannot have a default");
    ASSERT_REFUSED("activity a(shared s) from \"a\"",
                   "f:1:19: only a process can have a shared parameter; a job gives values back "
                   "with xjob set");
}

static void test_wrong_catalogues_are_refused(void)
{
    ASSERT_REFUSED("activity a() kind srot\ncatalogue sort { on 1 from \"a\" }",
                   "f:1:19: there is no catalogue 'srot' (did you mean sort?)");
    ASSERT_REFUSED("run c()\ncatalogue c { on 1 from \"a\" }",
                   "f:1:5: 'c' is a catalogue; run an activity that is of that kind");
    ASSERT_REFUSED("catalogue c {}", "f:1:11: a catalogue needs at least one entry");
    ASSERT_REFUSED("catalogue c { otherwise from \"a\"\n on 1 from \"b\" }",
                   "f:2:12: no machine can get this entry, since 'otherwise' comes first");
    ASSERT_REFUSED("catalogue c { on 1 from \"a.dag\" }",
                   "f:1:25: an entry of a catalogue cannot be a DAG");
}

static void test_a_dag_takes_only_some_options(void)
{
    ASSERT_ACCEPTED("run d() retry 1 priority 2 estimate 3" DAG);
    ASSERT_REFUSED("run d() replicas 2" DAG, "f:1:9: 'd' is a DAG, which cannot take 'replicas'");
    ASSERT_ACCEPTED("activity d() requires Gpus from \"d.dag\"");
}

/* Controllers */

static void test_incomplete_controllers_are_refused(void)
{
    ASSERT_REFUSED("parwhile true join any {}",
                   "f:1:1: a parwhile needs a width, as in parwhile CONDITION width 10");
    ASSERT_REFUSED("process p() { try {} }", "f:1:15: a try needs a catch or a finally");
    ASSERT_REFUSED("par { var a = 1 }", "f:1:7: each statement of a par is a branch, so nothing "
                                        "could use 'a'; declare it before the par, or in a block");
    ASSERT_REFUSED("try {} catch {}\ncatch if 1 {} finally {}",
                   "f:2:1: this is never reached, since the catch of line 1 takes all");
    ASSERT_REFUSED("switch { default {}\n case 1 {} }",
                   "f:2:2: this is never reached, since the default of line 1 takes all");
}

static void test_a_jump_needs_somewhere_to_go(void)
{
    ASSERT_REFUSED("if 1 { break }", "f:1:8: 'break' stands outside any loop");
    ASSERT_REFUSED("while 1 { run p() }\nprocess p() { continue }",
                   "f:2:15: 'continue' stands outside any loop");
    ASSERT_REFUSED("parfor i in {} { continue }",
                   "f:1:18: 'continue' cannot leave a parallel branch");
    ASSERT_REFUSED("while 1 { par { break } }", "f:1:17: 'break' cannot leave a parallel branch");
    ASSERT_REFUSED("parswitch { default { while 1 { return } } }",
                   "f:1:33: 'return' cannot leave a parallel branch");
    ASSERT_REFUSED("while 1 { try {} finally { break } }",
                   "f:1:28: 'break' cannot leave a finally block");
    ASSERT_REFUSED("try {} finally { return 1 }", "f:1:18: 'return' cannot leave a finally block");
    ASSERT_ACCEPTED("par { while 1 { break } }\n"
                    "while 1 { try { break } catch { return } finally { while 1 { continue } } }");
}

static void test_a_var_may_change_in_the_one_branch_that_names_it(void)
{
    ASSERT_ACCEPTED("var a; var b; par join when a > b { a = 1; block { b = 1; b += b } }; a = b");
    ASSERT_ACCEPTED("var a; var b; parswitch a { case a { a = 1 } case a { b = 2 } }");
    ASSERT_ACCEPTED(
        "var a; par { print a; print a }; par { a = 1; print 2 }; par { print 1; a = 2 }");
    ASSERT_ACCEPTED("parfor i in {} { var a; par { for j in {} { a += j } } }");
    ASSERT_ACCEPTED("shared s; parfor i in {} { par { s += 1; s += s } }");
}

static void test_a_var_may_not_change_where_another_branch_could_see(void)
{
    ASSERT_REFUSED("var a; par {\n a = 1\n print 1 +  a }",
                   "f:3:13: another branch changes 'a', at line 2; declare it shared");
    ASSERT_REFUSED("var a; par {\n run fit(1) retry a\n block { print a; a.b = 1 } }" FIT,
                   "f:3:19: another branch uses 'a', at line 2; declare it shared");
    ASSERT_REFUSED("var a; par {\n a = 1\n a = 2 }",
                   "f:3:2: another branch uses 'a', at line 2; declare it shared");
    ASSERT_REFUSED("var a; par {\n if a {}\n block { par { print a; print a }; a = 1 } }",
                   "f:3:36: another branch uses 'a', at line 2; declare it shared");
    ASSERT_REFUSED(
        "var a; parswitch {\n case 1 { par { a = 1 } }\n case 2 { par join when a {} } }",
        "f:3:25: another branch changes 'a', at line 2; declare it shared");
    ASSERT_REFUSED(
        "var a; parfor i in {} { par { a += 1 } }",
        "f:1:31: each branch of the parfor at line 1 would change 'a'; declare it shared");
    ASSERT_REFUSED("process p(a) { parwhile a width 1 { a = 0 } }",
                   "f:1:37: each branch of the parwhile at line 1 would change 'a'; declare it "
                   "shared");
}

static void test_constants_must_suit_their_place(void)
{
    ASSERT_REFUSED("run fit(1) retry 1 - 2" FIT,
                   "f:1:18: 'retry' needs an integer from 0 to 2147483647, not 1 - 2");
    ASSERT_REFUSED("activity a() replicas 17 from \"a\"",
                   "f:1:23: 'replicas' needs an integer from 1 to 16, not 17");
    ASSERT_REFUSED(
        "run fit(1) priority \"high\"" FIT,
        "f:1:21: 'priority' needs an integer from -2147483648 to 2147483647, not \"high\"");
    ASSERT_REFUSED("run fit(1) estimate -1h" FIT,
                   "f:1:21: 'estimate' needs a number of seconds, or a time such as 20m, not -1h");
    ASSERT_REFUSED("run fit(1) requires \"Gpus > 0\"" FIT,
                   "f:1:21: 'requires' needs a condition, not \"Gpus > 0\"");
    ASSERT_REFUSED("par width 0 {}",
                   "f:1:11: 'width' needs an integer from 1 to 2147483647, not 0");
    ASSERT_REFUSED("par width 2.5 {}",
                   "f:1:11: 'width' needs an integer from 1 to 2147483647, not 2.5");
    ASSERT_REFUSED("for i in 1..2 by 0 {}", "f:1:18: 'by' needs an integer other than 0, not 0");
    ASSERT_REFUSED("for i in 1..\"9\" {}", "f:1:13: a range needs integers, not \"9\"");
    ASSERT_REFUSED("for i in 10 {}",
                   "f:1:10: a loop needs a list, or a range such as 1 .. 10, not 10");
    ASSERT_ACCEPTED("param n = 0; parfor i in 1e6..1 by -2.0 width n {}; par width random(1) {}");
    ASSERT_ACCEPTED("run fit(1) retry 0 replicas 16 priority -5 estimate 0 requires Gpus > 0" FIT);
}

UNIT_SUITE(checks)
{
    CU_ADD_TEST(suite, test_each_variable_has_its_home_and_slot);
    CU_ADD_TEST(suite, test_a_variable_is_known_from_its_declaration_to_the_end_of_its_body);
    CU_ADD_TEST(suite, test_no_name_is_declared_twice_or_hides_another);
    CU_ADD_TEST(suite, test_some_names_cannot_be_changed);
    CU_ADD_TEST(suite, test_a_default_is_constant);
    CU_ADD_TEST(suite, test_arguments_are_put_in_the_order_of_the_parameters);
    CU_ADD_TEST(suite, test_wrong_calls_are_refused);
    CU_ADD_TEST(suite, test_a_shared_parameter_takes_a_shared_variable);
    CU_ADD_TEST(suite, test_wrong_catalogues_are_refused);
    CU_ADD_TEST(suite, test_a_dag_takes_only_some_options);
    CU_ADD_TEST(suite, test_incomplete_controllers_are_refused);
    CU_ADD_TEST(suite, test_a_jump_needs_somewhere_to_go);
    CU_ADD_TEST(suite, test_a_var_may_change_in_the_one_branch_that_names_it);
    CU_ADD_TEST(suite, test_a_var_may_not_change_where_another_branch_could_see);
    CU_ADD_TEST(suite, test_constants_must_suit_their_place);
}
