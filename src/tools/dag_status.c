#include "tools/dag_status.h"

#include "base/clock.h"
#include "base/log.h"
#include "tools/flow_json.h"
#include "tools/flow_status.h"
#include "tools/job_failure.h"
#include "tools/json_output.h"
#include "tools/lookup.h"
#include "tools/status_parts.h"
#include "workflow/itinerary.h"
#include "workflow/picture.h"

enum { MOST_FAILURES = 50, MOST_NAMED = 8, DEEPEST = 3 };

/* The whole */

static void print_counts(FILE *out, const struct snapshot *snapshot)
{
    static const enum node_state order[] = { NODE_DONE,   NODE_FAILED,  NODE_FUTILE, NODE_QUEUED,
                                             NODE_IN_PRE, NODE_IN_POST, NODE_READY,  NODE_UNREADY };
    const struct node_counts *counts = engine_counts(snapshot->engine);
    const char *separator = ":";

    fprintf(out, "%d node%s", counts->total, counts->total == 1 ? "" : "s");
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        bool never_ran = snapshot->has_ended && order[i] == NODE_UNREADY;

        if (counts->of[order[i]] == 0 && order[i] != NODE_DONE)
            continue;
        fprintf(out, "%s %d %s", separator, counts->of[order[i]],
                never_ran ? "not run" : node_state_name(order[i]));
        separator = ",";
    }
    fputc('\n', out);
    status_print_jobs(out, snapshot);
}

/* NULL unless it is planned, and runs. */
static struct itinerary *plan_of(struct client *client, const struct snapshot *snapshot)
{
    if (snapshot->has_ended || snapshot->charter.number[CHARTER_PLANNING] == PLANNING_NONE)
        return NULL;
    return itinerary_fetch(client, snapshot->id, NULL);
}

static int64_t wall_ms_of(int64_t boot_ms)
{
    return boot_ms - xp_boot_ms() + xp_wall_ms();
}

static void print_prediction(FILE *out, struct client *client, const struct snapshot *snapshot)
{
    struct itinerary *plan = plan_of(client, snapshot);
    int64_t end_ms = plan ? MAX(plan->end_ms, xp_boot_ms()) : 0;

    if (plan && plan->end_ms)
        fprintf(out, "Predicted end: %s, in %s (round %d of its plan)\n",
                phrase_date(wall_ms_of(end_ms) / 1000).text,
                phrase_duration(MAX(end_ms - xp_boot_ms(), 0)).text, plan->round);
    else if (plan)
        fputs("Predicted end: not known\n", out);
    if (plan && *plan->warning)
        phrase_print_line(out, 0, "Warning: %s", plan->warning);
    itinerary_free(plan);
}

/* One node */

static bool job_has_failed(const struct node *node)
{
    int result = node->progress.job_result;

    return node->progress.cluster && result != RESULT_NOT_SUBMITTED && result != RESULT_NOT_RUN &&
           (result != 0 || node->progress.post_result != 0);
}

/* Those that have run already, or were marked as done, are not blocked. */
static struct node_numbers blocked_by(const struct snapshot *snapshot, int number)
{
    struct node_numbers nodes = graph_dependants(snapshot->graph, number);
    int kept = 0;

    for (int i = 1; i < nodes.count; i++) {
        if (engine_state(snapshot->engine, nodes.at[i]) == NODE_FUTILE)
            nodes.at[kept++] = nodes.at[i];
    }
    nodes.count = kept;
    return nodes;
}

static void print_blocked(FILE *out, int indent, const struct snapshot *snapshot, int number)
{
    struct node_numbers nodes = blocked_by(snapshot, number);
    g_autoptr(GString) names = g_string_new(NULL);

    for (int i = 0; i < MIN(nodes.count, MOST_NAMED); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "",
                               graph_node(snapshot->graph, nodes.at[i])->name);
    if (nodes.count > MOST_NAMED)
        g_string_append_printf(names, " and %d more", nodes.count - MOST_NAMED);
    if (nodes.count > 0)
        phrase_print_line(out, indent, "it blocks %s", names->str);
    g_free(nodes.at);
}

