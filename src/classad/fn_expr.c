/* Functions that take expressions rather than values. */
#include <string.h>

#include "classad/function.h"
#include "classad/pattern.h"
#include "classad/print.h"

enum { VALUES, COUNT };

static struct ca_value if_then_else(const struct ca_call *call)
{
    struct ca_value truth = ca_truth(ca_call_argument(call, 0));

    return truth.type == CLASSAD_BOOL ? ca_call_argument(call, truth.integer ? 1 : 2) : truth;
}

static struct ca_value pass_on(const struct ca_call *call)
{
    return call->args[0];
}

static struct ca_value evaluate_text(const struct ca_call *call)
{
    struct ca_value text = ca_to_string(call->evaluation, call->args[0]);
    struct classad_expr *expr;

    if (text.type != CLASSAD_STRING || !ca_spend(call->evaluation, 16 + 2L * text.length))
        return ca_error();
    expr = classad_expr_parse(text.string, CLASSAD_NEW, NULL);
    return expr ? ca_call_adopt(call, expr, (size_t)text.length * CA_BYTES_PER_NODE / 4)
                : ca_error();
}

static bool is_reference(const struct classad_expr *expr)
{
    return expr->kind == CA_REFERENCE || expr->kind == CA_SELECT || expr->kind == CA_ABSOLUTE;
}

/* The expression that a reference stands for in *scope, which becomes the scope that has it. */
static const struct classad_expr *dereference(struct ca_evaluation *evaluation,
                                              const struct classad_expr *expr,
                                              const struct ca_scope **scope)
{
    struct ca_value base;

    if (expr->kind == CA_REFERENCE)
        return ca_resolve(scope, expr->key);
    if (expr->kind != CA_SELECT)
        return NULL;
    base = ca_eval(evaluation, ca_operand(expr, 0), *scope);
    if (base.type != CLASSAD_AD)
        return NULL;
    *scope = base.ad;
    return ca_ad_find(base.ad->ad, expr->key);
}

/* Only a bare name of the ad in hand is found. */
static struct ca_value unparse(const struct ca_call *call)
{
    const struct classad_expr *expr = ca_operand(call->expr, 0);
    GString *text;

    if (!is_reference(expr))
        return ca_error();
    expr = expr->kind == CA_REFERENCE ? ca_ad_find(call->scope->ad, expr->key) : NULL;
    text = g_string_new(NULL);
    if (expr)
        ca_print_expr(text, expr, CA_STYLE_UNPARSE);
    return ca_take_string(call->evaluation, text);
}

/* unresolved() */

struct search {
    const struct classad *ad;
    GHashTable *followed;
    GPtrArray *pending; /* of expressions */
    GTree *missing;     /* of names */
};

static void note_name(struct search *search, const struct ca_name *name, bool may_be_own)
{
    const struct classad_expr *own = may_be_own ? ca_ad_find(search->ad, name->key) : NULL;

    if (own && g_hash_table_add(search->followed, (void *)own))
        g_ptr_array_add(search->pending, (void *)own);
    else if (!own && name->key->role == CA_ROLE_NONE)
        g_tree_insert(search->missing, (char *)name->text, NULL);
}

static void search_step(struct search *search, const struct classad_expr *expr)
{
    const struct classad_expr *base = expr->kind == CA_SELECT ? ca_operand(expr, 0) : NULL;

    if (base && base->kind == CA_REFERENCE && base->key->role != CA_ROLE_NONE)
        note_name(search, expr->name, base->key->role != CA_ROLE_TARGET);
    else if (expr->kind == CA_REFERENCE || expr->kind == CA_ABSOLUTE)
        note_name(search, expr->name, true);
    for (size_t i = 0; i < expr->count; i++)
        g_ptr_array_add(search->pending, expr->operands[i].expr);
    for (size_t i = 0; expr->kind == CA_RECORD && i < classad_count(expr->ad); i++)
        g_ptr_array_add(search->pending, (void *)classad_expr_at(expr->ad, i));
}

/* The names that expr reads and ad lacks, following the attributes that it has. */
static GTree *missing_names(struct ca_evaluation *evaluation, const struct classad_expr *expr,
                            const struct classad *ad)
{
    g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    struct search search = { ad, followed, pending, g_tree_new((GCompareFunc)g_ascii_strcasecmp) };

    g_ptr_array_add(pending, (void *)expr);
    for (size_t i = 0; i < pending->len && ca_spend(evaluation, 8); i++)
        search_step(&search, pending->pdata[i]);
    return search.missing;
}

