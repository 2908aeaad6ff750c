/* best_plan.c - spends the effort of PLAN_BEST. The other algorithms run in any case. Then come as
 * many starts as a share of the steps allows, each improved by sweeps; and then runs of annealing,
 * first from each of the leading starts, and at last from the best plan so far. */
#include "plan/best_plan.h"

#include <math.h>

#include "plan/algorithms.h"
#include "plan/bounds.h"
#include "plan/search.h"
#include "plan/standings.h"

/* At most: of all steps, and of all runs. */
#define SHARE_OF_STARTS 0.4
#define SHARE_OF_RACES 0.6

enum {
    SWEEPS_A_START = 5,
    SWEEPS_A_PASS = 4, /* its overhead: what it costs besides annealing */
    LEAST_OVERHEADS_A_PASS = 3,
    MOST_PASSES = 60, /* of a run */
    /* A run takes the greater of these, if there are that many steps. */
    STEPS_A_TASK_A_RUN = 40 * 1000,
    SWEEPS_A_RUN = 160,
};

struct contest {
    struct search search;
    const struct cost_table *costs;
    double sweep_steps;
    double bound; /* no plan is shorter */
    struct standings shortest;
    struct standings timeliest;
    struct standings starts;
};

/* 40 ms for 20 tasks, 0.26 s for 500, 0.75 s for 10,000, and never more than 2 s. */
static double usual_steps(const struct cost_table *costs)
{
    double tasks = costs->size - costs->problem->settled_count;
    double steps = MIN(tasks * 2e6, 60e6 + tasks * 400e3);

    return MIN(steps, MIN(250e6 + tasks * 50e3, 2e9));
}

static void offer(struct contest *contest)
{
    standings_offer(&contest->shortest, contest->search.forward);
    standings_offer(&contest->timeliest, contest->search.forward);
}

static const struct leader *leader_of(const struct contest *contest)
{
    return (contest->search.heeds_deadlines ? &contest->timeliest : &contest->shortest)->leaders;
}

static bool is_unbeatable(const struct contest *contest)
{
    const struct leader *leader = leader_of(contest);

    return leader->lateness == 0 && !plan_is_after(leader->plan->makespan, contest->bound);
}

static void offer_other_algorithms(struct contest *contest)
{
    static void (*const algorithms[])(struct placer *) = { plan_by_heft, plan_by_pch,
                                                           plan_by_round_robin };

    for (size_t i = 0; i < G_N_ELEMENTS(algorithms); i++) {
        algorithms[i](contest->search.forward);
        offer(contest);
    }
    for (enum plan_priority priority = 0; priority < PLAN_PRIORITIES; priority++) {
        plan_by_list(contest->search.forward, priority);
        offer(contest);
    }
}

/* Starts */

/* No task of it is later than if that plan were put after all that is taken. */
static void offer_plan_for_empty_machines(struct contest *contest, double effort)
{
    struct task_plan *plan =
        plan_for_empty_machines(contest->costs->problem, (struct plan_options){ .effort = effort });

    if (!plan)
        return;
    plan_by_starts(contest->search.forward, plan->tasks);
    offer(contest);
    task_plan_free(plan);
}

/* One may take more than the starts' share. */
static bool can_afford_start(const struct contest *contest, int number, double all_steps)
{
    double steps = (number + 1) * SWEEPS_A_START * contest->sweep_steps;

    return steps <= (number == 0 ? 1 : SHARE_OF_STARTS) * all_steps;
}

/* Returns the steps that are left. */
static double try_starts(struct contest *contest, double steps)
{
    struct search *search = &contest->search;
    int count = 0;

    while (can_afford_start(contest, count, steps) && !is_unbeatable(contest) &&
           start_make(search, count, leader_of(contest)->plan)) {
        offer(contest);
        for (int i = 0; i < SWEEPS_A_START / 2; i++) {
            sweep_backward(search);
            sweep_forward(search);
            offer(contest);
        }
        standings_offer(&contest->starts, search->forward);
        count++;
    }
    return steps - count * SWEEPS_A_START * contest->sweep_steps;
}

/* Annealing */

/* The heat falls to 0. */
static void anneal(struct contest *contest, const struct task_plan *from, double heat, double steps)
{
    double overhead = SWEEPS_A_PASS * contest->sweep_steps;
    int passes = (int)MIN(steps / (LEAST_OVERHEADS_A_PASS * overhead), MOST_PASSES);

    if (passes > 0)
        plan_by_starts(contest->search.forward, from->tasks);
    for (int left = passes - 1; left >= 0 && !is_unbeatable(contest); left--) {
        sweep_backward(&contest->search);
        window_pass_run(&contest->search, heat * left / passes, steps / passes - overhead);
        offer(contest);
    }
}

static void anneal_leaders(struct contest *contest, double steps)
{
    static const double heats[] = { 1, 3, 1, 8 };
    double run_steps =
        MAX(STEPS_A_TASK_A_RUN * (double)contest->costs->size, SWEEPS_A_RUN * contest->sweep_steps);
    int runs = (int)CLAMP(steps / run_steps, 1, G_MAXINT);
    int races = 0;

    while (races < contest->starts.count && races + 1 <= runs * SHARE_OF_RACES)
        anneal(contest, contest->starts.leaders[races++].plan, 1, steps / runs);
    for (int i = 0; i < runs - races && !is_unbeatable(contest); i++)
        anneal(contest, leader_of(contest)->plan, heats[i % G_N_ELEMENTS(heats)], steps / runs);
}

/* The whole */

static void search_for(struct contest *contest, bool heeds_deadlines, double steps)
{
    struct search *search = &contest->search;

    search->heeds_deadlines = heeds_deadlines;
    if (is_unbeatable(contest) || steps < SWEEPS_A_START * contest->sweep_steps)
        return;
    search->mirror = mirror_new(contest->costs);
    search->guide = guide_new(contest->costs);
    search->window_pass = window_pass_new(search);
    contest->starts = (struct standings){ MOST_LEADERS, .heeds_deadlines = heeds_deadlines };
    anneal_leaders(contest, try_starts(contest, steps));
    task_plan_free(standings_end(&contest->starts));
    window_pass_free(search->window_pass);
    guide_free(search->guide);
    mirror_free(search->mirror);
}

/* Deadlines get a search of their own, and only if the shortest plan misses one. If that finds no
 * plan that keeps them all, the shortest is of more use than the least late. */
struct task_plan *best_plan_new(struct placer *placer, double effort)
{
    struct contest contest = {
        .search = { .forward = placer, .dice = DICE_START },
        .costs = placer->costs,
        .sweep_steps = sweep_steps(placer->costs),
        .bound = bounds_makespan(placer->costs),
        .shortest = { .capacity = 1 },
        .timeliest = { .capacity = 1, .heeds_deadlines = true },
    };
    const struct leader *timeliest = contest.timeliest.leaders;
    double steps = effort * usual_steps(placer->costs);

    offer_other_algorithms(&contest);
    offer_plan_for_empty_machines(&contest, effort);
    search_for(&contest, false, steps);
    if ((timeliest->lateness > 0 ||
         timeliest->plan->makespan > contest.shortest.leaders->plan->makespan) &&
        !bounds_rule_out_deadlines(placer->costs))
        search_for(&contest, true, steps);
    task_plan_free(standings_end(timeliest->lateness > 0 ? &contest.timeliest : &contest.shortest));
    return standings_end(timeliest->lateness > 0 ? &contest.shortest : &contest.timeliest);
}
