#include "config/host.h"
#include "job/match_macros.h"
#include "job/parallel.h"
#include "job/rivalry.h"
#include "unit/ads.h"
#include "unit/scratch.h"
#include "unit/unit.h"
#include "workflow/activity_dag.h"
#include "workflow/activity_jobs.h"
#include "workflow/activity_node.h"

#define PROGRAM "executable = /bin/true\n"

enum { FIRST_LINE = 10 }; /* of the first description; each of the others begins ten later */

/* One call, and all that comes of it. */
struct call {
    char *directory;
    struct charter charter;
    struct flow_activity activity;
    struct flow_request request;
    struct classad *cluster;
    GPtrArray *jobs; /* each chained to it */
    GString *warnings;
    struct xp_error error;
};

static void call_begin(struct call *call, const char *arguments)
{
    *call = (struct call){
        .directory = scratch_new(),
        .activity.descriptions = g_array_new(FALSE, FALSE, sizeof(struct flow_description)),
        .request = { &call->activity, .arguments = unit_ad(arguments), .replicas = 1 },
        .jobs = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref),
        .warnings = g_string_new(NULL),
    };
    charter_init(&call->charter);
    charter_set_text(&call->charter, CHARTER_DIRECTORY, g_strdup(call->directory));
}

static void call_end(struct call *call)
{
    charter_clear(&call->charter);
    g_array_unref(call->activity.descriptions);
    classad_unref(call->cluster);
    g_ptr_array_unref(call->jobs);
    g_string_free(call->warnings, TRUE);
    scratch_remove(call->directory);
}

static void describe(struct call *call, enum flow_form form, const char *source,
                     const char *condition)
{
    GArray *all = call->activity.descriptions;
    struct flow_description added = {
        form, source, { "lib/a.flow", FIRST_LINE * ((int)all->len + 1), 1 }, condition
    };

    g_array_append_val(all, added);
    call->activity.kind = all->len > 1 ? "work" : NULL;
}

static int set_cluster(void *context, const struct classad *shared, struct xp_error *err XP_UNUSED)
{
    ((struct call *)context)->cluster = classad_copy(shared);
    return 0;
}

static int add_job(void *context, const struct classad *own, struct xp_error *err XP_UNUSED)
{
    struct call *call = context;
    struct classad *job = classad_copy(own);

    classad_chain(job, call->cluster);
    g_ptr_array_add(call->jobs, job);
    return 0;
}

static void warn(void *context, const char *text)
{
    g_string_append_printf(((struct call *)context)->warnings, "%s\n", text);
}

static int make(struct call *call)
{
    struct config *config = config_load(call->directory, NULL);
    struct node node;
    int rc;

    activity_node_init(&node, "fit.3", &call->request);
    rc = activity_jobs_make(
        &(struct node_occasion){ &node, &call->charter, config, .workflow = 1, .cluster = 2 },
        &(struct node_sink){ set_cluster, add_job, warn, call }, &call->error);
    node_clear(&node);
    config_free(config);
    return rc;
}

static void make_jobs(struct call *call, guint count)
{
    make(call);
    UNIT_ASSERT_TEXT(call->error.text, "");
    UNIT_REQUIRE(call->jobs->len == count);
}

/* As the job's process would see it. */
static void assert_string(const struct call *call, int proc, const char *name, const char *expected)
{
    struct classad *job = classad_flatten(call->jobs->pdata[proc]);
    g_autofree char *text = NULL;

    CU_ASSERT_EQUAL(match_macros_fill(job, unit_ad("[]"), NULL), 0);
    UNIT_ASSERT_TEXT(text = classad_eval_string(job, name, NULL), expected);
    classad_unref(job);
}

