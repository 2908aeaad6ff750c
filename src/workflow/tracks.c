/* tracks.c - the part of timetable.h that decides whose turn it is on each lane. */
#include <string.h>

#include "base/hash.h"
#include "base/order.h"
#include "workflow/timetable_internal.h"

void route_cue(const struct route *route, enum cue_kind kind, const struct stop *stop)
{
    struct cue cue = { kind, route->workflow, stop ? (int)(stop - route->stops) : 0 };

    g_queue_push_tail(&route->timetable->cues, g_memdup2(&cue, sizeof cue));
}

/* Tracks */

static guint track_hash(const void *data)
{
    const struct track *track = data;

    return (xp_hash_text(track->host) + xp_hash_text(track->owner)) * 31 + track->lane;
}

static gboolean track_equal(const void *one, const void *other)
{
    const struct track *a = one, *b = other;

    return a->owner == b->owner && a->lane == b->lane && g_str_equal(a->host, b->host);
}

static void track_free(void *track)
{
    g_ref_string_release(((struct track *)track)->host);
    g_free(track);
}

static struct track *track_of(const struct route *route, const char *host, int lane)
{
    struct track wanted = { route->owner, (char *)host, lane, .timetable = route->timetable };
    struct track *track = g_hash_table_lookup(route->timetable->tracks, &wanted);

    if (!track) {
        wanted.host = g_ref_string_new(host);
        track = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(route->timetable->tracks, track);
    }
    return track;
}

static int compare_reviews(const void *a, const void *b, void *context XP_UNUSED)
{
    return XP_ORDER(((const struct track *)a)->review_ms, ((const struct track *)b)->review_ms);
}

static void review_by(struct track *track, int64_t at_ms)
{
    if (track->review && track->review_ms <= at_ms)
        return;
    g_clear_pointer(&track->review, g_sequence_remove);
    track->review_ms = at_ms;
    track->review =
        g_sequence_insert_sorted(track->timetable->agenda, track, compare_reviews, NULL);
}

void track_stir(struct track *track)
{
    review_by(track, 0);
}

/* Legs */

static int compare_legs(const void *a, const void *b)
{
    return XP_ORDER(((const struct leg *)a)->route->place, ((const struct leg *)b)->route->place);
}

static struct leg *leg_of(struct route *route, struct track *track)
{
    struct leg *leg;

    for (GList *each = track->legs; each; each = each->next) {
        if (((struct leg *)each->data)->route == route)
            return each->data;
    }
    leg = g_new(struct leg, 1);
    *leg = (struct leg){ route, track, .ready = g_sequence_new(NULL) };
    track->legs = g_list_insert_sorted(track->legs, leg, compare_legs);
    g_queue_push_tail(&route->legs, leg);
    return leg;
}

void track_book(struct stop *stop, const char *host, int lane)
{
    stop->stage = STOP_BOOKED;
    stop->leg = leg_of(stop->route, track_of(stop->route, host, lane));
    stop->host = g_ref_string_acquire(stop->leg->track->host);
    stop->link.data = stop;
    g_queue_push_tail_link(&stop->leg->stops, &stop->link);
    stop->leg->awaited = stop->leg->stops.head;
}

void track_adopt(struct stop *stop, int lane)
{
    struct track *track = track_of(stop->route, stop->host, lane);

    if (!track->user) {
        track->user = stop;
        stop->track = track;
    }
}

static int compare_places(const void *a, const void *b, void *context XP_UNUSED)
{
    return XP_ORDER(((const struct stop *)a)->place, ((const struct stop *)b)->place);
}

void track_note_ready(struct stop *stop)
{
    stop->entry = g_sequence_insert_sorted(stop->leg->ready, stop, compare_places, NULL);
    track_stir(stop->leg->track);
}

static void unbook(struct stop *stop)
{
    struct leg *leg = g_steal_pointer(&stop->leg);

    if (leg->awaited == &stop->link)
        leg->awaited = stop->link.next;
    g_queue_unlink(&leg->stops, &stop->link);
    g_clear_pointer(&stop->entry, g_sequence_remove);
    track_stir(leg->track);
}

void track_leave(struct stop *stop, int64_t now_ms)
{
    if (stop->leg)
        unbook(stop);
    if (stop->track) {
        stop->track->user = NULL;
        stop->track->idle_since_ms = now_ms;
        track_stir(g_steal_pointer(&stop->track));
    }
    if (stop->stage < STOP_SENT)
        g_clear_pointer(&stop->host, g_ref_string_release);
}

static void empty_leg(struct leg *leg)
{
    for (struct stop *stop; (stop = g_queue_peek_head(&leg->stops));) {
        track_leave(stop, 0);
        stop->stage = STOP_UNPLANNED;
    }
}

void tracks_cancel_bookings(struct route *route)
{
    for (struct leg *leg; (leg = g_queue_pop_head(&route->legs));) {
        empty_leg(leg);
        leg->track->legs = g_list_remove(leg->track->legs, leg);
        track_stir(leg->track);
        g_sequence_free(leg->ready);
        g_free(leg);
    }
}

/* For a lane that seems to be there no more. */
static void close_track(const struct track *track)
{
    if (track->user)
        route_cue(track->user->route, CUE_ROUND, NULL);
    for (const GList *each = track->legs; each; each = each->next) {
        empty_leg(each->data);
        route_cue(((struct leg *)each->data)->route, CUE_ROUND, NULL);
    }
}

/* A lane that is in use */

static int64_t length_ms(const struct stop *stop)
{
    return stop->finish_ms - stop->start_ms;
}

static bool has_come(struct track *track, int64_t at_ms, int64_t now_ms)
{
    if (now_ms < at_ms)
        review_by(track, at_ms);
    return now_ms >= at_ms;
}

