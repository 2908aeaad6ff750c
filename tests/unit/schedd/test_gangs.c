#include <signal.h>

#include "base/outcome.h"
#include "job/job_selection.h"
#include "job/managed.h"
#include "job/manager.h"
#include "match/layout.h"
#include "match/market.h"
#include "schedd/dispatch.h"
#include "schedd/roll.h"
#include "unit/frames.h"
#include "unit/schedd/rig.h"
#include "unit/unit.h"

/* The rig's other peers. The startd of each host has the number of the run that it gets. */
enum { HOME, FIRST, SECOND, MANAGER };

static const struct outcome exited = { .kind = OUTCOME_EXITED };
static const struct outcome interrupted = { .kind = OUTCOME_INTERRUPTED };

static struct run_id run_of(int node)
{
    return (struct run_id){ job_id_make(1, 0), 1, node };
}

static int heard(const struct rig *rig, int peer, int type)
{
    return unit_count_frames(&rig->others[peer].heard, type);
}

static void connect_host(struct rig *rig, int node, bool has_run)
{
    static const char *const names[] = { "local", "first", "second" };
    struct conn *conn = &rig->others[node];

    conn->context = dispatch_welcome_startd(rig->schedd.dispatch, conn, names[node]);
    conn->handler = &dispatch_startd_handler;
    frame_put_int(rig_say(conn, MSG_RUNS), has_run);
    if (has_run)
        run_id_put(&conn->said, run_of(node));
    rig_turn(rig, 0);
}

static void connect_manager(struct rig *rig, uid_t uid)
{
    struct conn *conn = &rig->others[MANAGER];

    conn->context = dispatch_welcome_manager(rig->schedd.dispatch, conn, uid);
    conn->handler = &dispatch_manager_handler;
    run_id_put(rig_say(conn, MSG_MANAGE), run_of(0));
    rig_turn(rig, 0);
}

/* Job 1.0 has a node of 800 MiB and job 1.1 two of 100. Returns their class. */
static int64_t open_idle(struct rig *rig, const char *first_job)
{
    g_autofree char *first =
        g_strdup_printf("[ MinHosts = 1; RequestMemory = 800; %s ]", first_job);

    rig_open(rig);
    for (int node = HOME; node <= SECOND; node++)
        connect_host(rig, node, false);
    return rig_submit_jobs(rig, "JobUniverse = 11; LeaveJobInQueue = true",
                           (const char *[]){ first, "[ MinHosts = 2 ]", NULL });
}

static void offer(struct rig *rig, int node, int64_t class)
{
    struct frame_buffer *out = rig_say(&rig->others[node], MSG_OFFER);

    frame_put_int(out, node);
    frame_put_int(out, class);
    share_put(out, &(struct share){ { node, 800, 0 } });
    frame_put_string(out, "[]");
    frame_put_string(out, node == FIRST ? "7 0 2 1 0" : "7 1 2 0 2");
    rig_turn(rig, 0);
}

static void open_sent(struct rig *rig, const char *first_job)
{
    int64_t class = open_idle(rig, first_job);

    offer(rig, SECOND, class);
    offer(rig, FIRST, class);
    connect_manager(rig, 1000);
}

static void tell_tree(struct rig *rig)
{
    frame_put_string(rig_say(&rig->others[MANAGER], MSG_TREE), "tree");
    rig_turn(rig, 0);
}

static void open_running(struct rig *rig, const char *first_job)
{
    open_sent(rig, first_job);
    tell_tree(rig);
}

static void tell_verdict(struct rig *rig, const struct outcome *verdict)
{
    struct frame_buffer *out = rig_say(&rig->others[MANAGER], MSG_VERDICT);

    outcome_put(out, verdict);
    frame_put_int(out, -1);
    frame_put_int(out, 0);
    rig_turn(rig, 0);
}

