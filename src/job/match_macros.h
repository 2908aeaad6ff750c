/* match_macros.h - $$(Name), $$(Name:default) and $$([expression]), which a job's strings take
 * from the machine that it runs on. */
#ifndef XP_JOB_MATCH_MACROS_H
#define XP_JOB_MATCH_MACROS_H

#include "classad/classad.h"

#define MATCH_MACRO_START "$$("
/* The folder that a job was submitted from, if its name has what looks like one. */
#define MATCH_MACRO_EXEMPT "SubmitDirectory"

/* Replaces them in each of the job's own strings, but for names, reasons and the like. What
 * replaces one is not searched again. */
int match_macros_fill(struct classad *job, const struct classad *machine, struct xp_error *err);
/* What is filled in to exactly text, and the way back. Free each with g_free(). */
char *match_macros_quote(const char *text);
char *match_macros_unquote(const char *text);
/* Quotes the job's MATCH_MACRO_EXEMPT wherever it stands in text. */
void match_macros_quote_exempt(GString *text, const struct classad *job);
/* A pattern for glob() that fits all that text could be filled in to. Free it with g_free(). */
char *match_macros_pattern(const char *text);

#endif
