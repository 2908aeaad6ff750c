/* db.h - SQLite with prepared statements, one open transaction, and no errors to check.
 *
 * The first write begins a transaction. A failure leaves memory ahead of the disk, so it ends the
 * process through `fail`, and the next one starts from what was committed. One thread at a time. */
#ifndef XP_STORE_DB_H
#define XP_STORE_DB_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "store/reserve.h"

struct db;
/* Must not return. */
typedef void db_fail_fn(const struct xp_error *err);

/* With no folder, it is kept in memory. db_migrate() comes next. */
struct db *db_open(const char *folder, const char *name, db_fail_fn *fail);
/* With no `fail`, it instead keeps the first failure, and from then on does nothing and finds no
 * rows. NULL until then. */
const struct xp_error *db_failure(const struct db *db);
/* Drops what is not committed. */
void db_close(struct db *db);
/* Needs a `fail`. */
void db_fail(struct db *db, const char *format, ...) XP_PRINTF(2, 3) __attribute__((__noreturn__));

struct db_schema {
    const char *content; /* "queue", for messages */
    int application_id;
    const char *const *steps; /* step N makes version N; one that was released is never edited */
    int step_count;
};

/* Takes a database of any earlier version, or an empty one, to the last. It fails, changing
 * nothing, on a later version, on damage, or on a file that another program made. */
void db_migrate(struct db *db, const struct db_schema *schema);
/* Reads every page, and fails if one makes no sense. */
void db_check(struct db *db);
/* Runs any number of statements, once. */
void db_script(struct db *db, const char *sql);
bool db_has_changes(const struct db *db);
/* The calls of db_write() that are not committed yet. */
int64_t db_count_writes(const struct db *db);
void db_commit(struct db *db);
/* Tries to hold so much room for more data. One in memory wants none. */
struct disk_room db_hold_room(struct db *db, int64_t bytes);
/* While it does, the log only grows, so that the files can be copied however busy it is. */
void db_keep_log(struct db *db, bool keeps);

/* A statement is found again by its address, so `sql` must be a literal. Each ? takes a value:
 *
 *     db_write(db, "UPDATE jobs SET ad = ? WHERE id = ?", DB_VALUES(DB_TEXT(ad), DB_INT(id))); */
struct db_value {
    const char *text; /* borrowed until the statement is done; NULL for a number */
    int64_t number;   /* with is_blob, the size of `text` */
    bool is_blob;
};

#define DB_INT(value)                                                                              \
    {                                                                                              \
        .number = (value)                                                                          \
    }
#define DB_TEXT(value)                                                                             \
    {                                                                                              \
        .text = (value)                                                                            \
    }
#define DB_BLOB(bytes, size)                                                                       \
    {                                                                                              \
        .text = (const char *)(bytes), .number = (int64_t)(size), .is_blob = true                  \
    }
#define DB_VALUES(...) ((const struct db_value[]){ __VA_ARGS__ })

/* Returns the id of the row that was last inserted. */
int64_t db_write(struct db *db, const char *sql, const struct db_value *values);
/* Call db_next() until it is false, or else db_done(). */
sqlite3_stmt *db_read(struct db *db, const char *sql, const struct db_value *values);
bool db_next(struct db *db, sqlite3_stmt *rows);
void db_done(sqlite3_stmt *rows);
/* The first column of the first row. */
int64_t db_read_int(struct db *db, const char *sql, const struct db_value *values,
                    int64_t if_no_row);
/* Valid until the next row; never NULL. */
const char *db_text(sqlite3_stmt *row, int column);

#endif
