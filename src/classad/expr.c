#include "classad/expr.h"

#include <math.h>
#include <string.h>

#include "classad/function.h"

static struct classad_expr *allocate(enum ca_kind kind, size_t extra)
{
    struct classad_expr *expr = g_malloc(sizeof *expr + extra);

    *expr = (struct classad_expr){ .references = 1, .kind = kind };
    return expr;
}

struct classad_expr *ca_expr_new(enum ca_kind kind)
{
    return allocate(kind, 0);
}

struct classad_expr *ca_expr_literal(struct ca_value value)
{
    bool is_string = value.type == CLASSAD_STRING;
    struct classad_expr *expr = allocate(CA_LITERAL, is_string ? (size_t)value.length + 1 : 0);

    expr->value = value;
    if (is_string) {
        char *copy = memcpy(expr->operands, value.string, value.length);

        copy[value.length] = '\0';
        expr->value.string = copy;
    }
    return expr;
}

struct classad_expr *ca_expr_named(enum ca_kind kind, const struct ca_name *name)
{
    struct classad_expr *expr = ca_expr_new(kind);

    expr->name = name;
    expr->key = name->key;
    return expr;
}

struct classad_expr *ca_expr_record(struct classad *ad)
{
    struct classad_expr *expr = ca_expr_new(CA_RECORD);

    expr->ad = ad;
    for (size_t i = 0; i < classad_count(ad); i++) {
        uint32_t depth = classad_expr_at(ad, i)->depth + 1;

        expr->depth = MAX(expr->depth, depth);
    }
    return expr;
}

struct classad_expr *ca_expr_append(struct classad_expr *expr, enum ca_op op,
                                    struct classad_expr *operand)
{
    size_t count = expr->count;

    /* The room for operands is always the next power of two. */
    if ((count & (count - 1)) == 0)
        expr = g_realloc(expr, sizeof *expr + MAX(2 * count, 1) * sizeof expr->operands[0]);
    expr->operands[expr->count++] = (struct ca_operand){ operand, op };
    expr->depth = MAX(expr->depth, operand->depth + 1);
    return expr;
}

struct classad_expr *ca_expr_binary(struct classad_expr *left, enum ca_op op,
                                    struct classad_expr *right)
{
    bool continues = left->kind == CA_CHAIN &&
                     ca_operators[left->operands[1].op].level == ca_operators[op].level;

    if (!continues)
        left = ca_expr_append(ca_expr_new(CA_CHAIN), CA_OP_NONE, left);
    return ca_expr_append(left, op, right);
}

struct classad_expr *classad_expr_ref(const struct classad_expr *expr)
{
    struct classad_expr *shared = (struct classad_expr *)expr;

    shared->references++;
    return shared;
}

void classad_expr_unref(struct classad_expr *expr)
{
    if (!expr || --expr->references > 0)
        return;
    for (size_t i = 0; i < expr->count; i++)
        classad_expr_unref(expr->operands[i].expr);
    if (expr->kind == CA_RECORD)
        classad_unref(expr->ad);
    else if (expr->kind == CA_CALL)
        ca_binding_free(expr->binding);
    g_free(expr);
}

bool classad_expr_is_literal(const struct classad_expr *expr)
{
    return expr->kind == CA_LITERAL;
}

/* Unlike =?=, this tells 0.0 from -0.0 and takes NaN for NaN. */
static bool literals_equal(struct ca_value a, struct ca_value b)
{
    if (a.type != b.type)
        return false;
    if (a.type != CLASSAD_REAL && a.type != CLASSAD_RELTIME)
        return ca_holds(ca_binary(CA_OP_IS, a, b));
    return isnan(a.real) ? isnan(b.real) : a.real == b.real && !signbit(a.real) == !signbit(b.real);
}

static bool ads_equal(const struct classad *a, const struct classad *b)
{
    for (size_t i = 0; i < classad_count(a); i++) {
        const struct classad_expr *other = classad_lookup(b, classad_name_at(a, i));

        if (!other || !classad_expr_equal(classad_expr_at(a, i), other))
            return false;
    }
    return classad_count(a) == classad_count(b);
}

bool classad_expr_equal(const struct classad_expr *a, const struct classad_expr *b)
{
    if (a == b)
        return true;
    if (a->kind != b->kind || a->count != b->count)
        return false;
    if (a->kind == CA_LITERAL)
        return literals_equal(a->value, b->value);
    if (a->kind == CA_RECORD)
        return ads_equal(a->ad, b->ad);
    if (a->name && a->name->key != b->name->key)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        if (a->operands[i].op != b->operands[i].op ||
            !classad_expr_equal(ca_operand(a, i), ca_operand(b, i)))
            return false;
    }
    return true;
}

enum classad_type classad_literal_type(const struct classad_expr *literal)
{
    if (literal->kind == CA_LITERAL)
        return literal->value.type;
    if (literal->kind == CA_LIST)
        return CLASSAD_LIST;
    return literal->kind == CA_RECORD ? CLASSAD_AD : CLASSAD_ERROR;
}
