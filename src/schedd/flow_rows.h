/* flow_rows.h - what the database has of a flow beside its nodes: its machine's rows, its answers,
 * and once it has ended its outline. */
#ifndef XP_SCHEDD_FLOW_ROWS_H
#define XP_SCHEDD_FLOW_ROWS_H

#include "flow/flow.h"
#include "store/db.h"

void flow_rows_store(struct db *db, int id, int row, const void *bytes, size_t size);
void flow_rows_erase(struct db *db, int id, int row);
int flow_rows_load(struct db *db, int id, struct flow *flow, struct xp_error *err);

/* One from a rescue file, which waits to be recalled. */
void flow_rows_add_past(struct db *db, int id, const struct flow_memo *memo);
/* As in flow_world. The value is copied to `value`. */
bool flow_rows_recall(struct db *db, int id, struct flow_memo *memo, GString *value);
void flow_rows_remember(struct db *db, int id, const struct flow_memo *memo);
void flow_rows_settle(struct db *db, int id, int64_t doubt, int64_t new_doubt);
/* For db_next(): those with a higher serial. */
sqlite3_stmt *flow_rows_memos(struct db *db, int id, int after);
/* Valid until the next row. */
struct flow_memo flow_rows_memo(sqlite3_stmt *memos);

void flow_rows_store_outline(struct db *db, int id, const char *text);
/* NULL if it has none. Free it with g_free(). */
char *flow_rows_outline(struct db *db, int id);

/* Deletes a bounded part of what an ended flow no longer needs. False if that was all. */
bool flow_rows_drop_some(struct db *db, int id);
/* The lowest id above `after` that has such rows, or 0. */
int flow_rows_next_flow(struct db *db, int after);
void flow_rows_drop(struct db *db, int id);

#endif
