#include "schedd/intake.h"

#include <string.h>

#include "schedd/cluster_draft.h"
#include "schedd/outbox.h"
#include "schedd/room.h"

enum { LONGEST_KEY = 128, LOG_PATIENCE_MS = 10 * 1000, RESERVATION_S = 24 * 60 * 60 };
enum { SLICE = 1000 }; /* rows */

struct reservation {
    int id;
    struct cluster_draft *draft; /* NULL if an earlier connection has published it */
};

struct intake {
    struct session *session;
    char *key; /* the owner's name, and the client's key */
    GArray *reservations;
    struct draft_review review; /* a refusal is told when there is next an answer to give */
    bool was_published;         /* by an earlier connection */
    /* Once published */
    guint logged; /* how many of the clusters have their events in their logs */
    int64_t deadline_ms;
};

/* It may be what filled the disk, so each commit is small enough for the log as it is. */
static void drop_in_slices(struct db *db, int id)
{
    static const char *const slices[] = {
        "DELETE FROM jobs WHERE id IN (SELECT id FROM jobs WHERE id BETWEEN ? AND ? LIMIT ?)",
        "DELETE FROM nodes WHERE id IN (SELECT id FROM nodes WHERE id BETWEEN ? AND ? LIMIT ?)",
        "DELETE FROM recipes WHERE id IN (SELECT id FROM recipes WHERE id BETWEEN ? AND ? LIMIT ?)",
        "DELETE FROM answers WHERE id IN (SELECT id FROM answers WHERE id BETWEEN ? AND ? LIMIT ?)",
    };
    struct job_range range = job_range_of_cluster(id);

    for (size_t i = 0; i < G_N_ELEMENTS(slices);) {
        db_write(db, slices[i], DB_VALUES(DB_INT(range.first), DB_INT(range.last), DB_INT(SLICE)));
        if (db_read_int(db, "SELECT changes()", NULL, 0) < SLICE)
            i++;
        else
            db_commit(db);
    }
    cluster_draft_drop_rows(db, id);
}

/* A reservation is kept for a while, since its client may be back. */
void intake_recover(struct schedd *schedd)
{
    static const char next[] = "SELECT min(id) FROM clusters WHERE NOT published AND id > ?";
    struct db *db = schedd->db;
    int last = 0;

    for (int id; (id = (int)db_read_int(db, next, DB_VALUES(DB_INT(last)), 0)); last = id)
        drop_in_slices(db, id);
    if (last)
        db_write(db, "DELETE FROM clusters WHERE NOT published AND submitted < ?",
                 DB_VALUES(DB_INT(schedd_wall_s(schedd) - RESERVATION_S)));
}

static struct reservation *reservation_at(const struct intake *intake, guint index)
{
    return &g_array_index(intake->reservations, struct reservation, index);
}

static void intake_free(void *data)
{
    struct intake *intake = data;

    for (guint i = 0; i < intake->reservations->len; i++)
        cluster_draft_free(reservation_at(intake, i)->draft);
    sessions_drop_key(intake->session->schedd->sessions, intake->key);
    g_array_unref(intake->reservations);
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
    room_look(session->schedd);
    session->intake = g_new0(struct intake, 1);
    session->intake->session = session;
    session->intake->key = kept;
    session->intake->reservations = g_array_new(FALSE, FALSE, sizeof(struct reservation));
    if (!session->may_submit)
        xp_fail(&session->intake->review.refusal,
                "a system pool runs no jobs for root, for its daemons or for a uid without an "
                "account; submit as an ordinary user");
    return 0;
}

/* Unlike an error, this tells a client that has sent all before that nothing was queued. */
static int deny(struct intake *intake, const char *why)
{
    struct frame_buffer *out = session_begin(intake->session, MSG_DONE);

    xp_fail(&intake->review.refusal, "%s", why);
    frame_put_int(out, 0);
    frame_put_string(out, why);
    return 0;
}

static int reserve(struct intake *intake)
{
    struct session *session = intake->session;
    struct db *db = session->schedd->db;
    const struct db_value *values =
        DB_VALUES(DB_TEXT(session->owner), DB_TEXT(intake->key + strlen(session->owner) + 1),
                  DB_INT(intake->reservations->len), DB_INT(session->uid),
                  DB_INT(schedd_wall_s(session->schedd)));
    struct draft_origin origin = { .uid = session->uid,
                                   .owner = session->owner,
                                   .review = &intake->review };
    bool is_published = false;
    sqlite3_stmt *row;

    if (*intake->review.refusal.text)
        return session_refuse(session, &intake->review.refusal);
    row = db_read(
        db, "SELECT id, published FROM clusters WHERE owner = ? AND submit_key = ? AND ordinal = ?",
        values);
    if (db_next(db, row)) {
        origin.id = sqlite3_column_int(row, 0);
        is_published = sqlite3_column_int(row, 1);
        db_done(row);
    }
    intake->was_published |= is_published;
    if (!intake->was_published && session->schedd->refusal)
        return deny(intake, session->schedd->refusal);
    if (!origin.id)
        origin.id =
            (int)db_write(db,
                          "INSERT INTO clusters (owner, submit_key, ordinal, uid, submitted)"
                          " VALUES (?, ?, ?, ?, ?)",
                          values);
    g_array_append_vals(
        intake->reservations,
        &(struct reservation){ origin.id,
                               is_published ? NULL : cluster_draft_new(session->schedd, &origin) },
        1);
    frame_put_int(session_begin(session, MSG_DONE), origin.id);
    return 0;
}

static int take(struct intake *intake, struct frame *in)
{
    guint count = intake->reservations->len;
    struct cluster_draft *draft = count > 0 ? reservation_at(intake, count - 1)->draft : NULL;

    if (count == 0 && !*intake->review.refusal.text)
        return -1;
    return draft ? cluster_draft_take(draft, in) : 0;
}

/* Publishing */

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

    for (; intake->logged < intake->reservations->len; intake->logged++) {
        int id = reservation_at(intake, intake->logged)->id;

        if (outbox_delivery(schedd->outbox, job_range_of_cluster(id), LOG_SUBMITTED,
                            &intake->review.warning) != DELIVERY_UNDER_WAY)
            continue;
        if (!schedd_is_due(schedd, intake->deadline_ms))
            return false;
        xp_fail(&intake->review.warning, "the event log does not show the jobs yet, but will");
    }
    answer_publish(intake->session, true, intake->review.warning.text);
    return true;
}

static void for_each_draft(const struct intake *intake, void (*act)(struct cluster_draft *draft))
{
    for (guint i = 0; i < intake->reservations->len; i++) {
        struct cluster_draft *draft = reservation_at(intake, i)->draft;

        if (draft && cluster_draft_size(draft) > 0)
            act(draft);
    }
}

static int publish(struct intake *intake)
{
    struct session *session = intake->session;

    for_each_draft(intake, cluster_draft_review);
    if (*intake->review.refusal.text) {
        answer_publish(session, false, intake->review.refusal.text);
        intake_end(session);
        return 0;
    }
    for_each_draft(intake, cluster_draft_publish);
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
    return in->type == MSG_PUBLISH ? publish(session->intake) : take(session->intake, in);
}
