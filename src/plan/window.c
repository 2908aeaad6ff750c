/* window.c - judges and anneals a window's arrangement. A task's reach is the length of the longest
 * way through the whole plan that leaves the window from it. */
#include "plan/window.h"

#include <math.h>

/* Most changes leave the longest reach as it is. The mean tells the better of them. */
#define WEIGHT_OF_MEAN 0.5

/* What a heat of 1 lets an arrangement lose, as shares of the mean times of a task and an edge. */
#define TASK_HEAT 0.015
#define EDGE_HEAT 0.02

/* The steps of a trial, and of each task and edge that it looks at. */
enum { TRIAL_STEPS = 100, TASK_STEPS = 6, EDGE_STEPS = 4 };

struct trial {
    struct arrangement arrangement;
    struct window_times times;
    double longest;
    double mean;
};

static double energy_of(const struct trial *trial)
{
    return trial->longest + WEIGHT_OF_MEAN * trial->mean;
}

static void time_task(const struct window *window, struct trial *trial, int task, double lane_end)
{
    const struct window_task *given = &window->tasks[task];
    const uint8_t *lanes = trial->arrangement.lanes;
    const struct window_lane *lane = &window->lanes[lanes[task]];
    struct window_cost cost = given->costs[lanes[task]];
    double start = MAX(cost.ready, lane_end);

    for (int i = 0; i < given->input_count; i++) {
        struct window_edge edge = given->inputs[i];
        const struct window_lane *source = &window->lanes[lanes[edge.sender]];
        double arrival = trial->times.finishes[edge.sender];
        /* A product, as a branch here could not be predicted. */
        double way = (edge.travels & (source->machine != lane->machine)) *
                     plan_link_time(source->links[lane->inlet], edge.bytes);

        if (window->stages_files)
            cost.length += way;
        else
            arrival += way;
        start = MAX(start, arrival);
    }
    if (start < lane->fenced_until)
        start = timeline_earliest(window->fences, lane->number, start, cost.length);
    trial->times.starts[task] = start;
    trial->times.finishes[task] = start + cost.length;
}

/* How many tasks at the start of their orders are arranged alike. */
static int common_start(const struct arrangement *one, const struct arrangement *other, int count)
{
    int place = 0;

    while (place < count && one->order[place] == other->order[place] &&
           one->lanes[one->order[place]] == other->lanes[one->order[place]])
        place++;
    return place;
}

/* The trial has the times of the tasks before the place `first`. Gives up, and returns false, at a
 * reach above `limit`. */
static bool judge(const struct window *window, struct trial *trial, int first, double limit,
                  int64_t *steps)
{
    double ends[WINDOW_LANES], longest = 0, sum = 0;
    int spent = window->lane_count, place;

    for (int lane = 0; lane < window->lane_count; lane++)
        ends[lane] = window->lanes[lane].end;
    for (place = 0; place < window->task_count && longest <= limit; place++) {
        int task = trial->arrangement.order[place], lane = trial->arrangement.lanes[task];
        double reach;

        if (place >= first) {
            time_task(window, trial, task, ends[lane]);
            spent += TASK_STEPS + EDGE_STEPS * window->tasks[task].input_count;
        }
        ends[lane] = trial->times.finishes[task];
        ends[NO_LANE] = 0;
        reach = trial->times.finishes[task] + window->tasks[task].costs[lane].rest;
        longest = MAX(longest, reach);
        sum += reach;
    }
    *steps -= spent;
    for (int lane = 0; lane < window->lane_count && longest <= limit; lane++)
        longest = MAX(longest, ends[lane] + window->lanes[lane].queue);
    trial->longest = longest;
    trial->mean = sum / window->task_count;
    return longest <= limit;
}

/* Edges that take far longer than tasks are never worth crossing, and add no more heat. */
static double temperature_of(const struct window *window, const struct window_times *times)
{
    const struct window_lane *last = &window->lanes[window->lane_count - 1];
    double task_time = 0, edge_time = 0;
    int edges = 0;

    for (int task = 0; task < window->task_count; task++) {
        const struct window_task *given = &window->tasks[task];

        task_time += (times->finishes[task] - times->starts[task]) / window->task_count;
        for (int i = 0; i < given->input_count; i++, edges++)
            edge_time +=
                given->inputs[i].travels *
                plan_link_time(window->lanes[1].links[last->inlet], given->inputs[i].bytes);
    }
    return TASK_HEAT * task_time + EDGE_HEAT * MIN(edge_time / MAX(edges, 1), 10 * task_time);
}

void window_anneal(struct window *window, struct dice *dice, double heat, int64_t steps)
{
    struct trial current = { .arrangement = window->arrangement };
    double temperature;

    judge(window, &current, 0, INFINITY, &steps);
    temperature = temperature_of(window, &current.times);
    for (; steps > 0; steps -= TRIAL_STEPS) {
        struct trial trial = current;
        double loss;
        int first;

        window_shake(window, &trial.arrangement, dice);
        first = common_start(&trial.arrangement, &current.arrangement, window->task_count);
        if (first == window->task_count)
            continue;
        loss = -log(dice_share(dice)) * heat * temperature;
        /* The mean seldom makes up for more than this. */
        if (judge(window, &trial, first, current.longest + loss + 2 * temperature, &steps) &&
            energy_of(&trial) <= energy_of(&current) + loss)
            current = trial;
    }
    window->arrangement = current.arrangement;
    window->times = current.times;
}
