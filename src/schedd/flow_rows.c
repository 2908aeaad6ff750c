#include "schedd/flow_rows.h"

#include "job/job_id.h"

enum { SLICE = 2000 }; /* rows */

/* The machine */

void flow_rows_store(struct db *db, int id, int row, const void *bytes, size_t size)
{
    db_write(db, "INSERT OR REPLACE INTO flow_rows VALUES (?, ?)",
             DB_VALUES(DB_INT(job_id_make(id, row)), DB_BLOB(bytes, size)));
}

void flow_rows_erase(struct db *db, int id, int row)
{
    db_write(db, "DELETE FROM flow_rows WHERE id = ?", DB_VALUES(DB_INT(job_id_make(id, row))));
}

struct reading {
    struct db *db;
    sqlite3_stmt *rows;
};

static bool read_row(void *context, int *row, const void **bytes, size_t *size)
{
    struct reading *reading = context;

    if (!db_next(reading->db, reading->rows))
        return false;
    *row = job_id_proc(sqlite3_column_int64(reading->rows, 0));
    *bytes = sqlite3_column_blob(reading->rows, 1);
    *size = sqlite3_column_bytes(reading->rows, 1);
    return true;
}

int flow_rows_load(struct db *db, int id, struct flow *flow, struct xp_error *err)
{
    struct job_range range = job_range_of_cluster(id);
    struct reading reading = {
        db, db_read(db, "SELECT id, bytes FROM flow_rows WHERE id BETWEEN ? AND ? ORDER BY id",
                    DB_VALUES(DB_INT(range.first), DB_INT(range.last)))
    };
    int rc = flow_load(flow, read_row, &reading, err);

    db_done(reading.rows);
    return rc;
}

/* Answers */

/* Arguments may be too long for an index. It is stored, and never 0. */
static int64_t digest_of(const struct flow_answer *answer)
{
    enum { DIGITS = 15 };
    g_autofree char *call = g_strconcat(answer->activity, answer->arguments, NULL);
    g_autofree char *digits = g_compute_checksum_for_string(G_CHECKSUM_SHA256, call, -1);

    digits[DIGITS] = '\0';
    return g_ascii_strtoll(digits, NULL, 16) + 1;
}

static void store_memo(struct db *db, int id, const struct flow_memo *memo, int64_t digest)
{
    const struct flow_answer *answer = &memo->answer;

    db_write(db, "INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
             DB_VALUES(DB_INT(job_id_make(id, (int)memo->serial)), DB_INT(memo->doubt),
                       DB_INT(digest), DB_INT(answer->ordinal), DB_INT(answer->is_failure),
                       DB_TEXT(answer->activity), DB_TEXT(answer->arguments),
                       DB_TEXT(answer->value)));
}

void flow_rows_add_past(struct db *db, int id, const struct flow_memo *memo)
{
    store_memo(db, id, memo, digest_of(&memo->answer));
}

void flow_rows_remember(struct db *db, int id, const struct flow_memo *memo)
{
    store_memo(db, id, memo, 0);
}

#define MEMO_COLUMNS "id, doubt, ordinal, is_failure, activity, arguments, value"

struct flow_memo flow_rows_memo(sqlite3_stmt *memos)
{
    return (struct flow_memo){
        .serial = job_id_proc(sqlite3_column_int64(memos, 0)),
        .doubt = sqlite3_column_int64(memos, 1),
        .answer = { .ordinal = sqlite3_column_int64(memos, 2),
                    .is_failure = sqlite3_column_int(memos, 3),
                    .activity = db_text(memos, 4),
                    .arguments = db_text(memos, 5),
                    .value = db_text(memos, 6) },
    };
}

