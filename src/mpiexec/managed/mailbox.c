#include "mpiexec/managed/mailbox.h"

#include "job/managed.h"

struct peer {
    int64_t next_out;
    int64_t next_in;
    GHashTable *early;      /* parcels that came before their turn, by number; or NULL */
    struct letter *partial; /* or NULL */
    GQueue letters;
    GQueue receives;
};

struct mailbox {
    struct spool *spool;
    struct pile unsorted;
    GHashTable *peers;
    GHashTable *requests;
    GHashTable *receipts; /* the send that waits for each, or NULL if the receipt came first */
    GHashTable *fates;    /* what earlier lives matched, by request */
    GHashTable *kept;     /* the requests that they could not cancel */
    GQueue letters;       /* unmatched, in the order of their coming */
    GQueue wildcards;     /* receives from any source */
    int64_t open_requests;
    const struct mailbox_handler *handler;
    void *context;
};

static void *key_of(int64_t number)
{
    return GSIZE_TO_POINTER(number);
}

static struct peer *peer_of(struct mailbox *mailbox, int rank)
{
    struct peer *peer = g_hash_table_lookup(mailbox->peers, key_of(rank));

    if (!peer)
        g_hash_table_insert(mailbox->peers, key_of(rank), peer = g_new0(struct peer, 1));
    return peer;
}

static bool fits(struct pattern pattern, const struct letter *letter)
{
    return pattern.context == letter->envelope.context &&
           (pattern.from == RANK_ANY || pattern.from == letter->envelope.from) &&
           (pattern.tag == RANK_ANY ? letter->envelope.tag >= 0
                                    : pattern.tag == letter->envelope.tag);
}

static void letter_free(struct mailbox *mailbox, struct letter *letter)
{
    if (letter)
        spool_drop(mailbox->spool, letter->parcels);
    g_free(letter);
}

/* Matching */

static void close_request(struct mailbox *mailbox, struct request *request)
{
    if (request->queue)
        g_queue_unlink(g_steal_pointer(&request->queue), &request->link);
    if (request->is_send)
        g_hash_table_remove(mailbox->receipts, key_of(request->receipt));
    request->is_complete = true;
    mailbox->open_requests--;
}

static void complete(struct mailbox *mailbox, struct request *request)
{
    close_request(mailbox, request);
    mailbox->handler->complete(request, mailbox->context);
}

/* The receipt may be the rank's own, so all is in order before it goes. */
static void match(struct mailbox *mailbox, struct request *request, struct letter *letter)
{
    const struct piece *last = &letter->last->piece;

    request->letter = letter;
    if (request->pattern.from == RANK_ANY)
        mailbox->handler->fate(request->id, last->from, mailbox->context);
    complete(mailbox, request);
    if (last->is_synchronous)
        mailbox->handler->receipt(last->from, last->number, mailbox->context);
}

static struct request *first_receive(const GQueue *queue, const struct letter *letter)
{
    for (const GList *link = queue->head; link; link = link->next) {
        if (fits(((struct request *)link->data)->pattern, letter))
            return link->data;
    }
    return NULL;
}

static void add_letter(struct mailbox *mailbox, struct peer *peer, struct letter *letter)
{
    struct request *named = first_receive(&peer->receives, letter);
    struct request *wildcard = first_receive(&mailbox->wildcards, letter);

    if (named || wildcard) {
        match(mailbox, !named || (wildcard && wildcard->id < named->id) ? wildcard : named, letter);
        return;
    }
    letter->in_all.data = letter->in_peer.data = letter;
    g_queue_push_tail_link(&mailbox->letters, &letter->in_all);
    g_queue_push_tail_link(&peer->letters, &letter->in_peer);
}

/* Sorting */

static void add_parcel(struct mailbox *mailbox, struct peer *peer, struct parcel *parcel)
{
    const struct piece *piece = &parcel->piece;
    struct letter *letter = peer->partial;

    if (!letter) {
        peer->partial = letter = g_new(struct letter, 1);
        *letter = (struct letter){ { piece->from, piece->tag, piece->context }, .parcels = parcel };
    } else {
        letter->last->next = parcel;
    }
    letter->last = parcel;
    letter->size += (int64_t)piece->size;
    peer->next_in++;
    if (piece->is_last)
        add_letter(mailbox, peer, g_steal_pointer(&peer->partial));
}

