/* routes.c - the part of timetable.h that takes one workflow's plans and events. */
#include "base/hash.h"
#include "workflow/timetable_internal.h"

/* Returns how many they are. */
static int number_routes(const struct timetable *timetable, const char *owner)
{
    int count = 0;

    for (const GList *each = timetable->routes.head; each; each = each->next) {
        struct route *route = each->data;

        if (route->owner == owner)
            route->place = count++;
    }
    return count;
}

struct route *route_open(struct timetable *timetable, int workflow, const char *owner, int nodes,
                         struct route *outer)
{
    struct route *route;

    if (number_routes(timetable, owner) >= TIMETABLE_MOST_ROUTES)
        return NULL;
    route = g_new(struct route, 1);
    *route = (struct route){
        timetable,
        workflow,
        owner,
        .stops = g_new0(struct stop, nodes),
        .size = nodes,
        .first_rounds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .shuns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .link.data = route,
    };
    for (int i = 0; i < nodes; i++)
        route->stops[i].route = route;
    g_queue_insert_before_link(&timetable->routes, outer ? &outer->link : NULL, &route->link);
    number_routes(timetable, owner);
    return route;
}

static bool is_sibling(const struct route *route, const struct route *other)
{
    return other != route && other->owner == route->owner;
}

/* Their gaps have changed. */
static void tell_later_routes(const struct route *route)
{
    for (const GList *each = route->link.next; each; each = each->next) {
        if (is_sibling(route, each->data))
            route_cue(each->data, CUE_ROUND, NULL);
    }
}

static void clear_stop(struct stop *stop, int64_t now_ms)
{
    track_leave(stop, now_ms);
    g_clear_pointer(&stop->host, g_ref_string_release);
    *stop = (struct stop){ stop->route, .stage = STOP_UNPLANNED };
}

void route_close(struct route *route)
{
    if (!route)
        return;
    tracks_cancel_bookings(route);
    for (int i = 0; i < route->size; i++)
        clear_stop(&route->stops[i], 0);
    tell_later_routes(route);
    g_queue_unlink(&route->timetable->routes, &route->link);
    g_hash_table_unref(route->first_rounds);
    g_hash_table_unref(route->shuns);
    g_free(route->stops);
    g_free(route);
}

/* Plans */

static bool is_released(const struct stop *stop)
{
    return stop->stage >= STOP_RELEASED;
}

static void unplan(struct route *route)
{
    tracks_cancel_bookings(route);
    for (int i = 0; i < route->size; i++) {
        if (route->stops[i].stage == STOP_ANYWHERE)
            clear_stop(&route->stops[i], 0);
    }
}

/* One that has found a host by itself is given a lane there. */
static void renew_booking(struct stop *stop, const struct booking *booking, const char *host)
{
    stop->finish_ms = MAX(booking->finish_ms, stop->start_ms);
    stop->is_late = false;
    if (!stop->track && booking->lane != NO_LANE && g_strcmp0(host, stop->host) == 0)
        track_adopt(stop, booking->lane);
    if (stop->track)
        track_stir(stop->track);
}

static void take_booking(struct stop *stop, const struct itinerary *plan, int place)
{
    const struct booking *booking = itinerary_booking(plan, place);

    if (is_released(stop) && stop->stage != STOP_ENDED && booking->stage != BOOKING_WAITS)
        renew_booking(stop, booking, itinerary_host_of(plan, booking));
    if (stop->stage != STOP_UNPLANNED || booking->stage != BOOKING_WAITS)
        return;
    stop->place = place;
    stop->ends_round = booking->ends_round;
    stop->start_ms = booking->start_ms;
    stop->finish_ms = booking->finish_ms;
    stop->promised_ms = booking->promised_ms;
    if (booking->lane != NO_LANE)
        track_book(stop, itinerary_host_of(plan, booking), booking->lane);
    if (stop->leg && stop->is_ready)
        track_note_ready(stop);
}

