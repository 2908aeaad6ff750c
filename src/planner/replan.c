#include "planner/replan.h"

#include <math.h>

#include "base/order.h"
#include "plan/rounds.h"
#include "planner/outlook.h"

/* A plan of this length is worth the search's usual effort, and a shorter one its share of that. */
#define WORTH_FULL_EFFORT_S 100.0
#define LEAST_EFFORT 0.02
#define LATEST_S 1e12
#define NOTABLE_SPEED 0.7

struct round {
    struct outlook outlook;
    struct task_plan *plan;
    int booked;           /* nodes that are to come, and had a machine in the plan before */
    double kept_makespan; /* of that plan */
    bool is_new;
};

/* The plan in force */

static int compare_starts(const void *one, const void *other, void *context)
{
    const struct placement *tasks = context;
    double a = tasks[*(const int *)one].start, b = tasks[*(const int *)other].start;

    return XP_ORDER(a, b);
}

static struct placement booked_place(const struct outlook *outlook, int number)
{
    const struct booking *booking = outlook->bookings[number];

    if (!booking || outlook->phases[number] != PHASE_TO_COME)
        return (struct placement){ .machine = NO_MACHINE };
    return (struct placement){ seating_machine(outlook->seating, outlook->situation->own, booking),
                               .start = (double)booking->start_ms };
}

/* No task starts before a predecessor, and the sort is stable, so the order stays topological. */
static struct task_plan *retime(struct round *round, struct xp_error *err)
{
    const struct outlook *outlook = &round->outlook;
    const struct task_graph *graph = outlook->problem.graph;
    g_autofree struct placement *tasks = g_new0(struct placement, outlook->size);
    g_autofree int *order = g_memdup2(graph->sorted, outlook->size * sizeof(int));

    for (int place = 0; place < outlook->size; place++) {
        struct task_edges inputs = task_graph_predecessors(graph, order[place]);
        struct placement *at = &tasks[order[place]];

        *at = booked_place(outlook, order[place]);
        round->booked += at->machine != NO_MACHINE;
        for (int i = 0; i < inputs.count; i++)
            at->start = fmax(at->start, tasks[inputs.at[i].task].start);
    }
    g_qsort_with_data(order, outlook->size, sizeof(int), compare_starts, tasks);
    return plan_retime(&outlook->problem,
                       &(struct task_plan){ tasks, order, .size = outlook->size }, err);
}

static int choose_plan(struct round *round, struct xp_error *err)
{
    const struct outlook *outlook = &round->outlook;
    const struct charter *charter = &outlook->situation->snapshot.charter;
    struct plan_options options = { .algorithm = PLAN_BEST };
    struct task_plan *fresh;

    if (!(round->plan = retime(round, err)))
        return -1;
    round->kept_makespan = round->plan->makespan;
    if (round->booked > 0 && charter->number[CHARTER_PLANNING] == PLANNING_FIXED)
        return 0;
    options.effort = CLAMP(round->kept_makespan / WORTH_FULL_EFFORT_S, LEAST_EFFORT, 1);
    if (!(fresh = task_plan_new(&outlook->problem, options, err)))
        return -1;
    round->is_new = round->booked == 0 || rounds_change_pays(&outlook->problem, round->plan, fresh);
    task_plan_free(round->is_new ? round->plan : fresh);
    if (round->is_new)
        round->plan = fresh;
    return 0;
}

/* Bookings */

static int64_t ms_of(double seconds)
{
    return llround(fmin(seconds, LATEST_S) * 1000);
}

static bool is_on_host(const struct round *round, int number)
{
    const struct forecast *forecast = round->outlook.situation->forecast;
    int machine = round->plan->tasks[number].machine;

    return machine != NO_MACHINE && machine != forecast->unsteered;
}

static bool is_steered(const struct round *round, int number)
{
    const struct forecast *forecast = round->outlook.situation->forecast;

    return round->outlook.phases[number] == PHASE_TO_COME && is_on_host(round, number) &&
           forecast->nodes[number].is_steerable &&
           !forecast->hosts[round->plan->tasks[number].machine].is_full;
}

/* Nodes that are held back are no demand, and so win their owner no share of a busy pool. One that
 * is ready and would wait long is thus left to the matchmaker for each lane that others hold. */
static bool *choose_scouts(const struct round *round)
{
    const struct situation *situation = round->outlook.situation;
    bool *scouts = g_new0(bool, round->plan->size);
    int64_t wanted = 0;

    for (int i = 0; i < round->outlook.problem.machine_count; i++)
        wanted += situation->forecast->hosts[i].held_lanes;
    for (int i = 0; i < round->plan->size; i++) {
        const struct booking *booking = round->outlook.bookings[i];

        wanted -= booking && booking->stage == BOOKING_RELEASED && booking->host == ANY_HOST;
    }
    for (int place = round->plan->size - 1; place >= 0 && wanted > 0; place--) {
        int number = round->plan->order[place];
        const struct placement *at = &round->plan->tasks[number];

        scouts[number] = is_steered(round, number) && at->start > at->finish - at->start &&
                         engine_state(situation->snapshot.engine, number) == NODE_READY;
        wanted -= scouts[number];
    }
    return scouts;
}

