/* xstatus - shows the pool's machines, and how they are shared. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "client/pool.h"
#include "tools/ad_output.h"
#include "tools/daemon_table.h"
#include "tools/schedd_table.h"
#include "tools/selection_option.h"
#include "tools/share_table.h"
#include "tools/slot_table.h"

enum {
    OPTION_CONSTRAINT = 1,
    OPTION_TOTAL,
    OPTION_DAEMONS,
    OPTION_AVAILABLE,
    OPTION_COMPACT,
    OPTION_CLAIMED,
    OPTION_SCHEDD,
    OPTION_USERS,
    OPTION_GROUPS,
    OPTION_LIMITS,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_BY,
};

static const struct cli_option options[] = {
    { OPTION_CONSTRAINT, "constraint", "EXPR", "only slots for which it holds" },
    { OPTION_TOTAL, "total", NULL, "print only the totals" },
    { OPTION_TOTAL, "totals", NULL, NULL },
    AD_OUTPUT_OPTIONS,
    { OPTION_DAEMONS, "daemons", NULL, "show this host's daemons instead" },
    { OPTION_AVAILABLE, "available", NULL, "only slots with a CPU free for jobs" },
    { OPTION_USERS, "users", NULL, "show each user's share and usage instead" },
    { OPTION_SINCE, "since", "TIME",
      "with -users: usage from a date on, or in the last 12h or 30d" },
    { OPTION_UNTIL, "until", "TIME", "with -users: usage before then" },
    { OPTION_BY, "by", "PERIOD", "with -users: usage by hour, day, week, month or year" },
    { OPTION_GROUPS, "groups", NULL, "show the accounting groups instead" },
    { OPTION_LIMITS, "limits", NULL, "show the concurrency limits instead" },
    { 0 },
};

static const struct cli_option compat_options[] = {
    CLI_HOST_OPTIONS,
    AD_OUTPUT_COMPAT_OPTIONS,
    { OPTION_CONSTRAINT, "constraint", "EXPR", "only slots for which it holds" },
    { OPTION_COMPACT, "compact", NULL, "only the partitionable slot of each machine" },
    { OPTION_CLAIMED, "claimed", NULL, "only claimed slots" },
    { OPTION_CLAIMED, "run", NULL, NULL },
    { OPTION_SCHEDD, "schedd", NULL, "show the schedd instead" },
    { CLI_IGNORED, "startd", NULL, NULL },
    { CLI_IGNORED, "slot", NULL, NULL },
    { CLI_IGNORED, "wide:", NULL, NULL },
    { OPTION_USERS, "submitters", NULL, "show the users instead" },
    { 0 },
};

static const struct cli_command command = {
    .usage = "[OPTION]... [MACHINE|SLOT]...\n-users [-since TIME] [-until TIME] [-by PERIOD] "
             "[USER]...\n-daemons [-json]",
    .summary = "Shows each machine's slot1, with what is still free, and a slot for each claim.",
    .options = options,
    .compat_options = compat_options,
    .examples = "xstatus\n"
                "xstatus -long node7       # all that requirements and rank can ask of node7\n"
                "xstatus -constraint 'Memory > 4096' -af:h Machine Cpus Memory KFlops\n"
                "xstatus -users -since 30d -by week\n",
};

struct request {
    GPtrArray *names; /* borrowed words */
    char *constraint;
    bool totals_only;
    bool daemons;
    bool compact;
    bool schedd;
    int topics; /* how many of -users, -groups and -limits */
    bool has_period;
    struct usage_query query;
    struct ad_output *ads;
};

static void check_arguments(const struct request *request)
{
    enum ad_format format = ad_output_format(request->ads);

    if (request->totals_only && format != AD_FORMAT_NONE)
        cli_usage_error("-total cannot go with -af, -long or -json");
    if (request->daemons && (request->names->len || request->constraint || request->totals_only ||
                             format == AD_FORMAT_LONG || format == AD_FORMAT_AUTO))
        cli_usage_error("-daemons goes with -json alone");
    if (request->topics + (request->daemons || request->totals_only || request->schedd) > 1)
        cli_usage_error("give only one of -users, -groups, -limits, -daemons and -total");
    if (request->has_period && (request->topics == 0 || request->query.topic != TOPIC_USERS))
        cli_usage_error("-since, -until and -by go with -users");
}

static void read_share_option(struct request *request, const struct cli *cli, int option)
{
    if (option == OPTION_SINCE)
        request->query.since = share_table_time(cli);
    else if (option == OPTION_UNTIL)
        request->query.until = share_table_time(cli);
    else if (option == OPTION_BY)
        request->query.period = share_table_period(cli);
    else if (option != OPTION_USERS)
        request->query.topic = option == OPTION_GROUPS ? TOPIC_GROUPS : TOPIC_LIMITS;
    request->topics += option < OPTION_SINCE;
    request->has_period |= option >= OPTION_SINCE;
}

