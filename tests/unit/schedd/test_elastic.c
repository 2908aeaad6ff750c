#include <signal.h>

#include "job/job_selection.h"
#include "job/manager.h"
#include "match/layout.h"
#include "match/market.h"
#include "schedd/dispatch.h"
#include "unit/ads.h"
#include "unit/frames.h"
#include "unit/schedd/rig.h"
#include "unit/unit.h"

enum { HOME, NORTH, SOUTH, MANAGER };
enum { MOST_NODES = 16, SET = 70 };

static const char *const names[] = { "local", "north", "south" };
static const struct outcome exited = { .kind = OUTCOME_EXITED };
static const struct outcome killed = { OUTCOME_SIGNALLED, .code = SIGKILL };
static const struct outcome interrupted = { .kind = OUTCOME_INTERRUPTED };
static const struct outcome cut_off = { OUTCOME_EXITED, .code = MANAGER_CUT_OFF };

/* A rig whose peers remember what they have heard of job 1.0. */
struct scene {
    struct rig rig;
    int attempt;
    int hosts[MOST_NODES]; /* of each run, plus 1; 0 once it has ended */
    int64_t claims;
    struct demand demand;     /* the last that was not withdrawn */
    char members[MOST_NODES]; /* a letter for each one's state */
};

static struct run_id run_of(const struct scene *scene, int node)
{
    return (struct run_id){ job_id_make(1, 0), scene->attempt, node };
}

static int heard(const struct scene *scene, int peer, int type)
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
        for (int i = 0; i < heard(scene, host, MSG_RUN); i++)
            note_run(scene, host, unit_frame(&rig->others[host].heard, MSG_RUN, i));
    }
    for (int i = 0; i < heard(scene, MANAGER, MSG_MEMBERS); i++)
        note_members(scene, unit_frame(&rig->others[MANAGER].heard, MSG_MEMBERS, i));
}

static void turn(struct scene *scene, int64_t after_ms)
{
    rig_turn(&scene->rig, after_ms);
    listen_in(scene);
}

static struct frame_buffer *say(struct scene *scene, int peer, int type)
{
    return rig_say(&scene->rig.others[peer], type);
}

static struct frame_buffer *say_of(struct scene *scene, int node, int type)
{
    struct frame_buffer *out = say(scene, scene->hosts[node] - 1, type);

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
    turn(scene, 0);
}

static void connect_manager(struct scene *scene)
{
    struct conn *conn = &scene->rig.others[MANAGER];

    if (conn->handler)
        conn->handler->closed(conn->context);
    conn->context = dispatch_welcome_manager(scene->rig.schedd.dispatch, conn, 1000);
    conn->handler = &dispatch_manager_handler;
    run_id_put(rig_say(conn, MSG_MANAGE), run_of(scene, 0));
    turn(scene, 0);
}

static void restart(struct scene *scene)
{
    scene->demand.count = 0;
    *scene->members = '\0';
    rig_restart(&scene->rig);
    listen_in(scene);
    connect_hosts(scene);
}

static void open_idle(struct scene *scene, const char *attributes)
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

static void close_scene(struct scene *scene)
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

static void offer_part(struct scene *scene, int host, int slots, int index, int count)
{
    struct frame_buffer *out = say(scene, host, MSG_OFFER);
    g_autofree char *member = g_strdup_printf("%d %d %d %d", SET, index, count, slots);

    frame_put_int(out, ++scene->claims);
    frame_put_int(out, scene->demand.class_id);
    share_put(out, &(struct share){ { slots } });
    frame_put_ad(out, machine_of(host));
    frame_put_string(out, member);
    turn(scene, 0);
}

static void offer(struct scene *scene, int host, int slots)
{
    offer_part(scene, host, slots, 0, 1);
}

static void launch(struct scene *scene, int node, bool has_sandbox)
{
    struct frame_buffer *out = say_of(scene, node, MSG_STARTED);

    frame_put_int(out, 1000);
    frame_put_string(out, "slot");
    frame_put_int(out, 1000);
    frame_put_int(out, has_sandbox);
    turn(scene, 0);
}

