#include "match/placement.h"
#include "base/order.h"

#include <math.h>
#include <string.h>

/* In which the parts are tried. */
enum { MOST_ORDERS = 4 };

/* A machine during one attempt. */
struct lot {
    struct vacancy *vacancy;
    struct share room;
    int seat; /* its index, or -1 */
    /* For the part at hand */
    double rank;
    int fits;
};

/* Lots that follow each other. */
struct stretch {
    struct lot *lots;
    guint count;
    int64_t fits;
};

struct attempt {
    const struct set *set;
    GArray *seats;
    GHashTable *sites; /* of the seats */
    guint part;
    int wanted; /* of that part, still */

    double worst_rank;
    double total_rank;
    int64_t slack; /* further slots that its machines could have taken */
};

/* Seats */

static void clear_seat(void *seat)
{
    g_array_unref(((struct seat *)seat)->portions);
}

static int compare_portions(const void *a, const void *b)
{
    return XP_ORDER(((const struct portion *)a)->part, ((const struct portion *)b)->part);
}

static struct seat *seat_of(struct attempt *attempt, struct lot *lot)
{
    if (lot->seat < 0) {
        struct seat seat = { *lot->vacancy,
                             .portions = g_array_new(FALSE, FALSE, sizeof(struct portion)) };

        lot->seat = (int)attempt->seats->len;
        g_array_append_val(attempt->seats, seat);
        g_hash_table_add(attempt->sites, (char *)lot->vacancy->site);
    }
    return seat_at(attempt->seats, lot->seat);
}

static void take_lot(struct attempt *attempt, struct lot *lot)
{
    struct portion portion = vacancy_take(lot->vacancy, &lot->room, attempt->set, attempt->part,
                                          MIN(lot->fits, attempt->wanted));
    struct seat *seat;

    attempt->slack += lot->fits - portion.slots;
    lot->fits = 0;
    if (portion.slots == 0) /* it reads the clock, or random numbers */
        return;
    seat = seat_of(attempt, lot);
    g_array_append_val(seat->portions, portion);
    g_array_sort(seat->portions, compare_portions);
    seat->slots += portion.slots;
    share_add(&seat->share, &portion.share);
    share_subtract(&lot->room, &portion.share);
    attempt->wanted -= portion.slots;
    attempt->worst_rank = fmin(attempt->worst_rank, portion.rank);
    attempt->total_rank += portion.rank * portion.slots;
}

bool seat_fits(const struct set *set, const struct seat *seat, const struct share *room)
{
    struct share left = *room;

    for (guint i = 0; i < seat->portions->len; i++) {
        const struct portion *wanted = portion_at(seat, i);
        struct portion taken =
            vacancy_take(&seat->vacancy, &left, set, wanted->part, wanted->slots);

        if (taken.slots < wanted->slots || !share_covers(&taken.share, &wanted->share))
            return false;
        share_subtract(&left, &taken.share);
    }
    return true;
}

/* Among machines of one rank */

/* The smallest that holds all that is wanted goes first, and otherwise the largest. */
static int compare_fits(int64_t a, int64_t b, int wanted)
{
    return a >= wanted && b >= wanted ? XP_ORDER(a, b) : XP_ORDER(b, a);
}

static struct lot *best_lot(const struct stretch *site, int wanted)
{
    struct lot *best = NULL;

    for (struct lot *lot = site->lots; lot < site->lots + site->count; lot++) {
        int order = best ? XP_ORDER(best->seat >= 0, lot->seat >= 0) : -1;

        if (lot->fits > 0 && (order ? order : compare_fits(lot->fits, best->fits, wanted)) < 0)
            best = lot;
    }
    return best;
}

/* The site's largest lots come first. */
static guint lots_needed(const struct stretch *site, int wanted)
{
    guint count = 0;

    while (count < site->count && wanted > 0)
        wanted -= site->lots[count++].fits;
    return count;
}

