/* listener.h - the TCP port on which other hosts reach this one. */
#ifndef XP_RELAY_LISTENER_H
#define XP_RELAY_LISTENER_H

#include "relay/relay.h"

struct listener *listener_new(struct relay *relay);
/* Listens where the settings say, unless it does so already. */
int listener_open(struct listener *listener, struct xp_error *err);
/* 0 while it does not listen. */
int listener_port(const struct listener *listener);
/* The one address that it listens on, or NULL for all. */
const char *listener_address(const struct listener *listener);
/* The names and numbers by which others may reach it, likeliest first. Free with g_strfreev(). */
char **listener_guess_addresses(const struct listener *listener);

#endif
