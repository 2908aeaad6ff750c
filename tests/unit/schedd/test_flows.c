#include "schedd/room.h"
#include "schedd/sessions.h"
#include "schedd/workflows_internal.h"
#include "unit/frames.h"
#include "unit/schedd/workflow_scene.h"
#include "unit/unit.h"
#include "wire/messages.h"

#define ACTIVITY "activity work(x) from \"n.sub\"\n"

enum { MOST_CLUSTERS = 64, RUN_US = 5000000 };

/* A flow whose steward and startd the test plays. Its calls are the clusters from 2 on. */
struct scene {
    struct rig rig;
    bool steward_is_silent;
    int64_t class;
    int64_t last_claim;
    struct run_id runs[MOST_CLUSTERS];
};

static struct conn *steward(struct scene *scene)
{
    return &scene->rig.others[0];
}

/* Takes note of what the last turn has sent, and goes on until no errand is left. */
static void settle(struct scene *scene)
{
    struct rig *rig = &scene->rig;

    for (;; rig_turn(rig, 0)) {
        int errands = unit_count_frames(&steward(scene)->heard, MSG_ERRAND);
        struct frame demand = unit_frame(&rig->matchmaker.heard, MSG_DEMAND, 0);

        frame_get_int(&demand);
        scene->class = demand.bad ? scene->class : frame_get_int(&demand);
        for (int i = 0; i < unit_count_frames(&rig->startd.heard, MSG_RUN); i++)
            scene->runs[job_id_cluster(rig_run(rig, i).job)] = rig_run(rig, i);
        if (errands == 0 || scene->steward_is_silent)
            return;
        for (int i = 0; i < errands; i++) {
            struct frame in = unit_frame(&steward(scene)->heard, MSG_ERRAND, i);

            say_plain_job(steward(scene), errand_get(&in).cluster);
        }
    }
}

static void open_scene(struct scene *scene, const char *text, const struct flow_answer *past)
{
    *scene = (struct scene){ 0 };
    rig_open(&scene->rig);
    submit_flow(&scene->rig, text, past);
    connect_steward(&scene->rig);
    rig_connect_startd(&scene->rig);
    settle(scene);
}

static void restart(struct scene *scene)
{
    rig_restart(&scene->rig);
    settle(scene);
    connect_steward(&scene->rig);
    rig_connect_startd(&scene->rig);
    settle(scene);
}

static void start(struct scene *scene, int cluster)
{
    while (!scene->runs[cluster].job) {
        UNIT_REQUIRE(scene->last_claim < MOST_CLUSTERS);
        rig_offer(&scene->rig, ++scene->last_claim, scene->class);
        settle(scene);
    }
}

/* Its end is the last thing that is committed. */
static void finish(struct scene *scene, int cluster, const char *values)
{
    struct frame_buffer *out;

    start(scene, cluster);
    run_id_put(out = rig_say(&scene->rig.startd, MSG_VALUES), scene->runs[cluster]);
    frame_put_string(out, values);
    frame_put_string(out, "");
    rig_finish(&scene->rig, scene->runs[cluster], RUN_US);
}

/* The last one may still wait for the log of its submit. */
static struct conn *new_client(struct scene *scene)
{
    struct conn *client = &scene->rig.client;

    client->handler->closed(client->context);
    client->context = sessions_welcome(&scene->rig.schedd, client, 1000, "ann");
    return client;
}

static void change_flow(struct scene *scene, enum job_change kind)
{
    new_client(scene);
    rig_change(&scene->rig, kind, job_id_make(WORKFLOW, 0));
    settle(scene);
}

static struct live_workflow *workflow_of(struct scene *scene)
{
    return workflow_find(scene->rig.schedd.workflows, WORKFLOW);
}

static void assert_outline_has(struct scene *scene, const char *part)
{
    g_autofree char *outline = flows_outline(workflow_of(scene));

    UNIT_ASSERT_CONTAINS(outline, part);
}

static enum job_state state_of(const struct scene *scene, int cluster)
{
    return rig_state(&scene->rig, job_id_make(cluster, 0));
}

static int64_t count_rows(struct scene *scene, const char *from)
{
    g_autofree char *query = g_strconcat("SELECT count(*) FROM ", from, NULL);

    return db_read_int(scene->rig.schedd.db, g_intern_string(query), NULL, 0);
}

