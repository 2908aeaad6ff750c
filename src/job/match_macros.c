#include "job/match_macros.h"

#include <string.h>

enum { LONGEST_RESULT = 4 << 20 };

/* Returns false, and appends nothing, if the value is undefined or an error. */
static bool append_value(GString *out, const struct classad_expr *expr, const struct classad *my,
                         const struct classad *target)
{
    struct classad_expr *value = expr ? classad_eval(expr, my, target) : NULL;
    bool known = value && classad_literal_type(value) != CLASSAD_UNDEFINED &&
                 classad_literal_type(value) != CLASSAD_ERROR;

    if (known)
        classad_literal_print(out, value);
    classad_expr_unref(value);
    return known;
}

static int append_expression(GString *out, const char *text, const struct classad *job,
                             const struct classad *machine, struct xp_error *err)
{
    struct classad_expr *expr = classad_expr_parse(text, CLASSAD_OLD, NULL);
    bool known = append_value(out, expr, job, machine);

    classad_expr_unref(expr);
    return known ? 0 : xp_fail(err, "$$([%.200s]) has no value on this machine", text);
}

static int append_attribute(GString *out, char *name, const struct classad *job,
                            const struct classad *machine, struct xp_error *err)
{
    char *fallback = strchr(name, ':');

    if (fallback)
        *fallback++ = '\0';
    if (g_ascii_strcasecmp(name, "DOLLARDOLLAR") == 0)
        fallback = "$$";
    if (append_value(out, classad_lookup(machine, name), machine, job))
        return 0;
    if (!fallback)
        return xp_fail(err, "the machine has no attribute for $$(%.200s)", name);
    g_string_append(out, fallback);
    return 0;
}

/* Anything else that starts like one, as in a shell's $$(date +%s), stays as it is. */
static const char *find_end(const char *inside)
{
    size_t name_length = strspn(inside, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.");

    if (*inside == '[')
        return strstr(inside, "])");
    if (name_length == 0 || (inside[name_length] != ')' && inside[name_length] != ':'))
        return NULL;
    return strchr(inside, ')');
}

static int fill(GString *out, const char *text, const struct classad *job,
                const struct classad *machine, struct xp_error *err)
{
    for (const char *start; (start = strstr(text, MATCH_MACRO_START));) {
        const char *inside = start + strlen(MATCH_MACRO_START);
        const char *end = find_end(inside);
        bool is_expression = *inside == '[';
        g_autofree char *words = NULL;

        g_string_append_len(out, text, (end ? start : inside) - text);
        text = end ? end + 1 + is_expression : inside;
        if (!end)
            continue;
        words = g_strndup(inside + is_expression, end - inside - is_expression);
        if ((is_expression ? append_expression(out, words, job, machine, err)
                           : append_attribute(out, words, job, machine, err)) < 0)
            return -1;
        if (out->len > LONGEST_RESULT)
            return xp_fail(err, "it grows past the limit of %d MiB", LONGEST_RESULT >> 20);
    }
    g_string_append(out, text);
    return 0;
}

int match_macros_fill(struct classad *job, const struct classad *machine, struct xp_error *err)
{
    struct classad *filled = classad_new();
    int rc = 0;

    for (size_t i = 0; i < classad_count(job) && rc == 0; i++) {
        const char *name = classad_name_at(job, i);
        g_autofree char *text = classad_eval_string(job, name, machine);
        g_autoptr(GString) result = NULL;

        if (!text || !strstr(text, MATCH_MACRO_START))
            continue;
        result = g_string_new(NULL);
        if (fill(result, text, job, machine, err) < 0)
            rc = xp_wrap(err, "cannot fill in %s", name);
        classad_set_string(filled, name, result->str);
    }
    classad_update(job, filled);
    classad_unref(filled);
    return rc;
}

char *match_macros_pattern(const char *text)
{
    GString *pattern = g_string_new(NULL);

    for (; *text; text++) {
        const char *end = g_str_has_prefix(text, MATCH_MACRO_START)
                              ? find_end(text + strlen(MATCH_MACRO_START))
                              : NULL;

        if (!end && strchr("*?[\\", *text))
            g_string_append_c(pattern, '\\');
        g_string_append_c(pattern, end ? '*' : *text);
        text = end ? strchr(end, ')') : text;
    }
    return g_string_free(pattern, FALSE);
}
