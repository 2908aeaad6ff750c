#include "wire/server.h"

#include <errno.h>
#include <event2/listener.h>
#include <glib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/log.h"
#include "wire/local_socket.h"
#include "wire/quota.h"

enum { HELLO_PATIENCE_MS = 60000 };

enum { CROWD_PATIENCE_MS = 1000 }; /* for a user who has too many connections that say nothing */

struct server {
    GHashTable *quotas;
    struct loop *loop;
    struct evconnlistener *listener;
    struct task *accept_again;
    const struct trust *trust;
    const struct server_door *doors;
    void *context;
};

struct stranger {
    struct server *server;
    struct conn *conn;
    struct task *give_up;
    uid_t uid;
    pid_t pid;
};

static void forget_stranger(void *context)
{
    struct stranger *stranger = context;

    task_free(stranger->give_up);
    g_free(stranger);
}

static void drop_silent_stranger(void *context)
{
    xp_log("dropped a connection on which nothing was said");
    conn_close(((struct stranger *)context)->conn);
    forget_stranger(context);
}

/* In a personal pool there is nobody else for whom to keep descriptors. */
static bool has_too_many(const struct server *server, const struct quota *quota)
{
    struct rlimit descriptors = { .rlim_cur = RLIM_INFINITY };

    return (!server->trust->is_system || getrlimit(RLIMIT_NOFILE, &descriptors) == 0) &&
           quota->connections >
               quota_most_connections(quota->kind, server->trust->most_connections,
                                      (int64_t)MIN(descriptors.rlim_cur, INT32_MAX));
}

static struct quota *join_quota(const struct server *server, uid_t uid, enum quota_kind kind)
{
    char user[sizeof "4294967295"];

    g_snprintf(user, sizeof user, "%u", uid);
    return quotas_join(server->quotas, user, kind);
}

static bool is_trusted(const struct trust *trust, uid_t uid)
{
    return uid == trust->daemon_uid || uid == 0;
}

/* NULL for the pool's own daemons, and in a system pool for root, who must be able to put things
 * right. Another host's users are not told apart. */
static struct quota *quota_for(const struct server *server, const struct identity *who)
{
    bool is_client = who->role == ROLE_CLIENT || who->role == ROLE_ADMINISTRATOR;

    if (who->uid == REMOTE_UID)
        return is_client ? quotas_join(server->quotas, who->host, QUOTA_CLIENTS) : NULL;
    if (is_trusted(server->trust, who->uid) && (server->trust->is_system || !is_client))
        return NULL;
    return join_quota(server, who->uid, is_client ? QUOTA_CLIENTS : QUOTA_HELPERS);
}

static int count_in(const struct stranger *stranger, const struct identity *who)
{
    struct quota *quota = quota_for(stranger->server, who);
    struct xp_error err;

    conn_set_quota(stranger->conn, quota);
    if (!quota || !has_too_many(stranger->server, quota))
        return 0;
    xp_fail(&err,
            "one user may have at most %d connections to this daemon (MAX_CONNECTIONS_PER_USER, or "
            "a part of its open files); run fewer commands at a time",
            quota->connections - 1);
    return conn_refuse(stranger->conn, &err);
}

static int let_in(struct stranger *stranger, const struct identity *who)
{
    enum role wanted = who->role == ROLE_ADMINISTRATOR ? ROLE_CLIENT : who->role;
    const struct server_door *door = stranger->server->doors;

    while (door->role && door->role != wanted)
        door++;
    if (who->rest->bad || !door->role || count_in(stranger, who) < 0)
        return -1;
    door->welcome(stranger->conn, who, stranger->server->context);
    forget_stranger(stranger);
    return 0;
}

