/* mustering.c - the part of review.h that makes room for a set.
 *
 * It reserves all the machines of one placement or none, so no two sets wait on each other's
 * halves. The placement is the one that should be free soonest, and is kept for as long as it can
 * be had: each change would give away what has been drained. */
#include "base/order.h"
#include "matchmaker/review.h"

/* A machine on which the set might have slots. */
struct ground {
    struct prospect prospect;
    GPtrArray *leavers;
};

static void clear_ground(void *ground)
{
    g_ptr_array_unref(((struct ground *)ground)->leavers);
}

static struct ground ground_of(struct review *review, const struct wish *wish,
                               struct machine *machine)
{
    struct ground ground = { .prospect = { machine, .machine_rank = classad_rank(
                                                        machine->whole, wish->demand.ad) } };

    ground.leavers = review_leavers(review, wish, &ground.prospect);
    return ground;
}

/* One refusal does not cost the set its place; a machine that has stopped answering does. */
static bool is_reservable(struct review *review, const struct wish *wish,
                          const struct prospect *prospect)
{
    struct negotiator *negotiator = review->negotiator;
    const struct machine *machine = prospect->machine;

    return machine->reservation.wish != wish &&
           wish_rebuffed_until(wish, machine->host) <= now_of(negotiator) + REVIEW_INTERVAL_MS &&
           (machine->free.of[RESOURCE_CPUS] <= 0 || machine->is_listed) &&
           !reservation_bars(negotiator, machine, wish, prospect->machine_rank);
}

/* Choosing the machines */

struct search {
    struct review *review;
    const struct wish *wish;
    bool from_rivals; /* only claims that another account would use again are waited for */
    GArray *grounds;
    GArray *vacancies; /* one for each of them */
    GArray *moments;   /* at which any has more room */
};

/* Of machines whose jobs have declared nothing, the one with the fewest should be free first. */
static int64_t moment_of(const struct review *review, const struct ground *ground, guint leaver)
{
    return holding_ends_ms(review->negotiator, ground->leavers->pdata[leaver]) + leaver;
}

static struct share room_at(const struct review *review, const struct ground *ground,
                            int64_t moment)
{
    struct share room = ground->prospect.machine->free;

    for (guint i = 0; i < ground->leavers->len && moment_of(review, ground, i) <= moment; i++)
        review_add_piece(&room, ground->leavers->pdata[i]);
    return room;
}

static void keep_rivals(GPtrArray *leavers, const struct wish *wish)
{
    for (guint i = leavers->len; i-- > 0;) {
        const struct holding *holding = leavers->pdata[i];

        if (holding->account == wish->account || review_lapses(holding))
            g_ptr_array_remove_index(leavers, i);
    }
}

static gboolean add_ground(void *host, void *data, void *context)
{
    struct search *search = context;
    struct machine *machine = data;
    struct ground ground = ground_of(search->review, search->wish, machine);
    struct vacancy vacancy = vacancy_of(machine, host, machine->whole, &machine->free);

    if (!is_reservable(search->review, search->wish, &ground.prospect)) {
        clear_ground(&ground);
        return FALSE;
    }
    if (search->from_rivals)
        keep_rivals(ground.leavers, search->wish);
    for (guint i = 0; i < ground.leavers->len; i++)
        g_array_append_vals(search->moments, &(int64_t){ moment_of(search->review, &ground, i) },
                            1);
    g_array_append_val(search->grounds, ground);
    g_array_append_val(search->vacancies, vacancy);
    search->review->looks += 2 * (int64_t)search->wish->set.parts->len;
    return FALSE;
}

static GArray *place_at(const struct search *search, guint index)
{
    int64_t moment = g_array_index(search->moments, int64_t, index);

    for (guint i = 0; i < search->grounds->len; i++)
        vacancy_at(search->vacancies, i)->room =
            room_at(search->review, &g_array_index(search->grounds, struct ground, i), moment);
    search->review->looks += search->grounds->len / HOLDINGS_PER_LOOK;
    return placement_find(&search->wish->set, search->vacancies);
}