static void sort_parcel(struct mailbox *mailbox, struct parcel *parcel)
{
    struct peer *peer = peer_of(mailbox, parcel->piece.from);
    int64_t number = parcel->piece.number;
    void *next = parcel;

    if (number > peer->next_in && !peer->early)
        peer->early = g_hash_table_new(NULL, NULL);
    if (number < peer->next_in ||
        (peer->early && g_hash_table_contains(peer->early, key_of(number)))) {
        spool_drop(mailbox->spool, parcel);
    } else if (number > peer->next_in) {
        g_hash_table_insert(peer->early, key_of(number), parcel);
    } else {
        do
            add_parcel(mailbox, peer, next);
        while (peer->early &&
               g_hash_table_steal_extended(peer->early, key_of(peer->next_in), NULL, &next));
    }
}

static int64_t receipt_of(int peer, int64_t number)
{
    return number * MANAGED_MOST_RANKS + peer;
}

static void take_receipt(struct mailbox *mailbox, const struct piece *piece)
{
    void *key = key_of(receipt_of(piece->from, piece->number));
    struct request *send = g_hash_table_lookup(mailbox->receipts, key);

    if (send)
        complete(mailbox, send);
    else
        g_hash_table_insert(mailbox->receipts, key, NULL);
}

/* False if there was none. */
static bool sort_one(struct mailbox *mailbox)
{
    struct parcel *parcel = pile_take(mailbox->spool, &mailbox->unsorted);

    if (parcel && parcel->piece.is_receipt) {
        take_receipt(mailbox, &parcel->piece);
        spool_drop(mailbox->spool, parcel);
        return true;
    }
    if (parcel)
        sort_parcel(mailbox, parcel);
    return parcel;
}

static void sort_for_requests(struct mailbox *mailbox)
{
    while (mailbox->open_requests > 0 && sort_one(mailbox))
        continue;
}

void mailbox_deliver(struct mailbox *mailbox, const struct piece *piece)
{
    if (piece->is_receipt) {
        take_receipt(mailbox, piece);
        return;
    }
    pile_put(mailbox->spool, &mailbox->unsorted, piece);
    sort_for_requests(mailbox);
}

/* The rank's calls */

int64_t mailbox_number_piece(struct mailbox *mailbox, int to)
{
    return peer_of(mailbox, to)->next_out++;
}

static struct request *open_request(struct mailbox *mailbox, int64_t id, struct pattern pattern)
{
    struct request *request;

    if (mailbox_request(mailbox, id))
        return NULL;
    request = g_new(struct request, 1);
    *request = (struct request){ id, pattern, .link.data = request };
    g_hash_table_insert(mailbox->requests, key_of(id), request);
    mailbox->open_requests++;
    return request;
}

int mailbox_expect_receipt(struct mailbox *mailbox, int64_t id, const struct piece *piece)
{
    struct request *send =
        open_request(mailbox, id, (struct pattern){ piece->to, piece->tag, piece->context });

    if (!send)
        return -1;
    send->is_send = true;
    send->receipt = receipt_of(piece->to, piece->number);
    if (!g_hash_table_insert(mailbox->receipts, key_of(send->receipt), send))
        complete(mailbox, send);
    sort_for_requests(mailbox);
    return 0;
}

static struct letter *first_letter(const GList *link, struct pattern pattern)
{
    while (link && !fits(pattern, link->data))
        link = link->next;
    return link ? link->data : NULL;
}

static GQueue *letters_from(struct mailbox *mailbox, int from)
{
    return from == RANK_ANY ? &mailbox->letters : &peer_of(mailbox, from)->letters;
}

/* One that an earlier life cancelled stands in no queue. */
int mailbox_receive(struct mailbox *mailbox, int64_t id, struct pattern pattern)
{
    struct request *request = open_request(mailbox, id, pattern);
    struct letter *letter;
    void *fate;

    if (!request)
        return -1;
    if (g_hash_table_steal_extended(mailbox->fates, key_of(id), NULL, &fate)) {
        if ((request->has_fate = GPOINTER_TO_INT(fate) == FATE_CANCELLED))
            return 0;
        request->pattern.from = pattern.from = GPOINTER_TO_INT(fate);
    }
    if ((letter = first_letter(letters_from(mailbox, pattern.from)->head, pattern))) {
        g_queue_unlink(&mailbox->letters, &letter->in_all);
        g_queue_unlink(letters_from(mailbox, letter->envelope.from), &letter->in_peer);
        match(mailbox, request, letter);
        return 0;
    }
    request->queue =
        pattern.from == RANK_ANY ? &mailbox->wildcards : &peer_of(mailbox, pattern.from)->receives;
    g_queue_push_tail_link(request->queue, &request->link);
    sort_for_requests(mailbox);
    return 0;
}