/* The procs of the jobs that would take a roomy machine of this platform, changed as it says. */
static void assert_takers(const struct call *call, const char *changes, const char *expected)
{
    struct classad *machine =
        classad_copy(unit_ad("[OpSys = \"LINUX\"; Cpus = 8; Memory = 9999; Disk = 99999999;"
                             " HasFileTransfer = true; PoolHost = \"here\"]"));
    g_autoptr(GString) takers = g_string_new(NULL);

    classad_set_string(machine, "Arch", host_arch());
    classad_update(machine, unit_ad(changes));
    for (guint i = 0; i < call->jobs->len; i++) {
        if (classad_accepts(call->jobs->pdata[i], machine))
            g_string_append_printf(takers, "%u", i);
    }
    UNIT_ASSERT_TEXT(takers->str, expected);
    classad_unref(machine);
}

/* Parameters */

static void test_an_argument_reaches_the_job_as_the_text_that_it_is(void)
{
    struct call call;

    call_begin(&call, "[name = \" $(Cluster) $$(Arch) $ENV(HOME)\\n#x\"; sizes = {1, 2.5}]");
    describe(&call, FLOW_IN_PLACE,
             PROGRAM "batch_name = $(JOB) $(RETRY) $(Sizes)\ndescription = <$(name)>\n", NULL);
    make_jobs(&call, 1);
    assert_string(&call, 0, "JobDescription", "< $(Cluster) $$(Arch) $ENV(HOME)\n#x>");
    assert_string(&call, 0, "JobBatchName", "fit.3 0 { 1,2.5 }");
    call_end(&call);
}

static void test_a_parameter_is_never_a_command(void)
{
    struct call call;

    call_begin(&call, "[input = \"i\"; output = \"o\"; log = \"l\"; arguments = \"a\"; hold = true;"
                      " priority = 9; request_fpgas = 1; universe = \"x\"; executable = \"e\"]");
    describe(&call, FLOW_IN_PLACE,
             PROGRAM "output = $(output).out\narguments = $(arguments) $(input) $(output)\n", NULL);
    make_jobs(&call, 1);
    assert_string(&call, 0, "Out", "o.out");
    assert_string(&call, 0, "Args", "a i o");
    assert_string(&call, 0, "In", "/dev/null");
    assert_string(&call, 0, "Cmd", "/bin/true");
    CU_ASSERT_PTR_NULL(classad_lookup(call.cluster, "UserLog"));
    CU_ASSERT_PTR_NULL(classad_lookup(call.cluster, "RequestFpgas"));
    CU_ASSERT_EQUAL(classad_int_or(call.cluster, "JobPrio", -1), 0);
    CU_ASSERT_EQUAL(classad_int_or(call.cluster, "JobStatus", 1), 1);
    UNIT_ASSERT_TEXT(call.warnings->str, "");
    call_end(&call);
}

static void test_a_parameter_beats_defaults_and_built_in_macros_but_not_a_loops_item(void)
{
    struct call call;

    call_begin(&call, "[size = 5; step = 6; item = 7; part = \"a b\"; empty = \"\"]");
    scratch_write(call.directory, "a.sub",
                  PROGRAM "size = 1\nif defined step\n  twice = $(size) * 2\nendif\n"
                          "arguments = $(size) $INT(twice) $(step) $(item) $(empty:none) $(part)\n"
                          "queue\nqueue part in ($(part))\n");
    describe(&call, FLOW_SUBMIT_FILE, "a.sub", NULL);
    make_jobs(&call, 3);
    assert_string(&call, 0, "Args", "5 10 6 7 none a b");
    assert_string(&call, 2, "Args", "5 10 6 7 none b");
    UNIT_ASSERT_TEXT(call.warnings->str, "");
    call_end(&call);
}