/* On two slots of the north, in a sandbox. */
static void start(struct scene *scene)
{
    offer(scene, NORTH, 2);
    connect_manager(scene);
    launch(scene, 1, true);
    frame_put_string(say(scene, MANAGER, MSG_TREE), "tree");
    turn(scene, 0);
}

static void open_running(struct scene *scene, const char *attributes)
{
    open_idle(scene, attributes);
    start(scene);
}

static void end_run(struct scene *scene, int node, const struct outcome *outcome)
{
    struct frame_buffer *out = say_of(scene, node, MSG_ENDED);

    outcome_put(out, outcome);
    frame_put_int(out, 0);
    scene->hosts[node] = 0;
    turn(scene, 0);
}

static void end_all(struct scene *scene, const struct outcome *outcome)
{
    for (int node = 0; node < MOST_NODES; node++) {
        if (scene->hosts[node])
            end_run(scene, node, outcome);
    }
}

static void tell(struct scene *scene, int type, int number)
{
    frame_put_int(say(scene, MANAGER, type), number);
    turn(scene, 0);
}

static void tell_verdict(struct scene *scene, int code, enum manager_sequel sequel)
{
    struct frame_buffer *out = say(scene, MANAGER, MSG_VERDICT);

    outcome_put(out, &(struct outcome){ OUTCOME_EXITED, code, .reason = code ? "why" : NULL });
    frame_put_int(out, -1);
    frame_put_int(out, 0);
    frame_put_int(out, sequel);
    turn(scene, 0);
}

static void edit(struct scene *scene, const char *edits)
{
    struct frame_buffer *out = rig_say(&scene->rig.client, MSG_CHANGE);
    struct job_selection all;

    job_selection_init(&all);
    frame_put_int(out, JOB_CHANGE_EDIT);
    job_selection_put(out, &all);
    frame_put_int(out, 0);
    frame_put_string(out, edits);
    job_selection_clear(&all);
    turn(scene, 0);
}

/* With a global manager that dials again whenever it is hung up on. */
static void wait_seconds(struct scene *scene, int seconds)
{
    for (int i = 0; i < seconds; i++) {
        turn(scene, 1000);
        if (!scene->rig.others[MANAGER].handler) {
            connect_manager(scene);
            frame_put_int(say(scene, HOME, MSG_RENEW), 0);
        }
    }
}

static bool is(const struct scene *scene, enum job_state state)
{
    return rig_state(&scene->rig, job_id_make(1, 0)) == state;
}

static bool holds(const struct scene *scene, const char *text)
{
    struct queue *queue = scene->rig.schedd.queue;
    struct classad *ad = queue_job_ad(queue, queue_job(queue, job_id_make(1, 0)));
    struct classad_expr *expr = classad_expr_parse(text, CLASSAD_NEW, NULL);
    bool is_true = classad_expr_holds(expr, ad, NULL);

    classad_expr_unref(expr);
    classad_unref(ad);
    return is_true;
}

static bool would_take(const struct scene *scene, int host)
{
    return scene->demand.count > 0 && classad_match(scene->demand.ad, machine_of(host));
}

/* Growing */

static void test_it_starts_on_its_first_grant_and_asks_for_the_rest(void)
{
    struct scene scene;
    struct set set;

    open_idle(&scene, "");
    CU_ASSERT(scene.demand.count == 1 && class_ad_most_slots(scene.demand.ad) == 8);
    start(&scene);
    UNIT_REQUIRE(set_read(scene.demand.ad, &set));
    CU_ASSERT(is(&scene, JOB_RUNNING) && scene.demand.count == 6 && set.grows == SET);
    offer(&scene, SOUTH, 5);
    CU_ASSERT(scene.demand.count == 1 && scene.hosts[2] == SOUTH + 1);
    offer(&scene, NORTH, 2);
    CU_ASSERT_EQUAL(heard(&scene, NORTH, MSG_RELEASE), 1);
    offer(&scene, NORTH, 1);
    UNIT_ASSERT_TEXT(scene.members, "LLL");
    CU_ASSERT(scene.demand.count == 0);
    CU_ASSERT(holds(&scene, "CurrentHosts == 8 && AllRemoteHosts == \"north,south\""));
    set_clear(&set);
    close_scene(&scene);
}

