#include "base/outcome.h"
#include "classad/meter.h"
#include "config/host.h"
#include "schedd/agents.h"
#include "schedd/classes.h"
#include "schedd/dispatch.h"
#include "schedd/rivals.h"
#include "schedd/workflows_internal.h"
#include "unit/ads.h"
#include "unit/frames.h"
#include "unit/schedd/workflow_scene.h"
#include "unit/scratch.h"
#include "unit/unit.h"
#include "wire/messages.h"
#include "workflow/activity_jobs.h"
#include "workflow/activity_node.h"

enum { A, B, FAST, HOSTS, NO_JOB = -1, OWNER = 1000, DISOWNED = -1 };

static const char *const host_names[HOSTS] = { "a", "b", "fast" };

/* A node of rivals, whose steward, hosts, agent and matchmaker the test plays. */
struct scene {
    struct rig rig;
    int replicas;
    int entries; /* the first of two is for the fast host */
    int cluster;
    int64_t last_claim;
    struct run_id runs[HOSTS];
};

static struct conn *startd(struct scene *scene, int host)
{
    return &scene->rig.others[1 + host];
}

/* It lists the last run that it was sent, if there is one. */
static void connect_host(struct scene *scene, int host)
{
    struct conn *conn = startd(scene, host);

    conn->context = dispatch_welcome_startd(scene->rig.schedd.dispatch, conn, host_names[host]);
    conn->handler = &dispatch_startd_handler;
    frame_put_int(rig_say(conn, MSG_RUNS), scene->runs[host].job != 0);
    if (scene->runs[host].job)
        run_id_put(&conn->said, scene->runs[host]);
    rig_turn(&scene->rig, 0);
}

static int set_cluster(void *context, const struct classad *ad, struct xp_error *err XP_UNUSED)
{
    struct scene *scene = context;

    frame_put_int(rig_say(&scene->rig.others[0], MSG_CLUSTER_AD), scene->cluster);
    frame_put_ad(&scene->rig.others[0].said, ad);
    return 0;
}

static int add_job(void *context, const struct classad *ad, struct xp_error *err XP_UNUSED)
{
    frame_put_ad(rig_say(&((struct scene *)context)->rig.others[0], MSG_JOB_AD), ad);
    return 0;
}

static void warn(void *context XP_UNUSED, const char *text)
{
    UNIT_ASSERT_TEXT(text, "");
}

static void answer_with_rivals(struct scene *scene)
{
    static const struct flow_description entries[] = {
        { FLOW_IN_PLACE, "executable = /bin/sh", { "f", 1, 1 }, "PoolHost == \"fast\"" },
        { FLOW_IN_PLACE, "executable = /bin/true", { "f", 2, 1 }, NULL },
    };
    g_autoptr(GArray) descriptions = g_array_new(FALSE, FALSE, sizeof *entries);
    struct flow_activity activity = { .descriptions = descriptions };
    char *folder = scratch_new();
    struct config *config = config_load(folder, NULL);
    struct charter charter;
    struct node node;

    scene->cluster = last_errand(&scene->rig.others[0]).cluster;
    g_array_append_vals(descriptions, entries + 2 - scene->entries, scene->entries);
    charter_init(&charter);
    charter_set_text(&charter, CHARTER_DIRECTORY, g_strdup(folder));
    activity_node_init(&node, "fit.1",
                       &(struct flow_request){ &activity, .arguments = unit_ad("[]"),
                                               .replicas = scene->replicas });
    CU_ASSERT_EQUAL(activity_jobs_make(&(struct node_occasion){ &node, &charter, config, WORKFLOW,
                                                                .cluster = scene->cluster },
                                       &(struct node_sink){ set_cluster, add_job, warn, scene },
                                       NULL),
                    0);
    frame_put_string(rig_say(&scene->rig.others[0], MSG_SUBMITTED), "");
    rig_turn(&scene->rig, 0);
    node_clear(&node);
    charter_clear(&charter);
    config_free(config);
    scratch_remove(folder);
}

static void open_scene(struct scene *scene, int replicas, int entries, const char *more)
{
    g_autofree char *text = g_strconcat("JOB n n.sub\n", more, NULL);

    *scene = (struct scene){ .replicas = replicas, .entries = entries };
    open_workflow(&scene->rig, text, PLANNING_NONE);
    answer_with_rivals(scene);
    for (int host = 0; host < HOSTS; host++)
        connect_host(scene, host);
}

