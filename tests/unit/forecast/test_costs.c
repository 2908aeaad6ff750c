#include "unit/forecast/rig.h"
#include "unit/round_trips.h"

#define THREE_NODES "JOB a n.sub\nJOB b n.sub\nJOB c n.sub\n"

static struct rig *rig_of(const char *dag)
{
    struct rig *rig = rig_new();

    rig_read(rig, dag);
    rig_add_host(rig, "home", "");
    return rig;
}

static void expect(const struct rig *rig, const char *node, double cost, enum cost_source source)
{
    ASSERT_NEAR(rig_cost(rig, node), cost);
    CU_ASSERT_EQUAL(rig_node(rig, node)->source, source);
}

struct cost {
    double seconds;
    enum cost_source source;
};

/* Makes the forecast of THREE_NODES. */
static void expect_of_three(struct rig *rig, const struct cost costs[3])
{
    rig_forecast(rig);
    for (int i = 0; i < 3; i++)
        expect(rig, (char[]){ 'a' + i, 0 }, costs[i].seconds, costs[i].source);
}

static void test_estimates_take_units_in_any_case_and_spacing(void)
{
    static const struct {
        const char *text;
        double seconds;
    } cases[] = {
        { "90", 90 },     { "1.5s", 1.5 }, { "20m", 1200 },
        { "2H", 7200 },   { "2 h", 7200 }, { "250ms", .25 },
        { ".5d", 43200 }, { "0", 0 },      { "3 m output 1 G", 180 },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *dag = g_strdup_printf("estimate a %s\r\nJOB a n.sub\r\n", cases[i].text);
        struct rig *rig = rig_of(dag);

        rig_forecast(rig);
        expect(rig, "a", cases[i].seconds, COST_ESTIMATE);
        rig_free(rig);
    }
}

static void test_estimates_keep_to_their_file_and_the_later_wins(void)
{
    struct rig *rig = rig_new();

    rig_write(rig, "part.dag", "JOB x n.sub\nESTIMATE ALL_NODES 7\n");
    rig_write(rig, "more.dag", "JOB c n.sub\nESTIMATE b 3\n");
    rig_read(rig, "JOB a n.sub\nJOB b n.sub\nSPLICE s part.dag\nESTIMATE ALL_NODES 1\n"
                  "INCLUDE more.dag\nESTIMATE a OUTPUT 1M\n");
    rig_forecast(rig);
    expect(rig, "a", 1, COST_ESTIMATE);
    expect(rig, "b", 3, COST_ESTIMATE);
    expect(rig, "c", 1, COST_ESTIMATE);
    expect(rig, "s+x", 7, COST_ESTIMATE);
    rig_free(rig);
}

static void test_estimates_are_stored_with_their_nodes(void)
{
    struct rig *rig = rig_of(THREE_NODES "JOB d n.sub\nESTIMATE a 0\nESTIMATE b OUTPUT 0\n"
                                         "ESTIMATE c 100d OUTPUT 9T\n");
    g_autofree char *lost = round_trip_workflow(&rig->workflow.charter, rig->workflow.graph);

    UNIT_ASSERT_TEXT(lost ? lost : "", "");
    rig_free(rig);
}

static void test_an_attribute_estimates_unless_a_command_does(void)
{
    struct rig *rig = rig_of(THREE_NODES "VARS ALL_NODES +EstimatedSeconds=\"2 * 60\"\n"
                                         "VARS c +EstimatedSeconds=\"-4\"\nESTIMATE b 5\n");

    rig_add_run(rig, (struct rig_run){ "a", "home", .seconds = 33 });
    expect_of_three(
        rig, (struct cost[]){ { 120, COST_ESTIMATE }, { 5, COST_ESTIMATE }, { 33, COST_KIN } });
    rig_free(rig);
}

static void test_a_jdl_node_may_have_an_estimate(void)
{
    struct rig *rig = rig_of("[ Type = \"DAG\"; Nodes = [ a = [ Description = ["
                             " Executable = \"/bin/true\"; EstimatedSeconds = 12; ]; ]; ];"
                             " Dependencies = {}; ]");

    rig_forecast(rig);
    expect(rig, "a", 12, COST_ESTIMATE);
    CU_ASSERT(rig_node(rig, "a")->is_steerable);
    rig_free(rig);
}

static void test_a_node_costs_the_median_of_its_own_runs(void)
{
    struct rig *rig = rig_of(THREE_NODES);

    rig_add_run(rig, (struct rig_run){ "a", "home", .seconds = 10 });
    rig_add_run(rig, (struct rig_run){ "a", "home", .seconds = 900 });
    rig_add_run(rig, (struct rig_run){ "a", "home", .seconds = 12 });
    rig_add_run(rig, (struct rig_run){ "b", "home", .seconds = 0.25 });
    expect_of_three(
        rig, (struct cost[]){ { 12, COST_HISTORY }, { 0.25, COST_HISTORY }, { 11, COST_KIN } });
    rig_free(rig);
}

