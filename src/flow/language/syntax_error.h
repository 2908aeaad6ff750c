/* syntax_error.h - the words for a token that the grammar cannot take. */
#ifndef XP_FLOW_LANGUAGE_SYNTAX_ERROR_H
#define XP_FLOW_LANGUAGE_SYNTAX_ERROR_H

#include "flow/language/grammar.h"

enum { FL_TOKEN_KINDS = T_FAULT + 1 };

/* It is the file's latest token. `expected` has the name of each kind that could have stood there,
 * and NULL for the others. Returns -1. */
int fl_explain_syntax_error(const struct fl_tokens *tokens, const char *const *expected,
                            struct xp_error *err);

#endif
