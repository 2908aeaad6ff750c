#include "transfer/serve.h"

#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/log.h"
#include "transfer/delivery.h"
#include "transfer/kept.h"
#include "transfer/names.h"
#include "transfer/offer.h"
#include "transfer/receipts.h"

enum { RIVAL_PATIENCE_MS = 1000, STUCK_MS = 2000 };

struct file_server {
    serve_vouch_fn *vouch;
    void *context;
    GMutex lock;
    GCond job_put_down;
    GHashTable *sessions;
    /* Each has sessions, by PLAN_JOB_NAME */
    GHashTable *hands;
    GHashTable *deliveries; /* whose its hidden names are */
};

struct open_run {
    struct plan *plan;
    struct offer *offer;
    struct delivery *delivery;
    int output_count;
    bool has_kept_files;
    bool starts_again;
};

struct session {
    struct file_server *server;
    struct tunnel *tunnel;
    const char *host;
    GHashTable *sent; /* for its offers */
    struct mishap mishap;
    /* Of the open runs */
    int count;
    int turn;
    struct run_id ids[TALK_LARGEST_CONVOY];
    struct open_run runs[TALK_LARGEST_CONVOY];
    struct receipts *receipts; /* NULL unless one has been asked for */
    char *in_hand;             /* the name of one, or NULL */
};

struct file_server *serve_new(serve_vouch_fn *vouch, void *context)
{
    struct file_server *server = g_new0(struct file_server, 1);

    server->vouch = vouch;
    server->context = context;
    server->sessions = g_hash_table_new(NULL, NULL);
    server->hands = g_hash_table_new(g_str_hash, g_str_equal);
    server->deliveries = g_hash_table_new(g_str_hash, g_str_equal);
    return server;
}

static struct open_run *current(struct session *session)
{
    return &session->runs[session->turn];
}

static char *job_name(const struct session *session, int index)
{
    return session->runs[index].plan->text[PLAN_JOB_NAME];
}

static int ask(struct session *session, const struct serve_question *question)
{
    int denied = session->server->vouch(session->server->context, question);

    if (denied < 0)
        return 0;
    return mishap_set(&session->mishap, MISHAP_DISOWNED, 0,
                      "job " JOB_ID_FORMAT " is not running there",
                      JOB_ID_PARTS(question->runs[denied].job));
}

static int vouch(struct session *session, const struct run_id *runs, int count, char **ads)
{
    return ask(session, &(struct serve_question){ session->host, runs, count, .ads = ads });
}

/* Rivals. One is on a tunnel that its host has given up, perhaps because it hangs in a folder. It
 * then keeps only the job that it has in hand, and no further thread joins it there. */

static void put_down(struct session *session)
{
    struct file_server *server = session->server;

    if (!session->in_hand)
        return;
    g_mutex_lock(&server->lock);
    g_hash_table_remove(server->hands, g_steal_pointer(&session->in_hand));
    g_cond_broadcast(&server->job_put_down);
    g_mutex_unlock(&server->lock);
}

static bool is_ousted(const struct session *session, int index)
{
    return session->runs[index].delivery &&
           g_hash_table_lookup(session->server->deliveries, job_name(session, index)) != session;
}

/* A job's files are touched only while it is in hand. Fails if a rival keeps it, or has taken over
 * its delivery. */
static bool try_to_pick_up(struct session *session, int index, int64_t patience_ms)
{
    struct file_server *server = session->server;
    gint64 until_us = g_get_monotonic_time() + patience_ms * 1000;
    char *name = job_name(session, index);
    const struct session *rival;
    bool may_wait = patience_ms > 0;

    put_down(session);
    g_mutex_lock(&server->lock);
    may_wait &= !is_ousted(session, index);
    while ((rival = g_hash_table_lookup(server->hands, name)) && may_wait) {
        tunnel_cut(rival->tunnel);
        may_wait = g_cond_wait_until(&server->job_put_down, &server->lock, until_us);
    }
    if (!rival && !is_ousted(session, index))
        g_hash_table_insert(server->hands, session->in_hand = name, session);
    g_mutex_unlock(&server->lock);
    return session->in_hand != NULL;
}

static int pick_up(struct session *session, int index)
{
    if (try_to_pick_up(session, index, RIVAL_PATIENCE_MS))
        return 0;
    return mishap_set(&session->mishap, MISHAP_LOST, EBUSY, "another tunnel has the job");
}

