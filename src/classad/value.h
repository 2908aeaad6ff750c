/* value.h - the result of evaluating something. It fits two registers and owns nothing: what it
 * points to belongs to an expression or to the evaluation in hand. */
#ifndef XP_CLASSAD_VALUE_H
#define XP_CLASSAD_VALUE_H

#include <math.h>

#include "classad/classad.h"

struct ca_list;
struct ca_scope;

struct ca_value {
    enum classad_type type;
    union {
        uint32_t length; /* of a string */
        int32_t zone_s;  /* of an absolute time: seconds east of UTC */
    };
    union {
        int64_t integer;    /* also a boolean, as 0 or 1, and an absolute time, in seconds */
        double real;        /* also a relative time, in seconds */
        const char *string; /* ends at its first NUL */
        const struct ca_list *list;
        const struct ca_scope *ad;
    };
};

static inline struct ca_value ca_undefined(void)
{
    return (struct ca_value){ .type = CLASSAD_UNDEFINED };
}

static inline struct ca_value ca_error(void)
{
    return (struct ca_value){ .type = CLASSAD_ERROR };
}

static inline struct ca_value ca_bool(bool truth)
{
    return (struct ca_value){ .type = CLASSAD_BOOL, .integer = truth };
}

static inline struct ca_value ca_int(int64_t integer)
{
    return (struct ca_value){ .type = CLASSAD_INT, .integer = integer };
}

static inline struct ca_value ca_real(double real)
{
    return (struct ca_value){ .type = CLASSAD_REAL, .real = real };
}

static inline struct ca_value ca_string(const char *string, size_t length)
{
    return (struct ca_value){ .type = CLASSAD_STRING, .length = length, .string = string };
}

static inline struct ca_value ca_abstime(int64_t epoch_s, int32_t zone_s)
{
    return (struct ca_value){ .type = CLASSAD_ABSTIME, .zone_s = zone_s, .integer = epoch_s };
}

static inline struct ca_value ca_reltime(double seconds)
{
    return (struct ca_value){ .type = CLASSAD_RELTIME, .real = seconds };
}

static inline bool ca_is_undefined(struct ca_value value)
{
    return value.type == CLASSAD_UNDEFINED;
}

static inline bool ca_is_error(struct ca_value value)
{
    return value.type == CLASSAD_ERROR;
}

/* What comes of a value that is not of the type needed. */
static inline struct ca_value ca_unsuited(struct ca_value value)
{
    return ca_is_undefined(value) ? value : ca_error();
}

/* An integer or a boolean. */
static inline bool ca_is_integral(struct ca_value value)
{
    return value.type == CLASSAD_INT || value.type == CLASSAD_BOOL;
}

static inline bool ca_is_number(struct ca_value value)
{
    return ca_is_integral(value) || value.type == CLASSAD_REAL;
}

/* Drops the fraction. What does not fit gives the smallest integer, as in HTCondor on x86-64. */
static inline int64_t ca_truncate(double real)
{
    return real >= -0x1p63 && real < 0x1p63 ? (int64_t)real : INT64_MIN;
}

/* These two take a number. */
static inline double ca_as_real(struct ca_value number)
{
    return number.type == CLASSAD_REAL ? number.real : (double)number.integer;
}

static inline int64_t ca_as_int(struct ca_value number)
{
    return number.type == CLASSAD_REAL ? ca_truncate(number.real) : number.integer;
}

/* A value as a condition: a boolean, undefined or error. */
static inline struct ca_value ca_truth(struct ca_value value)
{
    if (ca_is_integral(value))
        return ca_bool(value.integer != 0);
    if (value.type == CLASSAD_REAL)
        return ca_bool(value.real != 0);
    return ca_unsuited(value);
}

/* What a Rank of this value counts for. */
static inline double ca_as_rank(struct ca_value value)
{
    return ca_is_number(value) && !isnan(ca_as_real(value)) ? ca_as_real(value) : 0;
}

static inline bool ca_holds(struct ca_value value)
{
    return ca_truth(value).integer;
}

#endif
