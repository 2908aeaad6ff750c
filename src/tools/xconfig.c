/* xconfig - shows, changes and checks a host's settings. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "client/pool.h"
#include "config/config.h"
#include "config/pool_dir.h"
#include "config/setting_guess.h"
#include "config/settings.h"
#include "tools/cli.h"

enum { OPTION_VERBOSE = 1, OPTION_DUMP, OPTION_SET, OPTION_UNSET, OPTION_CHECK };

static const struct cli_option options[] = {
    { OPTION_VERBOSE, "verbose", NULL, "add each value's origin, default and meaning" },
    { OPTION_DUMP, "dump", NULL, "print all settings, or those whose names contain a NAME" },
    { OPTION_SET, "set", "NAME=VALUE", "store a value, and apply it to a running pool" },
    { OPTION_UNSET, "unset", "NAME", "go back to the default" },
    { OPTION_CHECK, "check", "FILE", "report the mistakes in a file of settings" },
    { 0 },
};

static const struct cli_option compat_options[] = {
    CLI_HOST_OPTIONS,
    { CLI_IGNORED, "expanded", NULL, NULL },
    { CLI_IGNORED, "master", NULL, NULL },
    { CLI_IGNORED, "collector", NULL, NULL },
    { CLI_IGNORED, "negotiator", NULL, NULL },
    { CLI_IGNORED, "schedd", NULL, NULL },
    { CLI_IGNORED, "startd", NULL, NULL },
    { 0 },
};

static const struct cli_command command = {
    .usage = "[-v] NAME...\n[-v] -dump [NAME]...\n{-set NAME=VALUE | -unset NAME}...\n-check FILE",
    .summary = "Shows and changes this host's settings, which xpool.conf(5) describes.",
    .options = options,
    .compat_options = compat_options,
    .examples = "xconfig NUM_CPUS\n"
                "xconfig -v MEMORY                 # where it comes from, and what it means\n"
                "xconfig -set NUM_CPUS=4 -set 'START = KeyboardIdle > 600'\n",
};

struct request {
    GPtrArray *names; /* both borrow their words */
    GPtrArray *changes;
    const char *checked;
    bool verbose;
    bool dump;
};

static void take_change(struct request *request, const char *text, bool sets)
{
    if (sets != (strchr(text, '=') != NULL))
        cli_usage_error("write %s, not '%s'", sets ? "-set NAME=VALUE" : "-unset NAME", text);
    g_ptr_array_add(request->changes, (char *)text);
}

static void read_arguments(struct request *request, char **argv)
{
    struct cli cli = cli_begin(&command, argv);
    int actions;

    for (int option; (option = cli_next(&cli)) != CLI_END;) {
        if (option == CLI_OPERAND)
            g_ptr_array_add(request->names, (char *)cli.value);
        else if (option == OPTION_SET || option == OPTION_UNSET)
            take_change(request, cli.value, option == OPTION_SET);
        else if (option == OPTION_CHECK)
            request->checked = cli.value;
        request->verbose |= option == OPTION_VERBOSE;
        request->dump |= option == OPTION_DUMP;
    }
    actions = (request->names->len > 0 || request->dump) + (request->changes->len > 0) +
              (request->checked != NULL);
    if (actions == 0)
        cli_usage_error("name a setting, or give -dump, -set, -unset or -check");
    if (actions > 1)
        cli_usage_error("show, change or check settings, but only one of these at a time");
}

/* Showing */

static void print_line(const char *label, const char *separator, const char *text)
{
    g_autofree char *line = g_strconcat(label, separator, text, NULL);

    puts(xp_one_line(g_strchomp(line)));
}

static void print_details(const struct macro *macro, const char *value)
{
    const struct setting *setting = setting_find(macro->name);

    if (macro->place.file) {
        g_autofree char *place = g_strdup_printf("%s:%d", macro->place.file, macro->place.line);

        print_line("  # origin", ": ", place);
    } else {
        print_line("  # origin", ": ", "the default");
    }
    if (macro->place.file && strcmp(macro->value, value) != 0)
        print_line("  # written", ": ", macro->value);
    if (!setting)
        return;
    print_line("  # default", ": ", setting_default_text(setting));
    print_line("  # meaning", ": ", setting->meaning);
}

