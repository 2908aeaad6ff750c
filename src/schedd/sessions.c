#include "schedd/sessions.h"

#include "base/hash.h"
#include "classad/footprint.h"
#include "schedd/budgets.h"
#include "schedd/changes.h"
#include "schedd/intake.h"
#include "schedd/listing.h"
#include "schedd/waiting.h"
#include "schedd/workflows.h"

enum { LISTING_LOOKS = 2000, LISTING_MS = 3 }; /* in one turn */
enum { ANSWER_MS = 20, SMALL_REQUEST = 4096 };

struct sessions {
    GQueue owed;          /* those that have an answer coming, and are awake */
    GHashTable *sleepers; /* a GQueue of the others for each cluster */
    GHashTable *keys;
    int copiers;                 /* of the database */
    struct allowance listings;   /* its time is 0 until the turn's first listing */
    const struct budget *lister; /* who had that last */
    bool has_waiter;             /* another user has had none in this turn, */
    bool had_waiter;             /* or in the last, and goes first */
};

struct sessions *sessions_new(void)
{
    struct sessions *sessions = g_new0(struct sessions, 1);

    sessions->sleepers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free);
    sessions->keys = g_hash_table_new(xp_hash_text, g_str_equal);
    return sessions;
}

void sessions_free(struct sessions *sessions)
{
    g_hash_table_unref(sessions->sleepers);
    g_hash_table_unref(sessions->keys);
    g_free(sessions);
}

bool sessions_take_key(struct sessions *sessions, const char *key)
{
    return !g_hash_table_contains(sessions->keys, key) &&
           g_hash_table_add(sessions->keys, (void *)key);
}

void sessions_drop_key(struct sessions *sessions, const char *key)
{
    g_hash_table_remove(sessions->keys, key);
}

bool session_speaks_for(const struct session *session, const char *owner)
{
    return session->is_administrator || g_str_equal(session->owner, owner);
}

struct frame_buffer *session_begin(const struct session *session, int type)
{
    return session->schedd->world->begin(session->conn, type);
}

int session_refuse(const struct session *session, const struct xp_error *err)
{
    frame_put_string(session_begin(session, MSG_ERROR), err->text);
    return 0;
}

void session_answer_later(struct session *session, struct later later)
{
    session->later = later;
    g_queue_push_tail_link(&session->schedd->sessions->owed, &session->link);
}

struct allowance *session_allowance(struct session *session)
{
    struct schedd *schedd = session->schedd;
    struct sessions *sessions = schedd->sessions;
    struct allowance *listings = &sessions->listings;

    if (!schedd->world->has_room(session->conn))
        return NULL;
    if (!listings->until_ms && (!sessions->had_waiter || session->budget != sessions->lister))
        *listings = (struct allowance){ LISTING_LOOKS, schedd_now_ms(schedd) + LISTING_MS };
    if (listings->until_ms && allowance_lasts(listings, schedd)) {
        sessions->lister = session->budget;
        return listings;
    }
    sessions->has_waiter |= session->budget != sessions->lister;
    schedd->world->wake(0, schedd->context);
    return NULL;
}

void session_sleep(struct session *session, int cluster)
{
    struct sessions *sessions = session->schedd->sessions;
    GQueue *sleepers = g_hash_table_lookup(sessions->sleepers, GINT_TO_POINTER(cluster));

    if (!sleepers)
        g_hash_table_insert(sessions->sleepers, GINT_TO_POINTER(cluster), sleepers = g_queue_new());
    g_queue_unlink(&sessions->owed, &session->link);
    g_queue_push_tail_link(sleepers, &session->link);
    session->sleeps_on = cluster;
}

static void rouse(struct session *session)
{
    struct sessions *sessions = session->schedd->sessions;
    void *cluster = GINT_TO_POINTER(session->sleeps_on);
    GQueue *sleepers = g_hash_table_lookup(sessions->sleepers, cluster);

    g_queue_unlink(sleepers, &session->link);
    if (sleepers->length == 0)
        g_hash_table_remove(sessions->sleepers, cluster);
    g_queue_push_tail_link(&sessions->owed, &session->link);
    session->sleeps_on = 0;
}

void sessions_note_change(struct sessions *sessions, int cluster)
{
    GQueue *sleepers;

    while ((sleepers = g_hash_table_lookup(sessions->sleepers, GINT_TO_POINTER(cluster))))
        rouse(g_queue_peek_head(sleepers));
}

static void end_later(struct session *session)
{
    if (!session->later.answer)
        return;
    if (session->sleeps_on)
        rouse(session);
    g_queue_unlink(&session->schedd->sessions->owed, &session->link);
    session->later.free(session->later.state);
    session->later = (struct later){ 0 };
    session->budget->request_bytes -= session->later_bytes;
    session->later_bytes = 0;
}

