#include "unit/plan/seeded_graphs.h"

#include <math.h>

#include "unit/seeds.h"

#define MEAN_COST 50.0

const char *const graph_family_names[GRAPH_FAMILIES] = { "layered", "fork-join", "gauss", "fft" };

struct maker {
    struct graph_recipe recipe;
    GRand *dice;
    struct task_graph *graph;
};

/* Numbers */

static double to_thousandths(double value)
{
    return MAX(round(value * 1000), 1) / 1000;
}

static double draw_around(const struct maker *maker, double mean, double spread)
{
    return mean * g_rand_double_range(maker->dice, 1 - spread / 2, 1 + spread / 2);
}

/* At least 1. */
static int draw_count(const struct maker *maker, double mean)
{
    int most = (int)round(2 * mean) - 1;

    return 1 + unit_below(maker->dice, MAX(most, 1));
}

static void add_machines(const struct maker *maker)
{
    for (int i = 0; i < maker->recipe.machines; i++) {
        g_autofree char *name = g_strdup_printf("m%d", i + 1);
        struct graph_machine machine = { .name = task_graph_keep(maker->graph, name), .speed = 1 };

        if (maker->recipe.is_speed_based)
            machine.speed = to_thousandths(1 / draw_around(maker, 1, maker->recipe.spread));
        g_array_append_val(maker->graph->machines, machine);
    }
}

static int add_task(const struct maker *maker)
{
    struct task_graph *graph = maker->graph;
    g_autofree char *name = g_strdup_printf("t%d", task_graph_size(graph) + 1);
    double mean = to_thousandths(draw_around(maker, MEAN_COST, 2));
    struct task *task = task_graph_add_task(graph, name, maker->recipe.is_speed_based ? mean : 0);

    for (int i = 0; !maker->recipe.is_speed_based && i < maker->recipe.machines; i++) {
        struct machine_time time = {
            g_array_index(graph->machines, struct graph_machine, i).name,
            to_thousandths(draw_around(maker, mean, maker->recipe.spread)),
        };

        g_array_append_val(graph->times, time);
        task->time_count++;
        task->cost += time.seconds / maker->recipe.machines;
    }
    return task_graph_size(graph) - 1;
}

/* The bandwidth is 1, and there is no latency. */
static void add_edge(const struct maker *maker, int from, int to)
{
    task_graph_add_edge(maker->graph, from, to,
                        to_thousandths(draw_around(maker, maker->recipe.ccr * MEAN_COST, 2)));
}

/* Shapes */

static int draw_width(const struct maker *maker, int most)
{
    int width = draw_count(maker, maker->recipe.shape * sqrt(maker->recipe.tasks));

    return MIN(width, most);
}

/* One parent is in the layer above, and each other in any of the three above. */
static void add_parents(const struct maker *maker, int task, const int layer_starts[4])
{
    int count = draw_count(maker, maker->recipe.parents);
    g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);

    for (int i = 0; i < count; i++) {
        int parent = g_rand_int_range(maker->dice, layer_starts[i == 0 ? 1 : 3], layer_starts[0]);

        if (g_hash_table_add(parents, GINT_TO_POINTER(parent)))
            add_edge(maker, parent, task);
    }
}

static void make_layered(const struct maker *maker)
{
    int starts[4] = { 0 }; /* of this layer, and of those above it */

    while (starts[0] < maker->recipe.tasks) {
        int width = draw_width(maker, maker->recipe.tasks - starts[0]);

        for (int i = 0; i < width; i++) {
            int task = add_task(maker);

            if (starts[0] > 0)
                add_parents(maker, task, starts);
        }
        for (int i = 3; i > 0; i--)
            starts[i] = starts[i - 1];
        starts[0] += width;
    }
}

/* Each join is the next fork. */
static void make_fork_join(const struct maker *maker)
{
    for (int fork = add_task(maker), left; (left = maker->recipe.tasks - fork - 1) > 0;) {
        int width = draw_width(maker, left - 1), join = fork + width + 1;

        for (int i = 0; i < width; i++) {
            add_edge(maker, fork, add_task(maker));
            add_edge(maker, fork + 1 + i, join);
        }
        if (width == 0)
            add_edge(maker, fork, join);
        fork = add_task(maker);
    }
}

static int gauss_tasks(int columns)
{
    return (columns * columns + columns - 2) / 2;
}

/* Each step has a pivot, and then an update of each later column. */
static void make_gauss(const struct maker *maker)
{
    int columns = 6;

    while (gauss_tasks(columns + 1) <= maker->recipe.tasks)
        columns++;
    for (int updates = columns - 1; updates > 0; updates--) {
        int pivot = task_graph_size(maker->graph);

        for (int task = pivot; task <= pivot + updates; task++) {
            add_task(maker);
            if (task > pivot)
                add_edge(maker, pivot, task);
            if (pivot > 0)
                add_edge(maker, task - updates - 1, task);
        }
    }
}

static int fft_tasks(int levels, bool has_calls)
{
    return ((levels + 1) << levels) + (has_calls ? (1 << levels) - 1 : 0);
}

/* Levels of butterflies; in half of the graphs, below the tree of recursive calls. */
static void make_fft(const struct maker *maker)
{
    bool has_calls = g_rand_boolean(maker->dice);
    int levels = 3, points;

    while (fft_tasks(levels + 1, has_calls) <= maker->recipe.tasks)
        levels++;
    points = 1 << levels;
    for (int task = 0; task < (has_calls ? 2 * points - 1 : points); task++) {
        add_task(maker);
        if (has_calls && task > 0)
            add_edge(maker, (task - 1) / 2, task);
    }
    for (int level = 0; level < levels; level++) {
        int above = task_graph_size(maker->graph) - points;

        for (int point = 0; point < points; point++) {
            int task = add_task(maker);

            add_edge(maker, above + point, task);
            add_edge(maker, above + (point ^ (1 << level)), task);
        }
    }
}

/* The whole */

struct graph_recipe graph_recipe_of_seed(guint32 seed)
{
    static const int tasks[] = { 20, 50, 100, 200, 500 }, machines[] = { 2, 4, 8, 16, 32 };
    static const double ccrs[] = { 0.1, 0.5, 1, 5, 10 }, shapes[] = { 0.5, 1, 2 };
    static const double spreads[] = { 0.1, 0.25, 0.5, 0.75, 1 };
    g_autoptr(GRand) dice = g_rand_new_with_seed(~seed);
    struct graph_recipe recipe = {
        .seed = seed,
        .family = seed % GRAPH_FAMILIES,
        .ccr = ccrs[seed / GRAPH_FAMILIES % 5],
        .machines = machines[seed / GRAPH_FAMILIES / 5 % 5],
        .tasks = tasks[seed / GRAPH_FAMILIES / 25 % 5],
    };

    recipe.spread = UNIT_ANY_OF(dice, spreads);
    recipe.is_speed_based = g_rand_boolean(dice);
    recipe.shape = UNIT_ANY_OF(dice, shapes);
    recipe.parents = 1 + unit_below(dice, 5);
    return recipe;
}

struct task_graph *seeded_graph_new(struct graph_recipe recipe)
{
    static void (*const makers[GRAPH_FAMILIES])(const struct maker *) = {
        make_layered,
        make_fork_join,
        make_gauss,
        make_fft,
    };
    g_autoptr(GRand) dice = g_rand_new_with_seed(recipe.seed);
    struct maker maker = { recipe, dice, task_graph_new() };

    add_machines(&maker);
    makers[recipe.family](&maker);
    task_graph_seal(maker.graph, NULL); /* each edge leads to a later task */
    return maker.graph;
}