static void test_a_claim_that_is_late_for_the_start_joins_afterwards(void)
{
    struct scene scene;

    open_idle(&scene, "");
    offer_part(&scene, SOUTH, 2, 1, 2);
    CU_ASSERT(is(&scene, JOB_IDLE));
    turn(&scene, 300);
    CU_ASSERT(is(&scene, JOB_SENT));
    offer_part(&scene, NORTH, 2, 0, 2);
    connect_manager(&scene);
    UNIT_ASSERT_TEXT(scene.members, "LL");
    close_scene(&scene);
}

static void test_it_asks_for_no_more_than_its_manager_wants(void)
{
    struct scene scene;

    open_running(&scene, "");
    tell(&scene, MSG_WANTED, 3);
    CU_ASSERT_EQUAL(scene.demand.count, 1);
    tell(&scene, MSG_WANTED, 1);
    CU_ASSERT_EQUAL(scene.demand.count, 0);
    offer(&scene, SOUTH, 1);
    CU_ASSERT_EQUAL(heard(&scene, SOUTH, MSG_RELEASE), 1);
    UNIT_ASSERT_TEXT(scene.members, "L");
    close_scene(&scene);
}

static void test_a_job_of_one_site_grows_only_there(void)
{
    struct scene scene;

    open_running(&scene, "MpiSites = \"one\"");
    end_run(&scene, 1, &killed);
    CU_ASSERT(would_take(&scene, NORTH) && !would_take(&scene, SOUTH));
    close_scene(&scene);
}

/* Shrinking */

static void test_it_outlasts_its_last_member_however_that_ends(void)
{
    const struct outcome ends[] = {
        exited,
        killed,
        interrupted,
        { OUTCOME_INTERRUPTED, .obstacle = OBSTACLE_DRAIN },
        { OUTCOME_EXITED, .code = MANAGER_JOB_FAILED },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        struct scene scene;

        open_running(&scene, "");
        end_run(&scene, 1, &ends[i]);
        wait_seconds(&scene, 30);
        CU_ASSERT(is(&scene, JOB_RUNNING) && scene.demand.count == 8);
        CU_ASSERT(holds(&scene, "CurrentHosts == 0"));
        offer(&scene, SOUTH, 1);
        UNIT_ASSERT_TEXT(scene.members, "GL");
        tell_verdict(&scene, 0, SEQUEL_BY_POLICY);
        end_all(&scene, &exited);
        CU_ASSERT(holds(&scene, "ExitCode == 0 && AllRemoteHosts == \"north,south\""));
        close_scene(&scene);
    }
}

static void test_a_lost_member_is_written_off_and_replaced_at_once(void)
{
    struct scene scene;

    open_running(&scene, "MaxHosts = 2");
    tell(&scene, MSG_MEMBER_LOST, 0);
    CU_ASSERT(heard(&scene, NORTH, MSG_KILL) == 1 && scene.demand.count == 2);
    restart(&scene);
    CU_ASSERT_EQUAL(heard(&scene, NORTH, MSG_KILL), 1);
    connect_manager(&scene);
    UNIT_ASSERT_TEXT(scene.members, "G");
    tell_verdict(&scene, 0, SEQUEL_BY_POLICY);
    end_all(&scene, &interrupted);
    CU_ASSERT(is(&scene, JOB_COMPLETED));
    close_scene(&scene);
}

static void test_lowering_max_hosts_asks_for_the_latest_members_back(void)
{
    struct scene scene;

    open_running(&scene, "");
    offer(&scene, SOUTH, 4);
    offer(&scene, SOUTH, 2);
    edit(&scene, "[ MaxHosts = 3 ]");
    UNIT_ASSERT_TEXT(scene.members, "LAA");
    end_run(&scene, 3, &exited);
    CU_ASSERT_EQUAL(scene.demand.count, 0);
    end_run(&scene, 2, &exited);
    CU_ASSERT_EQUAL(scene.demand.count, 1);
    edit(&scene, "[ MaxHosts = 20 ]");
    CU_ASSERT_EQUAL(scene.demand.count, 18);
    close_scene(&scene);
}

