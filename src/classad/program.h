/* program.h - an expression, compiled for one ad to be matched against any other.
 *
 * A program is a tree in an array, each node before its operands. The ad's own attributes are
 * written into it, and the other ad's are *columns*: numbers that all ads give the same name.
 * What has no node of its own is left to the evaluator.
 *
 * Compiling, and the evaluator's part in a run, each get CA_PROGRAM_STEPS. That is so little that
 * evaluating the same tree whole could pass no limit, so a program need not count its steps. */
#ifndef XP_CLASSAD_PROGRAM_H
#define XP_CLASSAD_PROGRAM_H

#include "classad/eval.h"

enum { CA_PROGRAM_STEPS = 1000, CA_PROGRAM_BYTES = 4096 };

/* Each step may read a column that took as many, and no step goes more than one level down. */
_Static_assert(CLASSAD_MAX_EVAL_STEPS / CA_PROGRAM_STEPS > CA_PROGRAM_STEPS + 2, "steps");
_Static_assert(CLASSAD_MAX_EVAL_DEPTH > 2 * CA_PROGRAM_STEPS, "depth");

/* Every ad in a pool may come to have a cell for each, and users can make up any number of names.
 * Those that come too late all get column 0, which is never filled. */
enum { CA_MOST_COLUMNS = 128 };

enum ca_node_kind {
    CA_NODE_CONSTANT,
    CA_NODE_COLUMN,
    CA_NODE_EVALUATE,
    CA_NODE_CHAIN,
    CA_NODE_ALL,
    CA_NODE_ANY,
    CA_NODE_FIRST_DEFINED,
    CA_NODE_CHOICE,
    CA_NODE_UNARY,
};

struct ca_node {
    uint8_t kind;
    uint8_t op;    /* the operator in front of it, if any */
    uint16_t size; /* in nodes, with all its operands */
    uint32_t column;
    union {
        struct ca_value value;           /* of a constant, which is neither a list nor an ad */
        const struct classad_expr *expr; /* to evaluate; of a column, the reference to it */
    };
};

/* Returns the number of nodes, or 0 if the expression is too much for a program. They borrow from
 * the ad. Sets *reads_own if they rest on an attribute that is not a parent's. */
size_t ca_compile(const struct classad_expr *expr, const struct classad *ad,
                  struct ca_node nodes[CA_PROGRAM_STEPS], bool *reads_own);

/* Gives the name one if it has none yet. */
uint32_t ca_column_of(const struct ca_name *key);
const struct ca_name *ca_column_key(uint32_t column);
uint32_t ca_column_count(void);

static inline void ca_program_evaluation_begin(struct ca_evaluation *evaluation)
{
    ca_evaluation_begin_with(evaluation, CA_PROGRAM_STEPS, CA_PROGRAM_BYTES);
}

/* For a value that an operator may go on to read. */
static inline bool ca_spend_on(struct ca_evaluation *evaluation, struct ca_value value)
{
    return ca_spend(evaluation,
                    value.type == CLASSAD_STRING ? value.length / CA_BYTES_PER_STEP : 0);
}

#endif
