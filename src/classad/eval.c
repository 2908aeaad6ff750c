#include "classad/eval.h"

#include <time.h>

#include "classad/function.h"

/* Most operands are literals, which are not worth a call. */
static inline struct ca_value eval(struct ca_evaluation *evaluation,
                                   const struct classad_expr *expr, const struct ca_scope *scope)
{
    return expr->kind == CA_LITERAL ? expr->value : ca_eval(evaluation, expr, scope);
}

/* Lists and ads */

static struct ca_value list_value(struct ca_evaluation *evaluation, struct ca_list list)
{
    struct ca_list *kept = ca_allocate(evaluation, sizeof *kept);

    *kept = list;
    return (struct ca_value){ .type = CLASSAD_LIST, .list = kept };
}

struct ca_value ca_list_new(struct ca_evaluation *evaluation, size_t count)
{
    struct ca_value *values = ca_allocate(evaluation, count * sizeof *values);

    return list_value(evaluation, (struct ca_list){ .count = count, .values = values });
}

struct ca_value ca_take_list(struct ca_evaluation *evaluation, GArray *values)
{
    struct ca_value list = ca_list_new(evaluation, values->len);

    for (size_t i = 0; i < values->len; i++)
        list.list->values[i] = g_array_index(values, struct ca_value, i);
    g_array_unref(values);
    return list;
}

struct ca_value ca_list_member(struct ca_evaluation *evaluation, const struct ca_list *list,
                               size_t index)
{
    struct ca_value member = list->written
                                 ? eval(evaluation, ca_operand(list->written, index), list->scope)
                                 : list->values[index];
    size_t length = member.type == CLASSAD_STRING ? member.length : 0;

    return ca_spend(evaluation, 1 + length / CA_BYTES_PER_STEP) ? member : ca_error();
}

static struct ca_value ad_value(const struct ca_scope *scope)
{
    return scope ? (struct ca_value){ .type = CLASSAD_AD, .ad = scope } : ca_undefined();
}

static struct ca_value eval_record(struct ca_evaluation *evaluation,
                                   const struct classad_expr *record, const struct ca_scope *scope)
{
    struct ca_scope *nested = ca_allocate(evaluation, sizeof *nested);

    *nested = (struct ca_scope){ .ad = record->ad, .outer = scope, .depth = scope->depth + 1 };
    return ad_value(nested);
}

static struct ca_value eval_list(struct ca_evaluation *evaluation, const struct classad_expr *list,
                                 const struct ca_scope *scope)
{
    return list_value(evaluation,
                      (struct ca_list){ .count = list->count, .written = list, .scope = scope });
}

const struct classad *ca_scope_flatten(struct ca_evaluation *evaluation,
                                       const struct ca_scope *scope)
{
    struct classad *flat;

    if (scope->ad && !scope->ad->parent)
        return scope->ad;
    flat = scope->ad ? classad_flatten(scope->ad) : classad_new();
    ca_spend_bytes(evaluation, (flat->count + 4) * CA_BYTES_PER_NODE);
    ca_defer(evaluation, (GDestroyNotify)classad_unref, flat);
    return flat;
}

/* Names */

/* The root of a match is neither of its ads, and has no attributes. */
static const struct ca_scope *root_of(const struct ca_scope *scope)
{
    static const struct ca_scope match = { 0 };

    scope = ca_outermost(scope);
    return scope->peer ? &match : scope;
}

const struct classad_expr *ca_resolve(const struct ca_scope **scope, const struct ca_name *key)
{
    const struct classad_expr *found = ca_find_around(scope, key);

    if (found || !(*scope)->peer)
        return found;
    *scope = (*scope)->peer;
    return ca_find_around(scope, key);
}

