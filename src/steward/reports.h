/* reports.h - the files that say how a workflow stands: rescue, node status and DOT. */
#ifndef XP_STEWARD_REPORTS_H
#define XP_STEWARD_REPORTS_H

#include "steward/steward.h"

/* Writes those that are due, and answers. Only a rescue file that cannot be written is a failure.
 */
void reports_make(struct steward *steward, enum report_kind kind, bool needs_rescue);

#endif
