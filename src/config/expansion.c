/* expansion.c - finds the references in a text. What only looks like one, such as $HOME or
 * $(date +%s), stays as it is written, and so does $$(), which is for the time of the match. */
#include "config/expansion.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "classad/meter.h"

enum { WORK_PER_TEXT = 32, NOT_A_REFERENCE = 1 };

static int expand(struct expansion *expansion, const char *at, const char *end, GString *out);

/* The first `wanted` outside parentheses and, for a comma, outside double quotes; else end. */
static const char *find_outer(const char *at, const char *end, char wanted)
{
    bool quoted = false;

    for (int depth = 0; at < end && (*at != wanted || depth > 0 || quoted); at++) {
        depth += (*at == '(') - (*at == ')');
        quoted ^= *at == '"' && wanted == ',';
    }
    return at;
}

static int append_value(struct expansion *expansion, struct macro *macro, GString *out)
{
    struct macro *outer = expansion->current;
    struct place outer_place = expansion->place;
    char digits[24];
    int rc;

    if (macro->traits & MACRO_AWAITED &&
        expansion->macros->fetch_awaited(expansion->macros->context, expansion->err) < 0)
        return -1;
    expansion->macros->traits |= macro->traits;
    if (macro->number) {
        g_string_append_len(out, digits, sprintf(digits, "%" PRId64, *macro->number));
        return 0;
    }
    if (macro->expanding)
        return xp_fail(expansion->err, "$(%s) is defined in terms of itself", macro->name);
    expansion->current = macro;
    if (macro->place.file)
        expansion->place = macro->place;
    macro->expanding = true;
    rc = expand(expansion, macro->value, strchr(macro->value, '\0'), out);
    macro->expanding = false;
    expansion->current = outer;
    if (rc == 0)
        expansion->place = outer_place;
    return rc;
}

static struct macro *refer_to(const struct expansion *expansion, const char *name)
{
    struct macro *current = expansion->current;
    struct macro *macro = macros_find_argument(expansion->macros, name);

    if (!macro)
        macro = current && g_ascii_strcasecmp(name, current->name) == 0
                    ? current->hidden
                    : macros_find(expansion->macros, name);
    if (macro)
        macro->used = true;
    return macro;
}

int expansion_append_macro(struct expansion *expansion, const char *name, GString *out)
{
    struct macro *macro = refer_to(expansion, name);

    if (!macro)
        return 0;
    return append_value(expansion, macro, out) < 0 ? -1 : 1;
}

/* NAME or NAME:DEFAULT, either of which may hold references. */
static int expand_name(struct expansion *expansion, const char *at, const char *end, GString *out)
{
    const struct macros *macros = expansion->macros;
    const char *colon = find_outer(at, end, ':');
    size_t start = out->len;
    struct macro *macro;
    bool is_name;

    if (expand(expansion, at, colon, out) < 0) /* the end of out serves as a buffer */
        return -1;
    is_name = macros_name_length(out->str + start) == out->len - start;
    macro = refer_to(expansion, out->str + start);
    if (!macro && g_ascii_strcasecmp(out->str + start, "DOLLAR") == 0) {
        g_string_append_c(g_string_truncate(out, start), '$');
        return 0;
    }
    if (is_name && !macro && colon == end && macros->on_undefined)
        macros->on_undefined(macros->context, out->str + start, expansion->current,
                             expansion->place);
    g_string_truncate(out, start);
    if (!is_name)
        return NOT_A_REFERENCE;
    if (macro && append_value(expansion, macro, out) < 0)
        return -1;
    return out->len == start && colon < end ? expand(expansion, colon + 1, end, out) : 0;
}

static int expand_arguments(struct expansion *expansion, const char *at, const char *end,
                            size_t most, GPtrArray *arguments)
{
    while (at <= end) {
        const char *comma = arguments->len + 1 < most ? find_outer(at, end, ',') : end;
        GString *argument = g_string_new(NULL);
        int rc = expand(expansion, at, comma, argument);

        g_ptr_array_add(arguments, g_strstrip(g_string_free(argument, FALSE)));
        if (rc < 0)
            return -1;
        at = comma + 1;
    }
    return 0;
}

