/* Integers wrap at 64 bits, so they are added, subtracted, multiplied and shifted unsigned. */
#include "classad/operator.h"

#include <math.h>
#include <string.h>

/* Operands that do not suit their operator: error beats undefined, which beats a wrong type. */
static struct ca_value unsuited(struct ca_value left, struct ca_value right)
{
    if (ca_is_error(left) || ca_is_error(right))
        return ca_error();
    return ca_is_undefined(left) || ca_is_undefined(right) ? ca_undefined() : ca_error();
}

static bool both(enum classad_type type, struct ca_value left, struct ca_value right)
{
    return left.type == type && right.type == type;
}

/* Comparison */

/* How two values lie to each other. NaN lies in none of these ways to anything. */
enum { BELOW = 1, SAME = 2, ABOVE = 4 };

static inline struct ca_value judge(enum ca_op op, bool below, bool same, bool above)
{
    static const int wanted[] = {
        [CA_OP_EQUAL] = SAME,
        [CA_OP_LESS] = BELOW,
        [CA_OP_GREATER] = ABOVE,
        [CA_OP_LESS_EQUAL] = BELOW | SAME,
        [CA_OP_GREATER_EQUAL] = ABOVE | SAME,
    };

    if (op == CA_OP_UNEQUAL)
        return ca_bool(!same);
    return ca_bool(wanted[op] & (below * BELOW | same * SAME | above * ABOVE));
}

static struct ca_value compare_integers(enum ca_op op, int64_t a, int64_t b)
{
    return judge(op, a < b, a == b, b < a);
}

static struct ca_value compare_reals(enum ca_op op, double a, double b)
{
    return judge(op, a < b, a == b, b < a);
}

static struct ca_value compare(enum ca_op op, struct ca_value left, struct ca_value right)
{
    if ((ca_is_integral(left) && ca_is_integral(right)) || both(CLASSAD_ABSTIME, left, right))
        return compare_integers(op, left.integer, right.integer);
    if (both(CLASSAD_STRING, left, right))
        return compare_integers(op, strcasecmp(left.string, right.string), 0);
    if (ca_is_number(left) && ca_is_number(right))
        return compare_reals(op, ca_as_real(left), ca_as_real(right));
    if (both(CLASSAD_RELTIME, left, right))
        return compare_reals(op, left.real, right.real);
    return unsuited(left, right);
}

/* Takes two values of one type, neither a list nor an ad. */
static bool identical(struct ca_value left, struct ca_value right)
{
    switch (left.type) {
    case CLASSAD_STRING:
        return left.length == right.length && memcmp(left.string, right.string, left.length) == 0;
    case CLASSAD_REAL:
    case CLASSAD_RELTIME:
        return left.real == right.real;
    default:
        return left.integer == right.integer && left.zone_s == right.zone_s;
    }
}

static struct ca_value identify(enum ca_op op, struct ca_value left, struct ca_value right)
{
    if (both(CLASSAD_LIST, left, right) || both(CLASSAD_AD, left, right))
        return ca_error();
    return ca_bool((left.type == right.type && identical(left, right)) == (op == CA_OP_IS));
}

/* Arithmetic */

static struct ca_value divide_integers(enum ca_op op, int64_t a, int64_t b)
{
    if (b == 0)
        return ca_error();
    if (a == INT64_MIN && b == -1)
        return ca_int(op == CA_OP_DIVIDE ? INT64_MAX : 0);
    return ca_int(op == CA_OP_DIVIDE ? a / b : a % b);
}

static struct ca_value calculate_integers(enum ca_op op, int64_t a, int64_t b)
{
    switch (op) {
    case CA_OP_ADD:
        return ca_int((uint64_t)a + (uint64_t)b);
    case CA_OP_SUBTRACT:
        return ca_int((uint64_t)a - (uint64_t)b);
    case CA_OP_MULTIPLY:
        return ca_int((uint64_t)a * (uint64_t)b);
    default:
        return divide_integers(op, a, b);
    }
}

static double calculate_reals(enum ca_op op, double a, double b)
{
    switch (op) {
    case CA_OP_ADD:
        return a + b;
    case CA_OP_SUBTRACT:
        return a - b;
    case CA_OP_MULTIPLY:
        return a * b;
    default:
        return a / b;
    }
}

static struct ca_value move_time(enum ca_op op, struct ca_value time, struct ca_value span)
{
    return ca_abstime(calculate_integers(op, time.integer, ca_truncate(span.real)).integer,
                      time.zone_s);
}

static bool is_factor(struct ca_value value)
{
    return value.type == CLASSAD_INT || value.type == CLASSAD_REAL;
}

static struct ca_value calculate_times(enum ca_op op, struct ca_value left, struct ca_value right)
{
    bool adds = op == CA_OP_ADD || op == CA_OP_SUBTRACT;
    bool scales = op == CA_OP_MULTIPLY || op == CA_OP_DIVIDE;

