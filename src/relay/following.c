#include "relay/following.h"

#include "relay/listener.h"
#include "relay/outgoing.h"
#include "relay/roster.h"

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

static void note_roster(struct following *following)
{
    outgoing_note(following->relay->outgoing, HEAD_HOST, NULL);
    stream_allow(following->stream, 0);
    following->pause_ms = 0;
    say_ready(following);
}

static int on_frame(struct frame *in, void *context)
{
    struct following *following = context;

    if (in->type == MSG_REVOKED)
        daemon_stop_host(&(struct xp_error){
            "this host has been revoked; join with a new token, or run 'xpool leave'" });
    if (in->type == MSG_ROSTER_END)
        note_roster(following);
    return roster_take(following->relay, following->hosts, in);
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
    frame_put_int(out, true);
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
