#include "tools/host_actions.h"

#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "client/pool.h"
#include "config/config.h"
#include "config/pool_dir.h"
#include "tools/json_output.h"
#include "tools/phrase.h"
#include "tools/table.h"
#include "wire/trust.h"

enum { LONGEST_INPUT = 8192 };

/* The value that the host's file gives a setting, or NULL. Free it with g_free(). */
static char *chosen_value(const struct client *client, const char *name)
{
    struct config *config = config_load(client_pool_dir(client), NULL);
    const struct macro *macro = config ? macros_find(config_macros(config), name) : NULL;
    char *value = macro && macro->place.file ? g_strdup(config_string(config, name)) : NULL;

    config_free(config);
    return value;
}

static void say_if_personal(const struct client *client)
{
    g_autofree char *user = trust_user_name(geteuid());

    if (!pool_dir_is_system(client_pool_dir(client)))
        xp_note("this is a personal pool: every job on this host runs as %s, whoever submits it",
                user);
}

int host_invite(struct client *client, struct client_invitation invitation, struct xp_error *err)
{
    g_autofree char *own_domain = chosen_value(client, "UID_DOMAIN");
    g_autofree char *token = NULL;

    if (!invitation.domain)
        invitation.domain = own_domain;
    if (!(token = client_invite(client, &invitation, err)))
        return -1;
    puts(token);
    xp_note("run 'xpool join TOKEN' on one host within %s; its roles will be %s, in %s%s",
            phrase_duration(invitation.seconds * 1000).text, host_roles_text(invitation.roles),
            invitation.domain ? "the domain " : "a domain of its own",
            invitation.domain ? invitation.domain : "");
    say_if_personal(client);
    return 0;
}

int host_check_is_free(struct client *client, struct xp_error *err)
{
    g_autoptr(GArray) daemons = g_array_new(FALSE, FALSE, sizeof(struct client_daemon));
    int running = client_list_daemons(client, daemons, err);

    if (running > 0)
        return xp_fail(err,
                       "the pool in %s is running; stop it with 'xpool stop', or name another "
                       "directory in XPOOL_DIR",
                       client_pool_dir(client));
    return running;
}

static void note_override(const struct client *client, const char *name, const char *before,
                          const char *cause)
{
    g_autofree char *now = chosen_value(client, name);

    if (before && now && strcmp(before, now) != 0)
        xp_note("%s is %s, not %s: %s", name, now, before, cause);
}

static bool has_queue(const struct client *client)
{
    g_autofree char *path = g_build_filename(client_pool_dir(client), "spool", "queue.db", NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static int report_membership(const struct client *client, struct xp_error *err)
{
    struct membership membership;
    int rc = membership_load(&membership, client_pool_dir(client), err);

    if (rc == 0)
        phrase_print_line(stdout, 0, "This host has joined the pool at %s as %s (%s).",
                          membership.head_address, membership.name,
                          host_roles_text(membership.roles));
    if (rc == 0 && !(membership.roles & HOST_SUBMITS) && has_queue(client))
        xp_note("it had a queue of its own; any jobs in that wait, unseen, until 'xpool leave'");
    membership_clear(&membership);
    return rc;
}

int host_join(struct client *client, const char *token, struct xp_error *err)
{
    g_autofree char *name = chosen_value(client, "MACHINE_NAME");
    g_autofree char *domain = chosen_value(client, "UID_DOMAIN");
    char input[LONGEST_INPUT + 1];

    if (strcmp(token, "-") == 0) {
        input[fread(input, 1, LONGEST_INPUT, stdin)] = '\0';
        token = input;
    }
    if (client_join(client, token, err) < 0)
        return xp_wrap(err, "cannot join");
    note_override(client, "MACHINE_NAME", name, "a host's name must be plain, and its alone");
    note_override(client, "UID_DOMAIN", domain, "the invitation fixes it");
    if (client_start_pool(client, err) < 0)
        return xp_wrap(err,
                       "this host has joined, and needs only 'xpool start' once this is mended");
    say_if_personal(client);
    return report_membership(client, err);
}

int host_leave(struct client *client, struct xp_error *err)
{
    const char *pool_dir = client_pool_dir(client);
    g_autofree char *path = g_build_filename(pool_dir, MEMBERSHIP_FILE, NULL);

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return xp_fail(err, "the host in %s has joined no pool", pool_dir);
    if (access(pool_dir, W_OK) < 0)
        return xp_fail_errno(err, "cannot change %s", pool_dir);
    if (client_stop_pool(client, false, err) < 0)
        return -1;
    if (unlink(path) < 0)
        return xp_fail_errno(err, "cannot remove %s", path);
    puts("This host has left the pool. 'xpool revoke' on the head frees its name.");
    return 0;
}

int host_revoke(struct client *client, const char *name, struct xp_error *err)
{
    if (client_revoke(client, name, err) < 0)
        return -1;
    phrase_print_line(stdout, 0,
                      "The host %s is shut out. Jobs that it was running start again when their "
                      "leases end.",
                      name);
    return 0;
}

static const char *const states[] = {
    [HOST_AWAY] = "away",
    [HOST_CONNECTED] = "connected",
    [HOST_REVOKED] = "revoked",
};

static void add_object(const struct client_host *host, void *array)
{
    json_array_append_new(
        array, json_pack("{so sb sb so so? ss}", "name", json_output_string(host->name), "executes",
                         !!(host->roles & HOST_EXECUTES), "submits", !!(host->roles & HOST_SUBMITS),
                         "domain", json_output_string(host->domain), "address",
                         *host->address ? json_output_string(host->address) : NULL, "state",
                         states[host->state]));
}

static int list_as_json(struct client *client, struct xp_error *err)
{
    json_t *array = json_array();
    int rc = client_list_hosts(client, add_object, array, err);

    if (rc == 0)
        json_output_print(array);
    json_decref(array);
    return rc;
}

static void add_row(const struct client_host *host, void *table)
{
    table_add_text(table, host->name);
    table_add_text(table, host_roles_text(host->roles));
    table_add_text(table, host->domain);
    table_add_text(table, *host->address ? host->address : "-");
    table_add_text(table, states[host->state]);
}

static int list_as_table(struct client *client, struct xp_error *err)
{
    static const char *const headings[] = { "HOST", "ROLES", "DOMAIN", "ADDRESS", "STATE" };
    struct table *table = table_new(stdout, 2);
    int rc;

    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        table_add_column(table, headings[i], TABLE_LEFT, 0);
    if ((rc = client_list_hosts(client, add_row, table, err)) == 0)
        table_flush(table);
    table_free(table);
    return rc;
}

int host_list(struct client *client, bool json, struct xp_error *err)
{
    return (json ? list_as_json : list_as_table)(client, err);
}