static struct ca_value join_names(struct ca_evaluation *evaluation, GTree *names)
{
    GString *text = g_string_new(NULL);

    for (GTreeNode *node = g_tree_node_first(names); node; node = g_tree_node_next(node))
        g_string_append(g_string_append(text, text->len > 0 ? "," : ""), g_tree_node_key(node));
    return ca_take_string(evaluation, text);
}

static struct ca_value any_name_matches(struct ca_evaluation *evaluation, GTree *names,
                                        struct ca_value text)
{
    struct ca_pattern *pattern =
        text.type == CLASSAD_STRING ? ca_pattern_new(evaluation, text.string, "i") : NULL;

    if (!pattern)
        return ca_error();
    ca_defer(evaluation, ca_pattern_free, pattern);
    for (GTreeNode *node = g_tree_node_first(names); node; node = g_tree_node_next(node)) {
        const char *name = g_tree_node_key(node);

        if (ca_pattern_find(evaluation, pattern, ca_string(name, strlen(name)), NULL))
            return ca_bool(true);
    }
    return ca_bool(false);
}

static struct ca_value unresolved(const struct ca_call *call)
{
    const struct classad_expr *expr = ca_operand(call->expr, 0);
    const struct ca_scope *scope = call->scope;
    g_autoptr(GTree) names = NULL;

    if (!is_reference(expr))
        return ca_error();
    expr = dereference(call->evaluation, expr, &scope);
    if (!expr)
        return ca_undefined();
    names = missing_names(call->evaluation, expr, scope->ad);
    if (call->count == 1)
        return join_names(call->evaluation, names);
    return any_name_matches(call->evaluation, names, ca_call_argument(call, 1));
}

/* evalInEachContext() and countMatches() */

/* Unlike in other nested ads, a bare name here may be found on the other side of the match. */
static struct ca_value eval_inside(struct ca_evaluation *evaluation,
                                   const struct classad_expr *expr, struct ca_value context)
{
    struct ca_scope *scope;

    if (context.type != CLASSAD_AD)
        return ca_unsuited(context);
    scope = ca_allocate(evaluation, sizeof *scope);
    *scope = *context.ad;
    scope->peer = ca_outermost(scope)->peer;
    return ca_eval(evaluation, expr, scope);
}

/* A first argument that names an attribute stands for that attribute's expression. */
static struct ca_value in_each_context(const struct ca_call *call)
{
    const struct ca_scope *scope = call->scope;
    const struct classad_expr *expr = ca_operand(call->expr, 0);
    const struct classad_expr *named = dereference(call->evaluation, expr, &scope);
    struct ca_value contexts = ca_call_argument(call, 1);
    struct ca_value results;
    int64_t holding = 0;

    if (contexts.type != CLASSAD_LIST)
        return call->variant == COUNT && ca_is_undefined(contexts) ? ca_int(0)
                                                                   : ca_unsuited(contexts);
    results = ca_list_new(call->evaluation, contexts.list->count);
    for (size_t i = 0; i < contexts.list->count; i++) {
        struct ca_value context = ca_list_member(call->evaluation, contexts.list, i);

        results.list->values[i] = eval_inside(call->evaluation, named ? named : expr, context);
        holding += ca_holds(results.list->values[i]);
    }
    return call->variant == COUNT ? ca_int(holding) : results;
}

const struct ca_function ca_expr_functions[] = {
    { "ifThenElse", "...", if_then_else, CA_LAZY, 0, 0 },
    { "debug", ".", pass_on, CA_TYPED, 0, 0 },
    { "eval", ".", evaluate_text, CA_TYPED, 0, CA_READS_ANYTHING },
    { "unparse", ".", unparse, CA_LAZY, 0, 0 },
    { "unresolved", ".|.", unresolved, CA_LAZY, 0, 0 },
    { "evalInEachContext", "..", in_each_context, CA_LAZY, VALUES, CA_DISPLACES },
    { "countMatches", "..", in_each_context, CA_LAZY, COUNT, CA_DISPLACES },
    { 0 },
};
