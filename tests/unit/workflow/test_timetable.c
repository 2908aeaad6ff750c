#include "unit/seeds.h"
#include "unit/unit.h"
#include "workflow/timetable.h"

enum { FIRST = 1, SECOND = 2, NODES = 4, START_MS = 1000 };

struct bench {
    struct timetable *timetable;
    struct route *routes[SECOND + 1];
    int64_t now_ms;
};

static void bench_open(struct bench *bench, const char *second_owner)
{
    *bench = (struct bench){ timetable_new(), .now_ms = START_MS };
    bench->routes[FIRST] = route_open(bench->timetable, FIRST, g_intern_string("ann"), NODES, NULL);
    bench->routes[SECOND] =
        route_open(bench->timetable, SECOND, g_intern_string(second_owner), NODES, NULL);
}

static void bench_close(struct bench *bench)
{
    route_close(bench->routes[FIRST]);
    route_close(bench->routes[SECOND]);
    timetable_free(bench->timetable);
}

/* Node i takes the span from times[2 * i] to the next, after START_MS, on the one lane of "h". */
static void follow(struct bench *bench, int workflow, const int *times, int nodes)
{
    struct itinerary *plan = itinerary_new(workflow);
    int host = itinerary_add_host(plan, "h", 1);

    for (int i = 0; i < nodes; i++, times += 2) {
        struct booking booking = { i, host, .start_ms = START_MS + times[0],
                                   .finish_ms = START_MS + times[1] };

        g_array_append_val(plan->bookings, booking);
    }
    route_follow(bench->routes[workflow], plan);
    itinerary_free(plan);
}

#define FOLLOW(bench, workflow, ...)                                                               \
    follow(bench, workflow, (int[]){ __VA_ARGS__ }, G_N_ELEMENTS(((int[]){ __VA_ARGS__ })) / 2)

/* All cues until then, as in "go 1.0 round 2". */
static void expect(struct bench *bench, int until_ms, const char *expected)
{
    static const char *const words[] = { "go", "unsteer", "round" };
    g_autoptr(GString) text = g_string_new(NULL);
    struct cue cue;

    bench->now_ms = START_MS + until_ms;
    while (timetable_next(bench->timetable, bench->now_ms, &cue)) {
        g_string_append_printf(text, "%s%s %d", text->len ? " " : "", words[cue.kind],
                               cue.workflow);
        if (cue.kind != CUE_ROUND)
            g_string_append_printf(text, ".%d", cue.node);
    }
    CU_ASSERT_STRING_EQUAL(text->str, expected);
}

static void make_ready(struct bench *bench, int workflow, int node)
{
    CU_ASSERT_TRUE(route_holds_back(bench->routes[workflow], node, bench->now_ms));
}

static void run_on_h(struct bench *bench, int workflow, int node)
{
    route_note_queued(bench->routes[workflow], node, bench->now_ms);
    route_note_sent(bench->routes[workflow], node, "h", bench->now_ms);
    route_note_start(bench->routes[workflow], node, bench->now_ms);
}

static void finish(struct bench *bench, int workflow, int node)
{
    route_note_end(bench->routes[workflow], node, 1, bench->now_ms);
}

static void test_a_lane_runs_one_node_at_a_time_in_the_plans_order(void)
{
    struct bench bench;

    bench_open(&bench, "bob");
    make_ready(&bench, FIRST, 1);
    make_ready(&bench, FIRST, 0);
    expect(&bench, 0, "");
    FOLLOW(&bench, FIRST, 0, 1000, 1000, 2000);
    expect(&bench, 0, "go 1.0");
    CU_ASSERT_STRING_EQUAL(route_host_for(bench.routes[FIRST], 0, NULL), "h");
    run_on_h(&bench, FIRST, 0);
    CU_ASSERT_PTR_NULL(route_host_for(bench.routes[FIRST], 0, NULL));
    expect(&bench, 1000, "");
    finish(&bench, FIRST, 0);
    expect(&bench, 1000, "go 1.1");
    bench_close(&bench);
}

static void test_a_lane_is_kept_for_an_unready_node_only_so_long(void)
{
    struct bench bench;

    bench_open(&bench, "bob");
    FOLLOW(&bench, FIRST, 500, 1000, 1000, 2000, 2000, 3000);
    make_ready(&bench, FIRST, 1);
    make_ready(&bench, FIRST, 2);
    expect(&bench, 2000, "");
    expect(&bench, 2200, "go 1.1");
    run_on_h(&bench, FIRST, 1);
    expect(&bench, 3200, "");
    finish(&bench, FIRST, 1);
    expect(&bench, 3200, "go 1.2");
    bench_close(&bench);
}

