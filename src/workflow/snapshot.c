#include "workflow/snapshot.h"

#include <stdlib.h>

#include "client/line.h"
#include "match/market.h"

void snapshot_clear(struct snapshot *snapshot)
{
    engine_free(snapshot->engine);
    graph_free(snapshot->graph);
    g_clear_pointer(&snapshot->extras, g_hash_table_unref);
    classad_unref(snapshot->outline);
    charter_clear(&snapshot->charter);
    *snapshot = (struct snapshot){ 0 };
}

const struct node_extras *snapshot_extras(const struct snapshot *snapshot, const struct node *node)
{
    static const struct node_extras none = { .complaint = "" };
    const struct node_extras *extras = g_hash_table_lookup(snapshot->extras, node);

    return extras ? extras : &none;
}

static int get_count(struct frame *in)
{
    return (int)frame_get_range(in, 0, INT32_MAX);
}

/* Returns 1 with an answer, 0 if the pool was never used, or -1. */
static int ask(struct client *client, struct frame_buffer *request, struct answer *answer,
               struct xp_error *err)
{
    enum line_result result = line_ask(client, ROLE_SCHEDD, request, answer, err);

    return result == LINE_DOWN ? line_empty_or_fail(client, err) : result;
}

static int take_found(struct snapshot *snapshot, struct frame in, struct xp_error *err)
{
    struct fields charter;

    if ((snapshot->id = get_count(&in)) == 0)
        return 0;
    snapshot->has_ended = frame_get_int(&in);
    snapshot->halt.cause = frame_get_range(&in, WORKFLOW_OK, WORKFLOW_REMOVED);
    snapshot->halt.exit_code = (int)frame_get_range(&in, 0, 255);
    snapshot->idle_jobs = get_count(&in);
    snapshot->running_jobs = get_count(&in);
    snapshot->held_jobs = get_count(&in);
    charter.bytes = frame_get_bytes(&in, &charter.size);
    if (in.bad)
        return line_fail_garbled(ROLE_SCHEDD, err);
    charter_init(&snapshot->charter);
    return charter_read(&snapshot->charter, charter, err) < 0 ? -1 : 1;
}

static int find(struct snapshot *snapshot, struct client *client, int id, const char *identity,
                int later, struct xp_error *err)
{
    struct frame_buffer request = { 0 };
    struct answer answer = { 0 };
    int rc;

    frame_begin(&request, MSG_FIND_WORKFLOW);
    frame_put_int(&request, id);
    frame_put_string(&request, identity);
    frame_put_int(&request, later);
    if ((rc = ask(client, &request, &answer, err)) > 0)
        rc = take_found(snapshot, answer_next(&answer), err);
    free(answer.bytes);
    return rc;
}

int snapshot_find(struct snapshot *snapshot, struct client *client, int id, const char *identity,
                  struct xp_error *err)
{
    return find(snapshot, client, id, identity, 0, err);
}

int snapshot_find_before(struct snapshot *snapshot, struct client *client, int later,
                         const char *identity, struct xp_error *err)
{
    return find(snapshot, client, 0, identity, later, err);
}

static int take_node(struct snapshot *snapshot, struct frame *in, struct xp_error *err)
{
    struct node_record record = record_get(in);
    struct node_extras extras = { .queued_jobs = get_count(in) };
    int number;

    extras.held_jobs = get_count(in);
    if (in->bad)
        return line_fail_garbled(ROLE_SCHEDD, err);
    if ((number = record_add_node(&record, snapshot->graph, err)) < 0)
        return -1;
    if (record.recipe.size > 0 &&
        record_read_recipe(&record, snapshot->graph, graph_node(snapshot->graph, number), err) < 0)
        return -1;
    if (*record.complaint || extras.queued_jobs) {
        extras.complaint = graph_keep(snapshot->graph, record.complaint);
        g_hash_table_insert(snapshot->extras, graph_node(snapshot->graph, number),
                            g_memdup2(&extras, sizeof extras));
    }
    return 0;
}

/* Returns whether more are to come, or -1. */
static int take_page(struct snapshot *snapshot, struct answer *answer, struct xp_error *err)
{
    struct frame in;

    while ((in = answer_next(answer)).type == MSG_NODE) {
        if (take_node(snapshot, &in, err) < 0)
            return -1;
    }
    return frame_get_int(&in) != 0;
}

