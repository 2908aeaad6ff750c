#include "schedd/outbox.h"

#include <limits.h>
#include <string.h>

#include "base/hash.h"
#include "base/log.h"
#include "schedd/agents.h"

enum {
    BATCH_BYTES = 1 << 20,
    DAWDLE_MS = 250,
    STUCK_MS = 2000,
    SHORTEST_REST_MS = 100,
    LONGEST_REST_MS = 60 * 1000,
    REMEMBERED_LOGS = 100000,
    FORGOTTEN_AT_ONCE = 1000,
    GIVE_UP_MS = 24 * 60 * 60 * 1000,
};

struct outbox {
    struct schedd *schedd;
    int64_t last_seq;
    GHashTable *users; /* by uid */
    GHashTable *logs;  /* by id */
    GQueue resting;    /* logs that failed */
    int64_t rest_ends_ms;
    GQueue dawdling;
    int64_t dawdle_ends_ms;
};

struct user {
    struct outbox *outbox;
    uid_t uid;
    GHashTable *logs; /* by path */
    GQueue ready;
    GQueue writing;
    int64_t sent_ms; /* the last batch */
    /* While logs hang */
    GQueue stuck; /* being written, for too long */
    GPtrArray *hung_folders;
    GQueue parked; /* ready, but in one of those */
};

/* It is in memory only while it has events, and then in one of the queues. */
struct log {
    int64_t id;
    struct user *user;
    char *path;
    int64_t confirmed;
    int64_t last_sent;
    bool in_doubt; /* its first events may have been written */
    bool is_unhurried;
    GQueue *queue;
    GList link;

    char *failure;
    int64_t failing_since_ms;
    int64_t rest_ms;
    int64_t rest_ends_ms;
};

static void log_free(void *data)
{
    struct log *log = data;

    g_free(log->path);
    g_free(log->failure);
    g_free(log);
}

static void user_free(void *data)
{
    g_hash_table_unref(((struct user *)data)->logs);
    g_ptr_array_unref(((struct user *)data)->hung_folders);
    g_free(data);
}

static struct user *user_of(struct outbox *outbox, uid_t uid)
{
    struct user *user = g_hash_table_lookup(outbox->users, GUINT_TO_POINTER(uid));

    if (!user) {
        user = g_new0(struct user, 1);
        user->outbox = outbox;
        user->uid = uid;
        user->hung_folders = g_ptr_array_new_with_free_func(g_free);
        user->logs = g_hash_table_new(xp_hash_text, g_str_equal);
        g_hash_table_insert(outbox->users, GUINT_TO_POINTER(uid), user);
    }
    return user;
}

static void log_move(struct log *log, GQueue *queue)
{
    if (log->queue)
        g_queue_unlink(log->queue, &log->link);
    log->queue = queue;
    if (queue)
        g_queue_push_tail_link(queue, &log->link);
}

/* Should such a log be used again, and a crash follow at once, the agent must read all of it. */
static void forget_old_logs(struct db *db, int64_t last_id)
{
    db_write(db,
             "DELETE FROM logs WHERE id <= ?"
             " AND NOT EXISTS (SELECT 1 FROM outbox WHERE log = logs.id)",
             DB_VALUES(DB_INT(last_id)));
}

static void move_all(GQueue *from, GQueue *to)
{
    while (from->length > 0)
        log_move(g_queue_peek_head(from), to);
}

static struct log *log_of(struct outbox *outbox, uid_t uid, const char *path)
{
    struct db *db = outbox->schedd->db;
    struct user *user = user_of(outbox, uid);
    struct log *log = g_hash_table_lookup(user->logs, path);
    const struct db_value *key = DB_VALUES(DB_INT(uid), DB_TEXT(path));
    sqlite3_stmt *row;

    if (log)
        return log;
    log = g_new(struct log, 1);
    *log = (struct log){ .user = user, .path = g_strdup(path), .link.data = log };
    row = db_read(db, "SELECT id, confirmed FROM logs WHERE uid = ? AND path = ?", key);
    if (db_next(db, row)) {
        log->id = sqlite3_column_int64(row, 0);
        log->confirmed = sqlite3_column_int64(row, 1);
        db_done(row);
    } else {
        log->id = db_write(db, "INSERT INTO logs (uid, path) VALUES (?, ?)", key);
        if (log->id > REMEMBERED_LOGS && log->id % FORGOTTEN_AT_ONCE == 0)
            forget_old_logs(db, log->id - REMEMBERED_LOGS);
    }
    g_hash_table_insert(user->logs, log->path, log);
    g_hash_table_insert(outbox->logs, &log->id, log);
    log_move(log, &user->ready);
    return log;
}

