#include "forecast/machines.h"

#include <math.h>

#include "plan/samples.h"

/* In bytes a second */
static const double usual_bandwidth = 100e6;
static const double shared_files_bandwidth = 1e18;

/* Lanes */

/* Kinds differ in size, so this is how many of the usual mix run at once: the mean of their counts,
 * as each takes its part of the machine for its time. */
static int usual_lanes(const struct fitting *fitting, const struct fit *fits, const double *work,
                       bool if_empty)
{
    const double tiny_s = 1e-6; /* so that work of no length counts too */
    double seconds = 0;
    double machine_seconds = 0;

    for (int i = 0; i < (int)fitting->kinds->len; i++) {
        int count = if_empty ? fits[i].if_empty : fits[i].now;

        if (count == 0 || !fitting_kind(fitting, i)->is_used)
            continue;
        seconds += work[i] + tiny_s;
        machine_seconds += (work[i] + tiny_s) / count;
    }
    return seconds > 0 ? (int)lround(seconds / machine_seconds) : 0;
}

/* Whether that many of the nodes at hand are small enough to run at once. */
static bool fills_lanes(const struct fitting *fitting, const struct fit *fits, int lanes,
                        bool if_empty)
{
    int nodes = 0;

    for (int i = 0; i < (int)fitting->kinds->len && nodes < lanes; i++) {
        if ((if_empty ? fits[i].if_empty : fits[i].now) >= lanes)
            nodes += fitting_kind(fitting, i)->at_hand;
    }
    return nodes >= lanes;
}

/* A node waits for a lane, so large nodes that are to come must not keep small ones from a slot. */
static int count_lanes(const struct fitting *fitting, const struct fit *fits, const double *work,
                       bool if_empty)
{
    int lanes = usual_lanes(fitting, fits, work, if_empty);

    while (fills_lanes(fitting, fits, lanes + 1, if_empty))
        lanes++;
    return lanes;
}

/* A kind waits for other jobs to end only if it has room nowhere. */
static bool *find_open(const struct fitting *fitting, const struct machine_forecast *hosts)
{
    int count = (int)fitting->machines->len;
    bool *is_open = g_new0(bool, (gsize)fitting->kinds->len *count + 1);

    for (guint kind = 0; kind < fitting->kinds->len; kind++) {
        bool has_room = false;

        for (int i = 0; i < count; i++)
            has_room |= !hosts[i].is_full && fitting_machine(fitting, i)->fits[kind].now > 0;
        for (int i = 0; i < count; i++) {
            const struct fit *fit = &fitting_machine(fitting, i)->fits[kind];

            is_open[kind * count + i] =
                has_room ? !hosts[i].is_full && fit->now > 0 : fit->if_empty > 0;
        }
    }
    return is_open;
}

/* Links */

static struct plan_link measured_link(const struct host *host)
{
    return (struct plan_link){ fmax(job_amount(host->ad, "LinkLatency"), 0),
                               fmax(job_amount(host->ad, "LinkBandwidth"), 0) };
}

/* For a link that has not been measured. */
static double likely_bandwidth(const struct fitting *fitting)
{
    g_autoptr(GArray) measured = samples_new();

    for (int i = 0; i < (int)fitting->machines->len; i++) {
        const struct host *host = fitting_machine(fitting, i)->host;

        if (host && measured_link(host).bandwidth > 0)
            samples_add(measured, measured_link(host).bandwidth);
    }
    return samples_median(measured, usual_bandwidth);
}

static bool is_sent_files(const struct fitting *fitting, const struct fitted_machine *machine)
{
    for (int i = 0; i < (int)fitting->kinds->len; i++) {
        if (fitting_kind(fitting, i)->is_used && machine->fits[i].is_sent_files)
            return true;
    }
    return false;
}

static struct plan_link link_for_jobs(const struct fitting *fitting,
                                      const struct fitted_machine *machine, double likely)
{
    struct plan_link link = measured_link(machine->host);

    if (!is_sent_files(fitting, machine))
        return (struct plan_link){ 0, shared_files_bandwidth };
    return (struct plan_link){ link.latency, link.bandwidth > 0 ? link.bandwidth : likely };
}

/* Machines */

static void describe_host(struct forecast *forecast, const struct fitting *fitting, int index,
                          const double *work)
{
    const struct fitted_machine *fitted = fitting_machine(fitting, index);
    g_autofree char *site = classad_eval_string(fitted->host->ad, "Site", NULL);
    int lanes = count_lanes(fitting, fitted->fits, work, false);

    forecast->machines[index] = (struct plan_machine){
        .name = task_graph_keep(forecast->graph, fitted->host->name),
        .site = task_graph_keep(forecast->graph, site),
        .speed = fitted->host->speed,
        .lanes = MAX(lanes, 1),
        .inbound = measured_link(fitted->host),
    };
    forecast->hosts[index].held_lanes =
        MAX(count_lanes(fitting, fitted->fits, work, true) - lanes, 0);
    forecast->hosts[index].is_full = lanes == 0;
}

static bool is_shunned(const struct forecast_request *request, const struct host *host)
{
    return host && request->shunned_hosts &&
           g_ptr_array_find_with_equal_func(request->shunned_hosts, host->pool_host, g_str_equal,
                                            NULL);
}

static struct plan_machine copy_of(struct task_graph *graph, struct plan_machine machine)
{
    machine.name = task_graph_keep(graph, machine.name);
    machine.site = task_graph_keep(graph, machine.site);
    return machine;
}

void machines_describe(struct forecast *forecast, const struct forecast_request *request,
                       const struct fitting *fitting, const double *work)
{
    int count = (int)fitting->machines->len;
    double likely = likely_bandwidth(fitting);

    forecast->graph->default_link.bandwidth = likely;
    forecast->machines = g_new0(struct plan_machine, count + 1);
    forecast->hosts = g_new0(struct machine_forecast, count + 1);
    forecast->problem.machines = forecast->machines;
    forecast->problem.machine_count = count;
    for (int i = 0; i < count; i++) {
        const struct fitted_machine *fitted = fitting_machine(fitting, i);

        if (request->machines)
            forecast->machines[i] = copy_of(forecast->graph, request->machines[i]);
        else
            describe_host(forecast, fitting, i, work);
        if (fitted->host)
            forecast->hosts[i].pool_host =
                task_graph_keep(forecast->graph, fitted->host->pool_host);
        if (!request->machines && request->graph)
            forecast->machines[i].inbound = link_for_jobs(fitting, fitted, likely);
        forecast->hosts[i].is_full |= is_shunned(request, fitted->host);
    }
    forecast->is_open = find_open(fitting, forecast->hosts);
}
