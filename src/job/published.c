#include "job/published.h"

#include <string.h>

#include "classad/inspect.h"
#include "classad/meter.h"
#include "job/reserved.h"

enum { LONGEST_RESULT = 4 << 20 };

/* The lists of names */

/* NULL if there is no such list. */
static char **names_in(const struct classad *job, const char *list)
{
    const struct classad_expr *listed = classad_lookup(job, list);
    const char *text = listed ? classad_as_string(listed) : NULL;

    return text ? g_strsplit(text, ",", -1) : NULL;
}

static struct classad *values_in(const struct classad *job, const char *list)
{
    g_auto(GStrv) names = names_in(job, list);
    struct classad *values = NULL;

    for (char **name = names; name && *name; name++) {
        const struct classad_expr *value = classad_lookup(job, *name);

        if (value && !values)
            values = classad_new();
        if (value)
            classad_set(values, *name, value);
    }
    return values;
}

/* Sets the list in `to`: the job's own, and the names of `more`. */
static void extend(struct classad *to, const struct classad *job, const char *list,
                   const struct classad *more)
{
    struct classad *all = values_in(job, list);
    g_autoptr(GString) names = g_string_new(NULL);

    if (!all)
        all = classad_new();
    classad_update(all, more);
    for (size_t i = 0; i < classad_count(all); i++)
        g_string_append_printf(names, "%s%s", i ? "," : "", classad_name_at(all, i));
    classad_set_string(to, list, names->str);
    classad_unref(all);
}

struct classad *job_published_values(const struct classad *job)
{
    return values_in(job, JOB_PUBLISHED_NAMES);
}

struct classad *job_ever_published(const struct classad *job)
{
    struct classad *all = values_in(job, JOB_EARLIER_PUBLISHED_NAMES);
    struct classad *latest = job_published_values(job);

    if (!all)
        return latest;
    if (latest)
        classad_update(all, latest);
    classad_unref(latest);
    return all;
}

struct classad *job_publishing_edits(const struct classad *job, const struct classad *values)
{
    struct classad *edits = classad_copy(values);

    extend(edits, job, JOB_PUBLISHED_NAMES, values);
    return edits;
}

void job_age_published(struct classad *job)
{
    struct classad *latest = job_published_values(job);

    if (!latest)
        return;
    extend(job, job, JOB_EARLIER_PUBLISHED_NAMES, latest);
    classad_remove(job, JOB_PUBLISHED_NAMES);
    classad_unref(latest);
}

/* What may be set */

size_t published_bytes(const struct classad *values)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < classad_count(values); i++) {
        g_string_append(text, classad_name_at(values, i));
        classad_expr_print(text, classad_expr_at(values, i), CLASSAD_NEW);
    }
    return text->len;
}

int published_check_size(size_t count, size_t bytes, struct xp_error *err)
{
    if (count > PUBLISHED_MOST_VALUES)
        return xp_fail(err,
                       "one run of a job may set at most %d attributes; use a list or a record",
                       PUBLISHED_MOST_VALUES);
    if (bytes > PUBLISHED_MOST_BYTES)
        return xp_fail(err, "one run of a job may set at most %d KiB of values in all; use a file",
                       PUBLISHED_MOST_BYTES >> 10);
    return 0;
}

static int check_value(const char *name, const struct classad_expr *value, struct xp_error *err)
{
    if (job_check_own_name(name, err) < 0)
        return -1;
    if (!classad_is_constant(value))
        return xp_fail(err, "the value of %s is not a constant", name);
    if (classad_depth(value) > PUBLISHED_DEEPEST)
        return xp_fail(err, "the value of %s nests deeper than the limit of %d", name,
                       PUBLISHED_DEEPEST);
    return 0;
}

struct classad *published_parse(const char *text, int64_t *name_bytes_left, struct xp_error *err)
{
    struct classad *values;
    int rc;

    if (strlen(text) > PUBLISHED_LONGEST_AD && published_check_size(0, strlen(text), err) < 0)
        return NULL;
    classad_lend_names(name_bytes_left);
    values = classad_parse(text, CLASSAD_NEW, err);
    classad_lend_names(NULL);
    rc = values ? published_check_size(classad_count(values), 0, err) : -1;
    for (size_t i = 0; rc == 0 && i < classad_count(values); i++)
        rc = check_value(classad_name_at(values, i), classad_expr_at(values, i), err);
    if (rc < 0)
        classad_unref(g_steal_pointer(&values));
    return values;
}

/* Reading */

char *job_attribute_text(const struct classad *job, const char *name)
{
    const struct classad_expr *expr = classad_lookup(job, name);
    struct classad_expr *value;
    GString *text;

    if (!expr)
        return NULL;
    text = g_string_new(NULL);
    value = classad_is_constant(expr) ? NULL : classad_eval(expr, job, NULL);
    if (value && classad_literal_type(value) != CLASSAD_UNDEFINED &&
        classad_literal_type(value) != CLASSAD_ERROR)
        classad_expr_print(text, value, CLASSAD_NEW);
    if (text->len == 0 || text->len > LONGEST_RESULT)
        classad_expr_print(g_string_truncate(text, 0), expr, CLASSAD_NEW);
    classad_expr_unref(value);
    return g_string_free(text, FALSE);
}
