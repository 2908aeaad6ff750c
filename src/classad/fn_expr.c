/* Functions that take expressions rather than values. */
#include <string.h>

#include "classad/function.h"
#include "classad/parser.h"
#include "classad/pattern.h"
#include "classad/print.h"

enum { VALUES, COUNT };
enum { PARSE_STEPS = 16, PARSE_STEPS_PER_BYTE = 2, SEARCH_STEPS = 8 };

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
    struct ca_parser parser = { .goal = CA_GOAL_EXPRESSION, .computed = true };

    if (text.type != CLASSAD_STRING ||
        !ca_spend(call->evaluation, PARSE_STEPS + PARSE_STEPS_PER_BYTE * (int64_t)text.length))
        return ca_error();
    parser.text = text.string;
    parser.length = text.length;
    if (ca_parser_run(&parser))
        return ca_call_adopt(call, parser.expr, parser.length * CA_BYTES_PER_NODE);
    classad_expr_unref(parser.expr);
    return ca_error();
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
    return ca_take_printed(call->evaluation, text);
}

/* unresolved() */

struct place {
    const struct classad_expr *expr;
    const struct ca_scope *scope;
};

struct search {
    struct ca_evaluation *evaluation;
    GHashTable *followed; /* the attributes' expressions that have been queued */
    GArray *pending;      /* of places */
    GTree *missing;       /* the text of references, which the evaluation owns */
};

static void enqueue(struct search *search, const struct classad_expr *expr,
                    const struct ca_scope *scope)
{
    g_array_append_vals(search->pending, &(struct place){ expr, scope }, 1);
}

static void follow(struct search *search, const struct ca_name *name, const struct ca_scope *scope)
{
    const struct classad_expr *found = ca_find_around(&scope, name->key);

    if (found && g_hash_table_add(search->followed, (void *)found))
        enqueue(search, found, scope);
    else if (!found && name->role == CA_ROLE_NONE)
        g_tree_insert(search->missing, (char *)name->text, NULL);
}

/* If there is no ad to select from, it is the whole of a.b that is missing. */
static void search_select(struct search *search, struct place place)
{
    struct ca_value base = ca_eval(search->evaluation, ca_operand(place.expr, 0), place.scope);
    GString *text;

    if (base.type == CLASSAD_AD)
        follow(search, place.expr->name, base.ad);
    if (!ca_is_undefined(base))
        return;
    text = g_string_new(NULL);
    ca_print_expr(text, place.expr, CA_STYLE_STRING);
    base = ca_take_printed(search->evaluation, text);
    if (base.type == CLASSAD_STRING)
        g_tree_insert(search->missing, (char *)base.string, NULL);
}

static void search_place(struct search *search, struct place place)
{
    const struct classad_expr *expr = place.expr;

    if (expr->kind == CA_SELECT) {
        search_select(search, place);
    } else if (is_reference(expr)) {
        follow(search, expr->name, place.scope);
    } else if (expr->kind == CA_RECORD) {
        for (size_t i = 0; i < classad_count(expr->ad); i++)
            enqueue(search, classad_expr_at(expr->ad, i), place.scope);
    } else {
        for (size_t i = 0; i < expr->count; i++)
            enqueue(search, ca_operand(expr, i), place.scope);
    }
}

static GTree *missing_names(struct ca_evaluation *evaluation, const struct classad_expr *expr,
                            const struct ca_scope *scope)
{
    g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(struct place));
    struct search search = { evaluation, followed, pending,
                             g_tree_new((GCompareFunc)g_ascii_strcasecmp) };

    enqueue(&search, expr, scope);
    for (size_t i = 0; i < pending->len && ca_spend(evaluation, SEARCH_STEPS); i++)
        search_place(&search, g_array_index(pending, struct place, i));
    return search.missing;
}

static const char *name_at(GTreeNode *node)
{
    static const char prefix[] = "target.";
    const char *text = g_tree_node_key(node);

    return g_ascii_strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

static struct ca_value join_names(struct ca_evaluation *evaluation, GTree *names)
{
    GString *text = g_string_new(NULL);

    for (GTreeNode *node = g_tree_node_first(names); node; node = g_tree_node_next(node))
        g_string_append(g_string_append(text, text->len > 0 ? "," : ""), name_at(node));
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
        const char *name = name_at(node);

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
    names = missing_names(call->evaluation, expr, scope);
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

    if (context.type != CLASSAD_AD || ca_aborted(evaluation))
        return ca_unsuited(context);
    scope = ca_allocate(evaluation, sizeof *scope);
    *scope = *context.ad;
    scope->peer = ca_outermost(scope)->peer;
    return ca_contain_cycle(evaluation, ca_eval(evaluation, expr, scope));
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
