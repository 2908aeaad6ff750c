/* names.h - tables of names, which ignore case, and the words for one that is missing or taken. */
#ifndef XP_FLOW_LANGUAGE_NAMES_H
#define XP_FLOW_LANGUAGE_NAMES_H

#include "flow/language/file.h"

/* It borrows its keys and values. */
GHashTable *fl_names_new(void);
/* The key that the word may be a misspelling of, or NULL. */
const char *fl_names_nearest(GHashTable *names, const char *word);

/* These return -1. `what` is as "variable", and `guess` may be NULL. */
int fl_refuse_unknown(const char *what, struct fl_name name, const char *guess,
                      struct xp_error *err);
int fl_refuse_repeated(struct fl_name name, struct flow_place first, struct xp_error *err);

#endif
