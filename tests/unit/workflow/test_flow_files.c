/* A flow's files, parameters and rescue files, from the disk to the frames that submit it. */
#include <string.h>

#include "unit/scratch.h"
#include "unit/unit.h"
#include "wire/messages.h"
#include "workflow/flow_file.h"
#include "workflow/flow_picture.h"
#include "workflow/flow_rescue.h"
#include "workflow/rescue.h"

#define FLOW                                                                                       \
    "param Size = 3\nparam label = \"a\"\n"                                                        \
    "activity step(x) from \"step.sub\"\nrun step(size)\n"

struct scene {
    char *folder;
    struct workflow workflow;
    GString *warnings;
    char *note;
    struct xp_error err;
};

static void warn(void *warnings, const char *text)
{
    g_string_append_printf(warnings, "%s\n", text);
}

static void begin(struct scene *scene, const char *name, const char *text)
{
    *scene = (struct scene){ scratch_new(), .warnings = g_string_new(NULL) };
    scratch_write(scene->folder, name, text);
    scratch_write(scene->folder, "step.sub", "executable = /bin/true\nqueue\n");
    workflow_init(&scene->workflow, warn, scene->warnings);
    charter_set_text(&scene->workflow.charter, CHARTER_DIRECTORY, g_strdup(scene->folder));
    charter_append(&scene->workflow.charter, CHARTER_FILES, name);
}

static int load(struct scene *scene)
{
    struct config *config = config_load(scene->folder, NULL);
    int rc = workflow_read(&scene->workflow, config, &scene->err);

    config_free(config);
    return rc < 0 ? rc : rescue_resume(&scene->workflow, &scene->note, &scene->err);
}

static void end(struct scene *scene)
{
    workflow_clear(&scene->workflow);
    g_string_free(scene->warnings, TRUE);
    g_free(scene->note);
    scratch_remove(scene->folder);
}

static void assign(struct scene *scene, const char *assignment)
{
    g_ptr_array_add(scene->workflow.assignments, (char *)assignment);
}

static const char *parameters(const struct scene *scene)
{
    return scene->workflow.charter.text[CHARTER_FLOW_PARAMETERS];
}

/* The lines of a rescue file for the answers that its submit has. No node may be among them. */
static char *answers_sent(struct scene *scene)
{
    struct frame_buffer out = { 0 };
    GString *text = g_string_new(NULL);

    CU_ASSERT_EQUAL(workflow_put(&out, &scene->workflow, 1, NULL), 0);
    for (size_t at = 0, size; at < out.size; at += size) {
        struct frame in = frame_open(out.data + at, size = frame_measure(out.data + at, NULL));
        struct flow_answer answer;

        CU_ASSERT_NOT_EQUAL(in.type, MSG_NODE);
        if (in.type != MSG_ANSWER)
            continue;
        answer = flow_answer_get(&in);
        flow_rescue_add_answer(&answer, text);
    }
    frame_buffer_clear(&out);
    return g_string_free(text, FALSE);
}

/* Files */

static void test_the_charter_alone_gives_the_program_again(void)
{
    struct flow_program *again;
    struct scene scene;

    begin(&scene, "in/main.FLOW", "\xef\xbb\xbfimport \"lib.flow\"\r\nrun step(1)\r\n");
    scratch_write(scene.folder, "in/lib.flow", FLOW);
    UNIT_REQUIRE(load(&scene) == 0);
    scratch_write(scene.folder, "in/lib.flow", "spoilt");
    again = flow_file_program(&scene.workflow.charter, NULL);
    UNIT_REQUIRE(again && again->sources->len == 2 && again->activities->len == 1);
    UNIT_ASSERT_TEXT(g_array_index(again->sources, struct flow_source, 1).name, "in/lib.flow");
    flow_program_free(again);
    end(&scene);
}

