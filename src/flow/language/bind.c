#include "flow/language/bind.h"

#include "base/text.h"
#include "flow/language/calls.h"
#include "flow/language/expression.h"
#include "flow/language/names.h"
#include "flow/language/tree.h"

static int bind_statement(struct flow_statement *statement, struct flow_statement *parent,
                          struct fl_scope *scope, struct xp_error *err);

/* Variables */

static void settle(struct flow_arena *arena, struct flow_variable *variable,
                   struct flow_statement *home)
{
    variable->home = home;
    variable->slot = (int)home->variables->len;
    fl_add_pointer(arena, &home->variables, variable);
}

static struct flow_variable *add_variable(struct flow_arena *arena, const char *name,
                                          struct flow_statement *home)
{
    struct flow_variable *variable = FL_NEW(arena, struct flow_variable);

    variable->name = name;
    settle(arena, variable, home);
    return variable;
}

/* `home` is NULL for an activity. */
static int bind_parameters(const GArray *parameters, struct flow_statement *home,
                           const char *fixed_as, struct fl_scope *scope, struct xp_error *err)
{
    for (guint i = 0; i < parameters->len; i++) {
        const struct flow_parameter *parameter =
            &g_array_index(parameters, struct flow_parameter, i);
        struct flow_variable *variable = parameter->variable;
        struct fl_name name = { variable->name, FL_WHOLE(fl_variable, variable)->place };

        variable->slot = (int)i;
        if (home)
            settle(scope->arena, variable, home);
        if (fl_expr_compile(parameter->fallback, FL_FOR_DEFAULT, scope, err) < 0 ||
            fl_scope_declare(scope, name, variable, fixed_as, err) < 0)
            return -1;
    }
    return 0;
}

static int bind_declaration(struct fl_statement *whole, struct flow_statement *home,
                            struct fl_scope *scope, struct xp_error *err)
{
    struct flow_variable *variable;

    if (home->is_parallel)
        return flow_place_fail(whole->statement.place, err,
                               "each statement of a par is a branch, so nothing could use '%s'; "
                               "declare it before the par, or in a block",
                               whole->name.text);
    variable = add_variable(scope->arena, whole->name.text, home);
    variable->is_shared = whole->declares == FL_SHARED;
    whole->statement.target = variable;
    return fl_scope_declare(scope, whole->name, variable, NULL, err);
}

static int bind_assignment(struct fl_statement *whole, const struct fl_scope *scope,
                           struct xp_error *err)
{
    const struct fl_binding *binding = fl_scope_find(scope, whole->name.text);

    if (!binding)
        return fl_scope_refuse(scope, whole->name, err);
    if (binding->fixed_as)
        return flow_place_fail(whole->name.place, err, "'%s' is %s, which cannot be changed",
                               whole->name.text, binding->fixed_as);
    whole->statement.target = binding->variable;
    return 0;
}

/* Statements */

/* All that is worked out in the scope around the statement. */
static int bind_header(struct flow_statement *statement, const struct fl_scope *scope,
                       struct xp_error *err)
{
    struct flow_expr *const parts[] = { statement->value, statement->last, statement->stride,
                                        statement->width, statement->join_condition };

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (fl_expr_compile(parts[i], FL_FOR_VALUE, scope, err) < 0)
            return -1;
    }
    for (guint i = 0; i < statement->cases->len; i++) {
        if (fl_expr_compile(statement->cases->pdata[i], FL_FOR_VALUE, scope, err) < 0)
            return -1;
    }
    return fl_call_bind(statement->call, scope, err);
}

static int bind_children(struct flow_statement *parent, struct fl_scope *scope,
                         struct xp_error *err)
{
    for (guint i = 0; i < parent->children->len; i++) {
        if (bind_statement(parent->children->pdata[i], parent, scope, err) < 0)
            return -1;
    }
    return 0;
}

/* Each catch may have a name of its own for the one variable. */
static const char *exception_name(const struct flow_statement *try)
{
    for (guint i = 1; i < try->children->len; i++) {
        const char *name = FL_WHOLE(fl_statement, try->children->pdata[i])->name.text;

        if (name)
            return name;
    }
    return "exception";
}

/* The name that a body is given before its first statement, if there is one. */
static int introduce(struct flow_statement *body, const struct flow_statement *parent,
                     struct fl_scope *scope, struct xp_error *err)
{
    struct fl_name item = FL_WHOLE(fl_statement, parent)->name;
    struct fl_name exception = FL_WHOLE(fl_statement, body)->name;

