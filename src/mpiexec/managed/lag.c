#include "mpiexec/managed/lag.h"

#include "base/order.h"

enum { RUN_PARTS = 10 };

struct runner {
    double finish; /* as planned */
    int64_t overtaken_us;
    int rank;
};

struct lag {
    const struct task_plan *plan;
    int64_t patience_us;
    int64_t began_us;
    bool *has_finished; /* by rank */
    GArray *runners;    /* by their finish */
    guint hindmost;     /* the first that has not finished */
    guint overtaken;    /* how many are */
};

static struct runner *runner_at(const struct lag *lag, guint index)
{
    return &g_array_index(lag->runners, struct runner, index);
}

static int compare_finishes(const void *a, const void *b)
{
    double left = ((const struct runner *)a)->finish;
    double right = ((const struct runner *)b)->finish;

    return XP_ORDER(left, right);
}

struct lag *lag_new(const struct task_plan *plan, int64_t patience_us, int64_t now_us)
{
    struct lag *lag = g_new(struct lag, 1);

    *lag = (struct lag){ plan, patience_us, now_us, g_new0(bool, plan->size),
                         .runners = g_array_new(FALSE, FALSE, sizeof(struct runner)) };
    for (int place = 0; place < plan->size; place++) {
        int rank = plan->order[place];
        struct runner runner = { plan->tasks[rank].finish, .rank = rank };

        if (plan->tasks[rank].machine != NO_MACHINE)
            g_array_append_val(lag->runners, runner);
    }
    g_array_sort(lag->runners, compare_finishes);
    return lag;
}

void lag_free(struct lag *lag)
{
    if (!lag)
        return;
    g_array_unref(lag->runners);
    g_free(lag->has_finished);
    g_free(lag);
}

void lag_note_finish(struct lag *lag, int rank, int64_t now_us)
{
    lag->has_finished[rank] = true;
    while (lag->overtaken < lag->runners->len &&
           runner_at(lag, lag->overtaken)->finish <= lag->plan->tasks[rank].finish)
        runner_at(lag, lag->overtaken++)->overtaken_us = now_us;
    while (lag->hindmost < lag->overtaken && lag->has_finished[runner_at(lag, lag->hindmost)->rank])
        lag->hindmost++;
}

bool lag_is_large(const struct lag *lag, int64_t now_us)
{
    return lag->hindmost < lag->overtaken &&
           now_us - runner_at(lag, lag->hindmost)->overtaken_us >
               MAX(lag->patience_us, (now_us - lag->began_us) / RUN_PARTS);
}
