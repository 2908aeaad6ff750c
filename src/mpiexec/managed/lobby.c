#include "mpiexec/managed/lobby.h"

#include <string.h>

/* A PINNED one is ready too, but may not be given away. Backups are, and there can be many. */
enum readiness { READY, PINNED, EXPECTED, UNREADY, READINESS_COUNT };
enum { MOST_LOOKS_FOR_A_SPARE = 64 };

struct lobby {
    struct spool *spool;
    enum local_order order;
    GHashTable *by_rank;
    GTree *rows[READINESS_COUNT]; /* of guests, by order */
    struct backlog backlog;
    bool waives_inputs;
};

static int compare_orders(const void *a, const void *b)
{
    const struct ticket *left = &((const struct guest *)a)->ticket;
    const struct ticket *right = &((const struct guest *)b)->ticket;

    return left->order != right->order ? left->order - right->order : left->rank - right->rank;
}

static int compare_ready(const void *a, const void *b)
{
    int urgency =
        ((const struct guest *)b)->ticket.is_urgent - ((const struct guest *)a)->ticket.is_urgent;

    return urgency ? urgency : compare_orders(a, b);
}

struct lobby *lobby_new(struct spool *spool, enum local_order order)
{
    struct lobby *lobby = g_new(struct lobby, 1);

    *lobby = (struct lobby){ spool, order, .by_rank = g_hash_table_new(NULL, NULL) };
    for (int i = 0; i < READINESS_COUNT; i++)
        lobby->rows[i] = g_tree_new(i < EXPECTED ? compare_ready : compare_orders);
    return lobby;
}

void lobby_free(struct lobby *lobby)
{
    for (struct guest *guest; (guest = lobby_last(lobby));)
        lobby_remove(lobby, guest);
    for (int i = 0; i < READINESS_COUNT; i++)
        g_tree_unref(lobby->rows[i]);
    g_hash_table_unref(lobby->by_rank);
    g_free(lobby);
}

void backlog_add(struct backlog *backlog, int64_t cost, bool is_due, int sign)
{
    backlog->count += sign;
    backlog->cost += sign * cost;
    backlog->due_count += is_due ? sign : 0;
    backlog->due_cost += is_due ? sign * cost : 0;
}

static enum readiness readiness_of(const struct guest *guest)
{
    if (!guest->missing)
        return guest->ticket.moves < TICKET_MOST_MOVES ? READY : PINNED;
    return guest->ticket.was_ready ? EXPECTED : UNREADY;
}

static void line_up(struct lobby *lobby, struct guest *guest)
{
    g_tree_insert(lobby->rows[readiness_of(guest)], guest, guest);
    backlog_add(&lobby->backlog, guest->ticket.cost, readiness_of(guest) != UNREADY, 1);
}

static void step_out(struct lobby *lobby, const struct guest *guest)
{
    g_tree_remove(lobby->rows[readiness_of(guest)], guest);
    backlog_add(&lobby->backlog, guest->ticket.cost, readiness_of(guest) != UNREADY, -1);
}

bool lobby_has(const struct lobby *lobby, int rank)
{
    return g_hash_table_contains(lobby->by_rank, GINT_TO_POINTER(rank));
}

bool lobby_admit(struct lobby *lobby, const struct ticket *ticket)
{
    struct frame inputs = lobby->waives_inputs ? fields_in(NULL, 0) : ticket_dossier(ticket).inputs;
    struct guest *guest;

    if (lobby_has(lobby, ticket->rank))
        return false;
    guest = g_malloc(sizeof *guest + ticket->dossier_size);
    *guest = (struct guest){ *ticket, .missing = fields_size(&inputs) ? g_hash_table_new(NULL, NULL)
                                                                      : NULL };
    guest->ticket.dossier = guest + 1;
    if (ticket->dossier_size > 0)
        memcpy(guest + 1, ticket->dossier, ticket->dossier_size);
    while (fields_size(&inputs) > 0)
        g_hash_table_add(guest->missing, GINT_TO_POINTER(frame_get_int(&inputs)));
    g_hash_table_insert(lobby->by_rank, GINT_TO_POINTER(ticket->rank), guest);
    line_up(lobby, guest);
    return true;
}

