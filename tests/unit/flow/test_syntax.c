#include <string.h>

#include "flow/language/keywords.h"
#include "unit/flow/texts.h"
#include "unit/unit.h"

#define WORK "activity w(n = 0) from \"w.sub\"\n"

static void sketch(GString *out, const struct flow_statement *statement)
{
    g_string_append(out, statement->heading ? statement->heading : "");
    if (statement->kind >= FLOW_SET)
        return;
    g_string_append_c(out, '{');
    for (guint i = 0; i < statement->children->len; i++) {
        g_string_append(out, i > 0 ? "; " : "");
        sketch(out, statement->children->pdata[i]);
    }
    g_string_append_c(out, '}');
}

/* Each statement's heading, and its children in braces. */
static const char *tree_of(const char *text)
{
    static GString *out;

    out = out ? g_string_truncate(out, 0) : g_string_new(NULL);
    sketch(out, texts_read(text)->top);
    return out->str;
}

#define ASSERT_TREE(text, tree) UNIT_ASSERT_TEXT(tree_of(text), tree)

/* Running flows are stored by these positions. */
static void test_each_controller_has_its_children_in_order(void)
{
    ASSERT_TREE("", "{}");
    ASSERT_TREE("block { print 1; print 2 }", "{block{print 1; print 2}}");
    ASSERT_TREE("par width 2 { print 1; block {} }", "{par width 2{print 1; block{}}}");
    ASSERT_TREE("switch 1 { case 1, 2 { print 1 } default {} }",
                "{switch 1{case 1, 2{print 1}; default{}}}");
    ASSERT_TREE("if 1 { print 1 } else if 2 {} else { print 3 }",
                "{if 1{{print 1}; else if 2{}; else{print 3}}}");
    ASSERT_TREE("for i in 1..9 by 2 { break }", "{for i in 1..9 by 2{{break}}}");
    ASSERT_TREE("while true { continue }", "{while true{{continue}}}");
    ASSERT_TREE("try { throw \"a\" } catch e if e.Code {} catch {} finally { print 1 }",
                "{try{{throw \"a\"}; catch e if e.Code{}; catch{}; finally{print 1}}}");
    ASSERT_TREE("var a\nparam p = 1\n" WORK "a = run w(p)\nreturn",
                "{var a; a = run w(p); return}");
}

static void test_headers_fill_their_statements(void)
{
    const struct flow_statement *top =
        texts_read("parfor i in 1 .. 9 by 2 join when false width 3 {}\n"
                   "parswitch 5 join any { case 1, 2 {} }\n"
                   "  parwhile true width 4 {}\n"
                   "try {} finally {}")
            ->top;
    const struct flow_statement *loop = texts_find(top, "0");

    CU_ASSERT(loop->kind == FLOW_FOR && loop->is_parallel && loop->join == FLOW_JOIN_WHEN);
    UNIT_ASSERT_TEXT(loop->value->text, "1");
    UNIT_ASSERT_TEXT(loop->last->text, "9");
    UNIT_ASSERT_TEXT(loop->stride->text, "2");
    UNIT_ASSERT_TEXT(loop->width->text, "3");
    UNIT_ASSERT_TEXT(loop->join_condition->text, "false");
    CU_ASSERT_FALSE(texts_find(top, "00")->is_parallel);
    CU_ASSERT(texts_find(top, "1")->kind == FLOW_SWITCH && texts_find(top, "1")->is_parallel);
    CU_ASSERT_EQUAL(texts_find(top, "1")->join, FLOW_JOIN_ANY);
    UNIT_ASSERT_TEXT(texts_find(top, "1")->value->text, "5");
    CU_ASSERT_EQUAL(texts_find(top, "10")->cases->len, 2);
    CU_ASSERT(texts_find(top, "2")->kind == FLOW_WHILE && texts_find(top, "2")->is_parallel);
    CU_ASSERT(texts_find(top, "2")->place.line == 3 && texts_find(top, "2")->place.column == 3);
    CU_ASSERT(texts_find(top, "3")->has_finally);
}

static void test_assignments_have_their_member_and_update(void)
{
    const struct flow_statement *top =
        texts_read("shared r; r = 1; r.Size *= 2; r.'odd name' = 3")->top;

    CU_ASSERT(texts_find(top, "0")->target->is_shared && !texts_find(top, "0")->value);
    CU_ASSERT(!texts_find(top, "1")->update && !texts_find(top, "1")->member);
    CU_ASSERT_PTR_EQUAL(texts_find(top, "2")->target, top->variables->pdata[0]);
    CU_ASSERT_EQUAL(texts_find(top, "2")->update, '*');
    UNIT_ASSERT_TEXT(texts_find(top, "2")->member, "Size");
    UNIT_ASSERT_TEXT(texts_find(top, "3")->member, "odd name");
}

