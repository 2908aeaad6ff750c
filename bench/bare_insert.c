/* bare_insert DATABASE BATCHES ITEMS - the least that a durable queue must do for a submit.
 *
 * Each batch is one transaction, with a row like a job's for each line of the file ITEMS. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sqlite3 *db;

static void check(int code)
{
    if (code == SQLITE_OK || code == SQLITE_DONE)
        return;
    fprintf(stderr, "bare_insert: %s\n", sqlite3_errmsg(db));
    exit(EXIT_FAILURE);
}

static void insert_batch(sqlite3_stmt *insert, long batch, FILE *items)
{
    char item[256];
    char ad[512];

    check(sqlite3_exec(db, "BEGIN", NULL, NULL, NULL));
    for (sqlite3_int64 id = (sqlite3_int64)batch << 32; fgets(item, sizeof item, items); id++) {
        int size = snprintf(ad, sizeof ad, "[ Args = \"--batch %ld %.*s\" ]", batch,
                            (int)strcspn(item, "\n"), item);

        check(sqlite3_bind_int64(insert, 1, id));
        check(sqlite3_bind_text(insert, 2, ad, size, SQLITE_STATIC));
        check(sqlite3_step(insert));
        check(sqlite3_reset(insert));
    }
    check(sqlite3_exec(db, "COMMIT", NULL, NULL, NULL));
}

int main(int argc, char **argv)
{
    sqlite3_stmt *insert;

    if (argc != 4)
        return EXIT_FAILURE;
    check(sqlite3_open_v2(argv[1], &db,
                          SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL));
    check(sqlite3_exec(db,
                       "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
                       "PRAGMA synchronous = FULL;"
                       "CREATE TABLE jobs (id INTEGER PRIMARY KEY, state INTEGER NOT NULL,"
                       " attempt INTEGER NOT NULL, ad TEXT NOT NULL)",
                       NULL, NULL, NULL));
    check(sqlite3_prepare_v2(db, "INSERT INTO jobs VALUES (?, 0, 0, ?)", -1, &insert, NULL));
    for (long batch = 1; batch <= strtol(argv[2], NULL, 10); batch++) {
        FILE *items = fopen(argv[3], "r");

        if (!items)
            return EXIT_FAILURE;
        insert_batch(insert, batch, items);
        fclose(items);
    }
    check(sqlite3_finalize(insert));
    check(sqlite3_close(db));
    return EXIT_SUCCESS;
}
