#include "flow/language/constants.h"

#include <float.h>
#include <limits.h>
#include <math.h>

#include "classad/meter.h"
#include "classad/source.h"
#include "classad/values.h"
#include "flow/language/keywords.h"
#include "flow/language/tree.h"
#include "flow/request.h"

#define TYPE(name) (1U << CLASSAD_##name)
#define NUMBERS (TYPE(INT) | TYPE(REAL))

/* What a value must be. The bounds are on a number, or on the size of a list. */
struct demand {
    const char *words;
    double least;
    double most;
    unsigned types; /* a whole real, as 1e6, counts as an integer */
    bool refuses_zero;
};

static const struct demand option_demands[FLOW_OPTIONS] = {
    [FLOW_RETRY] = { "'retry' needs an integer from 0 to 2147483647", 0, INT_MAX,
                     .types = TYPE(INT) },
    [FLOW_REPLICAS] = { "'replicas' needs an integer from 1 to 16", 1, FLOW_MOST_REPLICAS,
                        .types = TYPE(INT) },
    [FLOW_PRIORITY] = { "'priority' needs an integer from -2147483648 to 2147483647", INT_MIN,
                        INT_MAX, .types = TYPE(INT) },
    [FLOW_ESTIMATE] = { "'estimate' needs a number of seconds, or a time such as 20m", 0, DBL_MAX,
                        .types = NUMBERS },
    [FLOW_REQUIRES] = { "'requires' needs a condition", -INFINITY, INFINITY,
                        .types = TYPE(BOOL) | NUMBERS },
};
static const struct demand width_demand = { "'width' needs an integer from 1 to 2147483647", 1,
                                            INT_MAX, .types = TYPE(INT) };
static const struct demand list_demand = { "a loop needs a list, or a range such as 1 .. 10", 0,
                                           INFINITY, .types = TYPE(LIST) };
static const struct demand end_demand = { "a range needs integers", -0x1p63, 0x1p63,
                                          .types = TYPE(INT) };
static const struct demand stride_demand = { "'by' needs an integer other than 0", -0x1p63, 0x1p63,
                                             .types = TYPE(INT), .refuses_zero = true };
static const struct demand default_demand = { "a default needs a value", -INFINITY, INFINITY,
                                              .types = ~TYPE(ERROR) };

/* Values */

static bool reads_surroundings(const struct classad_expr *expr)
{
    struct classad_reads reads;
    bool does;

    classad_reads_init(&reads);
    classad_reads_add(&reads, expr, NULL);
    does = reads.changing || reads.unknown;
    classad_reads_clear(&reads);
    return does;
}

/* NULL if it is not constant. The caller unrefs it. */
static struct classad_expr *constant_value(const struct flow_expr *expr)
{
    struct classad_expr *value;

    if (classad_expr_is_literal(expr->expr))
        return classad_expr_ref(expr->expr);
    if (expr->uses->len > 0 || classad_ration_is_spent() || reads_surroundings(expr->expr))
        return NULL;
    value = classad_eval(expr->expr, NULL, NULL);
    if (classad_ration_is_spent())
        g_clear_pointer(&value, classad_expr_unref);
    return value;
}

static double amount_of(const struct classad_expr *value)
{
    double amount = 0;

    if (classad_literal_type(value) == CLASSAD_LIST)
        return (double)classad_list_size(value);
    classad_expr_real(value, NULL, NULL, &amount);
    return amount;
}

static bool meets(const struct demand *demand, enum classad_type type, double amount)
{
    if (type == CLASSAD_REAL && amount == floor(amount))
        type = CLASSAD_INT;
    if (!(demand->types & 1U << type) || (demand->refuses_zero && amount == 0))
        return false;
    return isinf(demand->most) || (amount >= demand->least && amount <= demand->most);
}

static int check_value(struct flow_expr *expr, const struct demand *demand, struct xp_error *err)
{
    struct fl_expr *whole = FL_WHOLE(fl_expr, expr);
    struct classad_expr *value = expr ? constant_value(expr) : NULL;
    enum classad_type type;

    if (!value)
        return 0;
    type = classad_literal_type(value);
    whole->is_constant = true;
    whole->amount = amount_of(value);
    classad_expr_unref(value);
    if (meets(demand, type, whole->amount))
        return 0;
    return flow_place_fail(expr->place, err,
                           type == CLASSAD_ERROR ? "%s, but %s gives error" : "%s, not %s",
                           demand->words, fl_shown_text(whole->file, whole->span));
}

/* Where they stand */

static int check_options(struct flow_expr *const *options, const struct flow_activity *activity,
                         struct xp_error *err)
{
    bool is_dag =
        g_array_index(activity->descriptions, struct flow_description, 0).form == FLOW_DAG_FILE;

    for (int option = 0; option < FLOW_OPTIONS; option++) {
        struct flow_expr *value = options[option];

        if (value && is_dag && option == FLOW_REPLICAS)
            return flow_place_fail(fl_option_place(value), err,
                                   "'%s' is a DAG, which cannot take '%s'", activity->name,
                                   fl_option_word(option));
        /* A condition without variables still has the machine's names. */
        if (value && option == FLOW_REQUIRES && !classad_expr_is_literal(value->expr))
            continue;
        if (check_value(value, &option_demands[option], err) < 0)
            return -1;
    }
    return 0;
}

static int check_items(const struct flow_statement *loop, struct xp_error *err)
{
    if (!loop->last)
        return check_value(loop->value, &list_demand, err);
    if (check_value(loop->value, &end_demand, err) < 0 ||
        check_value(loop->last, &end_demand, err) < 0)
        return -1;
    return check_value(loop->stride, &stride_demand, err);
}

static int check_statement(const struct flow_statement *statement, struct xp_error *err)
{
    const struct flow_call *call = statement->call;

    if ((statement->kind == FLOW_FOR && check_items(statement, err) < 0) ||
        check_value(statement->width, &width_demand, err) < 0 ||
        (call && call->activity && check_options(call->options, call->activity, err) < 0))
        return -1;
    for (guint i = 0; i < statement->children->len; i++) {
        if (check_statement(statement->children->pdata[i], err) < 0)
            return -1;
    }
    return 0;
}

static int check_defaults(const GArray *parameters, struct xp_error *err)
{
    for (guint i = 0; i < parameters->len; i++) {
        struct flow_expr *fallback = g_array_index(parameters, struct flow_parameter, i).fallback;

        if (check_value(fallback, &default_demand, err) < 0)
            return -1;
    }
    return 0;
}

int fl_check_constants(const struct fl_file *file, struct xp_error *err)
{
    if (check_defaults(file->parameters, err) < 0)
        return -1;
    for (guint i = 0; i < file->activities->len; i++) {
        const struct flow_activity *activity = file->activities->pdata[i];

        if (check_defaults(activity->parameters, err) < 0 ||
            check_options(activity->options, activity, err) < 0)
            return -1;
    }
    for (guint i = 0; i < file->processes->len; i++) {
        const struct flow_process *process = file->processes->pdata[i];

        if (check_defaults(process->parameters, err) < 0 || check_statement(process->body, err) < 0)
            return -1;
    }
    return check_statement(file->top, err);
}