static void test_a_member_that_ignores_a_recall_is_evicted_after_a_minute(void)
{
    struct scene scene;
    int seconds = 0;

    open_running(&scene, "");
    say_of(&scene, 1, MSG_ASKED_BACK);
    for (turn(&scene, 0); seconds < 90 && !heard(&scene, NORTH, MSG_KILL); seconds++)
        turn(&scene, 1000);
    UNIT_ASSERT_TEXT(scene.members, "A");
    CU_ASSERT(seconds >= 59 && seconds <= 61 && is(&scene, JOB_RUNNING));
    close_scene(&scene);
}

static void test_a_member_whose_loss_would_restart_the_job_is_not_evicted(void)
{
    struct scene scene;
    struct frame_buffer *out;

    open_running(&scene, "");
    out = say(&scene, MANAGER, MSG_WANTED);
    frame_put_int(out, 1);
    frame_put_int(out, true);
    turn(&scene, 0);
    say_of(&scene, 1, MSG_ASKED_BACK);
    for (int seconds = 0; seconds < 90; seconds++) {
        turn(&scene, 1000);
        CU_ASSERT_FALSE(heard(&scene, NORTH, MSG_KILL));
    }
    close_scene(&scene);
}

static void test_a_pool_that_stops_does_not_wait_for_a_job_without_members(void)
{
    struct scene scene;

    open_running(&scene, "");
    dispatch_drain(scene.rig.schedd.dispatch);
    turn(&scene, 0);
    CU_ASSERT(scene.demand.count == 0 && !heard(&scene, HOME, MSG_KILL));
    end_run(&scene, 1, &killed);
    CU_ASSERT_EQUAL(heard(&scene, HOME, MSG_KILL), 1);
    close_scene(&scene);
}

/* Members that fail */

static void fail_thrice(struct scene *scene, int host, int first_node)
{
    for (int node = first_node; node < first_node + 3; node++) {
        CU_ASSERT(would_take(scene, host));
        offer(scene, host, 1);
        end_run(scene, node, &cut_off);
    }
    CU_ASSERT_FALSE(would_take(scene, host));
}

static void test_a_host_whose_members_never_join_is_avoided(void)
{
    struct scene scene;

    open_running(&scene, "");
    fail_thrice(&scene, SOUTH, 2);
    end_run(&scene, 1, &exited);
    restart(&scene);
    wait_seconds(&scene, 10);
    CU_ASSERT(is(&scene, JOB_RUNNING) && would_take(&scene, NORTH) && !would_take(&scene, SOUTH));
    close_scene(&scene);
}

static void test_a_job_that_can_join_nowhere_is_held_with_the_cause(void)
{
    struct scene scene;

    open_idle(&scene, "");
    fail_thrice(&scene, SOUTH, 1);
    wait_seconds(&scene, 4);
    end_all(&scene, &interrupted);
    CU_ASSERT(is(&scene, JOB_HELD));
    CU_ASSERT(
        holds(&scene, "regexp(\"^on south: the machine manager could not reach\", HoldReason)"));
    close_scene(&scene);
}

static void test_a_member_that_cannot_get_its_inputs_holds_the_job(void)
{
    struct scene scene;

    open_running(&scene, "");
    offer(&scene, SOUTH, 1);
    end_run(
        &scene, 2,
        &(struct outcome){ OUTCOME_UNRUNNABLE, 2, OBSTACLE_FETCHING_INPUT, .reason = "no file" });
    CU_ASSERT(heard(&scene, HOME, MSG_KILL) && heard(&scene, NORTH, MSG_KILL));
    CU_ASSERT_EQUAL(scene.demand.count, 0);
    end_all(&scene, &interrupted);
    CU_ASSERT(holds(&scene, "HoldReason == \"on south: no file\""));
    close_scene(&scene);
}

static void test_a_member_that_outgrew_its_memory_counts_even_if_it_was_missed_first(void)
{
    struct scene scene;

    open_running(&scene, "");
    tell(&scene, MSG_MEMBER_LOST, 0);
    end_run(
        &scene, 1,
        &(struct outcome){ OUTCOME_INTERRUPTED, 9000, OBSTACLE_MEMORY, .slot_memory_mib = 200 });
    end_all(&scene, &interrupted);
    CU_ASSERT(is(&scene, JOB_IDLE) && holds(&scene, "RequestMemory == 200"));
    close_scene(&scene);
}

