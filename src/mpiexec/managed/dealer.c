#include "mpiexec/managed/dealer.h"

#include <math.h>

#include "mpiexec/managed/balance.h"
#include "mpiexec/managed/porter.h"

enum { NOWHERE = -1, IN_LOBBY = -2 };
enum {
    PATIENCE_US =
        200 * 1000,         /* for the answers to one plan, before the next is made without them */
    REFUSAL_US = 50 * 1000, /* before a child that gave nothing is asked again */
};

struct hand {
    int child;
    struct load load; /* as it told, and as this manager has changed it since */
    int64_t tickets;  /* sent to it */
    int64_t owed;     /* the cost that the last plan means it to get */
    bool is_asked;
    bool is_levied;
    int64_t given;
    int64_t spared_until_us;
};

struct dealer {
    struct dealer_terms terms;
    int *places; /* by rank: a child, NOWHERE or IN_LOBBY */
    GArray *hands;
    struct lobby *lobby;
    struct porter porter;
    bool holds;
    bool has_grown;       /* since the last plan */
    int64_t next_plan_us; /* unless news comes first */
    int64_t now_us;
    int64_t planned_us;
    const struct dealer_world *world;
    void *context;
};

static struct hand *hand_at(const struct dealer *dealer, guint index)
{
    return &g_array_index(dealer->hands, struct hand, index);
}

static struct hand *hand_of(const struct dealer *dealer, int child)
{
    for (guint i = 0; i < dealer->hands->len; i++) {
        struct hand *hand = hand_at(dealer, i);

        if (hand->child == child)
            return hand;
    }
    return NULL;
}

/* Routing */

bool dealer_deliver(struct dealer *dealer, const struct piece *piece)
{
    int place = dealer->places[piece->to];

    if (place >= 0)
        dealer->world->send(place, piece_draft(0, piece, NULL), dealer->context);
    return place >= 0 || (place == IN_LOBBY && lobby_keep(dealer->lobby, piece));
}

void dealer_route(struct dealer *dealer, const struct piece *piece)
{
    if (!dealer_deliver(dealer, piece) && !piece->is_logged)
        dealer->world->bounce(piece, dealer->context);
}

/* Placing */

static void deal(struct dealer *dealer, struct hand *hand, const struct ticket *ticket)
{
    struct frame inputs = ticket_dossier(ticket).inputs;
    bool is_due = ticket->was_ready || fields_size(&inputs) == 0;

    dealer->places[ticket->rank] = hand->child;
    dealer->world->send(hand->child, ticket_draft(0, POST_TICKET, ticket), dealer->context);
    backlog_add(&hand->load.backlog, ticket->cost, is_due, 1);
    hand->load.hunger -= is_due && hand->load.hunger > 0;
    hand->owed -= MIN(hand->owed, ticket->cost);
    hand->tickets++;
}

static double fullness(const struct hand *hand)
{
    const struct load *load = &hand->load;

    return ((double)load->backlog.cost + (double)load->running_cost + (double)load->blocked_cost) /
           (double)load->turns;
}

static struct hand *home_of(const struct dealer *dealer, const struct ticket *ticket)
{
    struct hand *hand =
        ticket->home < 0 ? NULL
                         : hand_of(dealer, dealer->world->child_of(ticket->home, dealer->context));

    return hand && hand->load.turns > 0 ? hand : NULL;
}

/* NULL if none has turns. */
static struct hand *neediest(const struct dealer *dealer)
{
    struct hand *best = NULL;

    for (guint i = 0; i < dealer->hands->len; i++) {
        struct hand *hand = hand_at(dealer, i);

        if (hand->load.turns > 0 && (!best || hand->owed > best->owed ||
                                     (hand->owed == best->owed && fullness(hand) < fullness(best))))
            best = hand;
    }
    return best;
}

static struct hand *hand_for(const struct dealer *dealer, const struct ticket *ticket)
{
    struct hand *home = home_of(dealer, ticket);

    return home ? home : neediest(dealer);
}

/* Its home may have gone while it was on its way. */
static bool sends_back(const struct dealer *dealer, const struct ticket *ticket)
{
    struct ticket homeless = *ticket;

    homeless.home = -1;
    return ticket->home >= 0 && dealer->world->release && !home_of(dealer, ticket) &&
           dealer->world->reclaim(&homeless, dealer->context);
}

