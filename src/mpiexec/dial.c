#include "mpiexec/dial.h"

#include <errno.h>
#include <netdb.h>
#include <unistd.h>

#include "mpiexec/tls.h"
#include "mpiexec/tree_link.h"
#include "wire/private_socket.h"

struct dialing {
    GPtrArray *calls;
    struct task *give_up;
    door_fn *reached;
    void *context;
};

static void finish(struct dialing *dialing, struct bufferevent *stream)
{
    g_ptr_array_unref(dialing->calls);
    task_free(dialing->give_up);
    dialing->reached(stream, dialing->context);
    g_free(dialing);
}

static void give_up(void *dialing)
{
    finish(dialing, NULL);
}

static void on_answer(struct bufferevent *stream, short what, void *context)
{
    struct dialing *dialing = context;
    guint index = 0;

    g_ptr_array_find(dialing->calls, stream, &index);
    if (what & BEV_EVENT_CONNECTED) {
        finish(dialing, g_ptr_array_steal_index(dialing->calls, index));
        return;
    }
    g_ptr_array_remove_index(dialing->calls, index);
    if (dialing->calls->len == 0)
        finish(dialing, NULL);
}

/* The socket may still be connecting. */
static int call(const char *place, int port)
{
    static const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    g_autofree char *service = g_strdup_printf("%d", port);
    struct addrinfo *found;
    int fd;

    if (getaddrinfo(place, service, &hints, &found) != 0)
        return -1;
    fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && connect(fd, found->ai_addr, found->ai_addrlen) < 0 && errno != EINPROGRESS) {
        close(fd);
        fd = -1;
    }
    freeaddrinfo(found);
    return fd;
}

static void dial_far(struct loop *loop, const struct contact *contact, door_fn *reached,
                     void *context)
{
    struct dialing *dialing = g_new(struct dialing, 1);

    *dialing = (struct dialing){ g_ptr_array_new_with_free_func((GDestroyNotify)bufferevent_free),
                                 task_new(loop, give_up, dialing), reached, context };
    for (char **place = contact->places; *place; place++) {
        int fd = call(*place, contact->port);
        struct bufferevent *stream = fd < 0 ? NULL : tls_stream(loop, fd, true, contact->secret);

        if (stream) {
            bufferevent_setcb(stream, NULL, NULL, on_answer, dialing);
            g_ptr_array_add(dialing->calls, stream);
        }
    }
    task_after(dialing->give_up, dialing->calls->len > 0 ? contact->limit_ms : 0);
}

void dial(struct loop *loop, const struct contact *contact, door_fn *reached, void *context)
{
    int fd;

    if (contact->port) {
        dial_far(loop, contact, reached, context);
        return;
    }
    fd = private_socket_dial(contact->places[0], NULL);
    reached(fd < 0 ? NULL : tree_link_local_stream(loop, fd), context);
}
