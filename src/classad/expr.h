/* expr.h - the tree of an expression, which is also its compiled form: names are interned,
 * functions resolved and literal patterns compiled as it is built.
 *
 * Operators of one precedence in a row are one node, however many they are, so the clauses of
 * a && b && c are its operands. Parentheses are nodes too, so a tree prints as it was written.
 * No tree that leaves this folder is deeper than CLASSAD_MAX_DEPTH, so walks may recurse. */
#ifndef XP_CLASSAD_EXPR_H
#define XP_CLASSAD_EXPR_H

#include "classad/name.h"
#include "classad/operator.h"

enum ca_kind {
    CA_LITERAL,     /* value, which is neither a list nor an ad */
    CA_REFERENCE,   /* name */
    CA_ABSOLUTE,    /* .name */
    CA_SELECT,      /* a.name */
    CA_SUBSCRIPT,   /* a[b] */
    CA_PARENTHESES, /* (a) */
    CA_UNARY,       /* op a */
    CA_CHAIN,       /* a op b op c, from left to right */
    CA_CONDITIONAL, /* a ? b : c, or with two operands a ? : b */
    CA_CALL,        /* name(a, b) */
    CA_LIST,        /* { a, b } */
    CA_RECORD,      /* ad */
};

struct ca_operand {
    struct classad_expr *expr;
    enum ca_op op; /* the operator in front of it, if any */
};

struct classad_expr {
    uint32_t references;
    uint32_t count; /* of operands */
    uint32_t depth;
    enum ca_kind kind;
    union {
        struct ca_value value;
        struct classad *ad;
        struct {
            const struct ca_name *name;
            union {
                const struct ca_name *key;  /* name->key, one load nearer */
                struct ca_binding *binding; /* of a call; NULL if no function fits it */
            };
        };
    };
    struct ca_operand operands[]; /* a literal has none, and keeps its string here */
};

/* These take over the references that they are given. */

struct classad_expr *ca_expr_new(enum ca_kind kind);
/* Copies a string. */
struct classad_expr *ca_expr_literal(struct ca_value value);
struct classad_expr *ca_expr_named(enum ca_kind kind, const struct ca_name *name);
struct classad_expr *ca_expr_record(struct classad *ad);
/* Adds an operand to an expression that is not yet shared, and returns its new address. */
struct classad_expr *ca_expr_append(struct classad_expr *expr, enum ca_op op,
                                    struct classad_expr *operand);
struct classad_expr *ca_expr_binary(struct classad_expr *left, enum ca_op op,
                                    struct classad_expr *right);

static inline const struct classad_expr *ca_operand(const struct classad_expr *expr, size_t index)
{
    return expr->operands[index].expr;
}

/* The text of a string literal; NULL for anything else. */
static inline const char *ca_expr_string(const struct classad_expr *expr)
{
    return expr->kind == CA_LITERAL && expr->value.type == CLASSAD_STRING ? expr->value.string
                                                                          : NULL;
}

#endif