static int compare_sites(const struct attempt *attempt, const struct stretch *a,
                         const struct stretch *b)
{
    int wanted = attempt->wanted;
    int order = XP_ORDER(g_hash_table_contains(attempt->sites, b->lots->vacancy->site),
                         g_hash_table_contains(attempt->sites, a->lots->vacancy->site));

    if (!order && a->fits >= wanted && b->fits >= wanted)
        order = XP_ORDER(lots_needed(a, wanted), lots_needed(b, wanted));
    return order ? order : compare_fits(a->fits, b->fits, wanted);
}

static bool share_site(const struct lot *a, const struct lot *b)
{
    return a->vacancy->site == b->vacancy->site;
}

static bool share_rank(const struct lot *a, const struct lot *b)
{
    return a->rank == b->rank;
}

/* Cuts it wherever two neighbours differ. */
static GArray *split(const struct stretch *whole,
                     bool (*are_alike)(const struct lot *a, const struct lot *b))
{
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(struct stretch));

    for (guint i = 0; i < whole->count; i++) {
        struct stretch *piece;

        if (i == 0 || !are_alike(&whole->lots[i - 1], &whole->lots[i]))
            g_array_append_vals(pieces, &(struct stretch){ .lots = &whole->lots[i] }, 1);
        piece = &g_array_index(pieces, struct stretch, pieces->len - 1);
        piece->count++;
        piece->fits += whole->lots[i].fits;
    }
    return pieces;
}

static void take_equals(struct attempt *attempt, const struct stretch *equals)
{
    g_autoptr(GArray) sites = split(equals, share_site);

    while (attempt->wanted > 0 && sites->len > 0) {
        struct stretch *all = &g_array_index(sites, struct stretch, 0);
        struct lot *lot;
        guint best = 0;

        for (guint i = 1; i < sites->len; i++)
            best = compare_sites(attempt, &all[i], &all[best]) < 0 ? i : best;
        while (attempt->wanted > 0 && (lot = best_lot(&all[best], attempt->wanted)))
            take_lot(attempt, lot);
        g_array_remove_index(sites, best);
    }
}

/* Parts */

static int compare_site_names(const void *a, const void *b)
{
    return strcmp(((const struct lot *)a)->vacancy->site, ((const struct lot *)b)->vacancy->site);
}

static int compare_lots(const void *a, const void *b)
{
    const struct lot *left = a;
    const struct lot *right = b;
    int order = XP_ORDER(right->rank, left->rank);

    if (!order && !share_site(left, right))
        order = compare_site_names(left, right);
    if (!order)
        order = XP_ORDER(right->fits, left->fits);
    if (!order)
        order = XP_ORDER(left->room.of[RESOURCE_CPUS], right->room.of[RESOURCE_CPUS]);
    return order ? order : strcmp(left->vacancy->name, right->vacancy->name);
}

static bool place_part(struct attempt *attempt, const struct stretch *scope, guint part)
{
    g_autoptr(GArray) ranks = NULL;
    int64_t fits = 0;

    attempt->part = part;
    attempt->wanted = set_part_at(attempt->set, part)->slots;
    for (struct lot *lot = scope->lots; lot < scope->lots + scope->count; lot++) {
        struct portion all = vacancy_fill(lot->vacancy, &lot->room, attempt->set, part);

        lot->rank = isnan(all.rank) ? 0 : all.rank;
        lot->fits = all.slots;
        fits += all.slots;
    }
    if (fits < attempt->wanted)
        return false;
    qsort(scope->lots, scope->count, sizeof *scope->lots, compare_lots);
    ranks = split(scope, share_rank);
    for (guint i = 0; i < ranks->len && attempt->wanted > 0; i++)
        take_equals(attempt, &g_array_index(ranks, struct stretch, i));
    return attempt->wanted == 0;
}

/* Returns how many parts of that order it placed. It has seats only if that is all. */
static guint try_order(struct attempt *attempt, const struct stretch *scope, const guint *order)
{
    g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
    guint parts = attempt->set->parts->len;
    guint placed = 0;

    *attempt = (struct attempt){ attempt->set, g_array_new(FALSE, FALSE, sizeof(struct seat)),
                                 sites, .worst_rank = INFINITY };
    g_array_set_clear_func(attempt->seats, clear_seat);
    for (struct lot *lot = scope->lots; lot < scope->lots + scope->count; lot++)
        *lot = (struct lot){ lot->vacancy, lot->vacancy->room, .seat = -1 };
    while (placed < parts && place_part(attempt, scope, order[placed]))
        placed++;
    if (placed < parts)
        g_clear_pointer(&attempt->seats, g_array_unref);
    attempt->sites = NULL;
    return placed;
}

