#include "job/published.h"

#include "classad/inspect.h"

struct classad *job_published_values(const struct classad *job)
{
    const struct classad_expr *listed = classad_lookup(job, JOB_PUBLISHED_NAMES);
    const char *text = listed ? classad_as_string(listed) : NULL;
    g_auto(GStrv) names = text ? g_strsplit(text, ",", -1) : NULL;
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

struct classad *job_publishing_edits(const struct classad *job, const struct classad *values)
{
    struct classad *all = job_published_values(job);
    struct classad *edits = classad_copy(values);
    g_autoptr(GString) names = g_string_new(NULL);

    if (!all)
        all = classad_new();
    classad_update(all, values);
    for (size_t i = 0; i < classad_count(all); i++)
        g_string_append_printf(names, "%s%s", i ? "," : "", classad_name_at(all, i));
    classad_set_string(edits, JOB_PUBLISHED_NAMES, names->str);
    classad_unref(all);
    return edits;
}
