#include "fuzz/peers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/control.h"
#include "base/log.h"
#include "fuzz/decoders.h"
#include "fuzz/fuzz.h"
#include "fuzz/player.h"
#include "fuzz/script.h"
#include "fuzz/wrap.h"
#include "wire/local_socket.h"

enum { MOST_PEERS = 40, FIRST_OWN_FD = 100 };

static struct peer {
    char name[16];
    bool listens;
    struct channel channel;
    size_t sent; /* of its output */
} peers[MOST_PEERS];

static int count;
static enum role daemon_role;
static uid_t caller;

WRAP(int, getsockopt)(int fd, int level, int option, void *value, socklen_t *size)
{
    int rc = real_getsockopt(fd, level, option, value, size);

    if (rc == 0 && level == SOL_SOCKET && option == SO_PEERCRED)
        ((struct ucred *)value)->uid = caller;
    return rc;
}

static void add(const char *name, int fd, bool listens)
{
    if (fd >= 0 && count < MOST_PEERS) {
        peers[count] =
            (struct peer){ .listens = listens, .channel.fd = fcntl(fd, F_DUPFD, FIRST_OWN_FD) };
        g_strlcpy(peers[count++].name, name, sizeof peers[0].name);
    }
    close(fd);
}

static void drop(struct peer *peer)
{
    channel_close(&peer->channel);
    memmove(peer, peer + 1, (peers + --count - peer) * sizeof *peer);
}

static struct peer *find(const char *name)
{
    size_t length = strspn(name, G_CSET_a_2_z);
    int64_t place = name[length] ? g_ascii_strtoll(name + length, NULL, 10) : 1;

    for (struct peer *peer = peers; peer < peers + count; peer++) {
        if (peer->listens)
            continue;
        if (strlen(peer->name) == length && strncmp(peer->name, name, length) == 0
                ? place-- == 1
                : strcmp(peer->name, name) == 0)
            return peer;
    }
    return NULL;
}

static void move_fd(int fd, int to)
{
    if (fd != to && dup2(fd, to) == to)
        close(fd);
}

static int listen_as(enum role server)
{
    g_autofree char *path = g_strdup_printf(PLAYER_POOL "/%s.sock", role_name(server));
    struct xp_error err;
    int fd;

    unlink(path);
    FUZZ_REQUIRE((fd = local_socket_listen(PLAYER_POOL, server, &err)) >= 0, "%s", err.text);
    return fd;
}

void peers_set_up(enum role daemon)
{
    static const enum role servers[] = { ROLE_MATCHMAKER, ROLE_SCHEDD, ROLE_LAUNCHER, ROLE_RELAY };
    int control[2];

    daemon_role = daemon;
    for (size_t i = 0; i < G_N_ELEMENTS(servers); i++) {
        if (servers[i] != daemon)
            add(role_name(servers[i]), listen_as(servers[i]), true);
    }
    FUZZ_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, control) == 0, "no socket");
    add("supervisor", control[1], false);
    move_fd(control[0], CONTROL_FD);
    move_fd(listen_as(daemon), LISTEN_FD);
}

void peers_open(const char *name, uid_t uid)
{
    peers_close(name);
    caller = uid;
    add(name, local_socket_connect(PLAYER_POOL, daemon_role, SOCK_NONBLOCK, NULL), false);
}

/* channel_flush() would move all that is left after each write. */
static void speak(struct peer *peer)
{
    struct frame_buffer *out = &peer->channel.out;
    ssize_t sent =
        send(peer->channel.fd, out->data + peer->sent, out->size - peer->sent, MSG_NOSIGNAL);

    peer->sent += MAX(sent, 0);
    if (peer->sent == out->size || (sent < 0 && errno != EAGAIN))
        peer->sent = out->size = 0;
}

void peers_send(const char *name, char *const *frame)
{
    struct peer *peer = find(name);

    if (!peer || !*frame)
        return;
    script_put_frame(&peer->channel.out, frame);
    speak(peer);
}

void peers_close(const char *name)
{
    struct peer *peer = find(name);

    if (peer)
        drop(peer);
}

static void hear(struct peer *peer)
{
    bool is_open = channel_fill(&peer->channel) >= 0;
    struct xp_error err;
    struct frame in;
    int found;

    while ((found = channel_next(&peer->channel, &in, &err)) > 0) {
        FUZZ_REQUIRE(daemon_role == ROLE_RELAY || decoders_accept(in, NULL),
                     "%s would refuse its frame of type %d", peer->name, in.type);
        xp_log("< %s %d %.150s", peer->name, in.type,
               in.type == MSG_ERROR ? frame_get_string(&in) : "");
    }
    FUZZ_REQUIRE(found == 0, "to %s: %s", peer->name, err.text);
    if (!is_open)
        drop(peer);
}

bool peers_listen(void)
{
    struct pollfd fds[MOST_PEERS];
    int polled = count;

    for (int i = 0; i < polled; i++)
        fds[i] = (struct pollfd){ peers[i].channel.fd,
                                  POLLIN | (peers[i].channel.out.size ? POLLOUT : 0), 0 };
    if (poll(fds, polled, 0) <= 0)
        return false;
    for (int i = polled - 1; i >= 0; i--) {
        if (fds[i].revents & POLLOUT)
            speak(&peers[i]);
        if (fds[i].revents && peers[i].listens)
            add(peers[i].name, accept4(fds[i].fd, NULL, NULL, SOCK_NONBLOCK), false);
        else if (fds[i].revents & ~POLLOUT)
            hear(&peers[i]);
    }
    return true;
}