/* Ending */

static void test_the_verdict_does_not_prolong_the_wait_for_a_lost_member(void)
{
    struct scene scene;
    struct frame_buffer *out;

    open_running(&scene, "");
    tell(&scene, MSG_MEMBER_LOST, 0);
    turn(&scene, MANAGER_WAKING_MS - 500);
    out = say(&scene, MANAGER, MSG_VERDICT);
    outcome_put(out, &exited);
    frame_put_int(out, -1);
    frame_put_int(out, 1); /* the first member may linger */
    frame_put_int(out, 0);
    frame_put_int(out, SEQUEL_BY_POLICY);
    turn(&scene, 0);
    end_run(&scene, 0, &exited);
    CU_ASSERT(is(&scene, JOB_RUNNING));
    turn(&scene, 600);
    CU_ASSERT(is(&scene, JOB_COMPLETED));
    close_scene(&scene);
}

static void test_only_a_sandbox_that_is_lost_after_the_verdict_spoils_a_success(void)
{
    for (int lost = 1; lost <= 3; lost++) {
        struct scene scene;

        open_running(&scene, "");
        offer(&scene, SOUTH, 1);
        launch(&scene, 2, false);
        offer(&scene, SOUTH, 1);
        tell_verdict(&scene, 0, SEQUEL_BY_POLICY);
        CU_ASSERT(heard(&scene, SOUTH, MSG_RECALL) > 0 && !heard(&scene, NORTH, MSG_RECALL));
        CU_ASSERT_EQUAL(scene.demand.count, 0);
        restart(&scene);
        end_run(&scene, lost, &interrupted);
        end_all(&scene, &exited);
        CU_ASSERT(is(&scene, lost == 1 ? JOB_IDLE : JOB_COMPLETED));
        close_scene(&scene);
    }
}

static void test_an_output_that_no_member_made_holds_only_a_job_that_succeeded(void)
{
    for (int code = 0; code <= 1; code++) {
        struct scene scene;

        open_running(&scene, "");
        end_run(&scene, 1, &(struct outcome){ OUTCOME_EXITED, .reason = ",-out," });
        tell_verdict(&scene, code, SEQUEL_BY_POLICY);
        end_all(&scene, &exited);
        CU_ASSERT(is(&scene, code ? JOB_COMPLETED : JOB_HELD));
        close_scene(&scene);
    }
}

static void test_a_failure_that_would_repeat_skips_the_retries(void)
{
    struct scene scene;

    open_running(&scene, "OnExitRemove = false");
    tell_verdict(&scene, 3, SEQUEL_BY_POLICY);
    end_all(&scene, &exited);
    CU_ASSERT(is(&scene, JOB_IDLE));
    start(&scene);
    tell_verdict(&scene, 4, SEQUEL_NONE);
    restart(&scene);
    end_all(&scene, &exited);
    CU_ASSERT(is(&scene, JOB_COMPLETED) && holds(&scene, "ExitCode == 4 && ExitReason == \"why\""));
    close_scene(&scene);
}

static void test_five_restarts_use_no_try(void)
{
    struct scene scene;

    open_idle(&scene, "");
    for (int restarts = 0; restarts <= 5; restarts++) {
        CU_ASSERT(is(&scene, JOB_IDLE) && holds(&scene, "NumJobCompletions == 0"));
        start(&scene);
        if (restarts % 2 == 0)
            tell_verdict(&scene, 3, SEQUEL_RESTART);
        end_all(&scene, &killed);
    }
    CU_ASSERT(is(&scene, JOB_COMPLETED) && holds(&scene, "ExitSignal == 9 && NumMpiRestarts == 5"));
    close_scene(&scene);
}

