#include "store/db.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/db_file.h"

enum { CHECKPOINT_PAGES = 1000 }; /* as is SQLite's default */

struct db {
    sqlite3 *handle;
    char *path;
    int folder_fd;
    db_fail_fn *fail;
    struct xp_error failure;
    struct reserve *reserve;
    int checkpoint_pages;
    bool keeps_log;
    GHashTable *statements;
    int64_t writes; /* in the open transaction */
};

static void note_failure(struct db *db, const char *format, va_list arguments)
{
    char *cause = g_strdup_vprintf(format, arguments);

    if (!db_failure(db))
        xp_fail(&db->failure, "%s: %s", db->path, cause);
    g_free(cause);
    if (db->fail)
        db->fail(&db->failure);
}

XP_PRINTF(2, 3) static void give_up(struct db *db, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    note_failure(db, format, arguments);
    va_end(arguments);
}

void db_fail(struct db *db, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    note_failure(db, format, arguments);
    va_end(arguments);
    abort();
}

const struct xp_error *db_failure(const struct db *db)
{
    return *db->failure.text ? &db->failure : NULL;
}

static int check(struct db *db, int code)
{
    struct xp_error err;

    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE || db_failure(db))
        return code;
    db_file_explain(db->handle, &err);
    give_up(db, "%s", err.text);
    return code;
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static void open_file(struct db *db, const char *folder, const char *name)
{
    struct xp_error err;

    if (folder && (db->folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
        give_up(db, "%s", strerror(errno));
    else if (folder && db->fail && db_file_prepare(db->folder_fd, name, &err) < 0)
        give_up(db, "%s", err.text);
    else
        check(db, db_file_open(db->folder_fd, name, &db->handle));
}

struct db *db_open(const char *folder, const char *name, db_fail_fn *fail)
{
    struct db *db = g_new(struct db, 1);

    *db = (struct db){
        .path = g_build_filename(folder ? folder : "", name, NULL),
        .folder_fd = -1,
        .fail = fail,
        .checkpoint_pages = CHECKPOINT_PAGES,
        .statements = g_hash_table_new_full(NULL, NULL, NULL, finalize),
    };
    open_file(db, folder, name);
    /* Temporary files would go to /var/tmp, whose trouble must not be the queue's. */
    db_script(db, "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;"
                  "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 16777216");
    return db;
}

void db_close(struct db *db)
{
    g_hash_table_unref(db->statements);
    if (db->handle && db_failure(db)) /* it may be damaged, or not ours */
        sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(db->handle);
    reserve_free(db->reserve);
    if (db->folder_fd >= 0)
        close(db->folder_fd);
    g_free(db->path);
    g_free(db);
}

void db_script(struct db *db, const char *sql)
{
    if (!db_failure(db))
        check(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
}

static int bind(sqlite3_stmt *statement, int place, const struct db_value *value)
{
    if (value->is_blob)
        return sqlite3_bind_blob(statement, place, value->text ? value->text : "",
                                 (int)value->number, SQLITE_STATIC);
    if (value->text)
        return sqlite3_bind_text(statement, place, value->text, -1, SQLITE_STATIC);
    return sqlite3_bind_int64(statement, place, value->number);
}

sqlite3_stmt *db_read(struct db *db, const char *sql, const struct db_value *values)
{
    sqlite3_stmt *statement = g_hash_table_lookup(db->statements, sql);

    if (!statement && !db_failure(db)) {
        check(db,
              sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL));
        g_hash_table_insert(db->statements, (void *)sql, statement);
    }
    for (int i = 0; values && i < sqlite3_bind_parameter_count(statement); i++)
        check(db, bind(statement, i + 1, &values[i]));
    return statement;
}

bool db_next(struct db *db, sqlite3_stmt *rows)
{
    if (!db_failure(db) && check(db, sqlite3_step(rows)) == SQLITE_ROW)
        return true;
    db_done(rows);
    return false;
}

void db_done(sqlite3_stmt *rows)
{
    sqlite3_reset(rows);
}

int64_t db_read_int(struct db *db, const char *sql, const struct db_value *values,
                    int64_t if_no_row)
{
    sqlite3_stmt *rows = db_read(db, sql, values);
    int64_t value = db_next(db, rows) ? sqlite3_column_int64(rows, 0) : if_no_row;

    db_done(rows);
    return value;
}

const char *db_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);

    if (!text && sqlite3_errcode(sqlite3_db_handle(row)) == SQLITE_NOMEM)
        g_error("out of memory");
    return text ? text : "";
}

