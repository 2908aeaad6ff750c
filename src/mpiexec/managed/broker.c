#include "mpiexec/managed/broker.h"

#include <errno.h>

#include "mpiexec/managed/dealer.h"
#include "mpiexec/managed/record.h"

struct broker {
    struct managed_terms terms;
    int member;
    int ranks;
    struct spool *spool;
    struct dealer *dealer;
    struct load_teller teller;
    int64_t tickets;
    bool is_asked;
    bool has_failed;
    const struct broker_world *world;
    void *context;
};

static void send_up(const struct broker *broker, struct frame_buffer draft)
{
    broker->world->send_up(draft, broker->context);
}

static void tell_load(struct broker *broker, bool must)
{
    struct load load = dealer_load(broker->dealer);

    load.tickets = broker->tickets;
    if (load_is_news(&broker->teller, &load, broker->world->now_us(broker->context)) || must) {
        broker->teller.told = load;
        send_up(broker, load_draft(broker->member, &load));
    }
}

/* For its dealer */

static void send_down(int child, struct frame_buffer draft, void *context)
{
    const struct broker *broker = context;

    broker->world->send_down(child, draft, broker->context);
}

static bool has_room(void *context)
{
    const struct broker *broker = context;

    return broker->world->has_room(broker->context);
}

static int child_of(int member, void *context XP_UNUSED)
{
    return member;
}

static void on_moved(int rank, void *context)
{
    const struct broker *broker = context;

    if (broker->terms.recovers)
        send_up(broker, post_draft_of(TO_GLOBAL, broker->member, POST_FEED, rank));
}

static void bounce(const struct piece *piece, void *context)
{
    const struct broker *broker = context;

    send_up(broker, piece_draft(broker->member, piece, NULL));
}

static void on_gave(int child, int64_t count, void *context)
{
    const struct broker *broker = context;
    struct frame_buffer draft;

    if (broker->terms.monitor != MONITOR_ALL)
        return;
    draft = post_draft(TO_GLOBAL, child, POST_RECORDS);
    record_put(&draft, &(struct record){ RECORD_MOVE, child, -1, .size = count,
                                         .time_us = broker->world->now_us(broker->context) });
    send_up(broker, draft);
}

static void release(const struct ticket *ticket, void *context)
{
    const struct broker *broker = context;

    send_up(broker, ticket_draft(broker->member, POST_RELEASE, ticket));
}

/* Only the global manager knows where its backup is. */
static bool reclaim(const struct ticket *ticket, void *context)
{
    const struct broker *broker = context;

    if (broker->terms.has_backups)
        release(ticket, context);
    return broker->terms.has_backups;
}

/* Posts */

int broker_take_from_above(struct broker *broker, struct post *post)
{
    struct frame *in = &post->fields;

    if (post->kind == POST_TICKET) {
        struct ticket ticket = ticket_get(in, broker->ranks);

        broker->tickets++;
        return in->bad ? -1 : dealer_place(broker->dealer, &ticket);
    }
    if (post->kind == POST_PIECE) {
        struct piece piece = piece_get(in, broker->ranks);

        if (!in->bad)
            dealer_route(broker->dealer, &piece);
    } else if (post->kind == POST_ASK) {
        int64_t cost = frame_get_range(in, 1, INT64_MAX);

        broker->is_asked = true;
        dealer_levy(broker->dealer, cost, frame_get_int(in));
    } else if (post->kind == POST_HOLD) {
        dealer_hold(broker->dealer, frame_get_int(in));
    } else if (post->kind == POST_WAIVE) {
        dealer_waive_inputs(broker->dealer);
    } else {
        return -1;
    }
    return in->bad ? -1 : 0;
}

/* One that is not settled waits for the log, so the global manager delivers it. */
static int on_piece(struct broker *broker, struct post *post)
{
    struct piece piece = piece_get(&post->fields, broker->ranks);
    struct errand errand = errand_get(&post->fields);

    if (post->fields.bad)
        return -1;
    if (errand.needs_delivery && errand.is_settled && dealer_deliver(broker->dealer, &piece))
        errand.needs_delivery = false;
    if (errand.needs_delivery || errand.needs_logging)
        send_up(broker, piece_draft(post->from, &piece, &errand));
    return 0;
}

static int on_end(struct broker *broker, const struct post *post)
{
    struct frame_buffer draft = post_draft(TO_NEIGHBOUR, post->from, post->kind);
    struct frame in = post->fields;
    int rank = (int)frame_get_range(&in, 0, broker->ranks - 1);

    frame_put_rest(&draft, &post->fields);
    send_up(broker, draft);
    return in.bad ? -1 : dealer_forget(broker->dealer, post->from, rank);
}

/* A change of turns is told at once, so it is ahead of what follows from it. */
int broker_take_from_below(struct broker *broker, struct post *post)
{
    if (post->kind == POST_PIECE)
        return on_piece(broker, post);
    if (post->kind == POST_FINISHED || post->kind == POST_DIED)
        return on_end(broker, post);
    if (dealer_take_post(broker->dealer, post->from, post) < 0)
        return -1;
    if (post->kind == POST_LOAD && dealer_load(broker->dealer).turns != broker->teller.told.turns)
        tell_load(broker, true);
    return 0;
}

void broker_lose(struct broker *broker, int member)
{
    g_autoptr(GArray) ranks = dealer_lose(broker->dealer, member);
    struct frame_buffer draft = post_draft_of(TO_NEIGHBOUR, member, POST_ORPHANS, ranks->len);

    for (guint i = 0; i < ranks->len; i++)
        frame_put_int(&draft, g_array_index(ranks, int, i));
    tell_load(broker, true);
    send_up(broker, draft);
}

int64_t broker_advance(struct broker *broker)
{
    bool has_given;
    struct xp_error err;

    dealer_advance(broker->dealer, broker->world->now_us(broker->context));
    has_given = broker->is_asked && !dealer_is_levying(broker->dealer);
    tell_load(broker, has_given);
    if (has_given)
        send_up(broker, post_draft(TO_NEIGHBOUR, broker->member, POST_GIVEN));
    broker->is_asked &= !has_given;
    if (!broker->has_failed && (errno = spool_failure(broker->spool))) {
        broker->has_failed = true;
        xp_fail_errno(&err, SPOOL_FAILURE);
        send_up(broker, post_failure(broker->member, OBSTACLE_PROGRAM, &err));
    }
    return broker->teller.next_us;
}

struct broker *broker_new(const struct managed_terms *terms, int member, int ranks,
                          struct spool *spool, const struct broker_world *world, void *context)
{
    static const struct dealer_world for_dealer = { send_down, has_room, child_of, on_moved,
                                                    bounce,    on_gave,  reclaim,  release };
    struct dealer_terms dealing = { ranks, terms->balance, terms->order,
                                    terms->balance == BALANCE_ON_DEMAND || terms->levels == 2 };
    struct broker *broker = g_new(struct broker, 1);

    *broker = (struct broker){
        .terms = *terms,
        .member = member,
        .ranks = ranks,
        .spool = spool,
        .dealer = dealer_new(dealing, spool, &for_dealer, broker),
        .world = world,
        .context = context,
    };
    return broker;
}

void broker_free(struct broker *broker)
{
    dealer_free(broker->dealer);
    g_free(broker);
}
