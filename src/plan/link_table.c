#include "plan/link_table.h"

#include <math.h>

#include "base/hash.h"

enum { UNLINKED }; /* the outlet of all sites that no link names */

/* By a site's name in lower case: its outlet, which is UNLINKED until a machine is found there. */
static GHashTable *linked_sites(const struct task_graph *graph)
{
    GHashTable *sites = g_hash_table_new_full(xp_hash_text, g_str_equal, g_free, g_free);

    for (unsigned i = 0; i < 2 * graph->links->len; i++) {
        const char *site = g_array_index(graph->links, struct graph_link, i / 2).sites[i % 2];

        g_hash_table_insert(sites, g_ascii_strdown(site, -1), g_new0(int, 1));
    }
    return sites;
}

static int *find_outlet(GHashTable *sites, const char *site)
{
    g_autofree char *key = site ? g_ascii_strdown(site, -1) : NULL;

    return key ? g_hash_table_lookup(sites, key) : NULL;
}

static void number_outlets(struct link_table *table, const struct plan_problem *problem,
                           GHashTable *sites)
{
    table->outlets = g_new0(int, problem->machine_count + 1);
    table->outlet_count = 1;
    for (int machine = 0; machine < problem->machine_count; machine++) {
        int *outlet = find_outlet(sites, problem->machines[machine].site);

        if (outlet && *outlet == UNLINKED)
            *outlet = table->outlet_count++;
        table->outlets[machine + 1] = outlet ? *outlet : UNLINKED;
    }
}

/* A site's inlet has the number of its outlet. A machine with a measured link has its own. */
static void number_inlets(struct link_table *table, const struct plan_problem *problem)
{
    table->inlets = g_new(int, problem->machine_count);
    table->inlet_count = table->outlet_count;
    for (int machine = 0; machine < problem->machine_count; machine++) {
        bool is_measured = problem->machines[machine].inbound.bandwidth > 0;

        table->inlets[machine] = is_measured ? table->inlet_count++ : table->outlets[machine + 1];
    }
}

static struct plan_link *cell(const struct link_table *table, int outlet, int inlet)
{
    return &table->links[(size_t)outlet * table->inlet_count + inlet];
}

static void fill_links(struct link_table *table, const struct plan_problem *problem,
                       GHashTable *sites)
{
    const struct task_graph *graph = problem->graph;
    struct plan_link usual = { graph->default_link.latency, graph->default_link.bandwidth };

    table->links = g_new(struct plan_link, (size_t)table->outlet_count * table->inlet_count);
    for (int outlet = 0; outlet < table->outlet_count; outlet++) {
        for (int inlet = 0; inlet < table->outlet_count; inlet++)
            *cell(table, outlet, inlet) = usual;
        for (int machine = 0; machine < problem->machine_count; machine++) {
            if (table->inlets[machine] >= table->outlet_count)
                *cell(table, outlet, table->inlets[machine]) = problem->machines[machine].inbound;
        }
    }
    /* Backwards, as the first link between two sites is the one that counts. */
    for (int i = (int)graph->links->len - 1; i >= 0; i--) {
        const struct graph_link *link = &g_array_index(graph->links, struct graph_link, i);
        const int *one = find_outlet(sites, link->sites[0]);
        const int *other = find_outlet(sites, link->sites[1]);

        if (one && other && *one != UNLINKED && *other != UNLINKED)
            *cell(table, *one, *other) = *cell(table, *other, *one) =
                (struct plan_link){ link->latency, link->bandwidth };
    }
}

static struct plan_link mean_link(const struct link_table *table, int machine_count)
{
    double pairs = (double)machine_count * (machine_count - 1), latency = 0, seconds_a_byte = 0;
    int *senders;

    if (machine_count < 2)
        return (struct plan_link){ 0, INFINITY };
    senders = g_new0(int, table->outlet_count);
    for (int machine = 0; machine < machine_count; machine++)
        senders[table->outlets[machine + 1]]++;
    for (int machine = 0; machine < machine_count; machine++) {
        for (int outlet = 0; outlet < table->outlet_count; outlet++) {
            const struct plan_link *link = cell(table, outlet, table->inlets[machine]);
            int others = senders[outlet] - (table->outlets[machine + 1] == outlet);

            latency += others * link->latency;
            seconds_a_byte += others / link->bandwidth;
        }
    }
    g_free(senders);
    return (struct plan_link){ latency / pairs, pairs / seconds_a_byte };
}

struct link_table link_table_of(const struct plan_problem *problem)
{
    g_autoptr(GHashTable) sites = linked_sites(problem->graph);
    struct link_table table = { 0 };

    number_outlets(&table, problem, sites);
    number_inlets(&table, problem);
    fill_links(&table, problem, sites);
    table.mean = mean_link(&table, problem->machine_count);
    return table;
}

struct link_table link_table_turned(const struct link_table *table, int machine_count)
{
    struct link_table turned = {
        .outlets = g_new0(int, machine_count + 1),
        .inlets = g_new(int, machine_count),
        .outlet_count = table->inlet_count,
        .inlet_count = table->outlet_count,
        .links = g_new(struct plan_link, (size_t)table->outlet_count * table->inlet_count),
        .mean = table->mean,
    };

    for (int machine = 0; machine < machine_count; machine++) {
        turned.outlets[machine + 1] = table->inlets[machine];
        turned.inlets[machine] = table->outlets[machine + 1];
    }
    for (int outlet = 0; outlet < table->outlet_count; outlet++) {
        for (int inlet = 0; inlet < table->inlet_count; inlet++)
            *cell(&turned, inlet, outlet) = *cell(table, outlet, inlet);
    }
    return turned;
}

void link_table_clear(struct link_table *table)
{
    g_free(table->outlets);
    g_free(table->inlets);
    g_free(table->links);
}
