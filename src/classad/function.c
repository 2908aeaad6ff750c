#include "classad/function.h"

#include <string.h>

#include "base/text.h"
#include "classad/inspect.h"
#include "classad/pattern.h"
#include "classad/time_text.h"

enum { STACK_ARGUMENTS = 4 };

static const struct ca_function *const families[] = {
    ca_expr_functions,        ca_job_functions,    ca_list_functions,
    ca_math_functions,        ca_regexp_functions, ca_string_functions,
    ca_string_list_functions, ca_time_functions,   ca_type_functions,
};

/* Compiling */

static const struct ca_function *search_families(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        for (const struct ca_function *row = families[i]; row->name; row++) {
            if (g_ascii_strcasecmp(row->name, name) == 0)
                return row;
        }
    }
    return NULL;
}

/* The index grows with use, since a command calls few functions and should start quickly. */
static const struct ca_function *find_function(const struct ca_name *key)
{
    static GHashTable *by_key;
    const struct ca_function *function;

    if (!by_key)
        by_key = g_hash_table_new(NULL, NULL);
    function = g_hash_table_lookup(by_key, key);
    if (!function && (function = search_families(key->text)))
        g_hash_table_insert(by_key, (void *)key, (void *)function);
    return function;
}

static bool takes_count(const char *parameters, size_t count)
{
    size_t least = strcspn(parameters, "|*");
    size_t most = strlen(parameters) - (strchr(parameters, '|') != NULL);

    return count >= least && (count <= most || strchr(parameters, '*'));
}

static struct ca_binding *bind(const struct classad_expr *call)
{
    const struct ca_function *function = find_function(call->name->key);
    struct ca_binding *binding;

    if (!function || !takes_count(function->parameters, call->count))
        return NULL;
    binding = g_new0(struct ca_binding, 1);
    binding->function = function;
    return binding;
}

void ca_binding_free(struct ca_binding *binding)
{
    if (binding)
        ca_pattern_free(binding->pattern);
    g_free(binding);
}

/* The literal that name("text") spells; undefined if it is an ordinary call. */
static struct ca_value spelt_literal(const struct ca_name *name, const char *text)
{
    static const char *const special_reals[] = { "INF", "-INF", "NaN", NULL };

    if (strcmp(name->key->text, "abstime") == 0)
        return ca_abstime_parse(text);
    if (strcmp(name->key->text, "reltime") == 0)
        return ca_reltime_parse(text);
    if (strcmp(name->text, "real") == 0 && g_strv_contains(special_reals, text))
        return ca_real(g_ascii_strtod(text, NULL));
    return ca_undefined();
}

struct classad_expr *ca_call_compile(const struct ca_name *name, struct classad_expr *arguments,
                                     const char **cause)
{
    const char *text = arguments->count == 1 ? ca_expr_string(ca_operand(arguments, 0)) : NULL;
    struct ca_value literal = text ? spelt_literal(name, text) : ca_undefined();

    if (ca_is_undefined(literal)) {
        arguments->name = name;
        arguments->binding = bind(arguments);
        return arguments;
    }
    classad_expr_unref(arguments);
    *cause = "the time is neither like \"2021-03-04T05:06:07\" for absTime nor like "
             "\"1+02:03:04\" for relTime";
    return ca_is_error(literal) ? NULL : ca_expr_literal(literal);
}

/* Checking */

static int refuse_name(const char *name, struct xp_error *err)
{
    struct xp_nearest nearest = { .word = name };

    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        for (const struct ca_function *row = families[i]; row->name; row++)
            xp_nearest_offer(&nearest, row->name);
    }
    if (!nearest.best)
        return xp_fail(err, "there is no function %.200s()", name);
    return xp_fail(err, "there is no function %s() (did you mean %s?)", name, nearest.best);
}

/* A name that was never interned is not made to last for this. */
static const struct ca_function *function_called(const char *name)
{
    const struct ca_name *key = ca_name_find_key(name);

    return key ? find_function(key) : search_families(name);
}

int classad_check_call(const char *name, size_t count, struct xp_error *err)
{
    const struct ca_function *function = function_called(name);

    if (!function)
        return refuse_name(name, err);
    if (takes_count(function->parameters, count))
        return 0;
    return xp_fail(err, "%s() does not take %zu argument%s", function->name, count,
                   count == 1 ? "" : "s");
}

bool classad_function_displaces(const char *name)
{
    const struct ca_function *function = function_called(name);

    return function && function->traits & CA_DISPLACES;
}

/* Calling */

static bool has_type(struct ca_value value, char letter)
{
    switch (letter) {
    case 's':
        return value.type == CLASSAD_STRING;
    case 'i':
        return value.type == CLASSAD_INT;
    case 'l':
        return value.type == CLASSAD_LIST;
    case 't':
        return value.type == CLASSAD_ABSTIME || value.type == CLASSAD_RELTIME;
    default:
        return true;
    }
}

static bool types_fit(const struct ca_call *call, const char *parameters)
{
    for (size_t i = 0; i < call->count && *parameters != '*'; i++) {
        parameters += *parameters == '|';
        if (!has_type(call->args[i], *parameters++))
            return false;
    }
    return true;
}

static struct ca_value run_strict(const struct ca_function *function, struct ca_call *call,
                                  struct ca_value *args)
{
    bool any_undefined = false;
    bool any_error = false;

    for (size_t i = 0; i < call->count; i++) {
        args[i] = ca_call_argument(call, i);
        any_undefined |= ca_is_undefined(args[i]);
        any_error |= ca_is_error(args[i]);
        if (args[i].type == CLASSAD_STRING)
            ca_spend(call->evaluation, args[i].length / CA_BYTES_PER_STEP);
    }
    call->args = args;
    if (function->rule == CA_UNDEFINED_FIRST && any_undefined)
        return ca_undefined();
    if (function->rule != CA_TYPED && (any_error || any_undefined))
        return any_error ? ca_error() : ca_undefined();
    if (ca_aborted(call->evaluation) || !types_fit(call, function->parameters))
        return ca_error();
    return function->run(call);
}

struct ca_value ca_call_eval(struct ca_evaluation *evaluation, const struct classad_expr *expr,
                             const struct ca_scope *scope)
{
    const struct ca_function *function = expr->binding ? expr->binding->function : NULL;
    struct ca_call call = { .evaluation = evaluation, .scope = scope, .expr = expr };
    struct ca_value few[STACK_ARGUMENTS];

    if (!function)
        return ca_error();
    call.variant = function->variant;
    call.count = expr->count;
    if (function->rule == CA_LAZY)
        return function->run(&call);
    if (call.count <= STACK_ARGUMENTS)
        return run_strict(function, &call, few);
    return run_strict(function, &call, ca_allocate(evaluation, call.count * sizeof few[0]));
}

struct ca_value ca_call_adopt(const struct ca_call *call, struct classad_expr *expr, size_t size)
{
    ca_spend_bytes(call->evaluation, size);
    ca_defer(call->evaluation, (GDestroyNotify)classad_expr_unref, expr);
    return ca_eval(call->evaluation, expr, call->scope);
}
