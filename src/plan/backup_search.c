#include "plan/backup_search.h"

#include <math.h>

#include "plan/backup_plan.h"
#include "plan/backup_score.h"
#include "plan/task_order.h"

/* For all passes together, at the usual effort. */
static const double usual_steps = 40e6;
/* For moving single primaries afterwards, if each can be tried on each machine within that. */
static const double polish_share = 0.25;
/* Besides, for each other algorithm that PLAN_BEST tries, if that is enough for all styles. */
static const double rival_share = 0.05;

/* Primaries that never wait end soonest, but their backups have few machines left, and cannot
 * overlap. Which mean is best depends on the graph's width and on its edges' times. */
static const struct style {
    double spare_share;  /* of the machines, which the primaries leave to the backups */
    double threat_share; /* of the others, that may threaten a primary; but at least its own */
    bool is_eager;
    bool is_guided; /* by an ordinary plan on those others */
} styles[] = {
    /* Those first that win most often. */
    { 0.5, 1, false, false },      { 0, 0, false, false },   { 0.34, 1, false, false },
    { 0, 0.5, false, false },      { 0, 0.25, true, false }, { 0.5, 1, true, false },
    { 0.25, 0.67, false, false },  { 0, 1, false, false },   { 0, 0, true, false },
    { 0.125, 0.85, false, false }, { 0, 1, true, false },    { 0.5, 1, false, true },
    { 0, 1, false, true },         { 0, 0.5, false, true },  { 0.25, 1, false, true },
};

/* For deadlines that are missed if nothing is done for them. */
static const struct round {
    /* How many times its mean length a task allows for each one after it, and for its own backup.
     * The less, the more tasks go to reliable machines. */
    double caution;
    bool ignores_risk; /* a last resort */
} rounds[] = {
    { 1, false },   { 1e9, false }, { NAN, true }, { 0, false },   { 4, false },  { 2, false },
    { 0.5, false }, { 16, false },  { 8, false },  { 1.5, false }, { 3, false },  { 0.25, false },
    { 64, false },  { 6, false },   { 0, true },   { 1, true },    { 1e9, true },
};

enum { STYLES = G_N_ELEMENTS(styles), FEWEST_ROUNDS = 3, GUIDES = 3 };

/* A style, for so many machines. */
struct recipe {
    int spares;
    int most_threats;
    bool is_eager;
    bool is_guided;
    struct task_plan *guide; /* NULL also if the other machines cannot run all tasks */
    bool *is_spare;
};

struct search {
    const struct cost_table *costs;
    struct plan_options options;
    struct recipe recipes[STYLES];
    int recipe_count;
    GPtrArray *guides; /* which recipes share */

    struct backup_draft best;
    const struct recipe *best_recipe;
    struct round best_round;
};

/* Recipes */

static int compare_totals(const void *a, const void *b, void *totals)
{
    return backup_compare_sums(((const double *)totals)[*(const int *)a],
                               ((const double *)totals)[*(const int *)b]);
}

static int *machines_by_speed(const struct cost_table *costs)
{
    double *totals = g_new0(double, costs->machine_count);
    int *machines = g_new(int, costs->machine_count);

    for (int task = 0; task < costs->size; task++) {
        const double *times = costs->is_milestone[task] ? NULL : cost_table_times(costs, task);

        for (int machine = 0; times && machine < costs->machine_count; machine++)
            totals[machine] += MIN(times[machine], 2 * costs->mean_times[task]);
    }
    for (int machine = 0; machine < costs->machine_count; machine++)
        machines[machine] = machine;
    if (costs->machine_count > 1)
        g_qsort_with_data(machines, costs->machine_count, sizeof(int), compare_totals, totals);
    g_free(totals);
    return machines;
}

struct sparing {
    const struct plan_problem *problem;
    const bool *is_spare;
};

static bool may_run_unless_spare(int task, int machine, const void *context)
{
    const struct sparing *sparing = context;
    const struct plan_problem *problem = sparing->problem;

    return !sparing->is_spare[machine] &&
           (!problem->may_run || problem->may_run(task, machine, problem->context));
}

static struct task_plan *guide_for(const struct search *search, const struct recipe *recipe)
{
    struct plan_problem problem = *search->costs->problem;
    struct sparing sparing = { search->costs->problem, recipe->is_spare };
    struct plan_options options = search->options;

    problem.may_run = may_run_unless_spare;
    problem.context = &sparing;
    options.effort /= GUIDES;
    return task_plan_new(&problem, options, NULL);
}

static struct recipe recipe_of(const struct search *search, struct style style)
{
    bool is_named = search->options.algorithm != PLAN_BEST;
    int machines = search->costs->machine_count;
    int spares = (int)ceil(style.spare_share * machines - 0.5);

