/* window_moves.c - the changes that annealing tries. Each begins at the task at a place. */
#include <string.h>

#include "plan/window.h"

struct move {
    const struct window *window;
    struct arrangement *arrangement;
    struct dice *dice;
    int place;
    int task;
};

static uint32_t neighbours_of(const struct move *move)
{
    const struct window_task *task = &move->window->tasks[move->task];

    return task->senders | task->receivers;
}

static int any_of(uint32_t set, struct dice *dice)
{
    int turn = dice_below(dice, WINDOW_TASKS);
    uint32_t later = set >> turn;

    return later ? turn + __builtin_ctz(later) : __builtin_ctz(set);
}

/* Mostly that of a sender or receiver, which would make an edge free. */
static int other_lane(const struct move *move)
{
    const uint8_t *lanes = move->arrangement->lanes;
    uint32_t neighbours = neighbours_of(move);

    if (neighbours && dice_below(move->dice, 3) > 0) {
        int lane = lanes[any_of(neighbours, move->dice)];

        if (lane != lanes[move->task] && lane != NO_LANE)
            return lane;
    }
    return 1 + dice_below(move->dice, move->window->lane_count - 1);
}

static void change_lane(const struct move *move)
{
    move->arrangement->lanes[move->task] = other_lane(move);
}

/* To anywhere between its last sender and its first receiver. */
static void change_place(const struct move *move)
{
    uint8_t *order = move->arrangement->order;
    uint32_t neighbours = neighbours_of(move);
    int from = move->place, first = from, last = from, to;

    while (first > 0 && !(neighbours >> order[first - 1] & 1))
        first--;
    while (last < move->window->task_count - 1 && !(neighbours >> order[last + 1] & 1))
        last++;
    to = first + dice_below(move->dice, last - first + 1);
    if (to > from)
        memmove(&order[from], &order[from + 1], to - from);
    else
        memmove(&order[to + 1], &order[to], from - to);
    order[to] = move->task;
}

static void change_lane_and_place(const struct move *move)
{
    change_lane(move);
    change_place(move);
}

/* With a task that comes soon after it. */
static void swap_lanes(const struct move *move)
{
    struct arrangement *arrangement = move->arrangement;
    int place = (move->place + 1 + dice_below(move->dice, 8)) % move->window->task_count;
    int other = arrangement->order[place], lane = arrangement->lanes[other];

    arrangement->lanes[other] = arrangement->lanes[move->task];
    arrangement->lanes[move->task] = lane;
}

/* Its lane and another swap all their tasks for a while. */
static void swap_stretches(const struct move *move)
{
    struct arrangement *arrangement = move->arrangement;
    int one = arrangement->lanes[move->task], other = other_lane(move);
    int count = move->window->task_count, end = move->place + 2 + dice_below(move->dice, count);

    for (int place = move->place; place < MIN(end, count); place++) {
        uint8_t *lane = &arrangement->lanes[arrangement->order[place]];

        if (*lane == one || *lane == other)
            *lane = one + other - *lane;
    }
}

/* It takes along most of the tasks on its lane that edges tie it to: those before it, those after
 * it, or both. One by one, each of them would lose by moving. */
static void move_cluster(const struct move *move)
{
    uint8_t *lanes = move->arrangement->lanes;
    int from = lanes[move->task], to = other_lane(move), ways = 1 + dice_below(move->dice, 3);
    uint32_t seen = 1U << move->task;

    for (uint32_t left = seen; left;) {
        int task = __builtin_ctz(left);
        const struct window_task *ties = &move->window->tasks[task];
        uint32_t reached = (ways & 1 ? ties->senders : 0) | (ways & 2 ? ties->receivers : 0);

        left &= left - 1;
        if (lanes[task] != from || (task != move->task && dice_below(move->dice, 5) == 0))
            continue;
        lanes[task] = to;
        left |= reached & ~seen;
        seen |= reached;
    }
}

void window_shake(const struct window *window, struct arrangement *arrangement, struct dice *dice)
{
    /* Each as often as it pays. */
    static void (*const moves[])(const struct move *) = {
        change_lane,           change_place,          change_place, change_place,
        change_lane_and_place, change_lane_and_place, swap_lanes,   swap_lanes,
        swap_stretches,        move_cluster,          move_cluster, move_cluster,
    };
    int place = dice_below(dice, window->task_count);

    moves[dice_below(dice, G_N_ELEMENTS(moves))](
        &(struct move){ window, arrangement, dice, place, arrangement->order[place] });
}
