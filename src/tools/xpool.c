/* xpool - starts, stops and looks at this host's daemons, and joins hosts into a pool. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "client/pool.h"
#include "config/config.h"
#include "config/pool_dir.h"
#include "tools/backup.h"
#include "tools/cli.h"
#include "tools/compat.h"
#include "tools/daemon_table.h"
#include "tools/drain.h"
#include "tools/host_actions.h"
#include "tools/system_pool.h"

enum { INVITATION_S = 3600 };

/* Bits, so that an action can list those that it takes. */
enum {
    OPTION_SET = 1 << 0,
    OPTION_PEACEFUL = 1 << 1,
    OPTION_JSON = 1 << 2,
    OPTION_SYSTEM = 1 << 3,
    OPTION_ROLE = 1 << 4,
    OPTION_DOMAIN = 1 << 5,
    OPTION_EXPIRES = 1 << 6,
    OPTION_ADDRESS = 1 << 7,
    OPTION_NOW = 1 << 16,
    OPTION_CANCEL = 1 << 17,
    OPTION_WAIT = 1 << 18,
};

static const struct cli_option options[] = {
    { OPTION_SET, "set", "NAME=VALUE", "start, join: store this setting first; may be repeated" },
    { OPTION_PEACEFUL, "peaceful", NULL, "stop: let running jobs finish" },
    { OPTION_JSON, "json", NULL, "status, hosts: print an array of objects" },
    { OPTION_SYSTEM, "system", NULL, "start, join: as root, serve all of this host's users" },
    { OPTION_ROLE, "role", "ROLE", "invite: execute (the default), submit or both" },
    { OPTION_DOMAIN, "domain", "NAME", "invite: the UID_DOMAIN of the host that joins" },
    { OPTION_EXPIRES, "expires", "SECONDS", "invite: how long the token lasts (3600)" },
    { OPTION_ADDRESS, "address", "HOST", "invite: the name or number by which to reach this host" },
    { OPTION_NOW, "now", NULL, "drain: evict the running jobs" },
    { OPTION_CANCEL, "cancel", NULL, "drain: take jobs again" },
    { OPTION_WAIT, "wait", NULL, "drain: return when the machine is empty" },
    { 0 },
};

static const struct cli_command command = {
    .usage = "start [-system] [-set NAME=VALUE]...\n"
             "stop [-peaceful]\n"
             "restart\n"
             "status [-json]\n"
             "invite [-role ROLE] [-domain NAME] [-expires SECONDS] [-address HOST]\n"
             "join TOKEN [-system] [-set NAME=VALUE]...\n"
             "hosts [-json]\n"
             "revoke HOST\n"
             "leave\n"
             "drain [-now | -cancel] [-wait] [MACHINE]\n"
             "backup FOLDER\n"
             "compat",
    .summary = "Starts, stops or shows the pool in XPOOL_DIR, and joins other hosts to it.\n"
               "Stopping puts running jobs back to idle; restarting leaves them running.\n"
               "backup copies its state, even while it runs, to a new folder.\n"
               "compat prints the folder that has condor_submit and HTCondor's other commands.",
    .options = options,
    .examples = "xpool start -set NUM_CPUS=4    # offer four CPUs, now and from now on\n"
                "xpool status\n"
                "xpool invite | ssh node7 xpool join -\n"
                "xpool backup /backup/xpool-$(date +%F)\n"
                "xpool stop -peaceful\n"
                "export PATH=\"$(xpool compat):$PATH\"\n",
};

struct request {
    struct client *client;
    int options;
    const char *operand;
    GPtrArray *settings; /* borrowed words */
    struct client_invitation invitation;
};

static int report(const struct request *request, const char *state)
{
    char *pool_dir = g_strdup(client_pool_dir(request->client));

    printf("The pool in %s %s.\n", xp_one_line(pool_dir), state);
    g_free(pool_dir);
    return 0;
}

/* An error in the settings is left for the daemons to report. */
static void warn_of_settings(const struct request *request)
{
    struct config *config = config_load(client_pool_dir(request->client), NULL);

    for (guint i = 0; config && i < config_warnings(config)->len; i++)
        xp_note("warning: %s", (char *)config_warnings(config)->pdata[i]);
    config_free(config);
}