/* An answer that takes long, as one costly constraint does, makes its user's others wait. */
static void try_answer(struct session *session)
{
    struct schedd *schedd = session->schedd;
    struct pace *pace = &session->budget->answering;
    int64_t began_ms = schedd_now_ms(schedd);
    int64_t work = -classad_work();

    if (pace_is_resting(pace, schedd))
        return;
    if (session->later.answer(session->later.state))
        end_later(session);
    work = MAX(work + classad_work(), (schedd_now_ms(schedd) - began_ms) * CLASSAD_STEPS_PER_MS);
    if (work >= (int64_t)ANSWER_MS * CLASSAD_STEPS_PER_MS)
        pace_note_overrun(pace, schedd, work);
}

void sessions_answer(struct sessions *sessions)
{
    sessions->listings.until_ms = 0;
    sessions->had_waiter = sessions->has_waiter;
    sessions->has_waiter = false;
    for (GList *next = sessions->owed.head; next;) {
        struct session *session = next->data;

        next = next->next;
        try_answer(session);
    }
}

static void set_copying(struct session *session, bool is_copying)
{
    struct schedd *schedd = session->schedd;

    if (is_copying == session->is_copying)
        return;
    session->is_copying = is_copying;
    schedd->sessions->copiers += is_copying ? 1 : -1;
    db_keep_log(schedd->db, schedd->sessions->copiers > 0);
}

/* What a large one is parsed into stays in memory until it has been answered. */
static int serve_selection(struct session *session, struct frame *in,
                           int (*serve)(struct session *session, struct frame *in))
{
    int64_t size = in->end - in->at;
    int64_t bytes = size > SMALL_REQUEST ? size * CLASSAD_MOST_BYTES_PER_CHARACTER : 0;
    struct xp_error err;
    int rc;

    if (bytes > 0 && budget_take_memory(session->schedd, session->budget, bytes, &err) < 0)
        return session_refuse(session, &err);
    rc = serve(session, in);
    if (session->later.answer)
        session->later_bytes = bytes;
    else
        session->budget->request_bytes -= bytes;
    return rc;
}

static int on_request(struct frame *in, void *context)
{
    struct session *session = context;

    if (session->later.answer)
        return -1;
    switch (in->type) {
    case MSG_LIST_JOBS:
    case MSG_LIST_BATCHES:
        return serve_selection(session, in, listing_serve);
    case MSG_KEEP_LOG:
        set_copying(session, true);
        session_begin(session, MSG_DONE);
        return 0;
    case MSG_CHANGE:
        return serve_selection(session, in, changes_serve);
    case MSG_WAIT:
        return serve_selection(session, in, waiting_serve);
    case MSG_FIND_WORKFLOW:
    case MSG_LIST_NODES:
    case MSG_RERUN_NODE:
    case MSG_GET_OUTLINE:
    case MSG_LIST_ANSWERS:
        return workflows_serve(session, in);
    case MSG_GET_PLAN:
    case MSG_SET_PLAN:
        return workflows_serve_plan(session, in);
    default:
        return intake_serve(session, in);
    }
}

static void on_client_gone(void *context)
{
    end_later(context);
    intake_end(context);
    set_copying(context, false);
    g_free(context);
}

static const struct conn_route client_routes[] = {
    { MSG_JOB_AD, on_request },
    { MSG_CLUSTER_AD, on_request },
    { MSG_SUBMIT, on_request },
    { MSG_RESERVE, on_request },
    { MSG_PUBLISH, on_request },
    { MSG_LIST_JOBS, on_request },
    { MSG_LIST_BATCHES, on_request },
    { MSG_CHANGE, on_request },
    { MSG_WAIT, on_request },
    { MSG_NODE, on_request },
    { MSG_CHARTER, on_request },
    { MSG_FIND_WORKFLOW, on_request },
    { MSG_LIST_NODES, on_request },
    { MSG_RERUN_NODE, on_request },
    { MSG_GET_PLAN, on_request },
    { MSG_SET_PLAN, on_request },
    { MSG_GET_OUTLINE, on_request },
    { MSG_LIST_ANSWERS, on_request },
    { MSG_ANSWER, on_request },
    { MSG_KEEP_LOG, on_request },
    { 0 },
};
const struct conn_handler sessions_client_handler = { client_routes, on_client_gone };

struct session *sessions_welcome(struct schedd *schedd, struct conn *conn, uid_t uid,
                                 const char *owner)
{
    struct session *session = g_new(struct session, 1);

    *session = (struct session){
        schedd, conn, uid, g_intern_string(owner), .may_submit = true, .link.data = session
    };
    session->budget = budget_of(schedd, session->owner);
    return session;
}