static void test_new_plans_do_not_lengthen_that_wait(void)
{
    struct bench bench;

    bench_open(&bench, "bob");
    make_ready(&bench, FIRST, 1);
    for (int now = 0; now < 2200; now += 100) {
        FOLLOW(&bench, FIRST, now + 500, now + 1000, now + 1000, now + 2000);
        expect(&bench, now, "");
    }
    expect(&bench, 2200, "go 1.1");
    bench_close(&bench);
}

static void test_a_lane_waits_for_a_missed_node_only_once(void)
{
    struct bench bench;

    bench_open(&bench, "bob");
    FOLLOW(&bench, FIRST, 0, 1000, 1000, 2000, 2000, 3000);
    make_ready(&bench, FIRST, 1);
    make_ready(&bench, FIRST, 2);
    expect(&bench, 2200, "go 1.1");
    run_on_h(&bench, FIRST, 1);
    FOLLOW(&bench, FIRST, 3200, 4200, 2200, 3200, 4200, 5200);
    expect(&bench, 3200, "");
    finish(&bench, FIRST, 1);
    expect(&bench, 3200, "go 1.2");
    bench_close(&bench);
}

static void test_a_node_that_ends_in_under_half_its_time_asks_for_a_round(void)
{
    struct bench bench;

    bench_open(&bench, "bob");
    FOLLOW(&bench, FIRST, 0, 10000, 10000, 20000);
    make_ready(&bench, FIRST, 0);
    make_ready(&bench, FIRST, 1);
    expect(&bench, 0, "go 1.0");
    run_on_h(&bench, FIRST, 0);
    expect(&bench, 5000, "");
    finish(&bench, FIRST, 0);
    expect(&bench, 5000, "go 1.1");
    run_on_h(&bench, FIRST, 1);
    expect(&bench, 9000, "");
    finish(&bench, FIRST, 1);
    expect(&bench, 9000, "round 1");
    bench_close(&bench);
}

static void test_a_workflow_gives_way_to_its_sub_dag(void)
{
    struct itinerary *outer = itinerary_new(FIRST);
    struct bench bench;

    bench_open(&bench, "bob");
    route_close(bench.routes[SECOND]);
    FOLLOW(&bench, FIRST, 100, 2000);
    bench.routes[SECOND] =
        route_open(bench.timetable, SECOND, g_intern_string("ann"), NODES, bench.routes[FIRST]);
    FOLLOW(&bench, SECOND, 0, 600);
    make_ready(&bench, SECOND, 0);
    expect(&bench, 0, "round 1 go 2.0");
    route_describe(bench.routes[FIRST], bench.now_ms, outer);
    CU_ASSERT_EQUAL(outer->earlier_others, 1);
    itinerary_free(outer);
    bench_close(&bench);
}

static void test_a_later_workflow_takes_a_gap_only_if_it_fits(void)
{
    struct bench bench;

    bench_open(&bench, "ann");
    FOLLOW(&bench, FIRST, 1000, 2000);
    FOLLOW(&bench, SECOND, 0, 600, 2000, 2600);
    make_ready(&bench, SECOND, 0);
    make_ready(&bench, SECOND, 1);
    expect(&bench, 0, "round 2 go 2.0");
    run_on_h(&bench, SECOND, 0);
    expect(&bench, 600, "");
    finish(&bench, SECOND, 0);
    expect(&bench, 1000, "");
    make_ready(&bench, FIRST, 0);
    expect(&bench, 1000, "go 1.0");
    bench_close(&bench);
}

static void test_another_owners_plan_keeps_no_lane(void)
{
    struct bench bench;

    bench_open(&bench, "bob");
    FOLLOW(&bench, FIRST, 100, 2000);
    FOLLOW(&bench, SECOND, 0, 600);
    make_ready(&bench, SECOND, 0);
    expect(&bench, 0, "go 2.0");
    bench_close(&bench);
}

static guint count_shunned(const struct bench *bench, int64_t at_ms)
{
    struct itinerary *told = itinerary_new(FIRST);
    guint count;

    route_describe(bench->routes[FIRST], at_ms, told);
    count = told->shunned->len;
    itinerary_free(told);
    return count;
}

/* Nodes are to be missed in the order of their numbers. */
static void miss_h(struct bench *bench, int node, int at_ms)
{
    FOLLOW(bench, FIRST, 0, 1, 1, 2, 2, 3);
    make_ready(bench, FIRST, node);
    for (struct cue cue; timetable_next(bench->timetable, START_MS + at_ms, &cue);)
        continue;
    route_note_queued(bench->routes[FIRST], node, START_MS + at_ms);
    bench->now_ms = START_MS + at_ms + TIMETABLE_PATIENCE_MS;
    for (struct cue cue; timetable_next(bench->timetable, bench->now_ms, &cue);)
        continue;
}

