/* A ranking is a row of sorted pages. The merit of a listing that has ended stays in its page until
 * somebody comes upon it. */
#include "matchmaker/ranking.h"
#include "base/order.h"

#include <math.h>
#include <string.h>

enum { PAGE_SIZE = 32, FIRST_FILL = 28, SAMPLES_ABOVE_FLOOR = 16 };

struct page {
    struct merit floor; /* it has those down to this one, from below the last page's */
    guint end;          /* all its listings' numbers are lower */
    guint count;
    struct merit *merits;
};

struct ranking {
    struct board *board;
    ranking_judge judge;
    void *context;
    guint first; /* of the listings that it has judged, */
    guint end;   /* and the one after the last */
    guint depth;
    GArray *pages; /* at least one */
};

/* All that were as good as this, among the listings before `end`, have been offered. Later steps of
 * a trail have better merits and higher ends. */
struct step {
    struct merit merit;
    guint end;
};

static const struct merit above_all = { INFINITY, INFINITY, .host = "", .cached_inputs = INT_MAX };
static const struct merit below_all = { -INFINITY, -INFINITY, .host = "", .cached_inputs = -1 };

/* Negative if the first is better. */
static inline int compare(const struct merit *a, const struct merit *b)
{
    int order;

    if (a->job_rank != b->job_rank)
        return XP_ORDER(b->job_rank, a->job_rank);
    if (a->machine_rank != b->machine_rank)
        return XP_ORDER(b->machine_rank, a->machine_rank);
    if (a->cached_inputs != b->cached_inputs)
        return XP_ORDER(b->cached_inputs, a->cached_inputs);
    if (a->misfit != b->misfit)
        return XP_ORDER(a->misfit, b->misfit);
    order = a->host == b->host ? 0 : strcmp(a->host, b->host);
    return order ? order : XP_ORDER(a->listing, b->listing);
}

static int compare_for_sort(const void *a, const void *b)
{
    return compare(a, b);
}

/* Pages */

static struct page *page_at(const struct ranking *ranking, guint index)
{
    return &g_array_index(ranking->pages, struct page, index);
}

static struct merit floor_of(const struct ranking *ranking)
{
    return page_at(ranking, ranking->pages->len - 1)->floor;
}

static void clear_page(void *page)
{
    g_free(((struct page *)page)->merits);
}

static void add_page(struct ranking *ranking, guint index, const struct merit *merits, guint count,
                     struct merit floor)
{
    struct page page = { floor, .count = count };

    page.merits = count > 0 ? g_new(struct merit, PAGE_SIZE) : NULL;
    for (guint i = 0; i < count; i++) {
        page.merits[i] = merits[i];
        page.end = MAX(page.end, merits[i].listing + 1);
    }
    g_array_insert_val(ranking->pages, index, page);
}

/* The first of so many merits, each at the start of an item of that size, that is no better. */
static guint place_among(const void *items, size_t size, guint count, const struct merit *merit)
{
    guint low = 0;

    while (low < count) {
        guint middle = (low + count) / 2;

        if (compare((const void *)((const char *)items + middle * size), merit) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* The merit must be above the floor. */
static guint page_for(const struct ranking *ranking, const struct merit *merit)
{
    return place_among(ranking->pages->data, sizeof(struct page), ranking->pages->len, merit);
}

static void split_page(struct ranking *ranking, guint index)
{
    struct page *page = page_at(ranking, index);
    struct merit floor = page->floor;

    page->count = PAGE_SIZE / 2;
    page->floor = page->merits[page->count - 1];
    add_page(ranking, index + 1, page->merits + page->count, PAGE_SIZE - page->count, floor);
}

/* It must be above the floor, and newer than all others. */
static void insert(struct ranking *ranking, const struct merit *merit)
{
    guint index = page_for(ranking, merit);
    struct page *page = page_at(ranking, index);
    guint place = place_among(page->merits, sizeof *merit, page->count, merit);

    if (!page->merits)
        page->merits = g_new(struct merit, PAGE_SIZE);
    memmove(page->merits + place + 1, page->merits + place, (page->count - place) * sizeof *merit);
    page->merits[place] = *merit;
    page->end = merit->listing + 1;
    if (++page->count == PAGE_SIZE)
        split_page(ranking, index);
}

/* Judging */

static inline bool judge(const struct ranking *ranking, guint number, struct merit *merit)
{
    struct listing *listing = listing_at(ranking->board, number);

    *merit = (struct merit){ .host = listing->host, .room = listing->room, .listing = number };
    return listing->machine && ranking->judge(listing, merit, ranking->context);
}

static void take_in_changes(struct ranking *ranking)
{
    struct merit floor = floor_of(ranking);
    struct merit merit;

    for (; ranking->end < ranking->board->listings->len; ranking->end++) {
        if (judge(ranking, ranking->end, &merit) && compare(&merit, &floor) <= 0)
            insert(ranking, &merit);
    }
}

/* Of every so many listings, those that are worse than `top` and as good as `floor`, sorted. */
static GArray *merits_between(const struct ranking *ranking, struct merit top, struct merit floor,
                              guint stride)
{
    GArray *merits = g_array_new(FALSE, FALSE, sizeof(struct merit));
    struct merit merit;

    for (guint i = ranking->first; i < ranking->end; i += stride) {
        if (judge(ranking, i, &merit) && compare(&merit, &floor) <= 0 && compare(&top, &merit) < 0)
            g_array_append_val(merits, merit);
    }
    g_array_sort(merits, compare_for_sort);
    return merits;
}

/* A merit with about so many between it and `top`, as a sample has it. */
static struct merit floor_for(const struct ranking *ranking, struct merit top, guint count)
{
    g_autoptr(GArray) sample = NULL;

    if (ranking->end - ranking->first <= count)
        return below_all;
    sample = merits_between(ranking, top, below_all, count / SAMPLES_ABOVE_FLOOR + 1);
    return sample->len > SAMPLES_ABOVE_FLOOR
               ? g_array_index(sample, struct merit, SAMPLES_ABOVE_FLOOR)
               : below_all;
}

static void add_below(struct ranking *ranking, struct merit top, guint count)
{
    struct merit floor = floor_for(ranking, top, count);
    g_autoptr(GArray) merits = merits_between(ranking, top, floor, 1);
    const struct merit *next = (const struct merit *)merits->data;
    guint left = merits->len;

    for (; left > FIRST_FILL; left -= FIRST_FILL, next += FIRST_FILL)
        add_page(ranking, ranking->pages->len, next, FIRST_FILL, next[FIRST_FILL - 1]);
    add_page(ranking, ranking->pages->len, next, left, floor);
    ranking->depth = compare(&floor, &below_all) == 0 ? RANKING_EVERYTHING : ranking->depth + count;
}

void ranking_deepen(struct ranking *ranking, guint count)
{
    if (ranking->depth != RANKING_EVERYTHING)
        add_below(ranking, floor_of(ranking), count);
}

guint ranking_depth(const struct ranking *ranking)
{
    return ranking->depth;
}

struct ranking *ranking_new(struct board *board, guint first, guint depth, ranking_judge judge_of,
                            void *context)
{
    struct ranking *ranking = g_new(struct ranking, 1);

    *ranking = (struct ranking){ board,
                                 judge_of,
                                 context,
                                 first,
                                 board->listings->len,
                                 .pages = g_array_new(FALSE, FALSE, sizeof(struct page)) };
    g_array_set_clear_func(ranking->pages, clear_page);
    add_below(ranking, above_all, depth);
    return ranking;
}

void ranking_free(struct ranking *ranking)
{
    if (ranking)
        g_array_unref(ranking->pages);
    g_free(ranking);
}

/* Offering */

GArray *ranking_trail_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct step));
}