static void test_a_charter_that_lacks_a_source_is_refused(void)
{
    struct charter charter;
    struct xp_error err;

    charter_init(&charter);
    charter_append(&charter, CHARTER_FLOW_SOURCES, "a.flow");
    CU_ASSERT_PTR_NULL(flow_file_program(&charter, &err));
    charter_append(&charter, CHARTER_FLOW_SOURCES, "import \"b.flow\"\n");
    CU_ASSERT_PTR_NULL(flow_file_program(&charter, &err));
    UNIT_ASSERT_CONTAINS(err.text, "lacks the file b.flow");
    charter_clear(&charter);
}

static void test_usedagdir_makes_the_flows_folder_its_directory(void)
{
    struct scene scene;

    begin(&scene, "in/a.flow", FLOW);
    scratch_write(scene.folder, "in/a.flow.rescue001", "[Activity = \"step\"; Result = []]\n");
    scene.workflow.charter.number[CHARTER_USE_DAG_DIR] = true;
    CU_ASSERT_EQUAL(load(&scene), 0);
    CU_ASSERT(g_str_has_suffix(scene.workflow.charter.text[CHARTER_DIRECTORY], "/in"));
    UNIT_ASSERT_TEXT(scene.workflow.charter.list[CHARTER_FLOW_SOURCES][0], "a.flow");
    UNIT_ASSERT_CONTAINS(scene.note, "of 1 activity;");
    end(&scene);
}

static void test_a_dag_may_have_the_ending_of_a_flow(void)
{
    struct scene scene;

    begin(&scene, "old.flow", "JOB a a.sub\n");
    CU_ASSERT_EQUAL(load(&scene), 0);
    CU_ASSERT_FALSE(charter_is_flow(&scene.workflow.charter));
    CU_ASSERT_EQUAL(graph_size(scene.workflow.graph), 1);
    end(&scene);
}

static void test_the_picture_has_controllers_calls_and_processes(void)
{
    g_autoptr(GString) dot = g_string_new(NULL);
    struct flow_picture_size size;
    struct scene scene;

    begin(&scene, "a.flow",
          "activity step(x) from \"s.sub\"\nprocess p() { run step(\"\\\"\") }\n"
          "var n = 1\nparfor i in 1 .. 2 { run p() }\n");
    UNIT_REQUIRE(load(&scene) == 0);
    size = flow_picture_dot(dot, scene.workflow.program);
    CU_ASSERT_EQUAL(size.nodes, 5);
    CU_ASSERT_EQUAL(size.edges, 4);
    UNIT_ASSERT_CONTAINS(dot->str, "4 -> 2 [style=dashed];");
    UNIT_ASSERT_CONTAINS(dot->str, "label=\"run step(\\\"\\\\\\\"\\\")\"");
    end(&scene);
}

/* Parameters */

static void test_a_parameter_is_a_constant_or_else_text_as_it_stands(void)
{
    struct scene scene;

    begin(&scene, "a.flow", FLOW);
    assign(&scene, "size=1");
    assign(&scene, " SIZE = {-2, 1 + 1}");
    assign(&scene, "label= \"x\"=$(y)\n");
    CU_ASSERT_EQUAL(load(&scene), 0);
    UNIT_ASSERT_TEXT(parameters(&scene), "[ Size = { -2,2 }; label = \" \\\"x\\\"=$(y)\\n\" ]");
    end(&scene);
}