    if (parent->kind == FLOW_FOR)
        return fl_scope_declare(scope, item, add_variable(scope->arena, item.text, body),
                                "a loop's item", err);
    if (parent->kind == FLOW_TRY && exception.text)
        return fl_scope_declare(scope, exception, parent->variables->pdata[0], "a caught exception",
                                err);
    return 0;
}

static int bind_statement(struct flow_statement *statement, struct flow_statement *parent,
                          struct fl_scope *scope, struct xp_error *err)
{
    struct fl_statement *whole = FL_WHOLE(fl_statement, statement);
    guint outer_count = scope->stack->len;

    if (introduce(statement, parent, scope, err) < 0 || bind_header(statement, scope, err) < 0)
        return -1;
    if (statement->kind == FLOW_SET)
        return whole->declares ? bind_declaration(whole, parent, scope, err)
                               : bind_assignment(whole, scope, err);
    if (statement->kind == FLOW_TRY)
        add_variable(scope->arena, exception_name(statement), statement);
    if (bind_children(statement, scope, err) < 0)
        return -1;
    fl_scope_unwind(scope, outer_count);
    return 0;
}

/* Declarations */

static int bind_catalogue(void *declaration, struct fl_scope *scope, struct xp_error *err)
{
    const struct fl_catalogue *catalogue = declaration;

    scope->owner = "a catalogue";
    for (guint i = 0; i < catalogue->conditions->len && catalogue->conditions->pdata[i]; i++) {
        struct flow_expr *condition = catalogue->conditions->pdata[i];
        g_autoptr(GString) text = NULL;

        if (fl_expr_compile(condition, FL_FOR_MATCH, scope, err) < 0)
            return -1;
        text = g_string_new(condition->text);
        if (!xp_is_one_line(text->str)) /* a string holds a control character */
            classad_expr_print(g_string_truncate(text, 0), condition->expr, CLASSAD_NEW);
        g_array_index(catalogue->descriptions, struct flow_description, i).condition =
            fl_copy_text(scope->arena, text->str, text->len);
    }
    return 0;
}

static int bind_kind(struct flow_activity *activity, GHashTable *catalogues, struct xp_error *err)
{
    struct fl_name kind = { activity->kind, FL_WHOLE(fl_activity, activity)->kind_place };
    const struct fl_catalogue *catalogue = g_hash_table_lookup(catalogues, kind.text);

    if (!catalogue)
        return fl_refuse_unknown("catalogue", kind, fl_names_nearest(catalogues, kind.text), err);
    activity->kind = catalogue->name.text;
    activity->descriptions = catalogue->descriptions;
    return 0;
}

static int bind_activity(void *declaration, struct fl_scope *scope, struct xp_error *err)
{
    struct flow_activity *activity = declaration;

    scope->owner = "an activity";
    if (bind_parameters(activity->parameters, NULL, NULL, scope, err) < 0 ||
        fl_options_compile(activity->options, scope, err) < 0)
        return -1;
    return activity->kind ? bind_kind(activity, scope->declarations->catalogues, err) : 0;
}

static int bind_process(void *declaration, struct fl_scope *scope, struct xp_error *err)
{
    const struct flow_process *process = declaration;

    scope->owner = "a process";
    if (bind_parameters(process->parameters, process->body, NULL, scope, err) < 0)
        return -1;
    return bind_children(process->body, scope, err);
}

/* Each has a scope of its own. */
static int bind_each(const GPtrArray *declarations,
                     int (*bind)(void *declaration, struct fl_scope *scope, struct xp_error *err),
                     const struct fl_scope *top, struct xp_error *err)
{
    int rc = 0;

    for (guint i = 0; rc == 0 && i < declarations->len; i++) {
        struct fl_scope scope;

        fl_scope_init(&scope, top->arena, top->declarations);
        scope.top = top;
        rc = bind(declarations->pdata[i], &scope, err);
        fl_scope_clear(&scope);
    }
    return rc;
}

int fl_bind(const struct fl_file *file, const struct fl_declarations *declarations,
            struct xp_error *err)
{
    struct fl_scope top;
    bool is_bound;

    fl_scope_init(&top, file->arena, declarations);
    is_bound = bind_parameters(file->parameters, file->top, "a param", &top, err) == 0 &&
               bind_children(file->top, &top, err) == 0 &&
               bind_each(file->catalogues, bind_catalogue, &top, err) == 0 &&
               bind_each(file->activities, bind_activity, &top, err) == 0 &&
               bind_each(file->processes, bind_process, &top, err) == 0;
    fl_scope_clear(&top);
    return is_bound ? 0 : -1;
}
