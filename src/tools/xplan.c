/* xplan - says where and when the tasks of a graph should run. It submits nothing. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "plan/json_values.h"
#include "tools/cli.h"
#include "tools/plan_chart.h"
#include "tools/plan_json.h"
#include "tools/plan_table.h"

#define USUAL_MARGIN 0.1

enum { MOST_EQUAL_MACHINES = 10000, MOST_SCHEDULES = PLAN_ALGORITHMS + PLAN_PRIORITIES };

enum {
    OPTION_ALGORITHM = 1,
    OPTION_BACKUPS,
    OPTION_JSON,
    OPTION_SVG,
    OPTION_COMPARE,
    OPTION_PRIORITY,
    OPTION_MACHINES,
    OPTION_BANDWIDTH,
    OPTION_LATENCY,
    OPTION_MARGIN,
    OPTION_USE_DAG_DIR,
};

static const struct cli_option options[] = {
    { OPTION_ALGORITHM, "algorithm", "NAME", "best (the default), heft, pch, list or round-robin" },
    { OPTION_PRIORITY, "priority", "NAME",
      "for list: b-level, t-level, sum, critical-path or deadline" },
    { OPTION_COMPARE, "compare", NULL, "set all algorithms side by side" },
    { OPTION_BACKUPS, "backups", NULL, "give each task a backup, to survive a machine's loss" },
    { OPTION_JSON, "json", NULL, "print JSON" },
    { OPTION_SVG, "svg", "FILE", "also draw a Gantt chart; with -, print only that" },
    { OPTION_MACHINES, "machines", "FILE|N|pool",
      "plan on those of a JSON file, N equal ones, or the pool's" },
    { OPTION_BANDWIDTH, "bandwidth", "BYTES", "what passes between two machines in a second" },
    { OPTION_LATENCY, "latency", "SECONDS", "how long the first byte takes" },
    { OPTION_MARGIN, "margin", "SHARE", "the spare time that a task needs to fill a gap (10%)" },
    { OPTION_USE_DAG_DIR, "usedagdir", NULL, "take a DAG's paths from its folder, as xdag does" },
    { 0 },
};

static const struct cli_command command = {
    .usage = "[-algorithm NAME | -compare] [-backups] [-json] [-svg FILE] [OPTION]... GRAPH...",
    .summary =
        "Says where and when each task should run. A GRAPH is a task graph in JSON, a WfFormat\n"
        "instance, a DAGMan file or a JDL DAG; - is stdin. It is planned on the machines that\n"
        "it lists, or else on the pool's. A later GRAPH fills the gaps of the earlier ones.",
    .options = options,
    .examples = "xplan graph.json\n"
                "xplan -compare -svg plans.svg graph.json\n"
                "xplan -backups -json graph.json\n"
                "xplan pipeline.dag                   # on the pool, with costs from its history\n"
                "xplan -machines 16 pipeline.dag      # what if there were 16 machines?\n"
                "xplan urgent.json later.json\n",
};

struct request {
    GPtrArray *paths; /* ends with NULL */
    struct schedule_request schedule;
    struct batch_options batch;
    bool names_algorithm;
    bool names_priority;
    bool compares;
    bool json;
    const char *svg;
};

/* Options */

/* Letter case and hyphens do not count. */
static bool is_spelling_of(const char *word, const char *name)
{
    for (;; word++, name++) {
        word += strspn(word, "-_ ");
        name += strspn(name, "-");
        if (!*word || g_ascii_tolower(*word) != *name)
            return *word == *name;
    }
}

static int find_name(const char *const *names, const char *word, const char *what)
{
    for (int i = 0; names[i]; i++) {
        if (is_spelling_of(word, names[i]))
            return i;
    }
    cli_usage_error("there is no %s '%s', only %s", what, word, g_strjoinv(", ", (char **)names));
}

static void take_priority(struct request *request, const char *word)
{
    request->schedule.options.priority = find_name(plan_priority_names, word, "priority");
    request->names_priority = true;
}

/* NAME, or NAME:PRIORITY */
static void take_algorithm(struct request *request, const char *word)
{
    const char *colon = strchrnul(word, ':');
    g_autofree char *name = g_strndup(word, colon - word);

    request->schedule.options.algorithm = find_name(plan_algorithm_names, name, "algorithm");
    request->names_algorithm = true;
    if (*colon)
        take_priority(request, colon + 1);
}

