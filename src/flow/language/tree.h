/* tree.h - the nodes of program.h with what only reading needs, and how the grammar makes them.
 *
 * Each node that program.h shows is the first member of one of these. An int here is the index of a
 * token. */
#ifndef XP_FLOW_LANGUAGE_TREE_H
#define XP_FLOW_LANGUAGE_TREE_H

#include "flow/language/file.h"

struct fl_expr {
    struct flow_expr expr;
    const struct fl_file *file;
    struct fl_span span;
    /* Its value, if the checks have found it constant. Only numbers and lists' sizes are kept. */
    bool is_constant;
    double amount;
};

struct fl_variable {
    struct flow_variable variable;
    struct flow_place place;
};

struct fl_argument {
    struct fl_name name; /* has no text if it is given in order */
    struct flow_expr *value;
};

struct fl_call {
    struct flow_call call;
    struct fl_name callee;
    GArray *given;
};

enum fl_declaration { FL_UNDECLARED, FL_VAR, FL_SHARED };

struct fl_statement {
    struct flow_statement statement;
    struct fl_name name; /* what it sets, a for's item, or a catch's exception */
    enum fl_declaration declares;
};

struct fl_activity {
    struct flow_activity activity;
    struct flow_place kind_place;
};

struct fl_catalogue {
    struct fl_name name;
    GArray *descriptions;
    GPtrArray *conditions; /* one for each, which is NULL for `otherwise` */
};

/* What is set or returned: one of the two, or neither. */
struct fl_value {
    struct flow_expr *expr;
    struct flow_call *call;
};

struct fl_items {
    struct flow_expr *first;
    struct flow_expr *last;
    struct flow_expr *stride;
};

struct fl_manner {
    struct flow_expr *width;
    bool has_join;
    enum flow_join join;
    struct flow_expr *join_condition;
};

#define FL_WHOLE(type, node) ((struct type *)(node))

/* Expressions and calls */

/* It has only its place until it is compiled. */
struct flow_expr *fl_expr_new(const struct fl_file *file, struct fl_span span);
/* That of the keyword before an option's value. */
struct flow_place fl_option_place(const struct flow_expr *value);
int fl_set_option(struct flow_expr **options, int keyword, struct flow_expr *value,
                  struct xp_error *err);
struct flow_call *fl_call_new(const struct fl_file *file, int name, GArray *arguments);

/* Statements */

/* A block with no place or heading yet. */
struct flow_statement *fl_block_new(const struct fl_file *file);
/* Gives a statement the place and the heading of these tokens. Returns it. */
struct flow_statement *fl_head(const struct fl_file *file, struct flow_statement *statement,
                               struct fl_span heading);
struct flow_statement *fl_statement_new(const struct fl_file *file, enum flow_kind kind,
                                        struct fl_span heading, struct fl_value value);

/* Each of these returns the statement that it changes. */
struct flow_statement *fl_adopt(const struct fl_file *file, struct flow_statement *parent,
                                struct flow_statement *child);
struct flow_statement *fl_with_name(const struct fl_file *file, struct flow_statement *statement,
                                    int name, enum fl_declaration declares);
/* `condition` may be NULL. */
struct flow_statement *fl_with_case(const struct fl_file *file, struct flow_statement *block,
                                    struct flow_expr *condition);
struct flow_statement *fl_in_parallel(struct flow_statement *statement, struct fl_manner manner);

struct flow_statement *fl_for_new(const struct fl_file *file, struct fl_span heading, int item,
                                  struct fl_items items, struct flow_statement *body);

/* Declarations. Each is added to the file's. */

struct flow_parameter fl_parameter(const struct fl_file *file, int name, bool is_shared,
                                   struct flow_expr *fallback);
struct flow_activity *fl_activity_new(struct fl_file *file, int name, GArray *parameters);
struct fl_catalogue *fl_catalogue_new(struct fl_file *file, int name);
void fl_process_new(struct fl_file *file, int name, GArray *parameters,
                    struct flow_statement *body);
int fl_import(struct fl_file *file, int path, struct xp_error *err);
int fl_description_from(const struct fl_file *file, int path, struct flow_description *description,
                        struct xp_error *err);

#endif
