/* databases.c - SQLite in memory, with what is committed standing for the disk.
 *
 * A database outlives the process that opened it. The next one finds it without the transaction
 * that was open. */
#include <string.h>

#include "simulation/chance.h"
#include "simulation/os/files.h"
#include "simulation/os/process.h"
#include "simulation/os/stand_in.h"
#include "simulation/queue_watch.h"
#include "store/db.h"

static sqlite3 *handle_of(struct db *db)
{
    return sqlite3_db_handle(db_read(db, "SELECT 1", NULL));
}

static void drop_uncommitted(struct db *db)
{
    sqlite3 *handle = handle_of(db);

    for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(handle, each));)
        sqlite3_reset(each);
    if (db_has_changes(db))
        db_script(db, "ROLLBACK");
}

ORIGINAL(db_open);

/* One that has failed, as a database does that another process has open. */
static struct db *locked_out(const char *name, db_fail_fn *fail)
{
    struct db *db = original_db_open(NULL, name, fail);

    db_script(db, "SELECT the_database_is_locked");
    return db;
}

STAND_IN(db_open);
struct db *stand_in_db_open(const char *folder, const char *name, db_fail_fn *fail)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct file *file = file_at(path);

    if (file && file->opener != self && !file->opener->has_ended)
        return locked_out(name, fail);
    if (file) {
        file->opener = self;
        drop_uncommitted(file->db);
        return file->db;
    }
    file = file_store(path, "");
    file->opener = self;
    file->db = original_db_open(NULL, name, fail);
    if (self->program == &schedd_program)
        queue_watch_begin(self->host, handle_of(file->db));
    return file->db;
}

STAND_IN(db_close);
void stand_in_db_close(struct db *db)
{
    if (!db_failure(db))
        drop_uncommitted(db);
}

/* What is held never runs out, so no write fails. */
STAND_IN(db_hold_room);
struct disk_room stand_in_db_hold_room(struct db *db UNUSED, int64_t bytes)
{
    bool is_full = world_now_us < self->host->disk_full_until_us;

    return (struct disk_room){ bytes, is_full ? bytes - 1 : bytes,
                               .disk_free = is_full ? 0 : INT32_MAX };
}

ORIGINAL(db_commit);
STAND_IN(db_commit);
void stand_in_db_commit(struct db *db)
{
    if (!db_has_changes(db))
        return;
    process_sleep(chance_between(50, 600));
    process_pass(POINT_BEFORE_COMMIT);
    original_db_commit(db);
    if (self->program == &schedd_program)
        queue_watch_commit(self->host, db);
    process_pass(POINT_AFTER_COMMIT);
}
