#include "mpiexec/door.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "mpiexec/tls.h"
#include "mpiexec/tree_link.h"
#include "wire/addresses.h"
#include "wire/private_socket.h"

enum { MOST_ADDRESSES = 8, MOST_STRANGERS = 1024 };

struct door {
    const struct manager *manager;
    struct contact near;
    struct contact far;
    int strangers;
    door_fn *welcome;
    void *context;
};

/* Out of descriptors, the socket stays readable, and trying again at once would spin. */
static void pause_if_short(int fd)
{
    if (fd < 0 && descriptors_ran_out(errno))
        g_usleep(DESCRIPTORS_PAUSE_MS * 1000UL);
}

static void on_near_call(evutil_socket_t listener, short what XP_UNUSED, void *context)
{
    struct door *door = context;
    int fd = private_socket_accept(listener);

    pause_if_short(fd);
    if (fd >= 0)
        door->welcome(tree_link_local_stream(door->manager->loop, fd), door->context);
}

static void on_handshake(struct bufferevent *stream, short what, void *context)
{
    struct door *door = context;

    door->strangers--;
    bufferevent_set_timeouts(stream, NULL, NULL);
    if (what & BEV_EVENT_CONNECTED)
        door->welcome(stream, door->context);
    else
        bufferevent_free(stream);
}

static void on_far_call(evutil_socket_t listener, short what XP_UNUSED, void *context)
{
    struct door *door = context;
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    struct timeval patience = xp_timeval(door->far.limit_ms);
    struct bufferevent *stream;

    pause_if_short(fd);
    if (fd < 0)
        return;
    if (door->strangers >= MOST_STRANGERS) {
        close(fd);
        return;
    }
    door->strangers++;
    stream = tls_stream(door->manager->loop, fd, false, door->far.secret);
    bufferevent_setcb(stream, NULL, NULL, on_handshake, door);
    bufferevent_set_timeouts(stream, &patience, &patience);
}

static int open_near(struct door *door, struct xp_error *err)
{
    char *name;
    int fd = private_socket_listen(&name, err);

    if (fd < 0)
        return -1;
    door->near.places = g_memdup2((char *[]){ name, NULL }, 2 * sizeof name);
    manager_watch(door->manager->loop, fd, on_near_call, door);
    return 0;
}

static int open_far(struct door *door, struct xp_error *err)
{
    const struct config *config = door->manager->config;
    const char *address = config_string(config, "NETWORK_INTERFACE");
    int port = (int)config_int(config, "MPI_FIRST_PORT");
    int last = port ? (int)MIN(port + config_int(config, "MPI_PORT_COUNT") - 1, UINT16_MAX) : 0;
    int fd;

    while ((fd = address_listen(address, port, err)) < 0 && errno == EADDRINUSE && port < last)
        port++;
    if (fd < 0)
        return xp_wrap(err, "cannot listen on %s (see NETWORK_INTERFACE and MPI_FIRST_PORT)",
                       address);
    door->far.port = address_port_of(fd);
    door->far.places = address_is_wildcard(address) ? addresses_of_host(MOST_ADDRESSES)
                                                    : g_strsplit(address, " ", 1);
    manager_watch(door->manager->loop, fd, on_far_call, door);
    return 0;
}

char *door_contact(struct door *door, bool is_on_this_host, struct xp_error *err)
{
    const struct contact *contact = is_on_this_host ? &door->near : &door->far;

    if (!contact->places && (is_on_this_host ? open_near : open_far)(door, err) < 0)
        return NULL;
    return contact_text(contact);
}

struct door *door_new(const struct manager *manager, const struct contact *terms, door_fn *welcome,
                      void *context)
{
    struct contact closed = { terms->level, terms->limit_ms, .secret = terms->secret };

    return g_memdup2(&(struct door){ manager, closed, closed, 0, welcome, context },
                     sizeof(struct door));
}
