#include "mpiexec/tree_link.h"

#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>

enum { BEAT_MS = 500, WINDOW = 2 << 20 };

struct tree_link {
    struct conn *conn;
    struct task *beat;
    int64_t limit_ms;
    int64_t silent_ms; /* counted in beats, so that a stall of this process is not held against the
                          other */
    int64_t sent;      /* bytes of posts */
    int64_t room;      /* how many of those the other has made room for */
    int64_t taken;
    int64_t given_room;
    const struct tree_link_handler *handler;
    void *context;
};

void tree_link_close(struct tree_link *link)
{
    if (!link)
        return;
    conn_close(link->conn);
    task_free(link->beat);
    g_free(link);
}

static void lose(struct tree_link *link, bool is_silent)
{
    link->handler->lost(is_silent, link->context);
    tree_link_close(link);
}

static void on_closed(void *context)
{
    ((struct tree_link *)context)->conn = NULL;
    lose(context, false);
}

static void beat(void *context)
{
    struct tree_link *link = context;

    if ((link->silent_ms += BEAT_MS) > link->limit_ms) {
        lose(link, true);
        return;
    }
    frame_put_int(conn_begin(link->conn, MSG_BEAT), link->given_room);
    task_after(link->beat, BEAT_MS);
}

static int on_frame(struct frame *in, void *context)
{
    struct tree_link *link = context;
    struct post post = post_get(*in);

    link->silent_ms = 0;
    if (in->type == MSG_BEAT) {
        link->room = frame_get_range(in, link->room, link->sent);
        return in->bad ? -1 : 0;
    }
    link->taken += post.fields.end - post.fields.at;
    return post.fields.bad ? -1 : link->handler->post(&post, link->context);
}

struct tree_link *tree_link_new(struct loop *loop, struct bufferevent *stream, int64_t limit_ms,
                                const struct tree_link_handler *handler, void *context)
{
    static const struct conn_route routes[] = { { MSG_POST, on_frame },
                                                { MSG_BEAT, on_frame },
                                                { 0 } };
    static const struct conn_handler conn_handler = { routes, on_closed };
    struct tree_link *link = g_new(struct tree_link, 1);

    *link = (struct tree_link){
        .conn = conn_on_stream(loop, stream, ROLE_MANAGER, &conn_handler, link),
        .beat = task_new(loop, beat, link),
        .limit_ms = limit_ms,
        .handler = handler,
        .context = context,
    };
    conn_rely_on_credit(link->conn);
    if (!bufferevent_openssl_get_ssl(stream))
        conn_read_in_bulk(link->conn);
    task_after(link->beat, BEAT_MS);
    return link;
}

struct bufferevent *tree_link_local_stream(struct loop *loop, int fd)
{
    evutil_make_socket_nonblocking(fd);
    return bufferevent_socket_new(loop_base(loop), fd, BEV_OPT_CLOSE_ON_FREE);
}

void tree_link_pass(struct tree_link *link, const struct post *post)
{
    if (!link || !link->conn)
        return;
    post_put(conn_begin(link->conn, MSG_POST), post);
    link->sent += post->fields.end - post->fields.at;
}

void tree_link_send(struct tree_link *link, struct frame_buffer *draft)
{
    struct post post = post_get(frame_open(draft->data, draft->size));

    tree_link_pass(link, &post);
    frame_buffer_clear(draft);
}

bool tree_link_has_room(const struct tree_link *link)
{
    return !link || link->sent - link->room < WINDOW;
}

void tree_link_make_room(struct tree_link *link)
{
    if (!link || !link->conn || link->taken - link->given_room < WINDOW / 4)
        return;
    link->given_room = link->taken;
    frame_put_int(conn_begin(link->conn, MSG_BEAT), link->given_room);
}
