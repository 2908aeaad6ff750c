#include <math.h>
#include <string.h>

#include "unit/plan/loss_replay.h"
#include "unit/plan/plans.h"
#include "unit/plan/seeded_graphs.h"
#include "unit/plan/trial.h"
#include "unit/seeds.h"
#include "unit/unit.h"

typedef struct backup_plan test_plan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(test_plan, backup_plan_free)

static const struct plan_options briefly = { .effort = 0.02 };

static bool is_sound(const struct plan_problem *problem, const struct backup_plan *plan)
{
    struct xp_error err = { "" };
    g_autofree char *fault =
        backup_plan_validate(problem, plan, &err) == 0 ? loss_replay_fault(problem, plan) : NULL;

    UNIT_ASSERT_TEXT(fault ? fault : err.text, "");
    return !fault && !*err.text;
}

static struct backup_plan *sound_plan_by(const struct plan_problem *problem,
                                         struct plan_options options)
{
    struct backup_plan *plan = backup_plan_new(problem, options, NULL);

    UNIT_REQUIRE(plan && is_sound(problem, plan));
    return plan;
}

static struct backup_plan *sound_plan(const struct plan_problem *problem)
{
    return sound_plan_by(problem, briefly);
}

/* Each task's primary and backup, with a ? if it is not strong: "a:p@0/q@2 b:p@2/q@4?". */
static void assert_copies(const struct plan_problem *problem, const char *expected)
{
    g_autoptr(test_plan) plan = sound_plan(problem);
    g_autoptr(GString) text = g_string_new(NULL);

    for (int task = 0; task < plan->primaries->size; task++) {
        struct placement primary = plan->primaries->tasks[task], backup = plan->backups[task];

        g_string_append_printf(text, "%s%s:%s@%g/%s@%g%s", task ? " " : "",
                               task_graph_task(problem->graph, task)->name,
                               problem->machines[primary.machine].name, primary.start,
                               problem->machines[backup.machine].name, backup.start,
                               plan->is_strong[task] ? "" : "?");
    }
    UNIT_ASSERT_TEXT(text->str, expected);
}

static void assert_copies_of(const char *json, int machines, const char *expected)
{
    g_autoptr(test_problem) problem = problem_of(json, machines);

    assert_copies(problem, expected);
}

/* The rules */

static void test_a_backup_waits_elsewhere_until_a_loss_would_be_known(void)
{
    assert_copies_of("{'detection_time': 3, 'tasks': [{'name': 'a', 'cost': 2}]}", 2, "a:p@0/q@5");
}

static void test_a_backup_waits_for_its_primarys_data_to_be_off_the_machine(void)
{
    assert_copies_of("{'tasks': [{'name': 'a', 'cost': 2}, {'name': 'b', 'cost': 1}],"
                     " 'edges': [{'from': 'a', 'to': 'b', 'bytes': 5}]}",
                     2, "a:p@0/q@7 b:p@2/q@9");
}

static void test_backups_overlap_only_if_no_one_loss_needs_both(void)
{
    assert_copies_of("{'tasks': [{'name': 'a', 'cost': {'p': 1, 'r': 5}},"
                     " {'name': 'b', 'cost': {'q': 1, 'r': 5}}]}",
                     3, "a:p@0/r@1 b:q@0/r@1");
    assert_copies_of("{'tasks': [{'name': 'a', 'cost': {'p': 1, 'r': 5}},"
                     " {'name': 'b', 'cost': {'p': 1, 'r': 5}}]}",
                     3, "a:p@0/r@1 b:p@1/r@6");
}

#define A_THEN_B "'edges': [{'from': 'a', 'to': 'b'}]"
#define WEAK_PAIR                                                                                  \
    "{'tasks': [{'name': 'a', 'cost': {'p': 1, 'r': 4}},"                                          \
    " {'name': 'b', 'cost': {'q': 1, 'p': 2.5, 'r': 3}}], " A_THEN_B "}"

static void test_the_backup_of_a_weak_primary_avoids_its_predecessors_machine(void)
{
    assert_copies_of(WEAK_PAIR, 3, "a:p@0/r@1 b:q@1/r@5?");
}

