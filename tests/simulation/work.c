#include "simulation/work.h"

#include <string.h>

#include "config/membership.h"
#include "simulation/calls.h"
#include "simulation/chance.h"
#include "simulation/dag_text.h"
#include "simulation/event_logs.h"
#include "simulation/flow_text.h"
#include "simulation/models/payload.h"
#include "simulation/os/accounts.h"
#include "simulation/os/files.h"
#include "simulation/pool.h"
#include "simulation/story.h"

enum { MOST_WORKS = 16 };

static struct work works[MOST_WORKS];
static int work_count;

struct work *work_numbered(int number)
{
    return &works[number];
}

char *work_store_file(const struct work *work, const char *suffix, const GString *text)
{
    char *path = g_strdup_printf(WORK_FOLDER "/" WORK_PREFIX "%d%s", work->number, suffix);

    file_store(path, text->str);
    story("%s:\n%s", path, text->str);
    return path;
}

static void begin_file(GString *text, const struct work *work, const char *program,
                       const char *node)
{
    g_string_append_printf(text, "executable = %s\narguments = %d %s\nlog = %s\n", program,
                           work->number, node, event_log_path(work->host, work->uid));
}

static void add_requests(GString *text, struct work *work)
{
    static const int memories_mib[] = { 128, 128, 512, POOL_LEAST_MEMORY_MIB };

    g_string_append_printf(text, "request_memory = %d\nrequest_cpus = %d\n",
                           CHANCE_OF(memories_mib), chance_one_in(6) ? 2 : 1);
    if ((work->is_limited = chance_one_in(4)))
        g_string_append(text, "concurrency_limits = " POOL_LIMIT_NAME "\n");
    if (chance_one_in(6))
        g_string_append(text, "request_boards = 1\n");
    if (chance_one_in(4))
        g_string_append(text, "should_transfer_files = YES\nwhen_to_transfer_output = ON_EXIT\n");
}

/* None of these runs a job again that has succeeded. */
static void add_policy(GString *text, struct work *work)
{
    static const char *const policies[] = {
        "",
        "",
        "max_retries = 2\n",
        "max_retries = 2\n",
        "on_exit_remove = ExitCode =?= 0 || NumJobStarts > 2\n",
        "on_exit_hold = ExitCode =!= 0 && NumJobStarts < 3\nperiodic_release = true\n",
        "periodic_hold = JobStatus == 2 && NumHolds =?= undefined\n",
    };
    const char *policy = CHANCE_OF(policies);

    g_string_append(text, policy);
    work->releases_itself = strstr(policy, "periodic_release");
    if (chance_one_in(12))
        g_string_append(text, "hold = true\n");
    if (work->kind != WORK_LOCAL && chance_one_in(8))
        g_string_append(text, "max_materialize = 2\n");
    if ((work->removes_itself = chance_one_in(10)))
        g_string_append(text, "periodic_remove = NumJobStarts > 1\n");
}

static void write_sweep(GString *text, struct work *work)
{
    bool is_short = work->kind == WORK_SHORT_SWEEP;

    work->jobs = (int)(is_short ? chance_between(8, 30) : chance_between(1, 4));
    work->span_us = is_short ? chance_scaled(500, 10 * MILLISECOND)
                             : chance_scaled(200 * MILLISECOND, 25 * SECOND);
    begin_file(text, work, JOB_FILE, "0");
    if (work->kind == WORK_LOCAL)
        g_string_append(text, "universe = local\n");
    else
        add_requests(text, work);
    add_policy(text, work);
    g_string_append_printf(text, "queue %d\n", work->jobs);
}

static void write_parallel(GString *text, struct work *work)
{
    int slots = (int)chance_between(2, MIN(pool_count_cpus(), 4));

    work->jobs = 1;
    work->ranks = slots + chance_below(work->kind == WORK_MANAGED ? 3 : 2);
    work->span_us = chance_scaled(10 * MILLISECOND, (work->kind == WORK_MANAGED ? 4 : 12) * SECOND);
    begin_file(text, work, RANK_FILE, "0");
    if (work->kind == WORK_GANG && chance_one_in(4)) {
        work->jobs = work->ranks = slots;
        g_string_append_printf(text,
                               "universe = parallel\nmachine_count = 1\nmpi_sites = many\n"
                               "request_memory = 128\nmax_retries = 1\nqueue %d\n",
                               slots);
        return;
    }
    g_string_append_printf(text,
                           "universe = parallel\nmachine_count = %d\nmpi_ranks = %d\n"
                           "mpi_sites = many\nrequest_memory = 128\nshould_transfer_files = %s\n",
                           slots, work->ranks,
                           work->kind == WORK_GANG && chance_one_in(4) ? "YES" : "NO");
    if (work->kind == WORK_MANAGED)
        g_string_append(text, "mpi_mode = managed\n");
    g_string_append_printf(text, "max_retries = %d\nqueue\n", chance_below(3));
}