static void print_failure(FILE *out, int indent, struct client *client,
                          const struct snapshot *snapshot, int number)
{
    const struct node *node = graph_node(snapshot->graph, number);
    const char *complaint = snapshot_extras(snapshot, node)->complaint;
    g_autofree char *cause = node_failure(node);
    g_autofree char *tries = g_strdup_printf(" after %d tries", node->progress.try + 1);

    phrase_print_line(out, indent, "Node %s failed%s: %s", node->name,
                      node->progress.try ? tries : "", cause);
    if (node->progress.job_result == RESULT_NOT_SUBMITTED)
        phrase_print_line(out, indent + 2, "%s", complaint);
    else if (*complaint)
        status_print_tail(out, indent + 2, "the script's stderr", complaint);
    if (job_has_failed(node) && node->kind == NODE_SUBDAG)
        dag_status_print_failures(out, indent + 2, client, node->progress.cluster);
    else if (job_has_failed(node))
        status_print_stderr(out, indent + 2, client,
                            job_id_make(node->progress.cluster, node->progress.failed_proc), NULL);
    print_blocked(out, indent + 2, snapshot, number);
}

static void print_failures(FILE *out, int indent, struct client *client,
                           const struct snapshot *snapshot)
{
    int count = 0;

    for (int i = 0; i < graph_size(snapshot->graph); i++) {
        if (graph_node(snapshot->graph, i)->progress.stage != STAGE_FAILED ||
            ++count > MOST_FAILURES)
            continue;
        if (indent == 0)
            fputc('\n', out);
        print_failure(out, indent, client, snapshot, i);
    }
    if (count > MOST_FAILURES)
        phrase_print_line(out, indent, "%d more have failed; 'xdag -status -json %d' lists all",
                          count - MOST_FAILURES, snapshot->id);
}

bool dag_status_print_failures(FILE *out, int indent, struct client *client, int id)
{
    struct snapshot inner = { 0 };
    bool is_found = snapshot_find(&inner, client, id, NULL, NULL) > 0;
    bool is_shown = is_found && indent <= 2 * DEEPEST;

    if (is_shown && charter_is_flow(&inner.charter))
        flow_status_print_failure(out, indent, client, &inner);
    else if (is_shown && snapshot_fetch_nodes(&inner, client, NULL) == 0)
        print_failures(out, indent, client, &inner);
    snapshot_clear(&inner);
    return is_found;
}

static void print_holds(FILE *out, struct client *client, const struct snapshot *snapshot)
{
    for (int i = 0, count = 0; i < graph_size(snapshot->graph) && count < MOST_NAMED; i++) {
        const struct node *node = graph_node(snapshot->graph, i);
        struct job_range range = job_range_of_cluster(node->progress.cluster);
        struct classad *job =
            snapshot_extras(snapshot, node)->held_jobs == 0
                ? NULL
                : lookup_job(client, JOB_SOURCE_QUEUE, &range, 1, "JobStatus == 5");
        g_autofree char *reason = job ? classad_eval_string(job, "HoldReason", NULL) : NULL;

        if (reason && count++ == 0)
            fputc('\n', out);
        if (reason)
            phrase_print_line(out, 0, "Node %s has job " JOB_ID_FORMAT " held: %s", node->name,
                              JOB_ID_PARTS(job_id_of(job)), reason);
        classad_unref(job);
    }
}

int dag_status_print(FILE *out, struct client *client, struct snapshot *snapshot,
                     struct xp_error *err)
{
    if (charter_is_flow(&snapshot->charter))
        return flow_status_print(out, client, snapshot, err);
    if (snapshot_fetch_nodes(snapshot, client, err) < 0)
        return -1;
    status_print_heading(out, client, snapshot);
    print_counts(out, snapshot);
    print_prediction(out, client, snapshot);
    print_holds(out, client, snapshot);
    print_failures(out, 0, client, snapshot);
    if (engine_leaves_work(snapshot->engine))
        status_print_advice(out, snapshot);
    return 0;
}