static void end_run(struct rig *rig, int node, const struct outcome *outcome)
{
    struct frame_buffer *out = rig_say(&rig->others[node], MSG_ENDED);

    run_id_put(out, run_of(node));
    outcome_put(out, outcome);
    frame_put_int(out, 0);
    rig_turn(rig, 0);
}

static void end_all(struct rig *rig, const struct outcome *outcome)
{
    for (int node = HOME; node <= SECOND; node++)
        end_run(rig, node, outcome);
}

static void change(struct rig *rig, enum job_change kind, int proc)
{
    rig_change(rig, kind, job_id_make(1, proc));
}

static bool are(const struct rig *rig, enum job_state first, enum job_state second)
{
    return rig_state(rig, job_id_make(1, 0)) == first &&
           rig_state(rig, job_id_make(1, 1)) == second;
}

static int64_t number(const struct rig *rig, int proc, const char *name)
{
    struct queue *queue = rig->schedd.queue;
    struct classad *ad = queue_job_ad(queue, queue_job(queue, job_id_make(1, proc)));
    int64_t value = classad_int_or(ad, name, -1);

    classad_unref(ad);
    return value;
}

static void test_a_gang_starts_on_a_whole_set_and_ends_with_its_last_run(void)
{
    struct rig rig;
    int64_t class = open_idle(&rig, "");

    offer(&rig, SECOND, class);
    CU_ASSERT(are(&rig, JOB_IDLE, JOB_IDLE) && heard(&rig, SECOND, MSG_RUN) == 0);
    offer(&rig, FIRST, class);
    for (int node = HOME; node <= SECOND; node++)
        CU_ASSERT_EQUAL(heard(&rig, node, MSG_RUN), 1);
    connect_manager(&rig, 1000);
    CU_ASSERT(are(&rig, JOB_SENT, JOB_SENT) && heard(&rig, MANAGER, MSG_BLUEPRINT));
    tell_tree(&rig);
    tell_verdict(&rig, &(struct outcome){ OUTCOME_EXITED, .code = 3 });
    for (int node = HOME; node <= SECOND; node++) {
        CU_ASSERT(are(&rig, JOB_RUNNING, JOB_RUNNING));
        end_run(&rig, node, &exited);
        CU_ASSERT_EQUAL(heard(&rig, node, MSG_RELEASE), 1);
    }
    end_all(&rig, &exited);
    CU_ASSERT(are(&rig, JOB_COMPLETED, JOB_COMPLETED));
    CU_ASSERT(number(&rig, 1, "ExitCode") == 3 && number(&rig, 1, "NumJobCompletions") == 1);
    rig_close(&rig);
}

static void test_half_a_set_goes_back(void)
{
    struct rig rig;

    offer(&rig, FIRST, open_idle(&rig, ""));
    rig_turn(&rig, 6000);
    CU_ASSERT(are(&rig, JOB_IDLE, JOB_IDLE) && heard(&rig, FIRST, MSG_RELEASE));
    rig_close(&rig);
}

static void test_a_set_goes_back_if_one_of_its_jobs_is_held_meanwhile(void)
{
    struct rig rig;

    offer(&rig, FIRST, open_idle(&rig, ""));
    change(&rig, JOB_CHANGE_HOLD, 1);
    CU_ASSERT(are(&rig, JOB_IDLE, JOB_HELD) && heard(&rig, FIRST, MSG_RELEASE));
    rig_close(&rig);
}

static void test_a_refused_run_calls_the_others_off_at_no_cost(void)
{
    struct rig rig;

    open_sent(&rig, "");
    end_run(&rig, SECOND, &interrupted);
    CU_ASSERT(heard(&rig, HOME, MSG_KILL) && heard(&rig, FIRST, MSG_KILL));
    end_run(&rig, HOME, &interrupted);
    end_run(&rig, FIRST, &interrupted);
    CU_ASSERT(are(&rig, JOB_IDLE, JOB_IDLE) && number(&rig, 0, "JobRunCount") <= 0);
    CU_ASSERT_EQUAL(unit_count_frames(&rig.matchmaker.heard, MSG_DEMAND), 1);
    rig_close(&rig);
}