static struct job *job_at(const struct scene *scene, int proc)
{
    return queue_job(scene->rig.schedd.queue, job_id_make(scene->cluster, proc));
}

/* Of the first idle job that would take the host, as the matchmaker finds it. */
static void say_offer(struct scene *scene, int host)
{
    struct classad *machine =
        classad_copy(unit_ad("[Requirements = true; OpSys = \"LINUX\"; Cpus = 4; Memory = 9999;"
                             " Disk = 99999999; HasFileTransfer = true]"));

    classad_set_string(machine, "Arch", host_arch());
    classad_set_string(machine, "PoolHost", host_names[host]);
    for (int proc = 0; proc < scene->replicas * scene->entries; proc++) {
        const struct job *job = job_at(scene, proc);

        if (job && job->class && classad_accepts(job->class->ad, machine)) {
            struct frame_buffer *out = rig_say(startd(scene, host), MSG_OFFER);

            frame_put_int(out, ++scene->last_claim);
            frame_put_int(out, job->class->id);
            share_put(out, &(struct share){ { 1, 128, 1024 } });
            frame_put_ad(out, machine);
            break;
        }
    }
    classad_unref(machine);
}

/* The proc that the host was sent in the last turn, or NO_JOB. */
static int sent_to(struct scene *scene, int host)
{
    struct frame order = unit_frame(&startd(scene, host)->heard, MSG_RUN, 0);

    if (order.bad)
        return NO_JOB;
    CU_ASSERT_EQUAL(unit_count_frames(&startd(scene, host)->heard, MSG_RUN), 1);
    frame_get_int(&order);
    scene->runs[host] = run_id_get(&order);
    return job_id_proc(scene->runs[host].job);
}

static int offer(struct scene *scene, int host)
{
    say_offer(scene, host);
    rig_turn(&scene->rig, 0);
    return sent_to(scene, host);
}

static void say_end(struct scene *scene, int host, enum outcome_kind kind, int code)
{
    int64_t now_ms = schedd_now_ms(&scene->rig.schedd);
    struct frame_buffer *out = rig_say(startd(scene, host), MSG_STARTED);

    run_id_put(out, scene->runs[host]);
    frame_put_int(out, now_ms);
    frame_put_string(out, "slot");
    frame_put_int(out, now_ms);
    run_id_put(rig_say(startd(scene, host), MSG_ENDED), scene->runs[host]);
    outcome_put(out, &(struct outcome){ kind, code, .run_us = 1 });
    frame_put_int(out, now_ms);
}

static void exit_with(struct scene *scene, int host, int code)
{
    say_end(scene, host, OUTCOME_EXITED, code);
    rig_turn(&scene->rig, 0);
}

/* Returns a bid_answer, or DISOWNED. With BID_NONE it asks as an agent does before it renames. */
static int bid(struct scene *scene, int host, enum bid bid)
{
    struct rig *rig = &scene->rig;
    struct frame_buffer *out;
    struct frame answer;

    rig->agent.context = agents_welcome(rig->schedd.agents, &rig->agent, OWNER);
    rig->agent.handler = &agents_handler;
    frame_put_int(out = rig_say(&rig->agent, MSG_VOUCH), 1);
    frame_put_string(out, host_names[host]);
    frame_put_int(out, false);
    frame_put_int(out, 1);
    run_id_put(out, scene->runs[host]);
    if (bid)
        frame_put_int(out, bid);
    rig_turn(rig, 0);
    answer = unit_frame(&rig->agent.heard, MSG_VOUCHED, 0);
    frame_get_int(&answer);
    if (frame_get_int(&answer) >= 0)
        return DISOWNED;
    return bid ? (int)frame_get_int(&answer) : BID_GRANTED;
}

static const struct node_progress *progress(const struct scene *scene)
{
    return &graph_node(workflow_find(scene->rig.schedd.workflows, WORKFLOW)->graph, 0)->progress;
}

static void assert_ends(struct scene *scene, int succeeded, int failed, int removed)
{
    struct job_counts counts = { 0 };

    queue_count(scene->rig.schedd.queue, job_range_of_cluster(scene->cluster), &counts);
    CU_ASSERT_EQUAL(counts.succeeded, succeeded);
    CU_ASSERT_EQUAL(counts.failed, failed);
    CU_ASSERT_EQUAL(counts.removed, removed);
}