int dealer_place(struct dealer *dealer, const struct ticket *ticket)
{
    struct hand *hand = dealer->terms.hands_out ? NULL : hand_for(dealer, ticket);

    if (dealer->places[ticket->rank] != NOWHERE)
        return -1;
    if (sends_back(dealer, ticket))
        return 0;
    if (hand)
        deal(dealer, hand, ticket);
    else
        dealer->places[ticket->rank] = IN_LOBBY;
    return hand || lobby_admit(dealer->lobby, ticket) ? 0 : -1;
}

static void release(struct dealer *dealer, const struct ticket *ticket)
{
    dealer->places[ticket->rank] = NOWHERE;
    dealer->world->release(ticket, dealer->context);
}

/* With no hand, it leaves the site. */
static void see_off(struct dealer *dealer, struct guest *guest, struct hand *hand)
{
    struct ticket ticket = guest_ticket(guest, !hand);

    if (hand)
        deal(dealer, hand, &ticket);
    else
        release(dealer, &ticket);
    porter_add(&dealer->porter, &guest->pieces);
    lobby_remove(dealer->lobby, guest);
}

static struct hand *hungriest(const struct dealer *dealer, const struct ticket *ticket)
{
    struct hand *best = home_of(dealer, ticket);

    if (best && best->load.hunger > 0)
        return best;
    best = NULL;
    for (guint i = 0; i < dealer->hands->len; i++) {
        struct hand *hand = hand_at(dealer, i);

        if (hand->load.turns > 0 && hand->load.hunger > (best ? best->load.hunger : 0))
            best = hand;
    }
    return best || !ticket->is_urgent ? best : hand_for(dealer, ticket);
}

static void empty_lobby(struct dealer *dealer)
{
    bool has_turns = neediest(dealer);
    struct guest *guest;
    struct hand *hand;

    while (!has_turns && dealer->world->release && (guest = lobby_last(dealer->lobby)))
        see_off(dealer, guest, NULL);
    while (has_turns && !dealer->terms.hands_out && (guest = lobby_last(dealer->lobby)))
        see_off(dealer, guest, hand_for(dealer, &guest->ticket));
    while ((guest = lobby_next(dealer->lobby)) && (hand = hungriest(dealer, &guest->ticket)))
        see_off(dealer, guest, hand);
}

void dealer_waive_inputs(struct dealer *dealer)
{
    lobby_waive_inputs(dealer->lobby);
}

/* Balancing */

static void tell_hold(const struct dealer *dealer, const struct hand *hand)
{
    if (!dealer->world->release)
        dealer->world->send(hand->child, post_draft_of(TO_NEIGHBOUR, 0, POST_HOLD, dealer->holds),
                            dealer->context);
}

/* Under the static policy only a newcomer ends a hold, and it may have come here before the ranks
 * did, when there was nothing to share. */
void dealer_hold(struct dealer *dealer, bool holds)
{
    if (dealer->holds && !holds) {
        dealer->has_grown = true;
        dealer->next_plan_us = 0;
    }
    dealer->holds = holds;
    for (guint i = 0; i < dealer->hands->len; i++)
        tell_hold(dealer, hand_at(dealer, i));
}

/* One for each hand that has turns, in order. */
static GArray *stakes_of(const struct dealer *dealer)
{
    GArray *stakes = g_array_sized_new(FALSE, FALSE, sizeof(struct stake), 1); /* never NULL */

    for (guint i = 0; i < dealer->hands->len; i++) {
        struct hand *hand = hand_at(dealer, i);
        struct stake stake = { hand->load, .may_give = !hand->is_asked &&
                                                       dealer->now_us >= hand->spared_until_us };

        if (hand->load.turns > 0)
            g_array_append_val(stakes, stake);
    }
    return stakes;
}