static void test_a_primary_waits_rather_than_leave_its_backup_no_machine(void)
{
    assert_copies_of(
        "{'machines': [{'name': 'p', 'failure_rate': 1}, {'name': 'q', 'failure_rate': 1}],"
        " 'tasks': [{'name': 'a', 'cost': {'p': 1, 'q': 2}},"
        " {'name': 'b', 'cost': {'p': 2, 'q': 1}}], " A_THEN_B "}",
        0, "a:p@0/q@1 b:q@3/p@4");
}

static void test_backups_do_not_delay_primaries_that_need_not_wait(void)
{
    struct task_graph *graph = task_graph_new();
    g_autoptr(test_problem) problem = NULL;
    g_autoptr(test_plan) plan = NULL;

    for (int task = 0; task < 12; task++)
        task_graph_add_task(graph, "t", 1);
    task_graph_seal(graph, NULL);
    plan = sound_plan(problem = problem_of_graph(graph, 3));
    CU_ASSERT_EQUAL(plan->primaries->makespan, 4);
    CU_ASSERT_EQUAL(plan->worst_case, 6);
    machine_of(problem, 0)->lanes = machine_of(problem, 1)->lanes = 6;
    problem->machine_count = 2;
    backup_plan_free(plan);
    plan = sound_plan(problem);
    CU_ASSERT_EQUAL(plan->primaries->makespan, 1);
    CU_ASSERT_EQUAL(plan->worst_case, 2);
}

static void test_a_named_algorithm_chooses_the_primaries_machines(void)
{
    g_autoptr(test_problem) problem =
        problem_of("{'tasks': [{'name': 'a', 'cost': {'p': 2, 'q': 1, 'r': 3}}]}", 3);
    g_autoptr(test_plan) plan =
        sound_plan_by(problem, (struct plan_options){ .algorithm = PLAN_ROUND_ROBIN });

    CU_ASSERT_EQUAL(plan->primaries->tasks[0].machine, 0);
    assert_copies(problem, "a:q@0/p@1");
}

static void test_a_task_with_one_machine_is_named(void)
{
    g_autoptr(test_problem) problem =
        problem_of("{'tasks': [{'name': 'a', 'cost': 1}, {'name': 'b', 'cost': {'q': 1}}]}", 3);
    struct xp_error err;

    CU_ASSERT_PTR_NULL(backup_plan_new(problem, briefly, &err));
    UNIT_ASSERT_TEXT(err.text, "task \"b\" can run only on q, so its backup has no machine");
}

/* Deadlines and reliability */

static test_problem *unequal_problem(double deadline)
{
    g_autofree char *json =
        g_strdup_printf("{'machines': [{'name': 'fast', 'speed': 4, 'failure_rate': 1},"
                        " {'name': 'fair', 'speed': 2, 'failure_rate': 0.1}, {'name': 'safe', "
                        "'failure_rate': 0.01}],"
                        " 'tasks': [{'name': 'a', 'cost': 8, 'deadline': %g}]}",
                        deadline);

    return problem_of(json, 0);
}

static void test_deadlines_come_first_and_then_reliability(void)
{
    static const struct {
        double deadline;
        const char *copies;
    } cases[] = { { 12, "a:safe@0/fair@8" }, { 10, "a:safe@0/fast@8" }, { 9, "a:fair@0/fast@4" } };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(test_problem) problem = unequal_problem(cases[i].deadline);

        assert_copies(problem, cases[i].copies);
    }
}

static void test_a_deadline_that_only_the_primary_keeps_is_named(void)
{
    g_autoptr(test_problem) problem = unequal_problem(5);
    g_autoptr(test_plan) plan = sound_plan(problem);
    struct xp_error err;

    CU_ASSERT_EQUAL(backup_plan_check_deadlines(problem, plan, &err), -1);
    UNIT_ASSERT_TEXT(err.text, "task \"a\" misses its deadline of 5 if a machine is lost: its "
                               "backup ends at 6");
}

static struct task *task_of(const struct plan_problem *problem, int task)
{
    return &g_array_index(problem->graph->tasks, struct task, task);
}

static test_problem *small_seeded_problem(guint32 seed)
{
    struct graph_recipe recipe = graph_recipe_of_seed(seed);

    recipe.tasks = 20 + (int)seed % 21;
    recipe.machines = 2 + (int)seed / 4 % 5;
    return problem_of_graph(seeded_graph_new(recipe), 0);
}

