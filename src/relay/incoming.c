#include "relay/incoming.h"

#include <string.h>
#include <sys/socket.h>

#include "base/channel.h"
#include "base/clock.h"
#include "base/log.h"
#include "relay/followers.h"
#include "relay/lines.h"
#include "wire/local_socket.h"

enum { STRANGER_PATIENCE_MS = 10000, MOST_STRANGERS = 512 };

struct incoming {
    struct relay *relay;
    GQueue strangers; /* the oldest first */
};

struct stranger {
    struct incoming *incoming;
    struct stream *stream;
    char *address;
    bool is_answered;
    GList link;
};

static void forget(struct stranger *stranger)
{
    if (stranger->link.data)
        g_queue_unlink(&stranger->incoming->strangers, &stranger->link);
    g_free(stranger->address);
    g_free(stranger);
}

static void on_closed(const char *why, void *context)
{
    struct stranger *stranger = context;

    if (!stranger->is_answered)
        xp_log("dropped a connection from %s: %s", stranger->address, why ? why : "it hung up");
    forget(stranger);
}

static struct frame_buffer *answer(struct stranger *stranger, int type)
{
    stranger->is_answered = true;
    stream_finish(stranger->stream);
    return stream_begin(stranger->stream, type);
}

static int refuse(struct stranger *stranger, int type, const char *why)
{
    xp_log("refused a connection from %s: %s", stranger->address, why);
    frame_put_string(answer(stranger, type), why);
    return 0;
}

static int on_join(struct stranger *stranger, struct frame *in)
{
    struct relay *relay = stranger->incoming->relay;
    const char *reserved[] = { HEAD_HOST, config_string(relay->daemon.config, "MACHINE_NAME"),
                               relay->daemon.trust.domain, NULL };
    struct application application = { .secret = frame_get_string(in),
                                       .key = stream_key(stranger->stream),
                                       .reserved = reserved };
    const struct host *host;
    struct frame_buffer *out;
    struct xp_error err;

    application.name = frame_get_string(in);
    if (in->bad || !relay_is_head(relay))
        return -1;
    if (!(host = members_enrol(relay->members, &application, xp_wall_ms() / 1000, &err)))
        return refuse(stranger, MSG_ERROR, err.text);
    xp_log("%s has joined from %s, to %s, in the domain %s", host->name, stranger->address,
           host_roles_text(host->roles), host->domain);
    followers_tell(relay->followers, host);
    out = answer(stranger, MSG_DONE);
    frame_put_string(out, host->name);
    frame_put_int(out, host->roles);
    frame_put_string(out, host->domain);
    return 0;
}

static int on_follow(struct stranger *stranger, const struct host *host, struct frame *in)
{
    struct relay *relay = stranger->incoming->relay;
    const char *address = frame_get_string(in);
    int port = (int)frame_get_range(in, 0, UINT16_MAX);

    if (in->bad || !relay_is_head(relay) || strlen(address) > UINT8_MAX)
        return -1;
    followers_add(relay->followers, stranger->stream, host, *address ? address : stranger->address,
                  port);
    forget(stranger);
    return 0;
}

static int introduce(const struct relay *relay, const struct host *host, enum role caller,
                     enum role server)
{
    struct channel line = { .fd = local_socket_connect(relay->daemon.pool_dir, server,
                                                       SOCK_NONBLOCK, NULL) };

    if (line.fd < 0)
        return -1;
    frame_begin(&line.out, MSG_INTRODUCE);
    frame_put_int(&line.out, caller);
    frame_put_string(&line.out, host->name);
    frame_put_string(&line.out, host->domain);
    channel_flush(&line);
    frame_buffer_clear(&line.out);
    return line.fd;
}

static int on_call(struct stranger *stranger, const struct host *host, struct frame *in)
{
    struct relay *relay = stranger->incoming->relay;
    enum role caller = frame_get_range(in, ROLE_CLIENT, ROLE_LAST);
    enum role server = frame_get_range(in, ROLE_CLIENT, ROLE_LAST);
    struct xp_error err;
    int fd = -1;

    if (in->bad)
        return -1;
    if (!host_may_call(host->roles, caller, server) ||
        (server == ROLE_MATCHMAKER && !relay_is_head(relay)))
        xp_fail(&err, "%s may not call the %s as a %s", host->name, role_name(server),
                role_name(caller));
    else if ((fd = introduce(relay, host, caller, server)) < 0)
        xp_fail_errno(&err, "the %s is out of reach", role_name(server));
    if (fd < 0)
        return refuse(stranger, MSG_ERROR, err.text);
    stream_begin(stranger->stream, MSG_DONE);
    lines_splice(relay, stranger->stream, caller, fd, NULL);
    forget(stranger);
    return 0;
}

static int on_frame(struct frame *in, void *context)
{
    struct stranger *stranger = context;
    const struct host *host =
        members_by_key(stranger->incoming->relay->members, stream_key(stranger->stream));

    if (in->type == MSG_JOIN)
        return on_join(stranger, in);
    if (!host)
        return refuse(stranger, MSG_ERROR, "its key is not known in this pool");
    if (host->is_revoked)
        return refuse(stranger, MSG_REVOKED, "its key has been revoked");
    if (in->type == MSG_FOLLOW)
        return on_follow(stranger, host, in);
    return in->type == MSG_CALL ? on_call(stranger, host, in) : -1;
}

/* The oldest makes room, so that peers who only hold connections open cannot keep others out. */
void incoming_accept(struct incoming *incoming, int fd, const char *address)
{
    static const struct stream_handler handler = { NULL, on_frame, on_closed };
    const struct dialer *dialer = &incoming->relay->dialer;
    struct stranger *stranger = g_new(struct stranger, 1);

    *stranger = (struct stranger){
        .incoming = incoming,
        .stream = stream_new(dialer->loop, dialer->tls, fd, STREAM_ANSWERS, &handler, stranger),
        .address = g_strdup(address),
        .link.data = stranger,
    };
    stream_allow(stranger->stream, STRANGER_PATIENCE_MS);
    g_queue_push_tail_link(&incoming->strangers, &stranger->link);
    if (incoming->strangers.length > MOST_STRANGERS) {
        struct stranger *oldest = g_queue_pop_head_link(&incoming->strangers)->data;

        oldest->link.data = NULL;
        stream_drop(oldest->stream, "too many others are waiting");
    }
}

struct incoming *incoming_new(struct relay *relay)
{
    struct incoming *incoming = g_new0(struct incoming, 1);

    incoming->relay = relay;
    return incoming;
}