static void test_a_wrong_parameter_is_named(void)
{
    static const char *const cases[][2] = {
        { "sise=1", "a.flow has no param sise (did you mean Size?)" },
        { "other=1", "-check lists those" },
        { "size=big", "-param Size: big is no constant; text needs double quotes" },
        { "size=[a = b]", "b is no constant" },
        { "size=random(5)", "no constant" },
        { "size=1/0", "its value is error" },
        { "size=", "-param Size: the expression is empty; write it as in -param 'Size=3'" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct scene scene;

        begin(&scene, "a.flow", FLOW);
        assign(&scene, cases[i][0]);
        CU_ASSERT_EQUAL(load(&scene), -1);
        UNIT_ASSERT_CONTAINS(scene.err.text, cases[i][1]);
        end(&scene);
    }
}

/* Rescue files */

static void test_what_is_written_is_sent_again(void)
{
    static const struct flow_answer answers[] = {
        { 7, "step", "[ x = { -1.5,\"\\n\\377\" } ]", false, "[ Count = 5; R = real(\"NaN\") ]" },
        { 2, "step", "[ x = 1 ]", true, "[ Code = -9; Ad = [ Rank = TARGET.Mips ] ]" },
    };
    struct classad *outline = classad_parse(
        "[Failure = [Message = \"a\\n[b]\"; File = \"a.flow\"; Line = 4; Column = 1]]", CLASSAD_NEW,
        NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *sent = NULL;
    struct scene first;
    struct scene second;
    size_t heading;

    begin(&first, "a.flow", FLOW);
    assign(&first, "size=-8");
    UNIT_REQUIRE(load(&first) == 0);
    flow_rescue_add_heading(
        text, &(struct snapshot){ 12, .charter = first.workflow.charter, .outline = outline });
    UNIT_ASSERT_CONTAINS(text->str, "\n# Workflow 12 failed: a.flow:4:1: a [b]\n");
    heading = text->len;
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++)
        flow_rescue_add_answer(&answers[i], text);

    begin(&second, "a.flow", FLOW);
    scratch_write(second.folder, "a.flow.rescue001", text->str);
    UNIT_REQUIRE(load(&second) == 0);
    UNIT_ASSERT_TEXT(sent = answers_sent(&second), text->str + heading);
    UNIT_ASSERT_TEXT(parameters(&second), "[ Size = -8 ]");
    UNIT_ASSERT_TEXT(second.note, "resuming from a.flow.rescue001: taking the outcome of 2 "
                                  "activities, with -param Size = -8; -force starts afresh");
    classad_unref(outline);
    end(&first);
    end(&second);
}

static void test_an_edited_line_means_what_a_clean_one_does(void)
{
    g_autofree char *sent = NULL;
    struct scene scene;

    begin(&scene, "a.flow", "activity step(x, y) from \"step.sub\"");
    scratch_write(scene.folder, "a.flow.rescue001",
                  "\xef\xbb\xbf\r\n  // mine\r\n\t[ result=[ N=2*2 ] ; ARGUMENTS=[Y=1e3;X=\"a\"];"
                  "activity=\"Step\"; ] // so\r\n\r\n[Activity = \"gone\"; Result = []]\r\n"
                  "[Activity = \"gone\"; Result = []]");
    UNIT_REQUIRE(load(&scene) == 0);
    UNIT_ASSERT_CONTAINS(
        sent = answers_sent(&scene),
        "[ Number = 0; Activity = \"step\"; Arguments = [ x = \"a\"; y = 1000.0 ]; "
        "Result = [ N = 4 ] ]\n[ Number = 0; Activity = \"gone\"; Arguments = [ ];");
    UNIT_ASSERT_TEXT(scene.warnings->str, "a.flow.rescue001:5: the flow has no activity gone, so "
                                          "its lines are of no use\n");
    end(&scene);
}

static void test_a_line_whose_arguments_no_call_could_have_is_pointed_out(void)
{
    static const char *const cases[] = { "", "Arguments = [z = 1];",
                                         "Arguments = [x = 1; y = 2];" };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("[Activity = \"step\"; Arguments = [X = 1]; Result "
                                                "= []]\n[Activity = \"step\"; %s Result = []]",
                                                cases[i]);
        struct scene scene;

        begin(&scene, "a.flow", FLOW);
        scratch_write(scene.folder, "a.flow.rescue001", text);
        CU_ASSERT_EQUAL(load(&scene), 0);
        UNIT_ASSERT_TEXT(scene.warnings->str, "a.flow.rescue001:2: the Arguments must name just "
                                              "the parameters of step, or the line is of no use\n");
        end(&scene);
    }
}