/* MY, TARGET and their like. An attribute of the same name comes first. */
static struct ca_value eval_role(struct ca_evaluation *evaluation, const struct ca_name *key,
                                 const struct ca_scope *scope)
{
    const struct classad_expr *found =
        key->role == CA_ROLE_TARGET ? ca_find_around(&scope, key) : ca_ad_find(scope->ad, key);

    if (found)
        return eval(evaluation, found, scope);
    switch (key->role) {
    case CA_ROLE_MY:
        return ad_value(scope);
    case CA_ROLE_TARGET:
        return ad_value(ca_outermost(scope)->peer);
    case CA_ROLE_PARENT:
        return ad_value(scope->outer);
    case CA_ROLE_ROOT:
        return ad_value(root_of(scope));
    default:
        return ca_int(time(NULL));
    }
}

static struct ca_value eval_reference(struct ca_evaluation *evaluation,
                                      const struct classad_expr *expr, const struct ca_scope *scope)
{
    const struct classad_expr *found;

    if (expr->key->role != CA_ROLE_NONE)
        return eval_role(evaluation, expr->key, scope);
    found = ca_resolve(&scope, expr->key);
    return found ? eval(evaluation, found, scope) : ca_undefined();
}

/* Unlike a bare name, this never turns to the other side of a match. */
static inline struct ca_value eval_in(struct ca_evaluation *evaluation, const struct ca_name *key,
                                      const struct ca_scope *scope)
{
    const struct classad_expr *found;

    ca_spend(evaluation, scope->depth);
    if (key->role != CA_ROLE_NONE)
        return eval_role(evaluation, key, scope);
    found = ca_find_around(&scope, key);
    return found ? eval(evaluation, found, scope) : ca_undefined();
}

static struct ca_value eval_absolute(struct ca_evaluation *evaluation,
                                     const struct classad_expr *expr, const struct ca_scope *scope)
{
    return eval_in(evaluation, expr->key, root_of(scope));
}

static struct ca_value select_from_each(struct ca_evaluation *evaluation,
                                        const struct ca_list *list, const struct ca_name *key);

static inline struct ca_value select_from(struct ca_evaluation *evaluation, struct ca_value base,
                                          const struct ca_name *key)
{
    if (base.type == CLASSAD_AD)
        return eval_in(evaluation, key, base.ad);
    if (base.type == CLASSAD_LIST)
        return select_from_each(evaluation, base.list, key);
    return ca_unsuited(base);
}

static struct ca_value select_from_each(struct ca_evaluation *evaluation,
                                        const struct ca_list *list, const struct ca_name *key)
{
    struct ca_value picked;

    if (ca_aborted(evaluation) || evaluation->depth_left == 0)
        return ca_abort_too_deep(evaluation);
    evaluation->depth_left--;
    picked = ca_list_new(evaluation, list->count);
    for (size_t i = 0; i < list->count; i++)
        picked.list->values[i] = select_from(evaluation, ca_list_member(evaluation, list, i), key);
    evaluation->depth_left++;
    return picked;
}

static struct ca_value eval_select(struct ca_evaluation *evaluation,
                                   const struct classad_expr *expr, const struct ca_scope *scope)
{
    return select_from(evaluation, eval(evaluation, ca_operand(expr, 0), scope), expr->key);
}

static struct ca_value eval_subscript(struct ca_evaluation *evaluation,
                                      const struct classad_expr *expr, const struct ca_scope *scope)
{
    struct ca_value base = eval(evaluation, ca_operand(expr, 0), scope);
    struct ca_value index = eval(evaluation, ca_operand(expr, 1), scope);

    if (base.type == CLASSAD_LIST && index.type == CLASSAD_INT &&
        (uint64_t)index.integer < base.list->count)
        return ca_list_member(evaluation, base.list, index.integer);
    if (base.type == CLASSAD_AD && index.type == CLASSAD_STRING) {
        const struct classad_expr *found = classad_lookup(base.ad->ad, index.string);

        ca_spend(evaluation, index.length / CA_BYTES_PER_STEP);
        return found ? eval(evaluation, found, base.ad) : ca_undefined();
    }
    if (ca_is_error(base) || ca_is_error(index))
        return ca_error();
    return ca_is_undefined(base) || ca_is_undefined(index) ? ca_undefined() : ca_error();
}

/* Operators */