static void test_a_long_heading_is_cut_between_characters(void)
{
    g_autoptr(GString) text = g_string_new("print \"\t");
    const char *heading;

    for (int i = 0; i < 100; i++)
        g_string_append(text, "é");
    heading = texts_find(texts_read(g_string_append_c(text, '"')->str)->top, "0")->heading;
    CU_ASSERT(g_str_has_prefix(heading, "print \" éé") && g_str_has_suffix(heading, "éé..."));
    CU_ASSERT(strlen(heading) <= 80);
}

static void test_lines_go_on_where_a_statement_cannot_end(void)
{
    ASSERT_TREE("var a =\n 1 + # one\n\n 2 // two\nprint a", "{var a = 1 + 2; print a}");
    ASSERT_TREE("print {1\n, [a = 1;\n b = (2\n)]\n}", "{print {1 , [a = 1; b = (2 )] }}");
    ASSERT_TREE("print 1 /* a\nb */ + 2", "{print 1 + 2}");
    ASSERT_TREE("if 1\n{\n}\n# why\nelse\n{\n}", "{if 1{{}; else{}}}");
    ASSERT_TREE("try {}\ncatch {}\n\nfinally {}", "{try{{}; catch{}; finally{}}}");
    ASSERT_TREE("parfor i in 1 ..\n 9\n by 2\n width 2\n join any\n{}",
                "{parfor i in 1 .. 9 by 2 width 2 join any{{}}}");
    ASSERT_TREE("activity a()\n retry 1\n from \"a\"\n priority 1\nrun a()\n estimate .5",
                "{run a() estimate .5}");
    ASSERT_TREE("switch\n{\n case 1,\n 2\n {}\n}", "{switch{case 1, 2{}}}");
}

static void test_a_line_that_assigns_is_a_statement_of_its_own(void)
{
    ASSERT_TREE(WORK "var retry; run w()\nretry += 1", "{var retry; run w(); retry += 1}");
    ASSERT_TREE("var else; if 1 {}\nelse.a = 1", "{var else; if 1{{}}; else.a = 1}");
    ASSERT_REFUSED("return\n{1}", "f:2:1: expected a statement, but found '{'");
}

static void test_every_keyword_can_be_a_name(void)
{
    static const char program[] = "activity @(@ = 1) retry @ requires @ > 1 kind @\n"
                                  "catalogue @ { on TARGET.@ from \"a\" }\n"
                                  "process p(shared @) { @ = @; return @ }\n"
                                  "process q() { for @ in {1} { print @ } }\n"
                                  "process r(shared x, @) { return run @(@ = @) priority @ }\n"
                                  "shared @ = [@ = 1]\n"
                                  "@ += @.@\n"
                                  "@.@ = run @(@) retry @ estimate @\n"
                                  "run p(@)\n"
                                  "parfor i in @ .. @ by @ width @ join when @ { throw @ }\n"
                                  "parswitch @ { case @, @ {} }\n"
                                  "switch @ {}\n"
                                  "if @ {} else if @ is @ {}\n"
                                  "@ = @ isnt @ ? @ : {@}\n"
                                  "try {} catch if @ {}\n";

    for (const struct fl_keyword *row = fl_keywords; row->word; row++) {
        g_autoptr(GString) text = g_string_new(program);

        g_string_replace(text, "@", row->word, 0);
        ASSERT_ACCEPTED(text->str);
    }
    ASSERT_ACCEPTED("var join = {1}; parswitch join(\",\", join) join all {}");
    ASSERT_TREE("var width; parswitch width width {}", "{var width; parswitch width width{}}");
    CU_ASSERT_PTR_NULL(texts_find(texts_read("parswitch width (2) {}")->top, "0")->value);
}

static void test_words_ignore_case(void)
{
    ASSERT_ACCEPTED("ACTIVITY Fit(X) RETRY x FROM \"a\"\nVar Ab = RUN fit(x = TRUE)\n"
                    "ParFor I In aB Width 2 JOIN Any { Print i }");
}

static void test_the_words_of_classads_stay_reserved(void)
{
    ASSERT_REFUSED("var error = 1",
                   "f:1:5: 'error' is a reserved word of ClassAds; choose another name");
    ASSERT_REFUSED("try {} catch Error {}",
                   "f:1:14: 'Error' is a reserved word of ClassAds; choose another name");
    ASSERT_REFUSED("process p(is) {}",
                   "f:1:11: 'is' is a reserved word of ClassAds; choose another name");
    ASSERT_REFUSED("var r; print r.error", "f:1:16: 'error' is a reserved word of ClassAds; as a "
                                           "member's name it needs single quotes");
    ASSERT_ACCEPTED("var r = ['error' = 1]; print r.'error'");
}

