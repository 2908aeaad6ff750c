#include "tools/plan_batch.h"

#include <math.h>
#include <string.h>

#include "base/log.h"
#include "client/pool.h"
#include "tools/plan_notes.h"

/* In bytes a second, for a format that has no default of its own. */
#define LIKELY_BANDWIDTH 100e6

/* Described machines */

static struct plan_input *describe_equal_machines(int count)
{
    struct plan_input *description = g_new0(struct plan_input, 1);

    description->graph = task_graph_new();
    for (int i = 1; i <= count; i++) {
        g_autofree char *name = g_strdup_printf("m%d", i);
        struct graph_machine machine = { .name = task_graph_keep(description->graph, name),
                                         .speed = 1 };

        g_array_append_val(description->graph->machines, machine);
    }
    return description;
}

/* What lists the graph's machines, or NULL if it has the pool's. */
static const struct plan_input *find_description(const struct plan_batch *batch, int graph)
{
    if (batch->description)
        return batch->description;
    for (; graph >= 0; graph--) {
        const struct plan_input *input = batch->graphs[graph].input;

        if (input->graph && input->graph->machines->len > 0)
            return input;
    }
    return NULL;
}

/* The pool */

static int make_forecast(struct plan_batch *batch, struct batch_graph *graph,
                         const struct plan_machine *machines, int count, struct xp_error *err)
{
    const struct workflow *workflow = graph->input->workflow;
    struct forecast_request request = {
        .config = plan_settings_get(&batch->settings, err),
        .graph = workflow ? workflow->graph : NULL,
        .charter = workflow ? &workflow->charter : NULL,
        .drops_done = true,
        .machines = machines,
        .machine_count = count,
    };

    if (!request.config)
        return -1;
    if (!batch->client)
        batch->client = client_new(CLIENT_START_IF_USED);
    forecast_free(graph->forecast);
    graph->forecast = forecast_new(&request, batch->client, err);
    if (!graph->forecast && machines) {
        xp_note("warning: %s is planned without its history: %s", graph->name, err->text);
        graph->forecast = forecast_new(&request, NULL, err);
    }
    return graph->forecast ? 0 : -1;
}

/* The pool that the user's first job would start. */
static int foresee_own_pool(struct plan_batch *batch, struct batch_graph *graph,
                            struct xp_error *err)
{
    const struct config *config = batch->settings.config;
    g_autoptr(GArray) daemons = g_array_new(FALSE, FALSE, sizeof(struct client_daemon));
    struct plan_machine host = {
        .name = config_string(config, "MACHINE_NAME"),
        .site = config_string(config, "SITE"),
        .speed = 1,
        .lanes = (int)config_int(config, "NUM_CPUS"),
    };

    if (client_list_daemons(batch->client, daemons, NULL) != 0 || host.lanes == 0)
        return xp_fail(err,
                       "%s lists no machines, and the pool has none that take jobs; describe "
                       "some with -machines",
                       graph->name);
    if (!batch->has_said_no_pool)
        xp_note("there is no pool yet, so this is for the %d CPU(s) of this host; -machines "
                "describes others",
                host.lanes);
    batch->has_said_no_pool = true;
    return make_forecast(batch, graph, &host, 1, err);
}

static int foresee_pool(struct plan_batch *batch, struct batch_graph *graph, struct xp_error *err)
{
    batch->has_slots = true;
    if (graph->input->graph)
        task_graph_take_slots_for_hosts(graph->input->graph);
    if (make_forecast(batch, graph, NULL, 0, err) < 0)
        return -1;
    if (graph->forecast->problem.machine_count > (graph->forecast->unsteered != NO_MACHINE))
        return 0;
    return foresee_own_pool(batch, graph, err);
}

/* Links */

static void state_link(struct task_graph *tasks, struct plan_link link)
{
    if (!isnan(link.latency)) {
        tasks->default_link.latency = link.latency;
        tasks->states_latency = true;
    }
    if (!isnan(link.bandwidth)) {
        tasks->default_link.bandwidth = link.bandwidth;
        tasks->states_bandwidth = true;
    }
}

/* Unless the description overrides, it only adds what the graph leaves open. */
static void adopt_links(struct task_graph *tasks, const struct task_graph *description,
                        bool overrides)
{
    bool takes_latency = description->states_latency && (overrides || !tasks->states_latency);
    bool takes_bandwidth = description->states_bandwidth && (overrides || !tasks->states_bandwidth);

    state_link(tasks,
               (struct plan_link){ takes_latency ? description->default_link.latency : NAN,
                                   takes_bandwidth ? description->default_link.bandwidth : NAN });
    if (description->links->len > 0 && (overrides || tasks->links->len == 0)) {
        g_array_unref(tasks->links);
        tasks->links = g_array_ref(description->links); /* whose names last as long as the batch */
    }
    if (description->detection_time > 0 && (overrides || tasks->detection_time == 0))
        tasks->detection_time = description->detection_time;
}

