#include "tools/plan_table.h"

#include <math.h>
#include <stdlib.h>

#include "tools/table.h"

enum { GAP = 2, DIGITS = 5, MOST_DECIMALS = 9 };

/* Times */

/* As many as the time needs, where the longest beside it shows DIGITS digits. */
static int decimals_for(double time, double longest)
{
    int most = longest > 0 ? (int)CLAMP(DIGITS - 1 - floor(log10(longest)), 0, MOST_DECIMALS) : 0;
    double units = round(time * pow(10, most));

    for (; most > 0 && fmod(units, 10) == 0; most--)
        units /= 10;
    return most;
}

static int decimals_for_place(struct placement place, double longest)
{
    int start = decimals_for(place.start, longest), finish = decimals_for(place.finish, longest);

    return MAX(start, finish);
}

static int decimals_for_tasks(const struct schedule *schedule)
{
    double longest = MAX(schedule->summary.makespan, schedule->summary.worst_case);
    int decimals = 0;

    for (int i = 0; i < schedule->summary.tasks; i++) {
        int primary = decimals_for_place(schedule_task(schedule, i)->at, longest);
        int backup = decimals_for_place(schedule_task(schedule, i)->backup, longest);

        decimals = MAX(decimals, MAX(primary, backup));
    }
    return decimals;
}

/* "80 s", or "5025 s (1h23m)" */
static void append_time(GString *text, double seconds)
{
    g_string_append_printf(text, "%.*f s", decimals_for(seconds, seconds), seconds);
    if (seconds >= 600 && seconds < 1e12)
        g_string_append_printf(text, " (%s)", phrase_duration(llround(seconds * 1000)).text);
}

/* Summaries */

char *plan_table_summary(const struct schedule *schedule)
{
    const struct schedule_summary *summary = &schedule->summary;
    GString *text = g_string_new("makespan ");

    append_time(text, summary->makespan);
    g_string_append_printf(text, ", SLR %.2f, speedup %.2f", summary->measures.slr,
                           summary->measures.speedup);
    return g_string_free(text, FALSE);
}

char *plan_table_scope(const struct schedule *schedule)
{
    const struct plan_batch *batch = schedule->batch;
    int tasks = schedule->summary.tasks;
    int lanes = plan_batch_count_lanes(batch) - batch->stand_in_lanes;

    return g_strdup_printf("%d task%s on %d %s%s", tasks, tasks == 1 ? "" : "s", lanes,
                           batch->has_slots ? "slot" : "machine", lanes == 1 ? "" : "s");
}

static void print_summary(const struct schedule *schedule)
{
    g_autofree char *scope = plan_table_scope(schedule);
    g_autofree char *summary = plan_table_summary(schedule);
    g_autoptr(GString) worst_case = g_string_new(NULL);

    printf("\n%s, by %s: %s\n", scope, schedule_algorithm(schedule).text, summary);
    if (!schedule->request.has_backups)
        return;
    append_time(worst_case, schedule->summary.worst_case);
    printf("Whichever machine is lost, all end within %s; the backups need %d message(s)\n",
           worst_case->str, schedule->summary.messages);
}

/* One row of several that are compared */
struct summary_row {
    const char *name;
    const struct schedule_summary *summary;
};

static void print_summaries(const char *heading, const struct summary_row *rows, int count,
                            bool has_backups)
{
    struct table *table = table_new(stdout, GAP);
    int decimals = 0, late_tasks = 0;

    for (int i = 0; i < count; i++) {
        const struct schedule_summary *row = rows[i].summary;
        int needed = decimals_for_place(
            (struct placement){ .start = row->makespan, .finish = row->worst_case }, row->makespan);

        decimals = MAX(decimals, needed);
        late_tasks += row->late_tasks;
    }
    table_add_column(table, heading, TABLE_LEFT, 0);
    table_add_column(table, "MAKESPAN", TABLE_RIGHT, 0);
    table_add_column(table, "SLR", TABLE_RIGHT, 0);
    table_add_column(table, "SPEEDUP", TABLE_RIGHT, 0);
    if (has_backups)
        table_add_column(table, "WORST CASE", TABLE_RIGHT, 0);
    if (late_tasks)
        table_add_column(table, "LATE TASKS", TABLE_RIGHT, 0);
    for (int i = 0; i < count; i++) {
        table_add_text(table, rows[i].name);
        table_add_cell(table, "%.*f", decimals, rows[i].summary->makespan);
        table_add_cell(table, "%.2f", rows[i].summary->measures.slr);
        table_add_cell(table, "%.2f", rows[i].summary->measures.speedup);
        if (has_backups)
            table_add_cell(table, "%.*f", decimals, rows[i].summary->worst_case);
        if (late_tasks)
            table_add_cell(table, "%d", rows[i].summary->late_tasks);
    }
    table_flush(table);
    table_free(table);
}