static int set_up(struct request *request, struct xp_error *err)
{
    const char *pool_dir = client_pool_dir(request->client);

    g_ptr_array_add(request->settings, NULL);
    if ((request->options & OPTION_SYSTEM && system_pool_make(pool_dir, err) < 0) ||
        config_store(pool_dir, (char **)request->settings->pdata, err) < 0)
        return -1;
    warn_of_settings(request);
    return 0;
}

static int start(struct request *request, struct xp_error *err)
{
    bool has_settings = request->options & OPTION_SET;
    int started;

    if (set_up(request, err) < 0 || (started = client_start_pool(request->client, err)) < 0)
        return -1;
    if (started || !has_settings)
        return report(request, started ? "has started" : "is already running");
    if (client_reload_pool(request->client, err) < 0)
        return -1;
    return report(request, "is already running, and has the new settings");
}

static int stop(struct request *request, struct xp_error *err)
{
    int stopped = client_stop_pool(request->client, request->options & OPTION_PEACEFUL, err);

    return stopped < 0 ? -1 : report(request, stopped ? "has stopped" : "is not running");
}

static int restart(struct request *request, struct xp_error *err)
{
    int restarted = client_restart_pool(request->client, err);

    if (restarted == 0)
        return start(request, err);
    if (restarted < 0)
        return -1;
    warn_of_settings(request);
    return report(request, "has restarted");
}

static int status(struct request *request, struct xp_error *err)
{
    return daemon_table_print(request->client, request->options & OPTION_JSON, err);
}

static int invite(struct request *request, struct xp_error *err)
{
    return host_invite(request->client, request->invitation, err);
}

static int join(struct request *request, struct xp_error *err)
{
    if (host_check_is_free(request->client, err) < 0 || set_up(request, err) < 0)
        return -1;
    return host_join(request->client, request->operand, err);
}

static int hosts(struct request *request, struct xp_error *err)
{
    return host_list(request->client, request->options & OPTION_JSON, err);
}

static int revoke_host(struct request *request, struct xp_error *err)
{
    return host_revoke(request->client, request->operand, err);
}

static int leave(struct request *request, struct xp_error *err)
{
    return host_leave(request->client, err);
}

static int drain(struct request *request, struct xp_error *err)
{
    enum drain_mode mode = request->options & OPTION_NOW ? DRAIN_NOW : DRAIN_GRACEFUL;

    if (request->options & OPTION_CANCEL && request->options != OPTION_CANCEL)
        cli_usage_error("-cancel goes with no other option");
    return drain_machine(request->client, request->operand,
                         request->options & OPTION_CANCEL ? DRAIN_CANCEL : mode,
                         request->options & OPTION_WAIT, err);
}

static int backup(struct request *request, struct xp_error *err)
{
    g_autofree char *state = g_strdup_printf("has been copied to %s", request->operand);

    if (backup_take(request->client, request->operand, err) < 0)
        return -1;
    return report(request, xp_one_line(state));
}

static int compat(struct request *request G_GNUC_UNUSED, struct xp_error *err)
{
    char *folder = compat_folder(err);

    if (!folder)
        return -1;
    puts(folder);
    free(folder);
    return 0;
}

static const struct action {
    const char *name;
    int (*run)(struct request *request, struct xp_error *err);
    int options;
    enum client_start start;
    const char *operand; /* what the word after it is; in brackets if it may be left out */
} actions[] = {
    { "start", start, .options = OPTION_SET | OPTION_SYSTEM },
    { "stop", stop, .options = OPTION_PEACEFUL },
    { "restart", .run = restart },
    { "status", status, .options = OPTION_JSON },
    { "invite", invite, OPTION_ROLE | OPTION_DOMAIN | OPTION_EXPIRES | OPTION_ADDRESS,
      .start = CLIENT_START_ALWAYS },
    { "join", join, OPTION_SET | OPTION_SYSTEM, .operand = "the token from 'xpool invite'" },
    { "hosts", hosts, OPTION_JSON, .start = CLIENT_START_IF_USED },
    { "revoke", revoke_host, .operand = "a host's name", .start = CLIENT_START_IF_USED },
    { "leave", .run = leave },
    { "drain", drain, OPTION_NOW | OPTION_CANCEL | OPTION_WAIT, .operand = "[a machine's name]" },
    { "backup", backup, .operand = "the name of a new folder" },
    { "compat", .run = compat },
};

