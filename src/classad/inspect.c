#include "classad/inspect.h"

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

static bool is_chain_of(const struct classad_expr *expr, enum ca_op first, enum ca_op last)
{
    return expr->kind == CA_CHAIN && expr->operands[1].op >= first && expr->operands[1].op <= last;
}

static void add_clauses(GPtrArray *clauses, const struct classad_expr *expr)
{
    if (!is_chain_of(expr, CA_OP_AND, CA_OP_AND)) {
        g_ptr_array_add(clauses, (void *)expr);
        return;
    }
    for (size_t i = 0; i < expr->count; i++)
        add_clauses(clauses, unwrapped(ca_operand(expr, i)));
}

GPtrArray *classad_clauses(const struct classad_expr *expr)
{
    GPtrArray *clauses = g_ptr_array_new();

    add_clauses(clauses, unwrapped(expr));
    return clauses;
}

const char *classad_as_reference(const struct classad_expr *expr, enum classad_side *side)
{
    const struct classad_expr *base;

    expr = unwrapped(expr);
    *side = CLASSAD_BARE;
    if (expr->kind == CA_REFERENCE)
        return expr->key->role == CA_ROLE_NONE ? expr->name->text : NULL;
    if (expr->kind != CA_SELECT || (base = ca_operand(expr, 0))->kind != CA_REFERENCE ||
        (base->key->role != CA_ROLE_MY && base->key->role != CA_ROLE_TARGET))
        return NULL;
    *side = base->key->role == CA_ROLE_MY ? CLASSAD_MY : CLASSAD_TARGET;
    return expr->name->text;
}

bool classad_as_bound(const struct classad_expr *expr, struct classad_bound *bound)
{
    bool rises;

    expr = unwrapped(expr);
    if (!is_chain_of(expr, CA_OP_LESS, CA_OP_GREATER_EQUAL) || expr->count != 2)
        return false;
    rises = is_chain_of(expr, CA_OP_LESS, CA_OP_LESS_EQUAL);
    *bound = (struct classad_bound){ ca_operand(expr, !rises), ca_operand(expr, rises) };
    return true;
}

/* Uses */

static bool guards_operands(const struct classad_expr *expr)
{
    return is_chain_of(expr, CA_OP_IS, CA_OP_ISNT) || is_chain_of(expr, CA_OP_ELVIS, CA_OP_ELVIS) ||
           (expr->kind == CA_CONDITIONAL && expr->count == 2) ||
           (expr->kind == CA_CALL && g_str_has_prefix(expr->name->key->text, "is"));
}

/* `around` is what is known of expr from the expressions around it. */
static void add_uses(GArray *uses, const struct classad_expr *expr, struct classad_use around)
{
    bool equates = is_chain_of(expr, CA_OP_IS, CA_OP_UNEQUAL) && expr->count == 2;
    bool displaces =
        expr->kind == CA_CALL && expr->binding && expr->binding->function->traits & CA_DISPLACES;

    if ((around.name = classad_as_reference(expr, &around.side))) {
        g_array_append_val(uses, around);
        return;
    }
    around.guarded |= guards_operands(expr);
    around.has_alternative |= is_chain_of(expr, CA_OP_OR, CA_OP_OR);
    for (size_t i = displaces; i < expr->count; i++) {
        if (expr->kind != CA_SELECT) {
            around.operand = equates ? unwrapped(ca_operand(expr, i)) : NULL;
            around.equated = equates ? ca_operand(expr, !i) : NULL;
        }
        add_uses(uses, unwrapped(ca_operand(expr, i)), around);
    }
}

GArray *classad_uses(const struct classad_expr *expr)
{
    GArray *uses = g_array_new(FALSE, FALSE, sizeof(struct classad_use));

    add_uses(uses, unwrapped(expr), (struct classad_use){ 0 });
    return uses;
}

/* Calls */

int classad_check_calls(const struct classad_expr *expr, struct xp_error *err)
{
    if (expr->kind == CA_CALL && !expr->binding)
        return classad_check_call(expr->name->text, expr->count, err);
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

/* An infinity prints as a call. */
static bool is_finite_number(const struct classad_expr *expr)
{
    return expr->kind == CA_LITERAL &&
           (expr->value.type == CLASSAD_INT ||
            (expr->value.type == CLASSAD_REAL && isfinite(expr->value.real)));
}

bool classad_is_constant(const struct classad_expr *expr)
{
    bool is_constant = true;

    switch (expr->kind) {
    case CA_LITERAL:
        return expr->value.type != CLASSAD_REAL || is_finite_number(expr);
    case CA_UNARY:
        return (expr->operands[0].op == CA_OP_MINUS || expr->operands[0].op == CA_OP_PLUS) &&
               is_finite_number(ca_operand(expr, 0));
    case CA_LIST:
        for (size_t i = 0; is_constant && i < expr->count; i++)
            is_constant = classad_is_constant(ca_operand(expr, i));
        return is_constant;
    case CA_RECORD:
        for (size_t i = 0; is_constant && i < classad_count(expr->ad); i++)
            is_constant = classad_is_constant(classad_expr_at(expr->ad, i));
        return is_constant;
    default:
        return false;
    }
}

int classad_depth(const struct classad_expr *expr)
{
    return (int)expr->depth;
}
