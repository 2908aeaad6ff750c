#include "tools/dag_run.h"

#include <stdlib.h>

#include "client/submission.h"
#include "tools/cli.h"
#include "tools/compat.h"
#include "tools/dag_status.h"
#include "tools/flow_status.h"
#include "tools/progress.h"
#include "workflow/rescue.h"

enum { MOST_WARNINGS = 20 };

static void warn(void *context G_GNUC_UNUSED, const char *text)
{
    static int count;

    if (++count <= MOST_WARNINGS)
        xp_note("warning: %s%s", text, count == MOST_WARNINGS ? " (any more are not shown)" : "");
}

void dag_run_init(struct workflow *workflow)
{
    workflow_init(workflow, warn, NULL);
    charter_set_text(&workflow->charter, CHARTER_DIRECTORY, g_get_current_dir());
    charter_set_list(&workflow->charter, CHARTER_ENVIRONMENT, g_get_environ());
}

/* Returns its cluster, or -1. */
static int send_workflow(struct client *client, struct workflow *workflow, struct xp_error *err)
{
    struct submission *submission = submission_new(client);
    int id = submission_reserve(submission, err);
    struct xp_error warning = { "" };

    if (id < 0 || workflow_put(submission_frames(submission), workflow, id, err) < 0 ||
        submission_publish(submission, &warning, err) < 0)
        id = -1;
    else if (*warning.text)
        warn(NULL, warning.text);
    submission_free(submission);
    return id;
}

static void report(const struct workflow *workflow, int id, bool terse)
{
    int count = graph_count_nodes(workflow->graph);

    if (terse)
        printf("%d.0 - %d.0\n", id, id);
    else if (compat_is_caller())
        printf("Submitting job(s).\n1 job(s) submitted to cluster %d.\n", id);
    else if (workflow->program)
        printf("Submitting a flow.\n1 job(s) submitted to cluster %d.\n", id);
    else
        printf("Submitting a workflow of %d node%s.\n1 job(s) submitted to cluster %d.\n", count,
               count == 1 ? "" : "s", id);
}

static int wait_for_flow(struct client *client, int id)
{
    struct snapshot snapshot = { 0 };
    struct job_counts counts;
    struct xp_error err;
    int rc = progress_wait_for_workflow(client, id, &counts, &err);

    if (rc >= 0 && (rc = snapshot_find(&snapshot, client, id, NULL, &err)) == 0)
        rc = xp_fail(&err, "workflow %d has ended, and is no longer in the history", id);
    if (rc >= 0)
        rc = counts.succeeded > 0 ? flow_status_note_success(client, &snapshot, &err)
                                  : flow_status_print(stderr, client, &snapshot, &err);
    snapshot_clear(&snapshot);
    if (rc < 0)
        cli_fail(&err);
    return rc >= 0 && counts.succeeded > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int dag_run_queue(struct workflow *workflow, const char *note, struct dag_run how)
{
    struct client *client = client_new(CLIENT_START_ALWAYS);
    struct xp_error err;
    int id = send_workflow(client, workflow, &err);
    int status = id < 0 ? cli_fail(&err) : EXIT_SUCCESS;

    if (id > 0 && note)
        xp_note("%s", note);
    if (id > 0)
        report(workflow, id, how.terse);
    if (id > 0 && how.waits) {
        graph_free(g_steal_pointer(&workflow->graph));
        status = workflow->program ? wait_for_flow(client, id) : dag_run_wait(client, id);
    }
    client_free(client);
    return status;
}

int dag_run(struct workflow *workflow, const struct config *config, struct dag_run how)
{
    g_autofree char *note = NULL;
    struct xp_error err;

    if (workflow_read(workflow, config, &err) < 0 || rescue_resume(workflow, &note, &err) < 0)
        return cli_fail(&err);
    return dag_run_queue(workflow, note, how);
}

int dag_run_wait(struct client *client, int id)
{
    struct snapshot snapshot = { 0 };
    struct job_counts counts;
    struct xp_error err;

    if (progress_wait_for_workflow(client, id, &counts, &err) < 0)
        return cli_fail(&err);
    if (counts.succeeded > 0 && dag_status_note_success(client, id))
        return EXIT_SUCCESS;
    if (snapshot_find(&snapshot, client, id, NULL, &err) <= 0 ||
        dag_status_print(stderr, client, &snapshot, &err) < 0)
        cli_fail(&err);
    snapshot_clear(&snapshot);
    return counts.succeeded > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