    return (struct recipe){ spares, MAX(1, (int)(style.threat_share * (machines - spares))),
                            style.is_eager, .is_guided = style.is_guided || is_named };
}

static void add_recipe(struct search *search, struct recipe recipe, const int *by_speed)
{
    int machines = search->costs->machine_count;

    for (const struct recipe *other = search->recipes;
         other < search->recipes + search->recipe_count; other++) {
        if (other->spares != recipe.spares || other->is_guided != recipe.is_guided)
            continue;
        if (other->most_threats == recipe.most_threats && other->is_eager == recipe.is_eager)
            return;
        recipe.guide = other->guide;
    }
    recipe.is_spare = g_new0(bool, machines);
    for (int i = machines - recipe.spares; i < machines; i++)
        recipe.is_spare[by_speed[i]] = true;
    if (recipe.is_guided && !recipe.guide)
        g_ptr_array_add(search->guides, recipe.guide = guide_for(search, &recipe));
    search->recipes[search->recipe_count++] = recipe;
}

static void add_recipes(struct search *search, double most)
{
    int *by_speed = machines_by_speed(search->costs);

    for (int i = 0; i < STYLES && search->recipe_count < MAX(most, 1); i++)
        add_recipe(search, recipe_of(search, styles[i]), by_speed);
    g_free(by_speed);
}

/* Rounds */

static double deadline_of(const struct cost_table *costs, int task)
{
    return task_graph_task(costs->problem->graph, task)->deadline;
}

static bool has_deadlines(const struct cost_table *costs)
{
    for (int task = 0; task < costs->size; task++) {
        if (isfinite(deadline_of(costs, task)))
            return true;
    }
    return false;
}

/* With a caution of NAN, nothing is ever due. */
static struct due_times *due_times_for(const struct cost_table *costs, double caution)
{
    struct due_times *due = g_new0(struct due_times, costs->size);

    for (int place = costs->size - 1; place >= 0; place--) {
        int task = costs->sorted[place];
        struct task_edges outputs = costs->outputs[task];
        double backup = deadline_of(costs, task);
        double primary;

        for (int i = 0; i < outputs.count; i++) {
            int next = outputs.at[i].task;
            double way =
                costs->mean_times[next] + cost_table_mean_edge_time(costs, task, outputs.at[i]);

            backup = fmin(backup, due[next].backup - costs->shortest_times[next] - caution * way);
        }
        primary = backup - costs->problem->graph->detection_time - costs->shortest_times[task] -
                  caution * costs->mean_times[task];
        due[task] = isnan(caution) ? (struct due_times){ INFINITY, INFINITY }
                                   : (struct due_times){ MAX(primary, 0), MAX(backup, 0) };
    }
    return due;
}

/* What the tactics of a round share. */
struct setting {
    struct round round;
    struct due_times *due;
    int *order;
};

static struct setting setting_of(const struct cost_table *costs, struct round round)
{
    enum plan_priority priority = isnan(round.caution) ? PRIORITY_B_LEVEL : PRIORITY_DEADLINE;

    return (struct setting){ round, due_times_for(costs, round.caution),
                             task_order_by_priority(costs, priority) };
}

static void setting_clear(struct setting *setting)
{
    g_free(setting->due);
    g_free(setting->order);
}

static struct backup_tactic tactic_of(const struct setting *setting, const struct recipe *recipe)
{
    return (struct backup_tactic){
        .order =
            recipe->guide && isnan(setting->round.caution) ? recipe->guide->order : setting->order,
        .due = setting->due,
        .guide = recipe->guide ? recipe->guide->tasks : NULL,
        .is_spare = recipe->is_spare,
        .most_threats = recipe->most_threats,
        .is_eager = recipe->is_eager,
        .ignores_risk = setting->round.ignores_risk,
    };
}

static void play(struct search *search, struct round round)
{
    struct setting setting = setting_of(search->costs, round);

    for (int i = 0; i < search->recipe_count; i++) {
        struct backup_tactic tactic = tactic_of(&setting, &search->recipes[i]);

        if (backup_keep_better(search->costs, &search->best,
                               backup_draft_make(search->costs, &tactic))) {
            search->best_recipe = &search->recipes[i];
            search->best_round = round;
        }
    }
    setting_clear(&setting);
}

/* A late primary has a late backup. */
static bool is_late(const struct search *search)
{
    return backup_score_of(search->costs, search->best).backup_lateness > 0;
}

