#include "tools/daemon_table.h"

#include "base/clock.h"
#include "tools/json_output.h"
#include "tools/phrase.h"
#include "tools/table.h"

static void print_json(const GArray *daemons)
{
    json_t *array = json_array();

    for (guint i = 0; i < daemons->len; i++) {
        const struct client_daemon *daemon = &g_array_index(daemons, struct client_daemon, i);

        /* A script that signals the pid must never be handed 0, which means its own group. */
        json_array_append_new(
            array, json_pack("{ss so si sI}", "name", daemon->name, "pid",
                             daemon->pid ? json_integer(daemon->pid) : json_null(), "restarts",
                             daemon->restarts, "started", (json_int_t)daemon->started));
    }
    json_output_print(array);
    json_decref(array);
}

static void add_row(struct table *table, const struct client_daemon *daemon)
{
    int64_t uptime_ms = MAX(xp_wall_ms() - daemon->started * 1000, 0);

    table_add_text(table, daemon->name);
    if (daemon->pid)
        table_add_cell(table, "%d", daemon->pid);
    else
        table_add_text(table, "-");
    table_add_text(table, daemon->pid ? phrase_run_time(uptime_ms / 1000).text : "restarting");
    table_add_cell(table, "%d", daemon->restarts);
}

static void print_table(const GArray *daemons)
{
    struct table *table = table_new(stdout, 2);

    table_add_column(table, "DAEMON", TABLE_LEFT, 0);
    table_add_column(table, "PID", TABLE_RIGHT, 0);
    table_add_column(table, "UPTIME", TABLE_RIGHT, 0);
    table_add_column(table, "RESTARTS", TABLE_RIGHT, 0);
    for (guint i = 0; i < daemons->len; i++)
        add_row(table, &g_array_index(daemons, struct client_daemon, i));
    table_flush(table);
    table_free(table);
}

int daemon_table_print(struct client *client, bool json, struct xp_error *err)
{
    GArray *daemons = g_array_new(FALSE, FALSE, sizeof(struct client_daemon));
    int running = client_list_daemons(client, daemons, err);

    if (running >= 0 && json)
        print_json(daemons);
    else if (running > 0)
        print_table(daemons);
    g_array_unref(daemons);
    if (running == 0)
        return xp_fail(err, "the pool in %s is not running; 'xpool start' starts it",
                       client_pool_dir(client));
    return running < 0 ? -1 : 0;
}
