/* slips.h - warns of what is legal in a submit file but seldom meant, where no one command shows
 * it. Each warning is given once. */
#ifndef XP_SUBMIT_SLIPS_H
#define XP_SUBMIT_SLIPS_H

#include "submit/queue_statement.h"
#include "submit/submit.h"

struct slips;

/* Borrows its arguments. */
struct slips *slips_new(struct macros *macros, const struct submit_sink *sink);
void slips_free(struct slips *slips);

/* Warns if a macro that is not defined is spelt like another. `within` is the macro whose value has
 * the reference, or NULL. */
void slips_note_undefined(struct slips *slips, const char *name, const struct macro *within,
                          struct place place);
/* The warning for one in an activity's description, where nothing else could define it. */
void slips_word_unknown(const struct slips *slips, const char *name, const struct macro *within,
                        struct place place, struct xp_error *warning);
/* Notes the macros that were defined at `origin`, the command line, before the file is read. */
void slips_note_given(struct slips *slips, const char *origin);
/* The file has defined this macro, perhaps in place of one of those. */
void slips_check_assignment(struct slips *slips, const struct macro *macro);
/* Whether the next job, given as its changes to cluster, writes to an earlier one's stream. */
void slips_check_job(struct slips *slips, const struct classad *cluster,
                     const struct classad *changes);
/* Warns of the variables that no job of the statement has used; they must still be defined. */
void slips_check_variables(struct slips *slips, const struct queue_statement *statement);
/* Says why a statement made no jobs. */
void slips_note_no_jobs(struct slips *slips, const struct queue_statement *statement);

#endif
