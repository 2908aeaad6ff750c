#include <stdbool.h>

#include "plan/list_plan.h"
#include "unit/plan/graphs.h"
#include "unit/unit.h"

static const struct plan_machine three[] = {
    { "p", "north", 1, 1 },
    { "q", "north", 1, 1 },
    { "r", "south", 1, 1 },
};

static void assert_inputs_arrive_in_time(const struct task_graph *graph,
                                         const struct plan_machine *machines,
                                         const struct list_plan *plan, int task)
{
    const struct planned_task *receiver = &plan->tasks[task];
    struct task_edges inputs = task_graph_predecessors(graph, task);

    for (int i = 0; i < inputs.count; i++) {
        const struct planned_task *sender = &plan->tasks[inputs.at[i].task];
        const struct graph_link *link = task_graph_link(graph, machines[sender->machine].site,
                                                        machines[receiver->machine].site);
        bool travels = sender->machine != receiver->machine;
        double way = travels ? link->latency + inputs.at[i].bytes / link->bandwidth : 0;

        CU_ASSERT(sender->place < receiver->place);
        CU_ASSERT(sender->finish + way <= receiver->start);
    }
}

static int running_at_start_of(const struct list_plan *plan, int size, int task)
{
    const struct planned_task *own = &plan->tasks[task];
    int count = 0;

    for (const struct planned_task *other = plan->tasks; other < plan->tasks + size; other++)
        count += other->machine == own->machine && other->start <= own->start &&
                 own->start < other->finish;
    return count;
}

static struct list_plan *valid_plan(const struct task_graph *graph,
                                    const struct plan_machine *machines, int count)
{
    struct list_plan *plan = list_plan_new(graph, machines, count);

    for (int task = 0; task < task_graph_size(graph); task++) {
        const struct planned_task *planned = &plan->tasks[task];

        CU_ASSERT_EQUAL(plan->order[planned->place], task);
        CU_ASSERT(planned->finish <= plan->makespan);
        CU_ASSERT(running_at_start_of(plan, task_graph_size(graph), task) <=
                  machines[planned->machine].lanes);
        assert_inputs_arrive_in_time(graph, machines, plan, task);
    }
    return plan;
}

/* Expects each task's name and machine in the plan's order, then the makespan. Takes the graph. */
static void assert_plan(struct task_graph *graph, const struct plan_machine *machines, int count,
                        const char *expected)
{
    struct list_plan *plan = valid_plan(graph, machines, count);
    g_autoptr(GString) text = g_string_new(NULL);

    for (int place = 0; place < task_graph_size(graph); place++) {
        int task = plan->order[place];

        g_string_append_printf(text, "%s%d ", task_graph_task(graph, task)->name,
                               plan->tasks[task].machine);
    }
    g_string_append_printf(text, "%g", plan->makespan);
    UNIT_ASSERT_TEXT(text->str, expected);
    list_plan_free(plan);
    task_graph_free(graph);
}

static struct task_graph *independent(int count, double cost)
{
    struct task_graph *graph = task_graph_new();

    for (int i = 0; i < count; i++)
        task_graph_add_task(graph, (char[]){ 'a' + i, 0 }, cost);
    CU_ASSERT_EQUAL(task_graph_seal(graph, NULL), 0);
    return graph;
}

static void test_equal_tasks_go_round(void)
{
    const struct plan_machine wide[] = { { "p", NULL, 1, 3 }, { "q", NULL, 1, 3 } };

    assert_plan(independent(5, 1), three, 3, "a0 b1 c2 d0 e1 2");
    assert_plan(independent(5, 0), three, 3, "a0 b1 c2 d0 e1 0");
    assert_plan(independent(7, 1), wide, 2, "a0 b1 c0 d1 e0 f1 g0 2");
}

