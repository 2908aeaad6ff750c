/* One round's plan for a workflow that is under way on two hosts. */
#include "planner/replan.h"
#include "unit/forecast/rig.h"

enum { X, Y, HOSTS };
enum { NOW_MS = 100000000, NODE_S = 10 };

struct scene {
    struct rig *rig;
    struct situation situation;
    struct itinerary *plan;
};

/* The nodes are n0 and so on, and the plan in force has no bookings yet. */
static void scene_open(struct scene *scene, int nodes, const char *lines)
{
    g_autoptr(GString) dag = g_string_new(NULL);

    for (int i = 0; i < nodes; i++)
        g_string_append_printf(dag, "JOB n%d n.sub\n", i);
    if (nodes > 0)
        g_string_append_printf(dag, "ESTIMATE ALL_NODES %d\n", NODE_S);
    g_string_append_printf(dag, "%s\n", lines);
    *scene = (struct scene){
        rig_new(),
        .situation = { NOW_MS, .snapshot.extras = g_hash_table_new(NULL, NULL),
                       .own = itinerary_new(1), .others = g_ptr_array_new(),
                       .machines = g_hash_table_new(g_str_hash, g_str_equal),
                       .first_rounds = g_new0(int, HOSTS + 1) },
    };
    rig_read(scene->rig, dag->str);
    itinerary_add_host(scene->situation.own, "pool-x", 0);
    itinerary_add_host(scene->situation.own, "pool-y", 0);
}

static void scene_close(struct scene *scene)
{
    scene->situation.snapshot.graph = NULL; /* these two are the rig's */
    scene->situation.forecast = NULL;
    situation_clear(&scene->situation);
    itinerary_free(scene->plan);
    rig_free(scene->rig);
}

/* Its times count from now. */
static void book(struct scene *scene, struct booking booking)
{
    struct node *node = graph_node(scene->rig->workflow.graph, booking.node);

    if (booking.stage != BOOKING_WAITS)
        node->progress.stage =
            booking.run_ms > 0 && booking.stage == BOOKING_ENDED ? STAGE_SUCCEEDED : STAGE_JOBS;
    booking.start_ms += NOW_MS;
    booking.finish_ms += NOW_MS;
    g_array_append_val(scene->situation.own->bookings, booking);
}

static void book_past(struct scene *scene, int node, int host, int start_ms, int run_ms)
{
    book(scene, (struct booking){ node, host, NO_LANE, BOOKING_ENDED, .start_ms = start_ms,
                                  .finish_ms = start_ms + run_ms, .run_ms = run_ms });
}

/* The hosts get those attributes. */
static void plan_round(struct scene *scene, const char *x, const char *y)
{
    struct situation *situation = &scene->situation;
    struct rig *rig = scene->rig;

    situation->snapshot.graph = rig->workflow.graph;
    rig->request.engine = situation->snapshot.engine =
        engine_new(rig->workflow.graph, &(struct throttles){ 0 }, (struct halt){ 0 }, NULL, NULL);
    survey_clear(&rig->survey);
    survey_init(&rig->survey, &rig->request);
    rig_add_host(rig, "x", x);
    rig_add_host(rig, "y", y);
    rig_forecast(rig);
    situation->forecast = rig->forecast;
    for (int i = 0; i < HOSTS; i++)
        g_hash_table_insert(situation->machines, (char *)rig->forecast->hosts[i].pool_host,
                            GINT_TO_POINTER(i + 1));
    scene->plan = replan(situation, NULL);
    UNIT_REQUIRE(scene->plan);
}

static int count_waiting(const struct scene *scene, int host)
{
    int count = 0;

    for (guint i = 0; i < scene->plan->bookings->len; i++) {
        const struct booking *booking = itinerary_booking(scene->plan, i);

        count += booking->stage == BOOKING_WAITS && booking->host == host;
    }
    return count;
}

