#include "forecast/fitting.h"
#include "unit/ads.h"
#include "unit/forecast/rig.h"

static const struct machine_forecast *host(const struct rig *rig, const char *name)
{
    return &rig->forecast->hosts[rig_machine(rig, name) - rig->forecast->machines];
}

static void test_both_sides_requirements_hold(void)
{
    struct rig *rig = rig_new();

    rig_read(rig, "JOB any n.sub\nJOB picky n.sub\nJOB big n.sub\nJOB vip n.sub\nJOB none n.sub\n"
                  "VARS picky requirements=\"Machine == \\\"b\\\"\"\nVARS big memory=\"9000\"\n"
                  "VARS vip +Badge=\"1\"\nVARS none memory=\"1000000\"\n");
    rig_add_host(rig, "a", "TotalMemory = 16000");
    rig_add_host(rig, "b", "Requirements = TARGET.User == strcat(TARGET.Owner, \"@here\")");
    rig_add_host(rig, "club", "Requirements = TARGET.Badge =?= 1");
    rig_add_host(rig, "drained", "Requirements = false");
    rig_forecast(rig);
    UNIT_ASSERT_TEXT(rig_places(rig, "any"), "a b");
    UNIT_ASSERT_TEXT(rig_places(rig, "picky"), "b");
    UNIT_ASSERT_TEXT(rig_places(rig, "big"), "a");
    UNIT_ASSERT_TEXT(rig_places(rig, "vip"), "a b club");
    UNIT_ASSERT_TEXT(rig_places(rig, "none"), FORECAST_UNSTEERED_NAME);
    CU_ASSERT(rig_node(rig, "none")->is_unmatched && !rig_node(rig, "none")->is_steerable);
    CU_ASSERT(!rig_node(rig, "big")->is_unmatched && rig_node(rig, "big")->is_steerable);
    CU_ASSERT_EQUAL(rig_index(rig, "drained"), NO_MACHINE);
    UNIT_ASSERT_TEXT(host(rig, "b")->pool_host, "pool-b");
    rig_free(rig);
}

static void test_a_pool_that_suits_no_node_still_has_its_hosts(void)
{
    struct rig *rig = rig_new();

    rig_read(rig, "JOB a n.sub\nVARS a memory=\"1000000\"\n");
    rig_add_host(rig, "x", "TotalCpus = 3");
    rig_forecast(rig);
    CU_ASSERT(rig_node(rig, "a")->is_unmatched);
    CU_ASSERT_EQUAL(rig_machine(rig, "x")->lanes, 3);
    rig_free(rig);
}

static void test_the_scarcest_resource_sets_the_lanes(void)
{
    static const struct {
        const char *lines;
        int lanes;
    } cases[] = {
        { "", 8 },
        { "VARS ALL_NODES request_cpus=\"3\"", 2 },
        { "VARS ALL_NODES memory=\"2500\"", 3 },
        { "VARS ALL_NODES request_gpus=\"1\"", 2 },
        { "VARS a request_cpus=\"8\"\nESTIMATE a 1\nESTIMATE b 6", 4 },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *dag = g_strconcat("JOB a n.sub\nJOB b n.sub\n", cases[i].lines, NULL);
        struct rig *rig = rig_new();

        rig_read(rig, dag);
        rig_add_host(rig, "x", "TotalCpus = 8; TotalGPUs = 2; GPUs = 2");
        rig_forecast(rig);
        CU_ASSERT_EQUAL(rig_machine(rig, "x")->lanes, cases[i].lanes);
        rig_free(rig);
    }
}