static void log_forget(struct log *log)
{
    log_move(log, NULL);
    g_hash_table_remove(log->user->logs, log->path);
    g_hash_table_remove(log->user->outbox->logs, &log->id);
}

char *outbox_log_path(const struct classad *job)
{
    char *path = classad_eval_string(job, "UserLog", NULL);

    if (path && *path && !g_path_is_absolute(path)) {
        char *directory = classad_eval_string(job, "Iwd", NULL);
        char *name = path;

        /* With a relative Iwd it could begin with OUTBOX_MAIL_PREFIX. */
        path = g_build_filename("/", directory ? directory : "", name, NULL);
        g_free(directory);
        g_free(name);
    }
    if (path && *path && strlen(path) < PATH_MAX && strcmp(path, "/dev/null") != 0)
        return path;
    g_free(path);
    return NULL;
}

static void insert(struct outbox *outbox, const struct log *log, const struct log_entry *entry)
{
    db_write(outbox->schedd->db, "INSERT INTO outbox VALUES (?, ?, ?, ?, ?, ?)",
             DB_VALUES(DB_INT(log->id), DB_INT(++outbox->last_seq), DB_INT(entry->first),
                       DB_INT(entry->count), DB_INT(entry->code), DB_TEXT(entry->text)));
}

void outbox_add(struct outbox *outbox, uid_t uid, const char *path, const struct log_entry *entry)
{
    struct log *log = log_of(outbox, uid, path);

    insert(outbox, log, entry);
    /* Whoever submits again has probably mended the cause. */
    if (entry->code == LOG_SUBMITTED && log->failure) {
        g_free(g_steal_pointer(&log->failure));
        if (log->queue == &outbox->resting)
            log_move(log, &log->user->ready);
    }
}

static void dawdle(struct outbox *outbox, struct log *log)
{
    if (outbox->dawdling.length == 0)
        outbox->dawdle_ends_ms = schedd_now_ms(outbox->schedd) + DAWDLE_MS;
    log_move(log, &outbox->dawdling);
}

void outbox_add_unhurried(struct outbox *outbox, uid_t uid, const char *path,
                          const struct log_entry *entry)
{
    if (!g_hash_table_contains(user_of(outbox, uid)->logs, path)) {
        struct log *log = log_of(outbox, uid, path);

        log->is_unhurried = true;
        dawdle(outbox, log);
    }
    insert(outbox, log_of(outbox, uid, path), entry);
}

static void hurry(struct outbox *outbox, struct log *log)
{
    log->is_unhurried = false;
    if (log->queue != &outbox->dawdling)
        return;
    log_move(log, &log->user->ready);
    outbox->schedd->world->wake(0, outbox->schedd->context);
}

/* Sending */

/* Returns how many entries there are. */
static int read_batch(struct db *db, struct log *log, GArray *entries, GStringChunk *texts)
{
    sqlite3_stmt *rows =
        db_read(db, "SELECT seq, code, job, count, text FROM outbox WHERE log = ? ORDER BY seq",
                DB_VALUES(DB_INT(log->id)));

    for (size_t bytes = 0; bytes < BATCH_BYTES && db_next(db, rows);) {
        struct log_entry entry = { sqlite3_column_int(rows, 1), sqlite3_column_int64(rows, 2),
                                   sqlite3_column_int(rows, 3),
                                   g_string_chunk_insert(texts, db_text(rows, 4)) };

        g_array_append_val(entries, entry);
        log->last_sent = sqlite3_column_int64(rows, 0);
        bytes += entry.count * strlen(entry.text);
        log->is_unhurried &= bytes < BATCH_BYTES;
    }
    db_done(rows);
    return (int)entries->len;
}

static void send_batch(struct schedd *schedd, struct conn *agent, struct log *log)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct log_entry));
    GStringChunk *texts = g_string_chunk_new(4096);
    struct frame_buffer *out = schedd->world->begin(agent, MSG_LOG_APPEND);

    frame_put_int(out, log->id);
    frame_put_string(out, log->path);
    frame_put_int(out, log->confirmed);
    frame_put_int(out, log->in_doubt);
    log->in_doubt = true;
    frame_put_int(out, read_batch(schedd->db, log, entries, texts));
    for (guint i = 0; i < entries->len; i++)
        log_entry_put(out, &g_array_index(entries, struct log_entry, i));
    log_move(log, &log->user->writing);
    g_string_chunk_free(texts);
    g_array_unref(entries);
}

