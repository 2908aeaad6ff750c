/* join.h - xpool-relay join: enrols this host with a pool's head, for xpool join.
 *
 * It is a process of its own, so that the key is only ever handled by the daemons' user. Its
 * standard input is a socket, on which it gets an MSG_JOIN with the token and the name, and
 * answers MSG_ERROR or MSG_DONE: name, host_roles, domain, and the head's address, port and key. */
#ifndef XP_RELAY_JOIN_H
#define XP_RELAY_JOIN_H

/* Returns the exit status. */
int join_main(void);

#endif
