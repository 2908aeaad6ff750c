#include "classad/inspect.h"

#include "base/text.h"
#include "classad/function.h"

static const struct classad_expr *unwrapped(const struct classad_expr *expr)
{
    while (expr->kind == CA_PARENTHESES)
        expr = ca_operand(expr, 0);
    return expr;
}

const char *classad_as_string(const struct classad_expr *expr)
{
    return ca_expr_string(unwrapped(expr));
}

/* Calls */

static int refuse_call(const struct classad_expr *call, struct xp_error *err)
{
    const struct ca_function *const tables[] = {
        ca_expr_functions,        ca_job_functions,    ca_list_functions,
        ca_math_functions,        ca_regexp_functions, ca_string_functions,
        ca_string_list_functions, ca_time_functions,   ca_type_functions,
    };
    struct xp_nearest nearest = { .word = call->name->text };

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const struct ca_function *row = tables[i]; row->name; row++)
            xp_nearest_offer(&nearest, row->name);
    }
    if (!nearest.best)
        return xp_fail(err, "there is no function %.200s()", nearest.word);
    if (nearest.distance > 0)
        return xp_fail(err, "there is no function %s() (did you mean %s?)", nearest.word,
                       nearest.best);
    return xp_fail(err, "%s() does not take %u argument%s", nearest.best, call->count,
                   call->count == 1 ? "" : "s");
}

int classad_check_calls(const struct classad_expr *expr, struct xp_error *err)
{
    if (expr->kind == CA_CALL && !expr->binding)
        return refuse_call(expr, err);
    for (size_t i = 0; expr->kind == CA_RECORD && i < classad_count(expr->ad); i++) {
        if (classad_check_calls(classad_expr_at(expr->ad, i), err) < 0)
            return -1;
    }
    for (size_t i = 0; i < expr->count; i++) {
        if (classad_check_calls(ca_operand(expr, i), err) < 0)
            return -1;
    }
    return 0;
}
