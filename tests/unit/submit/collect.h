/* collect.h - submits a file in a scratch directory, and keeps all that comes of it. */
#ifndef XP_TESTS_COLLECT_H
#define XP_TESTS_COLLECT_H

#include "submit/submit.h"

struct collection {
    char *directory;
    struct submit_options options; /* for a test to add to */
    struct config *config;
    GPtrArray *jobs; /* with their ids, each chained to its cluster */
    struct classad *cluster;
    int clusters; /* reserved */
    int process;
    GString *warnings; /* a line for each */
    struct xp_error error;
};

struct collection *collection_new(void);
void collection_free(struct collection *collection);

/* Submits job.sub, and returns as submit_file() does. */
int collection_submit(struct collection *collection);

#endif
