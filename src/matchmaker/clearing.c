/* clearing.c - the part of review.h that makes room for a wish on one machine. */
#include "matchmaker/review.h"

struct clearing {
    struct review *review;
    struct wish *wish;
    const struct prospect *prospect;
    bool evicts;
    int64_t weight;     /* of one of its jobs */
    GPtrArray *victims; /* in the order in which they were chosen */
};

static bool may_take(const struct clearing *clearing, const struct holding *holding)
{
    enum title title = review_title(clearing->review, clearing->wish, clearing->prospect, holding);

    if (!clearing->evicts)
        return title != TITLE_NONE;
    return review_may_evict(clearing->review, clearing->wish, clearing->weight, holding, title);
}

/* Takes pieces from *next on until one more job fits in the room. If none does, it takes none. */
static bool make_room(struct clearing *clearing, const GPtrArray *pieces, guint *next,
                      struct share *room)
{
    struct review *review = clearing->review;
    guint supposed = review->supposed->len;
    guint victims = clearing->victims->len;

    while (!review_fits(review, clearing->wish, clearing->prospect, room)) {
        struct holding *holding;

        while (*next < pieces->len && !may_take(clearing, pieces->pdata[*next]))
            ++*next;
        if (*next == pieces->len) {
            review_rewind(review, supposed);
            g_ptr_array_set_size(clearing->victims, (int)victims);
            return false;
        }
        holding = pieces->pdata[(*next)++];
        g_ptr_array_add(clearing->victims, holding);
        review_suppose_ended(review, holding);
        review_add_piece(room, holding);
    }
    review_suppose(review, clearing->wish->account, clearing->weight);
    share_subtract(room, &clearing->prospect->request);
    return true;
}

/* When enough should have ended for one job. */
static int64_t start_ms(const struct clearing *clearing)
{
    const struct prospect *prospect = clearing->prospect;
    g_autoptr(GPtrArray) leavers = review_leavers(clearing->review, clearing->wish, prospect);
    struct share room = prospect->machine->free;
    int64_t last_ms = 0;

    for (guint i = 0; i < leavers->len && !share_covers(&room, &prospect->request); i++) {
        review_add_piece(&room, leavers->pdata[i]);
        last_ms = holding_ends_ms(clearing->review->negotiator, leavers->pdata[i]);
    }
    return last_ms;
}

static int64_t clear(struct clearing *clearing, int64_t wanted)
{
    struct negotiator *negotiator = clearing->review->negotiator;
    struct machine *machine = clearing->prospect->machine;
    struct reservation reservation = { clearing->wish, .rank = clearing->prospect->machine_rank,
                                       .share = machine->total };
    g_autoptr(GPtrArray) pieces =
        review_pieces(machine->holdings, review_compare_victims, clearing->wish->account);
    struct share room = machine->free;
    guint next = 0;

    clearing->weight = negotiator_weigh(negotiator, machine, &clearing->prospect->request);
    reservation.start_ms = clearing->evicts ? 0 : start_ms(clearing);
    while (reservation.jobs < wanted && make_room(clearing, pieces, &next, &room))
        reservation.jobs++;
    if (reservation.jobs > 0)
        reservation_add(negotiator, machine, reservation);
    for (guint i = 0; i < clearing->victims->len; i++)
        review_doom(clearing->review, clearing->victims->pdata[i], clearing->evicts);
    return reservation.jobs;
}

int64_t clearing_evict(struct review *review, struct wish *wish, const struct prospect *prospect,
                       int64_t wanted)
{
    g_autoptr(GPtrArray) victims = g_ptr_array_new();

    return clear(&(struct clearing){ review, wish, prospect, true, 0, victims }, wanted);
}

/* Nobody knows which jobs will end first, so all the claims that could go are recalled. */
int64_t clearing_drain(struct review *review, struct wish *wish, const struct prospect *prospect)
{
    g_autoptr(GPtrArray) victims = g_ptr_array_new();
    g_autoptr(GPtrArray) recalled = g_ptr_array_new();
    GHashTableIter each;
    void *holding;

    g_hash_table_iter_init(&each, prospect->machine->holdings);
    while (g_hash_table_iter_next(&each, NULL, &holding)) {
        if (!review_is_own(wish, holding) &&
            review_title(review, wish, prospect, holding) != TITLE_NONE)
            g_ptr_array_add(recalled, holding);
    }
    if (clear(&(struct clearing){ review, wish, prospect, false, 0, victims }, 1) == 0)
        return 0;
    for (guint i = 0; i < recalled->len; i++)
        holding_recall(review->negotiator, recalled->pdata[i]);
    return 1;
}