static int on_hello(struct frame *in, void *context)
{
    struct stranger *stranger = context;
    const struct trust *trust = stranger->server->trust;
    enum role role = trust_role(trust, stranger->uid, frame_get_range(in, ROLE_CLIENT, ROLE_LAST));
    const char *instance = frame_get_string(in);
    g_autofree char *host =
        g_strconcat(trust->membership.name, *instance ? "/" : "", instance, NULL);

    return let_in(stranger, &(struct identity){ role, stranger->uid, host, trust->domain, in,
                                                stranger->pid });
}

static int on_introduce(struct frame *in, void *context)
{
    struct stranger *stranger = context;
    struct identity who = { frame_get_range(in, ROLE_CLIENT, ROLE_LAST), REMOTE_UID, .rest = in };

    who.host = frame_get_string(in);
    who.domain = frame_get_string(in);
    if (!trust_role(stranger->server->trust, stranger->uid, ROLE_RELAY))
        return -1;
    return let_in(stranger, &who);
}

/* Out of descriptors, the socket stays readable, and trying again at once would spin. */
static void pause_accepting(struct server *server)
{
    evconnlistener_disable(server->listener);
    task_after(server->accept_again, DESCRIPTORS_PAUSE_MS);
}

/* Commands that start together are strangers for a moment, so none is refused at once. */
static int64_t patience_for(const struct stranger *stranger)
{
    const struct server *server = stranger->server;
    struct quota *quota;

    if (is_trusted(server->trust, stranger->uid))
        return HELLO_PATIENCE_MS;
    quota = join_quota(server, stranger->uid, QUOTA_STRANGERS);
    conn_set_quota(stranger->conn, quota);
    return has_too_many(server, quota) ? CROWD_PATIENCE_MS : HELLO_PATIENCE_MS;
}

static void on_accept(struct evconnlistener *listener XP_UNUSED, evutil_socket_t fd,
                      struct sockaddr *address XP_UNUSED, int length XP_UNUSED, void *context)
{
    static const struct conn_route routes[] = { { MSG_HELLO, on_hello },
                                                { MSG_INTRODUCE, on_introduce },
                                                { 0 } };
    static const struct conn_handler handler = { routes, forget_stranger };
    struct server *server = context;
    struct stranger *stranger;
    struct ucred who;
    socklen_t size = sizeof who;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &who, &size) < 0 ||
        !trust_admits(server->trust, who.uid)) {
        xp_log("refused a connection from another user");
        local_socket_refuse(fd,
                            "that is another user's personal pool; point XPOOL_DIR at your own");
        return;
    }
    stranger = g_new(struct stranger, 1);
    *stranger = (struct stranger){
        .server = server,
        .conn = conn_new(server->loop, fd, ROLE_UNKNOWN, &handler, stranger),
        .give_up = task_new(server->loop, drop_silent_stranger, stranger),
        .uid = who.uid,
        .pid = who.pid,
    };
    task_after(stranger->give_up, patience_for(stranger));
    if (descriptors_are_short())
        pause_accepting(server);
}

static void on_accept_error(struct evconnlistener *listener XP_UNUSED, void *context)
{
    if (!descriptors_ran_out(errno))
        xp_log("cannot accept a connection: %s", strerror(errno));
    pause_accepting(context);
}

static void accept_again(void *context)
{
    struct server *server = context;

    if (descriptors_are_short())
        pause_accepting(server);
    else
        evconnlistener_enable(server->listener);
}

struct server *server_new(struct loop *loop, int fd, const struct trust *trust,
                          const struct server_door *doors, void *context)
{
    struct server *server = g_new(struct server, 1);

    *server = (struct server){
        .quotas = quotas_new(),
        .loop = loop,
        .listener =
            evconnlistener_new(loop_base(loop), on_accept, server, LEV_OPT_CLOSE_ON_EXEC, 0, fd),
        .accept_again = task_new(loop, accept_again, server),
        .trust = trust,
        .doors = doors,
        .context = context,
    };
    evconnlistener_set_error_cb(server->listener, on_accept_error);
    return server;
}