static void test_a_host_that_falls_silent_before_it_joins_is_soon_given_up(void)
{
    struct rig rig;
    int seconds = 0;

    open_sent(&rig, "");
    for (; seconds < 60 && !heard(&rig, HOME, MSG_KILL); seconds++) {
        run_id_put(rig_say(&rig.others[MANAGER], MSG_CONTACT), run_of(SECOND));
        frame_put_string(&rig.others[MANAGER].said, "contact");
        if (seconds < 30)
            frame_put_int(rig_say(&rig.others[SECOND], MSG_RENEW), 0);
        rig_turn(&rig, 1000);
    }
    CU_ASSERT(seconds > 38 && seconds < 50);
    end_run(&rig, HOME, &interrupted);
    end_run(&rig, FIRST, &interrupted);
    CU_ASSERT(are(&rig, JOB_IDLE, JOB_IDLE));
    rig_close(&rig);
}

static void test_another_user_cannot_speak_for_a_gang(void)
{
    struct rig rig;

    open_sent(&rig, "");
    rig_restart(&rig);
    connect_manager(&rig, 1001);
    CU_ASSERT(heard(&rig, MANAGER, MSG_DISMISSED) && !heard(&rig, MANAGER, MSG_BLUEPRINT));
    tell_tree(&rig);
    CU_ASSERT(are(&rig, JOB_SENT, JOB_SENT));
    rig_close(&rig);
}

/* Of the runs, those from `first_live` on have not ended. */
static void restart(struct rig *rig, int first_live)
{
    rig_restart(rig);
    for (int node = HOME; node <= SECOND; node++)
        connect_host(rig, node, node >= first_live);
}

static void test_a_gang_outlasts_a_restart_at_every_step(void)
{
    struct rig rig;

    open_sent(&rig, "");
    for (int again = 0; again < 2; again++) {
        restart(&rig, HOME);
        CU_ASSERT_EQUAL(heard(&rig, SECOND, MSG_KILL), 0);
        connect_manager(&rig, 1000);
        tell_tree(&rig);
    }
    tell_verdict(&rig, &(struct outcome){ OUTCOME_EXITED, .code = 3 });
    for (int node = HOME; node <= SECOND; node++) {
        restart(&rig, node);
        CU_ASSERT(are(&rig, JOB_RUNNING, JOB_RUNNING));
        end_run(&rig, node, &(struct outcome){ OUTCOME_EXITED, .user_cpu_us = 1000000 });
    }
    restart(&rig, MANAGER);
    CU_ASSERT(are(&rig, JOB_COMPLETED, JOB_COMPLETED));
    CU_ASSERT(number(&rig, 0, "ExitCode") == 3 && number(&rig, 0, "NumJobStarts") == 1);
    CU_ASSERT(number(&rig, 0, "RemoteUserCpu") == 2 && number(&rig, 1, "RemoteUserCpu") == 0);
    rig_close(&rig);
}

static void test_a_gang_that_ran_while_the_schedd_was_away_has_completed(void)
{
    struct rig rig;

    open_sent(&rig, "");
    restart(&rig, HOME);
    end_run(&rig, FIRST, &exited);
    connect_manager(&rig, 1000);
    tell_tree(&rig);
    tell_verdict(&rig, &exited);
    end_run(&rig, HOME, &interrupted);
    end_run(&rig, SECOND, &exited);
    CU_ASSERT(are(&rig, JOB_COMPLETED, JOB_COMPLETED));
    rig_close(&rig);
}

static void test_a_host_that_was_away_hears_of_a_hold(void)
{
    struct rig rig;

    open_running(&rig, "");
    change(&rig, JOB_CHANGE_HOLD, 1);
    restart(&rig, HOME);
    CU_ASSERT_EQUAL(heard(&rig, SECOND, MSG_KILL), 1);
    end_all(&rig, &interrupted);
    CU_ASSERT(are(&rig, JOB_IDLE, JOB_HELD));
    CU_ASSERT_EQUAL(unit_count_frames(&rig.matchmaker.heard, MSG_DEMAND), 0);
    rig_close(&rig);
}

