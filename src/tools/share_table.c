#include "tools/share_table.h"

#include <string.h>

#include "tools/table.h"

enum { HOUR_S = 3600, DAY_S = 24 * HOUR_S, MOST_COLUMNS = 8 };

/* Tables */

/* Each cell is an expression over the row's ad. */
struct column {
    const char *heading;
    const char *value;
    int decimals; /* of a number; or one of these: */
};
enum { AS_TEXT = -1, AS_NEEDED = -2 };

#define SLOT_HOURS                                                                                 \
    {                                                                                              \
        "SLOT-HOURS", "WeightedAccumulatedUsage / 3600", 2                                         \
    }

static const struct {
    const char *if_empty;
    struct column columns[MOST_COLUMNS + 1];
} topics[TOPIC_COUNT] = {
    [TOPIC_USERS] = { "nobody has asked for a slot yet",
                      { { "USER", "Name", AS_TEXT },
                        { "RUNNING", "RunningJobs", 0 },
                        { "IDLE", "strcat(IdleJobs, HasMoreIdleJobs ? \"+\" : \"\")", AS_NEEDED },
                        { "SHARE",
                          "strcat(round(100 * WeightedResourcesUsed / max({ PoolWeight, 1 })), "
                          "\"%\")",
                          AS_NEEDED },
                        { "RECENT", "RecentUsage", 2 },
                        { "FACTOR", "PriorityFactor", AS_NEEDED },
                        { "PRIORITY", "Priority", 2 },
                        SLOT_HOURS } },
    [TOPIC_GROUPS] = { "there are no groups; 'xconfig -set GROUP_QUOTA_NAME=SLOTS' makes one",
                       { { "GROUP", "Name", AS_TEXT },
                         { "QUOTA", "EffectiveQuota", AS_NEEDED },
                         { "IN USE", "WeightedResourcesUsed", AS_NEEDED },
                         { "SURPLUS", "AcceptSurplus ? \"yes\" : \"no\"", AS_TEXT } } },
    [TOPIC_LIMITS] = { "there are no limits; 'xconfig -set NAME_LIMIT=COUNT' makes one",
                       { { "LIMIT", "Name", AS_TEXT },
                         { "MOST", "Limit", AS_NEEDED },
                         { "IN USE", "InUse", AS_NEEDED } } },
    [TOPIC_PERIODS] = { "nothing was used in that time",
                        { { "PERIOD", "Period", AS_TEXT },
                          { "USER", "Name", AS_TEXT },
                          SLOT_HOURS } },
};

static void add_cell(struct table *table, const struct column *column, struct classad *row)
{
    g_autofree char *text = NULL;
    double number = 0;

    classad_set_text(row, "Cell", column->value, CLASSAD_NEW, NULL);
    text = classad_eval_string(row, "Cell", NULL);
    classad_eval_real(row, "Cell", NULL, &number);
    if (text)
        table_add_text(table, text);
    else if (column->decimals == AS_NEEDED)
        table_add_cell(table, "%.12g", number);
    else
        table_add_cell(table, "%.*f", column->decimals, number);
}

static void print_table(const struct column *columns, const GPtrArray *rows)
{
    struct table *table = table_new(stdout, 2);

    for (const struct column *column = columns; column->heading; column++)
        table_add_column(table, column->heading,
                         column->decimals == AS_TEXT ? TABLE_LEFT : TABLE_RIGHT, 0);
    for (guint i = 0; i < rows->len; i++) {
        for (const struct column *column = columns; column->heading; column++)
            add_cell(table, column, rows->pdata[i]);
    }
    table_flush(table);
    table_free(table);
}

/* Choosing */

/* The domain may be left out. */
static bool is_named(const struct classad *ad, const GPtrArray *names)
{
    g_autofree char *whole = classad_eval_string(ad, "Name", NULL);

    for (guint i = 0; whole && i < names->len; i++) {
        size_t length = strlen(names->pdata[i]);

        if (g_ascii_strncasecmp(whole, names->pdata[i], length) == 0 && strchr("@", whole[length]))
            return true;
    }
    return names->len == 0;
}

static GPtrArray *choose(const GPtrArray *ads, const char *constraint, const GPtrArray *names)
{
    struct classad_expr *test =
        classad_expr_parse(constraint ? constraint : "true", CLASSAD_NEW, NULL);
    GPtrArray *chosen = g_ptr_array_new();

    for (guint i = 0; test && i < ads->len; i++) {
        if (is_named(ads->pdata[i], names) && classad_expr_holds(test, ads->pdata[i], NULL))
            g_ptr_array_add(chosen, ads->pdata[i]);
    }
    classad_expr_unref(test);
    return chosen;
}

int share_table_show(struct client *client, const struct usage_query *query, const char *constraint,
                     const GPtrArray *names, struct ad_output *output, struct xp_error *err)
{
    g_autoptr(GPtrArray) ads = client_list_usage(client, query, err);
    g_autoptr(GPtrArray) rows = ads ? choose(ads, constraint, names) : NULL;
    bool is_one_period = query->topic == TOPIC_PERIODS && query->period == USAGE_IN_ALL;

    if (!ads)
        return -1;
    if (ad_output_format(output) != AD_FORMAT_NONE) {
        for (guint i = 0; i < rows->len; i++)
            ad_output_print(output, rows->pdata[i]);
        ad_output_finish(output);
    } else if (rows->len > 0) {
        print_table(topics[query->topic].columns + is_one_period, rows);
    } else {
        xp_note("%s", ads->len > 0 ? "none matches" : topics[query->topic].if_empty);
    }
    return 0;
}

/* Options */

static bool read_age(const char *text, int64_t *when)
{
    char *unit;
    int64_t count = g_ascii_strtoll(text, &unit, 10);
    int64_t unit_s = g_ascii_strcasecmp(unit, "h") == 0 ? HOUR_S : DAY_S;

    if (!g_ascii_isdigit(*text) || (unit_s == DAY_S && g_ascii_strcasecmp(unit, "d") != 0))
        return false;
    *when = g_get_real_time() / G_USEC_PER_SEC - MIN(count, INT32_MAX) * unit_s;
    return true;
}

static bool read_date(const char *text, int64_t *when)
{
    g_autofree char *whole = g_strconcat(text, strchr(text, ':') ? ":00" : " 00:00:00", NULL);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(whole, zone);

    if (date)
        *when = g_date_time_to_unix(date);
    return date != NULL;
}

int64_t share_table_time(const struct cli *cli)
{
    int64_t when = 0;

    if (!read_age(cli->value, &when) && !read_date(cli->value, &when))
        cli_usage_error("'%.100s' is not a time; write 2026-03-01, '2026-03-01 14:00', 12h or 30d",
                        cli->value);
    return MAX(when, 0);
}

enum usage_period share_table_period(const struct cli *cli)
{
    static const char *const names[USAGE_PERIOD_COUNT] = {
        [USAGE_IN_ALL] = "all",   [USAGE_BY_HOUR] = "hour",   [USAGE_BY_DAY] = "day",
        [USAGE_BY_WEEK] = "week", [USAGE_BY_MONTH] = "month", [USAGE_BY_YEAR] = "year",
    };

    for (int i = 0; i < USAGE_PERIOD_COUNT; i++) {
        if (g_ascii_strcasecmp(cli->value, names[i]) == 0)
            return i;
    }
    cli_usage_error("-by takes hour, day, week, month or year, not '%.100s'", cli->value);
}
