/* values.h - takes apart and puts together what classad_eval() returns.
 *
 * What returns an expression gives the caller a reference, unless it says that it is borrowed. */
#ifndef XP_CLASSAD_VALUES_H
#define XP_CLASSAD_VALUES_H

#include "classad/classad.h"

struct classad_expr *classad_value_undefined(void);
struct classad_expr *classad_value_int(int64_t number);
struct classad_expr *classad_value_string(const char *text);
/* An empty one */
struct classad_expr *classad_value_list(void);
/* Takes over the ad, which nobody may change from then on. */
struct classad_expr *classad_value_record(struct classad *ad);

/* False unless it is an integer, or a real that equals one. */
bool classad_value_as_int(const struct classad_expr *value, int64_t *number);
/* Borrowed; NULL unless it is a record. */
const struct classad *classad_value_as_record(const struct classad_expr *value);
/* How many lists and records lie within each other. */
int classad_value_depth(const struct classad_expr *value);

size_t classad_list_size(const struct classad_expr *list);
/* Borrowed */
const struct classad_expr *classad_list_at(const struct classad_expr *list, size_t index);
/* Takes over both. Nobody else may hold the list. */
struct classad_expr *classad_list_append(struct classad_expr *list, struct classad_expr *member);
/* Takes over `list`, and costs only what is added unless another reference to it is held. */
struct classad_expr *classad_list_extend(struct classad_expr *list,
                                         const struct classad_expr *more);
/* Appends the text of a list of its members from that one on. */
void classad_list_print_from(GString *out, const struct classad_expr *list, size_t first);

/* Applies '+', '-', '*' or '/'. Unlike in an expression, '+' also joins two strings. */
struct classad_expr *classad_values_combine(const struct classad_expr *left, char symbol,
                                            const struct classad_expr *right);
/* Whether left == right holds. */
bool classad_values_equal(const struct classad_expr *left, const struct classad_expr *right);

#endif
