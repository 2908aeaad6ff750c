/* expansion.h - what the expander shares with its functions. Users include macros.h. */
#ifndef XP_CONFIG_EXPANSION_H
#define XP_CONFIG_EXPANSION_H

#include "config/macros.h"

struct expansion {
    struct macros *macros;
    struct macro *current; /* whose value is being expanded, or NULL */
    struct place place;    /* of the innermost text that has one; a failure leaves it there */
    int depth;
    struct xp_error *err;
};

/* Appends the value of the macro `name`. Returns 1, 0 if it is not defined, or -1. */
int expansion_append_macro(struct expansion *expansion, const char *name, GString *out);

struct macro_call {
    struct expansion *expansion;
    const char *name; /* as it was written */
    char **arguments; /* expanded, without blanks at their ends */
    size_t count;     /* within the function's bounds */
    GString *out;
};

struct macro_function {
    const char *name;
    size_t least_arguments;
    size_t most_arguments; /* the last takes any further commas */
    const char *form;      /* its arguments, for errors */
    int (*call)(const struct macro_call *call);
};

/* NULL if the `length` bytes at name are not a function's name. */
const struct macro_function *macro_function_find(const char *name, size_t length);
/* The value of the macro that an argument names, or else the argument itself. NULL on failure. The
 * caller frees it with g_free(). */
char *macro_call_operand(const struct macro_call *call, size_t index);

/* macro_path.c */
int macro_call_file(const struct macro_call *call);
int macro_call_basename(const struct macro_call *call);
int macro_call_dirname(const struct macro_call *call);

#endif
