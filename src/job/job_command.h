/* job_command.h - the arguments and environment that a job ad asks for.
 *
 * Arguments and Environment are words: blanks separate them, single quotes group, and '' within
 * quotes is one quote. The older Args is split at blanks and Env at semicolons, with no quoting. */
#ifndef XP_JOB_JOB_COMMAND_H
#define XP_JOB_JOB_COMMAND_H

#include "classad/classad.h"

/* From Arguments, else Args; without the program's name. Free with g_strfreev(). */
char **job_arguments(const struct classad *job, struct xp_error *err);
/* The same, after Cmd. */
char **job_command_line(const struct classad *job, struct xp_error *err);
/* From Environment, else Env, as "NAME=VALUE" with no name twice. Free with g_strfreev(). */
char **job_environment(const struct classad *job, struct xp_error *err);

/* The parts of the above, for those who write such ads. Free vectors with g_strfreev(). */

char **job_words_split(const char *text, struct xp_error *err);
/* Appends word to a list of words, quoted if it needs to be. */
void job_words_append(GString *words, const char *word);
/* The "NAME=VALUE" entries of text, in order, repeats included. */
char **job_variables_split(const char *text, bool old_syntax, struct xp_error *err);
/* Keeps the last entry for each name, in place. */
void job_variables_drop_repeats(char **variables);

#endif
