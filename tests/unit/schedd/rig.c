#include "unit/schedd/rig.h"

#include "base/outcome.h"
#include "match/market.h"
#include "schedd/demands.h"
#include "schedd/dispatch.h"
#include "schedd/sessions.h"
#include "unit/frames.h"
#include "unit/unit.h"

static int64_t now_ms = 1000000;
static int64_t ms_per_reading;

static int64_t read_clock(void)
{
    return now_ms += ms_per_reading;
}

static struct frame_buffer *begin(struct conn *conn, int type)
{
    frame_begin(&conn->heard, type);
    return &conn->heard;
}

static bool has_room(struct conn *conn)
{
    return !conn->is_full;
}

static void close_conn(struct conn *conn)
{
    if (conn)
        conn->handler = NULL;
}

static void start_agent(uid_t uid XP_UNUSED, void *context)
{
    ((struct rig *)context)->agents_asked_for++;
}

static void wake(int64_t at_ms XP_UNUSED, void *context XP_UNUSED)
{
}

static void send_early(struct conn *conn)
{
    conn->early_frames++;
}

static void fail(const struct xp_error *err)
{
    g_error("%s", err->text);
}

struct frame_buffer *rig_say(struct conn *conn, int type)
{
    frame_begin(&conn->said, type);
    return &conn->said;
}

static int on_reads(struct frame *in, void *context)
{
    return demands_take_reads(context, in);
}

static void on_matchmaker_gone(void *context)
{
    demands_set_conn(context, NULL);
}

static void start(struct rig *rig)
{
    static const struct conn_route routes[] = { { MSG_READS, on_reads }, { 0 } };
    static const struct conn_handler handler = { routes, on_matchmaker_gone };
    struct frame_buffer *reads;

    schedd_open(&rig->schedd);
    rig->client.handler = &sessions_client_handler;
    rig->client.context = sessions_welcome(&rig->schedd, &rig->client, 1000, "ann");
    rig->matchmaker.handler = &handler;
    rig->matchmaker.context = rig->schedd.demands;
    demands_set_conn(rig->schedd.demands, &rig->matchmaker);
    reads = rig_say(&rig->matchmaker, MSG_READS);
    frame_put_int(reads, 0);
    frame_put_int(reads, false);
    frame_put_strings(reads, NULL);
    rig_turn(rig, 0);
}

static void each_conn(struct rig *rig, void (*act)(struct conn *conn))
{
    act(&rig->client);
    act(&rig->startd);
    act(&rig->agent);
    act(&rig->matchmaker);
    for (size_t i = 0; i < G_N_ELEMENTS(rig->others); i++)
        act(&rig->others[i]);
}

static void hang_up(struct conn *conn)
{
    if (conn->handler)
        conn->handler->closed(conn->context);
    frame_buffer_clear(&conn->said);
    frame_buffer_clear(&conn->heard);
    *conn = (struct conn){ 0 };
}

void rig_open(struct rig *rig)
{
    static const struct schedd_world world = {
        read_clock, read_clock, begin, has_room, close_conn, start_agent, wake, send_early,
    };

    *rig = (struct rig){
        .schedd = { &world, rig, "here",
                    .settings = { RIG_LEASE_MS, RIG_INTERVAL_MS, .heartbeat_limit_ms = 8000,
                                  .pool_host = "local", .uid_domain = "here" },
                    .next_serial = 1, .db = db_open(NULL, "queue", fail) },
    };
    start(rig);
}

void rig_close(struct rig *rig)
{
    each_conn(rig, hang_up);
    schedd_close(&rig->schedd);
    db_close(rig->schedd.db);
}

void rig_restart(struct rig *rig)
{
    each_conn(rig, hang_up);
    schedd_close(&rig->schedd);
    if (db_has_changes(rig->schedd.db))
        db_script(rig->schedd.db, "ROLLBACK");
    start(rig);
}

static void forget_heard(struct conn *conn)
{
    conn->heard.size = 0;
}

static void deliver(struct conn *conn)
{
    for (size_t at = 0, size = 0; at < conn->said.size; at += size) {
        const struct conn_route *route = conn->handler->routes;
        struct frame in;

        size = frame_measure(conn->said.data + at, NULL);
        in = frame_open(conn->said.data + at, size);
        while (route->type != in.type)
            route++;
        CU_ASSERT_EQUAL(route->handle(&in, conn->context), 0);
    }
    conn->said.size = 0;
}

