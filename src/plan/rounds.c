#include "plan/rounds.h"

#include <math.h>

#define OVERRUN 1.5        /* a task that is overdue is taken to need this times what it has had */
#define TOLERANCE 1.25     /* of a promise */
#define TOLERATED_S 0.05   /* besides, for starting a program */
#define WEIGHT_OF_PAST 0.5 /* after each task on each lane */
#define WEIGHT_OF_PRIOR 0.2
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

/* A task that goes on tells something only once it has outlasted the pace so far. */
static void add_sample(struct pace *pace, const struct plan_machine *machine,
                       const struct round_sample *sample, double weight_of_past)
{
    double assumed = sample->work / machine->speed;
    double expected = is_known(*pace) ? assumed / ratio_of(*pace) : assumed;
    double measured = program_time(sample);

    if (sample->goes_on && measured <= TOLERANCE * expected + TOLERATED_S)
        return;
    pace->assumed = weight_of_past * pace->assumed + assumed;
    pace->measured = weight_of_past * pace->measured + measured +
                     (sample->goes_on ? rounds_time_left(expected, measured) : 0);
}

static int compare_ratios(const void *one, const void *other)
{
    double a = *(const double *)one, b = *(const double *)other;

    return (a > b) - (a < b);
}

/* The median. Of two in the middle it takes the faster, since machines rather slow down. */
static double common_ratio(const struct pace *paces, int count, struct pace guesses)
{
    g_autoptr(GArray) ratios = g_array_new(FALSE, FALSE, sizeof(double));

    for (int i = 0; i < count; i++) {
        if (is_known(paces[i]))
            g_array_append_vals(ratios, &(double){ ratio_of(paces[i]) }, 1);
    }
    if (ratios->len == 0)
        return is_known(guesses) ? ratio_of(guesses) : 1;
    g_array_sort(ratios, compare_ratios);
    return g_array_index(ratios, double, ratios->len / 2);
}

void rounds_correct_speeds(struct plan_machine *machines, int machine_count,
                           const struct round_sample *samples, int sample_count)
{
    struct pace *paces = g_new0(struct pace, machine_count);
    struct pace guesses = { 0 };
    double common;

    for (const struct round_sample *each = samples; each < samples + sample_count; each++) {
        const struct plan_machine *machine = &machines[each->machine];

        if (each->is_guess)
            add_sample(&guesses, machine, each, 1);
        else
            add_sample(&paces[each->machine], machine, each,
                       pow(WEIGHT_OF_PAST, 1.0 / machine->lanes));
    }
    common = common_ratio(paces, machine_count, guesses);
    for (int i = 0; i < machine_count; i++) {
        double ratio = is_known(paces[i]) ? ratio_of(paces[i]) : common;

        machines[i].speed *= pow(ratio, 1 - WEIGHT_OF_PRIOR) * pow(common, WEIGHT_OF_PRIOR);
    }
    g_free(paces);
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