const struct letter *mailbox_probe(struct mailbox *mailbox, struct pattern pattern)
{
    const GQueue *letters = letters_from(mailbox, pattern.from);
    const struct letter *letter = first_letter(letters->head, pattern);

    for (const GList *seen = letters->tail; !letter && sort_one(mailbox); seen = letters->tail)
        letter = first_letter(seen ? seen->next : letters->head, pattern);
    return letter;
}

struct request *mailbox_request(const struct mailbox *mailbox, int64_t id)
{
    return g_hash_table_lookup(mailbox->requests, key_of(id));
}

void mailbox_cancel(struct mailbox *mailbox, struct request *request)
{
    if (request->is_send || request->is_cancelled ||
        g_hash_table_contains(mailbox->kept, key_of(request->id)))
        return;
    if (!request->has_fate)
        mailbox->handler->fate(request->id,
                               request->is_complete ? FATE_NOT_CANCELLED : FATE_CANCELLED,
                               mailbox->context);
    if (request->is_complete)
        return;
    request->is_cancelled = true;
    complete(mailbox, request);
}

void mailbox_release(struct mailbox *mailbox, struct request *request)
{
    if (!request->is_complete)
        close_request(mailbox, request);
    letter_free(mailbox, request->letter);
    g_hash_table_remove(mailbox->requests, key_of(request->id));
}

/* Making and freeing */

struct mailbox *mailbox_new(struct spool *spool, struct pile *pile, struct frame fates,
                            const struct mailbox_handler *handler, void *context)
{
    struct mailbox *mailbox = g_new(struct mailbox, 1);

    *mailbox = (struct mailbox){
        .spool = spool,
        .unsorted = *pile,
        .peers = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .requests = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .receipts = g_hash_table_new(NULL, NULL),
        .fates = g_hash_table_new(NULL, NULL),
        .kept = g_hash_table_new(NULL, NULL),
        .handler = handler,
        .context = context,
    };
    *pile = (struct pile){ 0 };
    while (fields_size(&fates) > 0) {
        void *id = key_of(frame_get_int(&fates));
        int fate = (int)frame_get_range(&fates, FATE_NOT_CANCELLED, MANAGED_MOST_RANKS - 1);

        if (fate == FATE_NOT_CANCELLED)
            g_hash_table_add(mailbox->kept, id);
        else
            g_hash_table_insert(mailbox->fates, id, GINT_TO_POINTER(fate));
    }
    return mailbox;
}

static void drop_early(void *number XP_UNUSED, void *parcel, void *spool)
{
    spool_drop(spool, parcel);
}

static void empty_peer(void *rank XP_UNUSED, void *data, void *context)
{
    struct peer *peer = data;
    struct mailbox *mailbox = context;

    letter_free(mailbox, peer->partial);
    for (GList *link; (link = g_queue_pop_head_link(&peer->letters));)
        letter_free(mailbox, link->data);
    if (peer->early) {
        g_hash_table_foreach(peer->early, drop_early, mailbox->spool);
        g_hash_table_unref(peer->early);
    }
}

static void empty_request(void *id XP_UNUSED, void *request, void *mailbox)
{
    letter_free(mailbox, ((struct request *)request)->letter);
}

void mailbox_free(struct mailbox *mailbox)
{
    pile_clear(mailbox->spool, &mailbox->unsorted);
    g_hash_table_foreach(mailbox->peers, empty_peer, mailbox);
    g_hash_table_foreach(mailbox->requests, empty_request, mailbox);
    g_hash_table_unref(mailbox->peers);
    g_hash_table_unref(mailbox->requests);
    g_hash_table_unref(mailbox->receipts);
    g_hash_table_unref(mailbox->fates);
    g_hash_table_unref(mailbox->kept);
    g_free(mailbox);
}