static void open_with_two_runs(struct scene *scene)
{
    open_scene(scene, 2, 1, "");
    CU_ASSERT_EQUAL(offer(scene, A), 0);
    CU_ASSERT_EQUAL(offer(scene, B), 1);
}

/* Replicas */

static void test_a_host_gets_one_replica_however_many_slots_it_offers_at_once(void)
{
    struct scene scene;

    open_scene(&scene, 3, 1, "");
    for (int i = 0; i < 3; i++)
        say_offer(&scene, A);
    rig_turn(&scene.rig, 0);
    CU_ASSERT_EQUAL(sent_to(&scene, A), 0);
    CU_ASSERT_EQUAL(offer(&scene, A), NO_JOB);
    rig_restart(&scene.rig);
    connect_host(&scene, A);
    connect_host(&scene, B);
    CU_ASSERT_EQUAL(offer(&scene, A), NO_JOB);
    CU_ASSERT_EQUAL(offer(&scene, B), 1);
    rig_close(&scene.rig);
}

static void test_an_evicted_replica_keeps_off_a_host_that_another_has_taken_since(void)
{
    struct scene scene;

    open_with_two_runs(&scene);
    frame_put_int(rig_say(startd(&scene, A), MSG_CLAIM_CLOSED), 1);
    say_end(&scene, A, OUTCOME_INTERRUPTED, 0);
    rig_turn(&scene.rig, 0);
    CU_ASSERT_EQUAL(offer(&scene, B), NO_JOB);
    CU_ASSERT_EQUAL(offer(&scene, A), 0);
    rig_close(&scene.rig);
}

static void test_the_first_success_ends_the_node_without_waiting_for_the_other_hosts(void)
{
    struct scene scene;

    open_scene(&scene, 3, 1, "");
    offer(&scene, A);
    offer(&scene, B);
    exit_with(&scene, B, 0);
    CU_ASSERT_EQUAL(unit_count_frames(&startd(&scene, A)->heard, MSG_KILL), 1);
    CU_ASSERT_EQUAL(progress(&scene)->stage, STAGE_SUCCEEDED);
    CU_ASSERT_EQUAL(bid(&scene, A, BID_SUCCEEDED), DISOWNED);
    exit_with(&scene, A, 0);
    assert_ends(&scene, 1, 0, 2);
    rig_close(&scene.rig);
}

static void test_on_one_host_a_replica_runs_when_the_one_before_has_failed(void)
{
    struct scene scene;

    open_scene(&scene, 2, 1, "");
    offer(&scene, A);
    CU_ASSERT_EQUAL(bid(&scene, A, BID_FAILED), BID_DECLINED);
    frame_put_int(rig_say(startd(&scene, A), MSG_CLAIM_CLOSED), 1);
    exit_with(&scene, A, 3);
    CU_ASSERT_EQUAL(offer(&scene, A), 1);
    exit_with(&scene, A, 0);
    CU_ASSERT_EQUAL(progress(&scene)->stage, STAGE_SUCCEEDED);
    rig_close(&scene.rig);
}

static void test_of_replicas_that_fail_at_once_one_returns_its_streams_and_fails_the_node(void)
{
    struct scene scene;

    open_with_two_runs(&scene);
    CU_ASSERT_EQUAL(bid(&scene, A, BID_FAILED), BID_DECLINED);
    CU_ASSERT_EQUAL(bid(&scene, B, BID_FAILED), BID_GRANTED);
    exit_with(&scene, A, 3);
    CU_ASSERT_EQUAL(progress(&scene)->stage, STAGE_JOBS);
    exit_with(&scene, B, 4);
    CU_ASSERT_EQUAL(progress(&scene)->stage, STAGE_FAILED);
    CU_ASSERT(progress(&scene)->job_result == 4 && progress(&scene)->failed_proc == 1);
    rig_close(&scene.rig);
}

static void test_one_replica_delivers_at_a_time_also_after_a_restart(void)
{
    struct scene scene;

    open_with_two_runs(&scene);
    CU_ASSERT_EQUAL(bid(&scene, B, BID_SUCCEEDED), BID_GRANTED);
    CU_ASSERT_EQUAL(bid(&scene, A, BID_SUCCEEDED), BID_MUST_WAIT);
    rig_restart(&scene.rig);
    connect_host(&scene, A);
    connect_host(&scene, B);
    CU_ASSERT_EQUAL(bid(&scene, A, BID_SUCCEEDED), BID_MUST_WAIT);
    CU_ASSERT_EQUAL(bid(&scene, B, BID_SUCCEEDED), BID_GRANTED);
    CU_ASSERT_EQUAL(bid(&scene, B, BID_NONE), BID_GRANTED);
    CU_ASSERT_EQUAL(bid(&scene, A, BID_NONE), DISOWNED);
    rig_close(&scene.rig);
}