/* What the graph states beats what was measured. */
static struct plan_link link_in_pool(const struct task_graph *tasks, struct plan_link measured)
{
    if (tasks->links->len > 0)
        return (struct plan_link){ 0 };
    if (tasks->states_latency)
        measured.latency = tasks->default_link.latency;
    if (tasks->states_bandwidth || measured.bandwidth == 0)
        measured.bandwidth = tasks->default_link.bandwidth;
    return measured;
}

static void settle_links(const struct plan_batch *batch, struct batch_graph *graph,
                         const struct plan_input *description, struct plan_link given)
{
    struct task_graph *tasks = graph->tasks;

    if (description && description != graph->input)
        adopt_links(tasks, description->graph, description == batch->description);
    state_link(tasks, given);
    if (!tasks->states_bandwidth && graph->forecast)
        tasks->default_link.bandwidth = graph->forecast->graph->default_link.bandwidth;
    else if (!tasks->states_bandwidth && description &&
             (graph->input->format == FORMAT_WFFORMAT || description->format == FORMAT_WFFORMAT))
        tasks->default_link.bandwidth = LIKELY_BANDWIDTH;
    for (int i = 0; !description && i < graph->problem.machine_count; i++)
        graph->machines[i].inbound = link_in_pool(tasks, graph->machines[i].inbound);
}

static bool has_site(const struct plan_problem *problem, const char *site)
{
    for (int i = 0; i < problem->machine_count; i++) {
        if (problem->machines[i].site && g_ascii_strcasecmp(problem->machines[i].site, site) == 0)
            return true;
    }
    return false;
}

/* A misspelt site would else quietly get the default link. */
static void warn_of_unused_links(const struct batch_graph *graph)
{
    for (unsigned i = 0; i < graph->tasks->links->len; i++) {
        const struct graph_link *link = &g_array_index(graph->tasks->links, struct graph_link, i);
        const char *site = link->sites[has_site(&graph->problem, link->sites[0])];

        if (!has_site(&graph->problem, site)) {
            xp_note("warning: %s: no machine is at the site \"%s\", so its links are not used",
                    graph->name, site);
            return;
        }
    }
}

/* The batch */

/* Each workflow's stand-in for no machine is its own. */
static int add_stand_in(struct plan_batch *batch, struct batch_graph *graph,
                        struct plan_machine machine)
{
    int place = (int)(graph - batch->graphs);
    g_autofree char *name = g_strdup_printf("%s#%d", machine.name, place + 1);

    if (place > 0)
        machine.name = task_graph_keep(graph->tasks, name);
    batch->stand_in_lanes += machine.lanes;
    g_array_append_val(batch->machines, machine);
    return (int)batch->machines->len - 1;
}

static int share_machine(struct plan_batch *batch, struct plan_machine machine)
{
    g_autofree char *key = g_ascii_strdown(machine.name, -1);
    int number = GPOINTER_TO_INT(g_hash_table_lookup(batch->machine_numbers, key));
    struct plan_machine *shared;

    if (!number) {
        g_array_append_val(batch->machines, machine);
        number = (int)batch->machines->len;
        g_hash_table_insert(batch->machine_numbers, g_steal_pointer(&key), GINT_TO_POINTER(number));
    }
    shared = &g_array_index(batch->machines, struct plan_machine, number - 1);
    shared->lanes = MAX(shared->lanes, machine.lanes);
    batch->has_slots |= machine.lanes > 1;
    return number - 1;
}

static void share_machines(struct plan_batch *batch, struct batch_graph *graph)
{
    graph->machine_numbers = g_new(int, graph->problem.machine_count);
    for (int i = 0; i < graph->problem.machine_count; i++) {
        graph->machine_numbers[i] = graph->forecast && i == graph->forecast->unsteered
                                        ? add_stand_in(batch, graph, graph->machines[i])
                                        : share_machine(batch, graph->machines[i]);
    }
}

/* A graph that is no workflow gets only its machines from it. */
static void take_forecast(struct batch_graph *graph, const struct forecast *forecast)
{
    int count = forecast->problem.machine_count;

    if (graph->input->workflow) {
        graph->tasks = forecast->graph;
        graph->problem = forecast->problem;
        graph->problem.stages_files = true; /* as its jobs will */
    }
    g_free(graph->machines);
    graph->machines = g_memdup2(forecast->machines, count * sizeof *graph->machines);
    graph->problem.machine_count = count;
}

