#include "planner/outlook.h"

#include <math.h>

#include "base/order.h"
#include "plan/rounds.h"

/* More than the timetable's, so that a node still fits when its gap has shrunk a little. */
#define MARGIN 0.25

static double seconds_of(int64_t ms)
{
    return (double)ms / 1000;
}

static double from_now(const struct outlook *outlook, int64_t at_ms)
{
    return seconds_of(MAX(at_ms - outlook->situation->now_ms, 0));
}

static int machine_of(const struct outlook *outlook, const struct booking *booking)
{
    return booking ? seating_machine(outlook->seating, outlook->situation->own, booking)
                   : NO_MACHINE;
}

/* Nodes */

static enum node_phase phase_of(const struct outlook *outlook, int number)
{
    const struct snapshot *snapshot = &outlook->situation->snapshot;
    const struct booking *booking = outlook->bookings[number];
    enum booking_stage stage = booking ? booking->stage : BOOKING_WAITS;
    enum node_state state = engine_state(snapshot->engine, number);

    if (task_graph_task(outlook->problem.graph, number)->is_milestone)
        return PHASE_TO_COME; /* it passes on the order of those around it */
    if (state >= NODE_DONE || (stage == BOOKING_ENDED && booking->run_ms > 0))
        return PHASE_PAST;
    if (stage == BOOKING_WAITS && state != NODE_QUEUED && state != NODE_IN_POST)
        return PHASE_TO_COME;
    if (snapshot_extras(snapshot, graph_node(snapshot->graph, number))->held_jobs > 0 ||
        (outlook->situation->forecast->nodes[number].is_unmatched && stage != BOOKING_RUNS))
        return PHASE_STUCK;
    return PHASE_UNDER_WAY;
}

/* With them in the plan, its end would say nothing of how well the others are placed. */
static void spread_stuckness(struct outlook *outlook)
{
    const struct task_graph *graph = outlook->problem.graph;

    for (int place = 0; place < outlook->size; place++) {
        enum node_phase *phase = &outlook->phases[graph->sorted[place]];
        struct task_edges inputs = task_graph_predecessors(graph, graph->sorted[place]);

        for (int i = 0; i < inputs.count && *phase == PHASE_TO_COME; i++) {
            if (outlook->phases[inputs.at[i].task] == PHASE_STUCK)
                *phase = PHASE_STUCK;
        }
    }
}

static void find_phases(struct outlook *outlook)
{
    const struct itinerary *own = outlook->situation->own;

    outlook->bookings = g_new0(const struct booking *, outlook->size);
    outlook->phases = g_new(enum node_phase, outlook->size);
    for (guint i = 0; i < own->bookings->len; i++) {
        const struct booking *booking = itinerary_booking(own, i);

        if (booking->node < outlook->size)
            outlook->bookings[booking->node] = booking;
    }
    for (int i = 0; i < outlook->size; i++)
        outlook->phases[i] = phase_of(outlook, i);
    spread_stuckness(outlook);
}

/* Machines */

/* By their ends, one long node would outweigh all that its host's other lanes have run since. */
static int compare_starts(const void *one, const void *other)
{
    const struct booking *a = *(const struct booking *const *)one;
    const struct booking *b = *(const struct booking *const *)other;

    return XP_ORDER(a->start_ms, b->start_ms);
}

static bool has_only_guesses(const struct outlook *outlook)
{
    const struct node_forecast *nodes = outlook->situation->forecast->nodes;

    for (int i = 0; i < outlook->size; i++) {
        if (nodes[i].source != COST_GUESS && nodes[i].source != COST_NONE)
            return false;
    }
    return true;
}

/* How wrong a guess was tells nothing of the estimates beside it. */
static GArray *samples_of(const struct outlook *outlook)
{
    const struct node_forecast *nodes = outlook->situation->forecast->nodes;
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(struct round_sample));
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    bool guesses_count = has_only_guesses(outlook);

    for (int i = 0; i < outlook->size; i++) {
        const struct booking *booking = outlook->bookings[i];

        if (machine_of(outlook, booking) != NO_MACHINE && booking->run_ms > 0 &&
            nodes[i].takes_one_slot)
            g_ptr_array_add(runs, (void *)booking);
    }
    g_ptr_array_sort(runs, compare_starts);
    for (guint i = 0; i < runs->len; i++) {
        const struct booking *run = runs->pdata[i];
        struct round_sample sample = {
            .machine = machine_of(outlook, run),
            .work = task_graph_task(outlook->problem.graph, run->node)->cost,
            .is_guess = nodes[run->node].source == COST_GUESS,
            .promised = seconds_of(run->promised_ms),
            .measured = seconds_of(run->run_ms),
            .goes_on = run->stage == BOOKING_RUNS,
            .upload = plan_upload_time(&outlook->problem, run->node, machine_of(outlook, run)),
        };

        if (sample.is_guess && !guesses_count)
            sample.work = 0;
        g_array_append_val(samples, sample);
    }
    return samples;
}