static int compare_moments(const void *a, const void *b)
{
    return XP_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static GArray *place_soonest(const struct search *search)
{
    guint first = 0;
    guint last = search->moments->len - 1;
    GArray *seats = place_at(search, last);

    while (seats && first < last) {
        guint middle = first + (last - first) / 2;
        GArray *sooner = place_at(search, middle);

        if (sooner) {
            g_array_unref(seats);
            seats = sooner;
            last = middle;
        } else {
            first = middle + 1;
        }
    }
    return seats;
}

/* A seat's room becomes what is kept for it: its share, unless the job requires more to be free
 * than it takes. */
static GArray *find_plan(struct review *review, const struct wish *wish, bool from_rivals)
{
    g_autoptr(GArray) grounds = g_array_new(FALSE, FALSE, sizeof(struct ground));
    g_autoptr(GArray) vacancies = g_array_new(FALSE, FALSE, sizeof(struct vacancy));
    g_autoptr(GArray) moments = g_array_new(FALSE, FALSE, sizeof(int64_t));
    struct search search = { review, wish, from_rivals, grounds, vacancies, moments };
    GArray *seats;

    g_array_set_clear_func(grounds, clear_ground);
    g_array_append_vals(moments, &(int64_t){ 0 }, 1);
    g_tree_foreach(review->negotiator->machines, add_ground, &search);
    g_array_sort(moments, compare_moments);
    seats = place_soonest(&search);
    for (guint i = 0; seats && i < seats->len; i++) {
        struct seat *seat = seat_at(seats, i);

        if (seat_fits(&wish->set, seat, &seat->share))
            seat->vacancy.room = seat->share;
    }
    return seats;
}

/* A machine that is no longer reserved for it may be gone. */
static bool still_suits(struct review *review, const struct wish *wish, const struct seat *seat)
{
    const struct vacancy *kept = &seat->vacancy;

    review->looks += 2;
    return g_hash_table_lookup(review->former, kept->machine) == wish &&
           vacancy_of(kept->machine, kept->name, kept->ad, &kept->room).site == kept->site &&
           seat_fits(&wish->set, seat, &kept->room);
}

static bool is_still_good(struct review *review, const struct wish *wish, const GArray *plan)
{
    for (guint i = 0; i < plan->len; i++) {
        if (!still_suits(review, wish, seat_at(plan, i)))
            return false;
    }
    return true;
}

/* Weighing a plan */

/* Supposes the end of the claims that it waits for, unless one is not its to wait for. */
static bool add_seat(struct review *review, struct muster *muster, const struct seat *seat)
{
    struct ground ground = ground_of(review, muster->wish, seat->vacancy.machine);
    struct share room = ground.prospect.machine->free;

    g_array_append_val(muster->grounds, ground);
    for (guint i = 0; i < ground.leavers->len && !share_covers(&room, &seat->vacancy.room); i++) {
        struct holding *holding = ground.leavers->pdata[i];
        enum title title = review_title(review, muster->wish, &ground.prospect, holding);

        if (title == TITLE_NONE && !review_lapses(holding))
            continue;
        muster->evicts = muster->evicts && review_may_evict(review, muster->wish,
                                                            muster->bill.weight, holding, title);
        muster->start_ms = MAX(muster->start_ms, holding_ends_ms(review->negotiator, holding));
        g_ptr_array_add(muster->victims, holding);
        review_suppose_ended(review, holding);
        review_add_piece(&room, holding);
    }
    return share_covers(&room, &seat->vacancy.room) &&
           is_reservable(review, muster->wish, &ground.prospect);
}

/* Takes over the seats. */
static bool weigh(struct review *review, struct wish *wish, GArray *seats, struct muster *muster)
{
    guint supposed = review->supposed->len;
    bool is_owed;

    if (!seats)
        return false;
    *muster = (struct muster){
        .wish = wish,
        .seats = seats,
        .bill = set_bill(review->negotiator, wish, seats),
        .grounds = g_array_new(FALSE, FALSE, sizeof(struct ground)),
        .victims = g_ptr_array_new(),
        .evicts = true,
    };
    g_array_set_clear_func(muster->grounds, clear_ground);
    is_owed = muster->bill.is_valid;
    for (guint i = 0; is_owed && i < seats->len; i++)
        is_owed = add_seat(review, muster, seat_at(seats, i));
    review_rewind(review, supposed);
    if (!is_owed)
        muster_clear(muster);
    return is_owed;
}

/* A share grows only at the cost of other accounts, so what they would keep is tried first. For the
 * rest, one set at a time has room made. */
bool muster_plan(struct review *review, struct wish *wish, GPtrArray *former_plans,
                 struct muster *muster)
{
    g_hash_table_remove_all(review->debtors);
    while (former_plans->len > 0) {
        g_autoptr(GArray) plan = g_ptr_array_steal_index(former_plans, 0);

        if (is_still_good(review, wish, plan) && weigh(review, wish, g_array_ref(plan), muster))
            return true;
    }
    if (review->negotiator->contenders.length > 1 &&
        weigh(review, wish, find_plan(review, wish, true), muster))
        return true;
    return wish->plans->len == 0 && weigh(review, wish, find_plan(review, wish, false), muster);
}

void muster_clear(struct muster *muster)
{
    g_array_unref(muster->seats);
    g_array_unref(muster->grounds);
    g_ptr_array_unref(muster->victims);
    bill_clear(&muster->bill);
}

/* Carrying it out */

/* Nobody knows which jobs will end first, so all the claims that could go are recalled. One that
 * was just granted first gets its job. */
static void drain(struct review *review, const struct wish *wish, const struct ground *ground)
{
    for (guint i = 0; i < ground->leavers->len; i++) {
        struct holding *holding = ground->leavers->pdata[i];

        if (!holding->wish && review_title(review, wish, &ground->prospect, holding) != TITLE_NONE)
            holding_recall(review->negotiator, holding);
    }
}

static void reserve_seat(struct review *review, const struct muster *muster, guint index)
{
    const struct ground *ground = &g_array_index(muster->grounds, struct ground, index);
    struct machine *machine = ground->prospect.machine;
    struct reservation reservation = {
        .wish = muster->wish,
        .rank = ground->prospect.machine_rank,
        .jobs = 1,
        .share = seat_at(muster->seats, index)->vacancy.room,
        .start_ms = muster->evicts ? 0 : muster->start_ms,
    };

    if (machine->reservation.wish) { /* for one that comes later */
        reservation_end(review->negotiator, machine);
        review->negotiator->retry_ms = 0;
    }
    reservation_add(review->negotiator, machine, reservation);
    if (!muster->evicts && !share_covers(&machine->free, &reservation.share))
        drain(review, muster->wish, ground);
}

void muster_reserve(struct review *review, const struct muster *muster)
{
    for (guint i = 0; i < muster->seats->len; i++)
        reserve_seat(review, muster, i);
    for (guint i = 0; i < muster->victims->len; i++) {
        struct holding *holding = muster->victims->pdata[i];

        review_suppose_ended(review, holding);
        review_doom(review, holding, muster->evicts);
    }
    review_suppose(review, muster->wish->account, muster->bill.weight);
    g_ptr_array_add(muster->wish->plans, g_array_ref(muster->seats));
}
