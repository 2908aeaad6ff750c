/* backup_search.h - drafts a backup plan by several tactics, as many as its size allows, and keeps
 * the best. */
#ifndef XP_PLAN_BACKUP_SEARCH_H
#define XP_PLAN_BACKUP_SEARCH_H

#include "plan/backup_draft.h"

/* Each task must have two machines. */
struct backup_draft backup_search(const struct cost_table *costs, struct plan_options options);

#endif
