/* sampler.h - keeps the slots' picture of the machine and its jobs up to date.
 *
 * It looks every UPDATE_INTERVAL, and every POLLING_INTERVAL while a job runs or START watches the
 * owner. The matchmaker hears of the quick looks only when the machine's state changes. */
#ifndef XP_STARTD_SAMPLER_H
#define XP_STARTD_SAMPLER_H

#include "startd/startd.h"

/* It lasts as long as the process, and has taken its first sample. */
struct sampler *sampler_new(struct startd *startd);
void sampler_reload(struct sampler *sampler);
/* Call it when a job has started. */
void sampler_watch_jobs(struct sampler *sampler);
/* Has the matchmaker told of the machine in the next turn, instead of when that is due. */
void sampler_hurry(struct sampler *sampler);
/* Whether the machine's ad has all that is detected only once. */
bool sampler_is_ready(const struct sampler *sampler);

#endif
