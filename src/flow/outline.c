/* outline.c - the part of flow.h that tells how a flow stands. */
#include "flow/outline.h"

#include <inttypes.h>

#include "classad/inspect.h"
#include "flow/machine.h"

enum { LONGEST_TEXT = 2000, MOST_VARIABLES = 6 };

/* Its end */

static const struct classad *exception_in(const struct cell *cell)
{
    return cell->value ? classad_value_as_record(cell->value) : NULL;
}

/* A limit that stopped it, or what it has thrown. */
static const struct classad *failure_of(const struct flow *flow)
{
    const struct instance *top = flow->top;

    if (top->cells[CELL_HELD].value)
        return exception_in(&top->cells[CELL_HELD]);
    return top->progress.ending == ENDS_BY_THROW ? exception_in(&top->cells[CELL_OUTCOME]) : NULL;
}

/* Users may throw any record. */
static char *text_in(const struct classad *record, const char *name)
{
    const struct classad_expr *value = classad_lookup(record, name);
    const char *text = value ? classad_as_string(value) : NULL;

    return text ? g_strndup(text, LONGEST_TEXT) : value_brief(value);
}

char *flow_failure(const struct flow *flow)
{
    const struct classad *failure = failure_of(flow);
    g_autofree char *file = failure ? text_in(failure, "File") : NULL;
    g_autofree char *message = failure ? text_in(failure, "Message") : NULL;

    return failure ? g_strdup_printf("%s:%" PRId64 ":%" PRId64 ": %s", file,
                                     classad_int_or(failure, "Line", 0),
                                     classad_int_or(failure, "Column", 0), message)
                   : NULL;
}

static void set_record(struct classad *ad, const char *name, struct classad *record)
{
    struct classad_expr *value = classad_value_record(record);

    classad_set(ad, name, value);
    classad_expr_unref(value);
}

static void set_text(struct classad *ad, const char *name, const struct classad *from)
{
    g_autofree char *text = classad_lookup(from, name) ? text_in(from, name) : NULL;

    if (text)
        classad_set_string(ad, name, text);
}

static void add_job(struct classad *failure, const struct classad_expr *value)
{
    const struct classad *job = value ? classad_value_as_record(value) : NULL;
    g_autofree char *id = NULL;

    if (!job)
        return;
    id = g_strdup_printf("%" PRId64 ".%" PRId64, classad_int_or(job, "ClusterId", 0),
                         classad_int_or(job, "ProcId", 0));
    classad_set_string(failure, "Job", id);
    set_text(failure, "Err", job);
    set_text(failure, "Iwd", job);
}

/* Values */

/* False, and sets nothing, if its text would take more than is left. */
static bool set_if_room(struct classad *ad, const char *name, const struct classad_expr *value,
                        size_t *left)
{
    g_autoptr(GString) text = g_string_new(name);

    if (*left > 0)
        classad_expr_print(text, value, CLASSAD_NEW);
    if (*left == 0 || text->len > *left) {
        *left = *left / 2; /* or each of many large values would be printed for nothing */
        return false;
    }
    *left -= text->len;
    classad_set(ad, name, value);
    return true;
}

static struct classad *brief_failure(const struct classad *exception, size_t *left)
{
    struct classad *failure = classad_new();

    for (size_t i = 0; i < classad_count(exception); i++) {
        if (g_ascii_strcasecmp(classad_name_at(exception, i), "Ad") != 0)
            set_if_room(failure, classad_name_at(exception, i), classad_expr_at(exception, i),
                        left);
    }
    set_text(failure, "Message", exception);
    add_job(failure, classad_lookup(exception, "Ad"));
    return failure;
}

static void add_values(struct classad *outline, const struct flow *flow)
{
    const struct instance *top = flow->top;
    const struct classad_expr *result = top->cells[CELL_OUTCOME].value;
    struct classad_expr *elided = classad_value_list();
    struct classad *variables = classad_new();
    size_t left = OUTLINE_MOST_VALUES;

    if (failure_of(flow))
        set_record(outline, "Failure", brief_failure(failure_of(flow), &left));
    if (flow_has_succeeded(flow) && result && !set_if_room(outline, "Result", result, &left))
        elided = classad_list_append(elided, classad_value_string(OUTLINE_THE_RESULT));
    for (guint i = 0; i < top->statement->variables->len; i++) {
        const struct flow_variable *variable = top->statement->variables->pdata[i];
        const struct classad_expr *value = top->cells[CELL_VARIABLES + i].value;

        if (value && !set_if_room(variables, variable->name, value, &left))
            elided = classad_list_append(elided, classad_value_string(variable->name));
    }
    set_record(outline, "Variables", variables);
    classad_set(outline, "Elided", elided);
    classad_expr_unref(elided);
}

