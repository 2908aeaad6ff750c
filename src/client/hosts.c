#include "client/hosts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/process.h"
#include "client/line.h"
#include "config/pool_dir.h"
#include "wire/folders.h"

#define RELAY_PROGRAM "../libexec/xpool/xpool-relay"

/* On the head */

static int check_is_head(const struct client *client, struct xp_error *err)
{
    struct membership membership;
    int rc = membership_load(&membership, client->pool_dir, err);

    if (rc == 0 && !membership_is_head(&membership))
        rc = xp_fail(err, "only the pool's head keeps its hosts; do that on %s",
                     membership.head_address);
    membership_clear(&membership);
    return rc;
}

/* Clears the request. Free the answer's bytes even after a failure. */
static int ask_relay(struct client *client, struct frame_buffer *request, struct answer *answer,
                     struct xp_error *err)
{
    enum line_result result = check_is_head(client, err) < 0
                                  ? LINE_FAILED
                                  : line_ask(client, ROLE_RELAY, request, answer, err);

    frame_buffer_clear(request);
    return result == LINE_DOWN ? line_fail_down(client, err) : result == LINE_OK ? 0 : -1;
}

char *client_invite(struct client *client, const struct client_invitation *invitation,
                    struct xp_error *err)
{
    struct frame_buffer request = { 0 };
    struct answer answer = { 0 };
    char *token = NULL;

    frame_begin(&request, MSG_INVITE);
    frame_put_int(&request, invitation->roles);
    frame_put_string(&request, invitation->domain);
    frame_put_string(&request, invitation->address);
    frame_put_int(&request, invitation->seconds);
    if (ask_relay(client, &request, &answer, err) == 0) {
        struct frame in = answer_next(&answer);

        token = g_strdup(frame_get_string(&in));
    }
    free(answer.bytes);
    return token;
}

int client_revoke(struct client *client, const char *name, struct xp_error *err)
{
    struct frame_buffer request = { 0 };
    struct answer answer = { 0 };
    int rc;

    frame_begin(&request, MSG_REVOKE);
    frame_put_string(&request, name);
    rc = ask_relay(client, &request, &answer, err);
    free(answer.bytes);
    return rc;
}

static struct client_host get_host(struct frame *in)
{
    struct client_host host = { .name = frame_get_string(in) };

    host.roles = frame_get_range(in, 1, HOST_ALL_ROLES);
    host.domain = frame_get_string(in);
    host.address = frame_get_string(in);
    host.state = frame_get_range(in, HOST_AWAY, HOST_REVOKED);
    return host;
}

int client_list_hosts(struct client *client,
                      void (*each)(const struct client_host *, void *context), void *context,
                      struct xp_error *err)
{
    struct frame_buffer request = { 0 };
    struct answer answer = { 0 };
    int rc;

    frame_begin(&request, MSG_LIST_HOSTS);
    if ((rc = ask_relay(client, &request, &answer, err)) == 0) {
        struct frame in = answer_next(&answer);

        for (size_t left = frame_get_count(&in); left > 0; left--) {
            struct client_host host = get_host(&in);

            each(&host, context);
        }
        rc = in.bad ? line_fail_garbled(ROLE_RELAY, err) : 0;
    }
    free(answer.bytes);
    return rc;
}

/* On the host that joins */

static void give_up_root(void *context)
{
    const struct trust *trust = context;

    if (trust->is_system && process_become(trust->daemon_uid) < 0)
        _exit(EXIT_FAILURE);
}

static int spawn_relay(struct client *client, struct trust *trust, struct xp_error *err)
{
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "XPOOL_DIR", client->pool_dir, TRUE);
    g_autoptr(GError) error = NULL;
    char *program;
    int pair[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return xp_fail_errno(err, "cannot make a socket");
    client->lines[ROLE_RELAY].fd = pair[0];
    if ((program = process_path_beside(RELAY_PROGRAM, err)))
        g_spawn_async_with_fds("/", (char *[]){ program, "join", NULL }, environment,
                               G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                               give_up_root, trust, NULL, pair[1], -1, -1, &error);
    close(pair[1]);
    if (!program)
        return -1;
    free(program);
    return error ? xp_fail(err, "%s", error->message) : 0;
}

/* Root writes these into its own files, on the word of a process that is not root. */
static bool is_word(const char *text)
{
    return *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-")];
}

static int store_welcome(const char *pool_dir, struct frame *in, struct xp_error *err)
{
    struct membership membership = { .name = (char *)frame_get_string(in) };
    g_autofree char *name_setting = g_strconcat("MACHINE_NAME=", membership.name, NULL);
    g_autofree char *domain_setting = NULL;
    const char *domain;

    membership.roles = frame_get_range(in, 1, HOST_ALL_ROLES);
    domain = frame_get_string(in);
    domain_setting = g_strconcat("UID_DOMAIN=", domain, NULL);
    membership.head_address = (char *)frame_get_string(in);
    membership.head_port = (int)frame_get_range(in, 1, UINT16_MAX);
    membership.head_key = (char *)frame_get_string(in);
    if (in->bad || !is_word(membership.name) || !is_word(domain))
        return xp_fail(err, "the head's answer makes no sense");
    if (config_store(pool_dir, (char *[]){ name_setting, domain_setting, NULL }, err) < 0)
        return -1;
    return membership_store(&membership, pool_dir, err);
}

static int enrol(struct client *client, const char *token, const char *name, struct xp_error *err)
{
    struct channel *line = &client->lines[ROLE_RELAY];
    enum line_result result;
    struct frame answer;

    frame_begin(&line->out, MSG_JOIN);
    frame_put_string(&line->out, token);
    frame_put_string(&line->out, name);
    channel_flush(line);
    if ((result = line_read(client, ROLE_RELAY, -1, &answer, err)) == LINE_DOWN)
        return xp_fail(err, "xpool-relay died");
    return result == LINE_OK ? store_welcome(client->pool_dir, &answer, err) : -1;
}

int client_join(struct client *client, const char *token, struct xp_error *err)
{
    struct config *config = NULL;
    struct trust trust = { 0 };
    int rc = -1;

    if (pool_dir_create(client->pool_dir, err) == 0 &&
        (config = config_load(client->pool_dir, err)) &&
        trust_load(&trust, client->pool_dir, config, err) == 0 &&
        folders_make(client->pool_dir, &trust, err) == 0 && spawn_relay(client, &trust, err) == 0)
        rc = enrol(client, token, config_string(config, "MACHINE_NAME"), err);
    channel_close(&client->lines[ROLE_RELAY]);
    trust_clear(&trust);
    config_free(config);
    return rc;
}
