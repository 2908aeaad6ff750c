#include "mpiexec/managed/balance.h"

#include <math.h>

/* Work moves only once a child is this near to running dry: by then the speeds are better known,
 * and nobody has idled yet. */
static const double horizon_s = 0.5;
/* What a move itself takes. */
static const double move_s = 0.001;

static double due_of(const struct stake *stake)
{
    return (double)(stake->load.backlog.due_cost - stake->give);
}

static double rank_cost_of(const struct stake *stake)
{
    return (double)stake->load.backlog.due_cost / (double)MAX(stake->load.backlog.due_count, 1);
}

static bool can_give(const struct stake *stake)
{
    return stake->may_give && !stake->take && stake->load.backlog.due_count > 0 &&
           due_of(stake) > rank_cost_of(stake) / 2;
}

static void move(struct stake *giver, struct stake *taker, double cost)
{
    giver->give += (int64_t)ceil(cost);
    taker->take += (int64_t)ceil(cost);
}

/* Steal */

static void steal_for(struct stake *idle, struct stake *stakes, int count)
{
    struct stake *fullest = NULL;

    for (struct stake *each = stakes; each < stakes + count; each++) {
        if (each != idle && can_give(each) && (!fullest || due_of(each) > due_of(fullest)))
            fullest = each;
    }
    if (fullest)
        move(fullest, idle, MAX(due_of(fullest) / 2, MIN(rank_cost_of(fullest), due_of(fullest))));
}

/* Predictive */

struct forecast {
    struct stake *stakes;
    int count;
    double usual_turn_rate; /* for those that have measured nothing yet */
};

static double usual_turn_rate(const struct stake *stakes, int count)
{
    double rate = 0;
    double turns = 0;

    for (int i = 0; i < count; i++) {
        rate += (double)stakes[i].load.rate;
        turns += stakes[i].load.rate ? (double)stakes[i].load.turns : 0;
    }
    return turns > 0 ? rate / turns : G_USEC_PER_SEC;
}

static double rate_of(const struct forecast *forecast, const struct stake *stake)
{
    const struct load *load = &stake->load;
    double usual = forecast->usual_turn_rate * (double)load->turns;

    if (load->rate)
        return (double)load->rate;
    return load->rate_bound ? fmin(usual, (double)load->rate_bound) : usual;
}

static double work_of(const struct stake *stake)
{
    return due_of(stake) + (double)stake->take + (double)stake->load.running_cost +
           (double)stake->load.blocked_cost;
}

/* When a rank of that cost would end there, after `ahead` of other work. */
static double end_of(const struct forecast *forecast, const struct stake *stake, double ahead,
                     double cost)
{
    return (ahead + cost * (double)stake->load.turns) / rate_of(forecast, stake);
}

static double end_if_kept(const struct forecast *forecast, const struct stake *giver)
{
    return end_of(forecast, giver, work_of(giver) - rank_cost_of(giver), rank_cost_of(giver));
}

/* Blocked ranks count even beside a free turn, as they will want it back. */
static double end_if_taken(const struct forecast *forecast, const struct stake *taker, double cost)
{
    bool has_free_turn = (double)taker->take < (double)taker->load.hunger * cost;

    return move_s + end_of(forecast, taker,
                           has_free_turn ? (double)taker->load.blocked_cost : work_of(taker), cost);
}

static struct stake *latest_giver(const struct forecast *forecast)
{
    struct stake *latest = NULL;

    for (struct stake *each = forecast->stakes; each < forecast->stakes + forecast->count; each++) {
        if (can_give(each) &&
            (!latest || end_if_kept(forecast, each) > end_if_kept(forecast, latest)))
            latest = each;
    }
    return latest;
}

/* NULL unless the move pays. */
static struct stake *earliest_taker(const struct forecast *forecast, const struct stake *giver)
{
    double best = end_if_kept(forecast, giver);
    struct stake *earliest = NULL;

    for (struct stake *each = forecast->stakes; each < forecast->stakes + forecast->count; each++) {
        double end = end_if_taken(forecast, each, rank_cost_of(giver));

        if (each != giver && !each->give && end < best) {
            best = end;
            earliest = each;
        }
    }
    return earliest;
}

static void equalise(const struct forecast *forecast)
{
    double work = 0;
    double rate = 0;
    bool is_time = false;
    struct stake *giver;
    struct stake *taker;

    for (struct stake *each = forecast->stakes; each < forecast->stakes + forecast->count; each++) {
        work += work_of(each);
        rate += rate_of(forecast, each);
        is_time |= due_of(each) / rate_of(forecast, each) < horizon_s;
    }
    /* A pair's first move brings one of them to the mean; a few single ranks follow. */
    for (int moves = 0;
         is_time && moves < 4 * forecast->count && (giver = latest_giver(forecast)) &&
         (taker = earliest_taker(forecast, giver));
         moves++) {
        double excess = work_of(giver) - work / rate * rate_of(forecast, giver);
        double room = work / rate * rate_of(forecast, taker) - work_of(taker);
        double ranks = floor(fmin(fmin(excess, room), due_of(giver)) / rank_cost_of(giver));

        move(giver, taker, MAX(ranks, 1) * rank_cost_of(giver));
    }
}

void balance_plan(enum balance_policy policy, struct stake *stakes, int count)
{
    if (policy == BALANCE_PREDICTIVE)
        equalise(&(struct forecast){ stakes, count, usual_turn_rate(stakes, count) });
    for (int i = 0; policy == BALANCE_STEAL && i < count; i++) {
        if (stakes[i].load.hunger > 0 && !stakes[i].give)
            steal_for(&stakes[i], stakes, count);
    }
}

/* Growing, and giving to another site */

void balance_share(struct stake *stakes, int count)
{
    double cost = 0;
    double turns = 0;

    for (int i = 0; i < count; i++) {
        cost += (double)stakes[i].load.backlog.cost;
        turns += (double)stakes[i].load.turns;
    }
    for (struct stake *each = stakes; each < stakes + count; each++) {
        const struct backlog *backlog = &each->load.backlog;
        double excess = (double)backlog->cost - cost * (double)each->load.turns / turns;

        if (excess < 0)
            each->take += (int64_t)-excess;
        else if (each->may_give && 2 * excess * (double)backlog->count > (double)backlog->cost)
            each->give += (int64_t)excess;
    }
}

static struct backlog leviable(const struct stake *stake, bool takes_any)
{
    const struct backlog *backlog = &stake->load.backlog;

    if (!stake->may_give)
        return (struct backlog){ 0 };
    return takes_any ? *backlog : (struct backlog){ backlog->due_count, .cost = backlog->due_cost };
}

/* Each gives whole ranks, and the fullest what that leaves. */
void balance_levy(struct stake *stakes, int count, int64_t cost, bool takes_any)
{
    struct stake *fullest = stakes;
    double all = 0;
    int64_t left = cost;

    for (struct stake *each = stakes; each < stakes + count; each++) {
        all += (double)leviable(each, takes_any).cost;
        if (leviable(each, takes_any).cost > leviable(fullest, takes_any).cost)
            fullest = each;
    }
    for (struct stake *each = stakes; all > 0 && each < stakes + count; each++) {
        struct backlog has = leviable(each, takes_any);
        double ranks = floor((double)has.count * fmin((double)cost / all, 1));

        each->give = (int64_t)(ranks * (double)has.cost / (double)MAX(has.count, 1));
        left -= each->give;
    }
    if (all > 0 && left > 0)
        fullest->give += left;
}
