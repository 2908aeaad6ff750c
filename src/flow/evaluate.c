/* evaluate.c - the part of machine.h that works out expressions, and throws if they will not do. */
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "classad/footprint.h"
#include "classad/meter.h"
#include "flow/machine.h"

enum { BRIEF_BYTES = 60, STEPS_PER_USE = 5, STEPS_PER_THROW = 500 };

/* Throwing */

static void add_place(struct classad *exception, struct flow_place place)
{
    classad_set_string(exception, "File", place.file);
    classad_set_int(exception, "Line", place.line);
    classad_set_int(exception, "Column", place.column);
}

struct classad *exception_new(struct flow_place place, const char *message)
{
    struct classad *exception = classad_new();

    classad_set_string(exception, "Message", message);
    add_place(exception, place);
    return exception;
}

/* What a handler throws belongs to the exception that it handles. */
void throw_value(struct instance *self, struct flow_place place, const struct classad *record)
{
    struct classad *exception = classad_copy(record);
    struct progress *progress = &self->progress;

    if (!classad_lookup(exception, "Line"))
        add_place(exception, place);
    if (!classad_lookup(exception, "Message"))
        classad_set_string(exception, "Message", "an exception was thrown");
    instance_conclude(self, ENDS_BY_THROW, classad_value_record(exception));
    progress->ending_doubt = progress->doubt ? progress->doubt : flow_new_doubt(self->flow);
    classad_charge(STEPS_PER_THROW);
}

void throw_message(struct instance *self, struct flow_place place, const char *format, ...)
{
    g_autofree char *message = NULL;
    struct classad *exception;
    va_list args;

    va_start(args, format);
    message = g_strdup_vprintf(format, args);
    va_end(args);
    exception = exception_new(place, message);
    throw_value(self, place, exception);
    classad_unref(exception);
}

static char *cut_short(const char *text)
{
    const char *end;

    if (strnlen(text, BRIEF_BYTES + 1) <= BRIEF_BYTES)
        return g_strdup(text);
    end = g_utf8_find_prev_char(text, text + BRIEF_BYTES + 1);
    return g_strdup_printf("%.*s...", end ? (int)(end - text) : 0, text);
}

/* A large list or record is not printed only to be cut. */
char *value_brief(const struct classad_expr *value)
{
    enum { MOST_PRINTED_BYTES = 64 << 10, MOST_PRINTED_ITEMS = 100 };
    enum classad_type type = value ? classad_literal_type(value) : CLASSAD_UNDEFINED;
    g_autoptr(GString) text = NULL;
    size_t bytes;

    if (type == CLASSAD_UNDEFINED)
        return g_strdup("undefined");
    if (type == CLASSAD_LIST && classad_list_size(value) > MOST_PRINTED_ITEMS)
        return g_strdup_printf("a list of %zu items", classad_list_size(value));
    flow_charge_bytes(bytes = classad_expr_footprint(value));
    if (bytes > MOST_PRINTED_BYTES)
        return g_strdup(type == CLASSAD_LIST ? "a large list"
                        : type == CLASSAD_AD ? "a large record"
                                             : "a long string");
    classad_expr_print(text = g_string_new(NULL), value, CLASSAD_NEW);
    return cut_short(text->str);
}

/* The cause of a mistake is nearly always in a variable. As in "n is 0, r is [ ]". */
static char *tell_variables(const struct flow_expr *expr, const struct classad *scope)
{
    enum { MOST_SHOWN = 4 };
    GString *values = g_string_new(NULL);

    for (guint i = 0; i < MIN(expr->uses->len, MOST_SHOWN); i++) {
        const struct flow_use *use = &g_array_index(expr->uses, struct flow_use, i);
        g_autofree char *brief = value_brief(classad_lookup(scope, use->name));
        g_autofree char *clause = g_strdup_printf("%s is %s", use->variable->name, brief);

        if (!strstr(values->str, clause))
            g_string_append_printf(values, "%s%s", i ? ", " : "", clause);
    }
    return g_string_free(values, FALSE);
}

/* An activity's parameters have no cells, and a lone variable tells its own value. */
static bool has_variables_to_tell(const struct flow_expr *expr)
{
    const struct flow_use *first = (const struct flow_use *)expr->uses->data;

    return expr->uses->len > 0 && first->variable->home && first->length < strlen(expr->text);
}

void throw_unsuited(struct instance *self, const struct flow_expr *expr,
                    const struct classad_expr *value, const char *wanted)
{
    g_autofree char *text = cut_short(expr->text);
    g_autofree char *brief = value_brief(value);
    g_autofree char *variables = NULL;

    if (value && classad_literal_type(value) == CLASSAD_UNDEFINED && has_variables_to_tell(expr)) {
        struct classad *scope = scope_of(self, expr, NULL);

        variables = tell_variables(expr, scope);
        classad_unref(scope);
    }
    throw_message(self, expr->place, "`%s` is %s, where %s is needed%s%s", text, brief, wanted,
                  variables ? "; " : "", variables ? variables : "");
}

