/* survey.h - all that a forecast is made from, and the asking for it. No question makes a daemon
 * walk its whole history. */
#ifndef XP_FORECAST_SURVEY_H
#define XP_FORECAST_SURVEY_H

#include "forecast/history.h"
#include "forecast/previews.h"

struct survey {
    struct previews previews;
    struct history history;
    /* As client_list_slots() gives them. Of dynamic slots, only the user's are needed. */
    GPtrArray *slots;
    GHashTable *unplanned_slots; /* the names of the user's whose jobs are in no plan */
};

/* Reads the previews. The rest is empty until the pool is asked. */
void survey_init(struct survey *survey, const struct forecast_request *request);
void survey_clear(struct survey *survey);
int survey_ask(struct survey *survey, const struct forecast_request *request, struct client *client,
               struct xp_error *err);
/* The part of that which is in survey_history.c */
int survey_ask_history(struct survey *survey, const struct forecast_request *request,
                       struct client *client, struct xp_error *err);

/* No I/O. */
struct forecast *forecast_of_survey(const struct forecast_request *request,
                                    const struct survey *survey);

#endif
