/* xuserprio - shows and changes what decides users' shares. */
#include <stdlib.h>

#include "base/text.h"
#include "config/value_text.h"
#include "tools/share_table.h"

enum { OPTION_SET_FACTOR = 1, OPTION_RESET_FACTOR, OPTION_RESET_USAGE, OPTION_QUOTAS };

static const struct cli_option options[] = {
    { OPTION_SET_FACTOR, "setfactor", "USER FACTOR", "twice the factor gets half the share" },
    { OPTION_RESET_USAGE, "resetusage", "USER", "stop counting the user's recent usage" },
    { OPTION_RESET_FACTOR, "resetfactor", "USER", "go back to DEFAULT_PRIO_FACTOR" },
    AD_OUTPUT_OPTIONS,
    { 0 },
};

static const struct cli_option compat_options[] = {
    CLI_HOST_OPTIONS,
    { OPTION_QUOTAS, "quotas", NULL, "show the groups instead" },
    { CLI_IGNORED, "all", NULL, NULL },
    { CLI_IGNORED, "allusers", NULL, NULL },
    { CLI_IGNORED, "most", NULL, NULL },
    { CLI_IGNORED, "priority", NULL, NULL },
    { CLI_IGNORED, "usage", NULL, NULL },
    { 0 },
};

static const struct cli_command command = {
    .usage = "[OPTION]... [USER]...\n-setfactor USER FACTOR",
    .summary = "Shows each user's share and priority, as xstatus -users does, or changes them.",
    .options = options,
    .compat_options = compat_options,
    .examples = "xuserprio\n"
                "xuserprio -setfactor ann 500      # twice the usual share\n"
                "xuserprio -resetusage physics.bob\n",
};

struct request {
    int change; /* an option, or 0 */
    const char *user;
    double factor;
    enum usage_topic topic;
    GPtrArray *names;
    struct ad_output *ads;
};

static void read_change(struct request *request, struct cli *cli, int option)
{
    const char *factor = option == OPTION_SET_FACTOR ? cli_next_word(cli) : NULL;

    if (request->change)
        cli_usage_error("make one change at a time");
    request->change = option;
    request->user = cli->value;
    if (option == OPTION_SET_FACTOR && !(factor && value_text_real(factor, &request->factor) &&
                                         request->factor >= 1 && request->factor <= LARGEST_FACTOR))
        cli_usage_error("-setfactor needs a user, and a number from 1 to %d", LARGEST_FACTOR);
}

static void read_arguments(struct request *request, char **argv)
{
    struct cli cli = cli_begin(&command, argv);

    for (int option; (option = cli_next(&cli)) != CLI_END;) {
        if (option == CLI_OPERAND)
            g_ptr_array_add(request->names, (char *)cli.value);
        else if (option == OPTION_QUOTAS)
            request->topic = TOPIC_GROUPS;
        else if (option < OPTION_QUOTAS)
            read_change(request, &cli, option);
        else
            ad_output_take_option(request->ads, &cli, option);
    }
    if (request->change &&
        (request->names->len > 0 || ad_output_format(request->ads) != AD_FORMAT_NONE))
        cli_usage_error("a change goes with no other option or name");
}

static int change(struct client *client, const struct request *request, struct xp_error *err)
{
    bool forgives = request->change == OPTION_RESET_USAGE;
    g_autofree char *name = client_set_user(
        client, request->user, forgives ? USER_FORGIVE : USER_SET_FACTOR, request->factor, err);
    g_autofree char *shown = name ? xp_shown_line(name) : NULL;

    if (!name)
        return -1;
    if (forgives)
        printf("The recent usage of %s was reset\n", shown);
    else if (request->change == OPTION_RESET_FACTOR)
        printf("The priority factor of %s is the default again\n", shown);
    else
        printf("The priority factor of %s was set to %.12g\n", shown, request->factor);
    return 0;
}

int main(int argc, char **argv)
{
    struct request request = {
        .names = g_ptr_array_sized_new(argc),
        .ads = ad_output_new(stdout, AD_FORMAT_NONE),
    };
    struct client *client;
    struct xp_error err;
    int rc;

    read_arguments(&request, argv);
    client = client_new(request.change ? CLIENT_START_ALWAYS : CLIENT_START_IF_USED);
    if (request.change)
        rc = change(client, &request, &err);
    else
        rc = share_table_show(client, &(struct usage_query){ .topic = request.topic }, NULL,
                              request.names, request.ads, &err);
    client_free(client);
    ad_output_free(request.ads);
    g_ptr_array_unref(request.names);
    return cli_finish(rc < 0 ? cli_fail(&err) : EXIT_SUCCESS);
}
