/* reservations.c - the part of negotiator.h that keeps room for a wish while room is being made.
 *
 * What is reserved, on a machine or at a gate, still goes to whoever comes before that wish. */
#include "matchmaker/negotiator_internal.h"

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
    ((struct holding *)holding)->doomed = false;
}

void reservation_add(struct negotiator *negotiator, struct machine *machine,
                     struct reservation reservation)
{
    machine->reservation = reservation;
    g_ptr_array_add(reservation.wish->reserved, machine);
    update_keepers(negotiator, reservation.wish);
}

void reservation_end(struct negotiator *negotiator, struct machine *machine)
{
    struct wish *wish = g_steal_pointer(&machine->reservation.wish);

    if (!wish)
        return;
    g_hash_table_foreach(machine->holdings, reprieve, NULL);
    g_ptr_array_remove_fast(wish->reserved, machine);
    update_keepers(negotiator, wish);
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

    if (reservation_bars(negotiator, machine, wish, rank))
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
        reservation_end(negotiator, wish->reserved->pdata[0]);
    free_gates(negotiator, wish);
}

void reservations_let_go(struct negotiator *negotiator, struct wish *wish)
{
    if (g_hash_table_contains(negotiator->keepers, wish))
        negotiator->retry_ms = 0;
    reservations_end(negotiator, wish);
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
