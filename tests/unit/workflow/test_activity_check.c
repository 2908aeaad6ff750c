#include "unit/flow/texts.h"
#include "unit/scratch.h"
#include "unit/unit.h"
#include "workflow/activity_check.h"

#define HEAD "activity a(x, y) {\nexecutable = /bin/true\n"

static void warn(void *context, const char *text)
{
    g_string_append_printf(context, "warning: %s\n", text);
}

/* Its warnings and its error. */
static char *verdict_on(const char *text)
{
    char *folder = scratch_new();
    struct config *config = config_load(folder, NULL);
    GString *verdict = g_string_new(NULL);
    struct workflow flow;
    struct xp_error err;

    scratch_write(folder, "bad.sub", "executable = /bin/true\nrequest_memory = lots of\nqueue\n");
    scratch_write(folder, "bad.dag", "JOB a a.sub\nPARENT a CHILD b\n");
    scratch_write(folder, "open.dag", "INCLUDE later.dag\n");
    scratch_write(folder, "a.jdl",
                  "[ Executable = \"/bin/true\"; InputSandbox = {\"later\", \"*.dat\"};\n"
                  "  JobType = \"MPICH\"; NodeNumber = \"$(x)\"; Environment = \"$(y)\"; ]");
    workflow_init(&flow, warn, verdict);
    charter_set_text(&flow.charter, CHARTER_DIRECTORY, g_strdup(folder));
    if (activity_check_all(texts_read(text), &flow, config, &err) < 0)
        g_string_append(verdict, err.text);
    workflow_clear(&flow);
    config_free(config);
    scratch_remove(folder);
    return g_string_free(verdict, FALSE);
}

static void test_a_mistake_is_found_at_its_line_whatever_the_arguments(void)
{
    static const char *const cases[][2] = {
        { "\n" HEAD "arguments = $(x)\nrequirements = 1 +\n}", "f:5: the value of requirements" },
        { HEAD "input = $(x)\noutput = $(y)\n\n# why\nuniverse = x\n}", "f:7: there is no univ" },
        { HEAD "request_cpus = $(x)\nrank = (\nqueue $(y)\n}", "f:4: the value of rank" },
        { HEAD "what is this\n}", "f:3: " },
        { HEAD "queue\nexecutable = /bin/sh\nqueue\n}", "f:1: the description changes the exec" },
        { "activity a(x) {\narguments = $(x)\n}", "f:1: the job has no executable" },
        { "activity a(dollar) {\nexecutable = /bin/true\n}", "f:1: $(dollar) stands for a $" },
        { "activity a() replicas 3 {\nshell = true\nqueue 9\n}", "f:3: an activity with replicas" },
        { "activity a() kind k\ncatalogue k {\non Big {\nshell = a\n}\notherwise from "
          "\"bad.sub\"\n}",
          "bad.sub:2: " },
        { "activity a() from \"bad.dag\"", "bad.dag:2: " },
        { HEAD "arguments = $(x)\nouput = $(y)\n}", "warning: f:4: ouput is not a command" },
        { "activity a() {\nexecutable = $(FLOW_DIR)/later\n}", "warning: f:2: there is no exec" },
        { "param seed = 1\n" HEAD "arguments = $(x) $(seed)\n}",
          "warning: f:4: $(seed) is not defined, so it is empty; make it a parameter" },
        { "activity a(x, size) {\nshell = a $(x) $(sise)\n}",
          "warning: f:2: $(sise) is not defined, so it is empty (did you mean $(size)?)" },
        { "activity a() from \"later.sub\"", "warning: f:1: there is no file later.sub yet" },
        { "activity a() from \"open.dag\"", "warning: open.dag:1: " },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *verdict = verdict_on(cases[i][0]);

        if (!g_str_has_prefix(verdict, cases[i][1]))
            UNIT_ASSERT_TEXT(verdict, cases[i][1]);
    }
}

static void test_what_arguments_or_later_files_could_put_right_raises_no_alarm(void)
{
    static const char *const cases[] = {
        HEAD "universe = $(x)\nmpi_ranks = 4\n}",
        HEAD "universe = parallel\nmachine_count = 4\nmpi_ranks = $(y)\n}",
        HEAD "transfer_output_remaps = \"$(x)\"\n}",
        HEAD "initialdir = $(x)\ninput = later\ntransfer_input_files = later, $(y)\nlog = d/l\n}",
        HEAD "requirements = Memory $(x) 5\n}",
        HEAD "arguments = $CHOICE(y, a, b)\n}",
        HEAD "flags_a = -a\narguments = $(flags_$(x)) $(flags_a) $(extra:) $(JOB) $(RETRY) "
             "$(Cluster)\n}",
        HEAD "if $(x) == 7\nmore = 1\nendif\narguments = $(more)\n}",
        HEAD "if $(x)\nerror : no\nendif\n}",
        HEAD "if defined x\nuniverse = none\nendif\n}",
        HEAD "include : later.sub\n}",
        HEAD "include command : false\n}",
        HEAD "queue x from later.txt\n}",
        HEAD "arguments = $(file)\nqueue file matching *.later\n}",
        HEAD "universe = $(u)\nqueue u in ($(x))\n}",
        "activity a() {\ninclude ifexist : later.sub\n}",
        "activity a(x) {\nexecutable = $(x)\n}",
        "activity a(x, y) replicas 2 {\nshell = a\nstream_output = $(x)\noutput = o\nqueue $(y)\n}",
        "activity a(x, y) from \"a.jdl\"",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *verdict = verdict_on(cases[i]);

        UNIT_ASSERT_TEXT(verdict, "");
    }
}

UNIT_SUITE(activity_check)
{
    CU_ADD_TEST(suite, test_a_mistake_is_found_at_its_line_whatever_the_arguments);
    CU_ADD_TEST(suite, test_what_arguments_or_later_files_could_put_right_raises_no_alarm);
}
