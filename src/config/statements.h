/* statements.h - the language that settings and submit files share: assignments, `if`, `include`,
 * `error :` and `warning :`. */
#ifndef XP_CONFIG_STATEMENTS_H
#define XP_CONFIG_STATEMENTS_H

#include "config/macros.h"

enum { STATEMENTS_MAX_DEPTH = 32 }; /* of includes, and of conditionals in one file */
enum { STATEMENTS_MAX_INCLUDES = 100000, STATEMENTS_MAX_INCLUDED_BYTES = 256 << 20 };

/* `+Attr = value` defines the macro with this before Attr. */
#define ATTRIBUTE_MACRO_PREFIX "MY."

/* Any function may be NULL. */
struct statement_hooks {
    /* A word that starts a statement of the caller's own, such as "queue". `statement` is given
     * what follows it, and may read on from lines. Its errors start with their place. */
    const char *keyword;
    int (*statement)(void *context, const char *rest, struct lines *lines, struct xp_error *err);
    /* Told of each assignment; `outermost` if it is in no include and no conditional. */
    void (*assigned)(void *context, const struct macro *macro, struct span span, bool outermost);
    void (*warn)(void *context, const char *text);
    /* Told of a statement's mistake. If it returns true, reading goes on with the next. */
    bool (*forgive)(void *context, const struct xp_error *err);
    void *context;
    bool only_reads_files; /* see statements_open() */
};

/* Opens a file that a statement names, or runs its command. If it only reads files, it refuses a
 * command, and a pipe or device, whose lines another reader would miss. */
struct lines *statements_open(const struct macros *macros, const char *source, bool is_command,
                              bool only_reads_files, struct xp_error *err);

/* Carries out all statements, in order. An error starts with its place. */
int statements_read(struct macros *macros, struct lines *lines, const struct statement_hooks *hooks,
                    struct xp_error *err);

/* Splits "NAME = VALUE", as given in an option. The caller frees both with g_free(). */
int statements_split_assignment(const char *text, char **name, char **value, struct xp_error *err);

#endif