static void take_machines(struct batch_options *batch, const struct cli *cli)
{
    *batch = (struct batch_options){ .link = batch->link, .uses_dag_dir = batch->uses_dag_dir };
    if (g_ascii_strcasecmp(cli->value, "pool") == 0)
        batch->is_pool = true;
    else if (cli->value[0] && !cli->value[strspn(cli->value, "0123456789")])
        batch->machine_count = (int)cli_int(cli, 1, MOST_EQUAL_MACHINES);
    else
        batch->machine_file = cli->value;
}

/* `unit` may follow the number. */
static double take_number(const char *word, const char *unit, double least, const char *wanted)
{
    char *end;
    double number = g_ascii_strtod(word, &end);

    if (end == word || (*end && strcmp(end, unit) != 0) || isnan(number) || number < least ||
        number > PLAN_LARGEST_NUMBER)
        cli_usage_error("%s, not '%s'", wanted, word);
    return number;
}

static double take_margin(const char *word)
{
    double margin = take_number(word, "%", 0, "-margin takes a share, such as 0.1 or 10%");

    return g_str_has_suffix(word, "%") ? margin / 100 : margin;
}

static void take_option(struct request *request, const struct cli *cli, int option)
{
    struct plan_link *link = &request->batch.link;

    if (option == CLI_OPERAND)
        g_ptr_array_add(request->paths, (char *)cli->value);
    else if (option == OPTION_ALGORITHM)
        take_algorithm(request, cli->value);
    else if (option == OPTION_PRIORITY)
        take_priority(request, cli->value);
    else if (option == OPTION_SVG)
        request->svg = cli->value;
    else if (option == OPTION_MACHINES)
        take_machines(&request->batch, cli);
    else if (option == OPTION_BANDWIDTH)
        link->bandwidth = take_number(cli->value, "", 1 / PLAN_LARGEST_NUMBER,
                                      "-bandwidth takes bytes a second, such as 125e6");
    else if (option == OPTION_LATENCY)
        link->latency = take_number(cli->value, "s", 0, "-latency takes seconds, such as 0.002");
    else if (option == OPTION_MARGIN)
        request->schedule.margin = take_margin(cli->value);
    request->schedule.has_backups |= option == OPTION_BACKUPS;
    request->batch.uses_dag_dir |= option == OPTION_USE_DAG_DIR;
    request->compares |= option == OPTION_COMPARE;
    request->json |= option == OPTION_JSON;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat one, two;

    return other && stat(path, &one) == 0 && stat(other, &two) == 0 && S_ISREG(one.st_mode) &&
           one.st_dev == two.st_dev && one.st_ino == two.st_ino;
}

/* Whoever forgets the value of -svg would else lose the first graph. */
static void check_chart_file(const struct request *request)
{
    bool is_input = is_same_file(request->svg, request->batch.machine_file) ||
                    (g_regex_match_simple("[.](json|dag|jdl)$", request->svg,
                                          G_REGEX_RAW | G_REGEX_CASELESS, 0) &&
                     g_file_test(request->svg, G_FILE_TEST_IS_REGULAR));

    for (unsigned i = 0; i < request->paths->len; i++)
        is_input |= is_same_file(request->svg, request->paths->pdata[i]);
    if (is_input)
        cli_usage_error("-svg would overwrite %s; name a file for the chart", request->svg);
    if (request->json && strcmp(request->svg, "-") == 0)
        cli_usage_error("-json and -svg - cannot share the standard output");
}

static void check_stdin_is_read_once(const struct request *request)
{
    int readers = g_strcmp0(request->batch.machine_file, "-") == 0;

    for (unsigned i = 0; i < request->paths->len; i++)
        readers += g_strcmp0(request->paths->pdata[i], "-") == 0;
    if (readers > 1)
        cli_usage_error("the standard input can be read only once");
}

static void read_arguments(struct request *request, char **argv)
{
    struct plan_options *chosen = &request->schedule.options;
    struct cli cli = cli_begin(&command, argv);

    for (int option; (option = cli_next(&cli)) != CLI_END;)
        take_option(request, &cli, option);
    if (request->paths->len == 0)
        cli_usage_error("name a graph");
    g_ptr_array_add(request->paths, NULL);
    if (request->compares && (request->names_algorithm || request->names_priority))
        cli_usage_error("-compare tries all algorithms and priorities, so name none");
    if (request->names_priority && request->names_algorithm && chosen->algorithm != PLAN_LIST)
        cli_usage_error("only the algorithm list takes a priority");
    if (request->names_priority)
        chosen->algorithm = PLAN_LIST;
    if (request->svg)
        check_chart_file(request);
    check_stdin_is_read_once(request);
}

