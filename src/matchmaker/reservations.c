/* reservations.c - the part of negotiator.h that keeps room for a wish while room is being made.
 *
 * What is reserved, on a machine or at a gate, still goes to whoever comes before that wish. A
 * machine's also goes to jobs that will have ended before the wish could start. */
#include "matchmaker/negotiator_internal.h"

/* A claim passes from job to job until a review recalls it. */
enum { BACKFILL_MARGIN_MS = 2 * REVIEW_INTERVAL_MS };

static void update_keepers(struct negotiator *negotiator, struct wish *wish)
{
    if (wish->kept || wish->reserved->len > 0)
        g_hash_table_add(negotiator->keepers, wish);
    else
        g_hash_table_remove(negotiator->keepers, wish);
}

/* Machines */

static void reprieve(void *claim XP_UNUSED, void *holding, void *context XP_UNUSED)
{
    ((struct holding *)holding)->doomed = 0;
}

void reservation_add(struct negotiator *negotiator, struct machine *machine,
                     struct reservation reservation)
{
    const struct reservation *last = &machine->reservation;

    reservation.made_ms = now_of(negotiator);
    if (reservation.start_ms - reservation.made_ms > MAX(last->start_ms - last->made_ms, 0))
        negotiator->retry_ms = 0; /* longer jobs now fit in the gap */
    machine->reservation = reservation;
    g_ptr_array_add(reservation.wish->reserved, machine);
    update_keepers(negotiator, reservation.wish);
}

static void free_machine(struct negotiator *negotiator, struct machine *machine)
{
    struct wish *wish = g_steal_pointer(&machine->reservation.wish);

    g_hash_table_foreach(machine->holdings, reprieve, NULL);
    g_ptr_array_remove_fast(wish->reserved, machine);
    update_keepers(negotiator, wish);
}

void reservation_end(struct negotiator *negotiator, struct machine *machine)
{
    struct wish *wish = machine->reservation.wish;

    if (wish && wish_is_set(wish))
        reservations_let_go(negotiator, wish);
    else if (wish)
        free_machine(negotiator, machine);
}

int64_t reservation_gap_s(const struct negotiator *negotiator,
                          const struct reservation *reservation)
{
    return (reservation->start_ms - BACKFILL_MARGIN_MS - now_of(negotiator)) / 1000;
}

bool reservation_bars(struct negotiator *negotiator, const struct machine *machine,
                      const struct wish *wish, double rank)
{
    const struct reservation *reservation = &machine->reservation;

    if (!reservation->wish || reservation->wish == wish)
        return false;
    if (rank != reservation->rank)
        return rank < reservation->rank;
    return !wish_precedes(negotiator, wish, reservation->wish);
}

struct share reservation_leaves(struct negotiator *negotiator, const struct machine *machine,
                                const struct wish *wish, double rank)
{
    struct share room = machine->free;
    int64_t duration_s = wish->terms.duration_s;

    if (reservation_bars(negotiator, machine, wish, rank) &&
        (duration_s == 0 || duration_s > reservation_gap_s(negotiator, &machine->reservation)))
        share_subtract(&room, &machine->reservation.share);
    return room;
}

/* Gates */

int64_t reservation_room(struct negotiator *negotiator, const struct gate *gate,
                         const struct wish *wish)
{
    bool is_kept = gate->kept_for && gate->kept_for != wish &&
                   !wish_precedes(negotiator, wish, gate->kept_for);

    return gate->cap - gate->used - (is_kept ? gate->kept_amount : 0);
}

void reservation_keep_gates(struct negotiator *negotiator, struct wish *wish, GArray *tolls)
{
    for (guint i = 0; i < tolls->len; i++) {
        struct gate *gate = toll_at(tolls, i)->gate;

        if (!gate->kept_for || wish_precedes(negotiator, wish, gate->kept_for)) {
            gate->kept_for = wish;
            gate->kept_amount = toll_at(tolls, i)->amount;
        }
    }
    wish->kept = tolls;
    update_keepers(negotiator, wish);
}

static void free_gates(struct negotiator *negotiator, struct wish *wish)
{
    for (guint i = 0; wish->kept && i < wish->kept->len; i++) {
        if (toll_at(wish->kept, i)->gate->kept_for == wish)
            toll_at(wish->kept, i)->gate->kept_for = NULL;
    }
    g_clear_pointer(&wish->kept, g_array_unref);
    update_keepers(negotiator, wish);
}

/* Both */

void reservations_end(struct negotiator *negotiator, struct wish *wish)
{
    while (wish->reserved->len > 0)
        free_machine(negotiator, wish->reserved->pdata[0]);
    free_gates(negotiator, wish);
}

void reservations_let_go(struct negotiator *negotiator, struct wish *wish)
{
    if (g_hash_table_contains(negotiator->keepers, wish))
        negotiator->retry_ms = 0;
    reservations_end(negotiator, wish);
    g_ptr_array_set_size(wish->plans, 0);
}

void reservations_note_grant(struct negotiator *negotiator, struct wish *wish,
                             struct machine *machine)
{
    if (!g_hash_table_contains(negotiator->keepers, wish))
        return;
    negotiator->retry_ms = 0;
    free_gates(negotiator, wish);
    if (wish_wanted(wish) <= 0)
        reservations_end(negotiator, wish);
    else if (machine->reservation.wish == wish && --machine->reservation.jobs == 0)
        reservation_end(negotiator, machine);
}

/* The plan that was drawn on, or else the newest. */
static guint plan_served(const struct wish *wish, const GArray *seats)
{
    const struct machine *used = NULL;

    for (guint i = 0; !used && i < seats->len; i++) {
        const struct machine *machine = seat_at(seats, i)->vacancy.machine;

        used = machine->reservation.wish == wish ? machine : NULL;
    }
    for (guint i = 0; i < wish->plans->len; i++) {
        const GArray *plan = wish->plans->pdata[i];

        for (guint each = 0; each < plan->len; each++) {
            if (seat_at(plan, each)->vacancy.machine == used)
                return i;
        }
    }
    return wish->plans->len - 1;
}

void reservations_note_set(struct negotiator *negotiator, struct wish *wish, const GArray *seats)
{
    g_autoptr(GArray) plan = NULL;

    if (wish->plans->len <= 1 || wish_wanted(wish) <= 0) {
        reservations_let_go(negotiator, wish);
        return;
    }
    negotiator->retry_ms = 0;
    free_gates(negotiator, wish);
    plan = g_ptr_array_steal_index(wish->plans, plan_served(wish, seats));
    for (guint i = 0; i < plan->len; i++)
        free_machine(negotiator, seat_at(plan, i)->vacancy.machine);
}
