#include <sys/stat.h>

#include "unit/forecast/rig.h"

static bool is_milestone(const struct rig *rig, const char *node)
{
    return task_graph_task(rig->forecast->graph, rig_task(rig, node))->is_milestone;
}

static void test_nodes_without_work_are_milestones(void)
{
    for (int drops_done = 0; drops_done < 2; drops_done++) {
        struct rig *rig = rig_new();

        rig->request.drops_done = drops_done;
        rig_read(rig, "JOB a n.sub\nJOB noop n.sub NOOP\nJOB done n.sub DONE\nSERVICE s n.sub\n");
        rig_add_host(rig, "home", "");
        CU_ASSERT_EQUAL(rig_forecast(rig)->unsteered, NO_MACHINE);
        CU_ASSERT(!is_milestone(rig, "a") && is_milestone(rig, "noop") && is_milestone(rig, "s"));
        CU_ASSERT_EQUAL(is_milestone(rig, "done"), drops_done);
        CU_ASSERT_EQUAL(rig_node(rig, "noop")->source, COST_NONE);
        CU_ASSERT(rig_node(rig, "a")->is_steerable && !rig_node(rig, "noop")->is_steerable);
        rig_free(rig);
    }
}

static void test_nodes_without_one_slot_take_time_but_no_lane(void)
{
    static const char *const nodes[] = { "sub", "local", "mpi", "many" };
    struct rig *rig = rig_new();

    rig_read(rig, "JOB a n.sub\nSUBDAG EXTERNAL sub inner.dag\nJOB local n.sub\nJOB mpi n.sub\n"
                  "JOB many n.sub\nVARS local universe=\"local\"\nVARS many jobs=\"9\"\n"
                  "VARS mpi universe=\"parallel\" machine_count=\"2\"\nESTIMATE ALL_NODES 10\n");
    rig_add_host(rig, "home", "TotalCpus = 2");
    rig_add_host(rig, "fast", "TotalCpus = 2; Speed = 3");
    rig_forecast(rig);
    UNIT_ASSERT_TEXT(rig_places(rig, "a"), "fast home");
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++) {
        UNIT_ASSERT_TEXT(rig_places(rig, nodes[i]), FORECAST_UNSTEERED_NAME);
        CU_ASSERT(!rig_node(rig, nodes[i])->is_steerable && !rig_node(rig, nodes[i])->is_unmatched);
    }
    CU_ASSERT_EQUAL(rig_machine(rig, FORECAST_UNSTEERED_NAME)->lanes, 4);
    ASSERT_NEAR(rig_cost(rig, "sub"), 10);
    ASSERT_NEAR(rig_cost(rig, "many"), 15); /* three waves on four lanes, at a mean speed of 2 */
    rig_free(rig);
}

static void test_nodes_with_too_many_jobs_to_count_are_like_their_fellows(void)
{
    struct rig *rig = rig_new();

    rig_read(rig, "JOB a n.sub\nJOB b n.sub\nJOB c n.sub\nVARS ALL_NODES jobs=\"60000\"\n"
                  "ESTIMATE ALL_NODES 1\n");
    rig_add_host(rig, "home", "");
    rig_forecast(rig);
    ASSERT_NEAR(rig_cost(rig, "a"), 60000);
    ASSERT_NEAR(rig_cost(rig, "c"), 60000);
    rig_free(rig);
}

static void test_files_that_a_parent_will_make_are_no_hindrance(void)
{
    struct rig *rig = rig_new();

    rig_read(rig, "JOB a n.sub\nVARS a takes=\"later\" initialdir=\"to/come\" log=\"no/where\"\n");
    rig_add_host(rig, "home", "");
    rig_forecast(rig);
    CU_ASSERT(rig_node(rig, "a")->is_steerable);
    rig_free(rig);
}

static void test_what_cannot_be_read_without_effect_is_a_plain_job(void)
{
    static const char *const texts[] = {
        "executable = x\nqueue v from touch ran |\n",
        "include command : touch ran\nexecutable = x\nqueue\n",
        "include ifexist : touch ran |\nexecutable = x\nqueue\n",
        "include : pipe\nexecutable = x\nqueue\n",
        "executable = x\nqueue v from pipe\n",
        "executable = x\nqueue v from -\n",
        "executable = x\nqueue v matching *.later\n",
        "executable = x\nqueue\nerror : wrong\n",
        "half a li",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        struct rig *rig = rig_new();
        g_autofree char *pipe = g_build_filename(rig->folder, "pipe", NULL);
        g_autofree char *ran = g_build_filename(rig->folder, "ran", NULL);

        CU_ASSERT_EQUAL(mkfifo(pipe, 0600), 0);
        rig_write(rig, "odd.sub", texts[i]);
        rig_read(rig, "JOB odd odd.sub\nJOB absent later.sub\nJOB piped pipe\nJOB stdin -\n");
        rig_add_host(rig, "home", "");
        rig_forecast(rig);
        for (int node = 0; node < 4; node++)
            CU_ASSERT(!rig->forecast->nodes[node].is_steerable &&
                      !rig->forecast->nodes[node].is_unmatched);
        UNIT_ASSERT_TEXT(rig_places(rig, "odd"), "home");
        CU_ASSERT_FALSE(g_file_test(ran, G_FILE_TEST_EXISTS));
        rig_free(rig);
    }
}

static void test_a_large_workflow_is_read_only_where_it_goes_on(void)
{
    enum { NODES = PREVIEWS_MOST_NODES + 50 };
    g_autoptr(GString) dag = g_string_new("JOB last other.sub\nJOB n0 n.sub DONE\n");
    struct rig *rig = rig_new();

    for (int i = 1; i < NODES; i++)
        g_string_append_printf(dag, "JOB n%d n.sub\nPARENT n%d CHILD n%d\n", i, i - 1, i);
    g_string_append_printf(dag, "PARENT n%d CHILD last\nVARS ALL_NODES memory=\"4000\"\n",
                           NODES - 1);
    rig_write(rig, "other.sub", "executable = x\nqueue\n");
    rig_read(rig, dag->str);
    rig_add_host(rig, "big", "");
    rig_add_host(rig, "small", "TotalMemory = 2000");
    rig_forecast(rig);
    CU_ASSERT_EQUAL(rig->survey.previews.owned->len, PREVIEWS_MOST_NODES + 1);
    CU_ASSERT(rig_node(rig, "n1")->is_steerable && rig_node(rig, "last")->is_steerable);
    CU_ASSERT(!rig_node(rig, "n0")->is_steerable && !rig_node(rig, "n4040")->is_steerable);
    UNIT_ASSERT_TEXT(rig_places(rig, "n4040"), "big");
    UNIT_ASSERT_TEXT(rig_places(rig, "last"), "big small");
    rig_free(rig);
}

UNIT_SUITE(nodes)
{
    CU_ADD_TEST(suite, test_nodes_without_work_are_milestones);
    CU_ADD_TEST(suite, test_nodes_without_one_slot_take_time_but_no_lane);
    CU_ADD_TEST(suite, test_nodes_with_too_many_jobs_to_count_are_like_their_fellows);
    CU_ADD_TEST(suite, test_files_that_a_parent_will_make_are_no_hindrance);
    CU_ADD_TEST(suite, test_what_cannot_be_read_without_effect_is_a_plain_job);
    CU_ADD_TEST(suite, test_a_large_workflow_is_read_only_where_it_goes_on);
}