/* The tree */

static const char *kind_of(const struct instance *self)
{
    static const char *const keywords[][2] = {
        [FLOW_BLOCK] = { "block", "par" }, [FLOW_SWITCH] = { "switch", "parswitch" },
        [FLOW_FOR] = { "for", "parfor" },  [FLOW_WHILE] = { "while", "parwhile" },
        [FLOW_TRY] = { "try", "try" },
    };
    const struct flow_statement *statement = self->statement;

    if (statement->call)
        return statement->call->process ? "process" : "activity";
    if (statement->kind > FLOW_TRY)
        return "statement";
    if (self->parent->statement->kind != FLOW_BLOCK)
        return "branch";
    return keywords[statement->kind][statement->is_parallel];
}

static void describe_variables(struct classad *row, const struct instance *self)
{
    const GPtrArray *variables = self->statement->variables;
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0;
         self->statement->kind == FLOW_BLOCK && i < MIN(variables->len, MOST_VARIABLES); i++) {
        const struct flow_variable *variable = variables->pdata[i];
        const struct classad_expr *value = self->cells[CELL_VARIABLES + i].value;
        g_autofree char *brief = value ? value_brief(value) : NULL;

        if (brief)
            g_string_append_printf(text, "%s%s = %s", text->len ? ", " : "", variable->name, brief);
    }
    if (text->len > 0)
        classad_set_string(row, "Variables", text->str);
}

static void describe_activity(struct classad *row, const struct instance *self)
{
    const struct flow *flow = self->flow;
    g_autofree char *name = g_strdup_printf("%s.%" PRId64, self->statement->call->activity->name,
                                            self->progress.ordinal);
    g_autofree char *arguments = g_strndup(self->arguments ? self->arguments : "", LONGEST_TEXT);

    classad_set_string(row, "Name", name);
    classad_set_string(row, "Arguments", arguments);
    classad_set_string(row, "State", self->progress.phase == PHASE_FRESH ? "ready" : "ended");
    if (self->progress.phase == PHASE_UNDER_WAY)
        flow->world->describe(flow->context, (int)self->progress.ticket, row);
}

static void describe_controller(struct classad *row, const struct instance *self)
{
    const struct flow_statement *statement = self->statement;
    const struct progress *progress = &self->progress;

    classad_set_int(row, "Begun", progress->begun);
    classad_set_int(row, "Ended", progress->ended);
    if (statement->kind == FLOW_FOR || statement->kind == FLOW_BLOCK)
        classad_set_int(row, "Total",
                        statement->kind == FLOW_FOR ? progress->total : statement->children->len);
    if (progress->width)
        classad_set_int(row, "Width", progress->width);
}

static struct classad *row_of(const struct instance *self)
{
    const struct flow_statement *statement = self->statement;
    struct classad *row = classad_new();

    classad_set_int(row, "Depth", self->level - 1);
    classad_set_string(row, "Kind", kind_of(self));
    classad_set_string(row, "Text", statement->heading ? statement->heading : "");
    classad_set_string(row, "File", statement->place.file);
    classad_set_int(row, "Line", statement->place.line);
    classad_set_int(row, "Column", statement->place.column);
    describe_variables(row, self);
    if (self->progress.stop)
        classad_set_bool(row, "Stopping", true);
    if (statement->call && statement->call->activity)
        describe_activity(row, self);
    else if (statement->kind <= FLOW_WHILE)
        describe_controller(row, self);
    return row;
}

/* It recurses no deeper than there are rows. */
static int add_children(GPtrArray *rows, const struct instance *self)
{
    int shown = 0;

    for (const GList *each = self->children.head;
         each && shown < OUTLINE_MOST_CHILDREN && rows->len < OUTLINE_MOST_ROWS;
         each = each->next, shown++) {
        struct classad *row = row_of(each->data);
        int hidden;

        g_ptr_array_add(rows, row);
        if ((hidden = add_children(rows, each->data)) > 0)
            classad_set_int(row, "Hidden", hidden);
    }
    return (int)self->children.length - shown;
}

struct classad *flow_outline(const struct flow *flow)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    struct classad_expr *tree = classad_value_list();
    struct classad *outline = classad_new();

    classad_set_int(outline, "Done", flow->ledger.done);
    classad_set_int(outline, "Failed", flow->ledger.failed);
    classad_set_int(outline, "Recalled", flow->ledger.recalled);
    add_values(outline, flow);
    add_children(rows, flow->top);
    for (guint i = 0; i < rows->len; i++)
        tree = classad_list_append(tree, classad_value_record(rows->pdata[i]));
    classad_set(outline, "Tree", tree);
    classad_expr_unref(tree);
    return outline;
}
