#include "plan/json_values.h"

#include <math.h>

const char *json_value_name(const json_t *value, const char *key, struct xp_error *err)
{
    if (json_string_length(value) > 0)
        return json_string_value(value);
    xp_fail(err, value ? "\"%s\" must be a name in double quotes" : "\"%s\" is missing", key);
    return NULL;
}

int json_value_check_amount(double number, const char *key, struct xp_error *err)
{
    if (isnan(number))
        return xp_fail(err, "%s must be a number", key);
    if (number < 0)
        return xp_fail(err, "%s must not be negative, but is %g", key, number);
    if (number > PLAN_LARGEST_NUMBER)
        return xp_fail(err, "%s must be at most %g", key, PLAN_LARGEST_NUMBER);
    return 0;
}

int json_value_amount(const json_t *value, const char *key, double *number, struct xp_error *err)
{
    if (!value)
        return 0;
    *number = json_is_number(value) ? json_number_value(value) : NAN;
    return json_value_check_amount(*number, key, err);
}

int json_value_rate(const json_t *value, const char *key, double *number, struct xp_error *err)
{
    if (json_value_amount(value, key, number, err) < 0)
        return -1;
    return *number < 1 / PLAN_LARGEST_NUMBER ? xp_fail(err, "%s must be above 0", key) : 0;
}
