#include "wire/private_socket.h"

#include <glib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_un address_of(const char *name)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };

    g_strlcpy(address.sun_path + 1, name, sizeof address.sun_path - 1);
    return address;
}

static int if_own_user(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid())
        return fd;
    close(fd);
    return -1;
}

static int give_up(int fd, const char *what, struct xp_error *err)
{
    xp_fail_errno(err, "cannot %s a local socket", what);
    if (fd >= 0)
        close(fd);
    return -1;
}

int private_socket_listen(char **name, struct xp_error *err)
{
    g_autofree char *chosen = g_uuid_string_random();
    struct sockaddr_un address = address_of(chosen);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
        listen(fd, SOMAXCONN) < 0)
        return give_up(fd, "listen on", err);
    *name = g_steal_pointer(&chosen);
    return fd;
}

int private_socket_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

    return fd < 0 ? -1 : if_own_user(fd);
}

int private_socket_dial(const char *name, struct xp_error *err)
{
    struct sockaddr_un address = address_of(name);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return give_up(fd, "connect to", err);
    return if_own_user(fd) < 0 ? xp_fail(err, "the local socket is another user's") : fd;
}