static void print_graphs(const struct schedule *schedule)
{
    struct summary_row *rows = g_new(struct summary_row, schedule->batch->size);

    for (int i = 0; i < schedule->batch->size; i++)
        rows[i] =
            (struct summary_row){ schedule->batch->graphs[i].name, &schedule->graphs[i].summary };
    putchar('\n');
    print_summaries("GRAPH", rows, schedule->batch->size, schedule->request.has_backups);
    g_free(rows);
}

void plan_table_compare(struct schedule *const *schedules, int count)
{
    struct summary_row *rows = g_new(struct summary_row, count);
    struct phrase *names = g_new(struct phrase, count);
    g_autofree char *scope = plan_table_scope(schedules[0]);

    for (int i = 0; i < count; i++) {
        names[i] = schedule_algorithm(schedules[i]);
        rows[i] = (struct summary_row){ names[i].text, &schedules[i]->summary };
    }
    print_summaries("ALGORITHM", rows, count, schedules[0]->request.has_backups);
    printf("\n%s; times are in seconds\n", scope);
    g_free(rows);
    g_free(names);
}

/* Tasks */

struct task_table {
    const struct schedule *schedule;
    struct table *table;
    int decimals;
    bool has_deadlines;
    bool has_cost_sources;
};

static void add_place_columns(struct table *table, const char *heading)
{
    table_add_column(table, heading, TABLE_LEFT, 0);
    table_add_column(table, "START", TABLE_RIGHT, 0);
    table_add_column(table, "FINISH", TABLE_RIGHT, 0);
}

static void add_columns(const struct task_table *out)
{
    if (out->schedule->batch->size > 1)
        table_add_column(out->table, "GRAPH", TABLE_LEFT, 0);
    table_add_column(out->table, "TASK", TABLE_LEFT, 0);
    add_place_columns(out->table, "MACHINE");
    if (out->schedule->request.has_backups)
        add_place_columns(out->table, "BACKUP");
    if (out->has_deadlines)
        table_add_column(out->table, "DEADLINE", TABLE_LEFT, 0);
    if (out->has_cost_sources)
        table_add_column(out->table, "COST FROM", TABLE_LEFT, 0);
}

static void add_place(const struct task_table *out, struct placement place)
{
    g_autofree char *lane = plan_batch_lane_name(out->schedule->batch, place.machine, place.lane);

    table_add_text(out->table, lane);
    table_add_cell(out->table, "%.*f", out->decimals, place.start);
    table_add_cell(out->table, "%.*f", out->decimals, place.finish);
}

static void add_row(const struct task_table *out, const struct scheduled_task *task)
{
    const struct batch_graph *graph = &out->schedule->batch->graphs[task->graph];
    const char *source = plan_batch_cost_source(graph, task->index);

    if (out->schedule->batch->size > 1)
        table_add_text(out->table, graph->name);
    table_add_text(out->table, task->task->name);
    add_place(out, task->at);
    if (out->schedule->request.has_backups)
        add_place(out, task->backup);
    if (out->has_deadlines && isinf(task->task->deadline))
        table_add_text(out->table, "");
    else if (out->has_deadlines)
        table_add_cell(out->table, "%.12g%s", task->task->deadline, task->is_late ? " missed" : "");
    if (out->has_cost_sources)
        table_add_text(out->table, source ? source : "");
}

static int compare_starts(const void *one, const void *other)
{
    const struct placement *a = &((const struct scheduled_task *)one)->at;
    const struct placement *b = &((const struct scheduled_task *)other)->at;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->machine != b->machine ? a->machine - b->machine : a->lane - b->lane;
}

static void print_tasks(const struct schedule *schedule)
{
    struct task_table out = { schedule, table_new(stdout, GAP), decimals_for_tasks(schedule), false,
                              false };
    g_autoptr(GArray) tasks = g_array_copy(schedule->tasks);

    for (int i = 0; i < schedule->summary.tasks; i++) {
        const struct scheduled_task *task = schedule_task(schedule, i);

        out.has_deadlines |= !isinf(task->task->deadline);
        out.has_cost_sources |=
            !!plan_batch_cost_source(&schedule->batch->graphs[task->graph], task->index);
    }
    add_columns(&out);
    g_array_sort(tasks, compare_starts);
    for (unsigned i = 0; i < tasks->len; i++)
        add_row(&out, &g_array_index(tasks, struct scheduled_task, i));
    table_flush(out.table);
    table_free(out.table);
}

void plan_table_print(const struct schedule *schedule)
{
    print_tasks(schedule);
    if (schedule->batch->size > 1)
        print_graphs(schedule);
    print_summary(schedule);
}