/* A chain of || ends at the first true, one of && at the first false, and both at an error. */
static struct ca_value eval_logic(struct ca_evaluation *evaluation,
                                  const struct classad_expr *chain, const struct ca_scope *scope)
{
    bool decisive = chain->operands[1].op == CA_OP_OR;
    struct ca_value result = ca_bool(!decisive);

    for (size_t i = 0; i < chain->count; i++) {
        struct ca_value truth = ca_truth(eval(evaluation, ca_operand(chain, i), scope));

        if (ca_is_undefined(truth))
            result = truth;
        else if (ca_is_error(truth) || truth.integer == decisive)
            return truth;
    }
    return result;
}

static struct ca_value eval_first_defined(struct ca_evaluation *evaluation,
                                          const struct classad_expr *expr,
                                          const struct ca_scope *scope)
{
    struct ca_value result = ca_undefined();

    for (size_t i = 0; i < expr->count && ca_is_undefined(result); i++)
        result = eval(evaluation, ca_operand(expr, i), scope);
    return result;
}

static struct ca_value eval_chain(struct ca_evaluation *evaluation,
                                  const struct classad_expr *chain, const struct ca_scope *scope)
{
    enum ca_op first = chain->operands[1].op;
    struct ca_value result;

    if (first == CA_OP_AND || first == CA_OP_OR)
        return eval_logic(evaluation, chain, scope);
    if (first == CA_OP_ELVIS)
        return eval_first_defined(evaluation, chain, scope);
    result = eval(evaluation, ca_operand(chain, 0), scope);
    for (size_t i = 1; i < chain->count; i++) {
        struct ca_value right = eval(evaluation, ca_operand(chain, i), scope);

        if (right.type == CLASSAD_STRING)
            ca_spend(evaluation, right.length / CA_BYTES_PER_STEP);
        result = ca_binary(chain->operands[i].op, result, right);
    }
    return result;
}

static struct ca_value eval_conditional(struct ca_evaluation *evaluation,
                                        const struct classad_expr *expr,
                                        const struct ca_scope *scope)
{
    struct ca_value truth;

    if (expr->count == 2)
        return eval_first_defined(evaluation, expr, scope);
    truth = ca_truth(eval(evaluation, ca_operand(expr, 0), scope));
    if (truth.type != CLASSAD_BOOL)
        return truth;
    return eval(evaluation, ca_operand(expr, truth.integer ? 1 : 2), scope);
}

static struct ca_value eval_unary(struct ca_evaluation *evaluation, const struct classad_expr *expr,
                                  const struct ca_scope *scope)
{
    return ca_unary(expr->operands[0].op, eval(evaluation, ca_operand(expr, 0), scope));
}

static struct ca_value eval_parentheses(struct ca_evaluation *evaluation,
                                        const struct classad_expr *expr,
                                        const struct ca_scope *scope)
{
    return eval(evaluation, ca_operand(expr, 0), scope);
}

struct ca_value ca_eval(struct ca_evaluation *evaluation, const struct classad_expr *expr,
                        const struct ca_scope *scope)
{
    static struct ca_value (*const evaluators[])(
        struct ca_evaluation *, const struct classad_expr *, const struct ca_scope *) = {
        [CA_REFERENCE] = eval_reference,
        [CA_ABSOLUTE] = eval_absolute,
        [CA_SELECT] = eval_select,
        [CA_SUBSCRIPT] = eval_subscript,
        [CA_PARENTHESES] = eval_parentheses,
        [CA_UNARY] = eval_unary,
        [CA_CHAIN] = eval_chain,
        [CA_CONDITIONAL] = eval_conditional,
        [CA_CALL] = ca_call_eval,
        [CA_LIST] = eval_list,
        [CA_RECORD] = eval_record,
    };
    struct ca_value value;

    if (expr->kind == CA_LITERAL)
        return expr->value;
    if (!ca_spend(evaluation, 1 + expr->count + scope->depth) || evaluation->depth_left == 0)
        return ca_abort_too_deep(evaluation);
    evaluation->depth_left--;
    value = evaluators[expr->kind](evaluation, expr, scope);
    evaluation->depth_left++;
    return value;
}
