/* survey.h - enough of the pool's machines to judge some jobs by.
 *
 * It starts with a few, which in a small pool are all, and has the matchmaker look for others only
 * when those do not do. So its cost does not grow with the pool. */
#ifndef XP_TOOLS_SURVEY_H
#define XP_TOOLS_SURVEY_H

#include "client/client.h"
#include "match/explain.h"

struct survey {
    struct explain_pool *pool; /* each of the calls below may replace it */
    bool is_whole;

    struct client *client;
    GPtrArray *slots;
    struct config *config; /* loaded for the first job of the submit host */
    bool was_widened;
};

/* False if the pool does not answer; it then has no machines. Clear it in either case. */
bool survey_begin(struct survey *survey, struct client *client);
void survey_clear(struct survey *survey);

/* Adds a machine that gives the job this verdict or else the best that any does. False if no
 * machine would take the job now, and there are too many to fetch them all and tell why. */
bool survey_seek_for(struct survey *survey, const struct classad *job, enum explain_verdict enough);
/* Adds a machine for each attribute that the job reads and that only others have. */
void survey_seek_names(struct survey *survey, const struct classad *job);
/* How many jobs it can judge without a wait that anyone notices. */
guint survey_budget(const struct survey *survey);

#endif
