/* classad.h - the ClassAd language: expressions, ads, evaluation and matching.
 *
 * Names ignore case. Expressions are immutable; they and ads are counted references. Nothing here
 * is thread-safe: a process uses ads from one thread. */
#ifndef XP_CLASSAD_CLASSAD_H
#define XP_CLASSAD_CLASSAD_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct classad;
struct classad_expr;

/* Text past these limits is refused; an evaluation that passes one gives error. */
enum {
    CLASSAD_MAX_TEXT = 1 << 30,        /* bytes parsed at once */
    CLASSAD_MAX_DEPTH = 1000,          /* of nesting; a || b || c is one level, however long */
    CLASSAD_MAX_EVAL_DEPTH = 3000,     /* of nesting, followed through attributes */
    CLASSAD_MAX_EVAL_STEPS = 2000000,  /* a step is an operand, or a few bytes of a string */
    CLASSAD_MAX_EVAL_BYTES = 16 << 20, /* of strings and lists built */
    CLASSAD_MAX_EVAL_NAMES = 16 << 20, /* bytes of names that eval() makes up, in a whole process */
};

enum classad_syntax {
    CLASSAD_NEW,  /* [ a = 1; b = "x" ], on one line; parse(print(x)) is x, so it is what is stored
                   */
    CLASSAD_OLD,  /* a line for each attribute; a backslash in a string stands for itself */
    CLASSAD_JSON, /* expressions that are not literals are "/Expr(TEXT)/" */
};

/* Expressions */

/* Parses and compiles all of text. The error gives the cause and the place. */
struct classad_expr *classad_expr_parse(const char *text, enum classad_syntax syntax,
                                        struct xp_error *err);
struct classad_expr *classad_expr_ref(const struct classad_expr *expr);
/* Accepts NULL. */
void classad_expr_unref(struct classad_expr *expr);
void classad_expr_print(GString *out, const struct classad_expr *expr, enum classad_syntax syntax);
/* Any text as a string of the new syntax: in double quotes, on one line, in valid UTF-8. */
void classad_string_print(GString *out, const char *text);
/* A name to start a line of the old syntax with: in single quotes, unless it is one plain word. */
void classad_old_name_print(GString *out, const char *name);
/* Whether it is a bare number, string or the like, and so reads nothing. */
bool classad_expr_is_literal(const struct classad_expr *expr);
/* Whether both are the same tree, whatever their spacing and the case of their names. */
bool classad_expr_equal(const struct classad_expr *a, const struct classad_expr *b);

/* Ads */

struct classad *classad_new(void);
struct classad *classad_ref(const struct classad *ad);
/* Accepts NULL. */
void classad_unref(struct classad *ad);
/* Shares the expressions and the parent. */
struct classad *classad_copy(const struct classad *ad);
/* What ad lacks is then looked up in parent, of which it takes a reference. NULL unchains. */
void classad_chain(struct classad *ad, const struct classad *parent);
const struct classad *classad_parent(const struct classad *ad);
/* An unchained copy with the attributes of the whole chain. */
struct classad *classad_flatten(const struct classad *ad);

/* Borrowed; NULL if neither ad nor a parent has it. */
const struct classad_expr *classad_lookup(const struct classad *ad, const char *name);
/* Takes a reference of its own to expr. */
void classad_set(struct classad *ad, const char *name, const struct classad_expr *expr);
void classad_set_int(struct classad *ad, const char *name, int64_t value);
void classad_set_real(struct classad *ad, const char *name, double value);
void classad_set_bool(struct classad *ad, const char *name, bool value);
void classad_set_string(struct classad *ad, const char *name, const char *value);
int classad_set_text(struct classad *ad, const char *name, const char *text,
                     enum classad_syntax syntax, struct xp_error *err);
/* Removes ad's own attribute, not a parent's. */
void classad_remove(struct classad *ad, const char *name);
/* Sets each of from's own attributes in ad. */
void classad_update(struct classad *ad, const struct classad *from);

/* An ad's own attributes, in the order in which they were first set. Names are interned, and
 * live as long as the process. */
size_t classad_count(const struct classad *ad);
const char *classad_name_at(const struct classad *ad, size_t index);
const struct classad_expr *classad_expr_at(const struct classad *ad, size_t index);

