/* door.h - where a manager's children call it. */
#ifndef XP_MPIEXEC_DOOR_H
#define XP_MPIEXEC_DOOR_H

#include <event2/bufferevent.h>

#include "mpiexec/contact.h"
#include "mpiexec/manager.h"

struct door;
/* Takes over the stream of a caller who is this user, or has proved the secret. */
typedef void door_fn(struct bufferevent *stream, void *context);

/* It lasts as long as the process, and borrows `terms`, which has the level, limit and secret. */
struct door *door_new(const struct manager *manager, const struct contact *terms, door_fn *welcome,
                      void *context);
/* The contact for a child on this host or on another, to be freed with g_free(); or NULL. It
 * listens on the network only once one of the latter needs it. */
char *door_contact(struct door *door, bool is_on_this_host, struct xp_error *err);

#endif
