/* schema.h - the tables of queue.db, and the steps from each released version to the next. */
#ifndef XP_SCHEDD_SCHEMA_H
#define XP_SCHEDD_SCHEMA_H

#include "store/db.h"

void schema_migrate(struct db *db);

#endif
