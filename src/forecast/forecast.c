/* forecast.c - puts the parts together, and decides how each node stands in the plan. */
#include "forecast/forecast.h"

#include <math.h>

#include "forecast/costs.h"
#include "forecast/flows.h"
#include "forecast/machines.h"
#include "forecast/speeds.h"

enum { NO_KIND = -1, MOST_UNSTEERED_LANES = 1000 };

struct making {
    const struct forecast_request *request;
    const struct survey *survey;
    struct forecast *forecast;
    struct fitting fitting;
    int size;
    double *work; /* by node, for one of its jobs */
};

/* Kinds */

static const struct preview *preview_of(const struct making *making, int number)
{
    return making->survey->previews.of[number];
}

static int jobs_of(const struct making *making, int number)
{
    return preview_of(making, number) ? preview_of(making, number)->jobs : 1;
}

static bool takes_slots(const struct making *making, int number)
{
    const struct preview *preview = preview_of(making, number);

    return node_takes_time(making->request, number) &&
           graph_node(making->request->graph, number)->kind != NODE_SUBDAG &&
           (!preview || job_takes_a_slot(preview->job));
}

static void sort_into_kind(struct making *making, int number)
{
    int kind = fitting_add_job(&making->fitting, preview_of(making, number)->job);

    making->forecast->nodes[number].is_steerable = kind >= 0;
    making->forecast->kind_of[number] = MAX(kind, PLAIN_KIND);
}

/* For now a node is steerable if its kind is known, and not just supposed. */
static void sort_into_kinds(struct making *making)
{
    const GPtrArray *previews = making->survey->previews.owned;
    int *kind_of = making->forecast->kind_of;

    for (guint i = 0; i < previews->len; i++) {
        int number = ((const struct preview *)previews->pdata[i])->node;

        if (preview_of(making, number) && takes_slots(making, number))
            sort_into_kind(making, number);
    }
    for (int i = 0; i < making->size; i++) {
        if (!takes_slots(making, i)) {
            kind_of[i] = NO_KIND;
            continue;
        }
        kind_of[i] = preview_of(making, i) ? kind_of[preview_of(making, i)->node] : PLAIN_KIND;
        fitting_kind(&making->fitting, kind_of[i])->is_used = true;
    }
}

/* Returns the work that is left of each. */
static double *weigh_kinds(struct making *making)
{
    const struct engine *engine = making->request->engine;
    double *work = g_new0(double, making->fitting.kinds->len);

    for (int i = 0; i < making->size; i++) {
        enum node_state state = engine ? engine_state(engine, i) : NODE_UNREADY;
        int kind = making->forecast->kind_of[i];

        if (kind == NO_KIND || state >= NODE_DONE)
            continue;
        work[kind] += making->work[i] * jobs_of(making, i);
        fitting_kind(&making->fitting, kind)->at_hand +=
            state == NODE_READY || state == NODE_QUEUED;
    }
    return work;
}

/* What all machines together offer to one kind. */
struct offer {
    double lanes;
    double speed; /* the sum over those lanes */
    bool sends_files;
};

static struct offer *offers_to_kinds(const struct making *making)
{
    const struct fitting *fitting = &making->fitting;
    struct offer *offers = g_new0(struct offer, fitting->kinds->len);

    for (int machine = 0; machine < (int)fitting->machines->len; machine++) {
        for (guint kind = 0; kind < fitting->kinds->len; kind++) {
            const struct fit *fit = &fitting_machine(fitting, machine)->fits[kind];
            int lanes = MAX(fit->now, 1);

            if (!making->forecast->is_open[kind * fitting->machines->len + machine])
                continue;
            offers[kind].lanes += lanes;
            offers[kind].speed += lanes * making->forecast->machines[machine].speed;
            offers[kind].sends_files |= fit->is_sent_files;
        }
    }
    return offers;
}

/* Tasks */

/* Many jobs spread over all lanes that they match, in waves. */
static double time_of_jobs(int jobs, double work, const struct offer *offer)
{
    return ceil(jobs / offer->lanes) * work * offer->lanes / offer->speed;
}

/* Decides between the real machines and the unsteered one, and returns the node's cost there. */
static double place_node(struct making *making, int number, const struct offer *offer)
{
    struct node_forecast *node = &making->forecast->nodes[number];
    const struct kind *kind = fitting_kind(&making->fitting, making->forecast->kind_of[number]);
    bool is_known = node->is_steerable && !kind->is_in_doubt;
    int jobs = jobs_of(making, number);

    node->takes_one_slot = kind->machines > 0 && jobs == 1;
    node->is_steerable = is_known && node->takes_one_slot;
    node->is_unmatched = is_known && kind->machines == 0 && making->fitting.saw_all;
    if (!node->takes_one_slot)
        making->forecast->kind_of[number] = NO_KIND;
    return kind->machines > 0 && jobs > 1 ? time_of_jobs(jobs, making->work[number], offer)
                                          : making->work[number];
}

