#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/db.h"
#include "unit/scratch.h"
#include "unit/unit.h"

enum { MIB = 1 << 20 };

/* As on XFS, a range takes that much free room to allocate, however much of it the file has. */
static off_t longest_range = INT64_MAX;

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker chooses these names */
__typeof__(fallocate) __real_fallocate, __wrap_fallocate;

int __wrap_fallocate(int fd, int mode, off_t start, off_t size)
{
    if (size <= longest_range || __real_fallocate(fd, mode, 0, 1) < 0)
        return __real_fallocate(fd, mode, start, size);
    errno = ENOSPC;
    return -1;
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static struct db *open_in(const char *folder)
{
    static const char *const steps[] = { "CREATE TABLE things (thing);" };
    struct db *db = db_open(folder, "test.db", NULL);

    db_migrate(db, &(struct db_schema){ "test", 1, steps, G_N_ELEMENTS(steps) });
    return db;
}

static void grow(struct db *db, int bytes)
{
    db_write(db, "INSERT INTO things VALUES (zeroblob(?))", DB_VALUES(DB_INT(bytes)));
    db_commit(db);
}

static int64_t allocated_in(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "test.db", NULL);
    struct stat status = { 0 };

    CU_ASSERT_EQUAL(stat(path, &status), 0);
    return status.st_blocks * S_BLKSIZE;
}

/* It goes first, while this process, like a daemon that starts, has opened no database. */
static void test_the_room_is_not_let_go_by_a_start_after_a_crash(void)
{
    char *folder = scratch_new();
    pid_t pid = fork();
    int64_t held;
    struct db *db;

    if (pid == 0) {
        db = open_in(folder);
        db_hold_room(db, MIB);
        grow(db, 1);
        _exit(EXIT_SUCCESS);
    }
    CU_ASSERT_EQUAL(waitpid(pid, NULL, 0), pid);
    held = allocated_in(folder);
    db = open_in(folder);
    CU_ASSERT_EQUAL(db_read_int(db, "SELECT count(*) FROM things", NULL, 0), 1);
    CU_ASSERT(allocated_in(folder) >= held);
    db_close(db);
    scratch_remove(folder);
}

static void test_a_file_that_is_larger_than_the_free_room_gets_its_reserve(void)
{
    char *folder = scratch_new();
    struct db *db = open_in(folder);

    longest_range = (off_t)4 * MIB;
    for (int i = 0; i < 8; i++) {
        struct disk_room room = db_hold_room(db, MIB);

        CU_ASSERT(room.wanted > 0 && room.held >= room.wanted);
        grow(db, MIB);
    }
    longest_range = INT64_MAX;
    CU_ASSERT_PTR_NULL(db_failure(db));
    db_close(db);
    scratch_remove(folder);
}

UNIT_SUITE(reserve)
{
    CU_ADD_TEST(suite, test_the_room_is_not_let_go_by_a_start_after_a_crash);
    CU_ADD_TEST(suite, test_a_file_that_is_larger_than_the_free_room_gets_its_reserve);
}
