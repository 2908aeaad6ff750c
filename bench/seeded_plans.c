/* seeded_plans.c - the seeded graphs of tests/unit/plan/seeded_graphs.h, for plans.py.
 *
 *     seeded-plans lengths FIRST COUNT    plans each by each algorithm, and prints a line of JSON
 *     seeded-plans backups FIRST COUNT    compares their backup plans with HEFT's, by machines
 *     seeded-plans graph SEED             prints one
 *     seeded-plans graph SEED TASKS MACHINES PARENTS speeds|times    the same, resized */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plan/backup_plan.h"
#include "unit/plan/seeded_graphs.h"

static int number_of(const char *text)
{
    gint64 number;

    if (!g_ascii_string_to_signed(text, 10, 0, 1000 * 1000 * 1000, &number, NULL)) {
        fprintf(stderr, "seeded-plans: \"%s\" is not a count\n", text);
        exit(2);
    }
    return (int)number;
}

static void print_length(const struct plan_problem *problem, enum plan_algorithm algorithm)
{
    struct xp_error err;
    struct task_plan *plan =
        task_plan_new(problem, (struct plan_options){ .algorithm = algorithm }, &err);

    if (!plan || plan_validate(problem, plan, &err) < 0) {
        fprintf(stderr, "seeded-plans: %s: %s\n", plan_algorithm_names[algorithm], err.text);
        exit(1);
    }
    printf(", \"%s\": %.17g", plan_algorithm_names[algorithm], plan->makespan);
    task_plan_free(plan);
}

static void print_lengths(struct graph_recipe recipe)
{
    struct task_graph *graph = seeded_graph_new(recipe);
    struct plan_problem problem = { .graph = graph };
    g_autofree struct plan_machine *machines =
        plan_machines_of_graph(graph, &problem.machine_count);

    problem.machines = machines;
    printf("{\"seed\": %u, \"family\": \"%s\", \"tasks\": %d, \"machines\": %d, \"ccr\": %g",
           recipe.seed, graph_family_names[recipe.family], task_graph_size(graph), recipe.machines,
           recipe.ccr);
    for (enum plan_algorithm algorithm = 0; algorithm < PLAN_ALGORITHMS; algorithm++)
        print_length(&problem, algorithm);
    puts("}");
    task_graph_free(graph);
}

/* Of lengths over HEFT's. */
struct backup_sums {
    int count;
    double makespan;
    double worst_case;
};

static void add_backups(struct graph_recipe recipe, struct backup_sums *sums)
{
    struct task_graph *graph = seeded_graph_new(recipe);
    struct plan_problem problem = { .graph = graph };
    g_autofree struct plan_machine *machines =
        plan_machines_of_graph(graph, &problem.machine_count);
    struct backup_plan *plan;
    struct task_plan *heft;
    struct xp_error err;

    problem.machines = machines;
    heft = task_plan_new(&problem, (struct plan_options){ .algorithm = PLAN_HEFT }, &err);
    plan = backup_plan_new(&problem, (struct plan_options){ 0 }, &err);
    if (!heft || !plan || backup_plan_validate(&problem, plan, &err) < 0) {
        fprintf(stderr, "seeded-plans: seed %u: %s\n", recipe.seed, err.text);
        exit(1);
    }
    sums->count++;
    sums->makespan += plan->primaries->makespan / heft->makespan;
    sums->worst_case += plan->worst_case / heft->makespan;
    backup_plan_free(plan);
    task_plan_free(heft);
    task_graph_free(graph);
}

static void print_backups(int first, int count)
{
    for (int machines = 2; machines <= 32; machines *= 2) {
        struct backup_sums sums = { 0 };

        for (int seed = first; seed < first + count; seed++) {
            if (graph_recipe_of_seed(seed).machines == machines)
                add_backups(graph_recipe_of_seed(seed), &sums);
        }
        if (sums.count > 0)
            printf("%d machines: makespan %.2f, worst case %.2f\n", machines,
                   sums.makespan / sums.count, sums.worst_case / sums.count);
    }
}

static void print_graph(char **arguments)
{
    struct graph_recipe recipe = graph_recipe_of_seed(number_of(arguments[0]));
    g_autoptr(GString) json = g_string_new(NULL);
    struct task_graph *graph;

    if (arguments[1]) {
        recipe.tasks = MAX(number_of(arguments[1]), 1);
        recipe.machines = MAX(number_of(arguments[2]), 1);
        recipe.parents = number_of(arguments[3]);
        recipe.is_speed_based = strcmp(arguments[4], "speeds") == 0;
    }
    graph = seeded_graph_new(recipe);
    task_graph_write(graph, json);
    fputs(json->str, stdout);
    task_graph_free(graph);
}

int main(int argc, char **argv)
{
    if (argc == 4 && strcmp(argv[1], "lengths") == 0) {
        for (int first = number_of(argv[2]), i = 0; i < number_of(argv[3]); i++)
            print_lengths(graph_recipe_of_seed(first + i));
    } else if (argc == 4 && strcmp(argv[1], "backups") == 0) {
        print_backups(number_of(argv[2]), number_of(argv[3]));
    } else if ((argc == 3 || argc == 7) && strcmp(argv[1], "graph") == 0) {
        print_graph(argv + 2);
    } else {
        fputs("usage: seeded-plans lengths|backups FIRST COUNT\n"
              "       seeded-plans graph SEED [TASKS MACHINES PARENTS speeds|times]\n",
              stderr);
        return 2;
    }
    return fflush(stdout) == 0 ? 0 : 1;
}
