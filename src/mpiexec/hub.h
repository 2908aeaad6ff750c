/* hub.h - the global or a site manager as a node of the tree: it takes in its children, routes
 * posts and gathers. A post climbs only as far as it must. */
#ifndef XP_MPIEXEC_HUB_H
#define XP_MPIEXEC_HUB_H

#include "match/layout.h"
#include "mpiexec/door.h"
#include "mpiexec/gather.h"

struct hub;

struct hub_place {
    const struct manager *manager;
    const struct blueprint *blueprint;
    struct member_span span; /* the members below it; in a managed job, all that may ever come */
    struct contact terms;    /* its children's level, the limit and the secret */
    post_fn *up;             /* gets what is for nobody below it, such as itself */
    void *context;
};

/* It lasts as long as the process, as must all that the place points to. */
struct hub *hub_new(const struct hub_place *place);
/* As door_contact(). */
char *hub_contact(struct hub *hub, bool is_on_this_host, struct xp_error *err);
/* Takes over the stream of a child that has no need to call. */
void hub_adopt(struct hub *hub, struct bufferevent *stream);
int hub_route(struct hub *hub, struct post *post);
void hub_send(struct hub *hub, struct frame_buffer *draft);
/* The member that the child goes by which that member is, or is below; or -1. */
int hub_child_of(const struct hub *hub, int member);
/* To that child itself, whatever the address. */
void hub_send_to_child(struct hub *hub, int child, struct frame_buffer *draft);
/* As tree_link.h has them, for all of its children. */
bool hub_has_room(const struct hub *hub);
void hub_make_room(struct hub *hub);
/* Whether any child that has joined is still there. */
bool hub_has_children(const struct hub *hub);

#endif
