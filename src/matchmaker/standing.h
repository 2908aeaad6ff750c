/* standing.h - how the pool is shared at the moment, for people. */
#ifndef XP_MATCHMAKER_STANDING_H
#define XP_MATCHMAKER_STANDING_H

#include "matchmaker/negotiator.h"

/* Each adds an ad for each account, group or concurrency limit, in the order of their names. */
void standing_of_users(struct negotiator *negotiator, GPtrArray *ads);
void standing_of_groups(struct negotiator *negotiator, GPtrArray *ads);
void standing_of_limits(struct negotiator *negotiator, GPtrArray *ads);

/* Adds a sentence for each way in which sharing bears on an idle job of that schedd. Returns a few
 * words for the first that keeps it off machines that have room, or NULL. Free all with g_free().
 */
char *standing_of_job(struct negotiator *negotiator, const char *schedd, const struct classad *job,
                      GPtrArray *causes);

#endif