/* Parses one ad. An error starts with the line, as in "7: unclosed string". */
struct classad *classad_parse(const char *text, enum classad_syntax syntax, struct xp_error *err);
/* Parses any number of ads in any one syntax, told from the content. Errors start with
 * "ORIGIN:LINE: ". The array frees its ads. */
GPtrArray *classad_parse_all(const char *text, const char *origin, struct xp_error *err);
/* Appends ad's own attributes; flatten it first to print a chain. */
void classad_print(GString *out, const struct classad *ad, enum classad_syntax syntax);
/* The same in CLASSAD_NEW, as a string that the caller frees with g_free(). */
char *classad_to_text(const struct classad *ad);

/* Evaluation. `my` and `target` may be NULL. */

enum classad_type {
    CLASSAD_UNDEFINED,
    CLASSAD_ERROR,
    CLASSAD_BOOL,
    CLASSAD_INT,
    CLASSAD_REAL,
    CLASSAD_STRING,
    CLASSAD_ABSTIME,
    CLASSAD_RELTIME,
    CLASSAD_LIST,
    CLASSAD_AD,
};

/* The value of expr as a literal of its own, with the members of lists and ads evaluated too.
 * Never NULL; the caller unrefs it. */
struct classad_expr *classad_eval(const struct classad_expr *expr, const struct classad *my,
                                  const struct classad *target);
/* The type of what classad_eval() returned. */
enum classad_type classad_literal_type(const struct classad_expr *literal);
/* Appends what classad_eval() returned for people: a string bare, all else as it is written. */
void classad_literal_print(GString *out, const struct classad_expr *literal);
/* The same as JSON that names each type, as in {"list":[{"int":1},{"undefined":true}]}. */
void classad_literal_print_typed(GString *out, const struct classad_expr *literal);
/* Whether expr is true or a number other than zero. */
bool classad_expr_holds(const struct classad_expr *expr, const struct classad *my,
                        const struct classad *target);
/* As classad_eval_real(), for an expression. */
bool classad_expr_real(const struct classad_expr *expr, const struct classad *my,
                       const struct classad *target, double *value);

/* Each evaluates an attribute of `my`, and returns false, leaving *value alone, if it is missing
 * or of another type. Numbers and booleans stand for each other; a real is truncated. */
bool classad_eval_int(const struct classad *my, const char *name, const struct classad *target,
                      int64_t *value);
bool classad_eval_real(const struct classad *my, const char *name, const struct classad *target,
                       double *value);
bool classad_eval_bool(const struct classad *my, const char *name, const struct classad *target,
                       bool *value);
/* NULL if it is not a string. The caller frees it with g_free(). */
char *classad_eval_string(const struct classad *my, const char *name, const struct classad *target);
/* classad_eval_int() with no target, and a value to use if there is none. */
int64_t classad_int_or(const struct classad *my, const char *name, int64_t fallback);

/* Matching */

/* Whether the Requirements of `my` hold against target. */
bool classad_accepts(const struct classad *my, const struct classad *target);
/* Whether each accepts the other. */
bool classad_match(const struct classad *a, const struct classad *b);
/* The Rank of `my` against target; 0 if it is not a number. */
double classad_rank(const struct classad *my, const struct classad *target);

/* What expressions read */

/* Both sets hold interned lower-case names, which live as long as the process. */
struct classad_reads {
    GHashTable *my;     /* looked for in `my`, found or not; a bare name that it lacks is in both */
    GHashTable *target; /* looked for in the other ad */
    bool changing;      /* the clock or random(): the same ads may give another result later */
    bool unknown;       /* eval() and the like: any attribute of either ad may be read */
};

void classad_reads_init(struct classad_reads *reads);
void classad_reads_clear(struct classad_reads *reads);
/* Adds all that expr may read when evaluated in `my`, following my's attributes. */
void classad_reads_add(struct classad_reads *reads, const struct classad_expr *expr,
                       const struct classad *my);
/* The same for the expression MY.name. */
void classad_reads_add_attribute(struct classad_reads *reads, const char *name,
                                 const struct classad *my);
/* The same for every attribute of `my` and its parents. */
void classad_reads_add_all(struct classad_reads *reads, const struct classad *my);
/* The interned lower-case form of name, as the sets hold it. */
const char *classad_fold_name(const char *name);

#endif
