/* policy.h - what the machine's owner wants done with a running job. No I/O. */
#ifndef XP_STARTD_POLICY_H
#define XP_STARTD_POLICY_H

#include "classad/classad.h"
#include "config/config.h"

enum activity { ACTIVITY_BUSY, ACTIVITY_SUSPENDED, ACTIVITY_VACATING, ACTIVITY_KILLING };

const char *activity_name(enum activity activity);

/* Sets Start, which every match reads. */
void policy_publish_start(struct classad *machine, const struct config *config);
/* Whether Start reads what changes within seconds, such as KeyboardIdle. */
bool policy_start_is_watchful(const struct classad *machine);

/* An ad of SUSPEND, PREEMPT and their kin, or NULL if they leave every job alone. It is kept out of
 * the machine's ad, where all that it reads of a job would split the classes. */
struct classad *policy_new(const struct config *config);
/* What the job should do next. `slot` includes the policy's attributes. */
enum activity policy_judge(const struct classad *slot, const struct classad *job,
                           enum activity activity);

#endif
