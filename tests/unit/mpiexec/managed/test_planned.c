/* Where the ranks of a job with a graph run. XP_SEED and XP_SEEDS apply. */
#include <string.h>

#include "mpiexec/managed/hosts.h"
#include "mpiexec/managed/rank_plan.h"
#include "unit/mpiexec/managed/actor.h"
#include "unit/mpiexec/managed/tree.h"
#include "unit/scratch.h"
#include "unit/seeds.h"
#include "unit/unit.h"

enum { RANKS = 40, HOSTS = 4, MOST_STEPS = 3 * 1000 * 1000 };

struct scene {
    struct tree tree;
    struct task_graph *graph;
    char *folder;
    struct rank_plan planned;
};

/* The graph says that h0 is the fastest, which the ranks' own pace does not bear out. */
static void open_scene(struct scene *scene, GRand *dice, struct task_graph *graph, bool has_backups)
{
    *scene = (struct scene){ .graph = graph, .folder = scratch_new() };
    graph->default_link.bandwidth = 1e5;
    g_array_append_vals(graph->machines, &(struct graph_machine){ "h0", .speed = 2 }, 1);
    scene->tree =
        (struct tree){ { .balance = g_rand_boolean(dice) ? BALANCE_PREDICTIVE : unit_below(dice, 2),
                         .order = unit_below(dice, 2),
                         .levels = 3,
                         .rank_tries = 3,
                         .recovers = true,
                         .log_limit = INT64_MAX,
                         .has_backups = has_backups },
                       task_graph_size(graph),
                       graph,
                       true,
                       scene->folder,
                       .is_fast = true };
    tree_init(&scene->tree, g_rand_int(dice));
}

static void begin(struct scene *scene)
{
    struct plan_machine machines[HOSTS];
    bool *has_finished = g_new0(bool, scene->tree.ranks);

    for (int i = 0; i < scene->tree.member_count; i++)
        machines[i] = tree_machine(&scene->tree, i);
    machines[0].speed = 2;
    scene->planned = rank_plan_make(
        &(struct rank_plan_request){ scene->graph, has_finished, machines, scene->tree.member_count,
                                     scene->tree.terms.has_backups, TREE_HEARTBEAT_LIMIT_MS });
    g_free(has_finished);
    tree_begin(&scene->tree);
}

/* In one site, or in two. */
static void begin_on_four(struct scene *scene, GRand *dice)
{
    int sites = 1 + unit_below(dice, 2);

    for (int i = 0; i < HOSTS; i++)
        tree_add_member(&scene->tree, i < sites ? -1 : i % sites, 1 + unit_below(dice, 2));
    begin(scene);
}

static void run_until(struct scene *scene, int finished)
{
    struct tree *tree = &scene->tree;

    for (int step = 0; conductor_finished(tree->conductor) < finished && step < MOST_STEPS; step++)
        tree_step(tree);
}

static void run_until_lost(struct scene *scene, int member)
{
    while (!scene->tree.members[member].is_lost && !scene->tree.judge.has_decided)
        tree_step(&scene->tree);
}

static bool succeeds(struct scene *scene)
{
    struct tree *tree = &scene->tree;

    for (int step = 0; !tree->judge.has_decided && step < MOST_STEPS; step++)
        tree_step(tree);
    return tree->judge.has_decided && !tree->judge.verdict.outcome.reason && tree->faults == 0 &&
           actors_agree(tree->graph, tree->ranks, tree->lines);
}

static void close_scene(struct scene *scene)
{
    tree_clear(&scene->tree);
    rank_plan_clear(&scene->planned);
    task_graph_free(scene->graph);
    scratch_remove(scene->folder);
}

/* Births that are neither a primary's nor, for those of the lost host, a backup's. */
static int strays(const struct scene *scene, int lost)
{
    int count = 0;

    for (guint i = 0; i < scene->tree.births->len; i++) {
        struct birth birth = g_array_index(scene->tree.births, struct birth, i);
        int primary = scene->planned.plan->tasks[birth.rank].machine;

        count += birth.host != primary &&
                 (primary != lost || birth.host != scene->planned.backups[birth.rank].machine);
    }
    return count;
}

