#include "tools/flow_status.h"

#include <inttypes.h>

#include "base/log.h"
#include "classad/inspect.h"
#include "classad/source.h"
#include "classad/values.h"
#include "flow/outline.h"
#include "tools/dag_status.h"
#include "tools/flow_tree.h"
#include "tools/job_failure.h"
#include "tools/status_parts.h"
#include "workflow/flow_outline.h"

enum { MOST_HOLDS = 8, MOST_MEMBERS = 20, LONGEST_VARIABLE = 100, LONGEST_RESULT = 2000 };

/* Free it with g_free(). */
static char *tell_counts(const struct classad *outline)
{
    int64_t done = classad_int_or(outline, "Done", 0);
    int64_t failed = classad_int_or(outline, "Failed", 0);
    int64_t recalled = classad_int_or(outline, "Recalled", 0);
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%" PRId64 " activit%s done", done, done == 1 ? "y" : "ies");
    if (failed)
        g_string_append_printf(text, ", %" PRId64 " failed", failed);
    if (recalled)
        g_string_append_printf(text, "; %" PRId64 " taken from the rescue file", recalled);
    return g_string_free(text, FALSE);
}

/* Values */

static size_t count_items(const struct classad_expr *list)
{
    return classad_expr_member(list, 0) ? classad_list_size(list) : 0;
}

/* Cut to about `most` characters. Free it with g_free(). */
static char *show_value(const struct classad_expr *value, int most)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *shown = NULL;

    classad_expr_print(text, value, CLASSAD_NEW);
    shown = phrase_shown(text->str, most);
    if (g_utf8_strlen(text->str, -1) > most && count_items(value) > 1)
        return g_strdup_printf("%s (%zu items)", shown, count_items(value));
    return g_steal_pointer(&shown);
}

static void print_variables(FILE *out, const struct classad *outline)
{
    const struct classad *variables = flow_outline_record(outline, "Variables");
    const struct classad_expr *elided = classad_lookup(outline, "Elided");
    size_t count = variables ? classad_count(variables) : 0;
    const struct classad_expr *name;

    if (count > 0 || (elided && count_items(elided) > 0))
        fputs("\nVariables:\n", out);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *value = show_value(classad_expr_at(variables, i), LONGEST_VARIABLE);

        phrase_print_line(out, 2, "%s = %s", classad_name_at(variables, i), value);
    }
    for (size_t i = 0; elided && (name = classad_expr_member(elided, i)); i++) {
        if (classad_as_string(name))
            phrase_print_line(out, 2, "%s is too large to show", classad_as_string(name));
    }
}

static bool has_elided_result(const struct classad *outline)
{
    const struct classad_expr *elided = classad_lookup(outline, "Elided");
    const struct classad_expr *first = elided ? classad_expr_member(elided, 0) : NULL;

    return first && g_strcmp0(classad_as_string(first), OUTLINE_THE_RESULT) == 0;
}

static void print_result(FILE *out, const struct classad *outline, const char *title, int most)
{
    const struct classad_expr *result = classad_lookup(outline, "Result");
    g_autofree char *shown = result ? show_value(result, most) : NULL;

    if (result)
        fprintf(out, "%s%s\n", title, shown);
}

/* Trouble */

/* Those that a `throw` has made up. */
static void print_own_members(FILE *out, int indent, const struct classad *failure)
{
    static const char *const usual[] = { "message",  "file",      "line", "column",
                                         "activity", "arguments", "code", "job",
                                         "err",      "iwd",       NULL };

    for (size_t i = 0, shown = 0; i < classad_count(failure) && shown < MOST_MEMBERS; i++) {
        const char *name = classad_name_at(failure, i);
        g_autofree char *value = NULL;

        if (g_strv_contains(usual, classad_fold_name(name)))
            continue;
        value = show_value(classad_expr_at(failure, i), LONGEST_VARIABLE);
        phrase_print_line(out, indent, "%s = %s", name, value);
        shown++;
    }
}

