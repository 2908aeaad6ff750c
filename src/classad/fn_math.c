/* Rounding, powers and chance. */
#include <math.h>

#include "classad/function.h"

enum rounding { DOWN, UP, NEAREST };

static struct ca_value round_number(const struct ca_call *call)
{
    static double (*const roundings[])(double) = { [DOWN] = floor, [UP] = ceil, [NEAREST] = rint };
    struct ca_value real = ca_to_real(call->args[0]);

    if (call->args[0].type == CLASSAD_INT)
        return call->args[0];
    if (real.type != CLASSAD_REAL)
        return ca_error();
    return ca_int(ca_truncate(roundings[call->variant](real.real)));
}

static struct ca_value power(const struct ca_call *call)
{
    struct ca_value base = ca_to_real(call->args[0]);
    struct ca_value exponent = ca_to_real(call->args[1]);
    double result;

    if (base.type != CLASSAD_REAL || exponent.type != CLASSAD_REAL)
        return ca_error();
    result = pow(base.real, exponent.real);
    if (call->args[0].type == CLASSAD_INT && call->args[1].type == CLASSAD_INT &&
        exponent.real >= 0)
        return ca_int(ca_truncate(result));
    return ca_real(result);
}

/* The least multiple of step that is not below value; an integer if both are. */
static struct ca_value round_up_to_multiple(struct ca_value value, struct ca_value step)
{
    struct ca_value real = ca_to_real(value);
    struct ca_value real_step = ca_to_real(step);

    if (real_step.type != CLASSAD_REAL)
        return ca_error();
    if (fabs(real_step.real) <= 1e-8)
        return value;
    if (value.type == CLASSAD_INT && step.type == CLASSAD_INT) {
        struct ca_value raised = ca_binary(CA_OP_ADD, value, ca_int((uint64_t)step.integer - 1));

        return ca_binary(CA_OP_MULTIPLY, ca_binary(CA_OP_DIVIDE, raised, step), step);
    }
    return ca_real(ceil(real.real / real_step.real) * real_step.real);
}

/* With a list: its first member that is large enough, or else a multiple of its last. */
static struct ca_value quantize(const struct ca_call *call)
{
    struct ca_value value = call->args[0];
    struct ca_value real = ca_to_real(value);
    struct ca_value steps = call->args[1];
    struct ca_value step = ca_int(0);

    if (real.type != CLASSAD_REAL)
        return ca_error();
    if (steps.type != CLASSAD_LIST)
        return round_up_to_multiple(value, steps);
    for (size_t i = 0; i < steps.list->count; i++) {
        step = ca_list_member(call->evaluation, steps.list, i);
        if (ca_to_real(step).type != CLASSAD_REAL)
            return ca_error();
        if (ca_to_real(step).real >= real.real)
            return step;
    }
    return round_up_to_multiple(value, step);
}

static struct ca_value random_number(const struct ca_call *call)
{
    struct ca_value limit = call->count > 0 ? call->args[0] : ca_real(1);

    if (!ca_is_number(limit) || ca_as_real(limit) <= 0)
        return ca_error();
    if (limit.type == CLASSAD_INT)
        return ca_int(ca_truncate(g_random_double() * ca_as_real(limit)));
    return limit.type == CLASSAD_REAL ? ca_real(g_random_double() * limit.real) : ca_error();
}

const struct ca_function ca_math_functions[] = {
    { "floor", ".", round_number, CA_TYPED, DOWN, 0 },
    { "ceiling", ".", round_number, CA_TYPED, UP, 0 },
    { "ceil", ".", round_number, CA_TYPED, UP, 0 },
    { "round", ".", round_number, CA_TYPED, NEAREST, 0 },
    { "pow", "..", power, CA_TYPED, 0, 0 },
    { "quantize", "..", quantize, CA_TYPED, 0, 0 },
    { "random", "|.", random_number, CA_TYPED, 0, CA_CHANGING },
    { 0 },
};