/* One at a time, since a mail that was sent cannot be recognised. A crash may thus repeat one. */
static void send_mail(struct schedd *schedd, struct conn *agent, struct log *log)
{
    sqlite3_stmt *row =
        db_read(schedd->db, "SELECT seq, text FROM outbox WHERE log = ? ORDER BY seq",
                DB_VALUES(DB_INT(log->id)));
    struct frame_buffer *out = schedd->world->begin(agent, MSG_MAIL);

    db_next(schedd->db, row);
    log->last_sent = sqlite3_column_int64(row, 0);
    frame_put_int(out, log->id);
    frame_put_string(out, log->path + strlen(OUTBOX_MAIL_PREFIX));
    frame_put_string(out, schedd->settings.mail_command);
    frame_put_string(out, db_text(row, 1));
    db_done(row);
    log_move(log, &log->user->writing);
}

static void send_next(struct schedd *schedd, struct conn *agent, struct log *log)
{
    if (g_str_has_prefix(log->path, OUTBOX_MAIL_PREFIX))
        send_mail(schedd, agent, log);
    else
        send_batch(schedd, agent, log);
}

/* Logs that hang. Half of the agent's room is always kept back, so when they have filled the rest,
 * logs in other folders can still be written. */

static bool is_window_full(const struct user *user)
{
    return user->writing.length >= (LOG_BATCHES_AT_ONCE - user->stuck.length + 1) / 2;
}

/* With its last slash. */
static char *common_folder(const GQueue *logs)
{
    const char *first = ((const struct log *)logs->head->data)->path;
    size_t length = strlen(first);

    for (const GList *each = logs->head; each; each = each->next) {
        while (length > 0 && (first[length - 1] != '/' ||
                              strncmp(first, ((const struct log *)each->data)->path, length) != 0))
            length--;
    }
    return g_strndup(first, length);
}

static void set_aside_if_stuck(struct user *user)
{
    if (user->ready.length == 0 || user->writing.length == 0 || !is_window_full(user) ||
        !schedd_is_due(user->outbox->schedd, user->sent_ms + STUCK_MS))
        return;
    g_ptr_array_add(user->hung_folders, common_folder(&user->writing));
    move_all(&user->writing, &user->stuck);
    user->outbox->schedd->world->wake(0, user->outbox->schedd->context);
}

static bool is_in_hung_folder(const struct log *log)
{
    for (guint i = 0; i < log->user->hung_folders->len; i++) {
        if (g_str_has_prefix(log->path, log->user->hung_folders->pdata[i]))
            return true;
    }
    return false;
}

static void forget_hangs(struct user *user)
{
    g_ptr_array_set_size(user->hung_folders, 0);
    move_all(&user->stuck, &user->writing);
    move_all(&user->parked, &user->ready);
}

static void serve_user(void *uid XP_UNUSED, void *data, void *context)
{
    struct user *user = data;
    struct schedd *schedd = context;
    struct conn *agent;

    while (user->ready.length > 0 && !is_window_full(user) &&
           (agent = agents_reach(schedd->agents, user->uid)) && schedd->world->has_room(agent)) {
        struct log *log = g_queue_peek_head(&user->ready);

        if (is_in_hung_folder(log)) {
            log_move(log, &user->parked);
        } else {
            send_next(schedd, agent, log);
            user->sent_ms = schedd_now_ms(schedd);
        }
    }
    set_aside_if_stuck(user);
}

static void end_rests(struct outbox *outbox)
{
    int64_t now_ms = schedd_now_ms(outbox->schedd);

    outbox->rest_ends_ms = INT64_MAX;
    for (GList *next = outbox->resting.head; next;) {
        struct log *log = next->data;

        next = next->next;
        if (now_ms >= log->rest_ends_ms)
            log_move(log, &log->user->ready);
        else
            outbox->rest_ends_ms = MIN(outbox->rest_ends_ms, log->rest_ends_ms);
    }
}

void outbox_send(struct outbox *outbox)
{
    while (schedd_is_due(outbox->schedd, outbox->rest_ends_ms))
        end_rests(outbox);
    while (outbox->dawdling.length > 0 && schedd_is_due(outbox->schedd, outbox->dawdle_ends_ms)) {
        struct log *log = g_queue_peek_head(&outbox->dawdling);

        log_move(log, &log->user->ready);
    }
    g_hash_table_foreach(outbox->users, serve_user, outbox->schedd);
}

/* Agents */

static void drop_sent(struct db *db, struct log *log)
{
    db_write(db, "DELETE FROM outbox WHERE log = ? AND seq <= ?",
             DB_VALUES(DB_INT(log->id), DB_INT(log->last_sent)));
    if (!db_read_int(db, "SELECT 1 FROM outbox WHERE log = ?", DB_VALUES(DB_INT(log->id)), 0))
        log_forget(log);
    else if (log->is_unhurried)
        dawdle(log->user->outbox, log);
    else
        log_move(log, &log->user->ready);
}

