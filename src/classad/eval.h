/* eval.h - the evaluator: scopes, lazy lists, and the walk over a tree. */
#ifndef XP_CLASSAD_EVAL_H
#define XP_CLASSAD_EVAL_H

#include "classad/ad.h"
#include "classad/evaluation.h"

/* An ad in its place, which is where its expressions look names up. */
struct ca_scope {
    const struct classad *ad;     /* NULL stands for an empty one */
    const struct ca_scope *outer; /* of a nested ad: the one around it */
    const struct ca_scope *peer;  /* of an ad in a match: the other side */
    int depth;                    /* how many ads are around it */
};

/* Either a list as written, whose members are evaluated when they are read, or a computed one. */
struct ca_list {
    size_t count;
    const struct classad_expr *written;
    const struct ca_scope *scope; /* where it was written */
    struct ca_value *values;
};

struct ca_value ca_eval(struct ca_evaluation *evaluation, const struct classad_expr *expr,
                        const struct ca_scope *scope);
/* In an evaluation of its own, so nothing that the result points to is still there. Accepts NULL
 * for any argument. */
struct ca_value ca_eval_number(const struct classad_expr *expr, const struct classad *my,
                               const struct classad *target);

/* The expression that a name has in *scope or an ad around it, which becomes *scope. NULL if none
 * has it. */
static inline const struct classad_expr *ca_find_around(const struct ca_scope **scope,
                                                        const struct ca_name *key)
{
    for (const struct ca_scope *around = *scope; around; around = around->outer) {
        const struct classad_expr *found = ca_ad_find(around->ad, key);

        if (found) {
            *scope = around;
            return found;
        }
    }
    return NULL;
}

/* The same for a bare name, which is then looked for on the other side of a match. */
const struct classad_expr *ca_resolve(const struct ca_scope **scope, const struct ca_name *key);

static inline const struct ca_scope *ca_outermost(const struct ca_scope *scope)
{
    while (scope->outer)
        scope = scope->outer;
    return scope;
}

/* An unchained ad with all the attributes of a scope. It lasts as long as the evaluation. */
const struct classad *ca_scope_flatten(struct ca_evaluation *evaluation,
                                       const struct ca_scope *scope);

struct ca_value ca_list_member(struct ca_evaluation *evaluation, const struct ca_list *list,
                               size_t index);
/* A computed list, whose `count` values the caller fills in. */
struct ca_value ca_list_new(struct ca_evaluation *evaluation, size_t count);

/* For a list whose length is not known beforehand. ca_take_list() frees the array. */
static inline GArray *ca_values_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct ca_value));
}

static inline void ca_values_add(GArray *values, struct ca_value value)
{
    g_array_append_val(values, value);
}

struct ca_value ca_take_list(struct ca_evaluation *evaluation, GArray *values);

#endif