    if (adds && both(CLASSAD_RELTIME, left, right))
        return ca_reltime(calculate_reals(op, left.real, right.real));
    if (adds && left.type == CLASSAD_ABSTIME && right.type == CLASSAD_RELTIME)
        return move_time(op, left, right);
    if (op == CA_OP_ADD && left.type == CLASSAD_RELTIME && right.type == CLASSAD_ABSTIME)
        return move_time(op, right, left);
    if (op == CA_OP_SUBTRACT && both(CLASSAD_ABSTIME, left, right))
        return ca_reltime(calculate_integers(op, left.integer, right.integer).integer);
    if (scales && left.type == CLASSAD_RELTIME && is_factor(right))
        return ca_reltime(calculate_reals(op, left.real, ca_as_real(right)));
    if (op == CA_OP_MULTIPLY && is_factor(left) && right.type == CLASSAD_RELTIME)
        return ca_reltime(ca_as_real(left) * right.real);
    return unsuited(left, right);
}

static struct ca_value calculate(enum ca_op op, struct ca_value left, struct ca_value right)
{
    double result;

    if (ca_is_integral(left) && ca_is_integral(right))
        return calculate_integers(op, left.integer, right.integer);
    if (!ca_is_number(left) || !ca_is_number(right))
        return calculate_times(op, left, right);
    if (op == CA_OP_REMAINDER)
        return ca_error();
    result = calculate_reals(op, ca_as_real(left), ca_as_real(right));
    return result == INFINITY ? ca_error() : ca_real(result);
}

/* Bits */

static struct ca_value combine_bits(enum ca_op op, struct ca_value left, struct ca_value right)
{
    if (!both(CLASSAD_INT, left, right))
        return unsuited(left, right);
    if (op == CA_OP_BIT_XOR)
        return ca_int(left.integer ^ right.integer);
    return ca_int(op == CA_OP_BIT_OR ? left.integer | right.integer : left.integer & right.integer);
}

static struct ca_value shift(enum ca_op op, struct ca_value left, struct ca_value right)
{
    int64_t places = right.integer & 63;

    if (!both(CLASSAD_INT, left, right))
        return unsuited(left, right);
    if (op == CA_OP_SHIFT_LEFT)
        return ca_int((uint64_t)left.integer << places);
    if (op == CA_OP_SHIFT_RIGHT_UNSIGNED)
        return ca_int((uint64_t)left.integer >> places);
    /* The count wraps at 64, except that a negative number is shifted one place at a time. */
    return ca_int(left.integer >> (left.integer < 0 ? CLAMP(right.integer, 0, 63) : places));
}

struct ca_value ca_unary(enum ca_op op, struct ca_value operand)
{
    bool is_real = operand.type == CLASSAD_REAL || operand.type == CLASSAD_RELTIME;

    if (op == CA_OP_NOT && ca_is_number(operand))
        return ca_bool(!ca_holds(operand));
    if (op == CA_OP_BIT_NOT && operand.type == CLASSAD_INT)
        return ca_int(~operand.integer);
    if (op == CA_OP_MINUS && operand.type == CLASSAD_INT)
        return ca_int(-(uint64_t)operand.integer);
    if (op == CA_OP_MINUS && is_real)
        return (struct ca_value){ .type = operand.type, .real = -operand.real };
    if (op == CA_OP_PLUS && (operand.type == CLASSAD_INT || is_real))
        return operand;
    return unsuited(operand, operand);
}

const struct ca_operator ca_operators[] = {
    [CA_OP_OR] = { "||", 1, NULL },
    [CA_OP_AND] = { "&&", 2, NULL },
    [CA_OP_BIT_OR] = { "|", 3, combine_bits },
    [CA_OP_BIT_XOR] = { "^", 4, combine_bits },
    [CA_OP_BIT_AND] = { "&", 5, combine_bits },
    [CA_OP_IS] = { "=?=", 6, identify },
    [CA_OP_ISNT] = { "=!=", 6, identify },
    [CA_OP_EQUAL] = { "==", 6, compare },
    [CA_OP_UNEQUAL] = { "!=", 6, compare },
    [CA_OP_LESS] = { "<", 7, compare },
    [CA_OP_LESS_EQUAL] = { "<=", 7, compare },
    [CA_OP_GREATER] = { ">", 7, compare },
    [CA_OP_GREATER_EQUAL] = { ">=", 7, compare },
    [CA_OP_SHIFT_LEFT] = { "<<", 8, shift },
    [CA_OP_SHIFT_RIGHT] = { ">>", 8, shift },
    [CA_OP_SHIFT_RIGHT_UNSIGNED] = { ">>>", 8, shift },
    [CA_OP_ADD] = { "+", 9, calculate },
    [CA_OP_SUBTRACT] = { "-", 9, calculate },
    [CA_OP_MULTIPLY] = { "*", 10, calculate },
    [CA_OP_DIVIDE] = { "/", 10, calculate },
    [CA_OP_REMAINDER] = { "%", 10, calculate },
    [CA_OP_ELVIS] = { "?:", 11, NULL },
    [CA_OP_PLUS] = { "+", 0, NULL },
    [CA_OP_MINUS] = { "-", 0, NULL },
    [CA_OP_NOT] = { "!", 0, NULL },
    [CA_OP_BIT_NOT] = { "~", 0, NULL },
};
