#include "tools/plan_notes.h"

#include <math.h>

#include "base/log.h"

static int check_matches(const char *name, const struct forecast *forecast, struct xp_error *err)
{
    for (int node = 0; node < task_graph_size(forecast->graph); node++) {
        if (forecast->nodes[node].is_unmatched)
            return xp_fail(err,
                           "%s: node \"%s\" can run on no machine, since none matches its job's "
                           "requirements and requests",
                           name, task_graph_task(forecast->graph, node)->name);
    }
    return 0;
}

static void tell_of_costs(const char *name, const struct forecast *forecast)
{
    static const char *const origins[COST_SOURCES] = {
        [COST_ESTIMATE] = "from ESTIMATE lines",
        [COST_HISTORY] = "from the node's history",
        [COST_KIN] = "from its executable's history",
        [COST_GUESS] = "guessed",
    };
    g_autoptr(GString) text = g_string_new(NULL);
    int counts[COST_SOURCES] = { 0 };
    const char *guessed = NULL;

    for (int node = task_graph_size(forecast->graph) - 1; node >= 0; node--) {
        counts[forecast->nodes[node].source]++;
        if (forecast->nodes[node].source == COST_GUESS)
            guessed = task_graph_task(forecast->graph, node)->name;
    }
    for (int source = 0; source < COST_SOURCES; source++) {
        if (counts[source] && origins[source])
            g_string_append_printf(text, "%s%d %s", text->len ? ", " : "", counts[source],
                                   origins[source]);
    }
    if (text->len)
        xp_note("%s: costs: %s", name, text->str);
    if (guessed)
        xp_note("warning: %s: a guess, as for node \"%s\", may be far off; run the workflow once, "
                "or give it ESTIMATE lines",
                name, guessed);
}

static void tell_of_unsteered(const char *name, const struct forecast *forecast)
{
    const char *unknown = NULL;
    int unknowns = 0, slotless = 0;

    for (int node = task_graph_size(forecast->graph) - 1; node >= 0; node--) {
        if (forecast->nodes[node].is_steerable || forecast->nodes[node].source == COST_NONE)
            continue;
        if (forecast->unsteered != NO_MACHINE &&
            !isinf(plan_task_time(&forecast->problem, node, forecast->unsteered))) {
            slotless++;
        } else {
            unknowns++;
            unknown = task_graph_task(forecast->graph, node)->name;
        }
    }
    if (slotless)
        xp_note("%s: %s has the %d node(s) that are not one job in one slot", name,
                FORECAST_UNSTEERED_NAME, slotless);
    if (unknowns)
        xp_note(
            "warning: %s: %d node(s), such as \"%s\", are planned as plain jobs, since their own "
            "cannot be foreseen; is a submit file missing or wrong?",
            name, unknowns, unknown);
}

int plan_notes_tell(const char *name, const struct forecast *forecast, struct xp_error *err)
{
    if (check_matches(name, forecast, err) < 0)
        return -1;
    tell_of_costs(name, forecast);
    tell_of_unsteered(name, forecast);
    return 0;
}