static void take_failure(struct outbox *outbox, struct log *log, const char *failure)
{
    int64_t now_ms = schedd_now_ms(outbox->schedd);

    if (!log->failure) {
        xp_log("%s; trying again for a day", failure);
        log->failing_since_ms = now_ms;
        log->rest_ms = 0;
    }
    g_free(log->failure);
    log->failure = g_strdup(failure);
    if (now_ms - log->failing_since_ms >= GIVE_UP_MS) {
        xp_log("%s; dropping its events", failure);
        log->last_sent = outbox->last_seq;
        drop_sent(outbox->schedd->db, log);
        return;
    }
    log->rest_ms = CLAMP(2 * log->rest_ms, SHORTEST_REST_MS, LONGEST_REST_MS);
    log->rest_ends_ms = now_ms + log->rest_ms;
    outbox->rest_ends_ms = MIN(outbox->rest_ends_ms, log->rest_ends_ms);
    log_move(log, &outbox->resting);
}

int outbox_take_result(struct outbox *outbox, uid_t uid, struct frame *in)
{
    struct user *user = user_of(outbox, uid);
    struct schedd *schedd = user->outbox->schedd;
    int64_t id = frame_get_int(in);
    enum log_result result = frame_get_range(in, LOG_WRITTEN, LOG_FAILED);
    int64_t offset = frame_get_range(in, 0, INT64_MAX);
    const char *failure = frame_get_string(in);
    struct log *log = g_hash_table_lookup(user->outbox->logs, &id);

    if (log && log->queue == &user->stuck)
        forget_hangs(user);
    if (in->bad || !log || log->queue != &user->writing)
        return -1;
    if (result == LOG_FAILED) {
        take_failure(user->outbox, log, failure);
        return 0;
    }
    g_free(g_steal_pointer(&log->failure));
    log->confirmed = offset;
    log->in_doubt = false;
    db_write(schedd->db, "UPDATE logs SET confirmed = ? WHERE id = ?",
             DB_VALUES(DB_INT(offset), DB_INT(id)));
    if (result == LOG_WRITTEN)
        drop_sent(schedd->db, log);
    else
        log_move(log, &user->ready);
    return 0;
}

void outbox_lose_agent(struct outbox *outbox, uid_t uid)
{
    struct user *user = user_of(outbox, uid);

    forget_hangs(user);
    move_all(&user->writing, &user->ready);
}

/* How far it is */

bool outbox_is_writing(struct outbox *outbox, uid_t uid, const char *path)
{
    struct log *log = g_hash_table_lookup(user_of(outbox, uid)->logs, path);

    if (log)
        hurry(outbox, log);
    return log && !log->failure;
}

enum delivery outbox_delivery(struct outbox *outbox, struct job_range jobs, int highest_code,
                              struct xp_error *err)
{
    struct db *db = outbox->schedd->db;
    /* The limit bounds the cost of a failing log that has many events. */
    sqlite3_stmt *rows =
        db_read(db, "SELECT log FROM outbox WHERE job BETWEEN ? AND ? AND code <= ? LIMIT 256",
                DB_VALUES(DB_INT(jobs.first), DB_INT(jobs.last), DB_INT(highest_code)));
    enum delivery delivery = DELIVERY_DONE;

    while (delivery != DELIVERY_UNDER_WAY && db_next(db, rows)) {
        int64_t id = sqlite3_column_int64(rows, 0);
        struct log *log = g_hash_table_lookup(outbox->logs, &id);

        hurry(outbox, log);
        delivery = log->failure ? DELIVERY_FAILING : DELIVERY_UNDER_WAY;
        if (log->failure)
            xp_fail(err, "%s", log->failure);
    }
    db_done(rows);
    return delivery;
}

bool outbox_is_busy(const struct outbox *outbox)
{
    return g_hash_table_size(outbox->logs) > outbox->resting.length;
}

struct outbox *outbox_load(struct schedd *schedd)
{
    struct outbox *outbox = g_new(struct outbox, 1);
    sqlite3_stmt *rows;

    *outbox = (struct outbox){
        .schedd = schedd,
        .last_seq = db_read_int(schedd->db, "SELECT max(seq) FROM outbox", NULL, 0),
        .users = g_hash_table_new_full(NULL, NULL, NULL, user_free),
        .logs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, log_free),
        .rest_ends_ms = INT64_MAX,
    };
    rows = db_read(schedd->db, "SELECT uid, path FROM logs WHERE id IN (SELECT log FROM outbox)",
                   NULL);
    while (db_next(schedd->db, rows))
        log_of(outbox, sqlite3_column_int64(rows, 0), db_text(rows, 1))->in_doubt = true;
    return outbox;
}

void outbox_free(struct outbox *outbox)
{
    g_hash_table_unref(outbox->users);
    g_hash_table_unref(outbox->logs);
    g_free(outbox);
}
