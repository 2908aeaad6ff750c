/* pattern.h - regular expressions, whose work counts as steps of the evaluation in hand. */
#ifndef XP_CLASSAD_PATTERN_H
#define XP_CLASSAD_PATTERN_H

#include "classad/evaluation.h"

enum { CA_PATTERN_GROUPS = 10 }; /* the whole match and \1 to \9 */

struct ca_pattern;

struct ca_match {
    size_t from;        /* set by the caller: where to start looking */
    bool not_empty;     /* set by the caller: an empty match at `from` does not count */
    size_t group_count; /* up to the last that took part */
    struct {
        size_t start;
        size_t end;
    } groups[CA_PATTERN_GROUPS];
};

/* Of the letters in options, i, m, s and x count. NULL if text is malformed. */
struct ca_pattern *ca_pattern_new(struct ca_evaluation *evaluation, const char *text,
                                  const char *options);
/* Accepts NULL. */
void ca_pattern_free(void *pattern);
bool ca_pattern_has_options(const struct ca_pattern *pattern, const char *options);

/* Whether it occurs in a string, which need not end in a NUL. `match` may be NULL. */
bool ca_pattern_find(struct ca_evaluation *evaluation, const struct ca_pattern *pattern,
                     struct ca_value subject, struct ca_match *match);

#endif
