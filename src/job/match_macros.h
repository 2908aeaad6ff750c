/* match_macros.h - $$(Name), $$(Name:default) and $$([expression]), which a job's strings take
 * from the machine that it runs on. */
#ifndef XP_JOB_MATCH_MACROS_H
#define XP_JOB_MATCH_MACROS_H

#include "classad/classad.h"

#define MATCH_MACRO_START "$$("

/* Replaces them in each of the job's own strings. What replaces one is not searched again. */
int match_macros_fill(struct classad *job, const struct classad *machine, struct xp_error *err);
/* A pattern for glob() that fits all that text could be filled in to. Free it with g_free(). */
char *match_macros_pattern(const char *text);

#endif