static int begin_delivery(struct session *session)
{
    struct file_server *server = session->server;
    struct open_run *run = current(session);
    const struct session *rival;

    if (run->delivery)
        return 0;
    g_mutex_lock(&server->lock);
    if ((rival = g_hash_table_lookup(server->deliveries, session->in_hand)))
        tunnel_cut(rival->tunnel);
    g_hash_table_replace(server->deliveries, session->in_hand, session);
    g_mutex_unlock(&server->lock);
    run->delivery = delivery_new(run->plan);
    return delivery_check_directory(run->plan, &session->mishap);
}

static void end_delivery(struct session *session, int index)
{
    struct file_server *server = session->server;

    if (try_to_pick_up(session, index, 0))
        delivery_free(session->runs[index].delivery);
    else
        delivery_abandon(session->runs[index].delivery);
    g_mutex_lock(&server->lock);
    if (g_hash_table_lookup(server->deliveries, job_name(session, index)) == session)
        g_hash_table_remove(server->deliveries, job_name(session, index));
    g_mutex_unlock(&server->lock);
}

static void close_runs(struct session *session)
{
    receipts_free(g_steal_pointer(&session->receipts));
    for (int i = 0; i < session->count; i++) {
        if (session->runs[i].delivery)
            end_delivery(session, i);
        put_down(session);
        offer_free(session->runs[i].offer);
        plan_free(session->runs[i].plan);
    }
    session->count = session->turn = 0;
}

/* Requests */

static int add_run(struct session *session, const char *ad, const char *slot)
{
    struct plan *plan = plan_of_job(ad, slot, &session->mishap);

    if (!plan)
        return -1;
    session->runs[session->count++] = (struct open_run){ .plan = plan };
    for (int i = 0; i < session->count - 1; i++) {
        if (strcmp(job_name(session, i), plan->text[PLAN_JOB_NAME]) == 0)
            return mishap_garbled(&session->mishap);
    }
    plan_put(tunnel_begin(session->tunnel, TALK_PLAN), plan);
    return 0;
}

static int on_open(struct session *session, struct frame *in)
{
    int count = in->type == TALK_OPEN ? 1 : (int)frame_get_range(in, 1, TALK_LARGEST_CONVOY);
    char *ads[TALK_LARGEST_CONVOY] = { NULL };
    const char *slot;
    int rc = 0;

    close_runs(session);
    for (int i = 0; i < count; i++)
        session->ids[i] = run_id_get(in);
    slot = frame_get_string(in);
    if (in->bad)
        return mishap_garbled(&session->mishap);
    if (vouch(session, session->ids, count, ads) < 0)
        return -1;
    for (int i = 0; i < count; i++) {
        rc = rc < 0 ? rc : add_run(session, ads[i], slot);
        g_free(ads[i]);
    }
    return rc;
}

static int on_turn(struct session *session, struct frame *in)
{
    session->turn = (int)frame_get_range(in, 0, session->count - 1);
    return in->bad ? mishap_garbled(&session->mishap) : 0;
}

static int on_bid(struct session *session, struct frame *in)
{
    enum bid bid = frame_get_range(in, BID_FAILED, BID_FINAL);
    enum bid_answer answer = BID_GRANTED;

    if (in->bad)
        return mishap_garbled(&session->mishap);
    if (ask(session, &(struct serve_question){ session->host, &session->ids[session->turn], 1,
                                               .bid = bid, .answer = &answer }) < 0)
        return -1;
    frame_put_int(tunnel_begin(session->tunnel, TALK_DONE), answer);
    return 0;
}

/* With no tunnel, it empties the file. What this writes is seen at once. */
static int take_stream(struct session *session, int stream, int64_t offset, bool is_whole,
                       struct tunnel *tunnel)
{
    struct delivery *delivery = delivery_new(current(session)->plan);
    int rc = vouch(session, &session->ids[session->turn], 1, NULL);

    if (rc == 0)
        rc = delivery_take_stream(delivery, stream, offset, is_whole, tunnel, &session->mishap);
    delivery_free(delivery);
    return rc;
}