static void test_without_the_global_manager_members_get_two_heartbeats_and_no_lease(void)
{
    struct rig rig;

    open_running(&rig, "");
    end_run(&rig, HOME, &(struct outcome){ OUTCOME_SIGNALLED, .code = SIGKILL });
    rig_turn(&rig, 2 * rig.schedd.settings.heartbeat_limit_ms + MANAGER_WAKING_MS);
    CU_ASSERT(are(&rig, JOB_RUNNING, JOB_RUNNING));
    rig_turn(&rig, 3000);
    CU_ASSERT(are(&rig, JOB_COMPLETED, JOB_COMPLETED) && number(&rig, 1, "ExitSignal") == SIGKILL);
    rig_close(&rig);
}

static bool says(const struct rig *rig, const char *name, const char *expected)
{
    struct queue *queue = rig->schedd.queue;
    struct classad *ad = queue_job_ad(queue, queue_job(queue, job_id_make(1, 0)));
    g_autofree char *text = classad_eval_string(ad, name, NULL);

    classad_unref(ad);
    return g_strcmp0(text, expected) == 0;
}

static void open_with_only_the_global_manager_left(struct rig *rig)
{
    open_running(rig, "");
    for (int node = FIRST; node <= SECOND; node++)
        end_run(rig, node, &(struct outcome){ OUTCOME_EXITED, .code = 1 });
}

static void test_a_frozen_global_manager_is_ended_and_no_host_is_blamed(void)
{
    for (int restarts = 0; restarts < 2; restarts++) {
        struct rig rig;
        struct frame_buffer *late;
        int seconds = 0;

        open_with_only_the_global_manager_left(&rig);
        if (restarts) {
            rig_restart(&rig);
            connect_host(&rig, HOME, true);
        }
        for (; seconds < 60 && !heard(&rig, HOME, MSG_KILL); seconds++)
            rig_turn(&rig, 1000);
        CU_ASSERT(seconds >= 8 && seconds < 13);
        connect_manager(&rig, 1000);
        late = rig_say(&rig.others[MANAGER], MSG_VERDICT);
        outcome_put(late, &(struct outcome){ OUTCOME_SIGNALLED, SIGKILL, .reason = "lost first" });
        frame_put_int(late, 0);
        frame_put_int(late, 0);
        rig_turn(&rig, 0);
        end_run(&rig, HOME, &interrupted);
        CU_ASSERT(are(&rig, JOB_COMPLETED, JOB_COMPLETED) &&
                  number(&rig, 0, "ExitSignal") == SIGKILL);
        CU_ASSERT(says(&rig, "ExitReason", "the global manager stopped answering"));
        CU_ASSERT(says(&rig, "AvoidedHosts", NULL));
        rig_close(&rig);
    }
}

static void test_a_global_manager_that_answers_may_outlast_its_members(void)
{
    struct rig rig;

    open_with_only_the_global_manager_left(&rig);
    for (int seconds = 0; seconds < 60; seconds++) {
        rig_turn(&rig, 1000);
        CU_ASSERT_FALSE(heard(&rig, HOME, MSG_KILL));
        if (!rig.others[MANAGER].handler)
            connect_manager(&rig, 1000);
    }
    tell_verdict(&rig, &(struct outcome){ OUTCOME_EXITED, .code = 3 });
    end_run(&rig, HOME, &exited);
    CU_ASSERT(are(&rig, JOB_COMPLETED, JOB_COMPLETED) && number(&rig, 0, "ExitCode") == 3);
    rig_close(&rig);
}

static void open_with_only_a_delivery_left(struct rig *rig)
{
    open_running(rig, "");
    frame_put_int(rig_say(&rig->others[SECOND], MSG_RENEW), 0);
    tell_verdict(rig, &exited);
    end_run(rig, HOME, &exited);
    end_run(rig, FIRST, &exited);
}

