/* item_slips.h - warns of the ways in which a row of a table is read otherwise than it looks. */
#ifndef XP_SUBMIT_ITEM_SLIPS_H
#define XP_SUBMIT_ITEM_SLIPS_H

#include "submit/job_builder.h"
#include "submit/queue_items.h"

/* `variables` are the macros that now hold the item's fields. is_short tells that the item ended
 * before the last of them. */
void item_slips_check(struct job_builder *builder, const struct macros *macros, char **variables,
                      const struct queue_item *item, bool is_short);

#endif