static int on_list(struct session *session, struct frame *in XP_UNUSED)
{
    struct open_run *run = current(session);

    if (run->offer)
        return mishap_garbled(&session->mishap);
    if (delivery_check_directory(run->plan, &session->mishap) < 0)
        return -1;
    for (int stream = 0; stream < PLAN_STREAM_COUNT; stream++) {
        if (plan_is_streamed(run->plan, stream) && take_stream(session, stream, 0, true, NULL) < 0)
            return -1;
    }
    run->offer = offer_list(session->tunnel, session->sent, run->plan, session->ids[session->turn],
                            &session->mishap);
    return run->offer ? 0 : -1;
}

static int on_want(struct session *session, struct frame *in)
{
    int64_t index = frame_get_int(in);

    if (in->bad || !current(session)->offer)
        return mishap_garbled(&session->mishap);
    return offer_send(current(session)->offer, index, &session->mishap);
}

static int on_follow(struct session *session, struct frame *in)
{
    int stream = (int)frame_get_range(in, 0, PLAN_STREAM_COUNT - 1);
    int64_t offset = frame_get_range(in, 0, INT64_MAX / 2);

    if (in->bad || !plan_is_streamed(current(session)->plan, stream))
        return mishap_garbled(&session->mishap);
    if (take_stream(session, stream, offset, false, session->tunnel) < 0)
        return -1;
    tunnel_begin(session->tunnel, TALK_DONE);
    return 0;
}

static bool find_place(struct session *session, int item, const char *inside, bool is_folder,
                       struct plan_place *place)
{
    struct open_run *run = current(session);

    if (item != PLAN_ITEM_KEPT)
        return plan_admits(run->plan, item, inside, is_folder, place);
    *place = (struct plan_place){ kept_incoming(run->plan, session->ids[session->turn]),
                                  g_strdup(inside) };
    run->has_kept_files = true;
    return run->plan->number[PLAN_KEEPS_EVICTED] && name_stays_inside(inside) &&
           !name_has_own_part(inside);
}

static void promise_receipt(struct session *session, int64_t label)
{
    const struct open_run *run = current(session);
    const char *hidden = delivery_latest_hidden(run->delivery);

    if (!hidden || !run->plan->number[PLAN_CACHES_OUTPUTS])
        return;
    if (!session->receipts)
        session->receipts = receipts_new();
    receipts_promise(session->receipts, label, hidden);
}

static int take_output(struct session *session, int item, const struct plan_place *place,
                       mode_t mode, int64_t label)
{
    bool is_stream = item == PLAN_ITEM_STDOUT || item == PLAN_ITEM_STDERR;

    if (begin_delivery(session) < 0)
        return -1;
    if (is_stream && plan_is_streamed(current(session)->plan, item - PLAN_ITEM_STDOUT))
        return take_stream(session, item - PLAN_ITEM_STDOUT, 0, true, session->tunnel);
    if (S_ISDIR(mode))
        return delivery_take_folder(current(session)->delivery, place, mode, &session->mishap);
    if (delivery_take_file(current(session)->delivery, place, is_stream ? 0 : mode | S_IRUSR,
                           session->tunnel, &session->mishap) < 0)
        return -1;
    if (label)
        promise_receipt(session, label);
    return 0;
}

static int on_output(struct session *session, struct frame *in)
{
    int item = (int)frame_get_range(in, PLAN_ITEM_KEPT, INT32_MAX);
    const char *inside = frame_get_string(in);
    mode_t mode = (mode_t)frame_get_range(in, 0, UINT16_MAX);
    int64_t label = in->at < in->end ? frame_get_int(in) : 0;
    struct plan_place place = { 0 };
    int rc;

    if (in->bad ||
        (session->count > 1 && ++current(session)->output_count > TALK_MOST_CONVOY_OUTPUTS))
        return mishap_garbled(&session->mishap);
    if (!find_place(session, item, inside, S_ISDIR(mode), &place))
        rc = mishap_set(&session->mishap, MISHAP_GARBLED, EPERM,
                        "job " JOB_ID_FORMAT " may have no such output as '%.200s'",
                        JOB_ID_PARTS(session->ids[session->turn].job), inside);
    else
        rc = take_output(session, item, &place, mode, label);
    plan_place_clear(&place);
    return rc;
}

static int show_outputs(struct session *session)
{
    struct delivery *deliveries[TALK_LARGEST_CONVOY] = { NULL };
    int count = 0;

    for (int i = 0; i < session->count; i++) {
        if (!session->runs[i].delivery)
            continue;
        deliveries[count++] = session->runs[i].delivery;
        if (pick_up(session, i) < 0 ||
            delivery_sync(session->runs[i].delivery, &session->mishap) < 0)
            return -1;
    }
    if (vouch(session, session->ids, session->count, NULL) < 0)
        return -1;
    for (int i = 0; i < session->count; i++) {
        if (session->runs[i].delivery &&
            (pick_up(session, i) < 0 ||
             delivery_show(session->runs[i].delivery, &session->mishap) < 0))
            return -1;
    }
    put_down(session);
    return delivery_seal(deliveries, count, &session->mishap);
}

