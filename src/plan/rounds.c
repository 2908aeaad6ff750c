#include "plan/rounds.h"

#include <math.h>

#include "plan/samples.h"

#define OVERRUN 1.5        /* a task that is overdue is taken to need this times what it has had */
#define TOLERANCE 1.25     /* of a promise */
#define TOLERATED_S 0.05   /* besides, for starting a program */
#define WEIGHT_OF_PAST 0.5 /* after each task on each lane */
#define WEIGHT_OF_OUTDATED 0.125
#define WEIGHT_OF_PRIOR 0.2 /* after each task */
/* Of speed, that one task may show. A false gain would put tasks in gaps that they do not fit. */
#define MOST_LONE_GAIN 1.25
#define MOST_LONE_LOSS 10
#define LEAST_GAIN 0.02

/* Its ratio is a speed, as a share of the one that was assumed. */
struct pace {
    double assumed;
    double measured;
};

static bool is_known(struct pace pace)
{
    return pace.assumed > 0 && pace.measured > 0;
}

static double ratio_of(struct pace pace)
{
    return pace.assumed / pace.measured;
}

double rounds_time_left(double expected, double elapsed)
{
    return elapsed <= expected ? expected - elapsed : (OVERRUN - 1) * elapsed;
}

/* Of one that goes on, what is sure not to be its upload. */
static double program_time(const struct round_sample *sample)
{
    return fmax(sample->measured - (sample->goes_on ? TOLERANCE * sample->upload : 0), 0);
}

/* What it shows of its machine, where `ratio` was to be expected. One that goes on shows something
 * only once it has outlasted that. */
static struct pace pace_of(const struct round_sample *sample, const struct plan_machine *machine,
                           double ratio)
{
    struct pace pace = { sample->work / machine->speed, program_time(sample) };
    double expected = pace.assumed / ratio;

    if (!sample->goes_on)
        return pace;
    if (pace.measured <= TOLERANCE * expected + TOLERATED_S)
        return (struct pace){ 0 };
    pace.measured += rounds_time_left(expected, pace.measured);
    return pace;
}

static struct pace joined(struct pace past, double weight_of_past, struct pace latest)
{
    return (struct pace){ weight_of_past * past.assumed + latest.assumed,
                          weight_of_past * past.measured + latest.measured };
}

/* The estimates themselves settle a tie. Takes the array. */
static double middle_ratio(GArray *ratios)
{
    double middle;

    if (ratios->len % 2 == 0)
        samples_add(ratios, 1);
    middle = samples_median(ratios, 1);
    g_array_unref(ratios);
    return middle;
}

/* Of the tasks that have ended, on any machine. One alone is no rule. */
static double usual_ratio(const struct plan_machine *machines, const struct round_sample *samples,
                          int count)
{
    GArray *ratios = samples_new();

    for (const struct round_sample *each = samples; each < samples + count; each++) {
        struct pace pace = pace_of(each, &machines[each->machine], 1);

        if (!each->is_guess && !each->goes_on && is_known(pace))
            samples_add(ratios, ratio_of(pace));
    }
    if (ratios->len == 1)
        g_array_set_size(ratios, 0);
    return middle_ratio(ratios);
}

/* What one machine has shown. */
struct showing {
    struct pace pace;
    double latest; /* the ratio of its last task alone */
    int tasks;
};

static double expected_ratio(const struct showing *showing, double usual)
{
    return showing->tasks > 0 ? ratio_of(showing->pace) : usual;
}

/* Beyond what others bear out, the task's estimate is at fault, which must give it no weight. */
static struct pace credible_part(struct pace pace, double slowest, double fastest)
{
    return (struct pace){ fmin(pace.assumed, pace.measured * fastest * MOST_LONE_GAIN),
                          fmin(pace.measured, pace.assumed / slowest * MOST_LONE_LOSS) };
}

/* Whether both miss what was expected, on the same side. */
static bool show_a_change(double one, double other, double expected)
{
    return fmin(one, other) > expected * TOLERANCE || fmax(one, other) < expected / TOLERANCE;
}