static const struct action *find_action(const char *word)
{
    struct xp_nearest nearest = { .word = word };

    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (g_ascii_strcasecmp(actions[i].name, word) == 0)
            return &actions[i];
        xp_nearest_offer(&nearest, actions[i].name);
    }
    if (nearest.best)
        cli_usage_error("there is no action '%s' (did you mean %s?)", word, nearest.best);
    cli_usage_error("there is no action '%s'", word);
}

static void check_options(const struct action *action, int given)
{
    for (const struct cli_option *option = options; option->id; option++) {
        if (option->id & given & ~action->options)
            cli_usage_error("-%s does not go with %s", option->name, action->name);
    }
}

static unsigned read_roles(const char *word)
{
    static const char *const names[] = {
        [HOST_EXECUTES] = "execute", [HOST_SUBMITS] = "submit", [HOST_ALL_ROLES] = "both"
    };

    for (unsigned roles = HOST_EXECUTES; roles <= HOST_ALL_ROLES; roles++) {
        if (g_ascii_strcasecmp(word, names[roles]) == 0)
            return roles;
    }
    cli_usage_error("-role takes execute, submit or both, not '%s'", word);
}

static void take_value(struct request *request, int option, const struct cli *cli)
{
    if (option == OPTION_SET && !strchr(cli->value, '='))
        cli_usage_error("-set needs NAME=VALUE, not '%s'", cli->value);
    if (option == OPTION_SET)
        g_ptr_array_add(request->settings, (char *)cli->value);
    else if (option == OPTION_ROLE)
        request->invitation.roles = read_roles(cli->value);
    else if (option == OPTION_DOMAIN)
        request->invitation.domain = cli->value;
    else if (option == OPTION_EXPIRES)
        request->invitation.seconds = cli_int(cli, 1, INT32_MAX);
    else if (option == OPTION_ADDRESS)
        request->invitation.address = cli->value;
}

static const struct action *read_arguments(struct request *request, char **argv)
{
    struct cli cli = cli_begin(&command, argv);
    const struct action *action = NULL;

    for (int option; (option = cli_next(&cli)) != CLI_END; request->options |= option) {
        if (option != CLI_OPERAND)
            take_value(request, option, &cli);
        else if (!action)
            action = find_action(cli.value);
        else if (action->operand && !request->operand)
            request->operand = cli.value;
        else
            cli_usage_error("'%s' is one word too many", cli.value);
    }
    if (!action)
        cli_usage_error("say what to do, such as start, stop, status, invite or join");
    if (action->operand && *action->operand != '[' && !request->operand)
        cli_usage_error("%s needs %s", action->name, action->operand);
    check_options(action, request->options);
    return action;
}

static int condor_version(char **argv)
{
    static const struct cli_option none[] = { { 0 } };
    static const struct cli_command version = {
        .usage = "[OPTION]",
        .summary = "Shows the release of HTCondor that xpool follows, and xpool's own.",
        .options = none,
        .examples = "condor_version\n",
    };
    struct cli cli = cli_begin(&version, argv);

    if (cli_next(&cli) != CLI_END)
        cli_usage_error("'%s' is one word too many", cli.value);
    compat_print_version();
    return cli_finish(EXIT_SUCCESS);
}

static int run(int argc, char **argv)
{
    struct request request = { .settings = g_ptr_array_sized_new(argc),
                               .invitation = { HOST_EXECUTES, .seconds = INVITATION_S } };
    const struct action *action = read_arguments(&request, argv);
    struct xp_error err;
    int exit_status;

    if (request.options & OPTION_SYSTEM)
        g_setenv("XPOOL_DIR", SYSTEM_POOL_DIR, g_strcmp0(g_getenv("XPOOL_DIR"), "") == 0);
    request.client = client_new(action->start);
    exit_status = action->run(&request, &err) < 0 ? cli_fail(&err) : EXIT_SUCCESS;
    client_free(request.client);
    g_ptr_array_unref(request.settings);
    return cli_finish(exit_status);
}

int main(int argc, char **argv)
{
    return compat_is_caller() ? condor_version(argv) : run(argc, argv);
}