static test_problem *tiny_seeded_problem(guint32 seed)
{
    struct graph_recipe recipe = graph_recipe_of_seed(seed);

    recipe.family = seed % 2 ? FAMILY_FORK_JOIN : FAMILY_LAYERED;
    recipe.tasks = 8;
    recipe.machines = 3;
    return problem_of_graph(seeded_graph_new(recipe), 0);
}

static double weighted_length(const struct plan_problem *problem, enum plan_algorithm algorithm)
{
    g_autoptr(test_plan) plan =
        sound_plan_by(problem, (struct plan_options){ algorithm, .effort = 0.1 });

    return plan->primaries->makespan + plan->worst_case / 2;
}

/* The deadline is on the last tasks alone, so the first must foresee it. */
static double risk_within(const struct plan_problem *problem, double deadline)
{
    g_autoptr(test_plan) plan = NULL;

    for (int task = 0; task < task_graph_size(problem->graph); task++) {
        if (task_graph_successors(problem->graph, task).count == 0)
            task_of(problem, task)->deadline = deadline;
    }
    plan = backup_plan_new(problem, briefly, NULL);
    CU_ASSERT_EQUAL(backup_plan_validate(problem, plan, NULL), 0);
    CU_ASSERT_EQUAL(backup_plan_check_deadlines(problem, plan, NULL), 0);
    return plan->reliability_cost;
}

/* With b on q, which misses its deadline, the backups would be far less late. */
static void test_no_primary_is_late_for_the_sake_of_backups(void)
{
    g_autoptr(test_problem) problem = problem_of("a=p:15,q:30<15 b=p:4,q:8<19 c=p:10,q:20<20", 2);
    g_autoptr(test_plan) plan = sound_plan(problem);

    CU_ASSERT_EQUAL(plan_check_deadlines(problem, plan->primaries, NULL), 0);
}

static void test_deadlines_that_can_just_be_kept_are_seldom_missed(void)
{
    int misses = 0;

    for (guint32 seed = 0; seed < 60; seed++) {
        g_autoptr(test_problem) problem = tiny_seeded_problem(seed);
        g_autoptr(test_plan) witness = sound_plan(problem);
        g_autoptr(test_plan) plan = NULL;

        for (int task = seed % 2; task < witness->primaries->size; task += 2)
            task_of(problem, task)->deadline = witness->backups[task].finish;
        plan = sound_plan_by(problem, (struct plan_options){ .effort = 0.2 });
        misses += backup_plan_check_deadlines(problem, plan, NULL) < 0;
    }
    CU_ASSERT(misses <= 1);
}

static void test_best_is_no_worse_than_another_algorithm(void)
{
    for (guint32 seed = 0; seed < 60; seed++) {
        g_autoptr(test_problem) problem = tiny_seeded_problem(seed);
        double best = weighted_length(problem, PLAN_BEST);

        for (enum plan_algorithm other = PLAN_BEST + 1; other < PLAN_ALGORITHMS; other++)
            CU_ASSERT(!plan_is_after(best, weighted_length(problem, other)));
    }
}

static void test_a_late_backups_times_are_told_apart(void)
{
    g_autoptr(test_problem) problem = problem_of("a=1000000.25<2000000", 2);
    g_autoptr(test_plan) plan = sound_plan(problem);
    struct xp_error err;

    CU_ASSERT_EQUAL(backup_plan_check_deadlines(problem, plan, &err), -1);
    CU_ASSERT(
        g_str_has_suffix(err.text, "2000000 if a machine is lost: its backup ends at 2000000.5"));
}

static void test_failure_rates_cost_no_deadline_and_use_the_time_that_it_leaves(void)
{
    double tight = 0, loose = 0, least = 0;

    for (guint32 seed = 0; seed < 40; seed++) {
        g_autoptr(test_problem) problem = small_seeded_problem(seed);
        g_autoptr(test_plan) fastest =
            backup_plan_new(problem, (struct plan_options){ .algorithm = PLAN_HEFT }, NULL);

        for (int machine = 0; machine < problem->machine_count; machine++)
            machine_of(problem, machine)->failure_rate = 1 + 3 * machine;
        tight += risk_within(problem, 1.1 * fastest->worst_case);
        loose += risk_within(problem, 1.4 * fastest->worst_case);
        least += risk_within(problem, INFINITY);
    }
    CU_ASSERT(least < loose && loose < 0.85 * tight);
}

/* Any loss, at any time */

