/* caller.c - what a host's relay does: it has a key, and a TLS connection for each purpose. */
#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/log.h"
#include "crowd.h"

enum { REDIAL_PAUSE_MS = 500 }; /* as after a real relay's failure */
enum { DIALS_IN_A_TURN = 8, FIRST_ADDRESS = INADDR_LOOPBACK };

/* A connection to the head, until it is open. */
struct dial {
    const struct caller *caller;
    struct stream *stream;
    dialed_fn *dialed;
    void *context;
};

static void on_opened(void *context)
{
    g_autofree struct dial *dial = context;

    stream_allow(dial->stream, DIAL_PATIENCE_MS);
    dial->dialed(dial->stream, NULL, dial->context);
}

static void on_unopened(const char *why, void *context)
{
    g_autofree struct dial *dial = context;

    dial->dialed(NULL, why, dial->context);
}

/* Each host has a loopback address of its own, since one address has too few ports for all. */
static int begin_connecting(const struct caller *caller)
{
    struct sockaddr_in own = { AF_INET, .sin_addr.s_addr = htonl(FIRST_ADDRESS + caller->number) };
    struct sockaddr_in head = { AF_INET, htons(caller->token.port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    setsockopt(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &(int){ 1 }, sizeof(int));
    if (fd < 0 || bind(fd, (struct sockaddr *)&own, sizeof own) < 0 ||
        (connect(fd, (struct sockaddr *)&head, sizeof head) < 0 && errno != EINPROGRESS &&
         errno != ECONNREFUSED)) {
        xp_log("%s cannot dial: %s", caller->name, g_strerror(errno));
        exit(EXIT_FAILURE);
    }
    return fd;
}

/* A real host answers the head at once, which one process cannot if it begins all handshakes. */
static void dial_some(void *context)
{
    static const struct stream_handler handler = { .opened = on_opened, .closed = on_unopened };
    struct crowd *crowd = context;

    for (int i = 0; i < DIALS_IN_A_TURN && crowd->dials.length > 0; i++) {
        struct dial *dial = g_queue_pop_head(&crowd->dials);

        dial->stream = stream_new(crowd->loop, dial->caller->tls, begin_connecting(dial->caller),
                                  STREAM_CALLS, &handler, dial);
        stream_allow(dial->stream, DIAL_PATIENCE_MS);
    }
    if (crowd->dials.length > 0)
        task_after(crowd->dial, 1);
}

static void dial_head(const struct caller *caller, dialed_fn *dialed, void *context)
{
    struct crowd *crowd = caller->crowd;
    struct dial dial = { caller, NULL, dialed, context };

    if (!crowd->dial)
        crowd->dial = task_new(crowd->loop, dial_some, crowd);
    g_queue_push_tail(&crowd->dials, g_memdup2(&dial, sizeof dial));
    task_by(crowd->dial, xp_boot_ms());
}

/* Joining and following */

struct member {
    struct caller *caller;
    struct stream *stream;
    struct task *dial;
    bool has_joined;
    loop_fn *joined; /* NULL once it has been called */
    void *context;
};

static int on_head_frame(struct frame *in, void *context)
{
    struct member *member = context;
    loop_fn *joined = member->joined;

    member->has_joined |= in->type == MSG_DONE;
    if (in->type == MSG_ROSTER_END) {
        stream_allow(member->stream, 0);
        member->caller->crowd->tally.followed++;
        member->joined = NULL;
        if (joined)
            joined(member->context);
    }
    return 0;
}

static void on_head_lost(const char *why, void *context)
{
    struct member *member = context;

    if (!member->has_joined) {
        xp_log("%s cannot join: %s", member->caller->name, why ? why : "the head hung up");
        exit(EXIT_FAILURE);
    }
    task_after(member->dial, why ? REDIAL_PAUSE_MS : 0);
}

static void on_head_dialed(struct stream *stream, const char *why, void *context)
{
    static const struct stream_handler handler = { NULL, on_head_frame, on_head_lost };
    struct member *member = context;
    struct frame_buffer *out;

    if (!stream) {
        on_head_lost(why, member);
        return;
    }
    member->stream = stream;
    stream_hand_over(stream, &handler, member);
    out = stream_begin(stream, member->has_joined ? MSG_FOLLOW : MSG_JOIN);
    if (member->has_joined) {
        frame_put_string(out, "");
        frame_put_int(out, 0);
        frame_put_int(out, true);
    } else {
        frame_put_string(out, member->caller->token.secret);
        frame_put_string(out, member->caller->name);
    }
}

static void dial_as_member(void *context)
{
    dial_head(((struct member *)context)->caller, on_head_dialed, context);
}

void caller_join(struct caller *caller, struct crowd *crowd, int number, const char *token,
                 loop_fn *joined, void *context)
{
    struct member *member = g_new(struct member, 1);
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    struct xp_error err;

    *caller = (struct caller){ crowd, number, g_strdup_printf("node%d", number),
                               .tls = keys_context(key, &err) };
    EVP_PKEY_free(key);
    if (!caller->tls || token_parse(&caller->token, token, &err) < 0) {
        xp_log("%s", err.text);
        exit(EXIT_FAILURE);
    }
    *member = (struct member){ caller, .dial = task_new(crowd->loop, dial_as_member, member),
                               .joined = joined, .context = context };
    task_after(member->dial, 0);
}

/* Calls */

static void on_line_closed(void *context)
{
    struct line *line = context;

    line->conn = NULL;
    task_after(line->dial, 0);
    if (line->handler->closed)
        line->handler->closed(line->context);
}

static void on_call_failed(const char *why XP_UNUSED, void *context)
{
    task_after(((struct line *)context)->dial, REDIAL_PAUSE_MS);
}

/* The line hears of it from its own end of the socket pair. */
static void on_call_ended(const char *why XP_UNUSED, void *context XP_UNUSED)
{
}

static int on_call_answered(struct frame *in, void *context)
{
    static const struct stream_handler spliced = { .closed = on_call_ended };
    struct line *line = context;
    int pair[2];

    if (in->type != MSG_DONE || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return -1;
    stream_hand_over(line->stream, &spliced, NULL);
    stream_splice(line->stream, pair[0], NULL);
    line->conn = conn_new(line->caller->crowd->loop, pair[1], line->peer, &line->conn_handler,
                          line->context);
    conn_tell_owner(line->conn, line);
    line->handler->opened(line->context);
    return 0;
}

static void on_call_dialed(struct stream *stream, const char *why, void *context)
{
    static const struct stream_handler handler = { NULL, on_call_answered, on_call_failed };
    struct line *line = context;
    struct frame_buffer *out;

    if (!stream) {
        on_call_failed(why, line);
        return;
    }
    line->stream = stream;
    stream_hand_over(stream, &handler, line);
    out = stream_begin(stream, MSG_CALL);
    frame_put_int(out, ROLE_STARTD);
    frame_put_int(out, line->peer);
}

static void dial_line(void *context)
{
    dial_head(((struct line *)context)->caller, on_call_dialed, context);
}

void line_start(struct line *line, const struct caller *caller, enum role peer,
                const struct line_handler *handler, void *context)
{
    if (line->dial)
        return;
    *line = (struct line){
        .caller = caller,
        .peer = peer,
        .handler = handler,
        .context = context,
        .conn_handler = { handler->routes, on_line_closed },
        .dial = task_new(caller->crowd->loop, dial_line, line),
    };
    task_after(line->dial, 0);
}
