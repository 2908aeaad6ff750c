#include "workflow/itinerary.h"

#include <stdlib.h>
#include <string.h>

#include "client/line.h"

static void clear_host(void *host)
{
    g_free(((struct itinerary_host *)host)->name);
}

struct itinerary *itinerary_new(int workflow)
{
    struct itinerary *itinerary = g_new(struct itinerary, 1);

    *itinerary = (struct itinerary){
        .workflow = workflow,
        .hosts = g_array_new(FALSE, FALSE, sizeof(struct itinerary_host)),
        .bookings = g_array_new(FALSE, FALSE, sizeof(struct booking)),
        .others = g_array_new(FALSE, FALSE, sizeof(int)),
        .shunned = g_ptr_array_new_with_free_func(g_free),
    };
    g_array_set_clear_func(itinerary->hosts, clear_host);
    return itinerary;
}

void itinerary_free(struct itinerary *itinerary)
{
    if (!itinerary)
        return;
    g_free(itinerary->news);
    g_free(itinerary->warning);
    g_array_unref(itinerary->hosts);
    g_array_unref(itinerary->bookings);
    g_array_unref(itinerary->others);
    g_ptr_array_unref(itinerary->shunned);
    g_free(itinerary);
}

int itinerary_add_host(struct itinerary *itinerary, const char *name, int first_round)
{
    g_array_append_vals(itinerary->hosts, &(struct itinerary_host){ g_strdup(name), first_round },
                        1);
    return (int)itinerary->hosts->len - 1;
}

const char *itinerary_host_of(const struct itinerary *itinerary, const struct booking *booking)
{
    if (booking->host == ANY_HOST)
        return NULL;
    return g_array_index(itinerary->hosts, struct itinerary_host, booking->host).name;
}

/* Frames */

static void put_booking(struct frame_buffer *out, const struct booking *booking)
{
    frame_put_int(out, booking->node);
    frame_put_int(out, booking->host);
    frame_put_int(out, booking->lane);
    frame_put_int(out, booking->stage);
    frame_put_int(out, booking->ends_round);
    frame_put_int(out, booking->start_ms);
    frame_put_int(out, booking->finish_ms);
    frame_put_int(out, booking->promised_ms);
    frame_put_int(out, booking->run_ms);
}

void itinerary_put(struct frame_buffer *out, const struct itinerary *itinerary)
{
    frame_put_int(out, itinerary->workflow);
    frame_put_int(out, itinerary->round);
    frame_put_int(out, itinerary->end_ms);
    frame_put_string(out, itinerary->news);
    frame_put_string(out, itinerary->warning);
    frame_put_int(out, itinerary->hosts->len);
    for (guint i = 0; i < itinerary->hosts->len; i++) {
        const struct itinerary_host *host =
            &g_array_index(itinerary->hosts, struct itinerary_host, i);

        frame_put_string(out, host->name);
        frame_put_int(out, host->first_round);
    }
    frame_put_int(out, itinerary->bookings->len);
    for (guint i = 0; i < itinerary->bookings->len; i++)
        put_booking(out, itinerary_booking(itinerary, i));
    frame_put_int(out, itinerary->others->len);
    for (guint i = 0; i < itinerary->others->len; i++)
        frame_put_int(out, g_array_index(itinerary->others, int, i));
    frame_put_int(out, itinerary->earlier_others);
    frame_put_int(out, itinerary->shunned->len);
    for (guint i = 0; i < itinerary->shunned->len; i++)
        frame_put_string(out, itinerary->shunned->pdata[i]);
}

static int get_count(struct frame *in)
{
    return (int)frame_get_range(in, 0, ITINERARY_MOST_NODES);
}

static void get_host(struct frame *in, struct itinerary *itinerary)
{
    enum { LONGEST_NAME = 255 };
    const char *name = frame_get_string(in);

    in->bad |= strlen(name) > LONGEST_NAME;
    itinerary_add_host(itinerary, name, get_count(in));
}

static void get_booking(struct frame *in, struct itinerary *itinerary)
{
    struct booking booking = { .node = (int)frame_get_range(in, 0, ITINERARY_MOST_NODES - 1) };

    booking.host = (int)frame_get_range(in, ANY_HOST, (int64_t)itinerary->hosts->len - 1);
    booking.lane = (int)frame_get_range(in, NO_LANE,
                                        booking.host == ANY_HOST ? NO_LANE : ITINERARY_MOST_LANES);
    booking.stage = frame_get_range(in, BOOKING_WAITS, BOOKING_ENDED);
    booking.ends_round = frame_get_int(in);
    booking.start_ms = frame_get_range(in, 0, ITINERARY_LATEST_MS);
    booking.finish_ms = frame_get_range(in, booking.start_ms, 2 * ITINERARY_LATEST_MS);
    booking.promised_ms = frame_get_range(in, 0, ITINERARY_LATEST_MS);
    booking.run_ms = frame_get_range(in, 0, INT64_MAX);
    g_array_append_val(itinerary->bookings, booking);
}

struct itinerary *itinerary_get(struct frame *in)
{
    struct itinerary *itinerary = itinerary_new((int)frame_get_range(in, 0, INT32_MAX));

    itinerary->round = (int)frame_get_range(in, 0, INT32_MAX);
    itinerary->end_ms = frame_get_range(in, 0, ITINERARY_LATEST_MS);
    itinerary->news = g_strndup(frame_get_string(in), ITINERARY_LONGEST_TEXT);
    itinerary->warning = g_strndup(frame_get_string(in), ITINERARY_LONGEST_TEXT);
    for (int left = get_count(in); left > 0 && !in->bad; left--)
        get_host(in, itinerary);
    for (int left = get_count(in); left > 0 && !in->bad; left--)
        get_booking(in, itinerary);
    for (int left = get_count(in); left > 0 && !in->bad; left--)
        g_array_append_vals(itinerary->others, &(int){ (int)frame_get_range(in, 1, INT32_MAX) }, 1);
    if (in->at < in->end)
        itinerary->earlier_others = get_count(in);
    for (int left = in->at < in->end ? get_count(in) : 0; left > 0 && !in->bad; left--)
        g_ptr_array_add(itinerary->shunned, g_strdup(frame_get_string(in)));
    return itinerary;
}

/* Asking the schedd */

static int ask(struct client *client, struct frame_buffer *request, struct answer *answer,
               struct xp_error *err)
{
    enum line_result result = line_ask(client, ROLE_SCHEDD, request, answer, err);

    if (result == LINE_DOWN)
        return line_fail_down(client, err);
    return result == LINE_OK ? 0 : -1;
}

struct itinerary *itinerary_fetch(struct client *client, int workflow, struct xp_error *err)
{
    struct frame_buffer request = { 0 };
    struct answer answer = { 0 };
    struct itinerary *itinerary = NULL;

    frame_begin(&request, MSG_GET_PLAN);
    frame_put_int(&request, workflow);
    if (ask(client, &request, &answer, err) == 0) {
        struct frame in = answer_next(&answer);

        itinerary = itinerary_get(&in);
        if (in.bad) {
            itinerary_free(g_steal_pointer(&itinerary));
            line_fail_garbled(ROLE_SCHEDD, err);
        }
    }
    free(answer.bytes);
    return itinerary;
}

int itinerary_send(struct client *client, const struct itinerary *itinerary, struct xp_error *err)
{
    struct frame_buffer request = { 0 };
    struct answer answer = { 0 };
    int rc;

    frame_begin(&request, MSG_SET_PLAN);
    itinerary_put(&request, itinerary);
    rc = ask(client, &request, &answer, err);
    free(answer.bytes);
    return rc;
}
