/* scope.h - what each name means at one point of a workflow, a process or an activity's options.
 * No name hides another, so one table holds them all. */
#ifndef XP_FLOW_LANGUAGE_SCOPE_H
#define XP_FLOW_LANGUAGE_SCOPE_H

#include "flow/language/declarations.h"

struct fl_binding {
    struct fl_name name;
    const struct flow_variable *variable;
    const char *alias;    /* its name in compiled expressions */
    const char *fixed_as; /* what it is, as "a param", if it cannot be assigned to; else NULL */
};

struct fl_scope {
    struct flow_arena *arena;
    const struct fl_declarations *declarations;
    GHashTable *bindings;
    GPtrArray *stack; /* the same, oldest first */

    /* To tell why a name is missing. */
    GHashTable *ended;
    const struct fl_scope *top; /* that of the file's own statements, if this is another */
    const char *owner;          /* then "a process" or "an activity" */
};

void fl_scope_init(struct fl_scope *scope, struct flow_arena *arena,
                   const struct fl_declarations *declarations);
void fl_scope_clear(struct fl_scope *scope);

int fl_scope_declare(struct fl_scope *scope, struct fl_name name,
                     const struct flow_variable *variable, const char *fixed_as,
                     struct xp_error *err);
/* Ends all but the oldest `count` bindings. */
void fl_scope_unwind(struct fl_scope *scope, guint count);

/* NULL if there is none. */
const struct fl_binding *fl_scope_find(const struct fl_scope *scope, const char *name);
/* For a name that was not found. Returns -1. */
int fl_scope_refuse(const struct fl_scope *scope, struct fl_name name, struct xp_error *err);

#endif