static void test_a_description_keeps_its_lines(void)
{
    const struct flow_program *program = texts_read("\nactivity a() { # why\n"
                                                    "  x = \"it's {\n"
                                                    "  } y\n"
                                                    "\n"
                                                    " }  # end\n"
                                                    "activity b()\n{\n}");
    const struct flow_activity *a = program->activities->pdata[0];
    const struct flow_activity *b = program->activities->pdata[1];
    const struct flow_description *description = (void *)a->descriptions->data;

    CU_ASSERT(description->form == FLOW_IN_PLACE && description->place.line == 2);
    UNIT_ASSERT_TEXT(description->source, "  x = \"it's {\n  } y\n\n");
    CU_ASSERT_EQUAL(b->place.line, 7);
    UNIT_ASSERT_TEXT(g_array_index(b->descriptions, struct flow_description, 0).source, "");
    ASSERT_REFUSED("activity a() { x = 1 }",
                   "f:1:14: a description begins on the line after its '{'");
    ASSERT_REFUSED(
        "activity a() {\n x = 1 }\nrun a()",
        "f:1:14: this description is never closed; it ends at a line that holds only '}'");
}

static void test_a_catalogue_gives_its_entries_to_its_activities(void)
{
    const struct flow_activity *activity = texts_read("var cpus\n"
                                                      "activity sort(Arch) kind SORT\n"
                                                      "catalogue Sort {\n"
                                                      "  on Gpus > 0 && # new ones\n"
                                                      "     member(Arch, {\"a\"}) {\n"
                                                      "    x = 1\n"
                                                      "  } on A == \"\t\" from \"b.sub\"\n"
                                                      "  otherwise {\n"
                                                      "  }\n"
                                                      "}")
                                               ->activities->pdata[0];
    const struct flow_description *entries = (void *)activity->descriptions->data;

    UNIT_ASSERT_TEXT(activity->kind, "Sort");
    UNIT_REQUIRE(activity->descriptions->len == 3);
    UNIT_ASSERT_TEXT(entries[0].condition, "Gpus > 0 && member(Arch, {\"a\"})");
    UNIT_ASSERT_TEXT(entries[0].source, "    x = 1\n");
    UNIT_ASSERT_TEXT(entries[1].condition, "A == \"\\t\"");
    CU_ASSERT_EQUAL(entries[1].form, FLOW_SUBMIT_FILE);
    CU_ASSERT_PTR_NULL(entries[2].condition);
}

static void test_a_syntax_error_says_what_was_expected(void)
{
    ASSERT_REFUSED("var", "f:1:4: expected a name, but the file ends");
    ASSERT_REFUSED("print # what\nprint 1", "f:1:6: expected a value, but the line ends");
    ASSERT_REFUSED("print \"é\" 2", "f:1:11: expected the end of the line, but found '2'");
    ASSERT_REFUSED("var a 1", "f:1:7: expected '=' or the end of the line, but found '1'");
    ASSERT_REFUSED("var a = run", "f:1:9: there is no variable 'run'");
    ASSERT_REFUSED("run a\n", "f:1:6: expected '(', but the file ends");
    ASSERT_REFUSED("import a",
                   "f:1:8: expected a string, but found 'a'; a path stands in double quotes");
    ASSERT_REFUSED("print 1 ? 2", "f:1:12: expected ':', but the file ends");
    ASSERT_REFUSED("print (1]", "f:1:9: expected ')', but found ']'");
    ASSERT_REFUSED("}", "f:1:1: expected a statement, but found '}'");
    ASSERT_REFUSED("par join {}", "f:1:10: expected 'all', 'any' or 'when', but found '{'");
    ASSERT_REFUSED("switch { print 1 }",
                   "f:1:10: expected 'case', 'default' or '}', but found 'print'");
    ASSERT_REFUSED(
        "activity a()\nrun a()",
        "f:1:13: expected an option, 'from', 'kind' or a description, but the line ends");
    ASSERT_REFUSED("a\u200b = 1", "f:1:2: expected '=', but found the invisible character U+200B");
    ASSERT_REFUSED("print \xe9", "f:1:7: expected a value, but found a byte that is not UTF-8");
    ASSERT_REFUSED("par width 1 width 2 {}", "f:1:13: 'width' is given twice");
    ASSERT_REFUSED("par join all join any {}", "f:1:14: 'join' is given twice");
    ASSERT_REFUSED("run a() retry 1 RETRY 2", "f:1:17: 'retry' is given twice");
}

