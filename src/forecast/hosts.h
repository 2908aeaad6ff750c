/* hosts.h - a pool's slots, gathered by host. No I/O. */
#ifndef XP_FORECAST_HOSTS_H
#define XP_FORECAST_HOSTS_H

#include "forecast/survey.h"
#include "match/share.h"

struct host {
    char *name; /* its Machine */
    char *pool_host;
    const struct classad *ad; /* borrowed from the survey */
    struct share total;
    struct share room; /* that planned jobs may have */
    bool runs_planned_jobs;
    double speed; /* from speeds_new() */
};

/* A struct host for each, in the order of the slots. The array frees them. */
GPtrArray *hosts_of_survey(const struct survey *survey, bool counts_load);
/* Whatever the case. NULL if there is none. */
const struct host *hosts_find(const GPtrArray *hosts, const char *name);

#endif
