#include "tools/dag_status.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "tools/job_failure.h"
#include "tools/json_output.h"
#include "tools/lookup.h"
#include "tools/phrase.h"
#include "workflow/itinerary.h"
#include "workflow/picture.h"
#include "workflow/rescue.h"

enum { MOST_FAILURES = 50, MOST_NAMED = 8, TAIL_LINES = 5, TAIL_BYTES = 1000, DEEPEST = 3 };

/* NULL if the pool does not have it. */
static struct classad *job_ad(struct client *client, job_id id)
{
    struct job_range range = { id, id };
    struct classad *ad = lookup_job(client, JOB_SOURCE_QUEUE, &range, 1, NULL);

    return ad ? ad : lookup_job(client, JOB_SOURCE_HISTORY, &range, 1, NULL);
}

/* The whole */

static const char *state_word(const struct snapshot *snapshot, const struct classad *ad)
{
    if (snapshot->halt.cause == WORKFLOW_REMOVED)
        return snapshot->has_ended ? "removed" : "removing";
    if (!snapshot->has_ended)
        return ad && classad_int_or(ad, "JobStatus", 0) == JOB_STATUS_HELD ? "held" : "running";
    if (snapshot->halt.cause == WORKFLOW_ABORTED)
        return "aborted";
    return engine_exit_code(snapshot->engine) == 0 ? "succeeded" : "failed";
}

static int64_t elapsed_ms(const struct classad *ad, bool has_ended)
{
    int64_t end_s = has_ended ? classad_int_or(ad, "EnteredCurrentStatus", 0) : xp_wall_ms() / 1000;

    return (CLAMP(end_s, 0, UINT32_MAX) - CLAMP(classad_int_or(ad, "QDate", 0), 0, end_s)) * 1000;
}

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
    if (!snapshot->has_ended)
        fprintf(out, "Jobs: %d running, %d idle, %d held\n", snapshot->running_jobs,
                snapshot->idle_jobs, snapshot->held_jobs);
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

static void print_heading(FILE *out, struct client *client, const struct snapshot *snapshot)
{
    struct classad *ad = job_ad(client, job_id_make(snapshot->id, 0));
    g_autofree char *reason = ad ? classad_eval_string(ad, "HoldReason", NULL) : NULL;

    phrase_print_line(out, 0, "Workflow %d, %s: %s %s %s", snapshot->id,
                      snapshot->charter.list[CHARTER_FILES][0], state_word(snapshot, ad),
                      snapshot->has_ended || reason ? "after" : "for",
                      phrase_duration(ad ? elapsed_ms(ad, snapshot->has_ended) : 0).text);
    if (reason && !snapshot->has_ended)
        phrase_print_line(out, 0, "Held: %s", reason);
    print_counts(out, snapshot);
    classad_unref(ad);
}

/* One node */

/* NULL if it cannot be read. */
static char *tail_of(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char bytes[TAIL_BYTES];
    struct stat status;
    ssize_t count = -1;

    if (fd < 0)
        return NULL;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        count = pread(fd, bytes, sizeof bytes, MAX(status.st_size - TAIL_BYTES, 0));
    close(fd);
    return count < 0 ? NULL : g_utf8_make_valid(bytes, count);
}

static void print_tail(FILE *out, int indent, const char *title, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    int count = (int)g_strv_length(lines);

    phrase_print_line(out, indent, count > 0 ? "%s ends:" : "%s is empty", title);
    for (int i = MAX(count - TAIL_LINES, 0); i < count; i++)
        phrase_print_line(out, indent + 2, "%s", lines[i]);
}

static bool job_has_failed(const struct node *node)
{
    int result = node->progress.job_result;

    return node->progress.cluster && result != RESULT_NOT_SUBMITTED && result != RESULT_NOT_RUN &&
           (result != 0 || node->progress.post_result != 0);
}