static void make_ready(struct lobby *lobby, struct guest *guest)
{
    step_out(lobby, guest);
    g_clear_pointer(&guest->missing, g_hash_table_unref);
    line_up(lobby, guest);
}

bool lobby_keep(struct lobby *lobby, const struct piece *piece)
{
    struct guest *guest = g_hash_table_lookup(lobby->by_rank, GINT_TO_POINTER(piece->to));

    if (!guest)
        return false;
    pile_put(lobby->spool, &guest->pieces, piece);
    if (guest->missing && piece->is_last &&
        g_hash_table_remove(guest->missing, GINT_TO_POINTER(piece->from)) &&
        g_hash_table_size(guest->missing) == 0)
        make_ready(lobby, guest);
    return true;
}

struct backlog lobby_backlog(const struct lobby *lobby)
{
    return lobby->backlog;
}

static struct guest *guest_at(GTreeNode *node)
{
    return node ? g_tree_node_key(node) : NULL;
}

void lobby_waive_inputs(struct lobby *lobby)
{
    lobby->waives_inputs = true;
    for (int i = EXPECTED; i < READINESS_COUNT; i++) {
        for (struct guest *guest; (guest = guest_at(g_tree_node_first(lobby->rows[i])));)
            make_ready(lobby, guest);
    }
}

static struct guest *first_ready(const struct lobby *lobby)
{
    struct guest *movable = guest_at(g_tree_node_first(lobby->rows[READY]));
    struct guest *pinned = guest_at(g_tree_node_first(lobby->rows[PINNED]));

    return pinned && (!movable || compare_ready(pinned, movable) < 0) ? pinned : movable;
}

struct guest *lobby_next(const struct lobby *lobby)
{
    struct guest *next = first_ready(lobby);

    if (!next || next->ticket.is_urgent || lobby->order != ORDER_STRICT)
        return next;
    for (int i = EXPECTED; i < READINESS_COUNT; i++) {
        const struct guest *other = guest_at(g_tree_node_first(lobby->rows[i]));

        if (other && compare_orders(other, next) < 0)
            return NULL;
    }
    return next;
}

struct guest *lobby_spare(const struct lobby *lobby, int64_t most_bytes)
{
    GTreeNode *node = g_tree_node_last(lobby->rows[READY]);

    for (int looks = 0; node && looks < MOST_LOOKS_FOR_A_SPARE; looks++) {
        if (guest_at(node)->pieces.bytes <= most_bytes)
            return guest_at(node);
        node = g_tree_node_previous(node);
    }
    return NULL;
}

struct guest *lobby_last(const struct lobby *lobby)
{
    struct guest *last = NULL;

    for (int i = 0; i < READINESS_COUNT; i++) {
        struct guest *guest = guest_at(g_tree_node_last(lobby->rows[i]));

        if (guest && (!last || compare_orders(guest, last) > 0))
            last = guest;
    }
    return last;
}

const struct guest *lobby_first_unready(const struct lobby *lobby, int *input)
{
    const struct guest *guest = guest_at(g_tree_node_first(lobby->rows[UNREADY]));
    GHashTableIter inputs;
    void *rank = NULL;

    if (guest) {
        g_hash_table_iter_init(&inputs, guest->missing);
        g_hash_table_iter_next(&inputs, &rank, NULL);
        *input = GPOINTER_TO_INT(rank);
    }
    return guest;
}

struct ticket guest_ticket(const struct guest *guest, bool is_given_away)
{
    struct ticket ticket = guest->ticket;

    ticket.home = is_given_away ? -1 : ticket.home;
    ticket.moves += is_given_away;
    ticket.was_ready |= !guest->missing;
    return ticket;
}

void lobby_remove(struct lobby *lobby, struct guest *guest)
{
    step_out(lobby, guest);
    g_hash_table_remove(lobby->by_rank, GINT_TO_POINTER(guest->ticket.rank));
    pile_clear(lobby->spool, &guest->pieces);
    g_clear_pointer(&guest->missing, g_hash_table_unref);
    g_free(guest);
}
