#include "schedd/intake.h"

#include <string.h>

#include "job/job_attributes.h"
#include "schedd/admission.h"
#include "schedd/classes.h"
#include "schedd/outbox.h"

enum {
    LONGEST_KEY = 128,
    LONGEST_LABEL = 4096, /* of a batch's name or command, as summaries show it */
    LOG_PATIENCE_MS = 10 * 1000,
    RESERVATION_S = 24 * 60 * 60,
};

/* Jobs in a row that share an event log. */
struct log_run {
    char *path;
    int first_proc;
    int count;
};

struct draft {
    int id;
    bool published; /* by an earlier connection; what comes again is ignored */
    struct classad *ad;
    char *batch_name;
    char *command;
    GByteArray *states; /* a job_state for each job */
    GArray *logs;       /* struct log_run */
};

struct intake {
    struct session *session;
    char *key; /* the owner's name, and the client's key */
    GPtrArray *drafts;
    int64_t job_count;
    struct xp_error refusal; /* the first; it is told when there is next an answer to give */
    struct xp_error warning;
    /* Once published */
    guint logged; /* how many of the drafts have their events in their logs */
    int64_t deadline_ms;
};

static void drop_jobs(struct db *db, int cluster)
{
    struct job_range range = job_range_of_cluster(cluster);

    db_write(db, "DELETE FROM jobs WHERE id BETWEEN ? AND ?",
             DB_VALUES(DB_INT(range.first), DB_INT(range.last)));
    db_write(db, "DELETE FROM cluster_ads WHERE id = ?", DB_VALUES(DB_INT(cluster)));
}

/* A reservation is kept for a while, since its client may be back. */
void intake_recover(struct schedd *schedd)
{
    struct db *db = schedd->db;
    sqlite3_stmt *rows = db_read(db, "SELECT id FROM clusters WHERE NOT published", NULL);
    bool any = false;

    for (; db_next(db, rows); any = true)
        drop_jobs(db, sqlite3_column_int(rows, 0));
    if (any)
        db_write(db, "DELETE FROM clusters WHERE NOT published AND submitted < ?",
                 DB_VALUES(DB_INT(schedd_wall_s(schedd) - RESERVATION_S)));
}

static void clear_log_run(void *run)
{
    g_free(((struct log_run *)run)->path);
}

static void draft_free(void *data)
{
    struct draft *draft = data;

    classad_unref(draft->ad);
    g_free(draft->batch_name);
    g_free(draft->command);
    g_byte_array_unref(draft->states);
    g_array_unref(draft->logs);
    g_free(draft);
}

static void intake_free(void *data)
{
    struct intake *intake = data;
    struct schedd *schedd = intake->session->schedd;

    for (guint i = 0; i < intake->drafts->len; i++) {
        const struct draft *draft = intake->drafts->pdata[i];

        if (!draft->published)
            drop_jobs(schedd->db, draft->id);
    }
    sessions_drop_key(schedd->sessions, intake->key);
    g_ptr_array_unref(intake->drafts);
    g_free(intake->key);
    g_free(intake);
}

void intake_end(struct session *session)
{
    if (session->intake)
        intake_free(g_steal_pointer(&session->intake));
}

static int begin(struct session *session, struct frame *in)
{
    const char *key = frame_get_string(in);
    char *kept;

    if (in->bad || session->intake || strlen(key) > LONGEST_KEY)
        return -1;
    kept = g_strconcat(session->owner, "/", key, NULL);
    if (!sessions_take_key(session->schedd->sessions, kept)) {
        g_free(kept);
        return -1;
    }
    session->intake = g_new0(struct intake, 1);
    session->intake->session = session;
    session->intake->key = kept;
    session->intake->drafts = g_ptr_array_new_with_free_func(draft_free);
    return 0;
}

static int reserve(struct intake *intake)
{
    struct session *session = intake->session;
    struct db *db = session->schedd->db;
    const struct db_value *values = DB_VALUES(
        DB_TEXT(session->owner), DB_TEXT(intake->key + strlen(session->owner) + 1),
        DB_INT(intake->drafts->len), DB_INT(session->uid), DB_INT(schedd_wall_s(session->schedd)));
    sqlite3_stmt *row;
    struct draft *draft;

    if (*intake->refusal.text)
        return session_refuse(session, &intake->refusal);
    draft = g_new0(struct draft, 1);
    draft->states = g_byte_array_new();
    draft->logs = g_array_new(FALSE, FALSE, sizeof(struct log_run));
    g_array_set_clear_func(draft->logs, clear_log_run);
    g_ptr_array_add(intake->drafts, draft);
    row = db_read(
        db, "SELECT id, published FROM clusters WHERE owner = ? AND submit_key = ? AND ordinal = ?",
        values);
    if (db_next(db, row)) {
        draft->id = sqlite3_column_int(row, 0);
        draft->published = sqlite3_column_int(row, 1);
        db_done(row);
    } else {
        draft->id =
            (int)db_write(db,
                          "INSERT INTO clusters (owner, submit_key, ordinal, uid, submitted)"
                          " VALUES (?, ?, ?, ?, ?)",
                          values);
    }
    frame_put_int(session_begin(session, MSG_DONE), draft->id);
    return 0;
}

