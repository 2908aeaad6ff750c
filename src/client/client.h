/* client.h - what commands ask of a pool. Every call blocks.
 *
 * A daemon that is being restarted is waited for, and a request that it dropped is sent again, so
 * callers see no trace of the restart. */
#ifndef XP_CLIENT_CLIENT_H
#define XP_CLIENT_CLIENT_H

#include "base/error.h"

struct client;

/* What to do when the pool is not running. Starting it is reported in one line on stderr. */
enum client_start {
    CLIENT_START_NEVER,   /* fail */
    CLIENT_START_IF_USED, /* start it if it has state; else it is a pool with no jobs or machines */
    CLIENT_START_ALWAYS,
};

/* For the pool that pool_dir_find() names. Connects at the first request. */
struct client *client_new(enum client_start start);
/* Accepts NULL. */
void client_free(struct client *client);
const char *client_pool_dir(const struct client *client);

#endif