static void test_common_slips_get_advice(void)
{
    ASSERT_REFUSED("if 1 = 2 {}", "f:1:6: expected '{', but found '='; write == to compare");
    ASSERT_REFUSED("for i in 1 to 3 {}",
                   "f:1:12: expected '..' or '{', but found 'to'; write a range as 1 .. 10");
    ASSERT_REFUSED("parfor i in 1..3 widht 2 {}", "f:1:18: expected 'by', 'width', 'join' or '{', "
                                                  "but found 'widht' (did you mean width?)");
    ASSERT_REFUSED("whlie 1 {}", "f:1:1: there is no statement 'whlie' (did you mean while?)");
    ASSERT_REFUSED("catalog a {}",
                   "f:1:1: there is no statement 'catalog' (did you mean catalogue?)");
    ASSERT_REFUSED("fit(1)", "f:1:1: a call begins with 'run', as in run fit(...)");
    UNIT_ASSERT_CONTAINS(texts_verdict("while 1 width 2 {}"), "parwhile take a width");
    UNIT_ASSERT_CONTAINS(texts_verdict("print 1 + run a()"), "a call must be a whole statement");
    UNIT_ASSERT_CONTAINS(texts_verdict("var r = run a().N"), "a call must be a whole statement");
    UNIT_ASSERT_CONTAINS(texts_verdict("xs[0] = 1"), "only a variable or one of its members");
    UNIT_ASSERT_CONTAINS(texts_verdict("i++"), "write += 1");
    ASSERT_REFUSED("print 'hello'", "f:1:7: a string stands in double quotes");
    UNIT_ASSERT_CONTAINS(texts_verdict("print [1, 2]"), "a list is written {1, 2}");
    UNIT_ASSERT_CONTAINS(texts_verdict("print 1\n + 2"), "the operator stands at its end");
    UNIT_ASSERT_CONTAINS(texts_verdict("print(\"n is\", 1)"), "such as strcat(a, b)");
    UNIT_ASSERT_CONTAINS(texts_verdict("if true:\n print 1"), "a body stands in { }");
    UNIT_ASSERT_CONTAINS(texts_verdict("print {a: 1}"), "a record is written [a = 1; b = 2]");
    UNIT_ASSERT_CONTAINS(texts_verdict("for i = 1 to 3 {}"), "write for NAME in 1 .. 10");
    UNIT_ASSERT_CONTAINS(texts_verdict("for (i in 1..3) {}"), "has no parentheses");
    UNIT_ASSERT_CONTAINS(texts_verdict("run a() retries 3"), "write 'retry'");
    UNIT_ASSERT_CONTAINS(texts_verdict("run a() retry=3"), "an option takes no =");
    UNIT_ASSERT_CONTAINS(texts_verdict("par width=3 {}"), "as in width 10");
    UNIT_ASSERT_CONTAINS(texts_verdict("print 2 ** 3"), "pow(x, y)");
    ASSERT_REFUSED("print ABS(1)", "f:1:7: there is no function ABS(); write max({x, -x})");
}

static void test_what_is_not_closed_is_named_where_it_opened(void)
{
    ASSERT_REFUSED("block {\n  print 1\n", "f:1:7: this '{' is never closed");
    ASSERT_REFUSED("block {\n  if 1 {\n    print 1\n}\n", "f:2:8: this '{' is never closed");
    ASSERT_REFUSED("print {1, (2", "f:1:11: this '(' is never closed");
    ASSERT_REFUSED("print {1\nprint 2", "f:2:1: expected ',' or '}', but found 'print'; the '{' at "
                                        "line 1, column 7 is still open");
    ASSERT_REFUSED("process p() {\nparam a = 1", "f:2:1: 'param' can stand only at the top level, "
                                                 "and the '{' at line 1, column 13 is still open");
    ASSERT_REFUSED("print \"a\nprint \"b\"", "f:1:7: this string is not closed on its line");
    ASSERT_REFUSED("print 1\n /* a", "f:2:2: this comment is never closed");
}

UNIT_SUITE(syntax)
{
    CU_ADD_TEST(suite, test_each_controller_has_its_children_in_order);
    CU_ADD_TEST(suite, test_headers_fill_their_statements);
    CU_ADD_TEST(suite, test_assignments_have_their_member_and_update);
    CU_ADD_TEST(suite, test_a_long_heading_is_cut_between_characters);
    CU_ADD_TEST(suite, test_lines_go_on_where_a_statement_cannot_end);
    CU_ADD_TEST(suite, test_a_line_that_assigns_is_a_statement_of_its_own);
    CU_ADD_TEST(suite, test_every_keyword_can_be_a_name);
    CU_ADD_TEST(suite, test_words_ignore_case);
    CU_ADD_TEST(suite, test_the_words_of_classads_stay_reserved);
    CU_ADD_TEST(suite, test_a_description_keeps_its_lines);
    CU_ADD_TEST(suite, test_a_catalogue_gives_its_entries_to_its_activities);
    CU_ADD_TEST(suite, test_a_syntax_error_says_what_was_expected);
    CU_ADD_TEST(suite, test_common_slips_get_advice);
    CU_ADD_TEST(suite, test_what_is_not_closed_is_named_where_it_opened);
}
