/* The compiler. Each function here adds the nodes of one expression to the end of the program, and
 * mirrors the one in eval.c that has the same subject. */
#include "classad/program.h"

#include <string.h>

#include "classad/function.h"

struct compiler {
    struct ca_node *end; /* of the nodes so far, each of which has cost a step */
    bool reads_own;
    struct ca_scope scope;
    struct ca_evaluation evaluation;
};

static const struct ca_name *column_keys[CA_MOST_COLUMNS];
static uint32_t column_count = 1;

uint32_t ca_column_of(const struct ca_name *key)
{
    if (key->column == 0 && column_count < CA_MOST_COLUMNS) {
        column_keys[column_count] = key;
        ((struct ca_name *)key)->column = column_count++;
    }
    return key->column;
}

const struct ca_name *ca_column_key(uint32_t column)
{
    return column_keys[column];
}

uint32_t ca_column_count(void)
{
    return column_count;
}

/* Nodes. Once the steps have run out, functions return NULL, and the program is given up. */

static struct ca_node *compile(struct compiler *compiler, const struct classad_expr *expr);

static struct ca_node *add(struct compiler *compiler, enum ca_node_kind kind)
{
    *compiler->end = (struct ca_node){ .kind = kind, .size = 1 };
    return compiler->end++;
}

static struct ca_node *add_constant(struct compiler *compiler, struct ca_value value)
{
    struct ca_node *node = add(compiler, CA_NODE_CONSTANT);

    node->value = value;
    return node;
}

static struct ca_node *add_evaluated(struct compiler *compiler, const struct classad_expr *expr)
{
    struct ca_node *node = add(compiler, CA_NODE_EVALUATE);

    node->expr = expr;
    return node;
}

/* In place of the last expression, which begins at that node. */
static struct ca_node *fold(struct compiler *compiler, struct ca_node *node, struct ca_value value)
{
    compiler->end = node;
    return add_constant(compiler, value);
}

static struct ca_node *finish(const struct compiler *compiler, struct ca_node *node)
{
    node->size = compiler->end - node;
    return node;
}

static bool is_constant(const struct ca_node *node)
{
    return node->kind == CA_NODE_CONSTANT;
}

/* Names */

static const struct classad_expr *find(struct compiler *compiler, const struct ca_name *key)
{
    const struct classad_expr *own = ca_ad_slot(compiler->scope.ad, key)->expr;

    compiler->reads_own |= own != NULL;
    return own ? own : ca_ad_find(compiler->scope.ad->parent, key);
}

static struct ca_node *add_column(struct compiler *compiler, const struct classad_expr *reference)
{
    struct ca_node *node = add(compiler, CA_NODE_COLUMN);

    node->column = ca_column_of(reference->key);
    node->expr = reference;
    return node;
}

static struct ca_node *compile_reference(struct compiler *compiler, const struct classad_expr *expr)
{
    const struct classad_expr *found = find(compiler, expr->key);

    if (found)
        return compile(compiler, found);
    return expr->key->role == CA_ROLE_NONE ? add_column(compiler, expr)
                                           : add_evaluated(compiler, expr);
}

static struct ca_node *compile_select(struct compiler *compiler, const struct classad_expr *expr)
{
    const struct classad_expr *base = ca_operand(expr, 0);
    const struct classad_expr *found;

    if (base->kind != CA_REFERENCE || expr->key->role != CA_ROLE_NONE || find(compiler, base->key))
        return add_evaluated(compiler, expr);
    if (base->key->role == CA_ROLE_TARGET)
        return add_column(compiler, expr);
    if (base->key->role != CA_ROLE_MY)
        return add_evaluated(compiler, expr);
    found = find(compiler, expr->key);
    return found ? compile(compiler, found) : add_constant(compiler, ca_undefined());
}

/* Operators */

/* Constants that decide nothing are left out, and so is all that follows one that does. */
static struct ca_node *compile_logic(struct compiler *compiler, const struct classad_expr *chain)
{
    bool decisive = chain->operands[1].op == CA_OP_OR;
    struct ca_node *node = add(compiler, decisive ? CA_NODE_ANY : CA_NODE_ALL);

    for (size_t i = 0; i < chain->count; i++) {
        struct ca_node *operand = compile(compiler, ca_operand(chain, i));
        struct ca_value truth;

        if (!operand)
            return NULL;
        if (!is_constant(operand) || ca_is_undefined(truth = ca_truth(operand->value)))
            continue;
        if (ca_is_error(truth) || truth.integer == decisive)
            return operand == node + 1 ? fold(compiler, node, truth) : finish(compiler, node);
        compiler->end = operand;
    }
    return compiler->end == node + 1 ? fold(compiler, node, ca_bool(!decisive))
                                     : finish(compiler, node);
}

static struct ca_node *compile_first_defined(struct compiler *compiler,
                                             const struct classad_expr *expr)
{
    struct ca_node *node = add(compiler, CA_NODE_FIRST_DEFINED);

    for (size_t i = 0; i < expr->count; i++) {
        struct ca_node *operand = compile(compiler, ca_operand(expr, i));

        if (!operand)
            return NULL;
        if (!is_constant(operand))
            continue;
        if (!ca_is_undefined(operand->value))
            return operand == node + 1 ? fold(compiler, node, operand->value)
                                       : finish(compiler, node);
        compiler->end = operand;
    }
    return compiler->end == node + 1 ? fold(compiler, node, ca_undefined())
                                     : finish(compiler, node);
}

