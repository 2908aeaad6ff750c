/* lineup.h - accounts in the order in which they are owed the next slot, while slots are given out.
 *
 * Only the first account's holdings may change, and the time not at all. A grant then moves only
 * that account among those of its group, and each group above it among its siblings. */
#ifndef XP_MATCHMAKER_LINEUP_H
#define XP_MATCHMAKER_LINEUP_H

#include "matchmaker/accounts.h"

struct lineup;

struct lineup *lineup_new(const struct accounts *accounts);
void lineup_free(struct lineup *lineup);
/* All must be added before any other use. The item is the caller's. */
void lineup_add(struct lineup *lineup, struct account *account, void *item);
/* The item of the account that is owed most; NULL if none is left. */
void *lineup_first(struct lineup *lineup);
/* Puts the first in its new place, or takes it out. */
void lineup_advance(struct lineup *lineup, bool stays);

#endif
