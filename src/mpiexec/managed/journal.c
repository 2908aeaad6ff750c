#include "mpiexec/managed/journal.h"

#include <string.h>
#include <unistd.h>

#include "store/db.h"

/* A row's id is its rank and then a serial number, so a rank's rows lie together and in order. */
enum { SERIAL_BITS = 42, ROW_BYTES = 16 };

static const char *const steps[] = {
    "CREATE TABLE job (ranks, command, owner, is_void);"
    "CREATE TABLE senders (rank INTEGER PRIMARY KEY, pieces, digest);"
    "CREATE TABLE finished (rank INTEGER PRIMARY KEY, status);"
    "CREATE TABLE pieces (id INTEGER PRIMARY KEY, piece);"
    "CREATE TABLE notes (id INTEGER PRIMARY KEY, fates, memory);"
    "CREATE TABLE shown (id INTEGER PRIMARY KEY, lines, column);"
    "CREATE TABLE files (stream INTEGER PRIMARY KEY, path, size);",
};
static const struct db_schema schema = { "rescue file", 0x78706d72, steps, G_N_ELEMENTS(steps) };

/* Memory knows which rows there are, so a rank costs no query for what it lacks. */
struct account {
    struct progress progress;
    int64_t piece_bytes;
    int64_t note_bytes;
    int status;
    bool has_moved_on; /* its progress, since the last commit */
    bool has_sender_row;
    bool has_shown;
};

struct journal {
    struct db *db;
    char *path;
    int ranks;
    struct account *accounts;
    GArray *moved_on; /* ranks */
    int64_t serial;
    int64_t bytes;
    bool is_void;
    bool has_content;
    struct xp_error refusal;
    struct frame_buffer piece;
    GByteArray *buffers[2];
};

static int64_t first_id(int64_t rank)
{
    return rank << SERIAL_BITS;
}

static int64_t next_id(struct journal *journal, int rank)
{
    journal->has_content = true;
    return first_id(rank) + journal->serial++;
}

static void charge(struct journal *journal, int64_t *bytes, int64_t size)
{
    *bytes += size + ROW_BYTES;
    journal->bytes += size + ROW_BYTES;
}

/* Writing */

void journal_add_piece(struct journal *journal, const struct piece *piece)
{
    struct frame_buffer *out = &journal->piece;

    out->size = 0;
    frame_begin(out, 0);
    piece_put(out, piece);
    db_write(journal->db, "INSERT INTO pieces VALUES (?, ?)",
             DB_VALUES(DB_INT(next_id(journal, piece->to)),
                       DB_BLOB(out->data + FRAME_HEADER_SIZE, out->size - FRAME_HEADER_SIZE)));
    charge(journal, &journal->accounts[piece->to].piece_bytes,
           (int64_t)out->size - FRAME_HEADER_SIZE);
}

void journal_add_progress(struct journal *journal, int rank, struct progress progress)
{
    struct account *account = &journal->accounts[rank];

    account->progress = progress;
    if (!account->has_moved_on)
        g_array_append_val(journal->moved_on, rank);
    account->has_moved_on = true;
}

int64_t journal_add_note(struct journal *journal, int rank, struct frame fates, struct frame memory)
{
    int64_t size = (int64_t)(fields_size(&fates) + fields_size(&memory));

    db_write(journal->db, "INSERT INTO notes VALUES (?, ?, ?)",
             DB_VALUES(DB_INT(next_id(journal, rank)), DB_BLOB(fates.at, fields_size(&fates)),
                       DB_BLOB(memory.at, fields_size(&memory))));
    journal->bytes += size;
    return journal->accounts[rank].note_bytes += size;
}

void journal_add_shown(struct journal *journal, int rank, int stream, struct text_place place)
{
    db_write(journal->db, "REPLACE INTO shown VALUES (?, ?, ?)",
             DB_VALUES(DB_INT(first_id(rank) + stream), DB_INT(place.lines), DB_INT(place.column)));
    journal->accounts[rank].has_shown = journal->has_content = true;
}

void journal_add_finish(struct journal *journal, int rank, int status)
{
    struct account *account = &journal->accounts[rank];
    const struct db_value *rows = DB_VALUES(DB_INT(first_id(rank)), DB_INT(first_id(rank + 1)));

    if (account->piece_bytes > 0)
        db_write(journal->db, "DELETE FROM pieces WHERE id >= ? AND id < ?", rows);
    if (account->note_bytes > 0)
        db_write(journal->db, "DELETE FROM notes WHERE id >= ? AND id < ?", rows);
    if (account->has_shown)
        db_write(journal->db, "DELETE FROM shown WHERE id >= ? AND id < ?", rows);
    if (account->has_sender_row)
        db_write(journal->db, "DELETE FROM senders WHERE rank = ?", DB_VALUES(DB_INT(rank)));
    db_write(journal->db, "REPLACE INTO finished VALUES (?, ?)",
             DB_VALUES(DB_INT(rank), DB_INT(status)));
    journal->bytes -= account->piece_bytes + account->note_bytes;
    journal->has_content = true;
    *account = (struct account){ .status = status };
}

