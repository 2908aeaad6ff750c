/* The relay: all of a host's talk with other hosts goes through it, and only it has the host's key.
 *
 * It tells the daemon at this end which host is calling, and then only carries bytes. So the other
 * daemons know no TLS, and treat a peer on another host like one on their own. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "config/pool_dir.h"
#include "relay/carrier.h"
#include "relay/carriers.h"
#include "relay/followers.h"
#include "relay/following.h"
#include "relay/incoming.h"
#include "relay/join.h"
#include "relay/listener.h"
#include "relay/outgoing.h"
#include "relay/requests.h"

enum { RESOLVER_THREADS = 4 };

static void welcome_daemon(struct conn *conn, const struct identity *who, void *context)
{
    outgoing_call(((struct relay *)context)->outgoing, conn, who);
}

static void welcome_client(struct conn *conn, const struct identity *who, void *context)
{
    if (relay_is_head(context))
        requests_welcome(context, conn, who);
    else
        welcome_daemon(conn, who, context);
}

static bool must_listen(const struct relay *relay)
{
    if (!relay_is_head(relay))
        return relay_membership(relay)->roles & HOST_SUBMITS;
    return listener_port(relay->listener) ||
           members_expects_calls(relay->members, xp_wall_ms() / 1000);
}

static void listen_if_needed(struct relay *relay)
{
    struct xp_error err;

    if (must_listen(relay) && listener_open(relay->listener, &err) < 0)
        daemon_fail(&err);
}

static void reload(void *context)
{
    struct relay *relay = context;
    g_autofree char *address = g_strdup(listener_address(relay->listener));
    int port = listener_port(relay->listener);

    listen_if_needed(relay);
    if (relay->following && (port != listener_port(relay->listener) ||
                             g_strcmp0(address, listener_address(relay->listener)) != 0))
        following_renew(relay->following);
    daemon_ready(&relay->daemon);
}

static void load_identity(struct relay *relay)
{
    struct daemon *daemon = &relay->daemon;
    g_autofree char *path = g_build_filename(daemon->spool_dir, KEY_FILE, NULL);
    struct xp_error err;

    relay->dialer = (struct dialer){ daemon->loop, workers_new(daemon->loop, RESOLVER_THREADS),
                                     keys_load(path, &err) };
    if (!relay->dialer.tls)
        daemon_fail(&err);
    keys_own(relay->dialer.tls, relay->key);
    relay->members = members_open(
        daemon->spool_dir, relay_is_head(relay) ? MEMBERS_DATABASE : ROSTER_DATABASE, daemon_fail);
}

int main(int argc, char **argv)
{
    static const struct daemon_hooks hooks = { .reload = reload };
    static const struct server_door doors[] = {
        { ROLE_CLIENT, welcome_client },          { ROLE_STARTD, welcome_daemon },
        { ROLE_SCHEDD, welcome_daemon },          { ROLE_TUNNEL, welcome_daemon },
        { ROLE_RELAY, incoming_welcome_carried }, { 0 },
    };
    static struct relay relay;
    struct daemon *daemon = &relay.daemon;

    if (argc > 1 && strcmp(argv[1], "join") == 0)
        return join_main();
    if (argc > 2 && strcmp(argv[1], "carry") == 0)
        return carrier_main(argv[2]);
    daemon_init(daemon, ROLE_RELAY, &hooks, &relay);
    load_identity(&relay);
    relay.carriers = carriers_new(&relay);
    relay.listener = listener_new(&relay);
    relay.incoming = incoming_new(&relay);
    relay.outgoing = outgoing_new(&relay);
    relay.server = server_new(daemon->loop, LISTEN_FD, &daemon->trust, doors, &relay);
    listen_if_needed(&relay);
    if (relay_is_head(&relay)) {
        relay.followers = followers_new(&relay);
        daemon_ready(daemon);
    } else {
        relay.following = following_start(&relay);
    }
    loop_run(daemon->loop);
    members_close(relay.members);
    return EXIT_SUCCESS;
}
