/* lessons.h - what a node's job takes over from the same job of its last try: the memory that it
 * turned out to need, and a dislike of the hosts on which it ran. */
#ifndef XP_SCHEDD_LESSONS_H
#define XP_SCHEDD_LESSONS_H

#include "job/job_id.h"
#include "schedd/schedd.h"

/* The attribute of a node's job that names the host on which it last ended. */
#define LAST_POOL_HOST "LastPoolHost"

/* Does nothing unless the history has that job, and it is the same owner's. */
void lessons_apply(struct schedd *schedd, struct classad *job, job_id earlier);

#endif
