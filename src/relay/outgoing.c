#include "relay/outgoing.h"

#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "relay/lines.h"
#include "wire/local_socket.h"

/* A daemon dials again as soon as it is hung up on. */
enum { HANG_UP_PAUSE_MS = 500 };

struct outgoing {
    struct relay *relay;
    GHashTable *troubles; /* by host */
};

struct call {
    struct outgoing *outgoing;
    int fd;
    GByteArray *unread;
    enum role caller;
    enum role server;
    char *host;
    struct stream *stream;
    struct task *hang_up;
    struct quota *quota;
};

void outgoing_note(struct outgoing *outgoing, const char *host, const char *trouble)
{
    if (g_strcmp0(g_hash_table_lookup(outgoing->troubles, host), trouble) == 0)
        return;
    if (trouble)
        xp_log("cannot reach the host %s: %s", host, trouble);
    else
        xp_log("reached the host %s again", host);
    g_hash_table_insert(outgoing->troubles, g_strdup(host), g_strdup(trouble));
}

struct destination outgoing_destination(const struct relay *relay, const char *name)
{
    const struct membership *own = relay_membership(relay);
    const struct host *host = members_by_name(relay->members, name);

    if (strcmp(name, HEAD_HOST) == 0)
        return (struct destination){ own->head_address, own->head_port, own->head_key };
    if (!host || !host->port)
        return (struct destination){ 0 };
    return (struct destination){ host->address, host->port, host->key };
}

static void call_free(void *context)
{
    struct call *call = context;

    if (call->fd >= 0)
        close(call->fd);
    g_byte_array_unref(call->unread);
    quota_leave(call->quota);
    g_free(call->host);
    task_free(call->hang_up);
    g_free(call);
}

static void on_failed(const char *why, void *context)
{
    struct call *call = context;
    struct xp_error err;

    xp_fail(&err, "%s", why ? why : "it hung up");
    outgoing_note(call->outgoing, call->host, err.text);
    if (call->caller == ROLE_CLIENT) {
        xp_wrap(&err, "cannot reach the pool's head, %s",
                relay_membership(call->outgoing->relay)->head_address);
        local_socket_refuse(call->fd, err.text);
        call->fd = -1;
    }
    task_after(call->hang_up, HANG_UP_PAUSE_MS);
}

static int on_answer(struct frame *in, void *context)
{
    struct call *call = context;

    if (in->type == MSG_REVOKED) {
        stream_drop(call->stream, "this host has been revoked");
        return 0;
    }
    if (in->type != MSG_DONE)
        return -1;
    outgoing_note(call->outgoing, call->host, NULL);
    line_keep_quota(
        lines_splice(call->outgoing->relay, call->stream, call->caller, call->fd, call->unread),
        g_steal_pointer(&call->quota));
    /* What such a caller had said is stale: it may have said more since, on a newer connection. */
    if (stream_peer_has_hung_up(call->fd))
        stream_drop(call->stream, "the caller has gone");
    call->fd = -1;
    call_free(call);
    return 0;
}

static void on_dialed(struct stream *stream, const char *why, void *context)
{
    static const struct stream_handler handler = { NULL, on_answer, on_failed };
    struct call *call = context;
    struct frame_buffer *out;

    if (!stream) {
        on_failed(why, call);
        return;
    }
    call->stream = stream;
    stream_hand_over(stream, &handler, call);
    out = stream_begin(stream, MSG_CALL);
    frame_put_int(out, call->caller);
    frame_put_int(out, call->server);
}

void outgoing_call(struct outgoing *outgoing, struct conn *conn, const struct identity *who)
{
    bool is_client = who->role == ROLE_CLIENT || who->role == ROLE_ADMINISTRATOR;
    struct relay *relay = outgoing->relay;
    struct call *call = g_new(struct call, 1);
    struct destination destination;

    *call = (struct call){
        .outgoing = outgoing,
        .quota = conn_take_quota(conn),
        .unread = g_byte_array_new(),
        .caller = is_client ? ROLE_CLIENT : who->role,
        .host = g_strdup(is_client ? HEAD_HOST : frame_get_string(who->rest)),
        .hang_up = task_new(relay->daemon.loop, call_free, call),
    };
    call->server = is_client ? ROLE_MATCHMAKER : frame_get_range(who->rest, ROLE_CLIENT, ROLE_LAST);
    call->fd = conn_take_socket(conn, who->rest, call->unread);
    destination = outgoing_destination(relay, call->host);
    if (call->fd < 0)
        call_free(call);
    else if (destination.address)
        dialer_dial(&relay->dialer, &destination, on_dialed, call);
    else
        on_failed("the pool has no such submit host", call);
}

struct outgoing *outgoing_new(struct relay *relay)
{
    struct outgoing *outgoing = g_new(struct outgoing, 1);

    *outgoing =
        (struct outgoing){ relay, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
    return outgoing;
}