/* A way down the ranking, beside a trail. */
struct descent {
    const struct step *steps;
    guint count; /* of those that it has yet to pass */
};

/* Goes down to that merit. Listings as good were offered if their numbers are below the result. */
static inline guint descend(struct descent *descent, const struct merit *merit)
{
    while (descent->count > 0 && compare(&descent->steps[descent->count - 1].merit, merit) < 0)
        descent->count--;
    return descent->count > 0 ? descent->steps[descent->count - 1].end : 0;
}

static void add_step(GArray *trail, struct step step)
{
    guint count = trail->len;

    while (count > 0 &&
           compare(&g_array_index(trail, struct step, count - 1).merit, &step.merit) <= 0)
        count--;
    g_array_append_val(g_array_set_size(trail, count), step);
}

struct offer {
    const struct board *board;
    struct room need;
    ranking_taker take;
    void *context;
};

/* Returns the one that was taken, or NULL. */
static const struct merit *offer_page(const struct offer *offer, struct page *page,
                                      struct descent descent)
{
    for (guint i = 0; i < page->count;) {
        struct merit *merit = &page->merits[i++];

        if (!room_covers(merit->room, offer->need) || merit->listing < descend(&descent, merit))
            continue;
        if (!listing_at(offer->board, merit->listing)->machine)
            memmove(merit, merit + 1, (--page->count - --i) * sizeof *merit);
        else if (offer->take(merit, offer->context))
            return merit;
    }
    return NULL;
}

/* Of the pages from that one on, the first that the descent's present step does not cover. */
static guint next_unseen_page(const struct ranking *ranking, const struct descent *descent,
                              guint index)
{
    const struct step *step = descent->count > 0 ? &descent->steps[descent->count - 1] : NULL;
    guint edge;

    if (!step || page_at(ranking, index)->end > step->end)
        return index;
    edge = page_for(ranking, &step->merit);
    while (index < edge && page_at(ranking, index)->end <= step->end)
        index++;
    return index;
}

bool ranking_offer(struct ranking *ranking, GArray *trail, struct room need, ranking_taker take,
                   void *context)
{
    struct offer offer = { ranking->board, need, take, context };
    struct descent descent = { (const struct step *)trail->data, trail->len };
    const struct merit *taken = NULL;

    take_in_changes(ranking);
    for (guint i = 0; !taken && i < ranking->pages->len;) {
        struct page *page = page_at(ranking, i = next_unseen_page(ranking, &descent, i));
        struct descent at_top = descent;

        if (page->end > descend(&descent, &page->floor))
            taken = offer_page(&offer, page, at_top);
        if (page->count == 0 && i + 1 < ranking->pages->len)
            g_array_remove_index(ranking->pages, i);
        else
            i++;
    }
    add_step(trail, (struct step){ taken ? *taken : floor_of(ranking), ranking->end });
    return taken;
}
