/* A failing seed is printed, and XP_SEED replays it. XP_SEEDS says how many to run. */
#include <stdio.h>

#include "unit/mpiexec/managed/actor.h"
#include "unit/mpiexec/managed/tree.h"
#include "unit/scratch.h"
#include "unit/seeds.h"
#include "unit/unit.h"

enum { RANKS = 40, SEEDS = 100, MOST_FAULTS = 12, MOST_STEPS = 3 * 1000 * 1000 };

static int below(const struct tree *tree, int count)
{
    return g_rand_int_range(tree->random, 0, count);
}

static struct managed_terms terms_for(guint32 seed)
{
    return (struct managed_terms){ .balance = seed % 4,
                                   .order = seed / 4 % 2,
                                   .levels = 2 + (int)(seed / 8 % 2),
                                   .rank_tries = INT32_MAX,
                                   .recovers = true,
                                   .log_limit = INT64_MAX };
}

static void add_any_member(struct tree *tree)
{
    int other = tree->member_count > 0 && below(tree, 4) > 0
                    ? tree->members[below(tree, tree->member_count)].leader
                    : -1;
    int member = tree_add_member(tree, other >= 0 && tree->members[other].broker ? other : -1,
                                 1 + below(tree, 3));

    tree->members[member].pace = 1 + below(tree, 4);
    tree->members[member].host = below(tree, 6);
}

static void muster(struct tree *tree)
{
    for (int left = 1 + below(tree, 5); left > 0; left--)
        add_any_member(tree);
    tree_begin(tree);
}

/* Whatever goes is replaced, as the schedd would. */
static void disturb(struct tree *tree)
{
    int member = below(tree, tree->member_count);
    int choice = tree->terms.recovers ? below(tree, 12) : 0;

    if (choice <= 1)
        tree_retire_member(tree, member);
    else if (choice <= 5)
        tree_kill_member(tree, member);
    else if (choice <= 10)
        tree_kill_rank(tree, member);
    else
        tree_kill_global(tree);
    if (choice <= 5)
        add_any_member(tree);
    else if (choice > 10)
        muster(tree);
}

static bool succeeds(struct tree *tree, int faults)
{
    for (int step = 0; !tree->judge.has_decided && step < MOST_STEPS; step++) {
        tree_step(tree);
        if (faults > 0 && !tree->judge.has_decided && below(tree, 300) == 0) {
            disturb(tree);
            faults--;
        }
    }
    if (tree->judge.verdict.outcome.reason)
        printf("%s\n", tree->judge.verdict.outcome.reason);
    return tree->judge.has_decided && tree->judge.verdict.outcome.kind == OUTCOME_EXITED &&
           tree->judge.verdict.outcome.code == 0 && tree->faults == 0 &&
           actors_agree(tree->graph, tree->ranks, tree->lines);
}

/* Returns how many lives its ranks had beyond their first. */
static int run_seed(guint32 seed, const char *folder, const struct task_graph *graph, bool recovers)
{
    struct tree tree = { terms_for(seed), RANKS, graph, graph && seed % 3 > 0, .folder = folder };
    int revived = -RANKS;

    tree.terms.recovers = recovers;
    tree.terms.has_backups = recovers && tree.is_planned && seed % 5 > 1;
    tree_init(&tree, seed);
    muster(&tree);
    if (!succeeds(&tree, MOST_FAULTS)) {
        printf("seed %u fails\n", seed);
        CU_FAIL("a seed fails");
    }
    for (int rank = 0; rank < RANKS; rank++)
        revived += tree.lives[rank];
    tree_clear(&tree);
    CU_ASSERT_EQUAL(tree.faults, 0);
    return revived;
}

static int run_seeds(bool has_graph, bool recovers)
{
    struct task_graph *graph = has_graph ? chain_graph(RANKS) : NULL;
    struct seeds seeds = unit_seeds(SEEDS);
    char *folder = scratch_new();
    int revived = 0;

    for (guint32 seed = seeds.first; seed < seeds.end; seed++)
        revived += run_seed(seed, folder, graph, recovers);
    scratch_remove(folder);
    task_graph_free(graph);
    return revived;
}

static void test_a_farm_survives_any_faults(void)
{
    CU_ASSERT(run_seeds(false, true) > 0);
}

static void test_a_graph_survives_any_faults(void)
{
    CU_ASSERT(run_seeds(true, true) > 0);
}

static void test_without_a_log_ranks_move_with_their_messages_and_live_once(void)
{
    CU_ASSERT_EQUAL(run_seeds(false, false), 0);
    CU_ASSERT_EQUAL(run_seeds(true, false), 0);
}

/* A rank that is on its way counts as its taker's, and the other idle machines must leave it there.
 */
