/* notices.h - tells a job's owner of a move: in the event log, and by mail if the job asks.
 * The owner's agent hears of an end that may have left hidden files. */
#ifndef XP_SCHEDD_NOTICES_H
#define XP_SCHEDD_NOTICES_H

#include "schedd/lifecycle.h"

/* The ad already shows the news. */
void notices_add(struct schedd *schedd, const struct job *job, const struct classad *ad,
                 const struct job_move *move, const struct job_news *news);
/* With no processes, it is no longer suspended. */
void notices_add_suspension(struct schedd *schedd, const struct job *job, const struct classad *ad,
                            int processes, int64_t wall_s);

#endif