static void test_seeded_graphs_survive_each_loss_at_each_moment(void)
{
    struct seeds seeds = unit_seeds(100);
    int weak = 0;

    for (guint32 seed = seeds.first; seed < seeds.end; seed++) {
        g_autoptr(test_problem) problem = small_seeded_problem(seed);
        g_autoptr(test_plan) plan = NULL;

        ((struct task_graph *)problem->graph)->detection_time = seed % 3 * 7.5;
        plan = sound_plan(problem);
        for (int task = 0; task < plan->primaries->size; task++)
            weak += !plan->is_strong[task];
    }
    CU_ASSERT(weak > 0 || seeds.end - seeds.first == 1);
}

static bool has_two_machines_for_each(const struct plan_problem *problem)
{
    for (int task = 0; task < task_graph_size(problem->graph); task++) {
        int count = 0;

        for (int machine = 0; machine < problem->machine_count; machine++)
            count += isfinite(plan_task_time(problem, task, machine));
        if (count < 2 && !task_of(problem, task)->is_milestone)
            return false;
    }
    return true;
}

static bool any_problem_survives(GRand *dice)
{
    struct trial trial;
    struct plan_problem *problem = &trial.problem;
    struct plan_options options = { unit_below(dice, PLAN_ALGORITHMS), .effort = 0.02 };
    g_autoptr(test_plan) plan = NULL;
    bool holds;

    trial_set_up(&trial, dice, g_rand_boolean(dice));
    problem->settled_count = 0;
    problem->stages_files = false;
    for (int machine = 0; machine < problem->machine_count; machine++)
        trial.machines[machine].failure_rate = unit_below(dice, 3) == 0;
    plan = backup_plan_new(problem, options, NULL);
    holds = has_two_machines_for_each(problem) ? plan && is_sound(problem, plan) : !plan;
    task_graph_free((struct task_graph *)problem->graph);
    return holds;
}

static void test_each_problem_with_two_machines_for_each_task_has_a_sound_plan(void)
{
    unit_try_seeds(1500, any_problem_survives);
}

/* Past the bound on a search for a gap, and with sets of more than one word. */
static void test_large_plans_are_valid_and_short(void)
{
    static const int machines[] = { 2, 3, 70 };

    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
        struct graph_recipe recipe = { 1,          FAMILY_LAYERED, 2000,       machines[i],
                                       .ccr = 0.5, .spread = 0.5,  .shape = 8, .parents = 2 };
        g_autoptr(test_problem) problem = problem_of_graph(seeded_graph_new(recipe), 0);
        g_autoptr(test_plan) plan =
            backup_plan_new(problem, (struct plan_options){ .effort = 0.05 }, NULL);
        double heft = valid_makespan(problem, PLAN_HEFT);

        CU_ASSERT_EQUAL(backup_plan_validate(problem, plan, NULL), 0);
        CU_ASSERT(plan->worst_case < (machines[i] == 2 ? 2.3 : 1.7) * heft);
    }
}

/* Plans that are wrong */

static void shift(struct placement *at, double by)
{
    at->start += by;
    at->finish += by;
}

static void drop_a_message(struct backup_plan *plan)
{
    g_array_remove_index(plan->messages, 0);
}

static void add_a_message(struct backup_plan *plan)
{
    g_array_append_vals(plan->messages, &(struct backup_message){ 0, 1, true, false }, 1);
}

static void back_up_on_the_predecessors_machine(struct backup_plan *plan)
{
    plan->backups[1] = (struct placement){ 0, 0, 5, 7.5 };
}

static void back_up_before_the_primary_ends(struct backup_plan *plan)
{
    shift(&plan->backups[0], -0.5);
}

static void back_up_before_the_input_comes(struct backup_plan *plan)
{
    shift(&plan->backups[1], -0.5);
}

static void overlap_backups(struct backup_plan *plan)
{
    plan->primaries->tasks[2] = (struct placement){ 0, 0, 1, 1.25 };
    plan->backups[2] = (struct placement){ 2, 0, 7, 7.5 };
    memcpy(plan->primaries->order, (int[]){ 0, 1, 2 }, 3 * sizeof(int));
}

static void overlap_a_primary(struct backup_plan *plan)
{
    plan->primaries->tasks[2] = (struct placement){ 2, 0, 4, 4.5 };
    plan->primaries->makespan = 4.5;
    plan->backups[2] = (struct placement){ 0, 0, 5, 5.25 };
    memcpy(plan->primaries->order, (int[]){ 0, 1, 2 }, 3 * sizeof(int));
}

