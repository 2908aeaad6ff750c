/* workflow_rows.h - workflows and their nodes in the database. All but the recipes stay when they
 * end. */
#ifndef XP_SCHEDD_WORKFLOW_ROWS_H
#define XP_SCHEDD_WORKFLOW_ROWS_H

#include <sys/types.h>

#include "store/db.h"
#include "workflow/charter.h"

void workflow_rows_add(struct db *db, int id, uid_t uid, const char *identity,
                       struct fields charter);
void workflow_rows_add_node(struct db *db, int id, int number, const struct node_record *record);
void workflow_rows_drop(struct db *db, int id);
void workflow_rows_drop_recipes(struct db *db, int id);
/* About what its nodes take on the disk; 0 for a cluster that is no workflow. */
int64_t workflow_rows_count_bytes(struct db *db, int id);

void workflow_rows_store_progress(struct db *db, int id, int number,
                                  const struct node_progress *progress);
void workflow_rows_store_complaint(struct db *db, int id, int number, const char *complaint);
void workflow_rows_store_halt(struct db *db, int id, struct halt halt, bool has_ended);

/* Its bytes are valid until db_done(). */
struct workflow_row {
    sqlite3_stmt *statement; /* NULL if no such workflow is published */
    const char *owner;
    bool has_ended;
    struct halt halt;
    struct fields charter;
};

struct workflow_row workflow_rows_read(struct db *db, int id);
/* The user's latest with that identity, or with "" their latest that is no sub-workflow; else 0.
 * Unless `later` is 0, only lower ids count. */
int workflow_rows_find(struct db *db, uid_t uid, const char *identity, int later);
/* The user's with that identity that has not ended, or 0. */
int workflow_rows_find_running(struct db *db, uid_t uid, const char *identity);
/* For db_next(): its nodes from that number on. */
sqlite3_stmt *workflow_rows_nodes(struct db *db, int id, int first);
/* Valid until the next row. */
struct node_record workflow_rows_record(sqlite3_stmt *nodes);

#endif
