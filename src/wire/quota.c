#include "wire/quota.h"

enum { REST_PER_OVERRUN = 2, LONGEST_REST_MS = 2000, PAUSE_MS = 2 };

GHashTable *quotas_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

struct quota *quotas_join(GHashTable *quotas, const char *user, enum quota_kind kind)
{
    g_autofree char *key = g_strdup_printf("%d %s", kind, user);
    struct quota *quota = g_hash_table_lookup(quotas, key);

    if (!quota) {
        quota = g_new(struct quota, 1);
        *quota = (struct quota){ .kind = kind };
        g_hash_table_insert(quotas, g_steal_pointer(&key), quota);
    }
    quota->connections++;
    return quota;
}

void quota_leave(struct quota *quota)
{
    if (quota)
        quota->connections--;
}

/* Helpers come with jobs and workflows, which have limits of their own. */
int quota_most_connections(enum quota_kind kind, int setting, int64_t descriptors)
{
    static const int parts[] = { [QUOTA_STRANGERS] = 8, [QUOTA_CLIENTS] = 4, [QUOTA_HELPERS] = 3 };

    return (int)MIN(descriptors / parts[kind], kind == QUOTA_HELPERS ? INT32_MAX : setting);
}

int quota_hold_bytes(struct quota *quota, int64_t *held, int64_t bytes, struct xp_error *err)
{
    bool grew = bytes > *held;

    quota->bytes += bytes - *held;
    *held = bytes;
    if (!grew || quota->bytes <= QUOTA_BYTES)
        return 0;
    return xp_fail(err,
                   "one user's connections may have at most %d MiB of messages under way; run "
                   "fewer commands at a time",
                   QUOTA_BYTES >> 20);
}

/* A stint ends with any pause, as that for a commit is. */
void quota_note_work(struct quota *quota, int64_t began_ms, int64_t ended_ms)
{
    if (began_ms >= quota->busy_until_ms + PAUSE_MS)
        quota->busy_ms = 0;
    quota->busy_ms += ended_ms - began_ms;
    quota->busy_until_ms = ended_ms;
    if (quota->busy_ms < QUOTA_STINT_MS)
        return;
    quota->rested_ms =
        ended_ms + 1 + MIN(REST_PER_OVERRUN * (quota->busy_ms - QUOTA_STINT_MS), LONGEST_REST_MS);
    quota->busy_ms = 0;
}
