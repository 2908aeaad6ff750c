#include "flow/language/calls.h"

#include <string.h>

#include "base/text.h"
#include "flow/language/expression.h"
#include "flow/language/keywords.h"
#include "flow/language/names.h"
#include "flow/language/tree.h"

static const struct flow_parameter *parameter_at(const struct fl_callee *callee, guint index)
{
    return &g_array_index(callee->parameters, struct flow_parameter, index);
}

static int refuse_callee(struct fl_name name, const struct fl_declarations *declarations,
                         struct xp_error *err)
{
    if (g_hash_table_contains(declarations->catalogues, name.text))
        return flow_place_fail(name.place, err,
                               "'%s' is a catalogue; run an activity that is of that kind",
                               name.text);
    return fl_refuse_unknown("activity or process", name,
                             fl_names_nearest(declarations->callees, name.text), err);
}

/* Arguments */

static int position_by_name(const struct fl_callee *callee, struct fl_name name,
                            struct xp_error *err)
{
    struct xp_nearest nearest = { .word = name.text };

    for (guint i = 0; i < callee->parameters->len; i++) {
        if (g_ascii_strcasecmp(parameter_at(callee, i)->variable->name, name.text) == 0)
            return (int)i;
    }
    for (guint i = 0; i < callee->parameters->len; i++)
        xp_nearest_offer(&nearest, parameter_at(callee, i)->variable->name);
    if (nearest.best)
        return flow_place_fail(name.place, err, "'%s' has no parameter '%s' (did you mean %s?)",
                               callee->name.text, name.text, nearest.best);
    return flow_place_fail(name.place, err, "'%s' has no parameter '%s'", callee->name.text,
                           name.text);
}

/* The parameter that the argument is for, or -1. */
static int position_of(const struct fl_callee *callee, const GArray *given, guint index,
                       struct xp_error *err)
{
    const struct fl_argument *argument = &g_array_index(given, struct fl_argument, index);
    guint count = callee->parameters->len;

    if (argument->name.text)
        return position_by_name(callee, argument->name, err);
    if (index > 0 && argument[-1].name.text)
        return flow_place_fail(argument->value->place, err,
                               "an argument needs a name after one that has a name");
    if (index >= count)
        return flow_place_fail(argument->value->place, err,
                               "'%s' has %u parameter%s, but is given %u argument%s",
                               callee->name.text, count, count == 1 ? "" : "s", given->len,
                               given->len == 1 ? "" : "s");
    return (int)index;
}

static bool is_lone_shared_variable(const struct flow_expr *expr)
{
    const struct flow_use *use = (const struct flow_use *)expr->uses->data;

    return expr->uses->len == 1 && use->length == strlen(expr->text) && use->variable->is_shared;
}

static int place_argument(const struct fl_callee *callee, const GArray *given, guint index,
                          struct flow_expr **values, const struct fl_scope *scope,
                          struct xp_error *err)
{
    const struct fl_argument *argument = &g_array_index(given, struct fl_argument, index);
    int position = position_of(callee, given, index, err);
    const struct flow_variable *parameter;

    if (position < 0)
        return -1;
    parameter = parameter_at(callee, position)->variable;
    if (values[position])
        return flow_place_fail(argument->name.place, err, "'%s' is given twice", parameter->name);
    if (fl_expr_compile(argument->value, FL_FOR_VALUE, scope, err) < 0)
        return -1;
    if (parameter->is_shared && !is_lone_shared_variable(argument->value))
        return flow_place_fail(argument->value->place, err,
                               "the parameter '%s' is shared, so it needs a shared variable",
                               parameter->name);
    values[position] = argument->value;
    return 0;
}

static int bind_arguments(struct fl_call *whole, const struct fl_callee *callee,
                          const struct fl_scope *scope, struct xp_error *err)
{
    struct flow_expr *values[FLOW_MOST_PARAMETERS] = { 0 };

    for (guint i = 0; i < whole->given->len; i++) {
        if (place_argument(callee, whole->given, i, values, scope, err) < 0)
            return -1;
    }
    for (guint i = 0; i < callee->parameters->len; i++) {
        const struct flow_parameter *parameter = parameter_at(callee, i);
        struct flow_expr *value = values[i] ? values[i] : parameter->fallback;

        if (!value)
            return flow_place_fail(whole->callee.place, err, "'%s' needs an argument for '%s'",
                                   callee->name.text, parameter->variable->name);
        fl_add_pointer(scope->arena, &whole->call.arguments, value);
    }
    return 0;
}

int fl_call_bind(struct flow_call *call, const struct fl_scope *scope, struct xp_error *err)
{
    struct fl_call *whole = FL_WHOLE(fl_call, call);
    const struct fl_callee *callee;

    if (!call)
        return 0;
    if (!(callee = g_hash_table_lookup(scope->declarations->callees, whole->callee.text)))
        return refuse_callee(whole->callee, scope->declarations, err);
    call->activity = callee->activity;
    call->process = callee->process;
    if (bind_arguments(whole, callee, scope, err) < 0)
        return -1;
    for (int option = 0; call->process && option < FLOW_OPTIONS; option++) {
        if (call->options[option])
            return flow_place_fail(fl_option_place(call->options[option]), err,
                                   "'%s' is a process, and only an activity takes '%s'",
                                   callee->name.text, fl_option_word(option));
    }
    return fl_options_compile(call->options, scope, err);
}