static void test_idle_machines_do_not_pass_the_only_ready_rank_round(void)
{
    char *folder = scratch_new();
    struct task_graph *graph = task_graph_new();

    for (int rank = 0; rank < RANKS; rank++) {
        task_graph_add_task(graph, "", 1);
        if (rank > 0)
            task_graph_add_edge(graph, rank - 1, rank, 0);
    }
    task_graph_seal(graph, NULL);
    for (guint32 seed = BALANCE_STEAL; seed < 64; seed += 2) {
        struct tree tree = { terms_for(seed), RANKS, graph, true, .folder = folder };

        tree_init(&tree, seed);
        for (int member = 0; member < 4; member++)
            tree_add_member(&tree, member % 2 ? member - 1 : -1, 2);
        tree_begin(&tree);
        CU_ASSERT(succeeds(&tree, 0));
        CU_ASSERT(tree.releases < TICKET_MOST_MOVES);
        tree_clear(&tree);
    }
    task_graph_free(graph);
    scratch_remove(folder);
}

/* Of 600 ranks on two sites of two machines, of which the first `slow` are six times slower. */
static int finished_by_the_slow(enum balance_policy policy, int slow)
{
    char *folder = scratch_new();
    struct task_graph *graph = task_graph_new();
    struct tree tree = { terms_for(policy + 8), 600, graph, .folder = folder };
    int finished = 0;

    for (int rank = 0; rank < tree.ranks; rank++)
        task_graph_add_task(graph, "", 1);
    task_graph_seal(graph, NULL);
    tree_init(&tree, 1);
    for (int member = 0; member < 4; member++)
        tree.members[tree_add_member(&tree, member % 2 ? member - 1 : -1, 1)].pace =
            member < slow ? 72 : 12;
    tree_begin(&tree);
    CU_ASSERT(succeeds(&tree, 0));
    for (int member = 0; member < slow; member++)
        finished += tree.members[member].finished;
    tree_clear(&tree);
    task_graph_free(graph);
    scratch_remove(folder);
    return finished;
}

static void test_static_placement_is_round_robin_whatever_the_speeds(void)
{
    CU_ASSERT_EQUAL(finished_by_the_slow(BALANCE_STATIC, 1), 150);
}

/* By their speeds, they would get 32 and 86. */
static void test_the_other_policies_relieve_a_slow_machine_and_a_slow_site(void)
{
    for (enum balance_policy policy = BALANCE_STEAL; policy <= BALANCE_PREDICTIVE; policy++) {
        CU_ASSERT(finished_by_the_slow(policy, 1) < 50);
        CU_ASSERT(finished_by_the_slow(policy, 2) < 125);
    }
}

/* With every number of ranks, so that some leave it a single one that waits. */
static void test_a_machine_that_finishes_nothing_keeps_only_the_rank_that_it_runs(void)
{
    char *folder = scratch_new();

    for (int ranks = 4; ranks <= 12; ranks++) {
        struct task_graph *graph = task_graph_new();
        struct tree tree = { terms_for(BALANCE_PREDICTIVE + 8), ranks, graph, .folder = folder,
                             .is_fast = true };
        int stuck;
        int other;

        for (int rank = 0; rank < ranks; rank++)
            task_graph_add_task(graph, "", 1);
        task_graph_seal(graph, NULL);
        tree_init(&tree, 1);
        stuck = tree_add_member(&tree, -1, 1);
        other = tree_add_member(&tree, ranks % 2 ? stuck : -1, 1);
        tree.members[stuck].pace = INT32_MAX;
        tree_begin(&tree);
        while (tree.members[other].finished < ranks - 1 && tree.now_us < G_TIME_SPAN_SECOND)
            tree_step(&tree);
        CU_ASSERT_EQUAL(tree.members[other].finished, ranks - 1);
        tree_clear(&tree);
        task_graph_free(graph);
    }
    scratch_remove(folder);
}

UNIT_SUITE(tree)
{
    CU_ADD_TEST(suite, test_a_farm_survives_any_faults);
    CU_ADD_TEST(suite, test_a_graph_survives_any_faults);
    CU_ADD_TEST(suite, test_without_a_log_ranks_move_with_their_messages_and_live_once);
    CU_ADD_TEST(suite, test_idle_machines_do_not_pass_the_only_ready_rank_round);
    CU_ADD_TEST(suite, test_static_placement_is_round_robin_whatever_the_speeds);
    CU_ADD_TEST(suite, test_the_other_policies_relieve_a_slow_machine_and_a_slow_site);
    CU_ADD_TEST(suite, test_a_machine_that_finishes_nothing_keeps_only_the_rank_that_it_runs);
}
