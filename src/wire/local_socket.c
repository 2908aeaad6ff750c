#include "wire/local_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/channel.h"

typedef int attach_fn(int fd, const struct sockaddr_un *address);

/* Reaches the socket through a descriptor of its directory, whose name is always short. */
static int open_socket(const char *pool_dir, enum role server, int flags, attach_fn *attach)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int dir_fd = open(pool_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int fd;

    if (dir_fd < 0)
        return -1;
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s.sock", dir_fd,
             role_name(server));
    fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
    if (fd >= 0 && attach(fd, &address) < 0) {
        close(fd);
        fd = -1;
    }
    close(dir_fd);
    return fd;
}

static int start_listening(int fd, const struct sockaddr_un *address)
{
    unlink(address->sun_path);
    if (bind(fd, (const struct sockaddr *)address, sizeof *address) < 0)
        return -1;
    return listen(fd, SOMAXCONN);
}

static int dial(int fd, const struct sockaddr_un *address)
{
    return TEMP_FAILURE_RETRY(connect(fd, (const struct sockaddr *)address, sizeof *address));
}

static char *socket_path(const char *pool_dir, enum role server)
{
    return g_strdup_printf("%s/%s.sock", pool_dir, role_name(server));
}

/* Who may call is decided when they do, so that they can be told why not. */
int local_socket_listen(const char *pool_dir, enum role server, struct xp_error *err)
{
    g_autofree char *path = socket_path(pool_dir, server);
    int fd = open_socket(pool_dir, server, SOCK_NONBLOCK, start_listening);

    if (fd >= 0 && chmod(path, 0666) == 0)
        return fd;
    xp_fail_errno(err, "cannot make the socket %s", path);
    if (fd >= 0)
        close(fd);
    return -1;
}

int local_socket_divert(const char *pool_dir, enum role server, enum role to, struct xp_error *err)
{
    g_autofree char *path = socket_path(pool_dir, server);
    g_autofree char *target = socket_path(".", to);

    unlink(path);
    return symlink(target, path) < 0 ? xp_fail_errno(err, "cannot make the link %s", path) : 0;
}

int local_socket_connect(const char *pool_dir, enum role server, int flags, struct xp_error *err)
{
    int fd = open_socket(pool_dir, server, flags, dial);

    if (fd < 0)
        return xp_fail_errno(err, "cannot reach the %s of the pool in %s", role_name(server),
                             pool_dir);
    return fd;
}

void local_socket_put_hello(struct frame_buffer *out, enum role self)
{
    frame_put_int(out, self);
    frame_put_string(out, "");
}

void local_socket_refuse(int fd, const char *why)
{
    struct channel channel = { .fd = fd };

    frame_begin(&channel.out, MSG_ERROR);
    frame_put_string(&channel.out, why);
    channel_flush(&channel);
    channel_close(&channel);
}