static void test_a_host_that_is_lost_while_it_returns_its_outputs_is_soon_given_up(void)
{
    struct rig rig;
    int seconds = 0;

    open_with_only_a_delivery_left(&rig);
    for (; seconds < 90 && are(&rig, JOB_RUNNING, JOB_RUNNING); seconds++) {
        if (seconds < 30 && heard(&rig, SECOND, MSG_CONTACT))
            frame_put_int(rig_say(&rig.others[SECOND], MSG_RENEW), 0);
        rig_turn(&rig, 1000);
    }
    CU_ASSERT(seconds > 38 && seconds < 45 && are(&rig, JOB_IDLE, JOB_IDLE));
    rig_close(&rig);
}

static void test_outputs_may_wait_for_a_schedd_that_stalls_or_restarts(void)
{
    struct rig rig;

    open_with_only_a_delivery_left(&rig);
    rig_turn(&rig, 1000);
    rig_turn(&rig, 30000);
    CU_ASSERT_FALSE(heard(&rig, SECOND, MSG_KILL));
    rig_restart(&rig);
    for (int seconds = 0; seconds < 30; seconds++)
        rig_turn(&rig, 1000);
    connect_host(&rig, SECOND, true);
    end_run(&rig, SECOND, &exited);
    CU_ASSERT(are(&rig, JOB_COMPLETED, JOB_COMPLETED));
    rig_close(&rig);
}

static void test_a_member_that_waits_for_its_contact_after_the_verdict_is_recalled(void)
{
    struct rig rig;

    open_with_only_a_delivery_left(&rig);
    rig_restart(&rig);
    connect_host(&rig, SECOND, true);
    rig_turn(&rig, 1000);
    CU_ASSERT_TRUE(heard(&rig, SECOND, MSG_RECALL));
    end_run(&rig, SECOND, &interrupted);
    CU_ASSERT(are(&rig, JOB_IDLE, JOB_IDLE));
    rig_close(&rig);
}

static void assert_manifests_leave(const char *first, const char *second, enum job_state state)
{
    struct rig rig;

    open_running(&rig, "");
    tell_verdict(&rig, &exited);
    end_run(&rig, HOME, &exited);
    end_run(&rig, FIRST, &(struct outcome){ OUTCOME_EXITED, .reason = first });
    restart(&rig, SECOND);
    end_run(&rig, SECOND, &(struct outcome){ OUTCOME_EXITED, .reason = second });
    CU_ASSERT(are(&rig, state, state));
    rig_close(&rig);
}

static void test_a_listed_output_must_come_from_some_host(void)
{
    assert_manifests_leave(",+a,-b,", ",-a,+b,", JOB_COMPLETED);
    assert_manifests_leave(",+a,-b,", ",-a,-b,", JOB_HELD);
    assert_manifests_leave(",-a,", ",", JOB_HELD);
    assert_manifests_leave("", ",-a,", JOB_COMPLETED);
}

static void tell_cpu(struct rig *rig, int node, int64_t seconds)
{
    run_id_put(rig_say(&rig->others[node], MSG_USAGE), run_of(node));
    usage_put(&rig->others[node].said, &(struct usage){ .user_cpu_us = seconds * G_USEC_PER_SEC });
    rig_turn(rig, 0);
}

static void test_cpu_time_counts_once_across_a_restart(void)
{
    struct rig rig;

    open_running(&rig, "");
    for (int again = 0; again < 2; again++) {
        tell_cpu(&rig, FIRST, 10 + again);
        tell_cpu(&rig, SECOND, 20 + again);
        restart(&rig, HOME);
    }
    CU_ASSERT_EQUAL(number(&rig, 0, "RemoteUserCpu"), 32);
    rig_close(&rig);
}

