/* staging_steps.h - the execute side's work for each stage_step. Each fills the staging's mishap.
 */
#ifndef XP_TRANSFER_STAGING_STEPS_H
#define XP_TRANSFER_STAGING_STEPS_H

#include "transfer/convoy.h"

int staging_fetch_inputs(struct staging *staging);
/* Returns at once if the job streams nothing, and else when it is called off. */
int staging_follow_streams(struct staging *staging);
int staging_send_outputs(struct staging *staging);

/* The same in a convoy, of the caller's members. Each marks those that are through. */
void staging_fetch_together(struct convoy *convoy);
void staging_send_together(struct convoy *convoy);

#endif