static void test_a_silent_global_manager_is_replaced_though_members_wait_for_it(void)
{
    struct scene scene;

    open_running(&scene, "");
    end_run(&scene, 1, &(struct outcome){ OUTCOME_EXITED, .code = MANAGER_JOB_FAILED });
    offer(&scene, NORTH, 2);
    for (int seconds = 0; seconds < 20 && !heard(&scene, NORTH, MSG_RECALL); seconds++)
        turn(&scene, 1000);
    CU_ASSERT_EQUAL(heard(&scene, HOME, MSG_KILL), 1);
    end_all(&scene, &interrupted);
    CU_ASSERT(is(&scene, JOB_IDLE) && holds(&scene, "regexp(\"stopped answering\", VacateReason)"));
    close_scene(&scene);
}

static void test_it_outlasts_a_restart_at_every_step_and_sums_its_usage(void)
{
    const struct outcome worked = { OUTCOME_EXITED, .user_cpu_us = 1000000, .run_us = 2000000 };
    struct scene scene;

    open_running(&scene, "");
    restart(&scene);
    CU_ASSERT_EQUAL(scene.demand.count, 0);
    connect_manager(&scene);
    offer(&scene, SOUTH, 3);
    restart(&scene);
    say_of(&scene, 1, MSG_ASKED_BACK);
    turn(&scene, 0);
    restart(&scene);
    connect_manager(&scene);
    UNIT_ASSERT_TEXT(scene.members, "AL");
    end_run(&scene, 1, &worked);
    restart(&scene);
    connect_manager(&scene);
    CU_ASSERT(scene.demand.count == 5 && holds(&scene, "AllRemoteHosts == \"south\""));
    CU_ASSERT(holds(&scene, "RemoteHost == \"south\""));
    tell_verdict(&scene, 0, SEQUEL_BY_POLICY);
    end_run(&scene, 2, &worked);
    end_run(&scene, 0, &(struct outcome){ OUTCOME_EXITED, .run_us = 5000000 });
    CU_ASSERT(holds(&scene, "RemoteUserCpu == 2 && RemoteWallClockTime == 5 && NumJobStarts == 1"));
    close_scene(&scene);
}

UNIT_SUITE(elastic)
{
    CU_ADD_TEST(suite, test_it_starts_on_its_first_grant_and_asks_for_the_rest);
    CU_ADD_TEST(suite, test_a_claim_that_is_late_for_the_start_joins_afterwards);
    CU_ADD_TEST(suite, test_it_asks_for_no_more_than_its_manager_wants);
    CU_ADD_TEST(suite, test_a_job_of_one_site_grows_only_there);
    CU_ADD_TEST(suite, test_it_outlasts_its_last_member_however_that_ends);
    CU_ADD_TEST(suite, test_a_lost_member_is_written_off_and_replaced_at_once);
    CU_ADD_TEST(suite, test_lowering_max_hosts_asks_for_the_latest_members_back);
    CU_ADD_TEST(suite, test_a_member_that_ignores_a_recall_is_evicted_after_a_minute);
    CU_ADD_TEST(suite, test_a_member_whose_loss_would_restart_the_job_is_not_evicted);
    CU_ADD_TEST(suite, test_a_pool_that_stops_does_not_wait_for_a_job_without_members);
    CU_ADD_TEST(suite, test_a_host_whose_members_never_join_is_avoided);
    CU_ADD_TEST(suite, test_a_job_that_can_join_nowhere_is_held_with_the_cause);
    CU_ADD_TEST(suite, test_a_member_that_cannot_get_its_inputs_holds_the_job);
    CU_ADD_TEST(suite, test_a_member_that_outgrew_its_memory_counts_even_if_it_was_missed_first);
    CU_ADD_TEST(suite, test_the_verdict_does_not_prolong_the_wait_for_a_lost_member);
    CU_ADD_TEST(suite, test_only_a_sandbox_that_is_lost_after_the_verdict_spoils_a_success);
    CU_ADD_TEST(suite, test_an_output_that_no_member_made_holds_only_a_job_that_succeeded);
    CU_ADD_TEST(suite, test_a_failure_that_would_repeat_skips_the_retries);
    CU_ADD_TEST(suite, test_five_restarts_use_no_try);
    CU_ADD_TEST(suite, test_a_silent_global_manager_is_replaced_though_members_wait_for_it);
    CU_ADD_TEST(suite, test_it_outlasts_a_restart_at_every_step_and_sums_its_usage);
}
