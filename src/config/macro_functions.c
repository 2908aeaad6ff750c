/* macro_functions.c - $ENV(), $INT() and their kin. */
#include <inttypes.h>
#include <string.h>

#include "classad/classad.h"
#include "config/expansion.h"
#include "config/value_text.h"

char *macro_call_operand(const struct macro_call *call, size_t index)
{
    GString *value = g_string_new(NULL);
    int found = expansion_append_macro(call->expansion, call->arguments[index], value);

    if (found < 0)
        return g_string_free(value, TRUE);
    if (!found)
        g_string_assign(value, call->arguments[index]);
    return g_strstrip(g_string_free(value, FALSE));
}

static int refuse(const struct macro_call *call, const char *text, const char *wanted)
{
    return xp_fail(call->expansion->err, "$%s() needs %s, not '%.200s'", call->name, wanted, text);
}

/* Leaves *number alone if the call has no such argument. */
static int int_operand(const struct macro_call *call, size_t index, int64_t *number)
{
    char *text;
    int rc;

    if (index >= call->count)
        return 0;
    if (!(text = macro_call_operand(call, index)))
        return -1;
    rc = value_text_int(text, number) ? 0 : refuse(call, text, "a number");
    g_free(text);
    return rc;
}

/* The second argument as a format that is safe to give printf() one value: it has one conversion,
 * out of `letters`, whose length is made `modifier`. NULL on failure; else free with g_free(). */
static char *checked_format(const struct macro_call *call, const char *fallback,
                            const char *modifier, const char *letters)
{
    static GRegex *shape;
    const char *format = call->count > 1 ? call->arguments[1] : fallback;
    char *checked = NULL;
    char **parts;

    if (!shape)
        shape = g_regex_new("^((?:[^%]|%%)*+%[-+ #0]*+\\d{0,3}(?:\\.\\d{0,3})?)l{0,2}"
                            "([a-zA-Z](?:[^%]|%%)*+)$",
                            G_REGEX_RAW, 0, NULL);
    parts = g_regex_split(shape, format, 0);
    if (g_strv_length(parts) > 2 && strchr(letters, parts[2][0]))
        checked = g_strconcat(parts[1], modifier, parts[2], NULL);
    else
        xp_fail(call->expansion->err, "$%s() needs a format like %s, not '%.200s'", call->name,
                fallback, format);
    g_strfreev(parts);
    return checked;
}

static int call_int(const struct macro_call *call)
{
    int64_t number = 0;
    char *format;

    if (int_operand(call, 0, &number) < 0 || !(format = checked_format(call, "%d", "ll", "diouxX")))
        return -1;
    g_string_append_printf(call->out, format, (long long)number);
    g_free(format);
    return 0;
}

static int call_real(const struct macro_call *call)
{
    char *text = macro_call_operand(call, 0);
    char *format = text ? checked_format(call, "%.16G", "", "eEfFgG") : NULL;
    double number;
    int rc = format ? 0 : -1;

    if (format && value_text_real(text, &number))
        g_string_append_printf(call->out, format, number);
    else if (format)
        rc = refuse(call, text, "a number");
    g_free(format);
    g_free(text);
    return rc;
}

/* The value of the expression in text; text itself if that is not one, or not of a wanted type. */
static char *evaluated(const char *text, bool strings_only)
{
    struct classad_expr *expr = classad_expr_parse(text, CLASSAD_OLD, NULL);
    struct classad_expr *value = expr ? classad_eval(expr, NULL, NULL) : NULL;
    GString *out = g_string_new(NULL);

    if (value && (!strings_only || classad_literal_type(value) == CLASSAD_STRING))
        classad_literal_print(out, value);
    else
        g_string_assign(out, text);
    classad_expr_unref(value);
    classad_expr_unref(expr);
    return g_string_free(out, FALSE);
}

static int append_evaluated(const struct macro_call *call, bool strings_only)
{
    char *text = macro_call_operand(call, 0);
    char *format = text ? checked_format(call, "%s", "", "s") : NULL;
    char *value = format ? evaluated(text, strings_only) : NULL;
    int rc = value ? 0 : -1;

    if (value)
        g_string_append_printf(call->out, format, value);
    g_free(value);
    g_free(format);
    g_free(text);
    return rc;
}

static int call_string(const struct macro_call *call)
{
    return append_evaluated(call, true);
}

static int call_eval(const struct macro_call *call)
{
    return append_evaluated(call, false);
}

static int call_env(const struct macro_call *call)
{
    char *name = call->arguments[0];
    char *colon = strchr(name, ':');
    const char *value;

    if (colon)
        *colon = '\0';
    value = g_environ_getenv(call->expansion->macros->around.environment, name);
    g_string_append(call->out, value ? value : colon ? colon + 1 : "UNDEFINED");
    return 0;
}