static void free_the_unplanned(struct route *route)
{
    for (struct stop *stop = route->stops; stop < route->stops + route->size; stop++) {
        if (stop->stage != STOP_UNPLANNED)
            continue;
        stop->stage = stop->is_ready ? STOP_RELEASED : STOP_ANYWHERE;
        if (stop->is_ready)
            route_cue(route, CUE_GO, stop);
    }
}

void route_follow(struct route *route, const struct itinerary *plan)
{
    unplan(route);
    route->is_abandoned = false;
    g_hash_table_remove_all(route->first_rounds);
    for (guint i = 0; i < plan->hosts->len; i++) {
        const struct itinerary_host *host = &g_array_index(plan->hosts, struct itinerary_host, i);

        g_hash_table_insert(route->first_rounds, g_strdup(host->name),
                            GINT_TO_POINTER(host->first_round));
    }
    for (guint i = 0; i < plan->bookings->len; i++) {
        int node = itinerary_booking(plan, i)->node;

        if (node < route->size)
            take_booking(&route->stops[node], plan, (int)i);
    }
    free_the_unplanned(route);
    tell_later_routes(route);
}

void route_abandon(struct route *route)
{
    unplan(route);
    route->is_abandoned = true;
    free_the_unplanned(route);
}

void route_shelve(struct route *route)
{
    unplan(route);
    tell_later_routes(route);
}

/* Hosts that offer slots and give none */

struct shun {
    int64_t span_ms;
    int64_t until_ms;
};

void route_shun(struct route *route, const char *host, int64_t now_ms)
{
    struct shun *shun = g_hash_table_lookup(route->shuns, host);

    if (!shun && g_hash_table_size(route->shuns) < ITINERARY_MOST_PLANNED_HOSTS)
        g_hash_table_insert(route->shuns, g_strdup(host), shun = g_new0(struct shun, 1));
    if (!shun || now_ms < shun->until_ms)
        return;
    shun->span_ms = CLAMP(2 * shun->span_ms, TIMETABLE_FIRST_SHUN_MS, TIMETABLE_LONGEST_SHUN_MS);
    shun->until_ms = now_ms + shun->span_ms;
}

static void list_shunned(const struct route *route, int64_t now_ms, GPtrArray *hosts)
{
    GHashTableIter iter;
    void *host, *shun;

    g_hash_table_iter_init(&iter, route->shuns);
    while (g_hash_table_iter_next(&iter, &host, &shun)) {
        if (now_ms < ((struct shun *)shun)->until_ms)
            g_ptr_array_add(hosts, g_strdup(host));
    }
}

/* Describing */

static enum booking_stage stage_of(const struct stop *stop)
{
    if (stop->stage == STOP_ENDED)
        return BOOKING_ENDED;
    if (stop->stage >= STOP_SENT)
        return BOOKING_RUNS;
    return is_released(stop) ? BOOKING_RELEASED : BOOKING_WAITS;
}

static int host_index(struct itinerary *itinerary, GHashTable *numbers, const char *host,
                      int first_round)
{
    if (!host)
        return ANY_HOST;
    if (!g_hash_table_contains(numbers, host))
        g_hash_table_insert(numbers, (char *)host,
                            GINT_TO_POINTER(itinerary_add_host(itinerary, host, first_round)));
    return GPOINTER_TO_INT(g_hash_table_lookup(numbers, host));
}

static struct booking booking_of(const struct stop *stop, int64_t now_ms)
{
    const struct track *track = stop->leg ? stop->leg->track : stop->track;

    return (struct booking){
        .node = (int)(stop - stop->route->stops),
        .lane = track ? track->lane : NO_LANE,
        .stage = stage_of(stop),
        .ends_round = stop->ends_round,
        .start_ms = stop->start_ms,
        .finish_ms = MAX(stop->finish_ms, stop->start_ms),
        .promised_ms = stop->promised_ms,
        .run_ms = stop->stage == STOP_RUNS ? now_ms - stop->since_ms : stop->run_ms,
    };
}