static struct ca_node *compile_strict(struct compiler *compiler, const struct classad_expr *chain)
{
    struct ca_node *node = add(compiler, CA_NODE_CHAIN);
    struct ca_node *first = node + 1;

    for (size_t i = 0; i < chain->count; i++) {
        struct ca_node *operand = compile(compiler, ca_operand(chain, i));

        if (!operand)
            return NULL;
        operand->op = chain->operands[i].op;
        if (operand == first + 1 && is_constant(first) && is_constant(operand))
            fold(compiler, first, ca_binary(operand->op, first->value, operand->value));
    }
    return compiler->end == first + 1 ? fold(compiler, node, first->value) : finish(compiler, node);
}

static struct ca_node *compile_chain(struct compiler *compiler, const struct classad_expr *chain)
{
    enum ca_op first = chain->operands[1].op;

    if (first == CA_OP_AND || first == CA_OP_OR)
        return compile_logic(compiler, chain);
    return first == CA_OP_ELVIS ? compile_first_defined(compiler, chain)
                                : compile_strict(compiler, chain);
}

/* For a ? b : c, and for ifThenElse(). */
static struct ca_node *compile_choice(struct compiler *compiler, const struct classad_expr *expr)
{
    struct ca_node *node = add(compiler, CA_NODE_CHOICE);
    struct ca_node *condition = compile(compiler, ca_operand(expr, 0));
    struct ca_value truth;

    if (!condition)
        return NULL;
    if (!is_constant(condition))
        return compile(compiler, ca_operand(expr, 1)) && compile(compiler, ca_operand(expr, 2))
                   ? finish(compiler, node)
                   : NULL;
    truth = ca_truth(condition->value);
    compiler->end = node;
    return truth.type == CLASSAD_BOOL ? compile(compiler, ca_operand(expr, truth.integer ? 1 : 2))
                                      : add_constant(compiler, truth);
}

static struct ca_node *compile_unary(struct compiler *compiler, const struct classad_expr *expr)
{
    struct ca_node *node = add(compiler, CA_NODE_UNARY);
    struct ca_node *operand = compile(compiler, ca_operand(expr, 0));

    if (!operand)
        return NULL;
    operand->op = expr->operands[0].op;
    return is_constant(operand) ? fold(compiler, node, ca_unary(operand->op, operand->value))
                                : finish(compiler, node);
}

/* Calls */

static bool has_constant_arguments(struct compiler *compiler, const struct classad_expr *call)
{
    struct ca_node *end = compiler->end;

    for (size_t i = 0; i < call->count; i++) {
        struct ca_node *argument = compile(compiler, ca_operand(call, i));

        compiler->end = end;
        if (!argument || !is_constant(argument))
            return false;
    }
    return true;
}

/* A string, a list or an ad that a function makes would not outlast the compiler. */
static struct ca_node *compile_call(struct compiler *compiler, const struct classad_expr *call)
{
    const struct ca_function *function = call->binding ? call->binding->function : NULL;
    struct ca_value value;

    if (!function)
        return add_constant(compiler, ca_error());
    if (strcmp(function->name, "ifThenElse") == 0)
        return compile_choice(compiler, call);
    if (function->rule == CA_LAZY || function->traits || !has_constant_arguments(compiler, call))
        return add_evaluated(compiler, call);
    value = ca_eval(&compiler->evaluation, call, &compiler->scope);
    if (value.type == CLASSAD_STRING || value.type == CLASSAD_LIST || value.type == CLASSAD_AD)
        return add_evaluated(compiler, call);
    return add_constant(compiler, value);
}

/* Expressions */

static struct ca_node *compile(struct compiler *compiler, const struct classad_expr *expr)
{
    if (!ca_spend(&compiler->evaluation, 1 + expr->count))
        return NULL;
    switch (expr->kind) {
    case CA_LITERAL:
        ca_spend_on(&compiler->evaluation, expr->value);
        return add_constant(compiler, expr->value);
    case CA_REFERENCE:
        return compile_reference(compiler, expr);
    case CA_SELECT:
        return compile_select(compiler, expr);
    case CA_PARENTHESES:
        return compile(compiler, ca_operand(expr, 0));
    case CA_UNARY:
        return compile_unary(compiler, expr);
    case CA_CHAIN:
        return compile_chain(compiler, expr);
    case CA_CONDITIONAL:
        return expr->count == 2 ? compile_first_defined(compiler, expr)
                                : compile_choice(compiler, expr);
    case CA_CALL:
        return compile_call(compiler, expr);
    default:
        return add_evaluated(compiler, expr);
    }
}

size_t ca_compile(const struct classad_expr *expr, const struct classad *ad,
                  struct ca_node nodes[CA_PROGRAM_STEPS], bool *reads_own)
{
    struct compiler compiler;

    compiler.end = nodes;
    compiler.reads_own = false;
    compiler.scope = (struct ca_scope){ .ad = ad };
    ca_program_evaluation_begin(&compiler.evaluation);
    compile(&compiler, expr);
    ca_evaluation_end(&compiler.evaluation);
    *reads_own |= compiler.reads_own;
    return ca_aborted(&compiler.evaluation) ? 0 : compiler.end - nodes;
}
