/* site_clauses.h - a family of an administrator's expressions, as HTCondor names them: STEM, and
 * STEM_x for each x in STEM_NAMES, with STEM_x_REASON and its kin beside each. */
#ifndef XP_SCHEDD_SITE_CLAUSES_H
#define XP_SCHEDD_SITE_CLAUSES_H

#include "classad/classad.h"
#include "config/config.h"

struct site_clause {
    char *setting;
    char *text;
    struct classad_expr *condition;
    struct classad_expr *reason; /* these two may be NULL */
    struct classad_expr *subcode;
    bool is_warning;
};

/* An array of struct site_clause, which it clears. Without STEM_NAMES, all that are defined count.
 */
GArray *site_clauses_read(const struct config *config, const char *stem);
/* The same for one that xpool words itself. Both must be expressions. */
GArray *site_clauses_of_one(const char *setting, const char *condition, const char *reason);
void site_clause_print(GString *out, const struct site_clause *clause);
/* NULL if it gives none. Free it with g_free(). */
char *site_clause_reason(const struct site_clause *clause, const struct classad *my,
                         const struct classad *target);
int site_clause_subcode(const struct site_clause *clause, const struct classad *job);

#endif