/* A part that finds its machines taken by the others goes first the next time. */
static struct attempt place_within(const struct set *set, const struct stretch *scope)
{
    guint *order = g_new0(guint, set->parts->len);
    struct attempt attempt = { .set = set };

    for (guint i = 0; i < set->parts->len; i++)
        order[i] = i;
    for (int tries = 0; tries < MOST_ORDERS; tries++) {
        guint placed = try_order(&attempt, scope, order);
        guint failed;

        if (attempt.seats || placed == 0)
            break;
        failed = order[placed];
        memmove(order + 1, order, placed * sizeof *order);
        order[0] = failed;
    }
    g_free(order);
    return attempt;
}

/* The set as a whole */

/* Ranks wait for each other, so the worst machine counts most. */
static int compare_attempts(const struct attempt *a, const struct attempt *b)
{
    int order = XP_ORDER(b->worst_rank, a->worst_rank);

    if (!order && fabs(a->total_rank - b->total_rank) > 1e-9 * fabs(a->total_rank))
        order = XP_ORDER(b->total_rank, a->total_rank);
    if (!order)
        order = XP_ORDER(a->seats->len, b->seats->len);
    return order ? order : XP_ORDER(a->slack, b->slack);
}

static GArray *place_in_one_site(const struct set *set, const struct stretch *pool)
{
    g_autoptr(GArray) sites = NULL;
    struct attempt best = { 0 };

    qsort(pool->lots, pool->count, sizeof *pool->lots, compare_site_names);
    sites = split(pool, share_site);
    for (guint i = 0; i < sites->len; i++) {
        struct attempt attempt = place_within(set, &g_array_index(sites, struct stretch, i));
        GArray *loser = attempt.seats;

        if (attempt.seats && (!best.seats || compare_attempts(&attempt, &best) < 0)) {
            loser = best.seats;
            best = attempt;
        }
        if (loser)
            g_array_unref(loser);
    }
    return best.seats;
}

static int compare_seats(const void *a, const void *b)
{
    const struct portion *left = portion_at(a, 0);
    const struct portion *right = portion_at(b, 0);
    int order = XP_ORDER(left->part, right->part);

    if (!order)
        order = XP_ORDER(right->rank, left->rank);
    return order ? order : XP_ORDER(right->slots, left->slots);
}

static int compare_places(const void *a, const void *b, void *places)
{
    return XP_ORDER(
        GPOINTER_TO_UINT(g_hash_table_lookup(places, ((const struct seat *)a)->vacancy.site)),
        GPOINTER_TO_UINT(g_hash_table_lookup(places, ((const struct seat *)b)->vacancy.site)));
}

/* A site stands where its best seat would. Both sorts are stable. */
static void order_members(GArray *seats)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);

    g_array_sort(seats, compare_seats);
    for (guint i = seats->len; i-- > 0;)
        g_hash_table_insert(places, (char *)seat_at(seats, i)->vacancy.site, GUINT_TO_POINTER(i));
    g_array_sort_with_data(seats, compare_places, places);
}

GArray *placement_find(const struct set *set, GArray *vacancies)
{
    struct lot *lots = g_new0(struct lot, vacancies->len + 1);
    struct stretch pool = { .lots = lots };
    GArray *seats;

    for (guint i = 0; i < vacancies->len; i++) {
        if (vacancy_at(vacancies, i)->room.of[RESOURCE_CPUS] > 0)
            lots[pool.count++].vacancy = vacancy_at(vacancies, i);
    }
    seats = set->spans_sites ? place_within(set, &pool).seats : place_in_one_site(set, &pool);
    if (seats)
        order_members(seats);
    g_free(lots);
    return seats;
}
