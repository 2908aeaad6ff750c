/* program.h - the files of a flow, parsed and checked: a tree of statements, in which each name is
 * bound to what it means. No I/O.
 *
 * A running flow is stored by its variables' names and by each statement's position among its
 * parent's children, so the tree that a text gives must stay the same in later releases. */
#ifndef XP_FLOW_PROGRAM_H
#define XP_FLOW_PROGRAM_H

#include "classad/classad.h"

enum {
    FLOW_MOST_TEXT = 256 << 10, /* in all of its files; the schedd reads them in one go */
    FLOW_MOST_FILES = 100,
    FLOW_MOST_NESTING = 100, /* of bodies; each takes up to two levels of the tree */
    FLOW_MOST_PARAMETERS = 100,
    FLOW_MOST_ENTRIES = 16, /* of a catalogue */
    FLOW_LONGEST_NAME = 200,
};

#define FLOW_DEFAULT_ESTIMATE_S 1.0

/* Both count from 1, and a column is a character. */
struct flow_place {
    const char *file;
    int line;
    int column;
};

/* Fills err with "FILE:LINE:COLUMN: " and the cause, and returns -1. */
int flow_place_fail(struct flow_place place, struct xp_error *err, const char *format, ...)
    XP_PRINTF(3, 4);

struct flow_variable {
    const char *name;
    const struct flow_statement *home; /* a block or a try; NULL for an activity's parameter */
    int slot;                          /* its position among the home's variables */
    bool is_shared;
};

/* One place where an expression names a variable. */
struct flow_use {
    const struct flow_variable *variable;
    const char *name; /* by which the expression looks for it, as "$count" */
    size_t offset;    /* in the expression's text */
    size_t length;
};

struct flow_expr {
    struct flow_place place;
    const char *text; /* as it was written, but on one line and without comments */
    struct classad_expr *expr;
    GArray *uses; /* in the order of their offsets */
};

/* Declarations */

struct flow_parameter {
    struct flow_variable *variable;
    struct flow_expr *fallback; /* it has no uses; may be NULL, but not in a `param` */
};

enum flow_option {
    FLOW_RETRY,
    FLOW_REPLICAS,
    FLOW_PRIORITY,
    FLOW_ESTIMATE,
    FLOW_REQUIRES,
    FLOW_OPTIONS
};

enum flow_form { FLOW_IN_PLACE, FLOW_SUBMIT_FILE, FLOW_DAG_FILE };

struct flow_description {
    enum flow_form form;
    const char *source;      /* a submit file's lines, or a path from the flow's directory */
    struct flow_place place; /* lines in place begin on the next line */
    /* In a catalogue, the text of what a machine must meet, or NULL for `otherwise`. */
    const char *condition;
};

struct flow_activity {
    const char *name;
    struct flow_place place;
    GArray *parameters;
    struct flow_expr *options[FLOW_OPTIONS]; /* each may be NULL */
    const char *kind;                        /* its catalogue's name, or NULL */
    GArray *descriptions; /* its own one, or its catalogue's; those are no DAGs */
};

struct flow_process {
    const char *name;
    struct flow_place place;
    GArray *parameters; /* they are the first variables of its body */
    struct flow_statement *body;
};

/* Statements */

struct flow_call {
    const struct flow_activity *activity; /* one of these two is NULL */
    const struct flow_process *process;
    /* A flow_expr for each parameter, which may be its fallback. That for a shared one is a lone
     * shared variable. */
    GPtrArray *arguments;
    struct flow_expr *options[FLOW_OPTIONS];
};

enum flow_kind {
    FLOW_BLOCK,  /* a body, too; its children are any statements */
    FLOW_SWITCH, /* an `if`, too; a block for each case, and a last one without cases by default */
    FLOW_FOR,    /* one block, whose first variable is the item */
    FLOW_WHILE,  /* one block */
    FLOW_TRY,    /* a block, one for each catch, and one for finally; one variable, the exception */
    FLOW_SET,    /* a declaration, too */
    FLOW_RUN,    /* a call whose result is not used */
    FLOW_RETURN,
    FLOW_THROW,
    FLOW_PRINT,
    FLOW_BREAK,
    FLOW_CONTINUE,
    FLOW_KINDS,
};

enum flow_join { FLOW_JOIN_ALL, FLOW_JOIN_ANY, FLOW_JOIN_WHEN };

/* A pointer that its kind has no use for, or that its text leaves out, is NULL; no array is. */
struct flow_statement {
    enum flow_kind kind;
    struct flow_place place;
    /* Its text up to its body, on one line and cut short, as "parfor x in xs width 4", "case 1",
     * "catch e" or "r = run fit(x)". NULL for a body that only its parent's text introduces. */
    const char *heading;
    GPtrArray *children;
    GPtrArray *variables;
    GPtrArray *cases; /* of a block in a switch; or the one condition of a catch */

    /* The subject of a switch, a for's list or first number, the condition of a while, or what is
     * set, returned, thrown or printed, unless that is a call's result. */
    struct flow_expr *value;
    struct flow_call *call;
    struct flow_expr *last; /* these two for a range */
    struct flow_expr *stride;

    bool is_parallel;
    struct flow_expr *width;
    enum flow_join join;
    struct flow_expr *join_condition;

    bool has_finally;

    const struct flow_variable *target;
    const char *member;
    char update; /* '+' for +=, and so on; 0 for = */

    /* The seconds of the longest path through it, as far as its text tells; 0 if it can start no
     * activity. Within a recursion, the inner call counts as one activity. */
    double work_s;
    double later_work_s; /* the same for what must follow it within its parent, a block or a try */
};

struct flow_source {
    const char *name; /* its path from the flow's directory, or from the root */
    const char *text;
};

/* It owns all that the structs above point to. */
struct flow_program {
    GArray *sources;            /* the first file, and then those that are imported */
    struct flow_statement *top; /* a block */
    GArray *parameters;         /* its `param`s, which are the first variables of that block */
    GPtrArray *activities;
    GPtrArray *processes;
    struct flow_arena *arena;
    size_t bytes; /* about how much memory all of it takes */
};

/* Gives the text of the file, for g_free(), or NULL. */
typedef char *flow_loader(const char *name, void *context, struct xp_error *err);

/* The first mistake reads "FILE:LINE:COLUMN: cause". It asks for each file once. */
struct flow_program *flow_program_read(const char *name, flow_loader *load, void *context,
                                       struct xp_error *err);
/* Accepts NULL. */
void flow_program_free(struct flow_program *program);

#endif
