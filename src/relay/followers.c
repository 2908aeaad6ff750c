#include "relay/followers.h"

#include <string.h>

#include "base/log.h"

struct followers {
    struct relay *relay;
    GHashTable *by_key;
};

struct follower {
    struct followers *followers;
    struct stream *stream;
    const struct host *host; /* the head never forgets one */
};

static bool concerns(const struct host *a, const struct host *b)
{
    return (a->roles & HOST_SUBMITS && b->roles & HOST_EXECUTES) ||
           (b->roles & HOST_SUBMITS && a->roles & HOST_EXECUTES);
}

static void put_host(struct stream *stream, const struct host *host)
{
    struct frame_buffer *out = stream_begin(stream, MSG_HOST);

    frame_put_string(out, host->name);
    frame_put_string(out, host->key);
    frame_put_int(out, host->roles);
    frame_put_string(out, host->domain);
    frame_put_string(out, host->address);
    frame_put_int(out, host->port);
}

static void send_roster(const struct follower *follower)
{
    struct relay *relay = follower->followers->relay;
    const GPtrArray *hosts = members_all(relay->members);

    put_host(follower->stream, &(struct host){ HEAD_HOST, relay->key, HOST_ALL_ROLES,
                                               relay->daemon.trust.domain, .address = "" });
    for (guint i = 0; i < hosts->len; i++) {
        const struct host *host = hosts->pdata[i];

        if (!host->is_revoked && concerns(host, follower->host))
            put_host(follower->stream, host);
    }
    stream_begin(follower->stream, MSG_ROSTER_END);
}

void followers_tell(struct followers *followers, const struct host *changed)
{
    GHashTableIter all;
    void *each;

    g_hash_table_iter_init(&all, followers->by_key);
    while (g_hash_table_iter_next(&all, NULL, &each)) {
        const struct follower *follower = each;

        if (follower->host == changed && changed->is_revoked) {
            stream_begin(follower->stream, MSG_REVOKED);
            stream_finish(follower->stream);
        } else if (!follower->host->is_revoked && concerns(follower->host, changed)) {
            send_roster(follower);
        }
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
                   const char *address, int port)
{
    static const struct stream_handler handler = { NULL, on_frame, on_closed };
    struct follower *earlier = g_hash_table_lookup(followers->by_key, host->key);
    struct follower *follower = g_new(struct follower, 1);

    *follower = (struct follower){ followers, stream, host };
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