static void test_runs_of_the_same_work_count_before_others(void)
{
    struct rig *rig = rig_of(THREE_NODES);

    rig_add_run(rig, (struct rig_run){ "a", "home", 5, .attributes = "Arguments = \"old\"" });
    rig_add_run(rig, (struct rig_run){ "a", "home", .seconds = 50 });
    rig_add_run(rig, (struct rig_run){ "b", "home", 70, .as_kin = true });
    rig_add_run(rig, (struct rig_run){ "c", "home", 999, .attributes = "Cmd = \"/old\"" });
    expect_of_three(rig,
                    (struct cost[]){ { 50, COST_HISTORY }, { 70, COST_KIN }, { 50, COST_KIN } });
    rig_free(rig);
}

static void test_only_undisturbed_successes_count(void)
{
    static const char *const flaws[] = {
        "ExitCode = 1",          "ExitBySignal = true",          "JobStatus = 3",
        "RunSeconds = \"long\"", "CumulativeSuspensionTime = 9", "RunSeconds = real(\"NaN\")",
    };
    struct rig *rig = rig_of("JOB a n.sub\n");

    for (size_t i = 0; i < G_N_ELEMENTS(flaws); i++)
        rig_add_run(rig, (struct rig_run){ "a", "home", 5, .attributes = flaws[i] });
    rig_forecast(rig);
    expect(rig, "a", 60, COST_GUESS);
    rig_free(rig);
}

static void test_a_run_is_converted_by_its_hosts_speed(void)
{
    struct rig *rig = rig_of(THREE_NODES);

    rig_add_host(rig, "fast", "Speed = 4");
    rig_add_run(rig, (struct rig_run){ "a", "fast", .seconds = 10 });
    rig_add_run(rig, (struct rig_run){ "b", "gone", .seconds = 10 });
    rig_forecast(rig);
    expect(rig, "a", 40, COST_HISTORY);
    expect(rig, "b", 10, COST_HISTORY);
    rig_free(rig);
}

static void test_this_run_teaches_only_what_no_earlier_one_does(void)
{
    struct rig *rig = rig_of(THREE_NODES);

    rig_add_run(rig, (struct rig_run){ "a", "home", 8, .is_current = true });
    rig_forecast(rig);
    expect(rig, "b", 8, COST_KIN);
    rig_add_run(rig, (struct rig_run){ "c", "home", .seconds = 3 });
    rig_forecast(rig);
    expect(rig, "b", 3, COST_KIN);
    rig_free(rig);
}

static void test_the_rest_cost_the_median_of_the_known(void)
{
    struct rig *rig = rig_of(THREE_NODES "JOB d other.sub\nESTIMATE a 1\nESTIMATE b 4\n"
                                         "ESTIMATE c 100\n");

    rig_forecast(rig);
    expect(rig, "d", 4, COST_GUESS);
    rig_free(rig);
}

static void test_a_node_whose_job_is_not_known_has_its_history(void)
{
    struct rig *rig = rig_of("JOB a later.sub\nSUBDAG EXTERNAL b inner.dag\n");

    rig_add_run(rig, (struct rig_run){ "a", "home", 7, .attributes = "Cmd = \"/any\"" });
    rig_add_run(rig,
                (struct rig_run){ "b", "", -1,
                                  .attributes = "JobUniverse = 7; LastRemoteWallClockTime = 30" });
    rig_forecast(rig);
    expect(rig, "a", 7, COST_HISTORY);
    expect(rig, "b", 30, COST_HISTORY);
    rig_free(rig);
}

UNIT_SUITE(costs)
{
    CU_ADD_TEST(suite, test_estimates_take_units_in_any_case_and_spacing);
    CU_ADD_TEST(suite, test_estimates_keep_to_their_file_and_the_later_wins);
    CU_ADD_TEST(suite, test_estimates_are_stored_with_their_nodes);
    CU_ADD_TEST(suite, test_an_attribute_estimates_unless_a_command_does);
    CU_ADD_TEST(suite, test_a_jdl_node_may_have_an_estimate);
    CU_ADD_TEST(suite, test_a_node_costs_the_median_of_its_own_runs);
    CU_ADD_TEST(suite, test_runs_of_the_same_work_count_before_others);
    CU_ADD_TEST(suite, test_only_undisturbed_successes_count);
    CU_ADD_TEST(suite, test_a_run_is_converted_by_its_hosts_speed);
    CU_ADD_TEST(suite, test_this_run_teaches_only_what_no_earlier_one_does);
    CU_ADD_TEST(suite, test_the_rest_cost_the_median_of_the_known);
    CU_ADD_TEST(suite, test_a_node_whose_job_is_not_known_has_its_history);
}
