#include "relay/requests.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "relay/carriers.h"
#include "relay/followers.h"
#include "relay/listener.h"
#include "relay/roster.h"
#include "relay/token.h"

struct caller {
    struct relay *relay;
    struct conn *conn;
    uid_t uid;
    struct task *confirm; /* a revocation */
};

static int refuse(const struct caller *caller, const struct xp_error *err)
{
    conn_send_error(caller->conn, err);
    return 0;
}

static int check_word(const char *word, const char *what, const char *signs, struct xp_error *err)
{
    g_autofree char *allowed = g_strconcat(G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, signs, NULL);

    if (word[strspn(word, allowed)] || strlen(word) > UINT8_MAX)
        return xp_fail(err, "'%.100s' is no %s: use up to 255 letters, digits and any of %s", word,
                       what, signs);
    return 0;
}

static void send_token(const struct caller *caller, struct token *token, const char *address)
{
    const struct relay *relay = caller->relay;
    g_autofree char *text = NULL;

    token->addresses =
        *address ? g_strsplit(address, ",", -1) : listener_guess_addresses(relay->listener);
    token->port = listener_port(relay->listener);
    g_strlcpy(token->key, relay->key, sizeof token->key);
    text = token_to_text(token);
    frame_put_string(conn_begin(caller->conn, MSG_DONE), text);
    token_clear(token);
}

static int on_invite(struct frame *in, void *context)
{
    const struct caller *caller = context;
    struct token token = { 0 };
    struct invitation invitation = { token.secret,
                                     .roles = frame_get_range(in, 1, HOST_ALL_ROLES) };
    const char *address;
    struct xp_error err;

    invitation.domain = frame_get_string(in);
    address = frame_get_string(in);
    invitation.expires_s = (xp_wall_ms() + 999) / 1000 + frame_get_range(in, 1, INT32_MAX);
    if (in->bad)
        return -1;
    if (check_word(invitation.domain, "domain", "._-", &err) < 0 ||
        check_word(address, "address", "._-:,", &err) < 0 ||
        listener_open(caller->relay->listener, &err) < 0)
        return refuse(caller, &err);
    keys_make_secret(token.secret, SECRET_LENGTH);
    members_invite(caller->relay->members, &invitation);
    xp_log("uid %u has invited a host to %s", caller->uid, host_roles_text(invitation.roles));
    send_token(caller, &token, address);
    return 0;
}

static int fail_unknown(const struct relay *relay, const char *name, struct xp_error *err)
{
    const GPtrArray *hosts = members_all(relay->members);
    struct xp_nearest nearest = { .word = name };

    for (guint i = 0; i < hosts->len; i++) {
        const struct host *host = hosts->pdata[i];

        if (host->is_revoked && g_ascii_strcasecmp(host->name, name) == 0)
            return xp_fail(err, "%s has been revoked already", host->name);
        if (!host->is_revoked)
            xp_nearest_offer(&nearest, host->name);
    }
    if (nearest.best)
        return xp_fail(err, "no host named %.200s has joined (did you mean %s?)", name,
                       nearest.best);
    return xp_fail(err, "no host named %.200s has joined; 'xpool hosts' lists those that have",
                   name);
}

static int on_revoke(struct frame *in, void *context)
{
    const struct caller *caller = context;
    struct relay *relay = caller->relay;
    const char *name = frame_get_string(in);
    const struct host *host = members_by_name(relay->members, name);
    struct xp_error err;

    if (in->bad)
        return -1;
    if (!host) {
        fail_unknown(relay, name, &err);
        return refuse(caller, &err);
    }
    members_revoke(relay->members, host);
    xp_log("uid %u has revoked the host %s", caller->uid, host->name);
    roster_announce(relay, host);
    carriers_await(relay->carriers, caller->confirm);
    return 0;
}

static void confirm(void *context)
{
    conn_begin(((struct caller *)context)->conn, MSG_DONE);
}

static int on_list(struct frame *in XP_UNUSED, void *context)
{
    const struct caller *caller = context;
    const GPtrArray *hosts = members_all(caller->relay->members);
    struct frame_buffer *out = conn_begin(caller->conn, MSG_DONE);

    frame_put_int(out, hosts->len);
    for (guint i = 0; i < hosts->len; i++) {
        const struct host *host = hosts->pdata[i];
        bool is_connected = followers_have(caller->relay->followers, host);

        frame_put_string(out, host->name);
        frame_put_int(out, host->roles);
        frame_put_string(out, host->domain);
        frame_put_string(out, host->address);
        frame_put_int(out, host->is_revoked ? HOST_REVOKED
                           : is_connected   ? HOST_CONNECTED
                                            : HOST_AWAY);
    }
    return 0;
}

static void on_closed(void *context)
{
    struct caller *caller = context;

    carriers_stop_awaiting(caller->relay->carriers, caller->confirm);
    task_free(caller->confirm);
    g_free(caller);
}

void requests_welcome(struct relay *relay, struct conn *conn, const struct identity *who)
{
    static const struct conn_route routes[] = {
        { MSG_INVITE, on_invite },
        { MSG_REVOKE, on_revoke },
        { MSG_LIST_HOSTS, on_list },
        { 0 },
    };
    static const struct conn_handler handler = { routes, on_closed };
    struct caller *caller = g_new(struct caller, 1);

    *caller =
        (struct caller){ relay, conn, who->uid, task_new(relay->daemon.loop, confirm, caller) };
    conn_hand_over(conn, who->role, &handler, caller);
}