static void test_a_host_that_is_lost_before_it_has_shown_a_file_gives_way_at_once(void)
{
    struct scene scene;

    open_with_two_runs(&scene);
    CU_ASSERT_EQUAL(bid(&scene, B, BID_SUCCEEDED), BID_GRANTED);
    startd(&scene, B)->handler->closed(startd(&scene, B)->context);
    CU_ASSERT_EQUAL(bid(&scene, A, BID_SUCCEEDED), BID_GRANTED);
    CU_ASSERT_EQUAL(bid(&scene, A, BID_NONE), BID_GRANTED);
    connect_host(&scene, B);
    CU_ASSERT_EQUAL(bid(&scene, B, BID_NONE), DISOWNED);
    rig_close(&scene.rig);
}

static void test_one_that_may_have_shown_files_gives_way_only_when_its_attempt_ends(void)
{
    static const enum bid ways[] = { BID_NONE, BID_FINAL };

    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        struct scene scene;

        open_with_two_runs(&scene);
        CU_ASSERT_EQUAL(bid(&scene, B, ways[i]), BID_GRANTED);
        rig_restart(&scene.rig);
        connect_host(&scene, A);
        CU_ASSERT_EQUAL(bid(&scene, A, BID_SUCCEEDED), BID_MUST_WAIT);
        scene.runs[B].job = 0;
        connect_host(&scene, B);
        CU_ASSERT_EQUAL(bid(&scene, A, BID_SUCCEEDED), BID_GRANTED);
        exit_with(&scene, A, 0);
        CU_ASSERT_EQUAL(progress(&scene)->stage, STAGE_SUCCEEDED);
        rig_close(&scene.rig);
    }
}

static void test_a_replica_that_its_user_removes_leaves_the_node_to_the_others(void)
{
    struct scene scene;

    open_scene(&scene, 2, 1, "");
    lifecycle_move(&scene.rig.schedd, job_at(&scene, 0),
                   &(struct job_news){ ON_REMOVE, .reason = "via xrm" });
    rig_turn(&scene.rig, 0);
    CU_ASSERT_EQUAL(offer(&scene, A), 1);
    exit_with(&scene, A, 0);
    CU_ASSERT_EQUAL(progress(&scene)->stage, STAGE_SUCCEEDED);
    rig_close(&scene.rig);
}

static void fatten(struct scene *scene, int proc, size_t bytes)
{
    g_autofree char *text = g_strnfill(bytes, 'x');
    struct classad *edits = classad_new();

    classad_set_string(edits, "Ballast", text);
    CU_ASSERT(lifecycle_edit(&scene->rig.schedd, job_at(scene, proc), edits));
    classad_unref(edits);
}

static void test_rivals_that_are_too_large_to_keep_in_step_are_removed_in_later_turns(void)
{
    enum { REPLICAS = 16, BYTES = 3 << 20 };
    struct scene scene;
    int64_t work;

    open_scene(&scene, REPLICAS, 1, "");
    for (int proc = 1; proc < REPLICAS; proc++)
        fatten(&scene, proc, BYTES);
    work = classad_work();
    CU_ASSERT_EQUAL(offer(&scene, A), 0);
    CU_ASSERT(classad_work() - work < (int64_t)2 * REPLICAS * BYTES);
    CU_ASSERT_EQUAL(offer(&scene, A), NO_JOB);
    for (int turn = 0; turn < REPLICAS; turn++)
        rig_turn(&scene.rig, 0);
    CU_ASSERT(job_at(&scene, 1) && !job_at(&scene, REPLICAS - 1));
    exit_with(&scene, A, 0);
    for (int turn = 0; turn < REPLICAS; turn++)
        rig_turn(&scene.rig, 0);
    assert_ends(&scene, 1, 0, REPLICAS - 1);
    CU_ASSERT_EQUAL(progress(&scene)->stage, STAGE_SUCCEEDED);
    rig_close(&scene.rig);
}