/* What is not steered keeps its estimate, since it stands for no one machine. */
static void correct_machines(struct outlook *outlook)
{
    const struct situation *situation = outlook->situation;
    g_autoptr(GArray) samples = samples_of(outlook);
    int count = outlook->problem.machine_count;

    outlook->machines = g_memdup2(outlook->problem.machines, count * sizeof *outlook->machines);
    outlook->problem.machines = outlook->machines;
    rounds_correct_speeds(outlook->machines, count - (situation->forecast->unsteered != NO_MACHINE),
                          (const struct round_sample *)samples->data, (int)samples->len);
    outlook->round_sizes = g_memdup2(situation->first_rounds, count * sizeof(int));
    for (guint i = 0; i < samples->len; i++) {
        const struct round_sample *sample = &g_array_index(samples, struct round_sample, i);

        outlook->round_sizes[sample->machine] =
            rounds_resize(outlook->round_sizes[sample->machine], sample);
    }
}

/* What is settled */

/* It may be late before its program begins: with its inputs, or on a host that hangs. */
static double booked_time_left(const struct outlook *outlook, const struct booking *booking)
{
    if (booking->run_ms > 0)
        return from_now(outlook, booking->finish_ms);
    return rounds_time_left(seconds_of(booking->finish_ms - booking->start_ms),
                            seconds_of(outlook->situation->now_ms - booking->start_ms));
}

static double time_left(const struct outlook *outlook, int number, int machine)
{
    const struct booking *booking = outlook->bookings[number];
    double work = task_graph_task(outlook->problem.graph, number)->cost;
    double expected = machine == NO_MACHINE ? work : work / outlook->machines[machine].speed;

    if (!booking || booking->stage == BOOKING_ENDED)
        return expected;
    if (machine == NO_MACHINE)
        return rounds_time_left(expected,
                                seconds_of(outlook->situation->now_ms - booking->start_ms));
    expected += plan_upload_time(&outlook->problem, number, machine);
    return fmax(rounds_time_left(expected, seconds_of(booking->run_ms)),
                booked_time_left(outlook, booking));
}

/* One that is past keeps its machine, where its outputs are. */
static struct placement placement_of(const struct outlook *outlook, int number)
{
    const struct booking *booking = outlook->bookings[number];
    struct placement at = { .machine = machine_of(outlook, booking) };

    if (outlook->phases[number] == PHASE_PAST)
        return at;
    if (outlook->phases[number] == PHASE_STUCK)
        return (struct placement){ .machine = NO_MACHINE };
    if (at.machine == NO_MACHINE || booking->stage == BOOKING_ENDED ||
        (at.lane = seating_lane(outlook->seating, at.machine, booking)) == NO_LANE)
        at = (struct placement){ .machine = NO_MACHINE };
    at.finish = time_left(outlook, number, at.machine);
    return at;
}

static void settle(struct outlook *outlook)
{
    outlook->settled = g_array_new(FALSE, FALSE, sizeof(struct settled_task));
    for (int i = 0; i < outlook->size; i++) {
        if (outlook->phases[i] != PHASE_TO_COME)
            g_array_append_vals(outlook->settled,
                                &(struct settled_task){ i, placement_of(outlook, i) }, 1);
    }
    outlook->problem.settled = (const struct settled_task *)outlook->settled->data;
    outlook->problem.settled_count = (int)outlook->settled->len;
}

/* Of a later workflow, only what is released stands in the way. */
static void take_lanes(struct outlook *outlook, const struct itinerary *other, bool is_later)
{
    for (guint i = 0; i < other->bookings->len; i++) {
        const struct booking *booking = itinerary_booking(other, i);
        struct placement at = { .machine = seating_machine(outlook->seating, other, booking),
                                .start = from_now(outlook, booking->start_ms),
                                .finish = from_now(outlook, booking->finish_ms) };

        if (booking->stage == BOOKING_ENDED || (booking->stage == BOOKING_WAITS && is_later))
            continue;
        if ((at.lane = seating_lane(outlook->seating, at.machine, booking)) != NO_LANE)
            g_array_append_val(outlook->taken, at);
    }
}

static void take_others(struct outlook *outlook)
{
    outlook->taken = g_array_new(FALSE, FALSE, sizeof(struct placement));
    for (guint i = 0; i < outlook->situation->others->len; i++)
        take_lanes(outlook, outlook->situation->others->pdata[i],
                   (int)i >= outlook->situation->own->earlier_others);
    outlook->problem.taken = (const struct placement *)outlook->taken->data;
    outlook->problem.taken_count = (int)outlook->taken->len;
    outlook->problem.margin = MARGIN;
}

void outlook_init(struct outlook *outlook, const struct situation *situation)
{
    *outlook = (struct outlook){ situation, seating_new(situation), situation->forecast->problem,
                                 .size = task_graph_size(situation->forecast->graph) };
    outlook->problem.stages_files = true;
    find_phases(outlook);
    correct_machines(outlook);
    settle(outlook);
    take_others(outlook);
}

void outlook_clear(struct outlook *outlook)
{
    seating_free(outlook->seating);
    g_free(outlook->bookings);
    g_free(outlook->phases);
    g_free(outlook->round_sizes);
    g_free(outlook->machines);
    g_array_unref(outlook->settled);
    g_array_unref(outlook->taken);
}
