/* quota.h - what one user's connections take of a daemon together: descriptors, buffers and time.
 * No I/O, no clock. */
#ifndef XP_WIRE_QUOTA_H
#define XP_WIRE_QUOTA_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum {
    QUOTA_BYTES = 256 << 20, /* of large frames that are not whole, and of answers not read */
    QUOTA_STINT_MS = 50,     /* of handling frames, after which others get a turn */
};

/* A user has one of each, so that commands cannot crowd out the processes that serve jobs. */
enum quota_kind { QUOTA_STRANGERS, QUOTA_CLIENTS, QUOTA_HELPERS };

struct quota {
    enum quota_kind kind;
    int connections;
    int64_t bytes;
    int64_t busy_ms; /* in the stint */
    int64_t busy_until_ms;
    int64_t rested_ms; /* no frame is handled before */
};

/* A table, whose quotas last as long as it does. */
GHashTable *quotas_new(void);
/* Counts a connection for that user or host. */
struct quota *quotas_join(GHashTable *quotas, const char *user, enum quota_kind kind);
/* Accepts NULL. */
void quota_leave(struct quota *quota);

/* The setting, or a part of the process's descriptors if that is less. */
int quota_most_connections(enum quota_kind kind, int setting, int64_t descriptors);
/* Changes what a connection counts for in *held. Fails if that grew, and past the limit. */
int quota_hold_bytes(struct quota *quota, int64_t *held, int64_t bytes, struct xp_error *err);
/* A frame was handled in that time. */
void quota_note_work(struct quota *quota, int64_t began_ms, int64_t ended_ms);

#endif