static void test_a_result_and_its_update_are_in_the_commit_of_the_jobs_end(void)
{
    struct scene scene;

    open_scene(&scene, ACTIVITY "shared n = 1; var r = run work(1); n += r.Value; run work(2)",
               NULL);
    finish(&scene, 2, "[ Value = 4710 ]");
    CU_ASSERT_EQUAL(count_rows(&scene, "history"), 1);
    CU_ASSERT_EQUAL(count_rows(&scene, "answers WHERE instr(value, '4710')"), 1);
    CU_ASSERT_EQUAL(count_rows(&scene, "flow_rows WHERE instr(bytes, CAST('4711' AS BLOB))"), 1);
    restart(&scene);
    assert_outline_has(&scene, "n = 4711");
    assert_outline_has(&scene, "Name = \"work.2\"");
    rig_close(&scene.rig);
}

static void test_nodes_and_rows_follow_the_width(void)
{
    struct scene scene;

    open_scene(&scene, ACTIVITY "parfor i in 1..1000000 width 2 { run work(i) }", NULL);
    for (int cluster = 2; cluster < 42; cluster++) {
        finish(&scene, cluster, "[ Value = 1 ]");
        settle(&scene);
    }
    assert_outline_has(&scene, "Done = 40");
    CU_ASSERT_EQUAL(graph_size(workflow_of(&scene)->graph), 2);
    CU_ASSERT_EQUAL(count_rows(&scene, "nodes") + count_rows(&scene, "recipes"), 4);
    CU_ASSERT(count_rows(&scene, "flow_rows") < 10);
    rig_close(&scene.rig);
}

/* One is queued, 64 are with the steward, and the rest wait in the engine. */
static void test_calls_are_stopped_wherever_they_are_and_across_a_restart(void)
{
    struct scene scene;

    open_scene(&scene,
               ACTIVITY "par join any {\n"
                        "block { run work(1); parfor i in 1..100 { run work(i) } }\n"
                        "run work(2); run work(3) }\nrun work(0)",
               NULL);
    scene.steward_is_silent = true;
    finish(&scene, 2, "[ Value = 1 ]");
    settle(&scene);
    CU_ASSERT_EQUAL(engine_counts(workflow_of(&scene)->engine)->of[NODE_READY], 36);
    finish(&scene, 3, "[ Value = 1 ]");
    assert_outline_has(&scene, "Stopping = true");
    scene.steward_is_silent = false;
    restart(&scene);
    assert_outline_has(&scene, "Name = \"work.104\"");
    CU_ASSERT_EQUAL(engine_counts(workflow_of(&scene)->engine)->total, 3);
    CU_ASSERT_EQUAL(count_rows(&scene, "jobs"), 2);
    rig_close(&scene.rig);
}

/* A schedd that is about to stop removes no jobs. */
static void test_a_job_that_outruns_its_removal_keeps_its_result(void)
{
    struct scene scene;

    open_scene(&scene, ACTIVITY "var r = 1; r = run work(1)", NULL);
    start(&scene, 2);
    workflows_drain(scene.rig.schedd.workflows);
    change_flow(&scene, JOB_CHANGE_REMOVE);
    finish(&scene, 2, "[ Value = 4710 ]");
    CU_ASSERT_EQUAL(count_rows(&scene, "answers WHERE doubt = 0 AND instr(value, '4710')"), 1);
    assert_outline_has(&scene, "r = 1");
    rig_close(&scene.rig);
}

static void test_a_held_flow_that_is_removed_runs_its_finally_block_to_the_end(void)
{
    struct scene scene;

    open_scene(&scene, ACTIVITY "par { run work(1); try { } finally { run work(2) } }", NULL);
    change_flow(&scene, JOB_CHANGE_HOLD);
    CU_ASSERT_EQUAL(state_of(&scene, 3), JOB_HELD);
    change_flow(&scene, JOB_CHANGE_REMOVE);
    CU_ASSERT_EQUAL(state_of(&scene, 2), JOB_COMPLETED);
    CU_ASSERT_EQUAL(state_of(&scene, 3), JOB_IDLE);
    rig_close(&scene.rig);
}

static void finish_on_full_disk(struct scene *scene)
{
    open_scene(scene, ACTIVITY "var n = 1; run work(1); n = 2; run work(2)", NULL);
    start(scene, 2);
    room_look(&scene->rig.schedd);
    scene->rig.schedd.refusal = g_strdup("the disk is full");
    finish(scene, 2, "[ Value = 1 ]");
}