void route_describe(const struct route *route, int64_t now_ms, struct itinerary *itinerary)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(xp_hash_text, g_str_equal);
    GHashTableIter iter;
    void *host, *first_round;

    g_hash_table_iter_init(&iter, route->first_rounds);
    while (g_hash_table_iter_next(&iter, &host, &first_round))
        host_index(itinerary, numbers, host, GPOINTER_TO_INT(first_round));
    for (const struct stop *stop = route->stops; stop < route->stops + route->size; stop++) {
        struct booking booking = booking_of(stop, now_ms);

        booking.host = host_index(itinerary, numbers, stop->host, 0);
        if (stop->stage >= STOP_BOOKED)
            g_array_append_val(itinerary->bookings, booking);
    }
    for (const GList *each = route->timetable->routes.head; each; each = each->next) {
        if (each->data == route)
            itinerary->earlier_others = (int)itinerary->others->len;
        if (is_sibling(route, each->data))
            g_array_append_val(itinerary->others, ((struct route *)each->data)->workflow);
    }
    list_shunned(route, now_ms, itinerary->shunned);
}

/* Events */

bool route_holds_back(struct route *route, int node, int64_t now_ms)
{
    struct stop *stop = &route->stops[node];

    if (stop->stage == STOP_ANYWHERE || (stop->stage == STOP_UNPLANNED && route->is_abandoned))
        stop->stage = STOP_RELEASED;
    if (is_released(stop))
        return false;
    if (!stop->is_ready) {
        stop->is_ready = true;
        stop->since_ms = now_ms;
        if (stop->leg)
            track_note_ready(stop);
    }
    return true;
}

const char *route_host_for(const struct route *route, int node, int64_t *promised_ms)
{
    const struct stop *stop = &route->stops[node];

    if (promised_ms)
        *promised_ms = stop->promised_ms;
    return stop->stage == STOP_RELEASED || stop->stage == STOP_QUEUED ? stop->host : NULL;
}

void route_note_queued(struct route *route, int node, int64_t now_ms)
{
    struct stop *stop = &route->stops[node];

    if (stop->stage > STOP_RELEASED)
        return;
    if (!stop->track) {
        track_leave(stop, now_ms);
        stop->start_ms = stop->finish_ms = now_ms;
    }
    stop->stage = STOP_QUEUED;
    stop->since_ms = now_ms;
}

void route_note_sent(struct route *route, int node, const char *host, int64_t now_ms)
{
    struct stop *stop = &route->stops[node];

    if (g_hash_table_remove(route->shuns, host))
        route_cue(route, CUE_ROUND, NULL);
    if (stop->stage != STOP_QUEUED)
        return;
    if (stop->track && g_str_equal(stop->host, host)) {
        track_stir(stop->track);
    } else {
        track_leave(stop, now_ms);
        stop->host = g_ref_string_new(host);
        stop->promised_ms = 0;
        stop->start_ms = stop->finish_ms = now_ms;
    }
    stop->stage = STOP_SENT;
}

void route_note_start(struct route *route, int node, int64_t now_ms)
{
    struct stop *stop = &route->stops[node];

    if (stop->stage != STOP_SENT)
        return;
    stop->stage = STOP_RUNS;
    stop->since_ms = now_ms;
}

/* Its lane may then run out of nodes long before the round's last one has ended. */
static bool is_early(const struct stop *stop, int64_t now_ms)
{
    return stop->finish_ms - now_ms > now_ms - stop->start_ms + SLACK_MS;
}

void route_note_end(struct route *route, int node, int64_t run_ms, int64_t now_ms)
{
    struct stop *stop = &route->stops[node];

    if (stop->stage == STOP_ENDED)
        return;
    if (stop->ends_round || !stop->track || run_ms == 0 || is_early(stop, now_ms))
        route_cue(route, CUE_ROUND, NULL);
    track_leave(stop, now_ms);
    stop->stage = STOP_ENDED;
    stop->start_ms = MIN(stop->start_ms, now_ms);
    stop->finish_ms = now_ms;
    stop->run_ms = run_ms;
}

void route_note_reset(struct route *route, int node, int64_t now_ms)
{
    clear_stop(&route->stops[node], now_ms);
    route_cue(route, CUE_ROUND, NULL);
}