static void throw_error(struct instance *self, const struct flow_expr *expr,
                        const struct classad *scope)
{
    g_autofree char *text = cut_short(expr->text);
    g_autofree char *variables = tell_variables(expr, scope);
    bool may_add_text = strchr(text, '+') && (strchr(text, '"') || strstr(variables, " is \""));

    throw_message(self, expr->place, "`%s` gives error%s%s%s", text, *variables ? ", where " : "",
                  variables, may_add_text ? "; + adds only numbers, and strcat() joins text" : "");
}

bool check_steps(struct instance *self, const struct flow_expr *expr)
{
    if (classad_work() - self->flow->move_began_at <= FLOW_MOST_STEPS_AT_ONCE)
        return true;
    throw_message(self, expr->place,
                  "one statement's expressions may take at most %d steps; do such work in an "
                  "activity",
                  FLOW_MOST_STEPS_AT_ONCE);
    return false;
}

/* A value that is kept is charged for in its cell. */
bool check_value_size(struct instance *self, struct flow_place place, size_t bytes, int depth)
{
    if (bytes <= FLOW_MOST_VALUE_BYTES && depth <= FLOW_MOST_VALUE_DEPTH)
        return true;
    flow_charge_bytes(bytes);
    if (bytes > FLOW_MOST_VALUE_BYTES)
        throw_message(self, place, "a value may take at most %d MiB; keep it in a file",
                      FLOW_MOST_VALUE_BYTES >> 20);
    else
        throw_message(self, place, "a value may be nested at most %d deep", FLOW_MOST_VALUE_DEPTH);
    return false;
}

/* Evaluating */

struct classad_expr *evaluate_in(const struct classad_expr *expr, const struct classad *scope)
{
    int64_t outer = classad_ration_begin(CLASSAD_MAX_EVAL_STEPS);
    struct classad_expr *value = classad_eval(expr, scope, NULL);

    classad_ration_end(outer);
    return value;
}

struct classad *scope_of(struct instance *self, const struct flow_expr *expr,
                         const struct classad *arguments)
{
    struct classad *scope = classad_new();

    for (guint i = 0; i < expr->uses->len; i++) {
        const struct flow_use *use = &g_array_index(expr->uses, struct flow_use, i);
        const struct classad_expr *value = arguments
                                               ? classad_lookup(arguments, use->variable->name)
                                               : cell_of(self, use->variable)->value;

        if (value)
            classad_set(scope, use->name, value);
    }
    classad_charge((int64_t)expr->uses->len * STEPS_PER_USE);
    return scope;
}

struct classad_expr *evaluate(struct instance *self, const struct flow_expr *expr,
                              const struct classad *arguments)
{
    struct classad_expr *value;
    struct classad *scope;
    bool is_error;

    if (!check_steps(self, expr))
        return NULL;
    scope = scope_of(self, expr, arguments);
    value = evaluate_in(expr->expr, scope);
    if ((is_error = classad_literal_type(value) == CLASSAD_ERROR))
        throw_error(self, expr, scope);
    if (is_error || !check_value_size(self, expr->place, 0, classad_value_depth(value)))
        g_clear_pointer(&value, classad_expr_unref);
    classad_unref(scope);
    return value;
}

struct classad_expr *evaluate_defined(struct instance *self, const struct flow_expr *expr,
                                      const struct classad *arguments)
{
    struct classad_expr *value = evaluate(self, expr, arguments);

    if (value && classad_literal_type(value) == CLASSAD_UNDEFINED) {
        throw_unsuited(self, expr, value, "a value");
        g_clear_pointer(&value, classad_expr_unref);
    }
    return value;
}

bool evaluate_int(struct instance *self, const struct flow_expr *expr,
                  const struct classad *arguments, int64_t least, int64_t most, int64_t *number)
{
    struct classad_expr *value = evaluate(self, expr, arguments);
    bool is_int = value && classad_value_as_int(value, number);
    bool suits = is_int && *number >= least && *number <= most;
    g_autofree char *wanted =
        is_int && !suits ? g_strdup_printf("one from %" PRId64 " to %" PRId64, least, most) : NULL;

    if (value && !suits)
        throw_unsuited(self, expr, value, wanted ? wanted : "an integer");
    classad_expr_unref(value);
    return suits;
}

bool evaluate_condition(struct instance *self, const struct flow_expr *expr)
{
    struct classad_expr *value = evaluate(self, expr, NULL);
    double number = 0;

    if (value && !classad_expr_real(value, NULL, NULL, &number))
        throw_unsuited(self, expr, value, "true or false");
    classad_expr_unref(value);
    return number != 0;
}