/* What it would store may be more than the reserve holds. */
static void test_a_flow_waits_while_the_disk_is_full(void)
{
    struct scene scene;

    finish_on_full_disk(&scene);
    assert_outline_has(&scene, "Done = 1");
    assert_outline_has(&scene, "n = 1");
    rig_turn(&scene.rig, 2000);
    assert_outline_has(&scene, "n = 2");
    rig_close(&scene.rig);
}

static void test_a_workflow_whose_time_comes_within_a_turn_is_not_forgotten(void)
{
    struct scene scene;

    for (int early_ms = 0; early_ms < 20; early_ms++) {
        finish_on_full_disk(&scene);
        g_clear_pointer(&scene.rig.schedd.refusal, g_free);
        rig_slow_turn(&scene.rig,
                      workflow_of(&scene)->due_ms - schedd_now_ms(&scene.rig.schedd) - early_ms);
        rig_turn(&scene.rig, 2000);
        assert_outline_has(&scene, "n = 2");
        rig_close(&scene.rig);
    }
}

static void test_a_results_number_cannot_spoil_the_queue(void)
{
    struct flow_answer past = { INT64_MAX / 2, "work", "[ x = 0 ]", .value = "[]" };
    struct scene scene;

    rig_open(&scene.rig);
    submit_flow(&scene.rig, ACTIVITY "run work(1)", &past);
    CU_ASSERT_PTR_NULL(workflow_of(&scene));
    rig_close(&scene.rig);
    past.ordinal = FLOW_HIGHEST_PAST_ORDINAL;
    open_scene(&scene, ACTIVITY "run work(0); run work(1)", &past);
    restart(&scene);
    assert_outline_has(&scene, "Recalled = 1");
    rig_close(&scene.rig);
}

static void test_flows_that_compute_do_not_hold_up_the_others(void)
{
    struct scene scene;

    open_scene(&scene, ACTIVITY "var n = 1; run work(1); n = 2; run work(2)", NULL);
    start(&scene, 2);
    for (int i = 0; i < 4; i++) {
        new_client(&scene);
        submit_flow(&scene.rig, "while true { print 1 }", NULL);
    }
    finish(&scene, 2, "[ Value = 1 ]");
    assert_outline_has(&scene, "n = 2");
    CU_ASSERT_EQUAL(scene.rig.schedd.workflows->computing.length, 4);
    rig_close(&scene.rig);
}

static int ask_outline(struct scene *scene)
{
    frame_put_int(rig_say(new_client(scene), MSG_GET_OUTLINE), WORKFLOW);
    rig_turn(&scene->rig, 0);
    return unit_count_frames(&scene->rig.client.heard, MSG_DONE);
}

static void test_a_costly_outline_makes_its_user_wait_for_the_next(void)
{
    struct scene scene;

    open_scene(&scene,
               "var a = \"x\"; for i in 1..23 { a += a }; var b = a; var c = a; var d = a\n"
               "run work(1)\n" ACTIVITY,
               NULL);
    while (scene.rig.schedd.workflows->computing.length > 0)
        rig_turn(&scene.rig, 0);
    CU_ASSERT_EQUAL(ask_outline(&scene), 1);
    CU_ASSERT_EQUAL(ask_outline(&scene), 0);
    rig_turn(&scene.rig, 5000);
    CU_ASSERT_EQUAL(unit_count_frames(&scene.rig.client.heard, MSG_DONE), 1);
    rig_close(&scene.rig);
}

UNIT_SUITE(flows)
{
    CU_ADD_TEST(suite, test_a_result_and_its_update_are_in_the_commit_of_the_jobs_end);
    CU_ADD_TEST(suite, test_nodes_and_rows_follow_the_width);
    CU_ADD_TEST(suite, test_calls_are_stopped_wherever_they_are_and_across_a_restart);
    CU_ADD_TEST(suite, test_a_job_that_outruns_its_removal_keeps_its_result);
    CU_ADD_TEST(suite, test_a_held_flow_that_is_removed_runs_its_finally_block_to_the_end);
    CU_ADD_TEST(suite, test_a_flow_waits_while_the_disk_is_full);
    CU_ADD_TEST(suite, test_a_workflow_whose_time_comes_within_a_turn_is_not_forgotten);
    CU_ADD_TEST(suite, test_a_results_number_cannot_spoil_the_queue);
    CU_ADD_TEST(suite, test_flows_that_compute_do_not_hold_up_the_others);
    CU_ADD_TEST(suite, test_a_costly_outline_makes_its_user_wait_for_the_next);
}
