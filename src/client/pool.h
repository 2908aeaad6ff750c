/* pool.h - starting, stopping and looking at this host's daemons and the pool's machines. */
#ifndef XP_CLIENT_POOL_H
#define XP_CLIENT_POOL_H

#include <glib.h>
#include <stdbool.h>

#include "classad/classad.h"
#include "client/client.h"

/* Returns once jobs can run: 1 if this call started the pool, 0 if it was running. */
int client_start_pool(struct client *client, struct xp_error *err);

/* These return 1 when done, 0 if the pool is not running (they never start it), or -1. */

/* Returns once all is down. Running jobs go back to idle or, if peaceful, finish first. */
int client_stop_pool(struct client *client, bool peaceful, struct xp_error *err);
/* Replaces the matchmaker, the schedd and the startd while jobs run on. */
int client_restart_pool(struct client *client, struct xp_error *err);
/* Returns once the daemons have applied the stored settings. */
int client_reload_pool(struct client *client, struct xp_error *err);

/* Has the schedd, if one answers soon, keep its database fit for copying while the client lasts. */
void client_keep_queue_log(struct client *client);

struct client_daemon {
    char name[16]; /* supervisor, launcher, matchmaker, schedd, startd or agent */
    int pid;       /* 0 while it waits to be restarted */
    int restarts;
    int64_t started; /* seconds since the epoch */
};

/* Appends a struct client_daemon for each process to daemons. */
int client_list_daemons(struct client *client, GArray *daemons, struct xp_error *err);

/* The ads of the slots that satisfy constraint (NULL for all), by machine: its partitionable slot,
 * then a dynamic one for each claim. An ad may be chained to an earlier one. The array frees its
 * ads. NULL on failure. */
GPtrArray *client_list_slots(struct client *client, const char *constraint, struct xp_error *err);

struct machine_search {
    const char *constraint; /* on the slots of the machines that are found */
    const char *test;       /* on a machine, with the job as its target; NULL for any */
    const struct classad *job;
    bool as_if_empty; /* the test sees a machine as it would be with no job on it */
    int most;
    bool all_or_none; /* nothing is sent if more than the most would pass */
};

/* The slots of the first machines that pass, as above, and whether no other does. */
GPtrArray *client_search_machines(struct client *client, const struct machine_search *search,
                                  bool *are_all);

#endif
