/* journal.c - the part of workflows.h that writes FILE.dagman.out. Programs read its dates, its
 * table and its last line, so those are laid out as DAGMan's are. */
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "schedd/outbox.h"
#include "schedd/workflows_internal.h"

enum { TABLE_INTERVAL_MS = 2000, LONGEST_LINE = 3000, LONGEST_ENTRY = 256 << 10 };

static void send_lines(struct live_workflow *workflow)
{
    struct journal *journal = &workflow->journal;

    if (journal->lines->len == 0)
        return;
    outbox_add_unhurried(
        workflow->schedd->outbox, workflow->cluster->uid, journal->path,
        &(struct log_entry){ LOG_TEXT, job_id_make(workflow->id, 0), 1, journal->lines->str });
    g_string_truncate(journal->lines, 0);
}

void journal_add(struct live_workflow *workflow, const char *format, ...)
{
    time_t now = schedd_wall_s(workflow->schedd);
    char line[LONGEST_LINE];
    struct tm local = { 0 };
    g_autofree char *shown = NULL;
    va_list args;

    localtime_r(&now, &local);
    g_string_append_printf(workflow->journal.lines, "%02d/%02d/%02d %02d:%02d:%02d ",
                           local.tm_mon + 1, local.tm_mday, local.tm_year % 100, local.tm_hour,
                           local.tm_min, local.tm_sec);
    va_start(args, format);
    g_vsnprintf(line, sizeof line, format, args);
    va_end(args);
    shown = xp_shown_line(line);
    g_string_append_c(g_string_append(workflow->journal.lines, shown), '\n');
    if (workflow->journal.lines->len > LONGEST_ENTRY)
        send_lines(workflow);
    workflow_stir(workflow);
}

void journal_remark(struct live_workflow *workflow, const char *text)
{
    if (g_strcmp0(text, workflow->journal.last_remark) == 0)
        return;
    g_free(workflow->journal.last_remark);
    workflow->journal.last_remark = g_strndup(text, LONGEST_LINE);
    journal_add(workflow, "%s", text);
}

void journal_note_node(struct live_workflow *workflow, int number, enum node_news news)
{
    const struct node *node = graph_node(workflow->graph, number);
    g_autofree char *failure =
        news == NEWS_FAILED || news == NEWS_WILL_RETRY ? node_failure(node) : NULL;

    workflow->journal.has_news = true;
    if (news == NEWS_SUCCEEDED)
        journal_add(workflow, "Node %s completed successfully", node->name);
    else if (news == NEWS_FAILED)
        journal_add(workflow, "ERROR: Node %s failed: %s", node->name, failure);
    else if (news == NEWS_WILL_RETRY)
        journal_add(workflow, "Retrying node %s (retry #%d of %d): %s", node->name,
                    node->progress.try + 1, node->rules.retries, failure);
    else if (news == NEWS_WITHDRAWN)
        journal_add(workflow, "Node %s is stopped", node->name);
    else if (news == NEWS_ABORTS)
        journal_add(workflow, "Aborting the workflow: node %s gave %d, as its ABORT-DAG-ON names",
                    node->name, node->rules.abort_on);
}

/* Readers expect seven numbers, so the futile nodes count as unready, and have a line to
 * themselves.
 */
static void add_table(struct live_workflow *workflow)
{
    const struct node_counts *counts = engine_counts(workflow->engine);
    const int *of = counts->of;

    journal_add(workflow, "Of %d nodes total:", counts->total);
    journal_add(workflow, " Done     Pre   Queued    Post   Ready   Un-Ready   Failed");
    journal_add(workflow, "  ===     ===      ===     ===     ===        ===      ===");
    journal_add(workflow, "%5d %7d %8d %7d %7d %10d %8d", of[NODE_DONE], of[NODE_IN_PRE],
                of[NODE_QUEUED], of[NODE_IN_POST], of[NODE_READY],
                of[NODE_UNREADY] + of[NODE_FUTILE], of[NODE_FAILED]);
    if (of[NODE_FUTILE] > 0)
        journal_add(workflow, "%d of the unready nodes are futile", of[NODE_FUTILE]);
    workflow->journal.has_news = false;
    workflow->journal.table_ms = schedd_now_ms(workflow->schedd) + TABLE_INTERVAL_MS;
}

void journal_flush(struct live_workflow *workflow)
{
    if (workflow->journal.has_news && workflow_is_due(workflow, workflow->journal.table_ms))
        add_table(workflow);
    send_lines(workflow);
}

bool journal_hurry(struct live_workflow *workflow)
{
    send_lines(workflow);
    return outbox_is_writing(workflow->schedd->outbox, workflow->cluster->uid,
                             workflow->journal.path);
}

void journal_close(struct live_workflow *workflow, int exit_code)
{
    add_table(workflow);
    if (exit_code == 0)
        journal_add(workflow, "All jobs Completed!");
    journal_add(workflow,
                "**** condor_scheduniv_exec.%d.0 (condor_DAGMAN) pid %d EXITING WITH STATUS %d",
                workflow->id, getpid(), exit_code);
}
