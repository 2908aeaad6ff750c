/* json_values.h - the names and numbers of a graph's JSON, checked. `key` is for the error. */
#ifndef XP_PLAN_JSON_VALUES_H
#define XP_PLAN_JSON_VALUES_H

#include <jansson.h>

#include "base/error.h"

/* Keeps each sum and quotient of a plan finite. */
#define PLAN_LARGEST_NUMBER 1e30

/* Borrows from the value, which may be NULL, and fails then too. */
const char *json_value_name(const json_t *value, const char *key, struct xp_error *err);
/* Without a value, the number stays as it is. An amount is not negative; a rate is above 0. */
int json_value_amount(const json_t *value, const char *key, double *number, struct xp_error *err);
int json_value_rate(const json_t *value, const char *key, double *number, struct xp_error *err);
/* NAN stands for a value that is no number. */
int json_value_check_amount(double number, const char *key, struct xp_error *err);

#endif
