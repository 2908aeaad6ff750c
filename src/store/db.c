#include "store/db.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct db {
    sqlite3 *handle;
    char *path;
    int folder_fd;
    db_fail_fn *fail;
    struct xp_error failure;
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
    if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE)
        give_up(db, "%s", sqlite3_errmsg(db->handle));
    return code;
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static int keep_path(sqlite3_vfs *vfs XP_UNUSED, const char *path, int size, char *full_path)
{
    g_strlcpy(full_path, path, size);
    return SQLITE_OK;
}

/* SQLite takes no path over 512 bytes. So it gets a short one through a descriptor of the folder,
 * and is kept from resolving it. */
static void open_file(struct db *db, const char *folder, const char *name)
{
    static sqlite3_vfs vfs;
    char path[128] = ":memory:";

    if (!vfs.zName) {
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* which takes a lock for each allocation */
        vfs = *sqlite3_vfs_find(NULL);
        vfs.zName = "short-paths";
        vfs.xFullPathname = keep_path;
        sqlite3_vfs_register(&vfs, false);
    }
    if (folder && (db->folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0) {
        give_up(db, "%s", strerror(errno));
        return;
    }
    if (folder)
        g_snprintf(path, sizeof path, "/proc/self/fd/%d/./%s", db->folder_fd, name);
    check(db, sqlite3_open_v2(path, &db->handle,
                              SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                              vfs.zName));
}

struct db *db_open(const char *folder, const char *name, db_fail_fn *fail)
{
    struct db *db = g_new(struct db, 1);

    *db = (struct db){
        .path = g_build_filename(folder ? folder : "", name, NULL),
        .folder_fd = -1,
        .fail = fail,
        .statements = g_hash_table_new_full(NULL, NULL, NULL, finalize),
    };
    open_file(db, folder, name);
    /* Exclusive locking keeps the WAL's index in this process, which makes it safe on NFS. */
    db_script(db, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
                  "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;"
                  "PRAGMA journal_size_limit = 16777216");
    return db;
}

void db_close(struct db *db)
{
    g_hash_table_unref(db->statements);
    sqlite3_close(db->handle);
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

void db_migrate(struct db *db, const struct db_schema *schema)
{
    int version = (int)db_read_int(db, "PRAGMA user_version", NULL, 0);

    if (db_read_int(db, "PRAGMA application_id", NULL, 0) != schema->application_id &&
        db_read_int(db, "SELECT count(*) FROM sqlite_schema", NULL, 0) > 0)
        give_up(db, "this database is not an xpool %s; move it away", schema->content);
    if (version < 0 || version > schema->step_count)
        give_up(db, "a later release of xpool wrote this %s (version %d); use that release",
                schema->content, version);
    for (; !db_failure(db) && version < schema->step_count; version++) {
        char *script = g_strdup_printf(
            "BEGIN; %s PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
            schema->steps[version], schema->application_id, version + 1);

        db_script(db, script);
        g_free(script);
    }
}