static void test_an_option_beats_a_parameter_of_the_run_that_failed(void)
{
    struct scene scene;

    begin(&scene, "a.flow", FLOW);
    scratch_write(scene.folder, "a.flow.rescue001",
                  "[Parameters = [size = 1; label = \"b\"; dropped = 2]]\n");
    assign(&scene, "size=9");
    CU_ASSERT_EQUAL(load(&scene), 0);
    UNIT_ASSERT_TEXT(parameters(&scene), "[ Size = 9; label = \"b\" ]");
    UNIT_ASSERT_CONTAINS(scene.note, "0 activities, with -param label = \"b\";");
    end(&scene);
}

static void test_a_bad_line_is_named(void)
{
    static const char *const cases[][2] = {
        { "DONE step", "a line must be one ad" },
        { "[Activity = \"step\"; Result = []].Result", "a line must be one ad" },
        { "[Activity = \"step\"; Result = [", "is missing after '['" },
        { "[Activity = \"step\"]", "either a Result or a Failure" },
        { "[Activity = \"step\"; Result = []; Failure = []]", "either a Result or a Failure" },
        { "[Result = []]", "needs an Activity" },
        { "[Activity = step; Result = []]", "in Activity: step is no constant" },
        { "[Activity = \"step\"; Result = 5]", "Result must be a record" },
        { "[Activity = \"step\"; Failure = \"no\"]", "Failure must be a record" },
        { "[Activity = \"step\"; Resalt = []]", "did you mean Result?" },
        { "[Number = -1; Activity = \"step\"; Result = []]", "out of range" },
        { "[Parameters = []; Number = 1]", "a line of its own" },
        { "# Flow rescue file, version 2", "a later release" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat("# first\n\n", cases[i][0], "\n", NULL);
        struct scene scene;

        begin(&scene, "a.flow", FLOW);
        scratch_write(scene.folder, "a.flow.rescue001", text);
        CU_ASSERT_EQUAL(load(&scene), -1);
        CU_ASSERT(g_str_has_prefix(scene.err.text, "a.flow.rescue001:3: "));
        UNIT_ASSERT_CONTAINS(scene.err.text, cases[i][1]);
        end(&scene);
    }
}

static void test_an_answer_that_could_not_be_read_back_is_left_out(void)
{
    g_autofree char *filling = g_strnfill(LINES_MAX_BYTES, 'x');
    g_autofree char *value = g_strdup_printf("[S = \"%s\"]", filling);
    g_autoptr(GString) text = g_string_new("#\n");

    flow_rescue_add_answer(&(struct flow_answer){ 3, "step", "[]", false, value }, text);
    UNIT_ASSERT_TEXT(text->str,
                     "#\n# step.3 runs again, since its line would be longer than 4 MiB.\n");
}

UNIT_SUITE(flow_files)
{
    CU_ADD_TEST(suite, test_the_charter_alone_gives_the_program_again);
    CU_ADD_TEST(suite, test_a_charter_that_lacks_a_source_is_refused);
    CU_ADD_TEST(suite, test_usedagdir_makes_the_flows_folder_its_directory);
    CU_ADD_TEST(suite, test_a_dag_may_have_the_ending_of_a_flow);
    CU_ADD_TEST(suite, test_the_picture_has_controllers_calls_and_processes);
    CU_ADD_TEST(suite, test_a_parameter_is_a_constant_or_else_text_as_it_stands);
    CU_ADD_TEST(suite, test_a_wrong_parameter_is_named);
    CU_ADD_TEST(suite, test_what_is_written_is_sent_again);
    CU_ADD_TEST(suite, test_an_edited_line_means_what_a_clean_one_does);
    CU_ADD_TEST(suite, test_a_line_whose_arguments_no_call_could_have_is_pointed_out);
    CU_ADD_TEST(suite, test_an_option_beats_a_parameter_of_the_run_that_failed);
    CU_ADD_TEST(suite, test_a_bad_line_is_named);
    CU_ADD_TEST(suite, test_an_answer_that_could_not_be_read_back_is_left_out);
}
