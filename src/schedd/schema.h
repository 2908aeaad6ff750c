/* schema.h - the tables of queue.db, and the steps from each released version to the next. */
#ifndef XP_SCHEDD_SCHEMA_H
#define XP_SCHEDD_SCHEMA_H

#include "schedd/db.h"

/* Takes a database of any earlier version, or an empty one, to this one. It fails, changing
 * nothing, on a later version or on a file that another program made. */
void schema_migrate(struct db *db);

#endif
