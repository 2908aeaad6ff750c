#include "relay/listener.h"

#include <errno.h>
#include <event2/listener.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <string.h>

#include "base/log.h"
#include "relay/incoming.h"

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

static int bind_to(struct listener *listener, const char *address, int port, struct xp_error *err)
{
    static const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    g_autofree char *service = g_strdup_printf("%d", port);
    struct addrinfo *found;
    int rc = getaddrinfo(address, service, &hints, &found);

    if (rc != 0)
        return xp_fail(err, "%s", gai_strerror(rc));
    listener->socket =
        evconnlistener_new_bind(loop_base(listener->relay->daemon.loop), on_accept, listener,
                                LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE,
                                SOMAXCONN, found->ai_addr, (int)found->ai_addrlen);
    rc = listener->socket ? 0 : xp_fail(err, "%s", g_strerror(errno));
    freeaddrinfo(found);
    return rc;
}

static int bound_port(struct evconnlistener *socket)
{
    struct sockaddr_in6 own = { 0 }; /* both families have the port in the same place */
    socklen_t size = sizeof own;

    getsockname(evconnlistener_get_fd(socket), (struct sockaddr *)&own, &size);
    return ntohs(own.sin6_port);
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
    bool is_all = strcmp(address, "*") == 0;

    if (listener->socket && port == listener->port && strcmp(address, listener->address) == 0)
        return 0;
    g_clear_pointer(&listener->socket, evconnlistener_free);
    if (bind_to(listener, is_all ? "::" : address, port, err) < 0 &&
        (!is_all || bind_to(listener, "0.0.0.0", port, err) < 0))
        return xp_wrap(err, "cannot listen on %s, port %d (see NETWORK_INTERFACE and POOL_PORT)",
                       address, port);
    evconnlistener_set_error_cb(listener->socket, on_accept_error);
    g_free(listener->address);
    listener->address = g_strdup(address);
    listener->port = bound_port(listener->socket);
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
    static const char *const wildcards[] = { "*", "0.0.0.0", "::", NULL };

    return listener->socket && !g_strv_contains(wildcards, listener->address) ? listener->address
                                                                              : NULL;
}

static void add_numbers(GPtrArray *guesses, const struct ifaddrs *each, int family)
{
    for (; each && guesses->len < MOST_GUESSES; each = each->ifa_next) {
        char number[NI_MAXHOST];

        if (each->ifa_addr && each->ifa_addr->sa_family == family &&
            (each->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING &&
            getnameinfo(each->ifa_addr, sizeof(struct sockaddr_in6), number, sizeof number, NULL, 0,
                        NI_NUMERICHOST) == 0 &&
            !strchr(number, '%'))
            g_ptr_array_add(guesses, g_strdup(number));
    }
}

/* The name goes first, since it outlasts a change of address. */
char **listener_guess_addresses(const struct listener *listener)
{
    const char *only = listener_address(listener);
    GPtrArray *guesses = g_ptr_array_new();
    struct ifaddrs *interfaces;

    g_ptr_array_add(guesses, g_strdup(only ? only : g_get_host_name()));
    if (!only && getifaddrs(&interfaces) == 0) {
        add_numbers(guesses, interfaces, AF_INET);
        add_numbers(guesses, interfaces, AF_INET6);
        freeifaddrs(interfaces);
    }
    if (!only && guesses->len == 1)
        g_ptr_array_add(guesses, g_strdup("127.0.0.1"));
    g_ptr_array_add(guesses, NULL);
    return (char **)g_ptr_array_free(guesses, FALSE);
}

struct listener *listener_new(struct relay *relay)
{
    struct listener *listener = g_new0(struct listener, 1);

    listener->relay = relay;
    listener->accept_again = task_new(relay->daemon.loop, accept_again, listener);
    return listener;
}