static void read_arguments(struct request *request, char **argv)
{
    struct cli cli = cli_begin(&command, argv);

    for (int option; (option = cli_next(&cli)) != CLI_END;) {
        if (option == CLI_OPERAND)
            g_ptr_array_add(request->names, (char *)cli.value);
        else if (option == OPTION_CONSTRAINT)
            selection_option_constraint(&request->constraint, cli.value);
        else if (option == OPTION_AVAILABLE)
            selection_option_constraint(&request->constraint, "State == \"Unclaimed\" && Cpus > 0");
        else if (option == OPTION_CLAIMED)
            selection_option_constraint(&request->constraint, "State == \"Claimed\"");
        else if (option == OPTION_COMPACT)
            request->compact = true;
        else if (option == OPTION_SCHEDD)
            request->schedd = true;
        else if (option == OPTION_TOTAL)
            request->totals_only = true;
        else if (option == OPTION_DAEMONS)
            request->daemons = true;
        else if (option >= OPTION_USERS && option <= OPTION_BY)
            read_share_option(request, &cli, option);
        else
            ad_output_take_option(request->ads, &cli, option);
    }
    check_arguments(request);
    if (request->has_period)
        request->query.topic = TOPIC_PERIODS;
}

/* The domain may be left out. */
static bool is_called(const struct classad *slot, const char *attribute, const char *name)
{
    char *whole = classad_eval_string(slot, attribute, NULL);
    size_t length = strlen(name);
    bool called = whole && g_ascii_strncasecmp(whole, name, length) == 0 &&
                  (whole[length] == '\0' || whole[length] == '.');

    g_free(whole);
    return called;
}

static bool is_named(const struct classad *slot, const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++) {
        if (is_called(slot, "Machine", names->pdata[i]) || is_called(slot, "Name", names->pdata[i]))
            return true;
    }
    return names->len == 0;
}

/* The totals count the dynamic slots all the same. */
static GPtrArray *rows_of(const struct request *request, const GPtrArray *slots)
{
    GPtrArray *rows = g_ptr_array_new();

    for (guint i = 0; i < slots->len; i++) {
        if (!request->compact || !classad_int_or(slots->pdata[i], "DynamicSlot", false))
            g_ptr_array_add(rows, slots->pdata[i]);
    }
    return rows;
}

static void print_slots(const struct request *request, const GPtrArray *slots)
{
    g_autoptr(GPtrArray) rows = rows_of(request, slots);

    if (ad_output_format(request->ads) != AD_FORMAT_NONE) {
        for (guint i = 0; i < rows->len; i++)
            ad_output_print(request->ads, rows->pdata[i]);
        ad_output_finish(request->ads);
    } else if (request->schedd) {
        schedd_table_print(stdout, rows);
    } else if (request->totals_only) {
        slot_table_print_totals(stdout, slots);
    } else if (slots->len > 0) {
        slot_table_print(stdout, rows, xp_wall_ms() / 1000);
        putchar('\n');
        slot_table_print_totals(stdout, slots);
    } else if (request->constraint || request->names->len > 0) {
        xp_note("no slot matches");
    } else {
        xp_note("the pool has no machines; 'xpool status' tells whether it runs");
    }
}

static GPtrArray *list_schedds(struct client *client, const char *constraint, struct xp_error *err)
{
    struct classad *schedd = schedd_table_ad(client, err);
    struct classad_expr *test;
    GPtrArray *schedds;

    if (!schedd)
        return NULL;
    schedds = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    test = classad_expr_parse(constraint ? constraint : "true", CLASSAD_NEW, NULL);
    if (test && classad_expr_holds(test, schedd, NULL))
        g_ptr_array_add(schedds, classad_ref(schedd));
    classad_expr_unref(test);
    classad_unref(schedd);
    return schedds;
}

static int show_slots(struct client *client, const struct request *request, struct xp_error *err)
{
    GPtrArray *slots = request->schedd ? list_schedds(client, request->constraint, err)
                                       : client_list_slots(client, request->constraint, err);
    GPtrArray *named;

    if (!slots)
        return -1;
    named = g_ptr_array_new();
    for (guint i = 0; i < slots->len; i++) {
        if (is_named(slots->pdata[i], request->names))
            g_ptr_array_add(named, slots->pdata[i]);
    }
    print_slots(request, named);
    g_ptr_array_unref(named);
    g_ptr_array_unref(slots);
    return 0;
}

int main(int argc, char **argv)
{
    struct request request = {
        .names = g_ptr_array_sized_new(argc),
        .query.until = INT64_MAX,
        .ads = ad_output_new(stdout, AD_FORMAT_NONE),
    };
    struct client *client;
    struct xp_error err;
    int rc;

    read_arguments(&request, argv);
    client = client_new(CLIENT_START_IF_USED);
    if (request.daemons)
        rc = daemon_table_print(client, ad_output_format(request.ads) == AD_FORMAT_JSON, &err);
    else if (request.topics > 0)
        rc = share_table_show(client, &request.query, request.constraint, request.names,
                              request.ads, &err);
    else
        rc = show_slots(client, &request, &err);
    client_free(client);
    ad_output_free(request.ads);
    g_free(request.constraint);
    g_ptr_array_unref(request.names);
    return cli_finish(rc < 0 ? cli_fail(&err) : EXIT_SUCCESS);
}