/* Planning */

/* Returns how many there are. */
static int list_contestants(const struct request *request, struct plan_options *contestants)
{
    int count = 0;

    if (!request->compares) {
        contestants[0] = request->schedule.options;
        return 1;
    }
    for (int algorithm = PLAN_BEST + 1; algorithm < PLAN_ALGORITHMS; algorithm++) {
        for (int priority = 0; priority < (algorithm == PLAN_LIST ? PLAN_PRIORITIES : 1);
             priority++)
            contestants[count++] =
                (struct plan_options){ .algorithm = algorithm, .priority = priority };
    }
    contestants[count++] = (struct plan_options){ .algorithm = PLAN_BEST };
    return count;
}

static int write_chart(const char *path, struct schedule *const *schedules, int count,
                       struct xp_error *err)
{
    FILE *stream = fopen(path, "we");
    bool has_failed;

    if (!stream)
        return xp_fail_errno(err, "cannot write %s", path);
    plan_chart_write(stream, schedules, count);
    has_failed = ferror(stream);
    if (fclose(stream) != 0 || has_failed)
        return xp_fail_errno(err, "cannot write %s", path);
    return 0;
}

static void print(const struct request *request, struct schedule *const *schedules, int count)
{
    if (g_strcmp0(request->svg, "-") == 0)
        plan_chart_write(stdout, schedules, count);
    else if (request->json && request->compares)
        plan_json_compare(schedules, count);
    else if (request->json)
        plan_json_print(schedules[0]);
    else if (request->compares)
        plan_table_compare(schedules, count);
    else
        plan_table_print(schedules[0]);
}

/* It is enough that one schedule keeps them. Else the last is blamed, which is the best. */
static int judge_deadlines(struct schedule *const *schedules, int count)
{
    const struct schedule *last = schedules[count - 1];

    for (int i = 0; i < count; i++) {
        if (schedules[i]->summary.late_tasks == 0)
            return EXIT_SUCCESS;
    }
    for (int i = 0; i < last->batch->size; i++) {
        const char *name = last->batch->graphs[i].name;
        int late_tasks = last->graphs[i].summary.late_tasks;

        if (late_tasks == 1)
            xp_note("%s: %s", name, last->graphs[i].lateness.text);
        else if (late_tasks > 1)
            xp_note("%s: %s; %d tasks are late in all", name, last->graphs[i].lateness.text,
                    late_tasks);
    }
    return EXIT_FAILURE;
}

static int report(const struct request *request, struct schedule *const *schedules, int count)
{
    struct xp_error err;

    if (request->svg && strcmp(request->svg, "-") != 0 &&
        write_chart(request->svg, schedules, count, &err) < 0)
        return cli_fail(&err);
    print(request, schedules, count);
    return judge_deadlines(schedules, count);
}

static int plan(const struct request *request, const struct plan_batch *batch)
{
    struct plan_options contestants[MOST_SCHEDULES];
    struct schedule *schedules[MOST_SCHEDULES];
    struct schedule_request each = request->schedule;
    int count = list_contestants(request, contestants);
    int made, status;
    struct xp_error err;

    for (made = 0; made < count; made++) {
        each.options = contestants[made];
        if (!(schedules[made] = schedule_new(batch, each, &err)))
            break;
    }
    status = made < count ? cli_fail(&err) : report(request, schedules, count);
    while (made > 0)
        schedule_free(schedules[--made]);
    return status;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    struct request request = {
        .paths = g_ptr_array_new(),
        .schedule.margin = USUAL_MARGIN,
        .batch.link = { NAN, NAN },
    };
    struct plan_batch *batch;
    struct xp_error err;
    int status;

    read_arguments(&request, argv);
    batch = plan_batch_new((const char *const *)request.paths->pdata, &request.batch, &err);
    status = batch ? plan(&request, batch) : cli_fail(&err);
    plan_batch_free(batch);
    g_ptr_array_unref(request.paths);
    return cli_finish(status);
}
