#include "schedd/workflow_rows.h"

#include "job/job_id.h"

enum { NODE_BYTES = 48 }; /* that its two rows take, apart from their blobs */

static struct fields fields_at(sqlite3_stmt *row, int column)
{
    const void *bytes = sqlite3_column_blob(row, column);

    return (struct fields){ bytes, sqlite3_column_bytes(row, column) };
}

void workflow_rows_add(struct db *db, int id, uid_t uid, const char *identity,
                       struct fields charter)
{
    db_write(db, "INSERT INTO workflows (id, uid, identity, charter) VALUES (?, ?, ?, ?)",
             DB_VALUES(DB_INT(id), DB_INT(uid), DB_TEXT(identity),
                       DB_BLOB(charter.bytes, charter.size)));
}

void workflow_rows_add_node(struct db *db, int id, int number, const struct node_record *record)
{
    const struct node_progress *progress = &record->progress;

    db_write(db, "INSERT OR REPLACE INTO nodes (id, definition) VALUES (?, ?)",
             DB_VALUES(DB_INT(job_id_make(id, number)),
                       DB_BLOB(record->definition.bytes, record->definition.size)));
    if (record->recipe.size > 0)
        db_write(db, "INSERT OR REPLACE INTO recipes VALUES (?, ?)",
                 DB_VALUES(DB_INT(job_id_make(id, number)),
                           DB_BLOB(record->recipe.bytes, record->recipe.size)));
    if (progress->stage != STAGE_FRESH || progress->cluster || progress->is_stale)
        workflow_rows_store_progress(db, id, number, progress);
    if (*record->complaint)
        workflow_rows_store_complaint(db, id, number, record->complaint);
}

void workflow_rows_drop_recipes(struct db *db, int id)
{
    struct job_range range = job_range_of_cluster(id);

    db_write(db, "DELETE FROM recipes WHERE id BETWEEN ? AND ?",
             DB_VALUES(DB_INT(range.first), DB_INT(range.last)));
}

void workflow_rows_drop(struct db *db, int id)
{
    struct job_range range = job_range_of_cluster(id);

    workflow_rows_drop_recipes(db, id);
    db_write(db, "DELETE FROM workflows WHERE id = ?", DB_VALUES(DB_INT(id)));
    db_write(db, "DELETE FROM nodes WHERE id BETWEEN ? AND ?",
             DB_VALUES(DB_INT(range.first), DB_INT(range.last)));
}

int64_t workflow_rows_count_bytes(struct db *db, int id)
{
    struct job_range range = job_range_of_cluster(id);

    return db_read_int(db,
                       "SELECT sum(? + length(definition) + coalesce(length(recipe), 0))"
                       " FROM nodes LEFT JOIN recipes USING (id) WHERE id BETWEEN ? AND ?",
                       DB_VALUES(DB_INT(NODE_BYTES), DB_INT(range.first), DB_INT(range.last)), 0);
}

/* A complaint lasts as long as its try. */
void workflow_rows_store_progress(struct db *db, int id, int number,
                                  const struct node_progress *progress)
{
    db_write(db,
             "UPDATE nodes SET stage = ?1, try = ?, cluster = ?, pre_result = ?, job_result = ?,"
             " failed_proc = ?, post_result = ?, is_void = ?, is_stale = ?,"
             " complaint = iif(?1, complaint, '') WHERE id = ?",
             DB_VALUES(DB_INT(progress->stage), DB_INT(progress->try), DB_INT(progress->cluster),
                       DB_INT(progress->pre_result), DB_INT(progress->job_result),
                       DB_INT(progress->failed_proc), DB_INT(progress->post_result),
                       DB_INT(progress->is_void), DB_INT(progress->is_stale),
                       DB_INT(job_id_make(id, number))));
}

void workflow_rows_store_complaint(struct db *db, int id, int number, const char *complaint)
{
    db_write(db, "UPDATE nodes SET complaint = substr(?, 1, 2048) WHERE id = ?",
             DB_VALUES(DB_TEXT(complaint), DB_INT(job_id_make(id, number))));
}

void workflow_rows_store_halt(struct db *db, int id, struct halt halt, bool has_ended)
{
    db_write(db, "UPDATE workflows SET halt = ?, exit_code = ?, ended = ? WHERE id = ?",
             DB_VALUES(DB_INT(halt.cause), DB_INT(halt.exit_code), DB_INT(has_ended), DB_INT(id)));
}

struct workflow_row workflow_rows_read(struct db *db, int id)
{
    sqlite3_stmt *row = db_read(db,
                                "SELECT owner, ended, halt, exit_code, charter FROM workflows"
                                " JOIN clusters USING (id) WHERE id = ? AND published",
                                DB_VALUES(DB_INT(id)));

    if (!db_next(db, row))
        return (struct workflow_row){ 0 };
    return (struct workflow_row){ row,
                                  db_text(row, 0),
                                  sqlite3_column_int(row, 1),
                                  { sqlite3_column_int(row, 2), sqlite3_column_int(row, 3) },
                                  fields_at(row, 4) };
}

int workflow_rows_find(struct db *db, uid_t uid, const char *identity, int later)
{
    const char *query = *identity ? "SELECT id FROM workflows w JOIN clusters USING (id)"
                                    " WHERE w.uid = ? AND w.id < ? AND identity = ? AND published"
                                    " ORDER BY w.id DESC LIMIT 1"
                                  : "SELECT id FROM workflows w CROSS JOIN clusters USING (id)"
                                    " WHERE w.uid = ? AND w.id < ? AND published AND NOT workflow"
                                    " ORDER BY w.id DESC LIMIT 1";

    return (int)db_read_int(
        db, query, DB_VALUES(DB_INT(uid), DB_INT(later ? later : INT64_MAX), DB_TEXT(identity)), 0);
}

int workflow_rows_find_running(struct db *db, uid_t uid, const char *identity)
{
    return (int)db_read_int(db,
                            "SELECT id FROM workflows w JOIN clusters USING (id)"
                            " WHERE w.uid = ? AND identity = ? AND published AND NOT ended",
                            DB_VALUES(DB_INT(uid), DB_TEXT(identity)), 0);
}

sqlite3_stmt *workflow_rows_nodes(struct db *db, int id, int first)
{
    return db_read(
        db,
        "SELECT stage, try, cluster, pre_result, job_result, failed_proc, post_result,"
        " is_void, complaint, definition, recipe, is_stale FROM nodes LEFT JOIN recipes"
        " USING (id) WHERE id BETWEEN ? AND ?"
        " ORDER BY id",
        DB_VALUES(DB_INT(job_id_make(id, first)), DB_INT(job_range_of_cluster(id).last)));
}

struct node_record workflow_rows_record(sqlite3_stmt *nodes)
{
    return (struct node_record){
        .progress = { .stage = sqlite3_column_int(nodes, 0),
                      .try = sqlite3_column_int(nodes, 1),
                      .cluster = sqlite3_column_int(nodes, 2),
                      .pre_result = sqlite3_column_int(nodes, 3),
                      .job_result = sqlite3_column_int(nodes, 4),
                      .failed_proc = sqlite3_column_int(nodes, 5),
                      .post_result = sqlite3_column_int(nodes, 6),
                      .is_void = sqlite3_column_int(nodes, 7),
                      .is_stale = sqlite3_column_int(nodes, 11) },
        .complaint = db_text(nodes, 8),
        .definition = fields_at(nodes, 9),
        .recipe = fields_at(nodes, 10),
    };
}
