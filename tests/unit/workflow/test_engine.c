/* Random workflows meet random luck, crashes and users, and the engine's promises must hold. */
#include "unit/unit.h"
#include "workflow/engine.h"

enum { SEEDS = 3000, MOST_NODES = 14, CATEGORY_LIMIT = 2, MOST_STEPS = 100000 };
enum { NOTHING = -1, SUBMITTING = SCRIPT_KINDS, RUNNING_JOBS };

struct world {
    GRand *chance;
    struct graph *graph;
    struct throttles throttles;
    struct engine *engine;
    struct node_progress stored[3 * MOST_NODES];
    struct halt stored_halt;
    int doing[3 * MOST_NODES]; /* a script_kind, or one of those above */
    bool is_cancelled[3 * MOST_NODES];
    int64_t now_ms;
    int clusters;
    int upsets_left;
    bool has_ended;
};

static int below(struct world *world, int end)
{
    return g_rand_int_range(world->chance, 0, end);
}

static bool one_in(struct world *world, int count)
{
    return below(world, count) == 0;
}

/* Making one up */

static void add_node(struct world *world, enum node_kind kind)
{
    struct node *node = graph_node(world->graph, graph_add(world->graph, "node", kind, NULL));
    struct node_rules *rules = &node->rules;

    rules->is_noop = one_in(world, 8);
    rules->priority = below(world, 2);
    rules->pre_skip = one_in(world, 5) ? 2 : RESULT_NONE;
    for (int i = SCRIPT_PRE; i <= SCRIPT_POST; i++)
        rules->scripts[i] = (struct script_rules){ one_in(world, 3), one_in(world, 4) ? 3 : 0, 1 };
    if (kind == NODE_FINAL)
        return;
    rules->retries = below(world, 3);
    rules->abort_on = one_in(world, 30) ? 2 : RESULT_NONE;
    rules->category = one_in(world, 2);
    rules->category_limit = rules->category * CATEGORY_LIMIT;
}

static void add_dependency(struct world *world, int count)
{
    struct node_numbers sides[2] = { { 0 } };
    int first_child = 1 + below(world, count - 1);

    for (int i = 0; i < count; i++) {
        if (one_in(world, 4))
            node_numbers_add(&sides[i >= first_child], i);
    }
    graph_connect(world->graph, &sides[0], &sides[1], NULL);
    g_free(sides[0].at);
    g_free(sides[1].at);
}

static void make_up(struct world *world)
{
    int count = 2 + below(world, MOST_NODES - 1);

    for (int i = 0; i < count; i++)
        add_node(world, NODE_JOB);
    for (int i = below(world, count); i > 0; i--)
        add_dependency(world, count);
    for (enum node_kind kind = NODE_FINAL; kind <= NODE_SERVICE; kind++) {
        if (one_in(world, 3))
            add_node(world, kind);
    }
    UNIT_REQUIRE(graph_finish(world->graph, NULL) == 0);
    world->throttles = (struct throttles){
        below(world, 4), 0, { below(world, 3), below(world, 3) }, one_in(world, 2)
    };
    for (int i = 0; i < graph_size(world->graph); i++)
        world->doing[i] = NOTHING;
}

/* The promises */

static bool has_succeeded(const struct world *world, int number)
{
    return world->stored[number].stage == STAGE_SUCCEEDED;
}

static bool parents_have_succeeded(const struct world *world, int number)
{
    const struct node_numbers *parents = &graph_node(world->graph, number)->parents;

    for (int i = 0; i < parents->count; i++) {
        bool is_join = graph_node(world->graph, parents->at[i])->kind == NODE_JOIN;

        if (!(is_join ? parents_have_succeeded : has_succeeded)(world, parents->at[i]))
            return false;
    }
    return true;
}

static void check_throttles(const struct world *world)
{
    int scripts[SCRIPT_KINDS] = { 0 };
    int in_category = 0;
    int queued = 0;

    for (int i = 0; i < graph_size(world->graph); i++) {
        const struct node *node = graph_node(world->graph, i);
        bool has_jobs = world->doing[i] >= SUBMITTING && node->kind == NODE_JOB;

        queued += has_jobs;
        in_category += has_jobs && node->rules.category;
        if (world->doing[i] != NOTHING && world->doing[i] < SCRIPT_KINDS)
            scripts[world->doing[i]]++;
    }
    UNIT_REQUIRE(in_category <= CATEGORY_LIMIT);
    UNIT_REQUIRE(!world->throttles.nodes || queued <= world->throttles.nodes);
    for (int i = 0; i < SCRIPT_KINDS; i++)
        UNIT_REQUIRE(!world->throttles.scripts[i] || scripts[i] <= world->throttles.scripts[i]);
}

static void check_start(const struct world *world, int number)
{
    const struct node *node = graph_node(world->graph, number);

    UNIT_REQUIRE(world->doing[number] == NOTHING && world->stored[number].stage < STAGE_SUCCEEDED);
    UNIT_REQUIRE(parents_have_succeeded(world, number) &&
                 node->progress.try <= node->rules.retries);
    UNIT_REQUIRE(node->kind == NODE_FINAL || world->stored_halt.cause == WORKFLOW_OK);
    for (int i = 0; node->kind == NODE_FINAL && i < graph_size(world->graph); i++)
        UNIT_REQUIRE(world->doing[i] == NOTHING ||
                     graph_node(world->graph, i)->kind == NODE_SERVICE);
}

