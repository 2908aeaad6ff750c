/* function.h - built-in functions. Each family is a file, fn_*.c, that ends with its table. */
#ifndef XP_CLASSAD_FUNCTION_H
#define XP_CLASSAD_FUNCTION_H

#include "classad/eval.h"

struct ca_call {
    struct ca_evaluation *evaluation;
    const struct ca_scope *scope;
    const struct classad_expr *expr;
    int variant; /* from the function's row */
    size_t count;
    struct ca_value *args; /* NULL if the function is lazy */
};

/* What an argument that is undefined or error makes of a call, before the function sees it. */
enum ca_rule {
    CA_TYPED,           /* it is just a value of another type */
    CA_UNDEFINED_FIRST, /* any undefined gives undefined; failing that, any error gives error */
    CA_ERROR_FIRST,     /* any error gives error; failing that, any undefined gives undefined */
    CA_LAZY,            /* the function evaluates what it needs */
};

enum {
    CA_CHANGING = 1,       /* reads the clock, or is random */
    CA_NOW_BY_DEFAULT = 2, /* reads the clock if it has no argument */
    CA_READS_ANYTHING = 4,
    CA_DISPLACES = 8, /* evaluates its first argument in other ads */
};

struct ca_function {
    const char *name;
    /* A letter for each: s string, i integer, l list, t time, and . anything. A wrong type gives
     * error, and so does a wrong number. Those after '|' may be left out; '*' takes any more. */
    const char *parameters;
    struct ca_value (*run)(const struct ca_call *call);
    enum ca_rule rule;
    int variant; /* tells apart the rows that share one `run` */
    unsigned traits;
};

/* Each ends with a zeroed row. */
extern const struct ca_function ca_expr_functions[];
extern const struct ca_function ca_job_functions[];
extern const struct ca_function ca_list_functions[];
extern const struct ca_function ca_math_functions[];
extern const struct ca_function ca_regexp_functions[];
extern const struct ca_function ca_string_functions[];
extern const struct ca_function ca_string_list_functions[];
extern const struct ca_function ca_time_functions[];
extern const struct ca_function ca_type_functions[];

/* What a call in a tree was resolved to. */
struct ca_binding {
    const struct ca_function *function;
    struct ca_pattern *pattern; /* a literal first argument, compiled when first used */
};

/* Completes a call that has its arguments, or turns it into a literal where that is how one is
 * written, as absTime("2021-03-04") is. If such a literal is malformed, returns NULL and sets
 * *cause. */
struct classad_expr *ca_call_compile(const struct ca_name *name, struct classad_expr *arguments,
                                     const char **cause);
/* Accepts NULL. */
void ca_binding_free(struct ca_binding *binding);
struct ca_value ca_call_eval(struct ca_evaluation *evaluation, const struct classad_expr *expr,
                             const struct ca_scope *scope);

/* For a lazy function. */
static inline struct ca_value ca_call_argument(const struct ca_call *call, size_t index)
{
    return ca_eval(call->evaluation, ca_operand(call->expr, index), call->scope);
}

/* An argument that is a string; empty if it is left out or of another type. */
static inline const char *ca_call_text(const struct ca_call *call, size_t index)
{
    bool given = index < call->count && call->args[index].type == CLASSAD_STRING;

    return given ? call->args[index].string : "";
}

/* The first argument as a regular expression; NULL if it is malformed. */
const struct ca_pattern *ca_call_pattern(const struct ca_call *call, const char *options);
/* Evaluates a tree that the function made, of about `size` bytes, and takes over its reference. */
struct ca_value ca_call_adopt(const struct ca_call *call, struct classad_expr *expr, size_t size);

/* What int(), real() and string() give. */
struct ca_value ca_to_int(struct ca_value value);
struct ca_value ca_to_real(struct ca_value value);
struct ca_value ca_to_string(struct ca_evaluation *evaluation, struct ca_value value);

#endif