static void pursue_deadlines(struct search *search, double passes)
{
    int played = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(rounds) &&
                       (played < FEWEST_ROUNDS || (played + 2) * search->recipe_count <= passes);
         i++) {
        if (!rounds[i].ignores_risk || is_late(search)) {
            play(search, rounds[i]);
            played++;
        }
    }
}

/* Polishing */

static bool try_move(struct search *search, struct backup_tactic tactic, int task, int machine)
{
    const struct cost_table *costs = search->costs;
    struct placement *moved = &search->best.primaries[task];
    int home = moved->machine;
    struct backup_draft draft;

    if (home == NO_MACHINE || home == machine || isinf(cost_table_time(costs, task, machine)))
        return false;
    moved->machine = machine;
    tactic.guide = search->best.primaries;
    tactic.must_follow = true;
    draft = backup_draft_make(costs, &tactic);
    moved->machine = home;
    return backup_keep_better(costs, &search->best, draft);
}

static double count_moves(const struct search *search)
{
    return (double)search->costs->size * search->costs->machine_count;
}

/* A pass does not foresee what a primary's machine will cost the backups and the later tasks.
 * Returns the passes that are left. */
static double polish(struct search *search, double passes)
{
    int machines = search->costs->machine_count;
    double moves = count_moves(search);
    struct setting setting;
    int64_t move = 0, last_gain = 0;

    if (moves > passes || !search->best_recipe)
        return passes;
    setting = setting_of(search->costs, search->best_round);
    for (; (double)move < MIN(passes, (double)last_gain + moves); move++) {
        if (try_move(search, tactic_of(&setting, search->best_recipe),
                     (int)(move / machines % search->costs->size), (int)(move % machines)))
            last_gain = move;
    }
    setting_clear(&setting);
    return passes - (double)move;
}

/* The least late draft need not be the one from which a few moves lead to a timely plan. */
static void polish_other_drafts(struct search *search, double passes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rounds) * search->recipe_count &&
                       count_moves(search) < passes && is_late(search);
         i++) {
        struct search other = { search->costs, .recipe_count = 1 };

        other.recipes[0] = search->recipes[i % search->recipe_count];
        play(&other, rounds[i / search->recipe_count]);
        passes = polish(&other, passes - 1);
        backup_keep_better(search->costs, &search->best, other.best);
    }
}

/* The whole */

/* With few machines, each has a long row of copies to search. */
double backup_plan_steps(const struct plan_problem *problem)
{
    double tasks = task_graph_size(problem->graph);
    double lanes = 0;

    for (int machine = 0; machine < problem->machine_count; machine++)
        lanes += MIN(problem->machines[machine].lanes, tasks);
    return (1 + tasks + task_graph_edge_count(problem->graph)) * MAX(problem->machine_count, 8) +
           tasks * lanes / 2;
}

static double passes_for(const struct cost_table *costs, double effort)
{
    return floor(effort * usual_steps / backup_plan_steps(costs->problem));
}

static struct backup_draft search_by(const struct cost_table *costs, struct plan_options options)
{
    g_autoptr(GPtrArray) guides = g_ptr_array_new_with_free_func((GDestroyNotify)task_plan_free);
    struct search search = { costs, options, .guides = guides };
    double passes = passes_for(costs, options.effort);
    bool was_late;

    add_recipes(&search, has_deadlines(costs) ? passes / (1 + FEWEST_ROUNDS) : passes);
    play(&search, (struct round){ NAN, false });
    if ((was_late = is_late(&search)))
        pursue_deadlines(&search, passes);
    if (was_late || options.algorithm == PLAN_BEST)
        polish_other_drafts(&search, polish(&search, polish_share * passes));
    for (int i = 0; i < search.recipe_count; i++)
        g_free(search.recipes[i].is_spare);
    return search.best;
}

static void offer_other_algorithms(const struct cost_table *costs, struct backup_draft *best,
                                   double effort)
{
    for (enum plan_algorithm algorithm = PLAN_BEST + 1; algorithm < PLAN_ALGORITHMS; algorithm++) {
        for (int priority = 0; priority < (algorithm == PLAN_LIST ? PLAN_PRIORITIES : 1);
             priority++)
            backup_keep_better(
                costs, best,
                search_by(costs, (struct plan_options){ algorithm, priority, effort }));
    }
}

struct backup_draft backup_search(const struct cost_table *costs, struct plan_options options)
{
    struct backup_draft best;

    options.effort = options.effort > 0 ? options.effort : 1;
    best = search_by(costs, options);
    if (options.algorithm == PLAN_BEST && passes_for(costs, rival_share * options.effort) >= STYLES)
        offer_other_algorithms(costs, &best, rival_share * options.effort);
    return best;
}