/* A negative start or length counts from the end. */
static int call_substr(const struct macro_call *call)
{
    size_t base = call->out->len;
    int64_t start = 0;
    int64_t length = INT64_MAX;
    int64_t size;

    if (int_operand(call, 1, &start) < 0 || int_operand(call, 2, &length) < 0 ||
        expansion_append_macro(call->expansion, call->arguments[0], call->out) < 0)
        return -1;
    size = (int64_t)(call->out->len - base);
    start = start < 0 ? MAX(size + start, 0) : MIN(start, size);
    size -= start;
    length = length < 0 ? MAX(size + length, 0) : MIN(length, size);
    g_string_truncate(g_string_erase(call->out, (gssize)base, start), base + length);
    return 0;
}

/* The arguments from `first` on, or the items of the macro that a single one names. */
static char **choices(const struct macro_call *call, size_t first)
{
    char **items;
    char *list;

    if (call->count > first + 1) {
        items = g_new0(char *, call->count - first + 1);
        for (size_t i = first; i < call->count; i++)
            items[i - first] = g_strdup(call->arguments[i]);
        return items;
    }
    if (!(list = macro_call_operand(call, first)))
        return NULL;
    items = g_strsplit(list, ",", -1);
    g_free(list);
    return items;
}

/* Frees items. */
static int append_choice(const struct macro_call *call, char **items, int64_t index)
{
    int64_t count = g_strv_length(items);
    int rc = 0;

    if (index >= 0 && index < count)
        g_string_append(call->out, g_strstrip(items[index]));
    else
        rc = xp_fail(call->expansion->err,
                     "$%s() has no choice %" PRId64 ": it has %" PRId64 ", counted from 0",
                     call->name, index, count);
    g_strfreev(items);
    return rc;
}

static int call_choice(const struct macro_call *call)
{
    int64_t index = 0;
    char **items;

    if (call->count == 2 && !macros_find_meant(call->expansion->macros, call->arguments[1]) &&
        !strchr(call->arguments[1], ','))
        return refuse(call, call->arguments[1], "several items, or a macro that lists them");
    if (int_operand(call, 0, &index) < 0 || !(items = choices(call, 1)))
        return -1;
    return append_choice(call, items, index);
}

/* From 0 to last. */
static uint64_t draw(const struct macro_call *call, uint64_t last)
{
    uint64_t bits = (uint64_t)g_random_int() << 32 | g_random_int();

    call->expansion->macros->traits |= MACRO_VARIES;
    return last == UINT64_MAX ? bits : bits % (last + 1);
}

static int call_random_choice(const struct macro_call *call)
{
    char **items = choices(call, 0);

    if (!items)
        return -1;
    return append_choice(call, items, *items ? (int64_t)draw(call, g_strv_length(items) - 1) : 0);
}

static int call_random_integer(const struct macro_call *call)
{
    int64_t min = 0;
    int64_t max = 0;
    int64_t step = 1;
    uint64_t steps;

    if (int_operand(call, 0, &min) < 0 || int_operand(call, 1, &max) < 0 ||
        int_operand(call, 2, &step) < 0)
        return -1;
    if (min > max || step < 1)
        return xp_fail(call->expansion->err, "$%s() needs MIN <= MAX and a STEP above 0",
                       call->name);
    steps = draw(call, ((uint64_t)max - (uint64_t)min) / step);
    g_string_append_printf(call->out, "%" PRId64, (int64_t)(min + steps * step));
    return 0;
}

static const struct macro_function functions[] = {
    { "BASENAME", 1, 2, "NAME[,SUFFIX]", macro_call_basename },
    { "CHOICE", 2, SIZE_MAX, "INDEX,ITEM,...", call_choice },
    { "DIRNAME", 1, 1, "NAME", macro_call_dirname },
    { "ENV", 1, 1, "NAME[:DEFAULT]", call_env },
    { "EVAL", 1, 1, "NAME", call_eval },
    { "INT", 1, 2, "NAME[,FORMAT]", call_int },
    { "RANDOM_CHOICE", 1, SIZE_MAX, "ITEM,...", call_random_choice },
    { "RANDOM_INTEGER", 2, 3, "MIN,MAX[,STEP]", call_random_integer },
    { "REAL", 1, 2, "NAME[,FORMAT]", call_real },
    { "STRING", 1, 2, "NAME[,FORMAT]", call_string },
    { "SUBSTR", 2, 3, "NAME,START[,LENGTH]", call_substr },
};

const struct macro_function *macro_function_find(const char *name, size_t length)
{
    static const struct macro_function file = { "F", 1, 1, "NAME", macro_call_file };

    if (name[0] == 'F' && strspn(name + 1, "abdfnpquwxABDFNPQUWX") == length - 1)
        return &file;
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (strncmp(functions[i].name, name, length) == 0 && functions[i].name[length] == '\0')
            return &functions[i];
    }
    return NULL;
}
