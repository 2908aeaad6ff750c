/* xpool - starts, stops and looks at this host's daemons. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "client/pool.h"
#include "config/config.h"
#include "config/pool_dir.h"
#include "tools/cli.h"
#include "tools/compat.h"
#include "tools/daemon_table.h"

/* Bits, so that an action can list those that it takes. */
enum { OPTION_SET = 1, OPTION_PEACEFUL = 2, OPTION_JSON = 4 };

static const struct cli_option options[] = {
    { OPTION_SET, "set", "NAME=VALUE", "start: store this setting first; may be repeated" },
    { OPTION_PEACEFUL, "peaceful", NULL, "stop: let running jobs finish" },
    { OPTION_JSON, "json", NULL, "status: print an array of {name, pid, ...}" },
    { 0 },
};

static const struct cli_command command = {
    .usage = "start [-set NAME=VALUE]...\nstop [-peaceful]\nrestart\nstatus [-json]\ncompat",
    .summary = "Starts, stops or shows the pool in XPOOL_DIR, by default your personal pool.\n"
               "Stopping puts running jobs back to idle; restarting leaves them running.\n"
               "compat prints the folder that has condor_submit and HTCondor's other commands.",
    .options = options,
    .examples = "xpool start -set NUM_CPUS=4    # offer four CPUs, now and from now on\n"
                "xpool status\n"
                "xpool stop -peaceful\n"
                "export PATH=\"$(xpool compat):$PATH\"\n",
};

struct request {
    struct client *client;
    int options;
    GPtrArray *settings; /* borrowed words */
};

static int report(const struct request *request, const char *state)
{
    char *pool_dir = g_strdup(client_pool_dir(request->client));

    printf("The pool in %s %s.\n", xp_one_line(pool_dir), state);
    g_free(pool_dir);
    return 0;
}

static int store_settings(struct request *request, struct xp_error *err)
{
    const char *pool_dir = client_pool_dir(request->client);

    g_ptr_array_add(request->settings, NULL);
    if (pool_dir_create(pool_dir, err) < 0)
        return -1;
    return config_store(pool_dir, (char **)request->settings->pdata, err);
}

/* An error in the settings is left for the daemons to report. */
static void warn_of_settings(const struct request *request)
{
    struct config *config = config_load(client_pool_dir(request->client), NULL);

    for (guint i = 0; config && i < config_warnings(config)->len; i++)
        xp_note("warning: %s", (char *)config_warnings(config)->pdata[i]);
    config_free(config);
}

static int start(struct request *request, struct xp_error *err)
{
    bool has_settings = request->options & OPTION_SET;
    int started;

    if (has_settings && store_settings(request, err) < 0)
        return -1;
    warn_of_settings(request);
    if ((started = client_start_pool(request->client, err)) < 0)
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
} actions[] = {
    { "start", start, OPTION_SET },    { "stop", stop, OPTION_PEACEFUL }, { "restart", restart, 0 },
    { "status", status, OPTION_JSON }, { "compat", compat, 0 },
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

static const struct action *read_arguments(struct request *request, char **argv)
{
    struct cli cli = cli_begin(&command, argv);
    const struct action *action = NULL;

    for (int option; (option = cli_next(&cli)) != CLI_END;) {
        if (option == CLI_OPERAND && action)
            cli_usage_error("'%s' is one word too many", cli.value);
        if (option == CLI_OPERAND)
            action = find_action(cli.value);
        if (option == OPTION_SET && !strchr(cli.value, '='))
            cli_usage_error("-set needs NAME=VALUE, not '%s'", cli.value);
        if (option == OPTION_SET)
            g_ptr_array_add(request->settings, (char *)cli.value);
        request->options |= option;
    }
    if (!action)
        cli_usage_error("say what to do: start, stop, restart, status or compat");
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
    struct request request = { .settings = g_ptr_array_sized_new(argc) };
    const struct action *action = read_arguments(&request, argv);
    struct xp_error err;
    int exit_status;

    request.client = client_new(CLIENT_START_NEVER);
    exit_status = action->run(&request, &err) < 0 ? cli_fail(&err) : EXIT_SUCCESS;
    client_free(request.client);
    g_ptr_array_unref(request.settings);
    return cli_finish(exit_status);
}

int main(int argc, char **argv)
{
    return compat_is_caller() ? condor_version(argv) : run(argc, argv);
}