void journal_set_file_size(struct journal *journal, int stream, const char *path, int64_t size)
{
    db_write(journal->db, "REPLACE INTO files VALUES (?, ?, ?)",
             DB_VALUES(DB_INT(stream), DB_TEXT(path), DB_INT(size)));
}

void journal_void(struct journal *journal)
{
    db_write(journal->db, "UPDATE job SET is_void = 1", NULL);
    journal->is_void = true;
    journal_commit(journal);
}

void journal_commit(struct journal *journal)
{
    for (guint i = 0; i < journal->moved_on->len; i++) {
        int rank = g_array_index(journal->moved_on, int, i);
        struct account *account = &journal->accounts[rank];

        if (!account->has_moved_on)
            continue;
        db_write(journal->db, "REPLACE INTO senders VALUES (?, ?, ?)",
                 DB_VALUES(DB_INT(rank), DB_INT(account->progress.pieces),
                           DB_INT((int64_t)account->progress.digest)));
        account->has_moved_on = false;
        account->has_sender_row = true;
    }
    g_array_set_size(journal->moved_on, 0);
    db_commit(journal->db);
}

/* Reading */

bool journal_has_changes(const struct journal *journal)
{
    return db_has_changes(journal->db) || journal->moved_on->len > 0;
}

int64_t journal_bytes(const struct journal *journal)
{
    return journal->bytes;
}

bool journal_is_of_use(const struct journal *journal)
{
    return journal->has_content && !journal->is_void;
}

const struct xp_error *journal_failure(const struct journal *journal)
{
    return *journal->refusal.text ? &journal->refusal : db_failure(journal->db);
}

int journal_status(const struct journal *journal, int rank)
{
    return journal->accounts[rank].status;
}

struct text_place journal_shown(struct journal *journal, int rank, int stream)
{
    struct text_place place = { 0 };
    sqlite3_stmt *row;

    if (!journal->accounts[rank].has_shown)
        return place;
    row = db_read(journal->db, "SELECT lines, column FROM shown WHERE id = ?",
                  DB_VALUES(DB_INT(first_id(rank) + stream)));
    while (db_next(journal->db, row))
        place = (struct text_place){ sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1) };
    return place;
}

int64_t journal_file_size(struct journal *journal, int stream, const char *path)
{
    return db_read_int(journal->db, "SELECT max(size, 0) FROM files WHERE stream = ? AND path = ?",
                       DB_VALUES(DB_INT(stream), DB_TEXT(path)), 0);
}

static struct frame append_column(GByteArray *buffer, sqlite3_stmt *row, int column)
{
    const void *bytes = sqlite3_column_blob(row, column);

    if (bytes)
        g_byte_array_append(buffer, bytes, sqlite3_column_bytes(row, column));
    return fields_in(buffer->data, buffer->len);
}

void journal_read_dossier(struct journal *journal, int rank, struct dossier *dossier)
{
    sqlite3_stmt *rows;

    dossier->progress = journal->accounts[rank].progress;
    if (journal->accounts[rank].note_bytes == 0)
        return;
    g_byte_array_set_size(journal->buffers[0], 0);
    g_byte_array_set_size(journal->buffers[1], 0);
    rows =
        db_read(journal->db, "SELECT fates, memory FROM notes WHERE id >= ? AND id < ? ORDER BY id",
                DB_VALUES(DB_INT(first_id(rank)), DB_INT(first_id(rank + 1))));
    while (db_next(journal->db, rows)) {
        dossier->fates = append_column(journal->buffers[0], rows, 0);
        dossier->memory = append_column(journal->buffers[1], rows, 1);
    }
}

bool journal_begin_feed(const struct journal *journal, int rank, struct feed *feed)
{
    *feed = (struct feed){ first_id(rank), first_id(rank) + journal->serial };
    return journal->accounts[rank].piece_bytes > 0;
}

static void refuse_damage(struct journal *journal)
{
    xp_fail(&journal->refusal, "%s is damaged; move it away to start afresh", journal->path);
}

bool journal_feed(struct journal *journal, struct feed *feed, struct piece *piece)
{
    sqlite3_stmt *row =
        db_read(journal->db, "SELECT id, piece FROM pieces WHERE id >= ? AND id < ? ORDER BY id",
                DB_VALUES(DB_INT(feed->next), DB_INT(feed->end)));
    struct frame in;

    if (!db_next(journal->db, row))
        return false;
    feed->next = sqlite3_column_int64(row, 0) + 1;
    in = append_column(g_byte_array_set_size(journal->buffers[0], 0), row, 1);
    db_done(row);
    *piece = piece_get(&in, journal->ranks);
    if (in.bad)
        refuse_damage(journal);
    return !in.bad;
}

/* Opening */

enum table { SENDERS, FINISHED, PIECES, NOTES, SHOWN };

