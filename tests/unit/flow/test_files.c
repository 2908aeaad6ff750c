#include "flow/language/paths.h"
#include "unit/flow/texts.h"
#include "unit/unit.h"

static const struct flow_source *source_at(const struct flow_program *program, guint index)
{
    UNIT_REQUIRE(index < program->sources->len);
    return &g_array_index(program->sources, struct flow_source, index);
}

static const struct flow_description *description_at(const struct flow_program *program,
                                                     guint index)
{
    const struct flow_activity *activity = program->activities->pdata[index];

    return &g_array_index(activity->descriptions, struct flow_description, 0);
}

static void test_paths_are_normalised_by_their_text(void)
{
    static const char *const cases[][2] = {
        { "a", "a" },
        { "./a//b/", "a/b" },
        { "a/..", "." },
        { "a/../../b", "../b" },
        { "../../a/..", "../.." },
        { "/../a/./b/../c", "/a/c" },
        { "/", "/" },
        { "..a/.../b..", "..a/.../b.." },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *normal = fl_path_normal(cases[i][0]);

        UNIT_ASSERT_TEXT(normal, cases[i][1]);
    }
}

static void test_each_file_is_read_once_in_cycles_and_diamonds(void)
{
    const struct flow_program *program = texts_read("import \"lib/a\"; import \"./b\"; run deep()\n"
                                                    "=== lib/a\n"
                                                    "import \"c\"; import \"../f\"\n"
                                                    "=== b\n"
                                                    "import \"lib/x/../c\"; import \"b\"\n"
                                                    "=== lib/c\n"
                                                    "process deep() {}");

    CU_ASSERT_EQUAL(program->sources->len, 4);
    UNIT_ASSERT_TEXT(source_at(program, 0)->name, "f");
    UNIT_ASSERT_TEXT(source_at(program, 3)->name, "lib/c");
    UNIT_ASSERT_TEXT(source_at(program, 3)->text, "process deep() {}");
    UNIT_ASSERT_TEXT(texts_find(program->top, "0")->call->process->place.file, "lib/c");
}

static void test_a_path_starts_at_the_folder_of_its_file(void)
{
    const struct flow_program *program = texts_read("import \"lib/a\"\n"
                                                    "=== lib/a\n"
                                                    "activity a() from \"jobs/a.sub\"\n"
                                                    "activity b() from \"../../b.dag\"\n"
                                                    "activity c() from \"/opt//c.dag.sub\"");

    UNIT_ASSERT_TEXT(description_at(program, 0)->source, "lib/jobs/a.sub");
    UNIT_ASSERT_TEXT(description_at(program, 1)->source, "../b.dag");
    CU_ASSERT_EQUAL(description_at(program, 1)->form, FLOW_DAG_FILE);
    UNIT_ASSERT_TEXT(description_at(program, 2)->source, "/opt/c.dag.sub");
    CU_ASSERT_EQUAL(description_at(program, 2)->form, FLOW_SUBMIT_FILE);
}

static void test_the_statements_of_an_import_are_checked_but_left_out(void)
{
    const struct flow_program *program =
        texts_read("import \"a\"; var n\n=== a\nparam n = 1; print n; print n");

    CU_ASSERT(program->top->children->len == 1 && program->parameters->len == 0);
    ASSERT_REFUSED("import \"a\"; var n\n=== a\nprint n", "a:1:7: there is no variable 'n'");
    ASSERT_REFUSED("import \"a\"\n=== a\n\nbreak", "a:2:1: 'break' stands outside any loop");
    ASSERT_REFUSED("import \"a\"; process p() {}\n=== a\nprocess p() {}",
                   "a:1:9: 'p' is already declared, at line 1 of f");
}

static void test_wrong_paths_are_refused_where_they_stand(void)
{
    ASSERT_REFUSED("\nimport \"x/../a\"", "f:2:8: cannot open a");
    ASSERT_REFUSED("import \"\"",
                   "f:1:8: a path can neither be empty nor hold a control character");
    ASSERT_REFUSED("activity a() from \"a\\nb\"",
                   "f:1:19: a path can neither be empty nor hold a control character");
    ASSERT_REFUSED("activity a() from \"a.Flow\"",
                   "f:1:19: a flow cannot be an activity; import it, and run its processes");
}

static void test_line_ends_and_a_byte_order_mark_change_nothing(void)
{
    const struct flow_program *program =
        texts_read("\xef\xbb\xbf# a\r\nactivity a() {\r\n x = 1\r\n}\rrun\u00a0a()\r\n");

    UNIT_ASSERT_TEXT(description_at(program, 0)->source, " x = 1\n");
    CU_ASSERT_EQUAL(texts_find(program->top, "0")->place.line, 5);
    ASSERT_REFUSED("\xef\xbb\xbfprint x\r\n", "f:1:7: there is no variable 'x'");
}

UNIT_SUITE(files)
{
    CU_ADD_TEST(suite, test_paths_are_normalised_by_their_text);
    CU_ADD_TEST(suite, test_each_file_is_read_once_in_cycles_and_diamonds);
    CU_ADD_TEST(suite, test_a_path_starts_at_the_folder_of_its_file);
    CU_ADD_TEST(suite, test_the_statements_of_an_import_are_checked_but_left_out);
    CU_ADD_TEST(suite, test_wrong_paths_are_refused_where_they_stand);
    CU_ADD_TEST(suite, test_line_ends_and_a_byte_order_mark_change_nothing);
}
