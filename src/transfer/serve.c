#include "transfer/serve.h"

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

struct session {
    struct file_server *server;
    struct tunnel *tunnel;
    const char *host;
    struct mishap mishap;
    /* Of the open run */
    struct run_id run;
    struct plan *plan;
    struct offer *offer;
    struct delivery *delivery;
    bool has_kept_files;
};

struct file_server *serve_new(serve_vouch_fn *vouch, void *context)
{
    struct file_server *server = g_new0(struct file_server, 1);

    server->vouch = vouch;
    server->context = context;
    server->deliveries = g_hash_table_new(g_str_hash, g_str_equal);
    return server;
}

static char *vouched_ad(struct session *session)
{
    char *ad = session->server->vouch(session->server->context, session->run, session->host);

    if (!ad)
        mishap_set(&session->mishap, MISHAP_DISOWNED, 0,
                   "job " JOB_ID_FORMAT " is not running there", JOB_ID_PARTS(session->run.job));
    return ad;
}

static int vouch_again(struct session *session)
{
    g_autofree char *ad = vouched_ad(session);

    return ad ? 0 : -1;
}

/* One that is under way already is on a tunnel that its host has given up. */
static int begin_delivery(struct session *session)
{
    struct file_server *server = session->server;
    char *name = session->plan->text[PLAN_JOB_NAME];
    struct tunnel *earlier;

    if (session->delivery)
        return 0;
    g_mutex_lock(&server->lock);
    while ((earlier = g_hash_table_lookup(server->deliveries, name))) {
        tunnel_cut(earlier);
        g_cond_wait(&server->delivery_ended, &server->lock);
    }
    g_hash_table_insert(server->deliveries, name, session->tunnel);
    g_mutex_unlock(&server->lock);
    session->delivery = delivery_new(session->plan);
    return delivery_check_directory(session->plan, &session->mishap);
}

static void close_run(struct session *session)
{
    struct file_server *server = session->server;

    if (!session->plan)
        return;
    if (session->delivery) {
        g_clear_pointer(&session->delivery, delivery_free);
        g_mutex_lock(&server->lock);
        g_hash_table_remove(server->deliveries, session->plan->text[PLAN_JOB_NAME]);
        g_cond_broadcast(&server->delivery_ended);
        g_mutex_unlock(&server->lock);
    }
    g_clear_pointer(&session->offer, offer_free);
    g_clear_pointer(&session->plan, plan_free);
    session->has_kept_files = false;
}

/* Requests */

static int on_open(struct session *session, struct frame *in)
{
    g_autofree char *ad = NULL;
    const char *slot;

    close_run(session);
    session->run = run_id_get(in);
    slot = frame_get_string(in);
    if (in->bad)
        return mishap_garbled(&session->mishap);
    if (!(ad = vouched_ad(session)) || !(session->plan = plan_of_job(ad, slot, &session->mishap)))
        return -1;
    plan_put(tunnel_begin(session->tunnel, TALK_PLAN), session->plan);
    return 0;
}

/* With no tunnel, it empties the file. What this writes is seen at once. */
static int take_stream(struct session *session, int stream, int64_t offset, bool is_whole,
                       struct tunnel *tunnel)
{
    struct delivery *delivery = delivery_new(session->plan);
    int rc = vouch_again(session);

    if (rc == 0)
        rc = delivery_take_stream(delivery, stream, offset, is_whole, tunnel, &session->mishap);
    delivery_free(delivery);
    return rc;
}

static int on_list(struct session *session, struct frame *in XP_UNUSED)
{
    if (session->offer)
        return mishap_garbled(&session->mishap);
    if (delivery_check_directory(session->plan, &session->mishap) < 0)
        return -1;
    for (int stream = 0; stream < PLAN_STREAM_COUNT; stream++) {
        if (plan_is_streamed(session->plan, stream) &&
            take_stream(session, stream, 0, true, NULL) < 0)
            return -1;
    }
    session->offer = offer_list(session->tunnel, session->plan, session->run, &session->mishap);
    return session->offer ? 0 : -1;
}

static int on_want(struct session *session, struct frame *in)
{
    int64_t index = frame_get_int(in);

    if (in->bad || !session->offer)
        return mishap_garbled(&session->mishap);
    return offer_send(session->offer, index, &session->mishap);
}