static int settle_kept_files(const struct open_run *run, struct run_id id, struct mishap *mishap)
{
    if (run->has_kept_files && kept_settle(run->plan, id, mishap) < 0)
        return -1;
    if (!run->starts_again && run->plan->number[PLAN_KEEPS_EVICTED])
        kept_discard(run->plan, id);
    return 0;
}

static void confirm_commit(struct session *session, int64_t began_us)
{
    struct frame_buffer *out = tunnel_begin(session->tunnel, TALK_DONE);

    if (session->receipts)
        receipts_verify(session->receipts);
    frame_put_int(out, xp_boot_us() - began_us);
    if (session->receipts)
        receipts_put(out, session->receipts);
}

static int on_commit(struct session *session, struct frame *in)
{
    int64_t began_us = xp_boot_us();

    for (int i = 0; i < session->count; i++)
        session->runs[i].starts_again = frame_get_int(in);
    if (in->bad)
        return mishap_garbled(&session->mishap);
    if (show_outputs(session) < 0)
        return -1;
    for (int i = 0; i < session->count; i++) {
        if (pick_up(session, i) < 0 ||
            settle_kept_files(&session->runs[i], session->ids[i], &session->mishap) < 0)
            return -1;
    }
    confirm_commit(session, began_us);
    close_runs(session);
    return 0;
}

static int handle(struct session *session, struct frame *in)
{
    static const struct {
        int type;
        bool needs_job_in_hand;
        int (*handle)(struct session *session, struct frame *in);
    } routes[] = {
        { TALK_OPEN, false, on_open },    { TALK_CONVOY, false, on_open },
        { TALK_TURN, false, on_turn },    { TALK_LIST, true, on_list },
        { TALK_WANT, true, on_want },     { TALK_FOLLOW, true, on_follow },
        { TALK_OUTPUT, true, on_output }, { TALK_COMMIT, false, on_commit },
        { TALK_BID, false, on_bid },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (routes[i].type != in->type || (session->count == 0 && routes[i].handle != on_open))
            continue;
        if (routes[i].needs_job_in_hand && pick_up(session, session->turn) < 0)
            return -1;
        return routes[i].handle(session, in);
    }
    return mishap_garbled(&session->mishap);
}

int serve_count_stuck(struct file_server *server)
{
    GHashTableIter each;
    void *session;
    int count = 0;

    g_mutex_lock(&server->lock);
    g_hash_table_iter_init(&each, server->sessions);
    while (g_hash_table_iter_next(&each, &session, NULL))
        count += tunnel_neglect_ms(((struct session *)session)->tunnel) > STUCK_MS;
    g_mutex_unlock(&server->lock);
    return count;
}

static void set_listed(struct session *session, bool is_listed)
{
    g_mutex_lock(&session->server->lock);
    if (is_listed)
        g_hash_table_add(session->server->sessions, session);
    else
        g_hash_table_remove(session->server->sessions, session);
    g_mutex_unlock(&session->server->lock);
}

void serve_tunnel(struct file_server *server, int fd, const char *host)
{
    g_autoptr(GHashTable) sent = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct session session = { server, tunnel_new(fd, TUNNEL_SUBMIT_END), host, .sent = sent };
    struct frame in;

    tunnel_set_patience(session.tunnel, TALK_PATIENCE_MS, -1);
    tunnel_begin(session.tunnel, TALK_GREETING);
    set_listed(&session, true);
    while (tunnel_next(session.tunnel, &in, &session.mishap) == 0 && handle(&session, &in) == 0)
        put_down(&session);
    close_runs(&session);
    set_listed(&session, false);
    if (session.mishap.kind == MISHAP_SILENT || session.mishap.kind == MISHAP_GARBLED)
        xp_log("agent: dropped a tunnel from %s: %s", host, session.mishap.error.text);
    if (!mishap_may_pass(&session.mishap))
        tunnel_refuse(session.tunnel, &session.mishap);
    tunnel_free(session.tunnel);
}
