/* spares.h - scratch folders that pass from one short job to the next of the same lineage.
 *
 * Making and deleting a folder costs as much as a short job does. So one that is exactly as it was
 * made, once swept, is renamed and gets the next job's ads. One that nobody wants is soon deleted.
 */
#ifndef XP_LAUNCHER_SPARES_H
#define XP_LAUNCHER_SPARES_H

#include <event2/event.h>

#include "base/launch.h"
#include "launcher/powers.h"

struct spares;
struct spare;

struct spares *spares_new(struct event_base *base, const struct powers *powers);
/* Deletes the folders that are not lent. */
void spares_clear(struct spares *spares);

/* Does what scratch_make() does. With NULL it has done nothing, and the caller makes the folder. */
struct spare *spares_lend(struct spares *spares, const struct launch_request *request);
/* Call it once the job's processes are dead. If it returns false, the folder is still in its place,
 * and the caller's to delete. Accepts NULL. */
bool spare_take_back(struct spare *spare);
/* Leaves the folder for the caller to delete. Accepts NULL. */
void spare_write_off(struct spare *spare);

#endif