static int fetch(struct snapshot *snapshot, struct client *client, bool wants_recipes,
                 struct xp_error *err)
{
    struct throttles throttles = charter_throttles(&snapshot->charter);
    struct answer answer = { 0 };
    int rc = 1;

    snapshot->graph = graph_new();
    snapshot->extras = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    while (rc > 0) {
        struct frame_buffer request = { 0 };

        frame_begin(&request, MSG_LIST_NODES);
        frame_put_int(&request, snapshot->id);
        frame_put_int(&request, graph_size(snapshot->graph));
        frame_put_int(&request, wants_recipes);
        if ((rc = ask(client, &request, &answer, err)) > 0)
            rc = take_page(snapshot, &answer, err);
    }
    free(answer.bytes);
    if (rc < 0 || graph_finish(snapshot->graph, err) < 0)
        return -1;
    snapshot->engine = engine_new(snapshot->graph, &throttles, snapshot->halt, NULL, NULL);
    return 0;
}

int snapshot_fetch_nodes(struct snapshot *snapshot, struct client *client, struct xp_error *err)
{
    return fetch(snapshot, client, false, err);
}

int snapshot_fetch_recipes(struct snapshot *snapshot, struct client *client, struct xp_error *err)
{
    return fetch(snapshot, client, true, err);
}

int snapshot_rerun(const struct snapshot *snapshot, struct client *client, const char *node,
                   struct xp_error *err)
{
    struct frame_buffer request = { 0 };
    struct answer answer = { 0 };
    int rc;

    frame_begin(&request, MSG_RERUN_NODE);
    frame_put_int(&request, snapshot->id);
    frame_put_string(&request, node);
    if ((rc = ask(client, &request, &answer, err)) > 0) {
        struct frame done = answer_next(&answer);

        rc = get_count(&done);
    }
    free(answer.bytes);
    return rc;
}

/* Flows */

/* For a workflow that has been found, so that the pool cannot be an unused one. */
static int ask_again(struct client *client, struct frame_buffer *request, struct answer *answer,
                     struct xp_error *err)
{
    int rc = ask(client, request, answer, err);

    return rc == 0 ? line_fail_down(client, err) : MIN(rc, 0);
}

int snapshot_fetch_outline(struct snapshot *snapshot, struct client *client, struct xp_error *err)
{
    struct frame_buffer request = { 0 };
    struct answer answer = { 0 };
    int rc;

    frame_begin(&request, MSG_GET_OUTLINE);
    frame_put_int(&request, snapshot->id);
    if ((rc = ask_again(client, &request, &answer, err)) == 0) {
        struct frame done = answer_next(&answer);

        if (!(snapshot->outline = frame_get_ad(&done)))
            rc = line_fail_garbled(ROLE_SCHEDD, err);
    }
    free(answer.bytes);
    return rc;
}

/* Returns the next page's cursor, or -1. */
static int64_t take_answers(struct answer *page,
                            void (*take)(const struct flow_answer *answer, void *context),
                            void *context, struct xp_error *err)
{
    struct frame in;
    int64_t cursor;

    while ((in = answer_next(page)).type == MSG_ANSWER) {
        struct flow_answer answer = flow_answer_get(&in);

        if (in.bad)
            return line_fail_garbled(ROLE_SCHEDD, err);
        take(&answer, context);
    }
    cursor = frame_get_range(&in, 0, INT64_MAX);
    return in.bad ? line_fail_garbled(ROLE_SCHEDD, err) : cursor;
}

int snapshot_list_answers(const struct snapshot *snapshot, struct client *client,
                          void (*take)(const struct flow_answer *answer, void *context),
                          void *context, struct xp_error *err)
{
    struct answer page = { 0 };
    int64_t cursor = 0;

    do {
        struct frame_buffer request = { 0 };

        frame_begin(&request, MSG_LIST_ANSWERS);
        frame_put_int(&request, snapshot->id);
        frame_put_int(&request, cursor);
        cursor = ask_again(client, &request, &page, err) < 0
                     ? -1
                     : take_answers(&page, take, context, err);
    } while (cursor > 0);
    free(page.bytes);
    return (int)cursor;
}
