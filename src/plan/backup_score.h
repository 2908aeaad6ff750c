/* backup_score.h - how good a draft of a backup plan is. */
#ifndef XP_PLAN_BACKUP_SCORE_H
#define XP_PLAN_BACKUP_SCORE_H

#include "plan/backup_draft.h"

/* A risk is a reliability cost: the sum of failure rate times busy time. */
struct backup_score {
    double primary_lateness;
    double backup_lateness;
    double primary_risk;
    double makespan;
    double backup_risk;
    double worst_case;
};

struct backup_score backup_score_of(const struct cost_table *costs, struct backup_draft draft);
/* Takes over the draft, which replaces `best` if it is better or that is zeroed. Returns whether.
 */
bool backup_keep_better(const struct cost_table *costs, struct backup_draft *best,
                        struct backup_draft draft);

#endif