static void ask(struct dealer *dealer, const GArray *stakes, bool takes_any, bool is_levy)
{
    guint next = 0;

    for (guint i = 0; i < dealer->hands->len; i++) {
        struct hand *hand = hand_at(dealer, i);
        struct stake stake = { 0 };
        struct frame_buffer draft;

        if (hand->load.turns > 0)
            stake = g_array_index(stakes, struct stake, next++);
        if (!is_levy)
            hand->owed = stake.take;
        if (stake.give <= 0)
            continue;
        draft = post_draft_of(TO_NEIGHBOUR, 0, POST_ASK, stake.give);
        frame_put_int(&draft, takes_any);
        dealer->world->send(hand->child, draft, dealer->context);
        hand->is_asked = true;
        hand->is_levied = is_levy;
        dealer->planned_us = dealer->now_us;
    }
}

static bool awaits_answers(const struct dealer *dealer)
{
    for (guint i = 0; i < dealer->hands->len; i++) {
        struct hand *hand = hand_at(dealer, i);

        if (hand->is_asked)
            return dealer->now_us < dealer->planned_us + PATIENCE_US;
    }
    return false;
}

/* The other policies need no help to find a child that has just come. */
static void plan(struct dealer *dealer)
{
    bool shares = dealer->has_grown && dealer->terms.policy == BALANCE_STATIC;
    g_autoptr(GArray) stakes = stakes_of(dealer);

    dealer->has_grown = false;
    dealer->next_plan_us = dealer->now_us + REFUSAL_US;
    if (shares)
        balance_share((struct stake *)stakes->data, (int)stakes->len);
    else
        balance_plan(dealer->terms.policy, (struct stake *)stakes->data, (int)stakes->len);
    ask(dealer, stakes, shares, false);
}

void dealer_levy(struct dealer *dealer, int64_t cost, bool takes_any)
{
    g_autoptr(GArray) stakes = stakes_of(dealer);
    struct guest *guest;

    empty_lobby(dealer);
    while (cost > 0 && (guest = takes_any ? lobby_last(dealer->lobby)
                                          : lobby_spare(dealer->lobby, INT64_MAX))) {
        cost -= guest->ticket.cost;
        see_off(dealer, guest, NULL);
    }
    if (cost > 0 && !dealer->terms.hands_out && stakes->len > 0)
        balance_levy((struct stake *)stakes->data, (int)stakes->len, cost, takes_any);
    ask(dealer, stakes, takes_any, true);
}

bool dealer_is_levying(const struct dealer *dealer)
{
    for (guint i = 0; i < dealer->hands->len; i++) {
        struct hand *hand = hand_at(dealer, i);

        if (hand->is_levied)
            return true;
    }
    return false;
}

void dealer_advance(struct dealer *dealer, int64_t now_us)
{
    dealer->now_us = now_us;
    empty_lobby(dealer);
    porter_work(&dealer->porter);
    if (now_us >= dealer->next_plan_us && dealer->hands->len > 1 && !dealer->terms.hands_out &&
        !dealer->holds && !awaits_answers(dealer))
        plan(dealer);
}

/* From the children */

static int on_load(struct dealer *dealer, int child, struct frame *in)
{
    struct load load = load_get(in);
    struct hand *hand = hand_of(dealer, child);

    if (in->bad)
        return -1;
    if (!hand) {
        g_array_append_vals(dealer->hands, &(struct hand){ .child = child }, 1);
        hand = hand_at(dealer, dealer->hands->len - 1);
        if (dealer->holds)
            tell_hold(dealer, hand);
    }
    dealer->has_grown |= load.turns > hand->load.turns;
    dealer->next_plan_us = 0;
    hand->load.turns = load.turns;
    if (load.tickets == hand->tickets)
        hand->load = load;
    return 0;
}

static int on_release(struct dealer *dealer, struct hand *hand, struct frame *in)
{
    struct ticket ticket = ticket_get(in, dealer->terms.ranks);

    if (in->bad || dealer_forget(dealer, hand->child, ticket.rank) < 0)
        return -1;
    backlog_add(&hand->load.backlog, ticket.cost, ticket.was_ready, -1);
    hand->given++;
    if (hand->is_levied) {
        release(dealer, &ticket);
        return 0;
    }
    if ((!hand->is_asked || hand->load.turns == 0) &&
        dealer->world->reclaim(&ticket, dealer->context))
        return 0;
    dealer_place(dealer, &ticket);
    dealer->world->moved(ticket.rank, dealer->context);
    return 0;
}

