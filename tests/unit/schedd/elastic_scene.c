#include "unit/schedd/elastic_scene.h"

#include "job/job_selection.h"
#include "match/layout.h"
#include "schedd/dispatch.h"
#include "unit/ads.h"
#include "unit/frames.h"
#include "unit/unit.h"

static const char *const names[] = { "local", "north", "south" };

static struct run_id run_of(const struct scene *scene, int node)
{
    return (struct run_id){ job_id_make(1, 0), scene->attempt, node };
}

int scene_heard(const struct scene *scene, int peer, int type)
{
    return unit_count_frames(&scene->rig.others[peer].heard, type);
}

static void note_demand(struct scene *scene, struct frame in)
{
    struct demand demand = (frame_get_int(&in), demand_get(&in));

    if (demand.count == 0 && demand.class_id != scene->demand.class_id)
        return;
    if (demand.ad)
        classad_unref(scene->demand.ad);
    demand.ad = demand.ad ? demand.ad : scene->demand.ad;
    scene->demand = demand;
}

static void note_run(struct scene *scene, int host, struct frame in)
{
    struct run_id run = (frame_get_int(&in), run_id_get(&in));

    scene->attempt = run.attempt;
    scene->hosts[run.node] = host + 1;
}

static void note_members(struct scene *scene, struct frame in)
{
    struct layout *layout = layout_get(&in);

    UNIT_REQUIRE(layout && layout->ranks == 100000 && layout_node_count(layout) == 1);
    for (int i = 0; i < layout_member_count(layout); i++)
        scene->members[i] = "LAG"[frame_get_range(&in, MEMBER_LIVE, MEMBER_GONE)];
    scene->members[layout_member_count(layout)] = '\0';
    layout_free(layout);
}

static void listen_in(struct scene *scene)
{
    struct rig *rig = &scene->rig;

    for (int i = 0; i < unit_count_frames(&rig->matchmaker.heard, MSG_DEMAND); i++)
        note_demand(scene, unit_frame(&rig->matchmaker.heard, MSG_DEMAND, i));
    for (int host = HOME; host <= SOUTH; host++) {
        for (int i = 0; i < scene_heard(scene, host, MSG_RUN); i++)
            note_run(scene, host, unit_frame(&rig->others[host].heard, MSG_RUN, i));
    }
    for (int i = 0; i < scene_heard(scene, MANAGER, MSG_MEMBERS); i++)
        note_members(scene, unit_frame(&rig->others[MANAGER].heard, MSG_MEMBERS, i));
}

void scene_turn(struct scene *scene, int64_t after_ms)
{
    rig_turn(&scene->rig, after_ms);
    listen_in(scene);
}

struct frame_buffer *scene_say(struct scene *scene, int peer, int type)
{
    return rig_say(&scene->rig.others[peer], type);
}

struct frame_buffer *scene_say_of(struct scene *scene, int node, int type)
{
    struct frame_buffer *out = scene_say(scene, scene->hosts[node] - 1, type);

    run_id_put(out, run_of(scene, node));
    return out;
}

static void connect_hosts(struct scene *scene)
{
    for (int host = HOME; host <= SOUTH; host++) {
        struct conn *conn = &scene->rig.others[host];
        int runs = 0;

        conn->context = dispatch_welcome_startd(scene->rig.schedd.dispatch, conn, names[host]);
        conn->handler = &dispatch_startd_handler;
        for (int node = 0; node < MOST_NODES; node++)
            runs += scene->hosts[node] == host + 1;
        frame_put_int(rig_say(conn, MSG_RUNS), runs);
        for (int node = 0; node < MOST_NODES; node++) {
            if (scene->hosts[node] == host + 1)
                run_id_put(&conn->said, run_of(scene, node));
        }
    }
    scene_turn(scene, 0);
}

void scene_connect_manager(struct scene *scene)
{
    struct conn *conn = &scene->rig.others[MANAGER];

    if (conn->handler)
        conn->handler->closed(conn->context);
    conn->context = dispatch_welcome_manager(scene->rig.schedd.dispatch, conn, 1000);
    conn->handler = &dispatch_manager_handler;
    run_id_put(rig_say(conn, MSG_MANAGE), run_of(scene, 0));
    scene_turn(scene, 0);
}

void scene_restart(struct scene *scene)
{
    scene->demand.count = 0;
    *scene->members = '\0';
    rig_restart(&scene->rig);
    listen_in(scene);
    connect_hosts(scene);
}

void scene_open_idle(struct scene *scene, const char *attributes)
{
    g_autofree char *all =
        g_strconcat("JobUniverse = 11; MpiMode = \"managed\"; MpiRanks = 100000; MaxHosts = 8;"
                    "MpiSites = \"many\"; LeaveJobInQueue = true; ",
                    attributes, NULL);

    *scene = (struct scene){ 0 };
    rig_open(&scene->rig);
    connect_hosts(scene);
    rig_submit(&scene->rig, all, 1);
    listen_in(scene);
}