static void test_slips_with_parameters_earn_warnings_at_the_flows_lines(void)
{
    struct call call;

    call_begin(&call, "[sample = \"n\"]");
    describe(&call, FLOW_IN_PLACE, PROGRAM "sample = $(sample).txt\narguments = $(sampel)\n", NULL);
    make_jobs(&call, 1);
    UNIT_ASSERT_CONTAINS(call.warnings->str, "lib/a.flow:12: this has no effect, since $(sample)");
    UNIT_ASSERT_CONTAINS(call.warnings->str, "lib/a.flow:13: $(sampel) is not defined, so it is "
                                             "empty (did you mean $(sample)?)");
    call_end(&call);
}

static void test_the_flows_folder_is_that_of_the_file_that_describes_it(void)
{
    g_autofree char *expected = NULL;
    struct call call;

    call_begin(&call, "[]");
    scratch_write(call.directory, "lib/run.sh", "#!/bin/sh\n");
    describe(&call, FLOW_IN_PLACE, "executable = $(FLOW_DIR)/run.sh\n", NULL);
    make_jobs(&call, 1);
    expected = g_strconcat(call.directory, "/lib/run.sh", NULL);
    assert_string(&call, 0, "Cmd", expected);
    assert_string(&call, 0, "Iwd", call.directory);
    call_end(&call);
}

static void test_jdl_takes_parameters_in_its_strings_and_leaves_other_dollars_alone(void)
{
    struct call call;

    call_begin(&call, "[word = \"a\\\"$(n)\"; n = 3; rank = 1]");
    scratch_write(call.directory, "a.jdl",
                  "[ Executable = \"/bin/true\"; CpuNumber = \"$(n)\"; Tag = \"$(word)\";\n"
                  "  JobName = \"$(JOB) $(WORD) $(Cluster) $(n $(\";\n"
                  "  Requirements = other.Memory > int(\"$(n)\") || other.Big; ]\n");
    describe(&call, FLOW_SUBMIT_FILE, "a.jdl", NULL);
    call.request.requirements = "Cpus > 4";
    make_jobs(&call, 1);
    assert_string(&call, 0, "JobBatchName", "fit.3 a\"$(n) $(Cluster) $(n $(");
    assert_string(&call, 0, "Tag", "a\"$(n)");
    CU_ASSERT_EQUAL(classad_int_or(call.cluster, "RequestCpus", 0), 3);
    assert_takers(&call, "[Memory = 4]", "0");
    assert_takers(&call, "[Memory = 3]", "");
    assert_takers(&call, "[Cpus = 4; Big = true]", "");
    call_end(&call);
}

static void test_jdl_that_its_parameters_blow_up_is_refused(void)
{
    g_autofree char *value = g_strnfill(FLOW_MOST_ARGUMENT_TEXT, 'x');
    g_autofree char *arguments = g_strdup_printf("[big = \"%s\"]", value);
    g_autoptr(GString) text = g_string_new("[ Executable = \"/bin/true\"; JobName = \"");
    struct call call;

    for (int i = 0; i < 100000; i++)
        g_string_append(text, "$(big)");
    call_begin(&call, arguments);
    scratch_write(call.directory, "a.jdl", g_string_append(text, "\" ]")->str);
    describe(&call, FLOW_SUBMIT_FILE, "a.jdl", NULL);
    CU_ASSERT_EQUAL(make(&call), -1);
    UNIT_ASSERT_CONTAINS(call.error.text, "a.jdl: with its parameters filled in, the job is over");
    call_end(&call);
}

/* Requirements */

static void test_requires_replaces_the_default_platform_but_no_other_need(void)
{
    struct call call;

    call_begin(&call, "[]");
    describe(&call, FLOW_IN_PLACE,
             PROGRAM "request_cpus = 4\nrequirements = Tag =!= \"a\\b\" || Never\nqueue 2\n", NULL);
    call.request.requirements = "Arch == \"z80\" && Cpus > 1 || Note == \"\\n\\\\\"";
    make_jobs(&call, 2);
    assert_takers(&call, "[]", "");
    assert_takers(&call, "[Arch = \"z80\"]", "01");
    assert_takers(&call, "[Note = \"\\n\\\\\"]", "01");
    assert_takers(&call, "[Arch = \"z80\"; Cpus = 2]", "");
    assert_takers(&call, "[Arch = \"z80\"; OpSys = \"CPM\"]", "");
    assert_takers(&call, "[Arch = \"z80\"; Tag = \"a\\\\b\"]", "");
    call_end(&call);
}