static int find_machines(struct plan_batch *batch, struct batch_graph *graph,
                         const struct plan_input *description, struct xp_error *err)
{
    int *count = &graph->problem.machine_count;

    if (!description)
        return foresee_pool(batch, graph, err);
    graph->machines = plan_machines_of_graph(description->graph, count);
    return graph->input->workflow ? make_forecast(batch, graph, graph->machines, *count, err) : 0;
}

static int pose_problem(struct plan_batch *batch, int place, const struct batch_options *options,
                        struct xp_error *err)
{
    const struct plan_input *description = options->is_pool ? NULL : find_description(batch, place);
    struct batch_graph *graph = &batch->graphs[place];

    if (find_machines(batch, graph, description, err) < 0)
        return -1;
    graph->tasks = graph->input->graph;
    if (graph->forecast)
        take_forecast(graph, graph->forecast);
    graph->problem.graph = graph->tasks;
    graph->problem.machines = graph->machines;
    if (graph->input->workflow && plan_notes_tell(graph->name, graph->forecast, err) < 0)
        return -1;
    settle_links(batch, graph, description, options->link);
    warn_of_unused_links(graph);
    share_machines(batch, graph);
    return 0;
}

static char *name_apart(const struct plan_batch *batch, int place)
{
    const char *name = batch->graphs[place].input->name;
    int count = 1;

    for (int i = 0; i < place; i++)
        count += strcmp(batch->graphs[i].input->name, name) == 0;
    return count > 1 ? g_strdup_printf("%s#%d", name, count) : g_strdup(name);
}

/* All files are read before a pool is asked, and perhaps started. */
static int fill(struct plan_batch *batch, const char *const *paths,
                const struct batch_options *options, struct xp_error *err)
{
    if (options->machine_count > 0)
        batch->description = describe_equal_machines(options->machine_count);
    else if (options->machine_file &&
             !(batch->description = plan_input_read_machines(options->machine_file, err)))
        return -1;
    for (int i = 0; i < batch->size; i++) {
        if (!(batch->graphs[i].input = plan_input_read(paths[i], &batch->settings, err)))
            return -1;
        batch->graphs[i].name = name_apart(batch, i);
    }
    for (int i = 0; i < batch->size; i++) {
        if (pose_problem(batch, i, options, err) < 0)
            return -1;
    }
    return 0;
}

struct plan_batch *plan_batch_new(const char *const *paths, const struct batch_options *options,
                                  struct xp_error *err)
{
    struct plan_batch *batch = g_new0(struct plan_batch, 1);

    batch->settings.uses_dag_dir = options->uses_dag_dir;
    batch->size = (int)g_strv_length((char **)paths);
    batch->graphs = g_new0(struct batch_graph, batch->size);
    batch->machines = g_array_new(FALSE, FALSE, sizeof(struct plan_machine));
    batch->machine_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (fill(batch, paths, options, err) < 0)
        g_clear_pointer(&batch, plan_batch_free);
    return batch;
}

void plan_batch_free(struct plan_batch *batch)
{
    if (!batch)
        return;
    for (int i = 0; i < batch->size; i++) {
        g_free(batch->graphs[i].name);
        g_free(batch->graphs[i].machine_numbers);
        g_free(batch->graphs[i].machines);
        forecast_free(batch->graphs[i].forecast);
        plan_input_free(batch->graphs[i].input);
    }
    g_free(batch->graphs);
    g_array_unref(batch->machines);
    g_hash_table_unref(batch->machine_numbers);
    plan_input_free(batch->description);
    client_free(batch->client);
    config_free(batch->settings.config);
    g_free(batch);
}

const struct plan_machine *plan_batch_machine(const struct plan_batch *batch, int machine)
{
    return &g_array_index(batch->machines, struct plan_machine, machine);
}

int plan_batch_count_lanes(const struct plan_batch *batch)
{
    int count = 0;

    for (unsigned i = 0; i < batch->machines->len; i++)
        count += plan_batch_machine(batch, (int)i)->lanes;
    return count;
}

char *plan_batch_lane_name(const struct plan_batch *batch, int machine, int lane)
{
    const struct plan_machine *host = plan_batch_machine(batch, machine);

    if (batch->has_slots || host->lanes > 1)
        return g_strdup_printf("slot%d@%s", lane + 1, host->name);
    return g_strdup(host->name);
}

const char *plan_batch_cost_source(const struct batch_graph *graph, int task)
{
    return graph->input->workflow ? cost_source_names[graph->forecast->nodes[task].source] : NULL;
}
