/* outputs.h - finds a job's outputs in its sandbox. */
#ifndef XP_TRANSFER_OUTPUTS_H
#define XP_TRANSFER_OUTPUTS_H

#include <sys/stat.h>

#include "transfer/plan.h"

struct output {
    int item; /* as plan_place() takes these two */
    const char *inside;
    const char *path;
    const struct stat *status;
};

typedef int outputs_visit_fn(void *context, const struct output *output, struct mishap *mishap);

/* Visits each file and folder, but not stdout and stderr. *missing becomes the item of a listed one
 * that is not there, or -1. */
int outputs_find(const struct plan *plan, const char *scratch, outputs_visit_fn *visit,
                 void *context, int *missing, struct mishap *mishap);
/* Whether that listed one is not there. A pattern need match nothing. */
bool outputs_lack(const char *scratch, const char *listed);

#endif