static int on_given(struct dealer *dealer, struct hand *hand)
{
    if (hand->given > 0)
        dealer->world->gave(hand->child, hand->given, dealer->context);
    else
        hand->spared_until_us = dealer->now_us + REFUSAL_US;
    hand->is_asked = hand->is_levied = false;
    hand->given = 0;
    dealer->next_plan_us = 0;
    return 0;
}

int dealer_take_post(struct dealer *dealer, int child, struct post *post)
{
    struct hand *hand = hand_of(dealer, child);

    if (post->kind == POST_LOAD)
        return on_load(dealer, child, &post->fields);
    if (hand && post->kind == POST_RELEASE)
        return on_release(dealer, hand, &post->fields);
    return hand && post->kind == POST_GIVEN ? on_given(dealer, hand) : -1;
}

int dealer_forget(struct dealer *dealer, int child, int rank)
{
    if (child < 0 || dealer->places[rank] != child)
        return -1;
    dealer->places[rank] = NOWHERE;
    return 0;
}

GArray *dealer_lose(struct dealer *dealer, int child)
{
    const struct hand *hand = hand_of(dealer, child);
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(int));

    if (!hand)
        return ranks;
    g_array_remove_index(dealer->hands, hand - hand_at(dealer, 0));
    for (int rank = 0; rank < dealer->terms.ranks; rank++) {
        if (dealer_forget(dealer, child, rank) == 0)
            g_array_append_val(ranks, rank);
    }
    return ranks;
}

/* As a whole */

struct load dealer_load(const struct dealer *dealer)
{
    struct load sum = { .backlog = lobby_backlog(dealer->lobby) };
    double measured_turns = 0;
    double rate = 0;
    double bound = 0;

    for (guint i = 0; i < dealer->hands->len; i++) {
        const struct load *load = &hand_at(dealer, i)->load;

        if (load->turns == 0)
            continue;
        sum.turns += load->turns;
        sum.hunger += load->hunger;
        sum.backlog.count += load->backlog.count;
        sum.backlog.cost += load->backlog.cost;
        sum.backlog.due_count += load->backlog.due_count;
        sum.backlog.due_cost += load->backlog.due_cost;
        sum.running_cost += load->running_cost;
        sum.blocked_cost += load->blocked_cost;
        rate += (double)load->rate;
        measured_turns += load->rate ? (double)load->turns : 0;
        bound += load->rate_bound ? (double)load->rate_bound : INFINITY;
    }
    sum.hunger = MAX(sum.hunger - (dealer->terms.hands_out ? lobby_backlog(dealer->lobby).due_count
                                                           : sum.backlog.due_count),
                     0);
    sum.rate = load_rate(measured_turns > 0 ? rate * (double)sum.turns / measured_turns : 0);
    sum.rate_bound = isinf(bound) ? 0 : load_rate(bound);
    return sum;
}

bool dealer_is_busy(const struct dealer *dealer)
{
    return !porter_is_idle(&dealer->porter);
}

static bool has_room(void *context)
{
    const struct dealer *dealer = context;

    return dealer->world->has_room(dealer->context);
}

static void carry(const struct piece *piece, void *dealer)
{
    dealer_route(dealer, piece);
}

struct dealer *dealer_new(struct dealer_terms terms, struct spool *spool,
                          const struct dealer_world *world, void *context)
{
    struct dealer *dealer = g_new(struct dealer, 1);

    *dealer = (struct dealer){
        .terms = terms,
        .places = g_new(int, terms.ranks),
        .hands = g_array_new(FALSE, FALSE, sizeof(struct hand)),
        .lobby = lobby_new(spool, terms.order),
        .porter = { spool, has_room, carry, .context = dealer },
        .world = world,
        .context = context,
    };
    for (int rank = 0; rank < terms.ranks; rank++)
        dealer->places[rank] = NOWHERE;
    return dealer;
}

void dealer_free(struct dealer *dealer)
{
    porter_clear(&dealer->porter);
    lobby_free(dealer->lobby);
    g_array_unref(dealer->hands);
    g_free(dealer->places);
    g_free(dealer);
}
