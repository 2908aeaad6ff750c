/* script.h - runs a program of the owner's and reads its lines, without ever waiting for it.
 * Each line of its stderr is logged under its name. */
#ifndef XP_STARTD_SCRIPT_H
#define XP_STARTD_SCRIPT_H

#include "base/error.h"
#include "wire/loop.h"

struct script;

struct script_command {
    char **arguments;      /* the first is the program */
    char **environment;    /* NULL for the startd's */
    const char *directory; /* NULL for the startd's */
    bool shuns_root;       /* a startd that is root runs it as nobody */
};

/* These run outside the loop's turns. */
struct script_handler {
    /* Returns false to have it killed. */
    bool (*line)(char *line, void *context);
    /* With a wait status. What it left running has been killed, and the script is freed next. */
    void (*ended)(int status, void *context);
};

struct script *script_start(struct loop *loop, const struct script_command *command,
                            const struct script_handler *handler, void *context,
                            struct xp_error *err);
/* Kills it, and calls no handler again. Accepts NULL. Not from a handler. */
void script_abandon(struct script *script);

#endif