static void test_a_job_that_does_not_get_its_host_takes_any(void)
{
    struct bench bench;

    bench_open(&bench, "bob");
    FOLLOW(&bench, FIRST, 0, 60000, 60000, 120000);
    make_ready(&bench, FIRST, 0);
    make_ready(&bench, FIRST, 1);
    expect(&bench, 0, "go 1.0");
    route_note_queued(bench.routes[FIRST], 0, bench.now_ms);
    expect(&bench, TIMETABLE_PATIENCE_MS - 1, "");
    expect(&bench, TIMETABLE_PATIENCE_MS, "unsteer 1.0 round 1 round 1");
    CU_ASSERT_PTR_NULL(route_host_for(bench.routes[FIRST], 0, NULL));
    route_abandon(bench.routes[FIRST]);
    expect(&bench, TIMETABLE_PATIENCE_MS, "go 1.1");
    CU_ASSERT_PTR_NULL(route_host_for(bench.routes[FIRST], 1, NULL));
    bench_close(&bench);
}

static void test_a_missed_host_is_shunned_ever_longer_until_a_node_gets_there(void)
{
    struct bench bench;

    bench_open(&bench, "bob");
    for (int node = 0; node < 2; node++) {
        int64_t span_ms = (int64_t)TIMETABLE_FIRST_SHUN_MS << node;

        miss_h(&bench, node, node * TIMETABLE_LONGEST_SHUN_MS);
        CU_ASSERT_EQUAL(count_shunned(&bench, bench.now_ms + span_ms - 1), 1);
        CU_ASSERT_EQUAL(count_shunned(&bench, bench.now_ms + span_ms), 0);
    }
    route_note_sent(bench.routes[FIRST], 1, "h", bench.now_ms);
    CU_ASSERT_EQUAL(count_shunned(&bench, bench.now_ms), 0);
    bench_close(&bench);
}

static void test_a_late_node_or_a_lost_host_asks_for_a_round(void)
{
    struct bench bench;

    bench_open(&bench, "bob");
    FOLLOW(&bench, FIRST, 0, 4000, 4000, 5000);
    make_ready(&bench, FIRST, 0);
    expect(&bench, 0, "go 1.0");
    timetable_lose_host(bench.timetable, "h"); /* it hangs up whenever it has no claim */
    run_on_h(&bench, FIRST, 0);
    expect(&bench, 5000, "");
    expect(&bench, 5200, "round 1");
    timetable_lose_host(bench.timetable, "other");
    expect(&bench, 9000, "");
    timetable_lose_host(bench.timetable, "h");
    expect(&bench, 9000, "round 1 round 1");
    bench_close(&bench);
}

/* Random plans, which may be absurd, meet random events. */

enum { WORKFLOWS = 3, SIZE = 12, HOSTS = 2, LANES = 2, MOST_STEPS = 20000 };
enum state { UNREADY, HELD_BACK, LET_GO, QUEUED, RUNNING, DONE };

struct world {
    GRand *random;
    struct timetable *timetable;
    struct route *routes[WORKFLOWS];
    bool wants_round[WORKFLOWS];
    enum state states[WORKFLOWS][SIZE];
    int64_t now_ms;
    int left;
};

static const char *const hosts[HOSTS] = { "north", "south" };

static void plan_at_random(struct world *world, int workflow)
{
    struct itinerary *plan = itinerary_new(workflow);

    for (int i = 0; i < HOSTS; i++)
        itinerary_add_host(plan, hosts[i], 1);
    for (int i = 0; i < SIZE; i++) {
        struct booking booking = { unit_below(world->random, SIZE + 1),
                                   unit_below(world->random, HOSTS),
                                   unit_below(world->random, LANES + 1) - 1,
                                   unit_below(world->random, 5) ? BOOKING_WAITS : BOOKING_RUNS,
                                   .start_ms = world->now_ms + unit_below(world->random, 5000) };

        booking.finish_ms = booking.start_ms + unit_below(world->random, 3000);
        g_array_append_val(plan->bookings, booking);
    }
    if (unit_below(world->random, 10) == 0)
        route_abandon(world->routes[workflow]);
    else
        route_follow(world->routes[workflow], plan);
    world->wants_round[workflow] = false;
    itinerary_free(plan);
}

