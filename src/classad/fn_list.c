/* Measuring and searching lists. Members are evaluated only as far as the answer needs. */
#include <string.h>

#include "classad/function.h"

enum { SUM, AVERAGE };
enum { ALL, ANY };

static struct ca_value size(const struct ca_call *call)
{
    struct ca_value value = call->args[0];

    if (value.type == CLASSAD_STRING)
        return ca_int(value.length);
    if (value.type == CLASSAD_LIST)
        return ca_int(value.list->count);
    if (value.type == CLASSAD_AD)
        return ca_int(classad_count(ca_scope_flatten(call->evaluation, value.ad)));
    return ca_error();
}

static struct ca_value member_at(const struct ca_call *call, size_t argument, size_t index)
{
    return ca_list_member(call->evaluation, call->args[argument].list, index);
}

/* The one of two numbers that passes a comparison with the other; real if either is. */
static struct ca_value better(enum ca_op comparison, struct ca_value best, struct ca_value rival)
{
    struct ca_value winner = ca_holds(ca_binary(comparison, rival, best)) ? rival : best;

    if (ca_is_integral(best) && ca_is_integral(rival))
        return ca_int(winner.integer);
    return ca_real(ca_as_real(winner));
}

/* Combines the members that are defined, with + or by comparison. Undefined if none is. */
static struct ca_value reduce(const struct ca_call *call, enum ca_op op, size_t *counted)
{
    struct ca_value result = ca_undefined();

    *counted = 0;
    for (size_t i = 0; i < call->args[0].list->count; i++) {
        struct ca_value member = member_at(call, 0, i);

        if (ca_is_undefined(member))
            continue;
        if (!ca_is_number(member))
            return ca_error();
        if ((*counted)++ == 0)
            result = member;
        else
            result = op == CA_OP_ADD ? ca_binary(op, result, member) : better(op, result, member);
    }
    return result;
}

static struct ca_value sum(const struct ca_call *call)
{
    size_t counted;
    struct ca_value total = reduce(call, CA_OP_ADD, &counted);

    if (ca_is_undefined(total))
        return ca_int(0);
    return call->variant == AVERAGE ? ca_binary(CA_OP_DIVIDE, total, ca_real(counted)) : total;
}

/* The variant is < or >. */
static struct ca_value extreme(const struct ca_call *call)
{
    size_t counted;

    return reduce(call, call->variant, &counted);
}

/* The variant is == or =?=. */
static struct ca_value is_member(const struct ca_call *call)
{
    struct ca_value sought = call->args[0];
    struct ca_value list = call->args[1];
    bool strict = call->variant == CA_OP_EQUAL;

    if (ca_is_undefined(list) || (strict && ca_is_undefined(sought)))
        return ca_undefined();
    if (list.type != CLASSAD_LIST || sought.type == CLASSAD_LIST || sought.type == CLASSAD_AD ||
        (strict && ca_is_error(sought)))
        return ca_error();
    for (size_t i = 0; i < list.list->count; i++) {
        if (ca_holds(ca_binary(call->variant, member_at(call, 1, i), sought)))
            return ca_bool(true);
    }
    return ca_bool(false);
}

static enum ca_op comparison_named(const char *text)
{
    if (strcmp(text, "is") == 0)
        return CA_OP_IS;
    if (strcmp(text, "isnt") == 0)
        return CA_OP_ISNT;
    for (enum ca_op op = CA_OP_EQUAL; op <= CA_OP_GREATER_EQUAL; op++) {
        if (strcmp(text, ca_operators[op].text) == 0)
            return op;
    }
    return CA_OP_NONE;
}

static struct ca_value compare_each(const struct ca_call *call)
{
    const struct ca_value *args = call->args;
    enum ca_op op = args[0].type == CLASSAD_STRING ? comparison_named(args[0].string) : CA_OP_NONE;
    bool decisive = call->variant == ANY;

    if (op == CA_OP_NONE)
        return ca_unsuited(args[0]);
    if (args[1].type != CLASSAD_LIST)
        return ca_unsuited(args[1]);
    for (size_t i = 0; i < args[1].list->count; i++) {
        struct ca_value result = ca_binary(op, member_at(call, 1, i), args[2]);

        if (ca_is_error(result))
            return result;
        if (ca_holds(result) == decisive)
            return ca_bool(decisive);
    }
    return ca_bool(!decisive);
}

const struct ca_function ca_list_functions[] = {
    { "size", ".", size, CA_ERROR_FIRST, 0, 0 },
    { "sum", "l", sum, CA_ERROR_FIRST, SUM, 0 },
    { "avg", "l", sum, CA_ERROR_FIRST, AVERAGE, 0 },
    { "min", "l", extreme, CA_ERROR_FIRST, CA_OP_LESS, 0 },
    { "max", "l", extreme, CA_ERROR_FIRST, CA_OP_GREATER, 0 },
    { "member", "..", is_member, CA_TYPED, CA_OP_EQUAL, 0 },
    { "identicalMember", "..", is_member, CA_TYPED, CA_OP_IS, 0 },
    { "anyCompare", "...", compare_each, CA_TYPED, ANY, 0 },
    { "allCompare", "...", compare_each, CA_TYPED, ALL, 0 },
    { 0 },
};
