/* mpi_surroundings.c - what the managers of a parallel job have in place of TLS, libpmix and their
 * ranks' streams. */
#include <event2/bufferevent_ssl.h>
#include <malloc.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "mpiexec/child.h"
#include "mpiexec/dial.h"
#include "mpiexec/inlet.h"
#include "mpiexec/open_mpi.h"
#include "mpiexec/outlets.h"
#include "mpiexec/pmix_calls.h"
#include "mpiexec/pmix_host.h"
#include "mpiexec/strays.h"
#include "mpiexec/tls.h"
#include "simulation/models/spawning.h"
#include "simulation/os/files.h"
#include "simulation/os/socket.h"
#include "simulation/os/stand_in.h"
#include "transfer/files.h"

/* Links. A contact's one place is a host, and its port is the pid of the manager there. */

struct door {
    const struct manager *manager;
    struct contact contact;
    door_fn *welcome;
    void *context;
};

static void on_call(evutil_socket_t listener, short what UNUSED, void *context)
{
    const struct door *door = context;
    int fd = accept4(listener, NULL, NULL, 0);

    if (fd >= 0)
        door->welcome(tree_link_local_stream(door->manager->loop, fd), door->context);
}

STAND_IN(door_new);
struct door *stand_in_door_new(const struct manager *manager, const struct contact *terms,
                               door_fn *welcome, void *context)
{
    struct door *door =
        g_memdup2(&(struct door){ manager, *terms, welcome, context }, sizeof *door);
    g_autofree char *name = g_strdup_printf("%d", self->pid);

    door->contact.port = self->pid;
    door->contact.places = g_strsplit(self->host->name, " ", 1);
    manager_watch(manager->loop, socket_listen(name), on_call, door);
    return door;
}

STAND_IN(door_contact);
char *stand_in_door_contact(struct door *door, bool is_on_this_host UNUSED,
                            struct xp_error *err UNUSED)
{
    return contact_text(&door->contact);
}

STAND_IN(dial);
void stand_in_dial(struct loop *loop, const struct contact *contact, door_fn *reached,
                   void *context)
{
    g_autofree char *name = g_strdup_printf("%d", contact->port);
    int fd = socket_connect(host_named(contact->places[0]), name);

    reached(fd < 0 ? NULL : tree_link_local_stream(loop, fd), context);
}

STAND_IN(tls_new_secret);
char *stand_in_tls_new_secret(void)
{
    return g_strdup("secret");
}

STAND_IN(bufferevent_openssl_get_ssl);
struct ssl_st *stand_in_bufferevent_openssl_get_ssl(struct bufferevent *stream UNUSED)
{
    return NULL;
}

/* Children */

/* A native rank's context is its struct rank, in which it notes what libpmix would. */
static struct rank *next_rank;

STAND_IN(pmix_host_environment);
int stand_in_pmix_host_environment(char ***environment XP_UNUSED, const struct rank *rank,
                                   struct xp_error *err XP_UNUSED)
{
    next_rank = (struct rank *)rank;
    return 0;
}

STAND_IN(child_start);
pid_t stand_in_child_start(const struct child_order *order)
{
    struct process *child = spawn_command(order->arguments, order->environment);
    int last = CHILD_MOST_FDS - 1;

    child->group = child->pid;
    child->context = g_steal_pointer(&next_rank);
    if (order->fds[last] >= 0)
        descriptor_give(child, last, descriptor_find(order->fds[last], NULL));
    return child->pid;
}

STAND_IN(pmix_host_start);
int stand_in_pmix_host_start(struct machine *machine UNUSED, struct xp_error *err UNUSED)
{
    return 0;
}

STAND_IN(pmix_host_register);
int stand_in_pmix_host_register(struct machine *machine UNUSED, struct xp_error *err UNUSED)
{
    return 0;
}

STAND_IN(pmix_calls_take);
int stand_in_pmix_calls_take(struct post *post UNUSED)
{
    return -1;
}

STAND_IN(open_mpi_environment);
char **stand_in_open_mpi_environment(char **environment, const struct rank *rank UNUSED,
                                     int crowd UNUSED)
{
    return environment;
}

STAND_IN(strays_new);
struct strays *stand_in_strays_new(struct machine *machine UNUSED)
{
    return NULL;
}

/* Streams, on which no rank says anything */

STAND_IN(inlet_open);
int stand_in_inlet_open(struct rank *rank UNUSED)
{
    return descriptor_add_null();
}

STAND_IN(outlet_open);
int stand_in_outlet_open(struct rank *rank UNUSED, int stream UNUSED)
{
    return descriptor_add_null();
}

/* Files and memory */

STAND_IN(files_read);
char *stand_in_files_read(const char *path, size_t most UNUSED)
{
    return g_strdup(file_at(path) ? file_at(path)->text->str : self->host->name);
}

STAND_IN(files_remove);
void stand_in_files_remove(const char *path UNUSED)
{
}

STAND_IN(mallopt);
int stand_in_mallopt(int parameter UNUSED, int value UNUSED)
{
    return 1;
}