/* Returns how many are unsteered. */
static int add_tasks(struct making *making)
{
    struct forecast *forecast = making->forecast;
    struct offer *offers = offers_to_kinds(making);
    bool *is_sent_files = g_new0(bool, making->size);
    int unsteered = 0;

    for (int i = 0; i < making->size; i++) {
        int kind = forecast->kind_of[i];
        double cost = kind == NO_KIND ? making->work[i] : place_node(making, i, &offers[kind]);
        const char *name = graph_node(making->request->graph, i)->name;
        bool takes_time = node_takes_time(making->request, i);

        task_graph_add_task(forecast->graph, name, cost)->is_milestone = !takes_time;
        is_sent_files[i] = kind != NO_KIND && offers[kind].sends_files;
        unsteered += takes_time && forecast->kind_of[i] == NO_KIND;
    }
    flows_add_edges(forecast->graph, making->request, making->survey, is_sent_files,
                    forecast->problem.machine_count);
    g_free(is_sent_files);
    g_free(offers);
    return unsteered;
}

static void add_unsteered_machine(struct forecast *forecast, int nodes)
{
    forecast->unsteered = forecast->problem.machine_count++;
    forecast->machines[forecast->unsteered] = (struct plan_machine){
        .name = FORECAST_UNSTEERED_NAME,
        .speed = 1,
        .lanes = MIN(nodes, MOST_UNSTEERED_LANES),
    };
}

static bool may_run(int task, int machine, const void *context)
{
    const struct forecast *forecast = context;
    int hosts = forecast->problem.machine_count - (forecast->unsteered != NO_MACHINE);
    int kind = forecast->kind_of[task];

    if (kind == NO_KIND || machine == forecast->unsteered)
        return kind == NO_KIND && machine == forecast->unsteered;
    return forecast->is_open[kind * hosts + machine];
}

/* The whole */

static struct forecast *empty_forecast(int size)
{
    struct forecast *forecast = g_new0(struct forecast, 1);

    forecast->problem.graph = forecast->graph = task_graph_new();
    forecast->nodes = g_new0(struct node_forecast, size);
    forecast->kind_of = g_new0(int, size);
    forecast->unsteered = NO_MACHINE;
    return forecast;
}

static void add_machines(struct making *making)
{
    const struct forecast_request *request = making->request;
    double *work;

    if (request->graph)
        sort_into_kinds(making);
    else
        fitting_kind(&making->fitting, PLAIN_KIND)->is_used = true;
    if (request->machines)
        fitting_take_machines(&making->fitting, request->machines, request->machine_count);
    else
        fitting_choose_hosts(&making->fitting);
    work = weigh_kinds(making);
    machines_describe(making->forecast, request, &making->fitting, work);
    g_free(work);
}

static void add_workflow(struct making *making)
{
    struct forecast *forecast = making->forecast;
    int unsteered = add_tasks(making);

    /* A problem needs a machine, even if it has only milestones. */
    if (unsteered > 0 || forecast->problem.machine_count == 0)
        add_unsteered_machine(forecast, MAX(unsteered, 1));
    forecast->problem.may_run = may_run;
    forecast->problem.context = forecast;
}

struct forecast *forecast_of_survey(const struct forecast_request *request,
                                    const struct survey *survey)
{
    g_autoptr(GPtrArray) hosts = hosts_of_survey(survey, request->counts_load);
    g_autoptr(GHashTable) speeds = speeds_new(hosts, config_string(request->config, "MACHINE_NAME"),
                                              &survey->history, request->graph);
    int size = request->graph ? graph_size(request->graph) : 0;
    struct making making = { request, survey, empty_forecast(size), .size = size };

    if (request->graph)
        making.work = costs_of_nodes(request, survey, speeds, making.forecast->nodes);
    fitting_init(&making.fitting, hosts, survey->previews.plain_job);
    add_machines(&making);
    if (request->graph)
        add_workflow(&making);
    task_graph_seal(making.forecast->graph, NULL); /* a finished workflow has no cycle */
    fitting_clear(&making.fitting);
    g_free(making.work);
    return making.forecast;
}

struct forecast *forecast_new(const struct forecast_request *request, struct client *client,
                              struct xp_error *err)
{
    struct forecast *forecast = NULL;
    struct survey survey;

    survey_init(&survey, request);
    if (!client || survey_ask(&survey, request, client, err) == 0)
        forecast = forecast_of_survey(request, &survey);
    survey_clear(&survey);
    return forecast;
}

void forecast_free(struct forecast *forecast)
{
    if (!forecast)
        return;
    task_graph_free(forecast->graph);
    g_free(forecast->machines);
    g_free(forecast->nodes);
    g_free(forecast->hosts);
    g_free(forecast->kind_of);
    g_free(forecast->is_open);
    g_free(forecast);
}
