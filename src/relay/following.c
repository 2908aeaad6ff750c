#include "relay/following.h"

#include <string.h>

#include "relay/lines.h"
#include "relay/listener.h"
#include "relay/outgoing.h"

enum { SHORTEST_PAUSE_MS = 100, LONGEST_PAUSE_MS = 2000 };

struct following {
    struct relay *relay;
    struct task *dial;
    struct stream *stream;
    GPtrArray *hosts; /* of the roster that is arriving */
    int64_t pause_ms;
    bool owes_ready;
};

static void say_ready(struct following *following)
{
    if (following->owes_ready)
        daemon_ready(&following->relay->daemon);
    following->owes_ready = false;
}

/* A host that reached the head by loopback is on the head's computer, whatever that is to us. */
static const char *seen_from_here(const struct relay *relay, const struct host *host)
{
    const char *head = relay_membership(relay)->head_address;
    bool is_loopback = g_str_has_prefix(host->address, "127.") || strcmp(host->address, "::1") == 0;

    return is_loopback && !g_str_has_prefix(head, "127.") ? head : host->address;
}

static int take_host(struct following *following, struct frame *in)
{
    struct host host = { .name = (char *)frame_get_string(in) };

    host.key = (char *)frame_get_string(in);
    host.roles = frame_get_range(in, 0, UINT16_MAX);
    host.domain = (char *)frame_get_string(in);
    host.address = (char *)frame_get_string(in);
    host.port = (int)frame_get_range(in, 0, UINT16_MAX);
    if (in->bad)
        return -1;
    host.address = (char *)seen_from_here(following->relay, &host);
    g_ptr_array_add(following->hosts, host_copy(&host));
    return 0;
}

static int take_roster(struct following *following)
{
    struct relay *relay = following->relay;

    members_replace(relay->members, following->hosts);
    following->hosts = g_ptr_array_new_with_free_func(host_free);
    lines_cut_strangers(relay);
    outgoing_note(relay->outgoing, HEAD_HOST, NULL);
    stream_allow(following->stream, 0);
    following->pause_ms = 0;
    say_ready(following);
    return 0;
}

static int on_frame(struct frame *in, void *context)
{
    if (in->type == MSG_REVOKED)
        daemon_stop_host(&(struct xp_error){
            "this host has been revoked; join with a new token, or run 'xpool leave'" });
    if (in->type == MSG_HOST)
        return take_host(context, in);
    return in->type == MSG_ROSTER_END ? take_roster(context) : -1;
}

static void on_lost(const char *why, void *context)
{
    struct following *following = context;

    following->stream = NULL;
    g_ptr_array_set_size(following->hosts, 0);
    outgoing_note(following->relay->outgoing, HEAD_HOST, why ? why : "it hung up");
    following->pause_ms = CLAMP(2 * following->pause_ms, SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS);
    task_after(following->dial, following->pause_ms);
    say_ready(following);
}

static void on_dialed(struct stream *stream, const char *why, void *context)
{
    static const struct stream_handler handler = { NULL, on_frame, on_lost };
    struct following *following = context;
    const struct listener *listener = following->relay->listener;
    struct frame_buffer *out;

    if (!stream) {
        on_lost(why, following);
        return;
    }
    following->stream = stream;
    stream_hand_over(stream, &handler, following);
    out = stream_begin(stream, MSG_FOLLOW);
    frame_put_string(out, listener_address(listener));
    frame_put_int(out, listener_port(listener));
}

static void dial(void *context)
{
    struct relay *relay = ((struct following *)context)->relay;
    struct destination head = outgoing_destination(relay, HEAD_HOST);

    dialer_dial(&relay->dialer, &head, on_dialed, context);
}

void following_renew(struct following *following)
{
    if (following->stream)
        stream_drop(following->stream, "this host listens elsewhere now");
}

struct following *following_start(struct relay *relay)
{
    struct following *following = g_new(struct following, 1);

    *following = (struct following){
        .relay = relay,
        .dial = task_new(relay->daemon.loop, dial, following),
        .hosts = g_ptr_array_new_with_free_func(host_free),
        .owes_ready = true,
    };
    task_after(following->dial, 0);
    return following;
}