/* Ads */

static struct classad *parse_ad(const char *text, struct xp_error *err)
{
    struct classad *ad;

    if (strlen(text) > JOB_AD_MAX_SIZE) {
        xp_fail(err, "a job's attributes are over the limit of %d MiB", JOB_AD_MAX_SIZE >> 20);
        return NULL;
    }
    if (!(ad = classad_parse(text, CLASSAD_NEW, err))) {
        xp_wrap(err, "the schedd cannot read a job's ad");
        return NULL;
    }
    for (size_t i = classad_count(ad); i-- > 0;) {
        if (job_attribute_is_protected(classad_name_at(ad, i)))
            classad_remove(ad, classad_name_at(ad, i));
    }
    /* A job may ask to start out held, and for nothing else. */
    if (classad_lookup(ad, "JobStatus")) {
        bool held = classad_int_or(ad, "JobStatus", 0) == JOB_STATUS_HELD;

        classad_set_int(ad, "JobStatus", held ? JOB_STATUS_HELD : JOB_STATUS_IDLE);
    }
    return ad;
}

static void add_schedd_attributes(struct classad *ad, const struct session *session, int cluster)
{
    static const char *const starting_values[][2] = {
        { "JobStatus", "1" },
        { "JobPrio", "0" },
        { "NumJobStarts", "0" },
        { "NumJobCompletions", "0" },
        { "RemoteWallClockTime", "0.0" },
        { "RemoteUserCpu", "0.0" },
        { "RemoteSysCpu", "0.0" },
    };
    char *user = g_strconcat(session->owner, "@", session->schedd->settings.uid_domain, NULL);
    int64_t now = schedd_wall_s(session->schedd);

    classad_set_int(ad, "ClusterId", cluster);
    classad_set_string(ad, "Owner", session->owner);
    classad_set_string(ad, "User", user);
    classad_set_int(ad, "QDate", now);
    classad_set_int(ad, "EnteredCurrentStatus", now);
    for (size_t i = 0; i < G_N_ELEMENTS(starting_values); i++) {
        if (!classad_lookup(ad, starting_values[i][0]))
            classad_set_text(ad, starting_values[i][0], starting_values[i][1], CLASSAD_NEW, NULL);
    }
    g_free(user);
}

static void take_cluster_ad(struct intake *intake, struct draft *draft, const char *text)
{
    char *stored;

    if (!(draft->ad = parse_ad(text, &intake->refusal)))
        return;
    add_schedd_attributes(draft->ad, intake->session, draft->id);
    stored = classad_to_text(draft->ad);
    db_write(intake->session->schedd->db, "INSERT INTO cluster_ads VALUES (?, ?)",
             DB_VALUES(DB_INT(draft->id), DB_TEXT(stored)));
    g_free(stored);
}

static char *label(const struct classad *ad, const char *name)
{
    char *text = classad_eval_string(ad, name, NULL);
    char *shown = g_strndup(text ? text : "", LONGEST_LABEL);

    g_free(text);
    return shown;
}

static void note_log(struct draft *draft, int proc, char *path)
{
    struct log_run *last = draft->logs->len > 0
                               ? &g_array_index(draft->logs, struct log_run, draft->logs->len - 1)
                               : NULL;

    if (path && last && last->first_proc + last->count == proc &&
        last->count < LOG_ENTRY_MAX_COUNT && strcmp(last->path, path) == 0) {
        last->count++;
        g_free(path);
    } else if (path) {
        g_array_append_vals(draft->logs, &(struct log_run){ path, proc, 1 }, 1);
    }
}

static int check_count(struct intake *intake)
{
    const struct schedd *schedd = intake->session->schedd;

    return admission_check_count(schedd->settings.admission, intake->job_count,
                                 queue_count_owned(schedd->queue, intake->session->owner),
                                 &intake->refusal);
}