static void test_more_jobs_than_a_flow_would_make_are_no_rivals(void)
{
    struct scene scene;

    open_scene(&scene, FLOW_MOST_REPLICAS + 1, 1, "");
    CU_ASSERT_EQUAL(offer(&scene, A), 0);
    CU_ASSERT_EQUAL(offer(&scene, A), 1);
    rig_close(&scene.rig);
}

/* Catalogues */

static void test_of_entries_that_get_machines_in_one_turn_only_one_is_sent(void)
{
    struct scene scene;

    open_scene(&scene, 1, 2, "");
    say_offer(&scene, A);
    say_offer(&scene, FAST);
    rig_turn(&scene.rig, 0);
    CU_ASSERT_EQUAL(sent_to(&scene, A), 1);
    CU_ASSERT_EQUAL(sent_to(&scene, FAST), NO_JOB);
    CU_ASSERT_EQUAL(unit_count_frames(&startd(&scene, FAST)->heard, MSG_RELEASE), 1);
    assert_ends(&scene, 0, 0, 1);
    CU_ASSERT_EQUAL(bid(&scene, A, BID_NONE), BID_GRANTED);
    exit_with(&scene, A, 0);
    CU_ASSERT_EQUAL(progress(&scene)->stage, STAGE_SUCCEEDED);
    rig_close(&scene.rig);
}

static void test_a_retry_chooses_its_entry_anew(void)
{
    struct scene scene;

    open_scene(&scene, 1, 2, "RETRY n 1\n");
    CU_ASSERT_EQUAL(offer(&scene, FAST), 0);
    exit_with(&scene, FAST, 3);
    answer_with_rivals(&scene);
    CU_ASSERT_EQUAL(offer(&scene, A), 1);
    exit_with(&scene, A, 5);
    CU_ASSERT(progress(&scene)->stage == STAGE_FAILED && progress(&scene)->job_result == 5);
    rig_close(&scene.rig);
}

static void test_each_replica_chooses_an_entry_of_its_own(void)
{
    struct scene scene;

    open_scene(&scene, 2, 2, "");
    CU_ASSERT_EQUAL(offer(&scene, FAST), 0);
    CU_ASSERT_EQUAL(offer(&scene, FAST), NO_JOB);
    CU_ASSERT_EQUAL(offer(&scene, A), 3);
    CU_ASSERT_EQUAL(offer(&scene, B), NO_JOB);
    exit_with(&scene, FAST, 1);
    exit_with(&scene, A, 0);
    assert_ends(&scene, 1, 1, 2);
    CU_ASSERT_EQUAL(progress(&scene)->stage, STAGE_SUCCEEDED);
    rig_close(&scene.rig);
}

UNIT_SUITE(rivals)
{
    CU_ADD_TEST(suite, test_a_host_gets_one_replica_however_many_slots_it_offers_at_once);
    CU_ADD_TEST(suite, test_an_evicted_replica_keeps_off_a_host_that_another_has_taken_since);
    CU_ADD_TEST(suite, test_the_first_success_ends_the_node_without_waiting_for_the_other_hosts);
    CU_ADD_TEST(suite, test_on_one_host_a_replica_runs_when_the_one_before_has_failed);
    CU_ADD_TEST(suite,
                test_of_replicas_that_fail_at_once_one_returns_its_streams_and_fails_the_node);
    CU_ADD_TEST(suite, test_one_replica_delivers_at_a_time_also_after_a_restart);
    CU_ADD_TEST(suite, test_a_host_that_is_lost_before_it_has_shown_a_file_gives_way_at_once);
    CU_ADD_TEST(suite, test_one_that_may_have_shown_files_gives_way_only_when_its_attempt_ends);
    CU_ADD_TEST(suite, test_a_replica_that_its_user_removes_leaves_the_node_to_the_others);
    CU_ADD_TEST(suite, test_rivals_that_are_too_large_to_keep_in_step_are_removed_in_later_turns);
    CU_ADD_TEST(suite, test_more_jobs_than_a_flow_would_make_are_no_rivals);
    CU_ADD_TEST(suite, test_of_entries_that_get_machines_in_one_turn_only_one_is_sent);
    CU_ADD_TEST(suite, test_a_retry_chooses_its_entry_anew);
    CU_ADD_TEST(suite, test_each_replica_chooses_an_entry_of_its_own);
}
