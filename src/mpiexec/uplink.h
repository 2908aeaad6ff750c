/* uplink.h - a manager's link to its parent, up to the point where it has joined.
 *
 * It first sets the manager's clock by its parent's, from a few pings. The parent
 * has done the same, so the offsets add up down the tree. */
#ifndef XP_MPIEXEC_UPLINK_H
#define XP_MPIEXEC_UPLINK_H

#include "match/layout.h"
#include "mpiexec/contact.h"
#include "mpiexec/manager.h"
#include "mpiexec/tree_link.h"

/* The descriptor on which a site manager finds the machine manager that started it. */
enum { UPLINK_FIRST_CHILD_FD = 3 };

/* Embed it, and fill in the first four. */
struct uplink {
    struct manager *manager;
    loop_fn *joined; /* the blueprint has come */
    post_fn *post;
    loop_fn *lost; /* also if the parent cannot be reached */

    struct contact contact;
    struct tree_link *link; /* NULL before it is reached, and after it is lost */
    struct blueprint blueprint;
    int pongs;
    int64_t least_offset_us;
    int64_t most_offset_us;
};

/* Reads the contact from the environment, or exits. */
void uplink_read_contact(struct uplink *uplink);
void uplink_dial(struct uplink *uplink);
/* Instead, takes over a socket to the parent. */
void uplink_adopt(struct uplink *uplink, int fd);

#endif