/* NAME(ARGUMENTS), with end at the closing parenthesis. */
static int expand_call(struct expansion *expansion, const char *at, const char *open,
                       const char *end, GString *out)
{
    const struct macro_function *function = macro_function_find(at, open - at);
    int64_t evaluated;
    GPtrArray *arguments;
    char *name;
    int rc;

    if (!function)
        return NOT_A_REFERENCE;
    name = g_strndup(at, open - at);
    arguments = g_ptr_array_new_with_free_func(g_free);
    rc = expand_arguments(expansion, open + 1, end, function->most_arguments, arguments);
    if (rc == 0 && arguments->len < function->least_arguments)
        rc = xp_fail(expansion->err, "write $%s(%s)", name, function->form);
    evaluated = classad_work();
    if (rc == 0)
        rc = function->call(&(struct macro_call){ expansion, name, (char **)arguments->pdata,
                                                  arguments->len, out });
    expansion->macros->work += classad_work() - evaluated;
    g_ptr_array_unref(arguments);
    g_free(name);
    return rc;
}

/* Expands what starts with the dollar sign at `at`, and returns where to go on, or NULL. */
static const char *expand_dollar(struct expansion *expansion, const char *at, const char *end,
                                 GString *out)
{
    const char *open = at + 1;
    const char *close;
    int rc = NOT_A_REFERENCE;

    if (open < end && *open == '$') {
        g_string_append(out, "$$");
        return open + 1;
    }
    while (open < end && (g_ascii_isalpha(*open) || *open == '_'))
        open++;
    close = open < end && *open == '(' ? find_outer(open + 1, end, ')') : NULL;
    expansion->macros->work += close ? close - open : 0;
    if (close && close < end)
        rc = open == at + 1 ? expand_name(expansion, open + 1, close, out)
                            : expand_call(expansion, at + 1, open, close, out);
    if (rc != NOT_A_REFERENCE)
        return rc < 0 ? NULL : close + 1;
    g_string_append_c(out, '$');
    return at + 1;
}

static int check_limits(const struct expansion *expansion, const GString *out)
{
    if (expansion->depth > MACROS_MAX_DEPTH)
        return xp_fail(expansion->err, "macros are nested more than %d deep", MACROS_MAX_DEPTH);
    if (out->len > LINES_MAX_BYTES)
        return xp_fail(expansion->err, "macros expand to more than %d MiB", LINES_MAX_BYTES >> 20);
    if (expansion->macros->work > MACROS_MAX_WORK)
        return xp_fail(expansion->err,
                       "expanding the macros takes too many steps; one job or file of settings may "
                       "go through %d MiB of text",
                       MACROS_MAX_WORK >> 20);
    return 0;
}

static int expand(struct expansion *expansion, const char *at, const char *end, GString *out)
{
    expansion->macros->work += WORK_PER_TEXT + (end - at);
    expansion->depth++;
    for (;;) {
        const char *dollar = memchr(at, '$', end - at);

        g_string_append_len(out, at, (dollar ? dollar : end) - at);
        if (check_limits(expansion, out) < 0)
            return -1;
        if (!dollar)
            break;
        if (!(at = expand_dollar(expansion, dollar, end, out)))
            return -1;
    }
    expansion->depth--;
    return 0;
}

/* Whoever goes on after a failure looks for other mistakes. */
static int fail(const struct expansion *expansion)
{
    expansion->macros->work = 0;
    return place_wrap(expansion->place, expansion->err);
}

int macros_expand(struct macros *macros, const char *text, struct place place, GString *out,
                  struct xp_error *err)
{
    struct expansion expansion = { .macros = macros, .place = place, .err = err };

    if (expand(&expansion, text, strchr(text, '\0'), out) < 0)
        return fail(&expansion);
    return 0;
}

int macros_value(struct macros *macros, struct macro *macro, GString *out, struct xp_error *err)
{
    struct expansion expansion = { .macros = macros, .err = err };

    return append_value(&expansion, macro, out) < 0 ? fail(&expansion) : 0;
}

char *macros_expanded(struct macros *macros, const char *text, struct place place,
                      struct xp_error *err)
{
    GString *out = g_string_new(NULL);

    if (macros_expand(macros, text, place, out, err) < 0)
        return g_string_free(out, TRUE);
    return g_strstrip(g_string_free(out, FALSE));
}
