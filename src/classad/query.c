/* The evaluator as others call it: one evaluation for each question. */
#include "classad/eval.h"

struct query {
    struct ca_scope my;
    struct ca_scope target;
    struct ca_evaluation evaluation;
};

static void begin(struct query *query, const struct classad *my, const struct classad *target)
{
    query->my = (struct ca_scope){ .ad = my, .peer = target ? &query->target : NULL };
    query->target = (struct ca_scope){ .ad = target, .peer = &query->my };
    ca_evaluation_begin(&query->evaluation);
}

static struct ca_value ask(struct query *query, const struct classad_expr *expr)
{
    struct ca_value value = expr ? ca_eval(&query->evaluation, expr, &query->my) : ca_undefined();

    return ca_aborted(&query->evaluation) ? ca_error() : value;
}

struct ca_value ca_eval_number(const struct classad_expr *expr, const struct classad *my,
                               const struct classad *target)
{
    struct query query;
    struct ca_value value;

    if (expr && expr->kind == CA_LITERAL)
        return expr->value;
    begin(&query, my, target);
    value = ask(&query, expr);
    ca_evaluation_end(&query.evaluation);
    return value;
}

/* Values as literals. These return NULL if the evaluation is aborted. */

static struct classad_expr *literal_of(struct ca_evaluation *evaluation, struct ca_value value,
                                       int depth);

/* A member that is part of a cycle is error, but leaves the others their values. */
static struct classad_expr *member_literal(struct ca_evaluation *evaluation, struct ca_value value,
                                           int depth)
{
    return literal_of(evaluation, ca_contain_cycle(evaluation, value), depth + 1);
}

static struct classad_expr *list_literal(struct ca_evaluation *evaluation,
                                         const struct ca_list *list, int depth)
{
    struct classad_expr *literal = ca_expr_new(CA_LIST);

    for (size_t i = 0; i < list->count; i++) {
        struct classad_expr *member =
            member_literal(evaluation, ca_list_member(evaluation, list, i), depth);

        if (!member) {
            classad_expr_unref(literal);
            return NULL;
        }
        literal = ca_expr_append(literal, CA_OP_NONE, member);
    }
    return literal;
}

static struct classad_expr *ad_literal(struct ca_evaluation *evaluation,
                                       const struct ca_scope *scope, int depth)
{
    struct classad *ad = classad_copy(ca_scope_flatten(evaluation, scope));

    for (size_t i = 0; i < ad->count; i++) {
        struct classad_expr *member =
            member_literal(evaluation, ca_eval(evaluation, classad_expr_at(ad, i), scope), depth);

        if (!member) {
            classad_unref(ad);
            return NULL;
        }
        ca_ad_put(ad, ad->names[i], member);
    }
    return ca_expr_record(ad);
}

static struct classad_expr *literal_of(struct ca_evaluation *evaluation, struct ca_value value,
                                       int depth)
{
    size_t size = CA_BYTES_PER_NODE + (value.type == CLASSAD_STRING ? value.length : 0);

    if (depth > CLASSAD_MAX_DEPTH || !ca_spend_bytes(evaluation, depth > 0 ? size : 0))
        return NULL;
    if (value.type == CLASSAD_LIST)
        return list_literal(evaluation, value.list, depth);
    if (value.type == CLASSAD_AD)
        return ad_literal(evaluation, value.ad, depth);
    return ca_expr_literal(value);
}

struct classad_expr *classad_eval(const struct classad_expr *expr, const struct classad *my,
                                  const struct classad *target)
{
    struct query query;
    struct classad_expr *literal;

    begin(&query, my, target);
    literal = literal_of(&query.evaluation, ask(&query, expr), 0);
    ca_evaluation_end(&query.evaluation);
    return literal ? literal : ca_expr_literal(ca_error());
}

bool classad_expr_holds(const struct classad_expr *expr, const struct classad *my,
                        const struct classad *target)
{
    return ca_holds(ca_eval_number(expr, my, target));
}

bool classad_expr_real(const struct classad_expr *expr, const struct classad *my,
                       const struct classad *target, double *value)
{
    struct ca_value result = ca_eval_number(expr, my, target);

    if (ca_is_number(result))
        *value = ca_as_real(result);
    return ca_is_number(result);
}

bool classad_eval_int(const struct classad *my, const char *name, const struct classad *target,
                      int64_t *value)
{
    struct ca_value result = ca_eval_number(classad_lookup(my, name), my, target);

    if (ca_is_number(result))
        *value = ca_as_int(result);
    return ca_is_number(result);
}

bool classad_eval_real(const struct classad *my, const char *name, const struct classad *target,
                       double *value)
{
    return classad_expr_real(classad_lookup(my, name), my, target, value);
}

bool classad_eval_bool(const struct classad *my, const char *name, const struct classad *target,
                       bool *value)
{
    struct ca_value result = ca_eval_number(classad_lookup(my, name), my, target);

    if (ca_is_number(result))
        *value = ca_holds(result);
    return ca_is_number(result);
}

char *classad_eval_string(const struct classad *my, const char *name, const struct classad *target)
{
    struct query query;
    struct ca_value result;
    char *string;

    begin(&query, my, target);
    result = ask(&query, classad_lookup(my, name));
    string = result.type == CLASSAD_STRING ? g_strndup(result.string, result.length) : NULL;
    ca_evaluation_end(&query.evaluation);
    return string;
}

int64_t classad_int_or(const struct classad *my, const char *name, int64_t fallback)
{
    classad_eval_int(my, name, NULL, &fallback);
    return fallback;
}

/* Matching */

bool classad_accepts(const struct classad *my, const struct classad *target)
{
    static const struct ca_name *key;

    if (!key)
        key = ca_name_intern("requirements");
    return classad_expr_holds(ca_ad_find(my, key), my, target);
}

bool classad_match(const struct classad *a, const struct classad *b)
{
    return classad_accepts(a, b) && classad_accepts(b, a);
}

double classad_rank(const struct classad *my, const struct classad *target)
{
    static const struct ca_name *key;

    if (!key)
        key = ca_name_intern("rank");
    return ca_as_rank(ca_eval_number(ca_ad_find(my, key), my, target));
}
