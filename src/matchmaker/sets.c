/* sets.c - the part of negotiator.h that grants a set all its slots at once, or none. */
#include "matchmaker/negotiator_internal.h"

/* Pricing */

/* Each slot weighs what it would as a job of its own. */
static int64_t weigh_portion(const struct negotiator *negotiator, const struct machine *machine,
                             const struct portion *portion)
{
    struct share slot = portion->share;

    for (int i = 0; i < SHARE_SIZE; i++)
        slot.of[i] /= portion->slots;
    return negotiator_weigh(negotiator, machine, &slot) * portion->slots;
}

static struct terms terms_of_seat(struct negotiator *negotiator, const struct wish *wish,
                                  const struct seat *seat)
{
    const struct machine *machine = seat->vacancy.machine;
    struct terms terms = wish_terms_on(negotiator, wish, machine);

    g_clear_pointer(&terms.limits, g_free);
    for (guint i = 0; i < seat->portions->len; i++) {
        const struct portion *portion = portion_at(seat, i);

        terms.weight += weigh_portion(negotiator, machine, portion);
        terms_add_limits(&terms, set_part_at(&wish->set, portion->part)->ad, machine->ad,
                         portion->slots);
    }
    return terms;
}

static void clear_member(void *data)
{
    struct member *member = data;

    terms_clear(&member->terms);
    g_clear_pointer(&member->tolls, g_array_unref);
}

struct bill set_bill(struct negotiator *negotiator, const struct wish *wish, const GArray *seats)
{
    struct bill bill = { g_array_new(FALSE, FALSE, sizeof(struct member)), tolls_none(),
                         .is_valid = true };

    g_array_set_clear_func(bill.members, clear_member);
    for (guint i = 0; i < seats->len; i++) {
        struct member member = { .terms = terms_of_seat(negotiator, wish, seat_at(seats, i)) };

        member.terms.is_follower = i > 0;
        member.tolls = tolls_new(negotiator->gates, negotiator->rules, &member.terms, wish->owner,
                                 wish->account->leaf);
        tolls_add(bill.tolls, member.tolls);
        bill.weight += member.terms.weight;
        bill.is_valid &= terms_are_valid(&member.terms);
        g_array_append_val(bill.members, member);
    }
    return bill;
}

void bill_clear(struct bill *bill)
{
    g_clear_pointer(&bill->members, g_array_unref);
    g_clear_pointer(&bill->tolls, g_array_unref);
}

/* Finding room */

static struct share room_for(struct negotiator *negotiator, struct wish *wish,
                             const struct machine *machine)
{
    struct share room = machine->free;

    if (granting_is_rebuffed(negotiator, wish, machine))
        return (struct share){ 0 };
    if (machine->reservation.wish) {
        room = reservation_leaves(negotiator, machine, wish,
                                  classad_rank(machine->whole, wish->demand.ad));
        if (!share_covers(&room, &machine->free))
            granting_hold_back(negotiator, wish);
    }
    return room;
}

/* Of the listings from that number on. */
static GArray *vacancies_from(const struct board *board, guint first)
{
    GArray *vacancies = g_array_new(FALSE, FALSE, sizeof(struct vacancy));

    for (guint i = first; i < board->listings->len; i++) {
        struct machine *machine = listing_at(board, i)->machine;
        struct vacancy vacancy;

        if (!machine)
            continue;
        vacancy = vacancy_of(machine, machine->host, machine->ad, &machine->free);
        g_array_append_val(vacancies, vacancy);
    }
    return vacancies;
}

static void update_rooms(struct negotiator *negotiator, struct wish *wish, GArray *vacancies)
{
    for (guint i = 0; i < vacancies->len; i++)
        vacancy_at(vacancies, i)->room =
            room_for(negotiator, wish, vacancy_at(vacancies, i)->machine);
}

/* A set needs a look at the whole pool, which not every job's end may cost. So it waits until the
 * machines that changed have had room for as many slots as it lacked. */
static bool may_fit_by_now(struct negotiator *negotiator, struct wish *wish)
{
    g_autoptr(GArray) vacancies =
        vacancies_from(&negotiator->board, wish_first_unjudged(&negotiator->board, wish));

    update_rooms(negotiator, wish, vacancies);
    for (guint part = 0;
         part < wish->set.parts->len && wish->lacking > 0 && !classad_ration_is_spent(); part++)
        wish->lacking -= vacancies_capacity(vacancies, &wish->set, part).in_pool;
    return wish->lacking <= 0;
}

static int64_t count_lacking(const struct set *set, GArray *vacancies)
{
    struct capacity first = vacancies_capacity(vacancies, set, 0);
    int64_t lacking =
        set_part_at(set, 0)->slots - (set->spans_sites ? first.in_pool : first.in_site);

    return MAX(lacking, 1);
}

/* Granting */

static char *describe_member(const struct set *set, const struct seat *seat,
                             struct set_member member)
{
    g_autoptr(GArray) slots = g_array_new(FALSE, TRUE, sizeof(int));

    member.slots = g_array_set_size(slots, set->parts->len);
    for (guint i = 0; i < seat->portions->len; i++)
        g_array_index(slots, int, portion_at(seat, i)->part) = portion_at(seat, i)->slots;
    return set_member_text(&member);
}

static void grant_seats(struct negotiator *negotiator, struct wish *wish, const GArray *seats,
                        const struct bill *bill)
{
    struct set_member place = { negotiator->next_claim, .count = (int)seats->len };

    for (; place.index < place.count; place.index++) {
        const struct seat *seat = seat_at(seats, place.index);
        struct member *member = &g_array_index(bill->members, struct member, place.index);
        g_autofree char *text = describe_member(&wish->set, seat, place);

        member->terms.set = place.set;
        holding_announce(negotiator,
                         holding_begin(negotiator, wish, seat->vacancy.machine, &seat->share,
                                       member->terms, member->tolls),
                         set_part_at(&wish->set, portion_at(seat, 0)->part)->ad, text);
        *member = (struct member){ 0 };
    }
    reservations_note_set(negotiator, wish, seats);
}

static bool place_and_grant(struct negotiator *negotiator, struct wish *wish, GArray **vacancies)
{
    g_autoptr(GArray) seats = NULL;
    struct bill bill;
    bool may_have;

    if (!*vacancies && wish_has_looked(wish) && !may_fit_by_now(negotiator, wish))
        return false;
    if (!*vacancies)
        *vacancies = vacancies_from(&negotiator->board, 0);
    update_rooms(negotiator, wish, *vacancies);
    seats = placement_find(&wish->set, *vacancies);
    wish->lacking = seats ? 0 : count_lacking(&wish->set, *vacancies);
    if (!seats)
        return false;
    bill = set_bill(negotiator, wish, seats);
    may_have = bill.is_valid && !classad_ration_is_spent() &&
               granting_may_pay(negotiator, wish, bill.tolls);
    if (may_have)
        grant_seats(negotiator, wish, seats, &bill);
    bill_clear(&bill);
    return may_have;
}

bool set_grant(struct negotiator *negotiator, struct wish *wish, GArray **vacancies)
{
    int64_t outer =
        classad_ration_begin(SET_STEPS + (int64_t)SET_STEPS_PER_MACHINE * negotiator->board.open);
    bool is_granted = place_and_grant(negotiator, wish, vacancies);

    wish->is_past_limit = classad_ration_end(outer) < 0 && !is_granted;
    if (wish->is_past_limit) {
        wish->cut = CUT_IN_PASS;
        wish->lacking = 0;
    }
    return is_granted;
}