static void print_assignment(const struct request *request, const struct config *config,
                             const char *name)
{
    const struct setting *setting = setting_find(name);
    const struct macro *macro = macros_find(config_macros(config), name);

    print_line(setting && !setting_is_family(setting) ? setting->name : macro->name, " = ",
               config_string(config, name));
    if (request->verbose)
        print_details(macro, config_string(config, name));
}

static int show_one(const struct request *request, const struct config *config, const char *name)
{
    const char *value = config_string(config, name);

    if (!value && setting_guess(name))
        xp_note("there is no setting %s (did you mean %s?)", name, setting_guess(name));
    else if (!value)
        xp_note("there is no setting %s; xconfig -dump lists them", name);
    else if (request->verbose)
        print_assignment(request, config, name);
    else
        print_line("", "", value);
    return value ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void dump(const struct request *request, const struct config *config)
{
    const GPtrArray *all = config_macros(config)->names;

    for (guint i = 0; i < all->len; i++) {
        bool wanted = request->names->len == 0;

        for (guint each = 0; each < request->names->len; each++)
            wanted |= strcasestr(all->pdata[i], request->names->pdata[each]) != NULL;
        if (wanted)
            print_assignment(request, config, all->pdata[i]);
    }
}

static int show(const struct request *request, const struct config *config)
{
    int status = EXIT_SUCCESS;

    if (request->dump)
        dump(request, config);
    for (guint i = 0; i < request->names->len && !request->dump; i++)
        status |= show_one(request, config, request->names->pdata[i]);
    return status;
}

/* Changing and checking */

static int store(GPtrArray *changes, const char *pool_dir, struct xp_error *err)
{
    struct client *client;
    int rc;

    g_ptr_array_add(changes, NULL);
    if (config_store(pool_dir, (char **)changes->pdata, err) < 0)
        return -1;
    client = client_new(CLIENT_START_NEVER);
    rc = client_reload_pool(client, err);
    client_free(client);
    return rc < 0 ? xp_wrap(err, "the settings are stored, but the pool did not take them") : 0;
}

/* It fails on warnings too: a misspelt name is the most common mistake. */
static int check(const char *path)
{
    g_autoptr(GPtrArray) mistakes = config_check_file(path);

    for (guint i = 0; i < mistakes->len; i++)
        xp_note("%s", (char *)mistakes->pdata[i]);
    return mistakes->len > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void warn_if_unused(const struct config *config, const char *change)
{
    g_autofree char *name = g_strstrip(g_strndup(change, strcspn(change, "=")));
    const struct macro *macro = macros_find(config_macros(config), name);
    const char *guess = setting_guess(name);
    g_autofree char *hint = guess ? g_strdup_printf(" (did you mean %s?)", guess) : g_strdup("");

    if (macro && !macro->used)
        xp_note("warning: %s is not a setting%s; it is stored as a macro, which does nothing until "
                "a setting refers to it",
                name, hint);
}

static int run(const struct request *request)
{
    g_autofree char *pool_dir = pool_dir_find();
    guint changes = request->changes->len;
    struct config *config;
    struct xp_error err;
    int status;

    if (changes > 0 && store(request->changes, pool_dir, &err) < 0)
        return cli_fail(&err);
    if (!(config = config_load(pool_dir, &err)))
        return cli_fail(&err);
    for (guint i = 0; i < changes; i++)
        warn_if_unused(config, request->changes->pdata[i]);
    status = show(request, config);
    config_free(config);
    return status;
}

int main(int argc, char **argv)
{
    g_autoptr(GPtrArray) names = g_ptr_array_sized_new(argc);
    g_autoptr(GPtrArray) changes = g_ptr_array_new();
    struct request request = { .names = names, .changes = changes };

    read_arguments(&request, argv);
    return cli_finish(request.checked ? check(request.checked) : run(&request));
}
