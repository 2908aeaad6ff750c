/* surroundings.h - the variables that tell a job's process where it runs, and with what. */
#ifndef XP_MATCH_SURROUNDINGS_H
#define XP_MATCH_SURROUNDINGS_H

#include "classad/classad.h"

struct surroundings {
    const char *pool_dir;
    const char *scratch;
    const char *directory;
    const struct classad *slot;
};

/* As g_environ_setenv(). What describes this run replaces what the job has; the rest only fills
 * gaps. */
char **surroundings_add(char **environment, const struct surroundings *run);

#endif