static void test_the_removal_of_one_job_takes_the_others_along(void)
{
    struct rig rig;

    open_idle(&rig, "");
    change(&rig, JOB_CHANGE_REMOVE, 0);
    CU_ASSERT(are(&rig, JOB_REMOVED, JOB_REMOVED));
    rig_close(&rig);

    open_running(&rig, "PeriodicRemove = JobStatus == 2");
    CU_ASSERT(are(&rig, JOB_REMOVING, JOB_REMOVING) && heard(&rig, SECOND, MSG_KILL));
    end_all(&rig, &interrupted);
    CU_ASSERT(are(&rig, JOB_REMOVED, JOB_REMOVED));
    rig_close(&rig);
}

static void assert_exit_leaves(const char *first_job, enum job_state first, enum job_state second)
{
    struct rig rig;

    open_running(&rig, first_job);
    tell_verdict(&rig, &exited);
    end_all(&rig, &exited);
    CU_ASSERT(are(&rig, first, second) && number(&rig, 1, "NumJobCompletions") == 1);
    rig_close(&rig);
}

static void test_the_first_jobs_exit_policy_decides_for_all(void)
{
    assert_exit_leaves("OnExitRemove = false", JOB_IDLE, JOB_IDLE);
    assert_exit_leaves("OnExitHold = true", JOB_HELD, JOB_IDLE);
}

static void test_only_the_jobs_on_a_host_that_ran_short_of_memory_grow(void)
{
    struct rig rig;

    open_running(&rig, "");
    end_run(
        &rig, SECOND,
        &(struct outcome){ OUTCOME_INTERRUPTED, 9000, OBSTACLE_MEMORY, .slot_memory_mib = 200 });
    end_all(&rig, &interrupted);
    CU_ASSERT(are(&rig, JOB_IDLE, JOB_IDLE));
    CU_ASSERT(number(&rig, 0, "RequestMemory") == 800 && number(&rig, 1, "RequestMemory") == 200);
    rig_close(&rig);
}

static void test_jobs_that_run_as_one_are_native_though_the_first_says_managed(void)
{
    struct blueprint blueprint;
    struct frame in;
    struct rig rig;

    open_running(&rig, "MpiMode = \"managed\"; MpiRanks = 4; MaxHosts = 4");
    rig_restart(&rig);
    connect_manager(&rig, 1000);
    in = unit_frame(&rig.others[MANAGER].heard, MSG_BLUEPRINT, 0);
    UNIT_REQUIRE(blueprint_get(&in, &blueprint) == 0);
    CU_ASSERT_EQUAL(blueprint.jobs->len, 2);
    CU_ASSERT_FALSE(job_is_managed(blueprint.jobs->pdata[0]));
    CU_ASSERT_EQUAL(heard(&rig, MANAGER, MSG_MEMBERS), 0);
    blueprint_clear(&blueprint);
    rig_close(&rig);
}

static void test_a_universe_is_fixed_when_the_job_is_queued(void)
{
    struct classad *ad;
    struct rig rig;

    rig_open(&rig);
    rig_submit(&rig, "JobUniverse = Kind; Kind = 5", 1);
    ad = queue_job_ad(rig.schedd.queue, queue_job(rig.schedd.queue, job_id_make(1, 0)));
    CU_ASSERT_TRUE(classad_expr_is_literal(classad_lookup(ad, "JobUniverse")));
    CU_ASSERT_EQUAL(classad_int_or(ad, "JobUniverse", 0), 5);
    classad_unref(ad);
    rig_close(&rig);
}

/* As an earlier release did: an elastic layout, which has one job, and then both jobs and a roll.
 */