static int on_follow(struct session *session, struct frame *in)
{
    int stream = (int)frame_get_range(in, 0, PLAN_STREAM_COUNT - 1);
    int64_t offset = frame_get_range(in, 0, INT64_MAX / 2);

    if (in->bad || !plan_is_streamed(session->plan, stream))
        return mishap_garbled(&session->mishap);
    if (take_stream(session, stream, offset, false, session->tunnel) < 0)
        return -1;
    tunnel_begin(session->tunnel, TALK_DONE);
    return 0;
}

static bool find_place(struct session *session, int item, const char *inside, bool is_folder,
                       struct plan_place *place)
{
    if (item != PLAN_ITEM_KEPT)
        return plan_admits(session->plan, item, inside, is_folder, place);
    *place = (struct plan_place){ kept_incoming(session->plan, session->run), g_strdup(inside) };
    session->has_kept_files = true;
    return session->plan->number[PLAN_KEEPS_EVICTED] && name_stays_inside(inside) &&
           !name_has_own_part(inside);
}

static int take_output(struct session *session, int item, const struct plan_place *place,
                       mode_t mode)
{
    bool is_stream = item == PLAN_ITEM_STDOUT || item == PLAN_ITEM_STDERR;

    if (begin_delivery(session) < 0)
        return -1;
    if (is_stream && plan_is_streamed(session->plan, item - PLAN_ITEM_STDOUT))
        return take_stream(session, item - PLAN_ITEM_STDOUT, 0, true, session->tunnel);
    if (S_ISDIR(mode))
        return delivery_take_folder(session->delivery, place, mode, &session->mishap);
    return delivery_take_file(session->delivery, place, is_stream ? 0 : mode | S_IRUSR,
                              session->tunnel, &session->mishap);
}

static int on_output(struct session *session, struct frame *in)
{
    int item = (int)frame_get_range(in, PLAN_ITEM_KEPT, INT32_MAX);
    const char *inside = frame_get_string(in);
    mode_t mode = (mode_t)frame_get_range(in, 0, UINT16_MAX);
    struct plan_place place = { 0 };
    int rc;

    if (in->bad)
        return mishap_garbled(&session->mishap);
    if (!find_place(session, item, inside, S_ISDIR(mode), &place))
        rc = mishap_set(&session->mishap, MISHAP_GARBLED, EPERM,
                        "job " JOB_ID_FORMAT " may have no such output as '%.200s'",
                        JOB_ID_PARTS(session->run.job), inside);
    else
        rc = take_output(session, item, &place, mode);
    plan_place_clear(&place);
    return rc;
}

static int on_commit(struct session *session, struct frame *in)
{
    bool starts_again = frame_get_int(in);
    struct mishap *mishap = &session->mishap;

    if (in->bad)
        return mishap_garbled(mishap);
    if (session->delivery && delivery_sync(session->delivery, mishap) < 0)
        return -1;
    if (vouch_again(session) < 0 ||
        (session->delivery && delivery_show(session->delivery, mishap) < 0) ||
        (session->has_kept_files && kept_settle(session->plan, session->run, mishap) < 0))
        return -1;
    if (!starts_again && session->plan->number[PLAN_KEEPS_EVICTED])
        kept_discard(session->plan, session->run);
    close_run(session);
    tunnel_begin(session->tunnel, TALK_DONE);
    return 0;
}

static int handle(struct session *session, struct frame *in)
{
    static const struct {
        int type;
        int (*handle)(struct session *session, struct frame *in);
    } routes[] = {
        { TALK_OPEN, on_open },     { TALK_LIST, on_list },     { TALK_WANT, on_want },
        { TALK_FOLLOW, on_follow }, { TALK_OUTPUT, on_output }, { TALK_COMMIT, on_commit },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (routes[i].type == in->type && (session->plan || in->type == TALK_OPEN))
            return routes[i].handle(session, in);
    }
    return mishap_garbled(&session->mishap);
}

void serve_tunnel(struct file_server *server, int fd, const char *host)
{
    struct session session = { server, tunnel_new(fd, TUNNEL_SUBMIT_END), .host = host };
    struct frame in;

    tunnel_set_patience(session.tunnel, TALK_PATIENCE_MS, -1);
    tunnel_begin(session.tunnel, TALK_GREETING);
    while (tunnel_next(session.tunnel, &in, &session.mishap) == 0 && handle(&session, &in) == 0)
        continue;
    close_run(&session);
    if (session.mishap.kind == MISHAP_SILENT || session.mishap.kind == MISHAP_GARBLED)
        xp_log("agent: dropped a tunnel from %s: %s", host, session.mishap.error.text);
    if (!mishap_may_pass(&session.mishap))
        tunnel_refuse(session.tunnel, &session.mishap);
    tunnel_free(session.tunnel);
}
