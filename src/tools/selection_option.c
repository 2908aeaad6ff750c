#include "tools/selection_option.h"

#include <string.h>

#include "classad/classad.h"
#include "tools/cli.h"

void selection_option_operand(struct job_selection *selection, const char *word)
{
    struct job_range range;

    if (job_range_parse(word, &range))
        g_array_append_val(selection->ranges, range);
    else if (!word[strspn(word, G_CSET_DIGITS ".,- \t\r\n")])
        cli_usage_error("'%s' is not a job id such as 12 or 12.3", word);
    else
        g_ptr_array_add(selection->owners, g_strdup(word));
}

void selection_option_constraint(char **constraint, const char *typed)
{
    struct xp_error err;
    /* As in a submit file, a backslash in a string stands for itself. */
    struct classad_expr *expr = classad_expr_parse(typed, CLASSAD_OLD, &err);
    GString *both;

    if (!expr)
        cli_usage_error("-constraint '%.200s': %s", typed, err.text);
    both = g_string_new(*constraint);
    g_string_append(both, *constraint ? " && (" : "(");
    classad_expr_print(both, expr, CLASSAD_NEW);
    g_string_append_c(both, ')');
    g_free(*constraint);
    *constraint = g_string_free(both, FALSE);
    classad_expr_unref(expr);
}