void rig_turn(struct rig *rig, int64_t after_ms)
{
    now_ms += after_ms;
    each_conn(rig, forget_heard);
    each_conn(rig, deliver);
    schedd_end_turn(&rig->schedd);
    db_commit(rig->schedd.db);
}

void rig_slow_turn(struct rig *rig, int64_t after_ms)
{
    ms_per_reading = 1;
    rig_turn(rig, after_ms);
    ms_per_reading = 0;
}

int64_t rig_submit_jobs(struct rig *rig, const char *attributes, const char *const *jobs)
{
    char *ad = g_strdup_printf("[ Requirements = true; RequestMemory = 100; %s ]", attributes);
    char *key = g_uuid_string_random();
    struct frame frame;

    frame_put_string(rig_say(&rig->client, MSG_SUBMIT), key);
    rig_say(&rig->client, MSG_RESERVE);
    rig_turn(rig, 0);
    frame = unit_frame(&rig->client.heard, MSG_DONE, 0);
    frame_put_int(rig_say(&rig->client, MSG_CLUSTER_AD), frame_get_int(&frame));
    frame_put_string(&rig->client.said, ad);
    for (; *jobs; jobs++)
        frame_put_string(rig_say(&rig->client, MSG_JOB_AD), *jobs);
    rig_say(&rig->client, MSG_PUBLISH);
    rig_turn(rig, 0);
    g_free(key);
    g_free(ad);
    frame = unit_frame(&rig->matchmaker.heard, MSG_DEMAND, 0);
    frame_get_int(&frame);
    return frame_get_int(&frame);
}

int64_t rig_submit(struct rig *rig, const char *attributes, int count)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();

    for (int proc = 0; proc < count; proc++)
        g_ptr_array_add(jobs, "[]");
    g_ptr_array_add(jobs, NULL);
    return rig_submit_jobs(rig, attributes, (const char *const *)jobs->pdata);
}

void rig_change(struct rig *rig, enum job_change kind, job_id id)
{
    struct frame_buffer *out = rig_say(&rig->client, MSG_CHANGE);
    struct job_range range = { id, id };
    struct job_selection selection;

    job_selection_init(&selection);
    g_array_append_val(selection.ranges, range);
    frame_put_int(out, kind);
    job_selection_put(out, &selection);
    frame_put_int(out, 0);
    frame_put_string(out, "");
    job_selection_clear(&selection);
    rig_turn(rig, 0);
}

void rig_connect_startd(struct rig *rig)
{
    rig->startd.context = dispatch_welcome_startd(rig->schedd.dispatch, &rig->startd, "node");
    rig->startd.handler = &dispatch_startd_handler;
    frame_put_int(rig_say(&rig->startd, MSG_RUNS), 0);
}

void rig_offer(struct rig *rig, int64_t claim, int64_t class_id)
{
    struct frame_buffer *out = rig_say(&rig->startd, MSG_OFFER);

    frame_put_int(out, claim);
    frame_put_int(out, class_id);
    share_put(out, &(struct share){ { 1, 100, 0 } });
    frame_put_string(out, "[ Requirements = true; Cpus = 4 ]");
    rig_turn(rig, 0);
}

struct run_id rig_run(const struct rig *rig, int index)
{
    struct frame order = unit_frame(&rig->startd.heard, MSG_RUN, index);

    frame_get_int(&order);
    return run_id_get(&order);
}

void rig_finish(struct rig *rig, struct run_id run, int64_t run_us)
{
    struct frame_buffer *out = rig_say(&rig->startd, MSG_STARTED);

    run_id_put(out, run);
    frame_put_int(out, now_ms);
    frame_put_string(out, "slot1_1@node");
    frame_put_int(out, now_ms);
    run_id_put(rig_say(&rig->startd, MSG_ENDED), run);
    outcome_put(out, &(struct outcome){ .kind = OUTCOME_EXITED, .run_us = run_us });
    frame_put_int(out, now_ms);
    rig_turn(rig, 0);
}

enum job_state rig_state(const struct rig *rig, job_id id)
{
    const struct job *job = queue_job(rig->schedd.queue, id);

    return job ? job->state : JOB_COMPLETED;
}
