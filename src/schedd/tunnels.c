#include "schedd/tunnels.h"

#include <unistd.h>

#include "base/descriptors.h"
#include "schedd/agents.h"
#include "schedd/dispatch.h"
#include "wire/handoff.h"

/* A tunnel that is closed is only a delay, since its other end tries again. Those that wait must
 * leave descriptors for the agents that fetch them. */
enum { PATIENCE_MS = 30 * 1000, MOST_WAITING = 512 };

struct tunnels {
    struct schedd *schedd;
    GQueue waiting; /* the oldest first */
    int64_t last_ticket;
};

struct tunnel {
    int64_t ticket;
    int fd;
    uid_t uid;
    char *host;
    int64_t told_agent; /* by agents_count() */
    int64_t expires_ms;
};

/* A connection that has yet to say what it is for. */
struct caller {
    struct tunnels *tunnels;
    struct conn *conn;
    uid_t uid;
    char *host;
};

static void caller_free(void *context)
{
    g_free(((struct caller *)context)->host);
    g_free(context);
}

static int take_socket(struct caller *caller, const struct frame *in)
{
    int fd = conn_take_socket(caller->conn, in, NULL);

    caller_free(caller);
    return fd;
}

/* Returns its socket. */
static int tunnel_end(struct tunnels *tunnels, GList *link)
{
    struct tunnel *tunnel = link->data;
    int fd = tunnel->fd;

    g_queue_delete_link(&tunnels->waiting, link);
    g_free(tunnel->host);
    g_free(tunnel);
    return fd;
}

/* One for a run that is over is closed. The startd soon learns why from the schedd itself. */
static int on_tunnel(struct frame *in, void *context)
{
    struct caller *caller = context;
    struct tunnels *tunnels = caller->tunnels;
    const struct job *job =
        dispatch_job_on(tunnels->schedd->dispatch, run_id_get(in), caller->host);
    struct tunnel *tunnel;

    if (in->bad)
        return -1;
    if (!job || tunnels->waiting.length >= (guint)descriptors_share(4, MOST_WAITING)) {
        close(take_socket(caller, in));
        return 0;
    }
    tunnel = g_new(struct tunnel, 1);
    *tunnel = (struct tunnel){
        .ticket = ++tunnels->last_ticket,
        .uid = job->cluster->uid,
        .host = g_strdup(caller->host),
        .expires_ms = schedd_now_ms(tunnels->schedd) + PATIENCE_MS,
    };
    tunnel->fd = take_socket(caller, in);
    g_queue_push_tail(&tunnels->waiting, tunnel);
    return 0;
}

static int on_pick_up(struct frame *in, void *context)
{
    struct caller *caller = context;
    struct tunnels *tunnels = caller->tunnels;
    int64_t ticket = frame_get_int(in);
    int fd = -1;

    if (in->bad)
        return -1;
    for (GList *each = tunnels->waiting.head; each; each = each->next) {
        const struct tunnel *tunnel = each->data;

        if (tunnel->ticket == ticket && tunnel->uid == caller->uid) {
            fd = tunnel_end(tunnels, each);
            break;
        }
    }
    handoff_give(take_socket(caller, in), fd);
    return 0;
}

void tunnels_welcome(struct tunnels *tunnels, struct conn *conn, const struct identity *who)
{
    static const struct conn_route routes[] = { { MSG_TUNNEL, on_tunnel },
                                                { MSG_PICK_UP, on_pick_up },
                                                { 0 } };
    static const struct conn_handler handler = { routes, caller_free };
    struct caller caller = { tunnels, conn, who->uid, g_strdup(who->host) };

    conn_hand_over(conn, who->role, &handler, g_memdup2(&caller, sizeof caller));
}

void tunnels_announce(struct tunnels *tunnels)
{
    struct schedd *schedd = tunnels->schedd;
    struct tunnel *tunnel;

    while ((tunnel = g_queue_peek_head(&tunnels->waiting)) &&
           schedd_is_due(schedd, tunnel->expires_ms))
        close(tunnel_end(tunnels, tunnels->waiting.head));
    for (GList *each = tunnels->waiting.head; each; each = each->next) {
        struct conn *agent;
        struct frame_buffer *out;

        tunnel = each->data;
        agent = agents_reach(schedd->agents, tunnel->uid);
        if (!agent || tunnel->told_agent == agents_count(schedd->agents, tunnel->uid))
            continue;
        tunnel->told_agent = agents_count(schedd->agents, tunnel->uid);
        out = conn_begin(agent, MSG_TUNNEL_WAITS);
        frame_put_int(out, tunnel->ticket);
        frame_put_string(out, tunnel->host);
    }
}

struct tunnels *tunnels_new(struct schedd *schedd)
{
    struct tunnels *tunnels = g_new0(struct tunnels, 1);

    tunnels->schedd = schedd;
    return tunnels;
}