static void add_sample(struct showing *showing, const struct plan_machine *machine,
                       const struct round_sample *sample, double usual)
{
    double expected = expected_ratio(showing, usual);
    double before = showing->tasks > 0 ? showing->latest : usual;
    struct pace pace = pace_of(sample, machine, expected);
    double weight;

    if (!is_known(pace))
        return;
    showing->latest = ratio_of(pace);
    showing->tasks++;
    weight = show_a_change(before, showing->latest, expected) ? WEIGHT_OF_OUTDATED : WEIGHT_OF_PAST;
    showing->pace = joined(showing->pace, pow(weight, 1.0 / machine->lanes),
                           credible_part(pace, fmin(fmin(before, expected), usual),
                                         fmax(fmax(before, expected), usual)));
}

/* By machines, so that a large one that slows down is not taken for the rule. */
static double common_ratio(const struct showing *showings, int count, struct pace guesses)
{
    GArray *ratios = samples_new();
    int tasks = 0;

    for (int i = 0; i < count; i++)
        tasks += showings[i].tasks;
    for (int i = 0; i < count && tasks > 1; i++) {
        if (showings[i].tasks > 0)
            samples_add(ratios, ratio_of(showings[i].pace));
    }
    if (tasks == 0 && is_known(guesses))
        samples_add(ratios, ratio_of(guesses));
    return middle_ratio(ratios);
}

void rounds_correct_speeds(struct plan_machine *machines, int machine_count,
                           const struct round_sample *samples, int sample_count)
{
    struct showing *showings = g_new0(struct showing, machine_count);
    struct pace guesses = { 0 };
    double usual = usual_ratio(machines, samples, sample_count);
    double common;

    for (const struct round_sample *each = samples; each < samples + sample_count; each++) {
        const struct plan_machine *machine = &machines[each->machine];

        if (!each->is_guess)
            add_sample(&showings[each->machine], machine, each, usual);
        else if (each->work > 0)
            guesses = joined(guesses, 1,
                             pace_of(each, machine, is_known(guesses) ? ratio_of(guesses) : 1));
    }
    common = common_ratio(showings, machine_count, guesses);
    for (int i = 0; i < machine_count; i++) {
        double prior = pow(WEIGHT_OF_PRIOR, showings[i].tasks);

        machines[i].speed *=
            pow(expected_ratio(&showings[i], common), 1 - prior) * pow(common, prior);
    }
    g_free(showings);
}

int rounds_resize(int size, const struct round_sample *sample)
{
    if (sample->promised <= 0)
        return size;
    if (program_time(sample) > TOLERANCE * sample->promised + TOLERATED_S)
        return MAX(size / 2, 1);
    return sample->goes_on ? size : MIN(size + 1, ROUND_LARGEST_SIZE);
}

bool *rounds_mark_ends(const struct plan_problem *problem, const struct task_plan *plan,
                       const int *sizes)
{
    struct round {
        int64_t tasks;
        double time;
        bool is_over;
    };
    struct round *rounds = g_new0(struct round, problem->machine_count);
    bool *is_settled = g_new0(bool, plan->size);
    bool *ends = g_new0(bool, plan->size);
    double longest = (plan->makespan - problem->now) / 4;

    for (int i = 0; i < problem->settled_count; i++)
        is_settled[problem->settled[i].task] = true;
    for (int place = 0; place < plan->size; place++) {
        int task = plan->order[place];
        const struct placement *at = &plan->tasks[task];
        struct round *round = at->machine == NO_MACHINE ? NULL : &rounds[at->machine];
        int64_t lanes = round ? problem->machines[at->machine].lanes : 0;

        if (!round || round->is_over || is_settled[task])
            continue;
        round->tasks++;
        round->time += at->finish - at->start;
        round->is_over =
            round->tasks >= sizes[at->machine] * lanes || round->time >= longest * (double)lanes;
        ends[task] = round->is_over;
    }
    g_free(is_settled);
    g_free(rounds);
    return ends;
}

bool rounds_change_pays(const struct plan_problem *problem, const struct task_plan *kept,
                        const struct task_plan *fresh)
{
    return fresh->makespan - problem->now < (1 - LEAST_GAIN) * (kept->makespan - problem->now);
}