static void load_row(struct journal *journal, enum table table, int64_t id, int64_t a, int64_t b)
{
    int64_t rank = table <= FINISHED ? id : id >> SERIAL_BITS;
    struct account *account;

    if (rank < 0 || rank >= journal->ranks || a < 0 || (table == NOTES && a > TICKET_MOST_PAST)) {
        refuse_damage(journal);
        return;
    }
    account = &journal->accounts[rank];
    journal->has_content = true;
    account->has_shown |= table == SHOWN;
    account->has_sender_row |= table == SENDERS;
    if (table == SENDERS)
        account->progress = (struct progress){ a, b };
    else if (table == FINISHED)
        account->status = (int)(a & UINT16_MAX);
    else if (table != SHOWN)
        *(table == PIECES ? &account->piece_bytes : &account->note_bytes) = a;
    if (table == PIECES || table == NOTES) {
        journal->bytes += a;
        journal->serial = MAX(journal->serial, id - first_id(rank) + 1);
    }
}

static void load(struct journal *journal)
{
    sqlite3_stmt *rows = db_read(
        journal->db,
        "SELECT 0, rank, pieces, digest FROM senders "
        "UNION ALL SELECT 1, rank, status, 0 FROM finished "
        "UNION ALL SELECT 2, max(id), sum(length(piece) + ?1), 0 FROM pieces GROUP BY id >> ?2 "
        "UNION ALL SELECT 3, max(id), sum(length(fates) + length(memory)), 0 FROM notes "
        "    GROUP BY id >> ?2 "
        "UNION ALL SELECT 4, id, lines, column FROM shown",
        DB_VALUES(DB_INT(ROW_BYTES), DB_INT(SERIAL_BITS)));

    while (db_next(journal->db, rows))
        load_row(journal, sqlite3_column_int(rows, 0), sqlite3_column_int64(rows, 1),
                 sqlite3_column_int64(rows, 2), sqlite3_column_int64(rows, 3));
}

static void start_afresh(struct journal *journal, const struct journal_job *job)
{
    db_write(journal->db, "DELETE FROM job", NULL);
    db_script(journal->db, "DELETE FROM senders; DELETE FROM finished; DELETE FROM pieces;"
                           "DELETE FROM notes; DELETE FROM shown; DELETE FROM files");
    db_write(journal->db, "INSERT INTO job VALUES (?, ?, ?, 0)",
             DB_VALUES(DB_INT(job->ranks), DB_TEXT(job->command),
                       DB_TEXT(job->owner ? job->owner : "")));
    db_commit(journal->db);
}

/* Returns whether the job can resume from it. */
static bool is_for(struct journal *journal, const struct journal_job *job)
{
    sqlite3_stmt *row =
        db_read(journal->db, "SELECT ranks, command, owner FROM job WHERE NOT is_void", NULL);
    bool is_same = false;

    while (db_next(journal->db, row)) {
        is_same = sqlite3_column_int64(row, 0) == job->ranks &&
                  strcmp(db_text(row, 1), job->command) == 0;
        if (job->owner ? strcmp(db_text(row, 2), job->owner) != 0 : !is_same)
            xp_fail(&journal->refusal, "%s is the rescue file of another job: %d ranks of %s",
                    journal->path, sqlite3_column_int(row, 0), db_text(row, 1));
    }
    return is_same && !journal_failure(journal);
}

/* A crash of the host may lose the last commits, but leaves an earlier state whole. */
struct journal *journal_open(const char *path, const struct journal_job *job)
{
    g_autofree char *folder = path ? g_path_get_dirname(path) : NULL;
    g_autofree char *name = g_path_get_basename(path ? path : "journal");
    struct journal *journal = g_new(struct journal, 1);

    *journal = (struct journal){
        .db = db_open(folder, name, NULL),
        .path = g_strdup(path),
        .ranks = job->ranks,
        .accounts = g_new0(struct account, job->ranks),
        .moved_on = g_array_new(FALSE, FALSE, sizeof(int)),
        .buffers = { g_byte_array_new(), g_byte_array_new() },
    };
    for (int rank = 0; rank < job->ranks; rank++)
        journal->accounts[rank].status = -1;
    db_script(journal->db, "PRAGMA synchronous = NORMAL");
    db_migrate(journal->db, &schema);
    if (is_for(journal, job))
        load(journal);
    else if (!journal_failure(journal))
        start_afresh(journal, job);
    return journal;
}

/* Deleted first, it is not synced in vain. */
void journal_close(struct journal *journal, bool keeps_file)
{
    g_autofree char *log = g_strconcat(journal->path, "-wal", NULL);

    if (!keeps_file && journal->path) {
        unlink(journal->path);
        unlink(log);
    }
    db_close(journal->db);
    g_free(journal->path);
    g_free(journal->accounts);
    g_array_unref(journal->moved_on);
    g_byte_array_unref(journal->buffers[0]);
    g_byte_array_unref(journal->buffers[1]);
    frame_buffer_clear(&journal->piece);
    g_free(journal);
}