static gboolean is_used_on(void *data, void *value XP_UNUSED, void *host)
{
    const struct track *track = data;

    return track->user && track->user->stage >= STOP_SENT && g_str_equal(track->host, host);
}

/* One that is not even queued is kept back by a throttle, and the lane is not at fault. Nor is the
 * host, if it runs other nodes. */
static void give_up_on(struct stop *stop, int64_t now_ms)
{
    if (stop->stage == STOP_QUEUED) {
        if (!g_hash_table_find(stop->route->timetable->tracks, is_used_on, stop->host))
            route_shun(stop->route, stop->host, now_ms);
        route_cue(stop->route, CUE_UNSTEER, stop);
        close_track(stop->track);
    }
    track_leave(stop, now_ms);
}

static void watch_user(struct track *track, int64_t now_ms)
{
    struct stop *stop = track->user;

    if (stop->stage < STOP_SENT) {
        if (has_come(track, stop->since_ms + TIMETABLE_PATIENCE_MS, now_ms))
            give_up_on(stop, now_ms);
    } else if (!stop->is_late &&
               has_come(track, stop->finish_ms + length_ms(stop) / 4 + SLACK_MS, now_ms)) {
        stop->is_late = true;
        route_cue(stop->route, CUE_ROUND, NULL);
    }
}

/* A lane that is idle */

static bool would_delay(const struct stop *stop, const struct leg *leg, int64_t now_ms)
{
    const struct stop *awaited = leg->awaited ? leg->awaited->data : NULL;

    return awaited && (leg != stop->leg || awaited->place < stop->place) &&
           (double)(awaited->start_ms - now_ms) < (double)length_ms(stop) * (1 + TIMETABLE_MARGIN);
}

/* What is so late may never come, and then keeps nothing else waiting. */
static bool may_go(const struct stop *stop, int64_t now_ms)
{
    struct track *track = stop->leg->track;
    int64_t patient_ms = MAX(track->idle_since_ms, stop->since_ms) + 2 * length_ms(stop) + SLACK_MS;

    for (const GList *each = track->legs; each; each = each->next) {
        struct leg *leg = each->data;

        while (would_delay(stop, leg, now_ms)) {
            struct stop *awaited = leg->awaited->data;

            if (!awaited->was_missed && !has_come(track, patient_ms, now_ms))
                return false;
            awaited->was_missed = true;
            leg->awaited = leg->awaited->next;
        }
        if (leg == stop->leg)
            break;
    }
    return true;
}

static void release(struct stop *stop, struct track *track, int64_t now_ms)
{
    unbook(stop);
    stop->stage = STOP_RELEASED;
    stop->finish_ms = now_ms + length_ms(stop);
    stop->start_ms = stop->since_ms = now_ms;
    stop->track = track;
    track->user = stop;
    route_cue(stop->route, CUE_GO, stop);
}

static void find_user(struct track *track, int64_t now_ms)
{
    for (const GList *each = track->legs; each && !track->user; each = each->next) {
        GSequenceIter *first = g_sequence_get_begin_iter(((struct leg *)each->data)->ready);

        if (!g_sequence_iter_is_end(first) && may_go(g_sequence_get(first), now_ms))
            release(g_sequence_get(first), track, now_ms);
    }
}

/* The whole */

static void review(struct track *track, int64_t now_ms)
{
    g_clear_pointer(&track->review, g_sequence_remove);
    if (track->user)
        watch_user(track, now_ms);
    else if (track->legs)
        find_user(track, now_ms);
    else
        g_hash_table_remove(track->timetable->tracks, track);
}

static struct track *first_on_agenda(const struct timetable *timetable)
{
    GSequenceIter *first = g_sequence_get_begin_iter(timetable->agenda);

    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

int64_t timetable_due_ms(const struct timetable *timetable)
{
    const struct track *first = first_on_agenda(timetable);

    if (timetable->cues.length > 0)
        return 0;
    return first ? first->review_ms : INT64_MAX;
}

bool timetable_next(struct timetable *timetable, int64_t now_ms, struct cue *cue)
{
    g_autofree struct cue *first = NULL;

    while (timetable->cues.length == 0 && timetable_due_ms(timetable) <= now_ms)
        review(first_on_agenda(timetable), now_ms);
    if (!(first = g_queue_pop_head(&timetable->cues)))
        return false;
    *cue = *first;
    return true;
}

static int compare_tracks(const void *one, const void *other)
{
    const struct track *a = one, *b = other;

    return a->owner == b->owner ? XP_ORDER(a->lane, b->lane) : strcmp(a->owner, b->owner);
}

/* The table's own order differs from run to run, and that of the cues must not. */
void timetable_lose_host(struct timetable *timetable, const char *host)
{
    g_autoptr(GList) tracks = NULL;

    if (g_hash_table_find(timetable->tracks, is_used_on, (char *)host))
        tracks = g_list_sort(g_hash_table_get_keys(timetable->tracks), compare_tracks);
    for (const GList *each = tracks; each; each = each->next) {
        if (g_str_equal(((struct track *)each->data)->host, host))
            close_track(each->data);
    }
}

struct timetable *timetable_new(void)
{
    struct timetable *timetable = g_new0(struct timetable, 1);

    timetable->tracks = g_hash_table_new_full(track_hash, track_equal, track_free, NULL);
    timetable->agenda = g_sequence_new(NULL);
    return timetable;
}

void timetable_free(struct timetable *timetable)
{
    g_queue_clear_full(&timetable->cues, g_free);
    g_sequence_free(timetable->agenda);
    g_hash_table_unref(timetable->tracks);
    g_free(timetable);
}
