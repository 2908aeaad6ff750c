#include "relay/dialer.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

struct dial {
    const struct dialer *dialer;
    char *address;
    char port[8];
    char key[KEY_LENGTH + 1];
    dialed_fn *dialed;
    void *context;

    struct addrinfo *found;
    const struct addrinfo *next;
    struct stream *stream;
    struct xp_error failure;
};

static void conclude(struct dial *dial, struct stream *stream)
{
    dial->dialed(stream, stream ? NULL : dial->failure.text, dial->context);
    if (dial->found)
        freeaddrinfo(dial->found);
    g_free(dial->address);
    g_free(dial);
}

static void on_opened(void *context)
{
    struct dial *dial = context;

    stream_allow(dial->stream, DIAL_PATIENCE_MS); /* most of the first may have gone in a queue */
    if (strcmp(stream_key(dial->stream), dial->key) == 0)
        conclude(dial, dial->stream);
    else
        stream_drop(dial->stream, "the host there has another key");
}

static void try_next(void *context);

static void on_closed(const char *why, void *context)
{
    xp_fail(&((struct dial *)context)->failure, "%s", why);
    try_next(context);
}

static int begin_connecting(const struct addrinfo *target, struct xp_error *err)
{
    int fd = socket(target->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd >= 0 && (connect(fd, target->ai_addr, target->ai_addrlen) == 0 || errno == EINPROGRESS))
        return fd;
    xp_fail(err, "%s", g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

static void try_next(void *context)
{
    static const struct stream_handler handler = { .opened = on_opened, .closed = on_closed };
    struct dial *dial = context;
    int fd = -1;

    for (; dial->next && fd < 0; dial->next = dial->next->ai_next)
        fd = begin_connecting(dial->next, &dial->failure);
    if (fd < 0) {
        conclude(dial, NULL);
        return;
    }
    dial->stream =
        stream_new(dial->dialer->loop, dial->dialer->tls, fd, STREAM_CALLS, &handler, dial);
    stream_allow(dial->stream, DIAL_PATIENCE_MS);
}

static void resolve(void *context)
{
    static const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    struct dial *dial = context;
    int rc = getaddrinfo(dial->address, dial->port, &hints, &dial->found);

    if (rc != 0)
        xp_fail(&dial->failure, "%s", gai_strerror(rc));
    dial->next = dial->found;
}

void dialer_dial(const struct dialer *dialer, const struct destination *destination,
                 dialed_fn *dialed, void *context)
{
    struct dial *dial = g_new(struct dial, 1);

    *dial = (struct dial){ dialer, g_strdup(destination->address), .dialed = dialed,
                           .context = context };
    snprintf(dial->port, sizeof dial->port, "%d", destination->port);
    g_strlcpy(dial->key, destination->key, sizeof dial->key);
    workers_run(dialer->resolvers, resolve, try_next, dial);
}