static struct booking booking_of(const struct round *round, int number)
{
    const struct outlook *outlook = &round->outlook;
    struct placement at = round->plan->tasks[number];
    struct booking booking = {
        number,
        ANY_HOST,
        NO_LANE,
        outlook->phases[number] == PHASE_TO_COME ? BOOKING_WAITS : BOOKING_RUNS,
        .start_ms = outlook->situation->now_ms + ms_of(at.start),
        .finish_ms = outlook->situation->now_ms + ms_of(at.finish),
    };

    if (is_on_host(round, number)) {
        booking.host = at.machine;
        booking.lane = seating_number(outlook->seating, at);
        booking.promised_ms = ms_of(task_graph_task(outlook->problem.graph, number)->cost /
                                    outlook->machines[at.machine].speed);
    }
    return booking;
}

/* A host has the index of its machine. */
static void add_bookings(struct itinerary *itinerary, const struct round *round)
{
    const struct outlook *outlook = &round->outlook;
    const struct forecast *forecast = outlook->situation->forecast;
    g_autofree bool *ends = rounds_mark_ends(&outlook->problem, round->plan, outlook->round_sizes);
    bool *scouts = choose_scouts(round);

    for (int i = 0; i < outlook->problem.machine_count && i != forecast->unsteered; i++)
        itinerary_add_host(itinerary, forecast->hosts[i].pool_host,
                           outlook->situation->first_rounds[i]);
    for (int place = 0; place < outlook->size; place++) {
        int number = round->plan->order[place];
        struct booking booking;

        if (outlook->phases[number] != PHASE_UNDER_WAY &&
            (!is_steered(round, number) || scouts[number]))
            continue;
        booking = booking_of(round, number);
        booking.ends_round = ends[number];
        g_array_append_val(itinerary->bookings, booking);
    }
    g_free(scouts);
}

/* Words */

static void tell_slowest(GString *news, const struct outlook *outlook)
{
    const struct plan_machine *promised = outlook->situation->forecast->problem.machines;
    double least = NOTABLE_SPEED;
    const char *name = NULL;

    for (int i = 0; i < outlook->problem.machine_count; i++) {
        if (outlook->machines[i].speed / promised[i].speed < least) {
            least = outlook->machines[i].speed / promised[i].speed;
            name = promised[i].name;
        }
    }
    if (name)
        g_string_append_printf(news, "; %.200s runs at %.2f of its expected speed", name, least);
}

static char *news_of(const struct round *round, bool is_stuck)
{
    g_autoptr(GHashTable) machines = g_hash_table_new(NULL, NULL);
    GString *news;
    int nodes = 0;

    for (int i = 0; round->is_new && i < round->plan->size; i++) {
        if (is_steered(round, i)) {
            g_hash_table_add(machines, GINT_TO_POINTER(round->plan->tasks[i].machine));
            nodes++;
        }
    }
    if (nodes == 0)
        return NULL;
    news = g_string_new(NULL);
    g_string_printf(news, "%d node(s) are planned%s on %u machine(s)", nodes,
                    round->booked ? " anew" : "", g_hash_table_size(machines));
    if (!is_stuck)
        g_string_append_printf(news, ", to end in %.1f s", round->plan->makespan);
    if (!is_stuck && round->booked)
        g_string_append_printf(news, " and not in %.1f s", round->kept_makespan);
    tell_slowest(news, &round->outlook);
    return g_string_free(news, FALSE);
}

static char *warning_of(const struct outlook *outlook)
{
    const struct node_forecast *nodes = outlook->situation->forecast->nodes;
    int guesses = 0;

    for (int i = 0; i < outlook->size; i++) {
        if (nodes[i].is_unmatched && outlook->phases[i] != PHASE_PAST)
            return g_strdup_printf("no machine can run the node %.400s",
                                   task_graph_task(outlook->problem.graph, i)->name);
        guesses += nodes[i].source == COST_GUESS && outlook->phases[i] != PHASE_PAST;
    }
    return guesses ? g_strdup("some nodes have no ESTIMATE and no earlier run, so their times are "
                              "guesses")
                   : NULL;
}

static bool is_stuck(const struct outlook *outlook)
{
    for (int i = 0; i < outlook->size; i++) {
        if (outlook->phases[i] == PHASE_STUCK)
            return true;
    }
    return false;
}

struct itinerary *replan(const struct situation *situation, struct xp_error *err)
{
    struct itinerary *itinerary = NULL;
    struct round round = { 0 };

    outlook_init(&round.outlook, situation);
    if (choose_plan(&round, err) == 0) {
        bool has_no_end = is_stuck(&round.outlook);

        itinerary = itinerary_new(situation->snapshot.id);
        itinerary->end_ms = has_no_end ? 0 : situation->now_ms + ms_of(round.plan->makespan);
        itinerary->news = news_of(&round, has_no_end);
        itinerary->warning = warning_of(&round.outlook);
        add_bookings(itinerary, &round);
    }
    task_plan_free(round.plan);
    outlook_clear(&round.outlook);
    return itinerary;
}
