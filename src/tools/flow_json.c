#include "tools/flow_json.h"

#include "classad/source.h"
#include "tools/flow_status.h"
#include "tools/job_failure.h"
#include "tools/status_parts.h"
#include "workflow/flow_outline.h"

/* Values */

/* It is evaluated, since -3 is read back as an operator and a number. */
static json_t *json_of_scalar(const struct classad_expr *expr)
{
    struct classad_expr *value = classad_eval(expr, NULL, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *json;

    classad_expr_print(text, value, CLASSAD_JSON);
    json = json_loads(text->str, JSON_DECODE_ANY, NULL);
    classad_expr_unref(value);
    return json ? json : json_null();
}

static json_t *json_of_value(const struct classad_expr *expr)
{
    const struct classad_expr *member;
    json_t *array;

    if (!expr || classad_expr_ad(expr))
        return flow_json_of_record(expr ? classad_expr_ad(expr) : NULL);
    if (!classad_expr_member(expr, 0))
        return json_of_scalar(expr);
    array = json_array();
    for (size_t i = 0; (member = classad_expr_member(expr, i)); i++)
        json_array_append_new(array, json_of_value(member));
    return array;
}

json_t *flow_json_of_record(const struct classad *record)
{
    json_t *object = record ? json_object() : json_null();

    for (size_t i = 0; record && i < classad_count(record); i++) {
        g_autofree char *name = g_utf8_make_valid(classad_name_at(record, i), -1);

        json_object_set_new(object, name, json_of_value(classad_expr_at(record, i)));
    }
    return object;
}

/* The outline */

static json_t *json_of_member(const struct classad *record, const char *name)
{
    return json_of_value(classad_lookup(record, name));
}

static json_t *json_of_member_or(const struct classad *record, const char *name,
                                 json_t *(*make_empty)(void))
{
    return classad_lookup(record, name) ? json_of_member(record, name) : make_empty();
}

static json_t *json_of_row(const struct classad *row)
{
    json_t *object = json_object();

    for (size_t i = 0; i < classad_count(row); i++) {
        g_autofree char *key = g_ascii_strdown(classad_name_at(row, i), -1);

        json_object_set_new(object, key, json_of_value(classad_expr_at(row, i)));
    }
    return object;
}

/* With the keys of a DAG's node. */
static json_t *json_of_node(const struct classad *row)
{
    return json_pack("{s:o, s:o, s:I, s:o, s:n}", "name", json_of_member(row, "Name"), "state",
                     json_of_member(row, "State"), "retry",
                     (json_int_t)classad_int_or(row, "Try", 0), "cluster",
                     json_of_member(row, "Cluster"), "failure");
}

static void add_tree(json_t *whole, const struct snapshot *snapshot)
{
    json_t *nodes = json_array();
    json_t *tree = json_array();
    const struct classad *row;

    for (size_t i = 0; !snapshot->has_ended && (row = flow_outline_row(snapshot->outline, i));
         i++) {
        json_array_append_new(tree, json_of_row(row));
        if (classad_lookup(row, "State"))
            json_array_append_new(nodes, json_of_node(row));
    }
    json_object_set_new(whole, "nodes", nodes);
    json_object_set_new(whole, "tree", tree);
}

static void add_hold(const struct classad *job, void *holds)
{
    g_autofree char *id = g_strdup_printf(JOB_ID_FORMAT, JOB_ID_PARTS(job_id_of(job)));

    json_array_append_new(holds, json_pack("{s:s, s:o, s:o}", "job", id, "name",
                                           json_of_member(job, "DAGNodeName"), "reason",
                                           json_of_member(job, "HoldReason")));
}

static json_t *json_of_counts(const struct snapshot *snapshot)
{
    const struct classad *outline = snapshot->outline;

    return json_pack("{s:I, s:I, s:I}", "done", (json_int_t)classad_int_or(outline, "Done", 0),
                     "failed", (json_int_t)classad_int_or(outline, "Failed", 0), "recalled",
                     (json_int_t)classad_int_or(outline, "Recalled", 0));
}

int flow_json_print_status(struct client *client, struct snapshot *snapshot, struct xp_error *err)
{
    json_t *whole;
    json_t *holds;

    if (snapshot_fetch_outline(snapshot, client, err) < 0)
        return -1;
    whole = status_json_heading(client, snapshot);
    json_object_set_new(whole, "counts", json_of_counts(snapshot));
    json_object_set_new(whole, "jobs",
                        json_pack("{s:i, s:i, s:i}", "running", snapshot->running_jobs, "idle",
                                  snapshot->idle_jobs, "held", snapshot->held_jobs));
    json_object_set_new(whole, "result", json_of_member(snapshot->outline, "Result"));
    json_object_set_new(whole, "failure", json_of_member(snapshot->outline, "Failure"));
    json_object_set_new(whole, "variables",
                        json_of_member_or(snapshot->outline, "Variables", json_object));
    json_object_set_new(whole, "elided",
                        json_of_member_or(snapshot->outline, "Elided", json_array));
    add_tree(whole, snapshot);
    json_object_set_new(whole, "holds", holds = json_array());
    flow_status_list_holds(client, snapshot, add_hold, holds);
    json_output_print(whole);
    json_decref(whole);
    return 0;
}