static void test_only_jobs_outside_the_plan_take_lanes(void)
{
    for (int is_static = 0; is_static < 2; is_static++) {
        struct rig *rig = rig_new();

        rig_read(rig, "JOB a n.sub\n");
        rig_add_host(rig, "x",
                     is_static ? "TotalCpus = 5; StaticSlots = 5; StaticSlotCpus = 1;"
                                 " StaticSlotMemory = 100"
                               : "TotalCpus = 5; Cpus = 1");
        rig_add_claim(rig, "planned", g_get_user_name(), "");
        rig_add_claim(rig, "unplanned", g_get_user_name(), "");
        rig_add_claim(rig, "theirs", "somebody-else", "Cpus = 2");
        g_hash_table_add(rig->survey.unplanned_slots, g_strdup("unplanned"));
        CU_ASSERT_EQUAL(rig_forecast(rig)->problem.machine_count, 1);
        CU_ASSERT_EQUAL(rig_machine(rig, "x")->lanes, 5);
        rig->request.counts_load = true;
        rig_forecast(rig);
        CU_ASSERT_EQUAL(rig_machine(rig, "x")->lanes, 2);
        CU_ASSERT_EQUAL(host(rig, "x")->held_lanes, 3);
        rig_free(rig);
    }
}

static void test_a_full_host_is_only_for_nodes_with_no_other(void)
{
    struct rig *rig = rig_new();

    rig->request.counts_load = true;
    rig_read(rig, "JOB any n.sub\nJOB big n.sub\nVARS big memory=\"9000\"\n");
    rig_add_host(rig, "free", "");
    rig_add_host(rig, "full", "TotalMemory = 16000; Cpus = 0");
    rig_forecast(rig);
    CU_ASSERT(host(rig, "full")->is_full && !host(rig, "free")->is_full);
    CU_ASSERT_EQUAL(rig_machine(rig, "full")->lanes, 1);
    UNIT_ASSERT_TEXT(rig_places(rig, "any"), "free");
    UNIT_ASSERT_TEXT(rig_places(rig, "big"), "full");
    CU_ASSERT_FALSE(rig_node(rig, "big")->is_unmatched);
    rig_free(rig);
}

static void test_a_link_that_is_not_measured_is_like_the_others(void)
{
    struct rig *rig = rig_new();

    rig_read(rig, "JOB a n.sub\n");
    rig_add_host(rig, "new", "LinkLatency = 0.5");
    rig_forecast(rig);
    ASSERT_NEAR(rig_machine(rig, "new")->inbound.bandwidth, 100e6);
    rig_add_host(rig, "old", "LinkLatency = 0.01; LinkBandwidth = 5e6");
    rig_forecast(rig);
    ASSERT_NEAR(rig_machine(rig, "old")->inbound.latency, 0.01);
    ASSERT_NEAR(rig_machine(rig, "new")->inbound.latency, 0.5);
    ASSERT_NEAR(rig_machine(rig, "new")->inbound.bandwidth, 5e6);
    rig_free(rig);
}

static void test_without_a_workflow_there_are_only_hosts_as_measured(void)
{
    struct rig *rig = rig_new();

    rig_read(rig, NULL);
    CU_ASSERT_EQUAL(rig_forecast(rig)->problem.machine_count, 0);
    rig_add_host(rig, "home", "TotalCpus = 4; Site = \"north\"");
    rig_add_host(rig, "x", "LinkBandwidth = 5e6");
    rig_add_host(rig, "drained", "Requirements = false");
    CU_ASSERT_EQUAL(rig_forecast(rig)->problem.machine_count, 2);
    CU_ASSERT_EQUAL(rig_machine(rig, "home")->lanes, 4);
    UNIT_ASSERT_TEXT(rig_machine(rig, "home")->site, "north");
    ASSERT_NEAR(rig_machine(rig, "home")->inbound.bandwidth, 0);
    ASSERT_NEAR(rig_machine(rig, "x")->inbound.bandwidth, 5e6);
    rig_free(rig);
}