void scene_close(struct scene *scene)
{
    classad_unref(scene->demand.ad);
    rig_close(&scene->rig);
}

/* Each host is a site of its own. */
static struct classad *machine_of(int host)
{
    g_autofree char *text =
        g_strdup_printf("[ PoolHost = \"%s\"; Site = PoolHost; Requirements = true ]", names[host]);

    return unit_ad(text);
}

void scene_offer_part(struct scene *scene, int host, int slots, int index, int count)
{
    struct frame_buffer *out = scene_say(scene, host, MSG_OFFER);
    g_autofree char *member = g_strdup_printf("%d %d %d %d", SET, index, count, slots);

    frame_put_int(out, ++scene->claims);
    frame_put_int(out, scene->demand.class_id);
    share_put(out, &(struct share){ { slots } });
    frame_put_ad(out, machine_of(host));
    frame_put_string(out, member);
    scene_turn(scene, 0);
}

void scene_offer(struct scene *scene, int host, int slots)
{
    scene_offer_part(scene, host, slots, 0, 1);
}

void scene_launch(struct scene *scene, int node, bool has_sandbox)
{
    struct frame_buffer *out = scene_say_of(scene, node, MSG_STARTED);

    frame_put_int(out, 1000);
    frame_put_string(out, "slot");
    frame_put_int(out, 1000);
    frame_put_int(out, has_sandbox);
    scene_turn(scene, 0);
}

void scene_start(struct scene *scene)
{
    scene_offer(scene, NORTH, 2);
    scene_connect_manager(scene);
    scene_launch(scene, 1, true);
    frame_put_string(scene_say(scene, MANAGER, MSG_TREE), "tree");
    scene_turn(scene, 0);
}

void scene_open_running(struct scene *scene, const char *attributes)
{
    scene_open_idle(scene, attributes);
    scene_start(scene);
}

void scene_end_run(struct scene *scene, int node, const struct outcome *outcome)
{
    struct frame_buffer *out = scene_say_of(scene, node, MSG_ENDED);

    outcome_put(out, outcome);
    frame_put_int(out, 0);
    scene->hosts[node] = 0;
    scene_turn(scene, 0);
}

void scene_end_all(struct scene *scene, const struct outcome *outcome)
{
    for (int node = 0; node < MOST_NODES; node++) {
        if (scene->hosts[node])
            scene_end_run(scene, node, outcome);
    }
}

void scene_tell(struct scene *scene, int type, int number)
{
    frame_put_int(scene_say(scene, MANAGER, type), number);
    scene_turn(scene, 0);
}

void scene_tell_verdict(struct scene *scene, int code, enum manager_sequel sequel)
{
    struct frame_buffer *out = scene_say(scene, MANAGER, MSG_VERDICT);

    outcome_put(out, &(struct outcome){ OUTCOME_EXITED, code, .reason = code ? "why" : NULL });
    frame_put_int(out, -1);
    frame_put_int(out, 0);
    frame_put_int(out, sequel);
    scene_turn(scene, 0);
}

void scene_edit(struct scene *scene, const char *edits)
{
    struct frame_buffer *out = rig_say(&scene->rig.client, MSG_CHANGE);
    struct job_selection all;

    job_selection_init(&all);
    frame_put_int(out, JOB_CHANGE_EDIT);
    job_selection_put(out, &all);
    frame_put_int(out, 0);
    frame_put_string(out, edits);
    job_selection_clear(&all);
    scene_turn(scene, 0);
}

void scene_wait_seconds(struct scene *scene, int seconds)
{
    for (int i = 0; i < seconds; i++) {
        scene_turn(scene, 1000);
        if (!scene->rig.others[MANAGER].handler) {
            scene_connect_manager(scene);
            frame_put_int(scene_say(scene, HOME, MSG_RENEW), 0);
        }
    }
}

bool scene_is(const struct scene *scene, enum job_state state)
{
    return rig_state(&scene->rig, job_id_make(1, 0)) == state;
}

bool scene_holds(const struct scene *scene, const char *text)
{
    struct queue *queue = scene->rig.schedd.queue;
    struct classad *ad = queue_job_ad(queue, queue_job(queue, job_id_make(1, 0)));
    struct classad_expr *expr = classad_expr_parse(text, CLASSAD_NEW, NULL);
    bool is_true = classad_expr_holds(expr, ad, NULL);

    classad_expr_unref(expr);
    classad_unref(ad);
    return is_true;
}

bool scene_would_take(const struct scene *scene, int host)
{
    return scene->demand.count > 0 && classad_match(scene->demand.ad, machine_of(host));
}
