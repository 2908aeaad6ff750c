#include "flow/language/tree.h"

#include <string.h>

#include "flow/language/keywords.h"
#include "flow/language/paths.h"

/* Expressions and calls */

struct flow_expr *fl_expr_new(const struct fl_file *file, struct fl_span span)
{
    struct fl_expr *whole = FL_NEW(file->arena, struct fl_expr);

    whole->expr.place = fl_place_at(file, span.first);
    whole->expr.uses = fl_no_values(file->arena);
    whole->file = file;
    whole->span = span;
    return &whole->expr;
}

struct flow_place fl_option_place(const struct flow_expr *value)
{
    const struct fl_expr *whole = FL_WHOLE(fl_expr, value);

    return fl_place_at(whole->file, whole->span.first - 1);
}

int fl_set_option(struct flow_expr **options, int keyword, struct flow_expr *value,
                  struct xp_error *err)
{
    const char *word = fl_token_at(FL_WHOLE(fl_expr, value)->file, keyword)->text;
    enum flow_option option = fl_keyword_find(word, strlen(word))->option;

    if (options[option])
        return flow_place_fail(fl_option_place(value), err, "'%s' is given twice", word);
    options[option] = value;
    return 0;
}

struct flow_call *fl_call_new(const struct fl_file *file, int name, GArray *arguments)
{
    struct fl_call *whole = FL_NEW(file->arena, struct fl_call);

    whole->call.arguments = fl_no_pointers(file->arena);
    whole->callee = fl_name_at(file, name);
    whole->given = arguments;
    return &whole->call;
}

/* Statements */

struct flow_statement *fl_block_new(const struct fl_file *file)
{
    struct flow_statement *block = &FL_NEW(file->arena, struct fl_statement)->statement;

    block->kind = FLOW_BLOCK;
    block->children = block->variables = block->cases = fl_no_pointers(file->arena);
    return block;
}

struct flow_statement *fl_head(const struct fl_file *file, struct flow_statement *statement,
                               struct fl_span heading)
{
    statement->place = fl_place_at(file, heading.first);
    statement->heading = fl_shown_text(file, heading);
    return statement;
}

struct flow_statement *fl_statement_new(const struct fl_file *file, enum flow_kind kind,
                                        struct fl_span heading, struct fl_value value)
{
    struct flow_statement *statement = fl_head(file, fl_block_new(file), heading);

    statement->kind = kind;
    statement->value = value.expr;
    statement->call = value.call;
    return statement;
}

struct flow_statement *fl_adopt(const struct fl_file *file, struct flow_statement *parent,
                                struct flow_statement *child)
{
    fl_add_pointer(file->arena, &parent->children, child);
    return parent;
}

struct flow_statement *fl_with_name(const struct fl_file *file, struct flow_statement *statement,
                                    int name, enum fl_declaration declares)
{
    FL_WHOLE(fl_statement, statement)->name = fl_name_at(file, name);
    FL_WHOLE(fl_statement, statement)->declares = declares;
    return statement;
}

struct flow_statement *fl_with_case(const struct fl_file *file, struct flow_statement *block,
                                    struct flow_expr *condition)
{
    if (condition)
        fl_add_pointer(file->arena, &block->cases, condition);
    return block;
}

struct flow_statement *fl_in_parallel(struct flow_statement *statement, struct fl_manner manner)
{
    statement->is_parallel = true;
    statement->width = manner.width;
    statement->join = manner.join;
    statement->join_condition = manner.join_condition;
    return statement;
}

struct flow_statement *fl_for_new(const struct fl_file *file, struct fl_span heading, int item,
                                  struct fl_items items, struct flow_statement *body)
{
    struct flow_statement *loop =
        fl_statement_new(file, FLOW_FOR, heading, (struct fl_value){ .expr = items.first });

    loop->last = items.last;
    loop->stride = items.stride;
    return fl_adopt(file, fl_with_name(file, loop, item, FL_UNDECLARED), body);
}

/* Declarations */

struct flow_parameter fl_parameter(const struct fl_file *file, int name, bool is_shared,
                                   struct flow_expr *fallback)
{
    struct fl_variable *whole = FL_NEW(file->arena, struct fl_variable);

    whole->variable.name = fl_token_at(file, name)->text;
    whole->variable.is_shared = is_shared;
    whole->place = fl_place_at(file, name);
    return (struct flow_parameter){ &whole->variable, fallback };
}

struct flow_activity *fl_activity_new(struct fl_file *file, int name, GArray *parameters)
{
    struct flow_activity *activity = &FL_NEW(file->arena, struct fl_activity)->activity;

    activity->name = fl_token_at(file, name)->text;
    activity->place = fl_place_at(file, name);
    activity->parameters = parameters;
    activity->descriptions = fl_no_values(file->arena);
    fl_add_pointer(file->arena, &file->activities, activity);
    return activity;
}

struct fl_catalogue *fl_catalogue_new(struct fl_file *file, int name)
{
    struct fl_catalogue *catalogue = FL_NEW(file->arena, struct fl_catalogue);

    catalogue->name = fl_name_at(file, name);
    catalogue->descriptions = fl_no_values(file->arena);
    catalogue->conditions = fl_no_pointers(file->arena);
    fl_add_pointer(file->arena, &file->catalogues, catalogue);
    return catalogue;
}

void fl_process_new(struct fl_file *file, int name, GArray *parameters, struct flow_statement *body)
{
    struct flow_process *process = FL_NEW(file->arena, struct flow_process);

    process->name = fl_token_at(file, name)->text;
    process->place = fl_place_at(file, name);
    process->parameters = parameters;
    process->body = body;
    fl_add_pointer(file->arena, &file->processes, process);
}

int fl_import(struct fl_file *file, int path, struct xp_error *err)
{
    struct fl_name import = { fl_path_at(file, path, err), fl_place_at(file, path) };

    if (!import.text)
        return -1;
    FL_ADD_VALUE(file->arena, &file->imports, import);
    return 0;
}

int fl_description_from(const struct fl_file *file, int path, struct flow_description *description,
                        struct xp_error *err)
{
    const char *source = fl_path_at(file, path, err);

    if (!source)
        return -1;
    if (fl_path_ends_in(source, ".flow"))
        return flow_place_fail(fl_place_at(file, path), err,
                               "a flow cannot be an activity; import it, and run its processes");
    *description = (struct flow_description){
        .form = fl_path_ends_in(source, ".dag") ? FLOW_DAG_FILE : FLOW_SUBMIT_FILE,
        .source = source,
        .place = fl_place_at(file, path),
    };
    return 0;
}