static void take_job_ad(struct intake *intake, struct draft *draft, const char *text)
{
    int proc = (int)draft->states->len;
    struct classad *ad;
    guint8 state;
    char *stored;

    intake->job_count++;
    if (check_count(intake) < 0 || !(ad = parse_ad(text, &intake->refusal)))
        return;
    stored = classad_to_text(ad);
    classad_set_int(ad, "ProcId", proc);
    classad_chain(ad, draft->ad);
    admission_check_job(intake->session->schedd->settings.admission, ad, &intake->warning,
                        &intake->refusal);
    state = classad_int_or(ad, "JobStatus", 0) == JOB_STATUS_HELD ? JOB_HELD : JOB_IDLE;
    db_write(intake->session->schedd->db, "INSERT INTO jobs VALUES (?, ?, 0, ?)",
             DB_VALUES(DB_INT(job_id_make(draft->id, proc)), DB_INT(state), DB_TEXT(stored)));
    g_byte_array_append(draft->states, &state, 1);
    note_log(draft, proc, outbox_log_path(ad));
    if (proc == 0) {
        draft->batch_name = label(ad, "JobBatchName");
        draft->command = label(ad, "Cmd");
    }
    g_free(stored);
    classad_unref(ad);
}

static int take_ad(struct intake *intake, struct frame *in)
{
    bool is_cluster_ad = in->type == MSG_CLUSTER_AD;
    int64_t cluster = is_cluster_ad ? frame_get_int(in) : 0;
    const char *text = frame_get_string(in);
    struct draft *draft;

    if (in->bad || intake->drafts->len == 0)
        return -1;
    draft = intake->drafts->pdata[intake->drafts->len - 1];
    if (draft->published || *intake->refusal.text)
        return 0;
    if (is_cluster_ad == (draft->ad != NULL))
        return -1;
    if (!is_cluster_ad)
        take_job_ad(intake, draft, text);
    else if (cluster == draft->id)
        take_cluster_ad(intake, draft, text);
    else
        xp_fail(&intake->refusal, "the submit was interrupted for too long; submit again");
    return 0;
}

/* Publishing */

static void publish_draft(const struct session *session, struct draft *draft)
{
    struct schedd *schedd = session->schedd;
    char *event = event_text_submitted(schedd_wall_s(schedd), schedd->host_name);

    draft->published = true;
    db_write(
        schedd->db,
        "UPDATE clusters SET published = 1, size = ?, batch_name = ?, command = ? WHERE id = ?",
        DB_VALUES(DB_INT(draft->states->len), DB_TEXT(draft->batch_name), DB_TEXT(draft->command),
                  DB_INT(draft->id)));
    queue_add_cluster(schedd->queue, draft->id, draft->states);
    classes_add_from(schedd->classes, job_id_make(draft->id, 0));
    for (guint i = 0; i < draft->logs->len; i++) {
        const struct log_run *run = &g_array_index(draft->logs, struct log_run, i);
        job_id first = job_id_make(draft->id, run->first_proc);

        outbox_add(schedd->outbox, session->uid, run->path,
                   &(struct log_entry){ LOG_SUBMITTED, first, run->count, event });
    }
    g_free(event);
}

static void answer_publish(const struct session *session, bool queued, const char *remark)
{
    struct frame_buffer *out = session_begin(session, MSG_DONE);

    frame_put_int(out, queued);
    frame_put_string(out, remark);
}

/* Programs that follow an event log expect the jobs to be in it when the submit returns. */
static bool answer_once_logged(void *state)
{
    struct intake *intake = state;
    struct schedd *schedd = intake->session->schedd;

    for (; intake->logged < intake->drafts->len; intake->logged++) {
        const struct draft *draft = intake->drafts->pdata[intake->logged];

        if (outbox_delivery(schedd->outbox, job_range_of_cluster(draft->id), LOG_SUBMITTED,
                            &intake->warning) != DELIVERY_UNDER_WAY)
            continue;
        if (!schedd_is_due(schedd, intake->deadline_ms))
            return false;
        xp_fail(&intake->warning, "the event log does not show the jobs yet, but will");
    }
    answer_publish(intake->session, true, intake->warning.text);
    return true;
}

static int publish(struct intake *intake)
{
    struct session *session = intake->session;

    if (!*intake->refusal.text && intake->job_count > 0)
        check_count(intake); /* another submit may have come in meanwhile */
    if (*intake->refusal.text) {
        answer_publish(session, false, intake->refusal.text);
        intake_end(session);
        return 0;
    }
    for (guint i = 0; i < intake->drafts->len; i++) {
        struct draft *draft = intake->drafts->pdata[i];

        if (draft->states->len > 0)
            publish_draft(session, draft);
    }
    intake->deadline_ms = schedd_now_ms(session->schedd) + LOG_PATIENCE_MS;
    session->intake = NULL;
    session_answer_later(session, (struct later){ answer_once_logged, intake_free, intake });
    return 0;
}

int intake_serve(struct session *session, struct frame *in)
{
    if (in->type == MSG_SUBMIT)
        return begin(session, in);
    if (!session->intake)
        return -1;
    if (in->type == MSG_RESERVE)
        return reserve(session->intake);
    return in->type == MSG_PUBLISH ? publish(session->intake) : take_ad(session->intake, in);
}
