#include "workflow/flow_outline.h"

#include <inttypes.h>

#include "classad/source.h"

const struct classad *flow_outline_record(const struct classad *ad, const char *name)
{
    const struct classad_expr *value = classad_lookup(ad, name);

    return value ? classad_expr_ad(value) : NULL;
}

const struct classad *flow_outline_row(const struct classad *outline, size_t index)
{
    const struct classad_expr *tree = classad_lookup(outline, "Tree");
    const struct classad_expr *row = tree ? classad_expr_member(tree, index) : NULL;

    return row ? classad_expr_ad(row) : NULL;
}

/* A record that a flow throws may have any members. */
char *flow_outline_exception(const struct classad *exception)
{
    g_autofree char *file = classad_eval_string(exception, "File", NULL);
    g_autofree char *message = classad_eval_string(exception, "Message", NULL);

    if (!message)
        message = classad_to_text(exception);
    if (!file)
        return g_steal_pointer(&message);
    return g_strdup_printf("%s:%" PRId64 ":%" PRId64 ": %s", file,
                           classad_int_or(exception, "Line", 0),
                           classad_int_or(exception, "Column", 0), message);
}
