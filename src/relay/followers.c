#include "relay/followers.h"

#include <string.h>

#include "base/log.h"
#include "relay/roster.h"

struct followers {
    struct relay *relay;
    GHashTable *by_key;
};

struct follower {
    struct followers *followers;
    struct stream *stream;
    const struct host *host; /* the head never forgets one */
    bool takes_changes;
};

static bool concerns(const struct host *a, const struct host *b)
{
    return (a->roles & HOST_SUBMITS && b->roles & HOST_EXECUTES) ||
           (b->roles & HOST_SUBMITS && a->roles & HOST_EXECUTES);
}

/* All whom that host can concern, which for most is far from all. */
static const GPtrArray *counterparts(const struct relay *relay, const struct host *host)
{
    return (host->roles & HOST_SUBMITS ? members_all : members_submitters)(relay->members);
}

static void send_roster(const struct follower *follower)
{
    struct relay *relay = follower->followers->relay;
    const GPtrArray *hosts = counterparts(relay, follower->host);

    roster_put_host(stream_begin(follower->stream, MSG_HOST),
                    &(struct host){ HEAD_HOST, relay->key, HOST_ALL_ROLES,
                                    relay->daemon.trust.domain, .address = "" });
    for (guint i = 0; i < hosts->len; i++) {
        const struct host *host = hosts->pdata[i];

        if (!host->is_revoked && concerns(host, follower->host))
            roster_put_host(stream_begin(follower->stream, MSG_HOST), host);
    }
    stream_begin(follower->stream, MSG_ROSTER_END);
}

void followers_tell(struct followers *followers, const struct host *changed)
{
    const GPtrArray *hosts = counterparts(followers->relay, changed);
    const struct follower *follower = g_hash_table_lookup(followers->by_key, changed->key);

    if (follower && changed->is_revoked) {
        stream_begin(follower->stream, MSG_REVOKED);
        stream_finish(follower->stream);
    }
    for (guint i = 0; i < hosts->len; i++) {
        const struct host *host = hosts->pdata[i];

        follower = g_hash_table_lookup(followers->by_key, host->key);
        if (!follower || host->is_revoked || !concerns(host, changed))
            continue;
        if (follower->takes_changes)
            roster_put_host(stream_begin(follower->stream, MSG_HOST_CHANGED), changed);
        else
            send_roster(follower);
    }
}

static int on_frame(struct frame *in XP_UNUSED, void *context XP_UNUSED)
{
    return -1;
}

static void on_closed(const char *why, void *context)
{
    struct follower *follower = context;
    GHashTable *by_key = follower->followers->by_key;

    if (g_hash_table_lookup(by_key, follower->host->key) == follower) {
        xp_log("lost the host %s: %s", follower->host->name, why ? why : "it hung up");
        g_hash_table_remove(by_key, follower->host->key);
    }
    g_free(follower);
}

void followers_add(struct followers *followers, struct stream *stream, const struct host *host,
                   const char *address, int port, bool takes_changes)
{
    static const struct stream_handler handler = { NULL, on_frame, on_closed };
    struct follower *earlier = g_hash_table_lookup(followers->by_key, host->key);
    struct follower *follower = g_new(struct follower, 1);

    *follower = (struct follower){ followers, stream, host, takes_changes };
    if (earlier)
        stream_drop(earlier->stream, "it has called again");
    if (members_locate(followers->relay->members, host, address, port) &&
        host->roles & HOST_SUBMITS)
        followers_tell(followers, host);
    g_hash_table_insert(followers->by_key, host->key, follower);
    xp_log("the host %s is connected, from %s", host->name, address);
    stream_hand_over(stream, &handler, follower);
    stream_allow(stream, 0);
    send_roster(follower);
}

bool followers_have(const struct followers *followers, const struct host *host)
{
    return g_hash_table_contains(followers->by_key, host->key);
}

struct followers *followers_new(struct relay *relay)
{
    struct followers *followers = g_new(struct followers, 1);

    *followers = (struct followers){ relay, g_hash_table_new(g_str_hash, g_str_equal) };
    return followers;
}