static void test_described_machines_take_any_job_unless_the_pool_knows_better(void)
{
    const struct plan_machine machines[] = { { "dream", .speed = 7, .lanes = 3 },
                                             { "X", .speed = 1, .lanes = 1 } };
    struct rig *rig = rig_new();

    rig->request.machines = machines;
    rig->request.machine_count = G_N_ELEMENTS(machines);
    rig_read(rig, "JOB any n.sub\nJOB big n.sub\nVARS big memory=\"9000\"\n");
    rig_add_host(rig, "x", "");
    rig_add_host(rig, "y", "");
    rig_forecast(rig);
    UNIT_ASSERT_TEXT(rig_places(rig, "any"), "dream X");
    UNIT_ASSERT_TEXT(rig_places(rig, "big"), "dream");
    CU_ASSERT(rig_machine(rig, "dream")->speed == 7 && rig_machine(rig, "dream")->lanes == 3);
    rig_free(rig);
}

static void test_a_large_pool_gives_its_best_its_rare_and_its_busy_hosts(void)
{
    struct rig *rig = rig_new();

    rig->request.counts_load = true;
    rig_read(rig, "JOB any n.sub\nJOB big n.sub\nVARS big memory=\"9000\"\n");
    for (int i = 1; i <= 1000; i++) {
        g_autofree char *name = g_strdup_printf("h%d", i);

        classad_set_int(rig_add_host(rig, name, i == 5 ? "TotalMemory = 9000" : ""), "Speed", i);
    }
    rig_add_host(rig, "busy", "Cpus = 0");
    rig_add_claim(rig, "planned", g_get_user_name(), "");
    CU_ASSERT_EQUAL(rig_forecast(rig)->problem.machine_count, FITTING_USUAL_MACHINES + 1);
    CU_ASSERT(rig_index(rig, "h746") != NO_MACHINE && rig_index(rig, "h745") == NO_MACHINE);
    CU_ASSERT(rig_index(rig, "busy") != NO_MACHINE);
    UNIT_ASSERT_TEXT(rig_places(rig, "big"), "h5");
    rig_free(rig);
}

static void test_a_job_that_is_too_costly_to_judge_is_left_alone(void)
{
    g_autofree char *costly = unit_costly_attributes("1", 17, "");
    struct rig *rig = rig_new();

    rig_read(rig, "JOB any n.sub\nJOB slow n.sub\nVARS slow requirements=\"TARGET.Burn > 0\"\n");
    rig_add_host(rig, "x", costly);
    rig_forecast(rig);
    CU_ASSERT(rig_node(rig, "any")->is_steerable);
    CU_ASSERT(!rig_node(rig, "slow")->is_steerable && !rig_node(rig, "slow")->is_unmatched);
    rig_free(rig);
}

static void test_a_job_that_waits_for_a_date_is_not_unmatched(void)
{
    struct rig *rig = rig_new();

    rig_read(rig, "JOB a n.sub\nVARS a deferral_time=\"4000000000\"\n");
    rig_add_host(rig, "x", "");
    rig_forecast(rig);
    CU_ASSERT(!rig_node(rig, "a")->is_steerable && !rig_node(rig, "a")->is_unmatched);
    rig_free(rig);
}

UNIT_SUITE(machines)
{
    CU_ADD_TEST(suite, test_both_sides_requirements_hold);
    CU_ADD_TEST(suite, test_a_pool_that_suits_no_node_still_has_its_hosts);
    CU_ADD_TEST(suite, test_the_scarcest_resource_sets_the_lanes);
    CU_ADD_TEST(suite, test_only_jobs_outside_the_plan_take_lanes);
    CU_ADD_TEST(suite, test_a_full_host_is_only_for_nodes_with_no_other);
    CU_ADD_TEST(suite, test_a_link_that_is_not_measured_is_like_the_others);
    CU_ADD_TEST(suite, test_without_a_workflow_there_are_only_hosts_as_measured);
    CU_ADD_TEST(suite, test_described_machines_take_any_job_unless_the_pool_knows_better);
    CU_ADD_TEST(suite, test_a_large_pool_gives_its_best_its_rare_and_its_busy_hosts);
    CU_ADD_TEST(suite, test_a_job_that_is_too_costly_to_judge_is_left_alone);
    CU_ADD_TEST(suite, test_a_job_that_waits_for_a_date_is_not_unmatched);
}
