#include "workflow/flow_parameters.h"

#include <string.h>

#include "base/text.h"
#include "classad/inspect.h"

enum { LONGEST_TOLD = 60 };

/* Constants */

static int check_reads(const struct classad_reads *reads, struct xp_error *err)
{
    GHashTableIter names;
    void *name;

    g_hash_table_iter_init(&names, reads->my);
    if (g_hash_table_iter_next(&names, &name, NULL))
        return xp_fail(err, "%.200s is no constant; text needs double quotes", (char *)name);
    if (reads->changing || reads->unknown || g_hash_table_size(reads->target) > 0)
        return xp_fail(err, "this is no constant");
    return 0;
}

struct classad_expr *flow_constant_of(const struct classad_expr *expr, struct xp_error *err)
{
    struct classad_expr *value = NULL;
    struct classad_reads reads;

    classad_reads_init(&reads);
    classad_reads_add(&reads, expr, NULL);
    if (classad_check_calls(expr, err) == 0 && check_reads(&reads, err) == 0)
        value = classad_eval(expr, NULL, NULL);
    classad_reads_clear(&reads);
    if (value && classad_literal_type(value) == CLASSAD_ERROR) {
        xp_fail(err, "its value is error");
        g_clear_pointer(&value, classad_expr_unref);
    }
    return value;
}

/* The charter's */

static struct classad *given_in(const struct charter *charter)
{
    struct classad *ad = classad_parse(charter->text[CHARTER_FLOW_PARAMETERS], CLASSAD_NEW, NULL);

    return ad ? ad : classad_new();
}

static void store(struct charter *charter, struct classad *values)
{
    if (classad_count(values) > 0)
        charter_set_text(charter, CHARTER_FLOW_PARAMETERS, classad_to_text(values));
    classad_unref(values);
}

static const struct flow_parameter *parameter_at(const struct flow_program *program, guint index)
{
    return &g_array_index(program->parameters, struct flow_parameter, index);
}

static const struct flow_parameter *find(const struct flow_program *program, const char *name,
                                         struct xp_error *err)
{
    const char *file = g_array_index(program->sources, struct flow_source, 0).name;
    struct xp_nearest nearest = { .word = name };

    for (guint i = 0; i < program->parameters->len; i++) {
        const struct flow_parameter *parameter = parameter_at(program, i);

        if (g_ascii_strcasecmp(parameter->variable->name, name) == 0)
            return parameter;
        xp_nearest_offer(&nearest, parameter->variable->name);
    }
    if (nearest.best)
        xp_fail(err, "%s has no param %.200s (did you mean %s?)", file, name, nearest.best);
    else
        xp_fail(err, "%s has no param %.200s; xdag -check lists those that it has", file, name);
    return NULL;
}

static struct classad_expr *default_of(const struct flow_parameter *parameter)
{
    return classad_eval(parameter->fallback->expr, NULL, NULL);
}

struct classad *flow_parameters_in_force(const struct charter *charter,
                                         const struct flow_program *program)
{
    struct classad *given = given_in(charter);
    struct classad *values = classad_new();

    for (guint i = 0; i < program->parameters->len; i++) {
        struct classad_expr *fallback = default_of(parameter_at(program, i));

        classad_set(values, parameter_at(program, i)->variable->name, fallback);
        classad_expr_unref(fallback);
    }
    classad_update(values, given);
    classad_unref(given);
    return values;
}

static bool takes_text(const struct flow_parameter *parameter)
{
    struct classad_expr *fallback = default_of(parameter);
    bool is_string = classad_literal_type(fallback) == CLASSAD_STRING;

    classad_expr_unref(fallback);
    return is_string;
}

/* The default shows the form, and the quotes that keep it from the shell. */
static int refuse_value(const struct flow_parameter *parameter, const char *cause,
                        struct xp_error *err)
{
    const char *name = parameter->variable->name;
    const char *example = parameter->fallback->text;

    if (strlen(example) > LONGEST_TOLD || strchr(example, '\''))
        return xp_fail(err, "-param %s: %s", name, cause);
    return xp_fail(err, "-param %s: %s; write it as in -param '%s=%s'", name, cause, name, example);
}

static int set_constant(struct classad *values, const struct flow_parameter *parameter,
                        const char *text, struct xp_error *err)
{
    struct xp_error cause;
    struct classad_expr *expr = classad_expr_parse(text, CLASSAD_NEW, &cause);
    struct classad_expr *value = expr ? flow_constant_of(expr, &cause) : NULL;
    int rc = value ? 0 : refuse_value(parameter, cause.text, err);

    if (value)
        classad_set(values, parameter->variable->name, value);
    classad_expr_unref(value);
    classad_expr_unref(expr);
    return rc;
}

int flow_parameters_assign(struct charter *charter, const struct flow_program *program,
                           const char *assignment, struct xp_error *err)
{
    size_t length = strcspn(assignment, "=");
    g_autofree char *name = g_strstrip(g_strndup(assignment, length));
    const char *text = assignment + length + (assignment[length] == '=');
    const struct flow_parameter *parameter = find(program, name, err);
    struct classad *values;
    int rc = 0;

    if (!parameter)
        return -1;
    values = given_in(charter);
    if (takes_text(parameter))
        classad_set_string(values, parameter->variable->name, text);
    else
        rc = set_constant(values, parameter, text, err);
    store(charter, values);
    return rc;
}

static void tell(GString *told, const char *name, const struct classad_expr *value)
{
    size_t start = g_string_append(g_string_append(g_string_append(told, ", "), name), " = ")->len;

    classad_expr_print(told, value, CLASSAD_NEW);
    if (g_utf8_strlen(told->str + start, -1) > LONGEST_TOLD) {
        g_string_truncate(told,
                          g_utf8_offset_to_pointer(told->str + start, LONGEST_TOLD) - told->str);
        g_string_append(told, "...");
    }
}

void flow_parameters_inherit(struct charter *charter, const struct flow_program *program,
                             const struct classad *earlier, GString *told)
{
    struct classad *values = given_in(charter);

    for (guint i = 0; i < program->parameters->len; i++) {
        const char *name = parameter_at(program, i)->variable->name;
        const struct classad_expr *value = classad_lookup(earlier, name);

        if (value && !classad_lookup(values, name)) {
            classad_set(values, name, value);
            tell(told, name, value);
        }
    }
    store(charter, values);
}
