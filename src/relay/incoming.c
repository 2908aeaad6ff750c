#include "relay/incoming.h"

#include <netdb.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/clock.h"
#include "base/log.h"
#include "relay/followers.h"
#include "relay/lines.h"
#include "relay/roster.h"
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
    roster_announce(relay, host);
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
    bool takes_changes = in->at < in->end && frame_get_int(in);

    if (in->bad || !relay_is_head(relay) || strlen(address) > UINT8_MAX)
        return -1;
    followers_add(relay->followers, stranger->stream, host, *address ? address : stranger->address,
                  port, takes_changes);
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

/* Only a member's connection becomes a line: any other still counts against the strangers' limit.
 */
static int pass_to_relay(struct stranger *stranger, const struct host *host, const struct frame *in)
{
    struct relay *carrier = stranger->incoming->relay;
    struct channel line = { .fd = local_socket_connect(carrier->daemon.pool_dir, ROLE_RELAY,
                                                       SOCK_NONBLOCK, NULL) };

    if (line.fd < 0) {
        stream_drop(stranger->stream, "the relay is out of reach");
        return 0;
    }
    frame_begin(&line.out, MSG_HELLO);
    local_socket_put_hello(&line.out, ROLE_RELAY);
    frame_put_string(&line.out, stream_key(stranger->stream));
    frame_put_string(&line.out, stranger->address);
    frame_begin(&line.out, in->type);
    frame_put_rest(&line.out, in);
    channel_flush(&line);
    frame_buffer_clear(&line.out);
    if (host && !host->is_revoked) {
        lines_splice(carrier, stranger->stream, ROLE_RELAY, line.fd, NULL);
        forget(stranger);
    } else {
        stranger->is_answered = true;
        stream_splice(stranger->stream, line.fd, NULL);
    }
    return 0;
}

static int on_frame(struct frame *in, void *context)
{
    struct stranger *stranger = context;
    const struct host *host =
        members_by_key(stranger->incoming->relay->members, stream_key(stranger->stream));

    if (stranger->incoming->relay->is_carrier && (in->type != MSG_CALL || !host))
        return pass_to_relay(stranger, host, in);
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

static const struct stream_handler handler = { NULL, on_frame, on_closed };

static struct stranger *stranger_new(struct incoming *incoming, const char *address)
{
    struct stranger *stranger = g_new(struct stranger, 1);

    *stranger = (struct stranger){ incoming, .address = g_strdup(address) };
    return stranger;
}

static struct stranger *stranger_at(struct incoming *incoming, int fd)
{
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    char address[NI_MAXHOST] = "an unknown address";

    if (getpeername(fd, (struct sockaddr *)&peer, &size) == 0)
        getnameinfo((struct sockaddr *)&peer, size, address, sizeof address, NULL, 0,
                    NI_NUMERICHOST);
    return stranger_new(incoming,
                        address + (g_str_has_prefix(address, "::ffff:") ? strlen("::ffff:") : 0));
}

/* The oldest makes room, so that peers who only hold connections open cannot keep others out. */
static void line_up(struct incoming *incoming, struct stranger *stranger)
{
    stream_allow(stranger->stream, STRANGER_PATIENCE_MS);
    stranger->link.data = stranger;
    g_queue_push_tail_link(&incoming->strangers, &stranger->link);
    if (incoming->strangers.length > MOST_STRANGERS) {
        struct stranger *oldest = g_queue_pop_head_link(&incoming->strangers)->data;

        oldest->link.data = NULL;
        stream_drop(oldest->stream, "too many others are waiting");
    }
}

/* When a whole pool calls at once, handshakes with those who have tired of waiting would keep the
 * rest waiting too. */
void incoming_accept(struct incoming *incoming, int fd)
{
    const struct dialer *dialer = &incoming->relay->dialer;
    struct stranger *stranger = stranger_at(incoming, fd);

    if (stream_peer_has_hung_up(fd)) {
        close(fd);
        on_closed(NULL, stranger);
        return;
    }
    stranger->stream =
        stream_new(dialer->loop, dialer->tls, fd, STREAM_ANSWERS, &handler, stranger);
    line_up(incoming, stranger);
}

void incoming_welcome_carried(struct conn *conn, const struct identity *who, void *context)
{
    struct relay *relay = context;
    g_autoptr(GByteArray) unread = g_byte_array_new();
    g_autofree char *key = g_strdup(frame_get_string(who->rest));
    struct stranger *stranger = stranger_new(relay->incoming, frame_get_string(who->rest));
    bool is_whole = !who->rest->bad && strlen(key) == KEY_LENGTH;
    int fd = conn_take_socket(conn, who->rest, unread);

    if (fd >= 0 && is_whole) {
        stranger->stream = stream_carried(relay->daemon.loop, fd, key, unread, &handler, stranger);
        line_up(relay->incoming, stranger);
        return;
    }
    if (fd >= 0)
        close(fd);
    xp_log("dropped the connection with a carrier: %s",
           is_whole ? g_strerror(errno) : "it named no peer");
    forget(stranger);
}

int incoming_count(const struct incoming *incoming)
{
    return (int)incoming->strangers.length;
}

struct incoming *incoming_new(struct relay *relay)
{
    struct incoming *incoming = g_new0(struct incoming, 1);

    incoming->relay = relay;
    return incoming;
}