static struct task_graph *equal_tasks(int count)
{
    struct task_graph *graph = task_graph_new();

    for (int rank = 0; rank < count; rank++)
        task_graph_add_task(graph, "t", 1);
    task_graph_seal(graph, NULL);
    return graph;
}

/* Without backups */

static bool ranks_run_as_planned(GRand *dice)
{
    struct scene scene;
    bool holds;

    open_scene(&scene, dice, g_rand_boolean(dice) ? chain_graph(RANKS) : equal_tasks(RANKS), false);
    begin_on_four(&scene, dice);
    holds = succeeds(&scene) && strays(&scene, NO_MACHINE) == 0;
    close_scene(&scene);
    return holds;
}

static void test_no_policy_moves_a_rank_while_the_run_keeps_to_its_plan(void)
{
    unit_try_seeds(30, ranks_run_as_planned);
}

static bool a_slow_host_is_relieved(GRand *dice)
{
    struct scene scene;
    bool holds;

    open_scene(&scene, dice, equal_tasks(RANKS), g_rand_boolean(dice));
    scene.tree.is_fast = false;
    begin_on_four(&scene, dice);
    scene.tree.members[0].pace = 2000;
    holds = succeeds(&scene) &&
            (strays(&scene, NO_MACHINE) > 0) == (scene.tree.terms.balance != BALANCE_STATIC);
    close_scene(&scene);
    return holds;
}

static void test_balancing_begins_once_a_host_falls_behind(void)
{
    unit_try_seeds(8, a_slow_host_is_relieved);
}

static bool a_new_member_gets_work(GRand *dice)
{
    struct scene scene;
    bool holds;
    int late;

    open_scene(&scene, dice, equal_tasks(10 * RANKS), g_rand_boolean(dice));
    scene.tree.is_fast = false;
    scene.tree.is_prompt = true; /* or else links may be full until the job is over */
    begin_on_four(&scene, dice);
    late = tree_add_member(&scene.tree, unit_below(dice, 2) - 1, 1);
    if (g_rand_boolean(dice))
        scene.tree.members[late].host = 0;
    holds = succeeds(&scene) && scene.tree.members[late].finished > 0;
    close_scene(&scene);
    return holds;
}

static void test_balancing_begins_once_any_host_adds_slots(void)
{
    unit_try_seeds(24, a_new_member_gets_work);
}

/* With backups */

/* As the schedd would have them, under a new site manager. */
static void bring_back_site(struct scene *scene, int lost, int wait_steps)
{
    struct tree *tree = &scene->tree;
    int leader = -1;

    for (int old = 0; old < HOSTS; old++) {
        int member;

        if (old == lost || tree->members[old].leader != lost)
            continue;
        for (int step = 0; step < wait_steps; step++)
            tree_step(tree);
        member = tree_add_member(tree, leader, tree->members[old].turns);
        tree->members[member].host = old;
        leader = tree->members[member].leader;
    }
}

static bool has_said(const struct scene *scene, const char *words)
{
    return strstr(scene->tree.said->str, words);
}

static bool backups_take_over(GRand *dice)
{
    int lost = unit_below(dice, HOSTS);
    g_autofree char *news =
        g_strdup_printf("the ranks of h%d start as their planned backups", lost);
    struct scene scene;
    bool holds;

    open_scene(&scene, dice, chain_graph(RANKS), true);
    begin_on_four(&scene, dice);
    run_until(&scene, unit_below(dice, RANKS));
    if (g_rand_boolean(dice) && scene.tree.members[lost].leader != lost)
        tree_retire_member(&scene.tree, lost);
    else
        tree_kill_member(&scene.tree, lost);
    run_until_lost(&scene, lost);
    bring_back_site(&scene, lost, unit_below(dice, 3) * 3000);
    holds = succeeds(&scene) && strays(&scene, lost) == 0 && !has_said(&scene, "gone too") &&
            !has_said(&scene, "does not fit") &&
            has_said(&scene, news) == (scene.tree.backups->len > 0);
    close_scene(&scene);
    return holds;
}