static void test_a_node_that_cannot_run_does_not_freeze_the_plan_of_the_others(void)
{
    struct scene scene;

    scene_open(&scene, 6, "VARS n4 request_cpus=\"99\"\nPARENT n4 CHILD n5");
    for (int i = 0; i < 4; i++)
        book(&scene, (struct booking){ i, X, .start_ms = i, .finish_ms = i + 1 });
    book(&scene, (struct booking){ 4, ANY_HOST, NO_LANE, .stage = BOOKING_RELEASED });
    plan_round(&scene, "", "");
    CU_ASSERT_EQUAL(count_waiting(&scene, X), 2);
    CU_ASSERT_EQUAL(count_waiting(&scene, Y), 2);
    CU_ASSERT_EQUAL(scene.plan->end_ms, 0);
    scene_close(&scene);
}

static void test_nodes_leave_a_fast_host_on_which_a_job_never_begins(void)
{
    struct scene scene;

    scene_open(&scene, 2, "");
    book(&scene, (struct booking){ 0, X, 0, BOOKING_RUNS, .start_ms = -60000, .finish_ms = -500 });
    book(&scene, (struct booking){ 1, X, .finish_ms = 1000 });
    plan_round(&scene, "Speed = 10", "");
    CU_ASSERT_EQUAL(count_waiting(&scene, Y), 1);
    scene_close(&scene);
}

/* While n0 runs on one of x's two lanes, the other lane and y's two run a node each 10 s. */
static void test_one_long_node_does_not_make_its_host_count_as_slow(void)
{
    enum { TURNS = 30, TO_COME = 300 };
    struct scene scene;
    int node = 0;

    scene_open(&scene, 1 + 3 * TURNS + TO_COME, "");
    book(&scene, (struct booking){ node++, X, 0, BOOKING_RUNS, .start_ms = -TURNS * 10000,
                                   .run_ms = TURNS * INT64_C(10000) });
    for (int i = 0; i < 3 * TURNS; i++)
        book_past(&scene, node++, i % 3 ? Y : X, (i / 3 - TURNS) * 10000 + 1, 10000);
    plan_round(&scene, "TotalCpus = 2", "TotalCpus = 2");
    CU_ASSERT_TRUE(count_waiting(&scene, X) > TO_COME * 4 / 10);
    scene_close(&scene);
}

static void test_speeds_are_corrected_in_a_workflow_too_large_to_read_whole(void)
{
    struct scene scene;

    scene_open(&scene, PREVIEWS_MOST_NODES + 2, "");
    book_past(&scene, 0, X, -100000, 100000);
    book_past(&scene, 1, Y, -100000, 10000);
    plan_round(&scene, "", "");
    CU_ASSERT_TRUE(count_waiting(&scene, Y) > 4 * count_waiting(&scene, X));
    scene_close(&scene);
}

static void test_a_wrong_guess_does_not_rescale_the_estimates(void)
{
    struct scene scene;

    scene_open(&scene, 0, "JOB n0 n.sub\nJOB n1 n.sub\nESTIMATE n1 10");
    book_past(&scene, 0, X, -10, 10);
    plan_round(&scene, "", "");
    CU_ASSERT_EQUAL(scene.rig->forecast->nodes[0].source, COST_GUESS);
    CU_ASSERT_EQUAL(scene.plan->end_ms, NOW_MS + 10000);
    scene_close(&scene);
}

static void test_a_large_node_that_is_done_takes_no_lanes_away(void)
{
    struct scene scene;

    scene_open(&scene, 6,
               "VARS n0 request_cpus=\"4\"\nESTIMATE n0 1000\nPARENT n1 CHILD n2 n3 n4 n5");
    book_past(&scene, 0, X, -1000000, 1000000);
    plan_round(&scene, "TotalCpus = 4", "TotalCpus = 4");
    CU_ASSERT_EQUAL(scene.plan->end_ms, NOW_MS + 2 * NODE_S * 1000);
    scene_close(&scene);
}

UNIT_SUITE(replan)
{
    CU_ADD_TEST(suite, test_a_node_that_cannot_run_does_not_freeze_the_plan_of_the_others);
    CU_ADD_TEST(suite, test_nodes_leave_a_fast_host_on_which_a_job_never_begins);
    CU_ADD_TEST(suite, test_one_long_node_does_not_make_its_host_count_as_slow);
    CU_ADD_TEST(suite, test_speeds_are_corrected_in_a_workflow_too_large_to_read_whole);
    CU_ADD_TEST(suite, test_a_wrong_guess_does_not_rescale_the_estimates);
    CU_ADD_TEST(suite, test_a_large_node_that_is_done_takes_no_lanes_away);
}