bool dag_status_note_success(struct client *client, int id)
{
    struct classad *ad = status_job_ad(client, job_id_make(id, 0));
    int total = ad ? (int)classad_int_or(ad, "DAG_NodesTotal", 0) : 0;
    bool is_whole = ad && classad_int_or(ad, "DAG_NodesDone", 0) == total;

    if (is_whole)
        xp_note("workflow %d succeeded after %s: %d node%s done", id, status_elapsed(ad, true).text,
                total, total == 1 ? "" : "s");
    classad_unref(ad);
    return is_whole;
}

/* JSON */

static json_t *json_of_node(const struct snapshot *snapshot, int number)
{
    const struct node *node = graph_node(snapshot->graph, number);
    enum node_state state = engine_state(snapshot->engine, number);
    g_autofree char *cause = state == NODE_FAILED ? node_failure(node) : NULL;

    return json_pack("{s:o, s:s, s:i, s:o?, s:o?}", "name", json_output_string(node->name), "state",
                     node_state_name(state), "retry", node->progress.try, "cluster",
                     node->progress.cluster ? json_integer(node->progress.cluster) : NULL,
                     "failure", cause ? json_output_string(cause) : NULL);
}

static json_t *json_of_time(int64_t boot_ms)
{
    return boot_ms ? json_real((double)wall_ms_of(boot_ms) / 1000) : json_null();
}

static void add_booking(json_t *node, const struct itinerary *plan, const struct booking *booking)
{
    if (!node || booking->host == ANY_HOST)
        return;
    json_object_set_new(node, "machine", json_output_string(itinerary_host_of(plan, booking)));
    json_object_set_new(node, "start", json_of_time(booking->start_ms));
    json_object_set_new(node, "finish", json_of_time(booking->finish_ms));
}

/* `nodes` is by number. */
static void add_plan(json_t *whole, const GPtrArray *nodes, const struct itinerary *plan)
{
    json_object_set_new(whole, "round", json_integer(plan->round));
    json_object_set_new(whole, "predicted_end", json_of_time(plan->end_ms));
    if (*plan->warning)
        json_object_set_new(whole, "warning", json_output_string(plan->warning));
    for (guint i = 0; i < plan->bookings->len; i++) {
        const struct booking *booking = itinerary_booking(plan, i);

        if ((guint)booking->node < nodes->len)
            add_booking(nodes->pdata[booking->node], plan, booking);
    }
}

int dag_status_print_json(struct client *client, struct snapshot *snapshot, struct xp_error *err)
{
    g_autoptr(GPtrArray) by_number = g_ptr_array_new();
    struct itinerary *plan;
    json_t *counts;
    json_t *nodes;
    json_t *whole;

    if (charter_is_flow(&snapshot->charter))
        return flow_json_print_status(client, snapshot, err);
    if (snapshot_fetch_nodes(snapshot, client, err) < 0)
        return -1;
    whole = status_json_heading(client, snapshot);
    json_object_set_new(whole, "counts", counts = json_object());
    json_object_set_new(whole, "nodes", nodes = json_array());
    for (int state = 0; state < NODE_STATES; state++)
        json_object_set_new(counts, node_state_name(state),
                            json_integer(engine_counts(snapshot->engine)->of[state]));
    for (int i = 0; i < graph_size(snapshot->graph); i++) {
        bool is_shown = graph_node(snapshot->graph, i)->kind != NODE_JOIN;

        g_ptr_array_add(by_number, is_shown ? json_of_node(snapshot, i) : NULL);
        if (is_shown)
            json_array_append_new(nodes, by_number->pdata[i]);
    }
    if ((plan = plan_of(client, snapshot)))
        add_plan(whole, by_number, plan);
    itinerary_free(plan);
    json_output_print(whole);
    json_decref(whole);
    return 0;
}
