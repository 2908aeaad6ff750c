/* addresses.h - this host's network addresses, and listening on them. */
#ifndef XP_WIRE_ADDRESSES_H
#define XP_WIRE_ADDRESSES_H

#include <stdbool.h>

#include "base/error.h"

/* Whether a NETWORK_INTERFACE stands for all of them. */
bool address_is_wildcard(const char *address);
/* At most so many numbers by which other hosts may reach this one, or else the loopback address.
 * Free them with g_strfreev(). */
char **addresses_of_host(int most);
/* The name of the interface that has that address or name, or NULL. Free it with g_free(). */
char *address_interface(const char *address);
/* A TCP socket that listens and does not block, or -1 with errno. "*" is every address, and port 0
 * any that is free. */
int address_listen(const char *address, int port, struct xp_error *err);
int address_port_of(int fd);

#endif
