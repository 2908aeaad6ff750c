#include "relay/listener.h"

#include <errno.h>
#include <event2/listener.h>
#include <netdb.h>
#include <string.h>

#include "base/log.h"
#include "relay/incoming.h"
#include "wire/addresses.h"

enum { SYSTEM_POOL_PORT = 9628, ACCEPT_PAUSE_MS = 1000, MOST_GUESSES = 4 };

struct listener {
    struct relay *relay;
    struct evconnlistener *socket;
    struct task *accept_again;
    char *address;
    int port;
};

static void on_accept(struct evconnlistener *socket XP_UNUSED, evutil_socket_t fd,
                      struct sockaddr *from, int length, void *context)
{
    char address[NI_MAXHOST] = "";

    getnameinfo(from, length, address, sizeof address, NULL, 0, NI_NUMERICHOST);
    incoming_accept(((struct listener *)context)->relay->incoming, fd,
                    address + (g_str_has_prefix(address, "::ffff:") ? strlen("::ffff:") : 0));
}

/* Out of descriptors, the socket stays readable, and trying again at once would spin. */
static void on_accept_error(struct evconnlistener *socket, void *context)
{
    xp_log("cannot accept a connection: %s", g_strerror(errno));
    evconnlistener_disable(socket);
    task_after(((struct listener *)context)->accept_again, ACCEPT_PAUSE_MS);
}

static void accept_again(void *context)
{
    struct listener *listener = context;

    if (listener->socket)
        evconnlistener_enable(listener->socket);
}

static int wanted_port(const struct relay *relay)
{
    int port = (int)config_int(relay->daemon.config, "POOL_PORT");

    if (port)
        return port;
    return relay->daemon.trust.is_system ? SYSTEM_POOL_PORT : members_own_port(relay->members);
}

int listener_open(struct listener *listener, struct xp_error *err)
{
    const char *address = config_string(listener->relay->daemon.config, "NETWORK_INTERFACE");
    int port = wanted_port(listener->relay);
    int fd;

    if (listener->socket && port == listener->port && strcmp(address, listener->address) == 0)
        return 0;
    g_clear_pointer(&listener->socket, evconnlistener_free);
    if ((fd = address_listen(address, port, err)) < 0)
        return xp_wrap(err, "cannot listen on %s, port %d (see NETWORK_INTERFACE and POOL_PORT)",
                       address, port);
    listener->socket =
        evconnlistener_new(loop_base(listener->relay->daemon.loop), on_accept, listener,
                           LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd);
    evconnlistener_set_error_cb(listener->socket, on_accept_error);
    g_free(listener->address);
    listener->address = g_strdup(address);
    listener->port = address_port_of(fd);
    if (port == 0)
        members_set_own_port(listener->relay->members, listener->port);
    xp_log("listening on %s, port %d", address, listener->port);
    return 0;
}

int listener_port(const struct listener *listener)
{
    return listener->socket ? listener->port : 0;
}

const char *listener_address(const struct listener *listener)
{
    return listener->socket && !address_is_wildcard(listener->address) ? listener->address : NULL;
}

/* The name goes first, since it outlasts a change of address. */
char **listener_guess_addresses(const struct listener *listener)
{
    const char *only = listener_address(listener);
    g_autoptr(GStrvBuilder) guesses = g_strv_builder_new();
    g_auto(GStrv) numbers = only ? NULL : addresses_of_host(MOST_GUESSES - 1);

    g_strv_builder_add(guesses, only ? only : g_get_host_name());
    if (numbers)
        g_strv_builder_addv(guesses, (const char **)numbers);
    return g_strv_builder_end(guesses);
}

struct listener *listener_new(struct relay *relay)
{
    struct listener *listener = g_new0(struct listener, 1);

    listener->relay = relay;
    listener->accept_again = task_new(relay->daemon.loop, accept_again, listener);
    return listener;
}