static void test_the_ranks_of_any_lost_host_go_to_their_backups_and_no_other_moves(void)
{
    unit_try_seeds(150, backups_take_over);
}

/* h0 has the most primaries, and is lost before it runs any. */
static void lose_first_host(struct scene *scene, GRand *dice, struct task_graph *graph)
{
    open_scene(scene, dice, graph, true);
    for (int i = 0; i < 3; i++)
        tree_add_member(&scene->tree, -1, 1);
    begin(scene);
    tree_kill_member(&scene->tree, 0);
    run_until_lost(scene, 0);
}

static bool backups_keep_their_order(GRand *dice)
{
    struct task_graph *graph = equal_tasks(RANKS);
    double last_starts[HOSTS] = { 0 };
    struct scene scene;
    bool holds;

    for (int rank = 0; rank < RANKS; rank++)
        g_array_index(graph->tasks, struct task, rank).cost = 1 + unit_below(dice, 9);
    lose_first_host(&scene, dice, graph);
    holds = succeeds(&scene) && scene.tree.backups->len > RANKS / 4;
    for (guint i = 0; i < scene.tree.births->len; i++) {
        struct birth birth = g_array_index(scene.tree.births, struct birth, i);

        if (scene.planned.plan->tasks[birth.rank].machine == 0) {
            holds &= scene.planned.backups[birth.rank].start >= last_starts[birth.host];
            last_starts[birth.host] = scene.planned.backups[birth.rank].start;
        }
    }
    close_scene(&scene);
    return holds;
}

static void test_backups_are_created_in_their_planned_order(void)
{
    unit_try_seeds(20, backups_keep_their_order);
}

static bool a_lost_host_works_again(GRand *dice)
{
    struct scene scene;
    bool holds;
    guint births;
    int again;

    lose_first_host(&scene, dice, equal_tasks(10 * RANKS));
    scene.tree.is_fast = false;
    scene.tree.is_prompt = true;
    run_until(&scene, 5);
    births = scene.tree.births->len;
    again = tree_add_member(&scene.tree, -1, 1);
    scene.tree.members[again].host = 0;
    holds = succeeds(&scene) && scene.tree.members[again].finished > 0;
    for (guint i = births; scene.tree.terms.balance != BALANCE_STATIC && i < scene.tree.births->len;
         i++) {
        struct birth birth = g_array_index(scene.tree.births, struct birth, i);

        holds &= scene.planned.plan->tasks[birth.rank].machine != 0 ||
                 birth.host == scene.planned.backups[birth.rank].machine;
    }
    close_scene(&scene);
    return holds;
}

static void test_a_lost_host_that_returns_gets_work_but_backups_stay(void)
{
    unit_try_seeds(4, a_lost_host_works_again);
}

static bool a_second_loss_falls_back(GRand *dice)
{
    struct scene scene;
    bool holds;

    lose_first_host(&scene, dice, equal_tasks(RANKS));
    run_until(&scene, unit_below(dice, 5));
    tree_kill_member(&scene.tree, 1);
    holds = succeeds(&scene) && strays(&scene, 0) > 0 &&
            has_said(&scene, "h1 is gone too, so lost ranks now go wherever there is room");
    close_scene(&scene);
    return holds;
}

static void test_after_a_second_loss_ranks_go_wherever_there_is_room(void)
{
    unit_try_seeds(10, a_second_loss_falls_back);
}

static void test_a_host_that_left_with_its_site_is_not_awaited_for_ever(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    struct scene scene;

    open_scene(&scene, dice, equal_tasks(RANKS), true);
    scene.tree.is_fast = false;
    for (int i = 0; i < 3; i++)
        tree_add_member(&scene.tree, i == 1 ? 0 : -1, 1);
    begin(&scene);
    tree_kill_member(&scene.tree, 0);
    CU_ASSERT(succeeds(&scene));
    CU_ASSERT(scene.tree.now_us > HOSTS_PATIENCE_US);
    CU_ASSERT(has_said(&scene, "h1 is gone too"));
    close_scene(&scene);
}

