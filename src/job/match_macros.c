#include "job/match_macros.h"

#include <string.h>

#include "classad/meter.h"
#include "config/value_text.h"
#include "job/job_attributes.h"
#include "job/managed.h"
#include "job/parallel.h"
#include "job/published.h"

#define DOLLARS "DOLLARDOLLAR"
#define QUOTED_START MATCH_MACRO_START DOLLARS ")("

enum { LONGEST_RESULT = 4 << 20, LONGEST_RESULTS = 12 << 20, PARSE_STEPS = 20 };

/* Besides what the schedd writes: names that others chose, and files that no machine opens. */
static const char *const never_filled[] = {
    "JobBatchName",     "JobSubmitFile",
    "DAGNodeName",      "DAGParentNodeNames",
    "DAGManNodesLog",   "UserLog",
    "FileSystemDomain", MATCH_MACRO_EXEMPT,
    MPI_GRAPH,          MPI_TRACE,
    MPI_RECORD_GRAPH,   MPI_RESCUE,
    MPI_TREE,           NULL,
};

static char *replaced(const char *text, const char *part, const char *with)
{
    GString *result = g_string_new(text);

    value_text_replace(result, part, with);
    return g_string_free(result, FALSE);
}

char *match_macros_quote(const char *text)
{
    return replaced(text, MATCH_MACRO_START, QUOTED_START);
}

char *match_macros_unquote(const char *text)
{
    return replaced(text, QUOTED_START, MATCH_MACRO_START);
}

void match_macros_quote_exempt(GString *text, const struct classad *job)
{
    g_autofree char *folder = classad_eval_string(job, MATCH_MACRO_EXEMPT, NULL);
    g_autofree char *quoted = folder ? match_macros_quote(folder) : NULL;

    if (!folder || !*folder)
        return;
    value_text_replace(text, quoted, folder); /* so that none is quoted twice */
    value_text_replace(text, folder, quoted);
}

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
    static int64_t name_bytes_left = CLASSAD_MAX_EVAL_NAMES;
    struct classad_expr *expr;
    bool known;

    classad_lend_names(&name_bytes_left);
    expr = classad_expr_parse(text, CLASSAD_OLD, NULL);
    classad_lend_names(NULL);
    classad_charge(PARSE_STEPS);
    known = append_value(out, expr, job, machine);
    classad_expr_unref(expr);
    return known ? 0 : xp_fail(err, "$$([%.200s]) has no value on this machine", text);
}

static int append_attribute(GString *out, char *name, const struct classad *job,
                            const struct classad *machine, struct xp_error *err)
{
    char *fallback = strchr(name, ':');

    if (fallback)
        *fallback++ = '\0';
    if (g_ascii_strcasecmp(name, DOLLARS) == 0)
        fallback = "$$";
    else if (append_value(out, classad_lookup(machine, name), machine, job))
        return 0;
    if (!fallback)
        return xp_fail(err, "the machine has no attribute for $$(%.200s)", name);
    g_string_append(out, fallback);
    return 0;
}

/* What a text has no more of, so that it is not searched to its end for each macro that is open. */
struct lacks {
    bool bracket;
    bool parenthesis;
};

static const char *find_once(const char *text, const char *end, bool *is_lacking)
{
    const char *found = *is_lacking ? NULL : strstr(text, end);

    *is_lacking = !found;
    return found;
}

/* Anything else that starts like one, as in a shell's $$(date +%s), stays as it is. */
static const char *find_end(const char *inside, struct lacks *lacks)
{
    size_t name_length = strspn(inside, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.");

    if (*inside == '[')
        return find_once(inside, "])", &lacks->bracket);
    if (name_length == 0 || (inside[name_length] != ')' && inside[name_length] != ':'))
        return NULL;
    return find_once(inside, ")", &lacks->parenthesis);
}

static int fill(GString *out, const char *text, const struct classad *job,
                const struct classad *machine, struct xp_error *err)
{
    struct lacks lacks = { 0 };

    for (const char *start; (start = strstr(text, MATCH_MACRO_START));) {
        const char *inside = start + strlen(MATCH_MACRO_START);
        const char *end = find_end(inside, &lacks);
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

static bool is_among(const char *const *names, const char *name)
{
    while (*names && g_ascii_strcasecmp(*names, name) != 0)
        names++;
    return *names;
}

/* An expression that only reads one, from the machine or another attribute, has none itself. */
static bool has_own(const struct classad *job, size_t index, const struct classad *published)
{
    const char *name = classad_name_at(job, index);
    g_autoptr(GString) written = g_string_new(NULL);

    classad_expr_print(written, classad_expr_at(job, index), CLASSAD_NEW);
    return strstr(written->str, MATCH_MACRO_START) && !is_among(never_filled, name) &&
           !is_among(job_later_attributes(), name) &&
           !(published && classad_lookup(published, name));
}

int match_macros_fill(struct classad *job, const struct classad *machine, struct xp_error *err)
{
    struct classad *filled = classad_new();
    struct classad *published = job_ever_published(job);
    size_t size = 0;
    int rc = 0;

    for (size_t i = 0; i < classad_count(job) && rc == 0; i++) {
        const char *name = classad_name_at(job, i);
        g_autofree char *text =
            has_own(job, i, published) ? classad_eval_string(job, name, machine) : NULL;
        g_autoptr(GString) written = NULL;
        g_autoptr(GString) result = NULL;

        if (!text || !strstr(text, MATCH_MACRO_START))
            continue;
        match_macros_quote_exempt(written = g_string_new(text), job);
        result = g_string_new(NULL);
        if (fill(result, written->str, job, machine, err) < 0)
            rc = xp_wrap(err, "cannot fill in %s", name);
        else if ((size += result->len) > LONGEST_RESULTS)
            rc = xp_fail(
                err,
                "with their $$() macros filled in, its attributes are over the limit of %d MiB",
                LONGEST_RESULTS >> 20);
        classad_set_string(filled, name, result->str);
    }
    classad_update(job, filled);
    classad_unref(filled);
    classad_unref(published);
    return rc;
}

char *match_macros_pattern(const char *text)
{
    GString *pattern = g_string_new(NULL);
    struct lacks lacks = { 0 };

    for (; *text; text++) {
        const char *end = g_str_has_prefix(text, MATCH_MACRO_START)
                              ? find_end(text + strlen(MATCH_MACRO_START), &lacks)
                              : NULL;

        if (!end && strchr("*?[\\", *text))
            g_string_append_c(pattern, '\\');
        g_string_append_c(pattern, end ? '*' : *text);
        text = end ? strchr(end, ')') : text;
    }
    return g_string_free(pattern, FALSE);
}