static void write_probe(GString *text, struct work *work)
{
    work->jobs = host_count;
    work->span_us = MILLISECOND;
    work->failure_odds = 0;
    begin_file(text, work, JOB_FILE, "0");
    g_string_append_printf(text,
                           "requirements = Machine == \"$(host)\"\nrequest_memory = $(memory)\n"
                           "request_cpus = $(cpus)\nconcurrency_limits = " POOL_LIMIT_NAME ":%d\n"
                           "queue host, memory, cpus from (\n",
                           POOL_LIMIT);
    for (int i = 0; i < host_count; i++)
        g_string_append_printf(text, "%s %d %d\n", hosts[i].name, hosts[i].memory_mib,
                               hosts[i].cpus);
    g_string_append(text, ")\n");
}

static void write_workflow(GString *text, struct work *work)
{
    work->jobs = 1;
    work->span_us = chance_scaled(MILLISECOND, 4 * SECOND);
    begin_file(text, work, JOB_FILE, "$(number)");
    add_requests(text, work);
    g_string_append(text, "queue $(jobs)\n");
    g_free(work_store_file(work, ".sub", text));
    g_string_truncate(text, 0);
    dag_text_write(text, work);
}

static void write_description(GString *text, const struct work *work, const char *entry,
                              const GString *requests)
{
    g_string_append(text, "{\n+" CALL_PLACE " = \"$(place)\"\n");
    begin_file(text, work, JOB_FILE, entry);
    g_string_append_printf(text, "%s}\n", requests->str);
}

static void write_flow(GString *text, struct work *work)
{
    g_autoptr(GString) requests = g_string_new(NULL);

    work->jobs = 1;
    work->span_us = chance_scaled(MILLISECOND, 2 * SECOND);
    work->failure_odds = chance_one_in(4) ? 0 : (int)chance_between(3, 10);
    work->plot = plot_new();
    work->replicas = chance_one_in(4) ? 2 : 1;
    add_requests(requests, work);
    g_string_append_printf(text, "activity step(place) replicas %d ", work->replicas);
    if ((work->has_catalogue = chance_one_in(4))) {
        g_string_append(text,
                        "kind steps\ncatalogue steps {\non Machine == \"" POOL_SECOND_HOST "\" ");
        write_description(text, work, "1", requests);
        g_string_append(text, "otherwise ");
    }
    write_description(text, work, "0", requests);
    g_string_append(text, work->has_catalogue ? "}\n" : "");
    flow_text_write(text, work->plot);
}

struct work *work_new(enum work_kind kind)
{
    static void (*const writers[])(GString * text, struct work * work) = {
        [WORK_SHORT_SWEEP] = write_sweep, [WORK_LONG_SWEEP] = write_sweep,
        [WORK_LOCAL] = write_sweep,       [WORK_WORKFLOW] = write_workflow,
        [WORK_GANG] = write_parallel,     [WORK_MANAGED] = write_parallel,
        [WORK_PROBE] = write_probe,       [WORK_FLOW] = write_flow,
    };
    g_autoptr(GString) text = g_string_new(NULL);
    struct work *work = &works[work_count];

    g_assert(work_count < MOST_WORKS);
    if (work_count == 0) {
        file_store(WORK_FOLDER "/" JOB_FILE, "");
        file_store(WORK_FOLDER "/" RANK_FILE, "");
        file_store(WORK_FOLDER "/" SCRIPT_FILE, "");
    }
    *work = (struct work){ .number = work_count++, .kind = kind };
    work->host = host_by_chance(HOST_SUBMITS);
    work->uid = FIRST_USER_UID + chance_below(USER_COUNT);
    work->failure_odds = chance_one_in(2) ? 0 : (int)chance_between(3, 10);
    writers[kind](text, work);
    work->path = work_store_file(work,
                                 work->plot         ? ".flow"
                                 : work->node_count ? ".dag"
                                                    : ".sub",
                                 text);
    return work;
}