static void print_failure(FILE *out, int indent, struct client *client,
                          const struct classad *failure)
{
    const struct classad_expr *arguments = classad_lookup(failure, "Arguments");
    const struct classad *given = flow_outline_record(failure, "Arguments");
    g_autofree char *exception = flow_outline_exception(failure);
    g_autofree char *job = classad_eval_string(failure, "Job", NULL);
    struct job_range range;

    phrase_print_line(out, indent, "%s", exception);
    if (given && classad_count(given) > 0) {
        g_autofree char *shown = show_value(arguments, LONGEST_RESULT);

        phrase_print_line(out, indent + 2, "its arguments: %s", shown);
    }
    print_own_members(out, indent + 2, failure);
    if (job && classad_lookup(failure, "Iwd") && job_range_parse(job, &range) &&
        !dag_status_print_failures(out, indent + 2, client, job_id_cluster(range.first)))
        status_print_stderr(out, indent + 2, client, range.first, failure);
}

void flow_status_print_failure(FILE *out, int indent, struct client *client,
                               struct snapshot *snapshot)
{
    const struct classad *failure;

    if (snapshot_fetch_outline(snapshot, client, NULL) == 0 &&
        (failure = flow_outline_record(snapshot->outline, "Failure")))
        print_failure(out, indent, client, failure);
}

void flow_status_list_holds(struct client *client, const struct snapshot *snapshot,
                            client_job_fn *take, void *context)
{
    struct job_selection selection;

    if (snapshot->held_jobs == 0)
        return;
    job_selection_init(&selection);
    selection.constraint =
        g_strdup_printf("JobStatus == 5 && (DAGManJobId =?= %d || DAGManRootJobId =?= %d)",
                        snapshot->id, snapshot->id);
    client_list_jobs(client, JOB_SOURCE_QUEUE, &selection, MOST_HOLDS, take, context, NULL);
    job_selection_clear(&selection);
}

static void print_hold(const struct classad *job, void *out)
{
    g_autofree char *name = classad_eval_string(job, "DAGNodeName", NULL);
    g_autofree char *reason = classad_eval_string(job, "HoldReason", NULL);

    phrase_print_line(out, 0, "%s has job " JOB_ID_FORMAT " held: %s", name ? name : "An activity",
                      JOB_ID_PARTS(job_id_of(job)), reason ? reason : "");
}

/* The whole */

int flow_status_print(FILE *out, struct client *client, struct snapshot *snapshot,
                      struct xp_error *err)
{
    g_autofree char *counts = NULL;
    const struct classad *failure;

    if (snapshot_fetch_outline(snapshot, client, err) < 0)
        return -1;
    counts = tell_counts(snapshot->outline);
    failure = flow_outline_record(snapshot->outline, "Failure");
    status_print_heading(out, client, snapshot);
    fprintf(out, "%s\n", counts);
    status_print_jobs(out, snapshot);
    if (!snapshot->has_ended)
        flow_tree_print(out, snapshot->outline, snapshot->charter.list[CHARTER_FLOW_SOURCES][0]);
    print_variables(out, snapshot->outline);
    print_result(out, snapshot->outline, "\nResult: ", LONGEST_RESULT);
    if (snapshot->held_jobs > 0)
        fputc('\n', out);
    flow_status_list_holds(client, snapshot, print_hold, out);
    if (failure) {
        fputc('\n', out);
        print_failure(out, 0, client, failure);
    }
    if (failure || snapshot->halt.cause == WORKFLOW_REMOVED)
        status_print_advice(out, snapshot);
    return 0;
}

int flow_status_note_success(struct client *client, struct snapshot *snapshot, struct xp_error *err)
{
    g_autofree char *counts = NULL;
    struct classad *ad;

    if (snapshot_fetch_outline(snapshot, client, err) < 0)
        return -1;
    ad = status_job_ad(client, job_id_make(snapshot->id, 0));
    counts = tell_counts(snapshot->outline);
    xp_note("workflow %d succeeded after %s: %s", snapshot->id, status_elapsed(ad, true).text,
            counts);
    classad_unref(ad);
    if (has_elided_result(snapshot->outline))
        xp_note("warning: its result is over the limit of %d MiB, and so is not shown",
                OUTLINE_MOST_VALUES >> 20);
    print_result(stdout, snapshot->outline, "", INT32_MAX);
    return 0;
}
