#include "transfer/serve.h"

#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "transfer/delivery.h"
#include "transfer/kept.h"
#include "transfer/names.h"
#include "transfer/offer.h"

struct file_server {
    serve_vouch_fn *vouch;
    void *context;
    GMutex lock;
    GCond delivery_ended;
    GHashTable *deliveries; /* the tunnel on which each PLAN_JOB_NAME is delivering */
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
    bool is_delivering;
};

struct file_server *serve_new(serve_vouch_fn *vouch, void *context)
{
    struct file_server *server = g_new0(struct file_server, 1);

    server->vouch = vouch;
    server->context = context;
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

static int vouch(struct session *session, const struct run_id *runs, int count, char **ads)
{
    int denied = session->server->vouch(
        session->server->context, &(struct serve_question){ session->host, runs, count, ads });

    if (denied < 0)
        return 0;
    return mishap_set(&session->mishap, MISHAP_DISOWNED, 0,
                      "job " JOB_ID_FORMAT " is not running there", JOB_ID_PARTS(runs[denied].job));
}

/* The tunnel of a delivery that is under way for one of the jobs, or NULL. */
static struct tunnel *rival(const struct session *session)
{
    struct tunnel *tunnel = NULL;

    for (int i = 0; i < session->count && !tunnel; i++)
        tunnel = g_hash_table_lookup(session->server->deliveries, job_name(session, i));
    return tunnel;
}

/* A rival is on a tunnel that its host has given up. All the jobs are taken in one step, so that
 * two sessions cannot wait for each other. */
static void take_jobs(struct session *session)
{
    struct file_server *server = session->server;
    struct tunnel *earlier;

    g_mutex_lock(&server->lock);
    while ((earlier = rival(session))) {
        tunnel_cut(earlier);
        g_cond_wait(&server->delivery_ended, &server->lock);
    }
    for (int i = 0; i < session->count; i++)
        g_hash_table_insert(server->deliveries, job_name(session, i), session->tunnel);
    g_mutex_unlock(&server->lock);
    session->is_delivering = true;
}

static void release_jobs(struct session *session)
{
    struct file_server *server = session->server;

    g_mutex_lock(&server->lock);
    for (int i = 0; i < session->count; i++)
        g_hash_table_remove(server->deliveries, job_name(session, i));
    g_cond_broadcast(&server->delivery_ended);
    g_mutex_unlock(&server->lock);
    session->is_delivering = false;
}

static int begin_delivery(struct session *session)
{
    struct open_run *run = current(session);

    if (run->delivery)
        return 0;
    if (!session->is_delivering)
        take_jobs(session);
    run->delivery = delivery_new(run->plan);
    return delivery_check_directory(run->plan, &session->mishap);
}

static void close_runs(struct session *session)
{
    for (int i = 0; i < session->count; i++)
        delivery_free(session->runs[i].delivery);
    if (session->is_delivering)
        release_jobs(session);
    for (int i = 0; i < session->count; i++) {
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

static int take_output(struct session *session, int item, const struct plan_place *place,
                       mode_t mode)
{
    bool is_stream = item == PLAN_ITEM_STDOUT || item == PLAN_ITEM_STDERR;

    if (begin_delivery(session) < 0)
        return -1;
    if (is_stream && plan_is_streamed(current(session)->plan, item - PLAN_ITEM_STDOUT))
        return take_stream(session, item - PLAN_ITEM_STDOUT, 0, true, session->tunnel);
    if (S_ISDIR(mode))
        return delivery_take_folder(current(session)->delivery, place, mode, &session->mishap);
    return delivery_take_file(current(session)->delivery, place, is_stream ? 0 : mode | S_IRUSR,
                              session->tunnel, &session->mishap);
}

static int on_output(struct session *session, struct frame *in)
{
    int item = (int)frame_get_range(in, PLAN_ITEM_KEPT, INT32_MAX);
    const char *inside = frame_get_string(in);
    mode_t mode = (mode_t)frame_get_range(in, 0, UINT16_MAX);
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
        rc = take_output(session, item, &place, mode);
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
        if (delivery_sync(session->runs[i].delivery, &session->mishap) < 0)
            return -1;
    }
    if (vouch(session, session->ids, session->count, NULL) < 0)
        return -1;
    return delivery_show(deliveries, count, &session->mishap);
}

static int settle_kept_files(const struct open_run *run, struct run_id id, struct mishap *mishap)
{
    if (run->has_kept_files && kept_settle(run->plan, id, mishap) < 0)
        return -1;
    if (!run->starts_again && run->plan->number[PLAN_KEEPS_EVICTED])
        kept_discard(run->plan, id);
    return 0;
}

static int on_commit(struct session *session, struct frame *in)
{
    for (int i = 0; i < session->count; i++)
        session->runs[i].starts_again = frame_get_int(in);
    if (in->bad)
        return mishap_garbled(&session->mishap);
    if (show_outputs(session) < 0)
        return -1;
    for (int i = 0; i < session->count; i++) {
        if (settle_kept_files(&session->runs[i], session->ids[i], &session->mishap) < 0)
            return -1;
    }
    close_runs(session);
    tunnel_begin(session->tunnel, TALK_DONE);
    return 0;
}

static int handle(struct session *session, struct frame *in)
{
    static const struct {
        int type;
        int (*handle)(struct session *session, struct frame *in);
    } routes[] = {
        { TALK_OPEN, on_open },     { TALK_CONVOY, on_open },   { TALK_TURN, on_turn },
        { TALK_LIST, on_list },     { TALK_WANT, on_want },     { TALK_FOLLOW, on_follow },
        { TALK_OUTPUT, on_output }, { TALK_COMMIT, on_commit },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (routes[i].type == in->type && (session->count > 0 || routes[i].handle == on_open))
            return routes[i].handle(session, in);
    }
    return mishap_garbled(&session->mishap);
}

void serve_tunnel(struct file_server *server, int fd, const char *host)
{
    g_autoptr(GHashTable) sent = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct session session = { server, tunnel_new(fd, TUNNEL_SUBMIT_END), host, .sent = sent };
    struct frame in;

    tunnel_set_patience(session.tunnel, TALK_PATIENCE_MS, -1);
    tunnel_begin(session.tunnel, TALK_GREETING);
    while (tunnel_next(session.tunnel, &in, &session.mishap) == 0 && handle(&session, &in) == 0)
        continue;
    close_runs(&session);
    if (session.mishap.kind == MISHAP_SILENT || session.mishap.kind == MISHAP_GARBLED)
        xp_log("agent: dropped a tunnel from %s: %s", host, session.mishap.error.text);
    if (!mishap_may_pass(&session.mishap))
        tunnel_refuse(session.tunnel, &session.mishap);
    tunnel_free(session.tunnel);
}
