/* tethers.h - has the kernel kill process groups when this process dies, however it does.
 *
 * A tether is a pair of sockets, of which the first to be closed signals the owner of the other.
 * They are held by sleeping threads with descriptor tables of their own, so they count against no
 * limit of the caller's, and a fork does not copy them. */
#ifndef XP_BASE_TETHERS_H
#define XP_BASE_TETHERS_H

#include <sys/types.h>

struct tether;

/* Starts zeroed, and lasts as long as the process. */
struct tethers {
    struct tether_holder *holders;
};

/* NULL if the host cannot spare one. It never hits a later group of the same number. */
struct tether *tether_tie(struct tethers *tethers, pid_t group);
/* For a group that is done for: the tether may serve another. Accepts NULL. */
void tether_give_back(struct tether *tether);

#endif