bool flow_rows_recall(struct db *db, int id, struct flow_memo *memo, GString *value)
{
    struct job_range range = job_range_of_cluster(id);
    struct flow_answer *answer = &memo->answer;
    sqlite3_stmt *row =
        db_read(db,
                "SELECT " MEMO_COLUMNS " FROM answers INDEXED BY unused_answers"
                " WHERE digest != 0 AND digest = ? AND id BETWEEN ? AND ?"
                " AND activity = ? AND arguments = ? ORDER BY id LIMIT 1",
                DB_VALUES(DB_INT(digest_of(answer)), DB_INT(range.first), DB_INT(range.last),
                          DB_TEXT(answer->activity), DB_TEXT(answer->arguments)));
    struct flow_memo found;

    if (!db_next(db, row))
        return false;
    found = flow_rows_memo(row);
    memo->serial = found.serial;
    answer->ordinal = found.answer.ordinal;
    answer->is_failure = found.answer.is_failure;
    answer->value = g_string_assign(value, found.answer.value)->str;
    db_done(row);
    return true;
}

void flow_rows_settle(struct db *db, int id, int64_t doubt, int64_t new_doubt)
{
    struct job_range range = job_range_of_cluster(id);

    db_write(db,
             "UPDATE answers INDEXED BY doubtful_answers SET doubt = ?"
             " WHERE doubt != 0 AND doubt = ? AND id BETWEEN ? AND ?",
             DB_VALUES(DB_INT(new_doubt), DB_INT(doubt), DB_INT(range.first), DB_INT(range.last)));
}

sqlite3_stmt *flow_rows_memos(struct db *db, int id, int after)
{
    return db_read(
        db, "SELECT " MEMO_COLUMNS " FROM answers WHERE id > ? AND id <= ? ORDER BY id",
        DB_VALUES(DB_INT(job_id_make(id, after)), DB_INT(job_range_of_cluster(id).last)));
}

/* The end */

void flow_rows_store_outline(struct db *db, int id, const char *text)
{
    db_write(db, "INSERT INTO outlines VALUES (?, ?)", DB_VALUES(DB_INT(id), DB_TEXT(text)));
}

char *flow_rows_outline(struct db *db, int id)
{
    sqlite3_stmt *row = db_read(db, "SELECT ad FROM outlines WHERE id = ?", DB_VALUES(DB_INT(id)));
    char *text = db_next(db, row) ? g_strdup(db_text(row, 0)) : NULL;

    db_done(row);
    return text;
}

/* The machine's rows go last, since they tell a later schedd that there is more. */
bool flow_rows_drop_some(struct db *db, int id)
{
    static const char *const slices[] = {
        "DELETE FROM answers WHERE id IN (SELECT id FROM answers WHERE id BETWEEN ? AND ? LIMIT ?)",
        "DELETE FROM nodes WHERE id IN (SELECT id FROM nodes WHERE id BETWEEN ? AND ? LIMIT ?)",
        "DELETE FROM flow_rows WHERE id IN"
        " (SELECT id FROM flow_rows WHERE id BETWEEN ? AND ? LIMIT ?)",
    };
    struct job_range range = job_range_of_cluster(id);

    for (size_t i = 0; i < G_N_ELEMENTS(slices); i++) {
        db_write(db, slices[i], DB_VALUES(DB_INT(range.first), DB_INT(range.last), DB_INT(SLICE)));
        if (db_read_int(db, "SELECT changes()", NULL, 0) == SLICE)
            return true;
    }
    return false;
}

int flow_rows_next_flow(struct db *db, int after)
{
    return job_id_cluster(db_read_int(db, "SELECT min(id) FROM flow_rows WHERE id > ?",
                                      DB_VALUES(DB_INT(job_range_of_cluster(after).last)), 0));
}

void flow_rows_drop(struct db *db, int id)
{
    struct job_range range = job_range_of_cluster(id);

    db_write(db, "DELETE FROM answers WHERE id BETWEEN ? AND ?",
             DB_VALUES(DB_INT(range.first), DB_INT(range.last)));
    db_write(db, "DELETE FROM outlines WHERE id = ?", DB_VALUES(DB_INT(id)));
}