static void test_no_rank_moves_for_balance_while_a_loss_goes_unnoticed(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    struct scene scene;

    open_scene(&scene, dice, equal_tasks(RANKS), true);
    scene.tree.is_fast = false;
    for (int i = 0; i < 3; i++)
        tree_add_member(&scene.tree, -1, 1);
    scene.tree.members[0].pace = INT32_MAX;
    begin(&scene);
    CU_ASSERT_NOT_EQUAL(scene.tree.terms.balance, BALANCE_STATIC);
    while (scene.tree.now_us < 3 * G_TIME_SPAN_SECOND)
        tree_step(&scene.tree);
    tree_kill_member(&scene.tree, 0);
    CU_ASSERT(succeeds(&scene));
    CU_ASSERT_EQUAL(strays(&scene, 0), 0);
    close_scene(&scene);
}

static void assert_warning(struct task_graph *graph, int second_host, const char *warning)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    struct scene scene;

    open_scene(&scene, dice, graph, true);
    tree_add_member(&scene.tree, -1, 1);
    scene.tree.members[tree_add_member(&scene.tree, 0, 1)].host = second_host;
    tree_begin(&scene.tree);
    CU_ASSERT(succeeds(&scene));
    UNIT_ASSERT_CONTAINS(scene.tree.said->str, warning);
    CU_ASSERT(scene.tree.members[1].finished > 0);
    close_scene(&scene);
}

static void test_what_cannot_be_planned_is_named_and_the_job_runs(void)
{
    struct task_graph *late = equal_tasks(RANKS), *bound = equal_tasks(RANKS);

    g_array_index(late->tasks, struct task, 3).deadline = 1;
    g_array_index(bound->tasks, struct task, 0).time_count = 1;
    g_array_append_vals(bound->times, &(struct machine_time){ "h1", 1 }, 1);
    assert_warning(equal_tasks(RANKS), 0, "no backups, as all its slots are on h0;");
    assert_warning(bound, 1, "no backups, as task \"t\" can run only on h1");
    assert_warning(late, 1, "misses its deadline of 1");
}

static void test_a_graph_too_large_for_backups_gets_a_plain_plan(void)
{
    const struct plan_machine machines[] = { { "p", NULL, 1, .lanes = 1 },
                                             { "q", NULL, 1, .lanes = 1 } };
    const bool has_finished[RANKS] = { [7] = true };
    struct task_graph *graph = equal_tasks(RANKS);
    struct rank_plan planned =
        rank_plan_make(&(struct rank_plan_request){ graph, has_finished, machines, 2, true, 0 });

    UNIT_ASSERT_CONTAINS(planned.warnings->pdata[0], "too large to plan them on 2 hosts");
    CU_ASSERT_PTR_NULL(planned.backups);
    CU_ASSERT_EQUAL(planned.plan->tasks[7].machine, NO_MACHINE);
    CU_ASSERT_EQUAL(planned.plan->makespan, 20);
    rank_plan_clear(&planned);
    task_graph_free(graph);
}

UNIT_SUITE(planned)
{
    CU_ADD_TEST(suite, test_no_policy_moves_a_rank_while_the_run_keeps_to_its_plan);
    CU_ADD_TEST(suite, test_balancing_begins_once_a_host_falls_behind);
    CU_ADD_TEST(suite, test_balancing_begins_once_any_host_adds_slots);
    CU_ADD_TEST(suite, test_the_ranks_of_any_lost_host_go_to_their_backups_and_no_other_moves);
    CU_ADD_TEST(suite, test_backups_are_created_in_their_planned_order);
    CU_ADD_TEST(suite, test_a_lost_host_that_returns_gets_work_but_backups_stay);
    CU_ADD_TEST(suite, test_after_a_second_loss_ranks_go_wherever_there_is_room);
    CU_ADD_TEST(suite, test_a_host_that_left_with_its_site_is_not_awaited_for_ever);
    CU_ADD_TEST(suite, test_no_rank_moves_for_balance_while_a_loss_goes_unnoticed);
    CU_ADD_TEST(suite, test_what_cannot_be_planned_is_named_and_the_job_runs);
    CU_ADD_TEST(suite, test_a_graph_too_large_for_backups_gets_a_plain_plan);
}
