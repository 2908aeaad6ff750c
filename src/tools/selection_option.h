/* selection_option.h - the words of a command line that choose jobs or machines.
 *
 * Each function exits if the word is wrong, so that no command acts on half of what was meant. */
#ifndef XP_TOOLS_SELECTION_OPTION_H
#define XP_TOOLS_SELECTION_OPTION_H

#include "job/job_selection.h"

/* Adds a cluster, a job or an owner. */
void selection_option_operand(struct job_selection *selection, const char *word);
/* Narrows *constraint, which may be NULL and is freed with g_free(), by what the user typed. */
void selection_option_constraint(char **constraint, const char *typed);

#endif