/* Each node waits for the one at half its number. */
static void advance_node(struct world *world, int workflow, int node)
{
    struct route *route = world->routes[workflow];
    enum state *state = &world->states[workflow][node];
    const char *host = route_host_for(route, node, NULL);

    if (*state == UNREADY && (node == 0 || world->states[workflow][node / 2] == DONE)) {
        *state = route_holds_back(route, node, world->now_ms) ? HELD_BACK : LET_GO;
    } else if (*state == LET_GO) {
        route_note_queued(route, node, world->now_ms);
        *state = QUEUED;
    } else if (*state == QUEUED) {
        route_note_sent(route, node, host ? host : UNIT_ANY_OF(world->random, hosts),
                        world->now_ms);
        route_note_start(route, node, world->now_ms);
        *state = RUNNING;
    } else if (*state == RUNNING) {
        route_note_end(route, node, unit_below(world->random, 3), world->now_ms);
        *state = DONE;
        world->left--;
    }
}

static bool take_cues(struct world *world)
{
    struct cue cue;

    while (timetable_next(world->timetable, world->now_ms, &cue)) {
        enum state *state = &world->states[cue.workflow][cue.node];

        if (cue.kind == CUE_GO && *state != HELD_BACK)
            return false;
        if (cue.kind == CUE_GO)
            *state = LET_GO;
        world->wants_round[cue.workflow] |= cue.kind == CUE_ROUND;
    }
    return true;
}

static bool lanes_have_one_user(const struct world *world)
{
    int users[HOSTS][LANES] = { { 0 } };
    bool holds = true;

    for (int workflow = 0; workflow < WORKFLOWS; workflow++) {
        struct itinerary *told = itinerary_new(workflow);

        route_describe(world->routes[workflow], world->now_ms, told);
        for (guint i = 0; i < told->bookings->len; i++) {
            const struct booking *booking = itinerary_booking(told, i);

            if (booking->lane != NO_LANE && booking->stage != BOOKING_WAITS)
                holds &= ++users[*itinerary_host_of(told, booking) == 's'][booking->lane] == 1;
        }
        itinerary_free(told);
    }
    return holds;
}

static void take_step(struct world *world)
{
    int workflow = unit_below(world->random, WORKFLOWS);
    int luck = unit_below(world->random, 100);

    world->now_ms += unit_below(world->random, 40);
    if (luck == 0)
        timetable_lose_host(world->timetable, UNIT_ANY_OF(world->random, hosts));
    if (luck == 1) {
        route_shelve(world->routes[workflow]);
        world->wants_round[workflow] = true;
    }
    if (luck < 10 && world->wants_round[workflow])
        plan_at_random(world, workflow);
    advance_node(world, workflow, unit_below(world->random, SIZE));
}

static bool all_nodes_run(GRand *random)
{
    struct world world = { random, timetable_new(), .left = WORKFLOWS * SIZE };
    bool holds = true;

    for (int i = 0; i < WORKFLOWS; i++) {
        world.routes[i] = route_open(world.timetable, i, g_intern_string("ann"), SIZE,
                                     i == 2 ? world.routes[1] : NULL);
        world.wants_round[i] = true;
    }
    for (int step = 0; holds && world.left > 0 && step < MOST_STEPS; step++) {
        take_step(&world);
        holds = take_cues(&world) && (step % 8 || lanes_have_one_user(&world));
    }
    for (int i = 0; i < WORKFLOWS; i++)
        route_close(world.routes[i]);
    timetable_free(world.timetable);
    return holds && world.left == 0;
}

static void test_no_plan_keeps_a_node_for_ever_or_gives_a_lane_twice(void)
{
    unit_try_seeds(500, all_nodes_run);
}

UNIT_SUITE(timetable)
{
    CU_ADD_TEST(suite, test_a_lane_runs_one_node_at_a_time_in_the_plans_order);
    CU_ADD_TEST(suite, test_a_lane_is_kept_for_an_unready_node_only_so_long);
    CU_ADD_TEST(suite, test_new_plans_do_not_lengthen_that_wait);
    CU_ADD_TEST(suite, test_a_lane_waits_for_a_missed_node_only_once);
    CU_ADD_TEST(suite, test_a_node_that_ends_in_under_half_its_time_asks_for_a_round);
    CU_ADD_TEST(suite, test_a_workflow_gives_way_to_its_sub_dag);
    CU_ADD_TEST(suite, test_a_later_workflow_takes_a_gap_only_if_it_fits);
    CU_ADD_TEST(suite, test_another_owners_plan_keeps_no_lane);
    CU_ADD_TEST(suite, test_a_job_that_does_not_get_its_host_takes_any);
    CU_ADD_TEST(suite, test_a_missed_host_is_shunned_ever_longer_until_a_node_gets_there);
    CU_ADD_TEST(suite, test_a_late_node_or_a_lost_host_asks_for_a_round);
    CU_ADD_TEST(suite, test_no_plan_keeps_a_node_for_ever_or_gives_a_lane_twice);
}