static void test_speed_and_lanes_draw_tasks(void)
{
    const struct plan_machine fast[] = { { "p", NULL, 1, 1 }, { "q", NULL, 4, 1 } };
    const struct plan_machine wide[] = { { "p", NULL, 1, 1 }, { "q", NULL, 1, 3 } };

    assert_plan(independent(5, 4), fast, 2, "a1 b1 c1 d0 e1 4");
    assert_plan(independent(4, 1), wide, 2, "a0 b1 c1 d1 1");
}

static void test_the_longest_way_goes_first_and_heavy_edges_stay_home(void)
{
    assert_plan(graph_of("{'tasks': [{'name': 'a', 'cost': 3}, {'name': 'b', 'cost': 1},"
                         "{'name': 'c', 'cost': 1}], 'edges': [{'from': 'b', 'to': 'c', "
                         "'bytes': 9}]}"),
                three, 3, "b0 a1 c0 3");
}

static void test_a_link_overrides_the_default_between_its_sites(void)
{
    assert_plan(
        graph_of("{'latency': 50, 'links': [{'from': 'South', 'to': 'north', 'latency': 1}],"
                 "'tasks': [{'name': 'a', 'cost': 1}, {'name': 'b', 'cost': 9},"
                 "{'name': 'c', 'cost': 9}],"
                 "'edges': [{'from': 'a', 'to': 'b'}, {'from': 'a', 'to': 'c'}]}"),
        three, 3, "a0 b0 c2 11");
}

static void test_what_the_graph_says_of_a_machine_applies(void)
{
    const struct plan_machine twins[] = { { "p", NULL, 1, 1 }, { "p", NULL, 1, 1 } };

    assert_plan(graph_of("{'machines': [{'name': 'Q', 'speed': 4}],"
                         "'tasks': [{'name': 'a', 'cost': 8}]}"),
                three, 3, "a1 2");
    assert_plan(graph_of("{'tasks': [{'name': 'a', 'cost': {'q': 7, 'r': 5, 'gone': 0}}]}"), three,
                3, "a2 5");
    assert_plan(graph_of("{'tasks': [{'name': 'a', 'cost': {'p': 2, 'q': 8}},"
                         "{'name': 'b', 'cost': {'p': 2}}]}"),
                twins, 2, "a0 b1 2");
}

static void test_a_task_whose_machines_are_absent_takes_its_mean_time(void)
{
    assert_plan(graph_of("{'tasks': [{'name': 'a', 'cost': {'x': 2, 'y': 4}}]}"), three, 3, "a0 3");
}

/* Edges go from higher indexes to lower ones, and many costs are 0, so that ties matter. */
static void test_plans_of_random_graphs_are_valid(void)
{
    const struct plan_machine machines[] = {
        { "p", "north", 1, 5 },
        { "q", "north", 3, 1 },
        { "r", "south", 0.5, 2 },
    };

    for (int seed = 0; seed < 60; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        struct task_graph *graph = task_graph_new();

        for (int task = 0; task < 60; task++) {
            task_graph_add_task(graph, "t", g_rand_int_range(dice, 0, 3));
            for (int i = g_rand_int_range(dice, 0, 3); i > 0 && task > 0; i--)
                task_graph_add_edge(graph, task, g_rand_int_range(dice, 0, task),
                                    g_rand_int_range(dice, 0, 2));
        }
        UNIT_REQUIRE(task_graph_seal(graph, NULL) == 0);
        list_plan_free(valid_plan(graph, machines, 1 + seed % 3));
        task_graph_free(graph);
    }
}

UNIT_SUITE(list_plan)
{
    CU_ADD_TEST(suite, test_equal_tasks_go_round);
    CU_ADD_TEST(suite, test_speed_and_lanes_draw_tasks);
    CU_ADD_TEST(suite, test_the_longest_way_goes_first_and_heavy_edges_stay_home);
    CU_ADD_TEST(suite, test_a_link_overrides_the_default_between_its_sites);
    CU_ADD_TEST(suite, test_what_the_graph_says_of_a_machine_applies);
    CU_ADD_TEST(suite, test_a_task_whose_machines_are_absent_takes_its_mean_time);
    CU_ADD_TEST(suite, test_plans_of_random_graphs_are_valid);
}
