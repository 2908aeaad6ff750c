#include "relay/listener.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/log.h"
#include "relay/carriers.h"
#include "relay/incoming.h"
#include "wire/addresses.h"

enum { SYSTEM_POOL_PORT = 9628, ACCEPT_PAUSE_MS = 1000, CARRIER_PAUSE_MS = 10, MOST_GUESSES = 4 };

struct listener {
    struct relay *relay;
    struct event *socket;
    struct task *accept_again;
    int waiting_fd; /* for a carrier, or -1 */
    char *address;
    int port;
};

static void pause_for(struct listener *listener, int64_t pause_ms)
{
    if (listener->socket)
        event_del(listener->socket);
    task_after(listener->accept_again, pause_ms);
}

/* False if it must wait. */
static bool place(struct listener *listener, int fd)
{
    enum carriage carriage = carriers_offer(listener->relay->carriers, fd);

    listener->waiting_fd = carriage == CARRIAGE_WAIT ? fd : -1;
    if (carriage == CARRIAGE_KEEP)
        incoming_accept(listener->relay->incoming, fd);
    else if (carriage == CARRIAGE_WAIT)
        pause_for(listener, CARRIER_PAUSE_MS);
    return carriage != CARRIAGE_WAIT;
}

/* Out of descriptors, the socket stays readable, and trying again at once would spin. */
static void on_callers(evutil_socket_t socket, short what XP_UNUSED, void *context)
{
    struct listener *listener = context;

    for (int i = 0; i < INCOMING_IN_A_TURN; i++) {
        int fd = accept4(socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

        if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED) {
            xp_log("cannot accept a connection: %s", g_strerror(errno));
            pause_for(listener, ACCEPT_PAUSE_MS);
        }
        if (fd < 0 || !place(listener, fd))
            return;
    }
}

static void accept_again(void *context)
{
    struct listener *listener = context;

    if ((listener->waiting_fd < 0 || place(listener, listener->waiting_fd)) && listener->socket)
        event_add(listener->socket, NULL);
}

static void stop_listening(struct listener *listener)
{
    int fd = listener->socket ? event_get_fd(listener->socket) : -1;

    g_clear_pointer(&listener->socket, event_free);
    if (fd >= 0)
        close(fd);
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
    stop_listening(listener);
    if ((fd = address_listen(address, port, err)) < 0)
        return xp_wrap(err, "cannot listen on %s, port %d (see NETWORK_INTERFACE and POOL_PORT)",
                       address, port);
    listener->socket = event_new(loop_base(listener->relay->daemon.loop), fd, EV_READ | EV_PERSIST,
                                 on_callers, listener);
    task_after(listener->accept_again, 0);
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
    listener->waiting_fd = -1;
    listener->accept_again = task_new(relay->daemon.loop, accept_again, listener);
    return listener;
}