static void promise_too_much(struct backup_plan *plan)
{
    plan->worst_case -= 0.5;
}

static void call_a_weak_primary_strong(struct backup_plan *plan)
{
    plan->is_strong[1] = true;
}

static void test_the_replay_and_the_validator_each_find_what_is_wrong(void)
{
    static const struct {
        void (*spoil)(struct backup_plan *plan);
        const char *replayed;
        const char *validated;
    } cases[] = {
        { drop_a_message, "b: its backup cannot run, if q is lost", "the messages are not" },
        { add_a_message, "no loss calls for a message from a to b", "the messages are not" },
        { back_up_on_the_predecessors_machine, "b: its backup cannot run, if p is lost",
          "the loss of p stops both" },
        { back_up_before_the_primary_ends, "a: its backup starts before the loss is known",
          "may not be called for until 1" },
        { back_up_before_the_input_comes, "b: its backup cannot run",
          "its input from \"a\" comes" },
        { overlap_backups, "two copies overlap, if p is lost", "if p is lost: task" },
        { overlap_a_primary, "two copies overlap", "overlaps" },
        { promise_too_much, "after the worst case", "after the worst case" },
        { call_a_weak_primary_strong, "b: it is wrongly called strong", "is not strong" },
    };
    g_autoptr(test_problem) problem =
        problem_of("{'tasks': [{'name': 'a', 'cost': {'p': 1, 'r': 4}},"
                   " {'name': 'b', 'cost': {'q': 1, 'p': 2.5, 'r': 3}},"
                   " {'name': 'c', 'cost': {'p': 0.25, 'r': 0.5}}], " A_THEN_B "}",
                   3);

    assert_copies(problem, "a:p@0/r@1 b:q@1/r@5? c:r@0/p@1");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(test_plan) plan = sound_plan(problem);
        g_autofree char *fault = NULL;
        struct xp_error err = { "" };

        cases[i].spoil(plan);
        fault = loss_replay_fault(problem, plan);
        UNIT_ASSERT_CONTAINS(fault, cases[i].replayed);
        CU_ASSERT_EQUAL(backup_plan_validate(problem, plan, &err), -1);
        UNIT_ASSERT_CONTAINS(err.text, cases[i].validated);
    }
}

UNIT_SUITE(backup_plan)
{
    CU_ADD_TEST(suite, test_a_backup_waits_elsewhere_until_a_loss_would_be_known);
    CU_ADD_TEST(suite, test_a_backup_waits_for_its_primarys_data_to_be_off_the_machine);
    CU_ADD_TEST(suite, test_backups_overlap_only_if_no_one_loss_needs_both);
    CU_ADD_TEST(suite, test_the_backup_of_a_weak_primary_avoids_its_predecessors_machine);
    CU_ADD_TEST(suite, test_a_primary_waits_rather_than_leave_its_backup_no_machine);
    CU_ADD_TEST(suite, test_backups_do_not_delay_primaries_that_need_not_wait);
    CU_ADD_TEST(suite, test_a_named_algorithm_chooses_the_primaries_machines);
    CU_ADD_TEST(suite, test_a_task_with_one_machine_is_named);
    CU_ADD_TEST(suite, test_deadlines_come_first_and_then_reliability);
    CU_ADD_TEST(suite, test_a_deadline_that_only_the_primary_keeps_is_named);
    CU_ADD_TEST(suite, test_no_primary_is_late_for_the_sake_of_backups);
    CU_ADD_TEST(suite, test_deadlines_that_can_just_be_kept_are_seldom_missed);
    CU_ADD_TEST(suite, test_best_is_no_worse_than_another_algorithm);
    CU_ADD_TEST(suite, test_a_late_backups_times_are_told_apart);
    CU_ADD_TEST(suite, test_failure_rates_cost_no_deadline_and_use_the_time_that_it_leaves);
    CU_ADD_TEST(suite, test_seeded_graphs_survive_each_loss_at_each_moment);
    CU_ADD_TEST(suite, test_each_problem_with_two_machines_for_each_task_has_a_sound_plan);
    CU_ADD_TEST(suite, test_large_plans_are_valid_and_short);
    CU_ADD_TEST(suite, test_the_replay_and_the_validator_each_find_what_is_wrong);
}
