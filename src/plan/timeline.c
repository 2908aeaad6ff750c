/* timeline.c - a lane is free in its gaps, and for ever from its end. */
#include "plan/timeline.h"

#include <math.h>
#include <string.h>

#include "base/order.h"
#include "plan/gaps.h"

struct lane_end {
    double time;
    int lane;
};

struct machine_lanes {
    int first_end; /* of a heap in `ends`, with the earliest on top */
    int count;
    int gaps; /* of all its lanes */
};

struct timeline {
    struct machine_lanes *machines;
    int machine_count;
    struct lane_end *ends;
    int end_count;
    struct gaps gaps;
    double shortest_time;
};

/* Lane ends */

static bool ends_before(struct lane_end one, struct lane_end other)
{
    return one.time < other.time || (one.time == other.time && one.lane < other.lane);
}

static void sift_down(struct lane_end *heap, int count, int at)
{
    struct lane_end end = heap[at];

    for (int child = 2 * at + 1; child < count; child = 2 * at + 1) {
        if (child + 1 < count && ends_before(heap[child + 1], heap[child]))
            child++;
        if (!ends_before(heap[child], end))
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = end;
}

/* The place of the one that leaves the least idle time before `start`. */
static int closest_end(const struct lane_end *heap, int count, double start)
{
    int closest = 0;

    for (int at = 1; at < count && heap[closest].time < start; at++) {
        if (heap[at].time <= start && heap[at].time > heap[closest].time)
            closest = at;
    }
    return closest;
}

/* Booking */

static void keep_gap(struct timeline *timeline, int machine, struct gap gap)
{
    if (gap.start + timeline->shortest_time <= gap.end)
        gaps_add(&timeline->gaps, &timeline->machines[machine].gaps, gap);
}

double timeline_earliest(const struct timeline *timeline, int machine, double ready, double length)
{
    const struct machine_lanes *lanes = &timeline->machines[machine];
    double end = timeline->ends[lanes->first_end].time, start;
    int gap;

    if (ready >= end || lanes->gaps == NO_GAP)
        return MAX(ready, end);
    gap = gaps_find(&timeline->gaps, lanes->gaps, ready, end, length);
    start = gap == NO_GAP ? end : gaps_start(&timeline->gaps, gap);
    return MAX(ready, start);
}

/* Returns the stretch that the task is to go in, having given back what is left after it. */
static struct gap take_stretch(struct timeline *timeline, int machine, double start, double length,
                               enum idle_time idle_time)
{
    struct machine_lanes *lanes = &timeline->machines[machine];
    struct lane_end *heap = &timeline->ends[lanes->first_end];
    int at = gaps_find(&timeline->gaps, lanes->gaps, start, start, length);
    struct gap gap;

    if (at != NO_GAP) {
        gap = gaps_take(&timeline->gaps, &lanes->gaps, at);
        keep_gap(timeline, machine, (struct gap){ start + length, gap.end, gap.fence, gap.lane });
        return gap;
    }
    at = idle_time == IDLE_TIME_KEPT ? closest_end(heap, lanes->count, start) : 0;
    gap = (struct gap){ heap[at].time, INFINITY, INFINITY, heap[at].lane };
    heap[at].time = start + length;
    sift_down(heap, lanes->count, at);
    return gap;
}

int timeline_book(struct timeline *timeline, int machine, double start, double length,
                  enum idle_time idle_time)
{
    struct gap before = take_stretch(timeline, machine, start, length, idle_time);

    before.end = start;
    if (idle_time == IDLE_TIME_KEPT)
        keep_gap(timeline, machine, before);
    return before.lane;
}

/* What is busy from the outset */

struct busy_time {
    struct placement at;
    double fence; /* the start of the first on its lane, from this one on, that is taken */
};

static void add_busy_time(GArray *busy, const struct plan_problem *problem, struct placement at,
                          double fence)
{
    if (at.machine != NO_MACHINE && at.finish >= problem->now) {
        at.lane %= problem->machines[at.machine].lanes;
        g_array_append_vals(busy, &(struct busy_time){ at, fence }, 1);
    }
}

static int compare_lanes(const struct placement *one, const struct placement *other)
{
    return one->machine != other->machine ? one->machine - other->machine : one->lane - other->lane;
}

static int compare_busy_times(const void *one, const void *other)
{
    const struct placement *a = one, *b = other;

    return compare_lanes(a, b) ? compare_lanes(a, b) : XP_ORDER(a->start, b->start);
}

static GArray *busy_times_of(const struct plan_problem *problem)
{
    GArray *busy = g_array_new(FALSE, FALSE, sizeof(struct busy_time));

    for (int i = 0; i < problem->settled_count; i++)
        add_busy_time(busy, problem, problem->settled[i].at, INFINITY);
    for (int i = 0; i < problem->taken_count; i++)
        add_busy_time(busy, problem, problem->taken[i], problem->taken[i].start);
    g_array_sort(busy, compare_busy_times);
    for (int i = (int)busy->len - 2; i >= 0; i--) {
        struct busy_time *time = &g_array_index(busy, struct busy_time, i);

        if (compare_lanes(&time[0].at, &time[1].at) == 0)
            time->fence = MIN(time[0].fence, time[1].fence);
    }
    return busy;
}

/* While each machine's ends are still in the order of its lanes. */
static void block_busy_times(struct timeline *timeline, const struct plan_problem *problem)
{
    g_autoptr(GArray) busy = busy_times_of(problem);

    for (unsigned i = 0; i < busy->len; i++) {
        const struct busy_time *time = &g_array_index(busy, struct busy_time, i);
        struct placement at = time->at;
        double *end = &timeline->ends[timeline->machines[at.machine].first_end + at.lane].time;

        keep_gap(timeline, at.machine, (struct gap){ *end, at.start, time->fence, at.lane });
        *end = MAX(*end, at.finish);
    }
}

/* The whole */

struct timeline *timeline_new(const struct plan_problem *problem, double shortest_time)
{
    struct timeline *timeline = g_new0(struct timeline, 1);

    timeline->machines = g_new0(struct machine_lanes, problem->machine_count);
    timeline->machine_count = problem->machine_count;
    timeline->gaps.margin = problem->margin;
    timeline->shortest_time = shortest_time;
    for (int machine = 0; machine < problem->machine_count; machine++) {
        int count = problem->machines[machine].lanes;

        timeline->machines[machine] = (struct machine_lanes){ timeline->end_count, count, NO_GAP };
        timeline->end_count += count;
    }
    timeline->ends = g_new0(struct lane_end, timeline->end_count);
    for (int machine = 0, at = 0; machine < problem->machine_count; machine++) {
        for (int lane = 0; lane < problem->machines[machine].lanes; lane++)
            timeline->ends[at++] = (struct lane_end){ problem->now, lane };
    }
    block_busy_times(timeline, problem);
    for (int machine = 0; machine < problem->machine_count; machine++) {
        const struct machine_lanes *lanes = &timeline->machines[machine];

        for (int at = lanes->count / 2 - 1; at >= 0; at--)
            sift_down(&timeline->ends[lanes->first_end], lanes->count, at);
    }
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    g_free(timeline->machines);
    g_free(timeline->ends);
    gaps_clear(&timeline->gaps);
    g_free(timeline);
}

void timeline_assign(struct timeline *timeline, const struct timeline *from)
{
    if (from->machine_count > 0) {
        memcpy(timeline->machines, from->machines, from->machine_count * sizeof *from->machines);
        memcpy(timeline->ends, from->ends, from->end_count * sizeof *from->ends);
    }
    gaps_assign(&timeline->gaps, &from->gaps);
}
