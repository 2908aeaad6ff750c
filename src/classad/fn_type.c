/* Testing and converting types. */

#include "classad/function.h"
#include "classad/print.h"
#include "classad/time_text.h"

static struct ca_value is_type(const struct ca_call *call)
{
    return ca_bool((int)call->args[0].type == call->variant);
}

/* A string gives the longest real that it starts with, and a span its whole seconds. */
struct ca_value ca_to_real(struct ca_value value)
{
    char *end;
    double real;

    if (ca_is_number(value) || value.type == CLASSAD_ABSTIME)
        return ca_real(ca_as_real(value));
    if (value.type == CLASSAD_RELTIME)
        return ca_real(ca_truncate(value.real));
    if (value.type != CLASSAD_STRING)
        return ca_unsuited(value);
    real = g_ascii_strtod(value.string, &end);
    return end == value.string ? ca_error() : ca_real(real);
}

static struct ca_value to_real(const struct ca_call *call)
{
    return ca_to_real(call->args[0]);
}

struct ca_value ca_to_int(struct ca_value value)
{
    if (ca_is_integral(value) || value.type == CLASSAD_ABSTIME)
        return ca_int(value.integer);
    value = ca_to_real(value);
    return value.type == CLASSAD_REAL ? ca_int(ca_truncate(value.real)) : value;
}

static struct ca_value to_int(const struct ca_call *call)
{
    return ca_to_int(call->args[0]);
}

static struct ca_value to_bool(const struct ca_call *call)
{
    struct ca_value value = call->args[0];

    if (value.type == CLASSAD_RELTIME)
        return ca_bool(ca_truncate(value.real) != 0);
    if (value.type != CLASSAD_STRING)
        return ca_truth(value);
    if (g_ascii_strcasecmp(value.string, "true") == 0)
        return ca_bool(true);
    return g_ascii_strcasecmp(value.string, "false") == 0 ? ca_bool(false) : ca_undefined();
}

static void print_value(struct ca_evaluation *evaluation, GString *out, struct ca_value value,
                        int depth);

static void print_computed_list(struct ca_evaluation *evaluation, GString *out,
                                const struct ca_list *list, int depth)
{
    if (depth == CLASSAD_MAX_DEPTH)
        ca_abort(evaluation);
    g_string_append(out, "{ ");
    for (size_t i = 0; i < list->count && ca_string_fits(evaluation, out); i++) {
        g_string_append(out, i > 0 ? "," : "");
        print_value(evaluation, out, list->values[i], depth + 1);
    }
    g_string_append(out, " }");
}

/* Lists and ads are given as they were written, not evaluated. */
static void print_value(struct ca_evaluation *evaluation, GString *out, struct ca_value value,
                        int depth)
{
    if (value.type == CLASSAD_AD)
        ca_print_ad(out, ca_scope_flatten(evaluation, value.ad), CA_STYLE_STRING);
    else if (value.type != CLASSAD_LIST)
        ca_print_scalar(out, value, CA_STYLE_STRING);
    else if (value.list->written)
        ca_print_expr(out, value.list->written, CA_STYLE_STRING);
    else
        print_computed_list(evaluation, out, value.list, depth);
}

struct ca_value ca_to_string(struct ca_evaluation *evaluation, struct ca_value value)
{
    GString *text;

    if (value.type == CLASSAD_STRING || ca_is_undefined(value) || ca_is_error(value))
        return value;
    if (ca_aborted(evaluation))
        return ca_error();
    text = g_string_new(NULL);
    if (value.type == CLASSAD_ABSTIME)
        ca_abstime_print(text, value);
    else if (value.type == CLASSAD_RELTIME)
        ca_span_print(text, ca_truncate(value.real), 2);
    else
        print_value(evaluation, text, value, 0);
    return ca_take_printed(evaluation, text);
}

static struct ca_value to_string(const struct ca_call *call)
{
    return ca_to_string(call->evaluation, call->args[0]);
}

const struct ca_function ca_type_functions[] = {
    { "isUndefined", ".", is_type, CA_TYPED, CLASSAD_UNDEFINED, 0 },
    { "isError", ".", is_type, CA_TYPED, CLASSAD_ERROR, 0 },
    { "isBoolean", ".", is_type, CA_TYPED, CLASSAD_BOOL, 0 },
    { "isInteger", ".", is_type, CA_TYPED, CLASSAD_INT, 0 },
    { "isReal", ".", is_type, CA_TYPED, CLASSAD_REAL, 0 },
    { "isString", ".", is_type, CA_TYPED, CLASSAD_STRING, 0 },
    { "isAbstime", ".", is_type, CA_TYPED, CLASSAD_ABSTIME, 0 },
    { "isReltime", ".", is_type, CA_TYPED, CLASSAD_RELTIME, 0 },
    { "isList", ".", is_type, CA_TYPED, CLASSAD_LIST, 0 },
    { "isClassAd", ".", is_type, CA_TYPED, CLASSAD_AD, 0 },
    { "bool", ".", to_bool, CA_ERROR_FIRST, 0, 0 },
    { "int", ".", to_int, CA_ERROR_FIRST, 0, 0 },
    { "real", ".", to_real, CA_ERROR_FIRST, 0, 0 },
    { "string", ".", to_string, CA_ERROR_FIRST, 0, 0 },
    { 0 },
};