static void test_requires_counts_for_each_job_that_replaces_its_requirements(void)
{
    struct call call;

    call_begin(&call, "[]");
    describe(&call, FLOW_IN_PLACE, PROGRAM "+Requirements = Slot == $(Process) || Any\nqueue 3\n",
             NULL);
    call.request.requirements = "Good";
    make_jobs(&call, 3);
    assert_takers(&call, "[Slot = 2; Good = true]", "2");
    assert_takers(&call, "[Any = true; Good = true]", "012");
    assert_takers(&call, "[Slot = 1; Any = true]", "");
    call_end(&call);
}

/* Rivals */

static void test_each_machine_has_the_first_entry_whose_condition_it_meets(void)
{
    struct call call;

    call_begin(&call, "[]");
    describe(&call, FLOW_IN_PLACE, PROGRAM "request_gpus = 2\non_exit_remove = true\n", "GPUs");
    describe(&call, FLOW_IN_PLACE, "executable = /bin/sh\nuniverse = parallel\nmpi_ranks = 2\n",
             "Fast == true || Speed > 5");
    describe(&call, FLOW_IN_PLACE, "executable = /bin/echo\n", NULL);
    make_jobs(&call, 3);
    assert_takers(&call, "[GPUs = 2; Fast = true]", "0");
    assert_takers(&call, "[GPUs = 1]", "");
    assert_takers(&call, "[GPUs = 0; Fast = true]", "1");
    assert_takers(&call, "[Speed = 6]", "1");
    assert_takers(&call, "[]", "2");
    assert_takers(&call, "[GPUs = \"no\"; Speed = \"high\"]", "2");
    assert_string(&call, 2, "Cmd", "/bin/echo");
    CU_ASSERT_EQUAL(classad_int_or(call.jobs->pdata[2], RIVAL_ENTRY, 0), 3);
    CU_ASSERT_PTR_NULL(classad_lookup(call.jobs->pdata[2], "RequestGPUs"));
    CU_ASSERT(parallel_needs_set(call.jobs->pdata[1]) && !parallel_needs_set(call.jobs->pdata[2]));
    call_end(&call);
}

static void test_replicas_are_copies_in_sandboxes_that_keep_off_each_others_hosts(void)
{
    struct call call;

    call_begin(&call, "[]");
    describe(&call, FLOW_IN_PLACE, PROGRAM "output = out.$(Process)\n", "Fast");
    describe(&call, FLOW_IN_PLACE, PROGRAM "should_transfer_files = IF_NEEDED\n", NULL);
    call.request.replicas = 2;
    make_jobs(&call, 4);
    assert_string(&call, 2, "Out", "out.0");
    assert_string(&call, 3, "ShouldTransferFiles", "YES");
    assert_takers(&call, "[Fast = true]", "02");
    classad_set_string(call.jobs->pdata[1], RIVAL_HOSTS, "there,here");
    assert_takers(&call, "[]", "3");
    call_end(&call);
}