static void store_misfit(struct rig *rig, int ranks, int64_t set)
{
    struct layout *layout = layout_new();
    struct frame_buffer plan = { 0 };
    struct roll *roll;

    layout_add_member(layout, "first", "first", "");
    layout_add_member(layout, "second", "second", "");
    layout_add_node(layout, 0, 0);
    layout->ranks = ranks;
    roll = roll_new(layout, set);
    frame_begin(&plan, 1);
    layout_put(&plan, layout);
    frame_put_int(&plan, job_id_make(1, 0));
    frame_put_int(&plan, job_id_make(1, 1));
    roll_put(&plan, roll);
    db_write(rig->schedd.db, "UPDATE gangs SET plan = ?", DB_VALUES(DB_BLOB(plan.data, plan.size)));
    db_commit(rig->schedd.db);
    frame_buffer_clear(&plan);
    roll_free(roll);
    layout_free(layout);
}

static void test_an_attempt_whose_stored_plan_does_not_fit_is_called_off(void)
{
    /* Too few ranks; a set that is no member's state; and one that passes for a state. */
    static const int cases[][2] = { { 0, 7 }, { 3, 7 }, { 3, 1 } };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct rig rig;

        open_running(&rig, "");
        store_misfit(&rig, cases[i][0], cases[i][1]);
        for (int node = HOME; node <= SECOND; node++) {
            restart(&rig, node);
            CU_ASSERT_EQUAL(heard(&rig, SECOND, MSG_KILL), 1);
            CU_ASSERT(are(&rig, JOB_RUNNING, JOB_RUNNING));
            end_run(&rig, node, &interrupted);
        }
        restart(&rig, MANAGER);
        CU_ASSERT(are(&rig, JOB_IDLE, JOB_IDLE));
        rig_close(&rig);
    }
}

UNIT_SUITE(gangs)
{
    CU_ADD_TEST(suite, test_jobs_that_run_as_one_are_native_though_the_first_says_managed);
    CU_ADD_TEST(suite, test_a_universe_is_fixed_when_the_job_is_queued);
    CU_ADD_TEST(suite, test_a_gang_starts_on_a_whole_set_and_ends_with_its_last_run);
    CU_ADD_TEST(suite, test_half_a_set_goes_back);
    CU_ADD_TEST(suite, test_a_set_goes_back_if_one_of_its_jobs_is_held_meanwhile);
    CU_ADD_TEST(suite, test_a_refused_run_calls_the_others_off_at_no_cost);
    CU_ADD_TEST(suite, test_a_host_that_falls_silent_before_it_joins_is_soon_given_up);
    CU_ADD_TEST(suite, test_another_user_cannot_speak_for_a_gang);
    CU_ADD_TEST(suite, test_a_gang_outlasts_a_restart_at_every_step);
    CU_ADD_TEST(suite, test_a_gang_that_ran_while_the_schedd_was_away_has_completed);
    CU_ADD_TEST(suite, test_a_host_that_was_away_hears_of_a_hold);
    CU_ADD_TEST(suite, test_without_the_global_manager_members_get_two_heartbeats_and_no_lease);
    CU_ADD_TEST(suite, test_a_frozen_global_manager_is_ended_and_no_host_is_blamed);
    CU_ADD_TEST(suite, test_a_global_manager_that_answers_may_outlast_its_members);
    CU_ADD_TEST(suite, test_a_host_that_is_lost_while_it_returns_its_outputs_is_soon_given_up);
    CU_ADD_TEST(suite, test_a_member_that_waits_for_its_contact_after_the_verdict_is_recalled);
    CU_ADD_TEST(suite, test_outputs_may_wait_for_a_schedd_that_stalls_or_restarts);
    CU_ADD_TEST(suite, test_a_listed_output_must_come_from_some_host);
    CU_ADD_TEST(suite, test_cpu_time_counts_once_across_a_restart);
    CU_ADD_TEST(suite, test_the_removal_of_one_job_takes_the_others_along);
    CU_ADD_TEST(suite, test_the_first_jobs_exit_policy_decides_for_all);
    CU_ADD_TEST(suite, test_only_the_jobs_on_a_host_that_ran_short_of_memory_grow);
    CU_ADD_TEST(suite, test_an_attempt_whose_stored_plan_does_not_fit_is_called_off);
}