static void check_end(const struct world *world)
{
    int counts[NODE_STATES] = { 0 };

    for (int i = 0; i < graph_size(world->graph); i++) {
        enum node_kind kind = graph_node(world->graph, i)->kind;
        bool has_ended = world->stored[i].stage >= STAGE_SUCCEEDED;

        UNIT_REQUIRE(world->doing[i] == NOTHING);
        if (kind == NODE_JOIN || kind == NODE_SERVICE)
            continue;
        counts[engine_state(world->engine, i)]++;
        if (kind == NODE_FINAL)
            UNIT_REQUIRE(has_ended);
        else if (world->stored_halt.cause == WORKFLOW_OK)
            UNIT_REQUIRE(has_ended == parents_have_succeeded(world, i) &&
                         (has_ended || engine_state(world->engine, i) == NODE_FUTILE));
    }
    for (int state = 0; state < NODE_STATES; state++)
        CU_ASSERT_EQUAL(engine_counts(world->engine)->of[state], counts[state]);
}

/* Running it */

static void store(int number, enum node_news news, void *context)
{
    struct world *world = context;

    if (news == NEWS_ABORTS)
        world->stored_halt = engine_halt(world->engine);
    else if (news != NEWS_WILL_RETRY)
        world->stored[number] = graph_node(world->graph, number)->progress;
}

static void lose_orders(struct world *world)
{
    for (int i = 0; i < graph_size(world->graph); i++) {
        world->is_cancelled[i] = false;
        if (world->doing[i] != RUNNING_JOBS)
            world->doing[i] = NOTHING;
    }
}

static void restart(struct world *world)
{
    engine_free(world->engine);
    lose_orders(world);
    for (int i = 0; i < graph_size(world->graph); i++) {
        graph_node(world->graph, i)->progress = world->stored[i];
        graph_node(world->graph, i)->progress.is_busy = false;
    }
    world->engine = engine_new(world->graph, &world->throttles, world->stored_halt, store, world);
}

static void upset(struct world *world)
{
    int kind = below(world, 10);

    if (kind < 4) {
        restart(world);
    } else if (kind < 6) {
        lose_orders(world);
        engine_lose_orders(world->engine);
    } else if (kind < 9) {
        engine_rerun(world->engine, below(world, 2));
    } else if (world->stored_halt.cause != WORKFLOW_REMOVED) {
        engine_remove(world->engine);
        world->stored_halt = engine_halt(world->engine);
    }
}

static void take_orders(struct world *world)
{
    struct order order;

    while (engine_next(world->engine, world->now_ms, &order)) {
        if (order.kind == ORDER_SCRIPT || order.kind == ORDER_SUBMIT) {
            check_start(world, order.node);
            world->doing[order.node] = order.kind == ORDER_SUBMIT ? SUBMITTING : (int)order.script;
            check_throttles(world);
        }
        if (order.kind == ORDER_CANCEL)
            world->is_cancelled[order.node] = true;
        world->has_ended |= order.kind == ORDER_END;
    }
}

static void answer_submit(struct world *world, int number, int result)
{
    if (result == 2) {
        engine_postpone(world->engine, number, world->now_ms + 1);
    } else if (result == 1 || graph_node(world->graph, number)->progress.is_void) {
        engine_submitted(world->engine, number, 0);
    } else {
        world->doing[number] = RUNNING_JOBS;
        engine_submitted(world->engine, number, ++world->clusters);
    }
}

/* A service's job ends only when it is removed. */
static void report(struct world *world, int number)
{
    int doing = world->doing[number];
    int result = one_in(world, 4) ? 1 + below(world, 3) : 0;

    if (doing == NOTHING || (doing == RUNNING_JOBS && !world->is_cancelled[number] &&
                             graph_node(world->graph, number)->kind == NODE_SERVICE))
        return;
    world->doing[number] = NOTHING;
    world->is_cancelled[number] = false;
    if (doing == RUNNING_JOBS && result != 0)
        engine_job_failed(world->engine, number, 0, result);
    if (doing == RUNNING_JOBS)
        engine_jobs_ended(world->engine, number);
    else if (doing == SUBMITTING)
        answer_submit(world, number, result);
    else
        engine_script_ended(world->engine, number, doing, result, world->now_ms);
}

static void simulate(guint32 seed)
{
    struct world world = { g_rand_new_with_seed(seed), graph_new(), .now_ms = 1, .upsets_left = 8 };

    make_up(&world);
    restart(&world);
    for (int step = 0; take_orders(&world), !world.has_ended; step++) {
        UNIT_REQUIRE(step < MOST_STEPS);
        if (one_in(&world, 25) && world.upsets_left-- > 0)
            upset(&world);
        else if (one_in(&world, 10) && engine_due_ms(world.engine) != INT64_MAX)
            world.now_ms = engine_due_ms(world.engine);
        else
            report(&world, below(&world, graph_size(world.graph)));
    }
    check_end(&world);
    engine_free(world.engine);
    graph_free(world.graph);
    g_rand_free(world.chance);
}

static void test_order_and_throttles_hold_and_every_workflow_ends(void)
{
    for (guint32 seed = 0; seed < SEEDS; seed++)
        simulate(seed);
}

UNIT_SUITE(engine)
{
    CU_ADD_TEST(suite, test_order_and_throttles_hold_and_every_workflow_ends);
}
