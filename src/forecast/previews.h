/* previews.h - the jobs that a workflow's nodes would have if they started now. It reads their
 * submit files, and looks at the sizes of their inputs. */
#ifndef XP_FORECAST_PREVIEWS_H
#define XP_FORECAST_PREVIEWS_H

#include "classad/classad.h"
#include "forecast/forecast.h"
#include "forecast/job_files.h"

enum { PREVIEWS_MOST_NODES = 4000 };

struct preview {
    int node;            /* for which it was read */
    struct classad *job; /* the first, with what the schedd would add */
    int jobs;
    struct job_files files;
};

struct previews {
    /* The nodes that get a closer look than the rest, most urgent first. */
    struct node_numbers chosen;
    /* By node. NULL if its file cannot be read yet. One that is not chosen has that of a node with
     * the same file, if there is one. */
    const struct preview **of;
    struct classad *plain_job; /* asks for nothing special */
    char *user;                /* name@domain */
    GPtrArray *owned;
};

void previews_read(struct previews *previews, const struct forecast_request *request);
void previews_clear(struct previews *previews);
/* NULL unless it was read for that very node. */
const struct preview *previews_own(const struct previews *previews, int number);
/* Whether it is to be planned, and is no milestone. */
bool node_takes_time(const struct forecast_request *request, int number);

#endif