bool db_has_changes(const struct db *db)
{
    return !db_failure(db) && !sqlite3_get_autocommit(db->handle);
}

int64_t db_count_writes(const struct db *db)
{
    return db_has_changes(db) ? db->writes : 0;
}

int64_t db_write(struct db *db, const char *sql, const struct db_value *values)
{
    if (!db_has_changes(db)) {
        db_next(db, db_read(db, "BEGIN", NULL));
        db->writes = 0;
    }
    db->writes++;
    db_next(db, db_read(db, sql, values));
    return db_failure(db) ? 0 : sqlite3_last_insert_rowid(db->handle);
}

void db_commit(struct db *db)
{
    if (db_has_changes(db))
        db_next(db, db_read(db, "COMMIT", NULL));
}

void db_keep_log(struct db *db, bool keeps)
{
    db->keeps_log = keeps;
    sqlite3_wal_autocheckpoint(db->handle, keeps ? 0 : db->checkpoint_pages);
}

struct disk_room db_hold_room(struct db *db, int64_t bytes)
{
    g_autofree char *name = g_path_get_basename(db->path);
    int64_t page;
    struct disk_room room;

    if (!db->reserve && db->folder_fd >= 0 && bytes > 0)
        db->reserve = reserve_new(db->folder_fd, name);
    if (!db->reserve || bytes == 0)
        return (struct disk_room){ 0 };
    page = db_read_int(db, "PRAGMA page_size", NULL, 1);
    room = reserve_fill(db->reserve, bytes, db_read_int(db, "PRAGMA page_count", NULL, 0) * page,
                        db_read_int(db, "PRAGMA freelist_count", NULL, 0) * page);
    /* The other half is for the transaction that passes the mark. */
    db->checkpoint_pages = (int)CLAMP(room.log / 2 / page, 1, CHECKPOINT_PAGES);
    db_keep_log(db, db->keeps_log);
    return room;
}

void db_check(struct db *db)
{
    sqlite3_stmt *row = db_read(db, "PRAGMA quick_check(1)", NULL);

    if (db_next(db, row) && strcmp(db_text(row, 0), "ok") != 0) {
        const char *fault = strrchr(db_text(row, 0), '\n');

        give_up(db, "it is damaged (%s); " DB_DAMAGE_ADVICE, fault ? fault + 1 : db_text(row, 0));
    }
    db_done(row);
}

/* A process may have died between writing a commit and syncing it. This one would see that commit,
 * and might acknowledge it without a write of its own. A checkpoint syncs the log first, so it
 * serves even where there is no room for the rest. */
static void sync_what_was_found(struct db *db)
{
    int code = db_failure(db) ? SQLITE_OK : sqlite3_wal_checkpoint(db->handle, NULL);

    if (code != SQLITE_OK && !db_file_lacks_room(db->handle))
        check(db, code);
}

void db_migrate(struct db *db, const struct db_schema *schema)
{
    int version = (int)db_read_int(db, "PRAGMA user_version", NULL, 0);

    if (db_read_int(db, "PRAGMA application_id", NULL, 0) != schema->application_id &&
        db_read_int(db, "SELECT count(*) FROM sqlite_schema", NULL, 0) > 0)
        give_up(db, "this database is not an xpool %s; move it away", schema->content);
    if (version < 0 || version > schema->step_count)
        give_up(db, "a later release of xpool wrote this %s (version %d); use that release",
                schema->content, version);
    db_check(db);
    sync_what_was_found(db);
    db_script(db, "PRAGMA journal_mode = WAL");
    for (; !db_failure(db) && version < schema->step_count; version++) {
        char *script = g_strdup_printf(
            "BEGIN; %s PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
            schema->steps[version], schema->application_id, version + 1);

        db_script(db, script);
        g_free(script);
    }
}
