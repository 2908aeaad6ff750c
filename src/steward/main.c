/* The steward: does all of one workflow's work on its owner's files, with that user's rights and no
 * more. It keeps nothing that matters, and ends when the schedd hangs up.
 *
 * It is a process of its own because it blocks: a file system that hangs, or a submit file that
 * runs a slow command, delays this workflow alone. */
#include <stdlib.h>

#include "base/log.h"
#include "steward/node_submit.h"
#include "steward/reports.h"
#include "steward/scripts.h"
#include "wire/local_socket.h"
#include "workflow/node_jobs.h"

static int carry_out(struct steward *steward, struct assignment *assignment, struct xp_error *err)
{
    const struct errand *errand = &assignment->errand;
    struct node *node;

    if (record_add_node(&errand->record, assignment->graph, err) < 0)
        return -1;
    assignment->node = node = graph_node(assignment->graph, 0);
    if (record_read_recipe(&errand->record, assignment->graph, node, err) < 0)
        return -1;
    assignment->directory = node_directory(&steward->charter, node);
    if (errand->kind != ERRAND_CANCEL)
        scripts_wait_for_room(steward);
    if (errand->kind == ERRAND_SUBMIT)
        node_submit(steward, assignment);
    else if (errand->kind == ERRAND_CANCEL)
        scripts_cancel(errand->node);
    else
        scripts_start(steward, assignment);
    return 0;
}

static int take_errand(struct steward *steward, struct frame *in, struct xp_error *err)
{
    struct assignment assignment = { errand_get(in), .graph = graph_new() };
    int rc = in->bad ? 0 : carry_out(steward, &assignment, err);

    g_free(assignment.directory);
    graph_free(assignment.graph);
    return rc;
}

static int take_frame(struct steward *steward, struct frame *in, struct xp_error *err)
{
    struct fields charter;
    int rc = 0;

    if (in->type == MSG_ERRAND) {
        rc = take_errand(steward, in, err);
    } else if (in->type == MSG_PLAN) {
        scripts_wait_for_room(steward);
        scripts_start_planner(steward);
    } else if (in->type == MSG_REPORT) {
        enum report_kind kind = frame_get_range(in, REPORT_START, REPORT_END);

        scripts_wait_for_room(steward);
        reports_make(steward, kind, frame_get_int(in));
    } else {
        charter.bytes = frame_get_bytes(in, &charter.size);
        rc = charter_read(&steward->charter, charter, err);
    }
    steward_flush(steward);
    return in->bad ? xp_fail(err, "the schedd sent what makes no sense") : rc;
}

/* Returns when the schedd has hung up. */
static int serve(struct steward *steward, struct xp_error *err)
{
    for (;;) {
        struct frame in;
        int found;

        while ((found = channel_next(&steward->schedd, &in, err)) > 0) {
            if (take_frame(steward, &in, err) < 0)
                return -1;
        }
        if (found < 0)
            return -1;
        if (scripts_wait(steward) && channel_fill(&steward->schedd) < 0)
            return 0;
        steward_flush(steward);
    }
}

int main(int argc, char **argv)
{
    static struct steward steward;
    struct xp_error err;

    steward.id = argc == 2 ? (int)g_ascii_strtoll(argv[1], NULL, 10) : 0;
    steward.client = client_new(CLIENT_START_NEVER);
    steward.remarks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    steward.schedd.fd = local_socket_connect(client_pool_dir(steward.client), ROLE_SCHEDD, 0, &err);
    charter_init(&steward.charter);
    scripts_end_on_sigterm();
    local_socket_put_hello(steward_begin(&steward, MSG_HELLO), ROLE_STEWARD);
    frame_put_int(steward_begin(&steward, MSG_STEWARD_OF), steward.id);
    if (steward.schedd.fd >= 0)
        steward_flush(&steward);
    if (steward.schedd.fd < 0 || serve(&steward, &err) < 0)
        xp_log("the steward of workflow %d: %s", steward.id, err.text);
    scripts_end_with_process();
}