static void print_stderr(FILE *out, int indent, struct client *client, const struct node *node)
{
    struct classad *ad =
        job_ad(client, job_id_make(node->progress.cluster, node->progress.failed_proc));
    g_autofree char *path = ad ? job_failure_stderr(ad) : NULL;
    g_autofree char *tail = path ? tail_of(path) : NULL;
    g_autofree char *title = g_strconcat("its stderr, ", path, ",", NULL);
    g_autofree char *reason = ad ? classad_eval_string(ad, "RemoveReason", NULL) : NULL;

    if (reason)
        phrase_print_line(out, indent, "the reason: %s", reason);
    if (tail)
        print_tail(out, indent, title, tail);
    else if (!reason)
        phrase_print_line(
            out, indent, path ? "%s cannot be read" : "its stderr was not kept; add `error = FILE`",
            title);
    classad_unref(ad);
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

static void print_failures(FILE *out, int indent, struct client *client,
                           const struct snapshot *snapshot);

static void print_inner_failures(FILE *out, int indent, struct client *client, int id)
{
    struct snapshot inner = { 0 };

    if (indent <= 2 * DEEPEST && snapshot_find(&inner, client, id, NULL, NULL) > 0 &&
        snapshot_fetch_nodes(&inner, client, NULL) == 0)
        print_failures(out, indent, client, &inner);
    snapshot_clear(&inner);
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
        print_tail(out, indent + 2, "the script's stderr", complaint);
    if (job_has_failed(node) && node->kind == NODE_SUBDAG)
        print_inner_failures(out, indent + 2, client, node->progress.cluster);
    else if (job_has_failed(node))
        print_stderr(out, indent + 2, client, node);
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

static void print_advice(FILE *out, const struct snapshot *snapshot)
{
    const struct charter *charter = &snapshot->charter;
    g_autofree char *path = rescue_path(charter, charter->number[CHARTER_NEXT_RESCUE]);
    g_autofree char *files = g_strjoinv(" ", charter->list[CHARTER_FILES]);

    if (!snapshot->has_ended || !engine_leaves_work(snapshot->engine) || access(path, F_OK) < 0)
        return;
    fputc('\n', out);
    phrase_print_line(out, 0, "'xdag %s' resumes from %s, and runs only what is not done.", files,
                      strrchr(path, '/') + 1);
}

int dag_status_print(FILE *out, struct client *client, struct snapshot *snapshot,
                     struct xp_error *err)
{
    if (snapshot_fetch_nodes(snapshot, client, err) < 0)
        return -1;
    print_heading(out, client, snapshot);
    print_prediction(out, client, snapshot);
    print_holds(out, client, snapshot);
    print_failures(out, 0, client, snapshot);
    print_advice(out, snapshot);
    return 0;
}

bool dag_status_note_success(struct client *client, int id)
{
    struct classad *ad = job_ad(client, job_id_make(id, 0));
    int total = ad ? (int)classad_int_or(ad, "DAG_NodesTotal", 0) : 0;
    bool is_whole = ad && classad_int_or(ad, "DAG_NodesDone", 0) == total;

    if (is_whole)
        xp_note("workflow %d succeeded after %s: %d node%s done", id,
                phrase_duration(elapsed_ms(ad, true)).text, total, total == 1 ? "" : "s");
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
    struct classad *ad;
    json_t *counts;
    json_t *nodes;
    json_t *whole;

    if (snapshot_fetch_nodes(snapshot, client, err) < 0)
        return -1;
    ad = job_ad(client, job_id_make(snapshot->id, 0));
    whole = json_pack("{s:i, s:o, s:s, s:o, s:o}", "id", snapshot->id, "file",
                      json_output_string(snapshot->charter.text[CHARTER_STEM]), "state",
                      state_word(snapshot, ad), "counts", counts = json_object(), "nodes",
                      nodes = json_array());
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
    classad_unref(ad);
    return 0;
}
