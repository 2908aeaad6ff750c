/* room.h - what the schedd does about the room on its disk. It holds a reserve there. While it
 * cannot, it takes no new work, and spends the reserve on the work that it has. */
#ifndef XP_SCHEDD_ROOM_H
#define XP_SCHEDD_ROOM_H

#include "schedd/schedd.h"

/* Sets or clears the schedd's `refusal`. */
void room_look(struct schedd *schedd);
/* Looks if this turn's changes, or the time, call for it. */
void room_watch(struct schedd *schedd);
/* For a submit that has stored so much. */
int room_check_submit(const struct schedd *schedd, int64_t bytes, struct xp_error *err);
/* For a command that has changed some jobs, and would go on to more. */
int room_check_more_changes(const struct schedd *schedd, struct xp_error *err);
/* Whether a workflow's nodes can be deleted now, which writes about as much as they take. */
bool room_allows_dropping(const struct schedd *schedd, int cluster);

#endif
