#include "unit/plan/plans.h"

#include "unit/plan/graphs.h"
#include "unit/unit.h"

const struct plan_machine three_machines[3] = {
    { "p", "north", 1, .lanes = 1 },
    { "q", "north", 1, .lanes = 1 },
    { "r", "south", 1, .lanes = 1 },
};

static struct task_plan *validated(const struct plan_problem *problem, struct task_plan *plan,
                                   struct xp_error *err)
{
    bool is_valid = plan && plan_validate(problem, plan, err) == 0;

    UNIT_ASSERT_TEXT(err->text, "");
    UNIT_REQUIRE(is_valid);
    return plan;
}

struct task_plan *valid_plan(const struct plan_problem *problem, struct plan_options options)
{
    struct xp_error err = { "" };

    return validated(problem, task_plan_new(problem, options, &err), &err);
}

struct task_plan *valid_retiming(const struct plan_problem *problem,
                                 const struct task_plan *earlier)
{
    struct xp_error err = { "" };

    return validated(problem, plan_retime(problem, earlier, &err), &err);
}

static double makespan_by(const struct plan_problem *problem, struct plan_options options)
{
    struct task_plan *plan = valid_plan(problem, options);
    double makespan = plan->makespan;

    task_plan_free(plan);
    return makespan;
}

double valid_makespan(const struct plan_problem *problem, enum plan_algorithm algorithm)
{
    return makespan_by(problem, (struct plan_options){ .algorithm = algorithm });
}

double best_makespan(const struct plan_problem *problem, double effort)
{
    return makespan_by(problem, (struct plan_options){ .effort = effort });
}

void assert_plan(const struct plan_problem *problem, struct task_plan *plan, const char *expected,
                 const char *file, unsigned line)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (int place = 0; place < plan->size; place++) {
        struct placement at = plan->tasks[plan->order[place]];

        g_string_append_printf(
            text, "%s:%s@%g ", task_graph_task(problem->graph, plan->order[place])->name,
            at.machine == NO_MACHINE ? "" : problem->machines[at.machine].name, at.start);
    }
    g_string_append_printf(text, "=%g", plan->makespan);
    unit_assert_text(text->str, expected, true, file, line);
    task_plan_free(plan);
}

test_problem *problem_of_graph(struct task_graph *graph, int count)
{
    test_problem *problem = g_new0(test_problem, 1);

    problem->graph = graph;
    problem->machines = plan_machines_of_graph(graph, &problem->machine_count);
    if (!problem->machines) {
        problem->machines = g_memdup2(three_machines, sizeof three_machines);
        problem->machine_count = count;
    }
    return problem;
}

test_problem *problem_of(const char *text, int count)
{
    return problem_of_graph(*text == '{' ? graph_of(text) : graph_of_sketch(text), count);
}

test_problem *example_of_the_heft_paper(void)
{
    static const int times[][3] = { { 14, 16, 9 },  { 13, 19, 18 }, { 11, 13, 19 }, { 13, 8, 17 },
                                    { 12, 13, 10 }, { 13, 16, 9 },  { 7, 15, 11 },  { 5, 11, 14 },
                                    { 18, 12, 20 }, { 21, 7, 16 } };
    static const int edges[][3] = { { 1, 2, 18 },  { 1, 3, 12 },  { 1, 4, 9 },  { 1, 5, 11 },
                                    { 1, 6, 14 },  { 2, 8, 19 },  { 2, 9, 16 }, { 3, 7, 23 },
                                    { 4, 8, 27 },  { 4, 9, 23 },  { 5, 9, 13 }, { 6, 8, 15 },
                                    { 7, 10, 17 }, { 8, 10, 11 }, { 9, 10, 13 } };
    g_autoptr(GString) text = g_string_new("{'tasks': [");

    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        g_string_append_printf(text, "%s{'name': 't%zu', 'cost': {'p': %d, 'q': %d, 'r': %d}}",
                               i ? "," : "", i + 1, times[i][0], times[i][1], times[i][2]);
    g_string_append(text, "], 'edges': [");
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++)
        g_string_append_printf(text, "%s{'from': 't%d', 'to': 't%d', 'bytes': %d}", i ? "," : "",
                               edges[i][0], edges[i][1], edges[i][2]);
    return problem_of(g_string_append(text, "]}")->str, 3);
}

struct plan_machine *machine_of(test_problem *problem, int machine)
{
    return (struct plan_machine *)&problem->machines[machine];
}

void problem_free(test_problem *problem)
{
    task_graph_free((struct task_graph *)problem->graph);
    g_free(machine_of(problem, 0));
    g_free(problem);
}
