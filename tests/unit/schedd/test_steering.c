/* How the schedd follows a plan, and what it does without one. */
#include "match/market.h"
#include "schedd/sessions.h"
#include "unit/frames.h"
#include "unit/schedd/workflow_scene.h"
#include "unit/unit.h"
#include "workflow/timetable.h"

static struct conn *open_planned(struct rig *rig)
{
    struct conn *steward = open_workflow(rig, "JOB a n.sub\n", PLANNING_IN_ROUNDS);

    CU_ASSERT_EQUAL(unit_count_frames(&steward->heard, MSG_PLAN), 1);
    CU_ASSERT_EQUAL(unit_count_frames(&steward->heard, MSG_ERRAND), 0);
    return steward;
}

static struct conn *connect_as(struct rig *rig, uid_t uid, const char *owner)
{
    struct conn *client = &rig->others[1];

    client->handler = &sessions_client_handler;
    client->context = sessions_welcome(&rig->schedd, client, uid, owner);
    return client;
}

static void send_plan(struct rig *rig, struct conn *client)
{
    struct itinerary *plan = itinerary_new(WORKFLOW);
    struct booking booking = { .host = itinerary_add_host(plan, "north", 1), .finish_ms = 1000 };

    g_array_append_val(plan->bookings, booking);
    itinerary_put(rig_say(client, MSG_SET_PLAN), plan);
    rig_turn(rig, 0);
    itinerary_free(plan);
}

/* Whether the class that the matchmaker has just been told of would take that host. */
static bool demands(const struct rig *rig, const char *host)
{
    const struct frame_buffer *heard = &rig->matchmaker.heard;
    struct classad *machine = classad_parse("[ Requirements = true ]", CLASSAD_NEW, NULL);
    bool matches = false;

    classad_set_string(machine, "PoolHost", host);
    for (int i = 0; i < unit_count_frames(heard, MSG_DEMAND); i++) {
        struct frame in = unit_frame(heard, MSG_DEMAND, i);
        struct demand demand;

        frame_get_int(&in);
        demand = demand_get(&in);
        matches |= demand.count > 0 && demand.ad && classad_match(demand.ad, machine);
        classad_unref(demand.ad);
    }
    classad_unref(machine);
    return matches;
}

static void test_a_job_asks_for_its_planned_host_alone_and_soon_for_any(void)
{
    struct rig rig;
    struct conn *steward = open_planned(&rig);

    send_plan(&rig, connect_as(&rig, 1000, "ann"));
    answer_errand(&rig, last_errand(steward).cluster);
    CU_ASSERT_TRUE(demands(&rig, "north"));
    CU_ASSERT_FALSE(demands(&rig, "south"));
    rig_turn(&rig, TIMETABLE_PATIENCE_MS);
    CU_ASSERT_TRUE(demands(&rig, "south"));
    rig_close(&rig);
}

static void test_a_restart_forgets_the_host(void)
{
    struct rig rig;
    struct conn *steward = open_planned(&rig);

    send_plan(&rig, connect_as(&rig, 1000, "ann"));
    answer_errand(&rig, last_errand(steward).cluster);
    rig_restart(&rig);
    CU_ASSERT_TRUE(demands(&rig, "south"));
    rig_close(&rig);
}

static void test_nodes_go_on_if_the_planner_fails(void)
{
    struct rig rig;
    struct conn *steward = open_planned(&rig);

    frame_put_string(rig_say(steward, MSG_PLANNED), "it crashed");
    rig_turn(&rig, 0);
    answer_errand(&rig, last_errand(steward).cluster);
    CU_ASSERT_TRUE(demands(&rig, "south"));
    rig_turn(&rig, 1000);
    CU_ASSERT_EQUAL(unit_count_frames(&steward->heard, MSG_PLAN), 0);
    rig_close(&rig);
}

static void test_nodes_go_on_if_the_planner_hangs(void)
{
    struct rig rig;
    struct conn *steward = open_planned(&rig);

    rig_turn(&rig, 29000);
    CU_ASSERT_EQUAL(unit_count_frames(&steward->heard, MSG_ERRAND), 0);
    rig_turn(&rig, 1000);
    CU_ASSERT_EQUAL(last_errand(steward).kind, ERRAND_SUBMIT);
    rig_close(&rig);
}

static void test_another_user_can_neither_set_nor_see_the_plan(void)
{
    struct rig rig;
    struct conn *steward = open_planned(&rig);
    struct conn *other = connect_as(&rig, 1001, "eve");

    frame_put_int(rig_say(other, MSG_GET_PLAN), WORKFLOW);
    send_plan(&rig, other);
    CU_ASSERT_EQUAL(unit_count_frames(&other->heard, MSG_ERROR), 2);
    CU_ASSERT_EQUAL(unit_count_frames(&steward->heard, MSG_ERRAND), 0);
    rig_close(&rig);
}

static void test_a_plan_of_more_hosts_than_a_planner_knows_is_refused(void)
{
    struct rig rig;
    struct conn *steward = open_planned(&rig);
    struct conn *client = connect_as(&rig, 1000, "ann");
    struct itinerary *plan = itinerary_new(WORKFLOW);

    while (plan->hosts->len <= ITINERARY_MOST_PLANNED_HOSTS)
        itinerary_add_host(plan, "north", 1);
    itinerary_put(rig_say(client, MSG_SET_PLAN), plan);
    rig_turn(&rig, 0);
    CU_ASSERT_EQUAL(unit_count_frames(&client->heard, MSG_ERROR), 1);
    CU_ASSERT_EQUAL(unit_count_frames(&steward->heard, MSG_ERRAND), 0);
    itinerary_free(plan);
    rig_close(&rig);
}

UNIT_SUITE(steering)
{
    CU_ADD_TEST(suite, test_a_job_asks_for_its_planned_host_alone_and_soon_for_any);
    CU_ADD_TEST(suite, test_a_restart_forgets_the_host);
    CU_ADD_TEST(suite, test_nodes_go_on_if_the_planner_fails);
    CU_ADD_TEST(suite, test_nodes_go_on_if_the_planner_hangs);
    CU_ADD_TEST(suite, test_another_user_can_neither_set_nor_see_the_plan);
    CU_ADD_TEST(suite, test_a_plan_of_more_hosts_than_a_planner_knows_is_refused);
}