static void test_what_rivals_cannot_do_is_refused_at_its_line(void)
{
    static const struct {
        int replicas;
        const char *line;
        const char *cause;
    } cases[] = {
        { 2, "queue 2", "lib/a.flow:22: an activity with replicas must be one job" },
        { 1, "queue x in (a b)", "lib/a.flow:22: an entry of a catalogue must be one job" },
        { 2, "queue 0", "lib/a.flow:20: an activity with replicas must be one job" },
        { 2, "should_transfer_files = NO", "lib/a.flow:22: replicas run in sandboxes" },
        { 2, "universe = local", "lib/a.flow:22: replicas run on different machines" },
        { 2, "universe = parallel\nmpi_ranks = 2", "lib/a.flow:22: a parallel job cannot have" },
        { 2, "stream_error = true\nerror = e", "lib/a.flow:22: only the first good replica" },
        { 2, "when_to_transfer_output = ON_EXIT_OR_EVICT", "lib/a.flow:22: only the first good" },
        { 1, "universe = parallel\nmachine_count = 2", "lib/a.flow:22: a parallel job in a" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(PROGRAM, cases[i].line, NULL);
        struct call call;

        call_begin(&call, "[]");
        describe(&call, FLOW_IN_PLACE, PROGRAM, "Fast");
        describe(&call, FLOW_IN_PLACE, text, NULL);
        call.request.replicas = cases[i].replicas;
        CU_ASSERT_EQUAL(make(&call), -1);
        UNIT_ASSERT_CONTAINS(call.error.text, cases[i].cause);
        CU_ASSERT_PTR_NULL(call.cluster);
        call_end(&call);
    }
}

/* DAGs */

/* Free it with g_free(). */
static char *stem_for(const char *arguments)
{
    struct charter inner;
    struct call call;
    struct node node;
    char *stem;

    call_begin(&call, arguments);
    describe(&call, FLOW_DAG_FILE, "a.dag", NULL);
    activity_node_init(&node, "fit.3", &call.request);
    charter_init(&inner);
    CU_ASSERT_EQUAL(activity_dag_begin(&inner, &call.charter, &node, NULL), 0);
    stem = activity_dag_tagged(&inner, "a.dag");
    charter_clear(&inner);
    node_clear(&node);
    call_end(&call);
    return stem;
}

static void test_a_dags_files_are_named_after_its_arguments(void)
{
    g_autofree char *bare = stem_for("[]");
    g_autofree char *plain = stem_for("[Zone = \"North\"; at = -1.5]");
    g_autofree char *two = stem_for("[a = 1; b = \"../x\"]");
    g_autofree char *one = stem_for("[a = \"1,b=../x\"]");

    UNIT_ASSERT_TEXT(bare, "a.dag");
    UNIT_ASSERT_TEXT(plain, "a.dag.at=-1.5,zone=North");
    CU_ASSERT(g_regex_match_simple("^a.dag.[0-9a-f]{16}$", two, 0, 0));
    CU_ASSERT_STRING_NOT_EQUAL(one, two);
}

UNIT_SUITE(activity_jobs)
{
    CU_ADD_TEST(suite, test_an_argument_reaches_the_job_as_the_text_that_it_is);
    CU_ADD_TEST(suite, test_a_parameter_is_never_a_command);
    CU_ADD_TEST(suite, test_a_parameter_beats_defaults_and_built_in_macros_but_not_a_loops_item);
    CU_ADD_TEST(suite, test_slips_with_parameters_earn_warnings_at_the_flows_lines);
    CU_ADD_TEST(suite, test_the_flows_folder_is_that_of_the_file_that_describes_it);
    CU_ADD_TEST(suite, test_jdl_takes_parameters_in_its_strings_and_leaves_other_dollars_alone);
    CU_ADD_TEST(suite, test_jdl_that_its_parameters_blow_up_is_refused);
    CU_ADD_TEST(suite, test_requires_replaces_the_default_platform_but_no_other_need);
    CU_ADD_TEST(suite, test_requires_counts_for_each_job_that_replaces_its_requirements);
    CU_ADD_TEST(suite, test_each_machine_has_the_first_entry_whose_condition_it_meets);
    CU_ADD_TEST(suite, test_replicas_are_copies_in_sandboxes_that_keep_off_each_others_hosts);
    CU_ADD_TEST(suite, test_what_rivals_cannot_do_is_refused_at_its_line);
    CU_ADD_TEST(suite, test_a_dags_files_are_named_after_its_arguments);
}
