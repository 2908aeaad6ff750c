/* operator.h - the operators, and what those that need all their operands compute. */
#ifndef XP_CLASSAD_OPERATOR_H
#define XP_CLASSAD_OPERATOR_H

#include "classad/value.h"

enum ca_op {
    CA_OP_NONE,
    CA_OP_OR,
    CA_OP_AND,
    CA_OP_BIT_OR,
    CA_OP_BIT_XOR,
    CA_OP_BIT_AND,
    CA_OP_IS,
    CA_OP_ISNT,
    CA_OP_EQUAL,
    CA_OP_UNEQUAL,
    CA_OP_LESS,
    CA_OP_LESS_EQUAL,
    CA_OP_GREATER,
    CA_OP_GREATER_EQUAL,
    CA_OP_SHIFT_LEFT,
    CA_OP_SHIFT_RIGHT,
    CA_OP_SHIFT_RIGHT_UNSIGNED,
    CA_OP_ADD,
    CA_OP_SUBTRACT,
    CA_OP_MULTIPLY,
    CA_OP_DIVIDE,
    CA_OP_REMAINDER,
    CA_OP_ELVIS,
    CA_OP_PLUS,
    CA_OP_MINUS,
    CA_OP_NOT,
    CA_OP_BIT_NOT,
};

struct ca_operator {
    const char *text;
    int level; /* of a binary operator's precedence, as in grammar.y */
    /* NULL for those that are unary, or may leave an operand unevaluated. */
    struct ca_value (*apply)(enum ca_op op, struct ca_value left, struct ca_value right);
};

extern const struct ca_operator ca_operators[];

static inline struct ca_value ca_binary(enum ca_op op, struct ca_value left, struct ca_value right)
{
    return ca_operators[op].apply(op, left, right);
}

struct ca_value ca_unary(enum ca_op op, struct ca_value operand);

#endif
