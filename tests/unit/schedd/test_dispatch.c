#include "match/share.h"
#include "unit/frames.h"
#include "unit/schedd/rig.h"
#include "unit/unit.h"

enum { CLAIM = 7, SHORT_US = 5000, LONG_US = 5000000 };

/* Claim 7 then has the first of them. */
static void open_with_jobs(struct rig *rig, int count)
{
    int64_t class;

    rig_open(rig);
    class = rig_submit(rig, "", count);
    rig_connect_startd(rig);
    rig_offer(rig, CLAIM, class);
}

static int heard(const struct rig *rig, int type)
{
    return unit_count_frames(&rig->startd.heard, type);
}

static void test_a_claim_is_reused_and_given_back_after_the_last_job(void)
{
    struct rig rig;

    open_with_jobs(&rig, 5);
    for (int proc = 0; proc < 5; proc++) {
        CU_ASSERT_EQUAL(heard(&rig, MSG_RUN), 1);
        CU_ASSERT_EQUAL(heard(&rig, MSG_RELEASE), 0);
        CU_ASSERT_EQUAL(rig_run(&rig, 0).job, job_id_make(1, proc));
        rig_finish(&rig, rig_run(&rig, 0), LONG_US);
    }
    CU_ASSERT_EQUAL(heard(&rig, MSG_RELEASE), 1);
    rig_close(&rig);
}

static void test_short_jobs_go_ahead_once_measured_and_for_a_bounded_time(void)
{
    struct rig rig;

    open_with_jobs(&rig, 100);
    for (int sample = 0; sample < 3; sample++) {
        CU_ASSERT_EQUAL(heard(&rig, MSG_RUN), 1);
        rig_finish(&rig, rig_run(&rig, 0), SHORT_US);
    }
    CU_ASSERT_EQUAL(heard(&rig, MSG_RUN), 10);
    rig_finish(&rig, rig_run(&rig, 0), LONG_US);
    CU_ASSERT_EQUAL(heard(&rig, MSG_RUN), 0);
    rig_close(&rig);
}

static void test_few_jobs_go_ahead_if_their_ads_are_large(void)
{
    g_autofree char *filling = g_strnfill(400000, 'x');
    g_autofree char *own = g_strdup_printf("[Data = \"%s\"]", filling);
    const char *jobs[11] = { NULL };
    struct rig rig;
    int64_t class;

    for (int i = 0; i < 10; i++)
        jobs[i] = own;
    rig_open(&rig);
    class = rig_submit_jobs(&rig, "", jobs);
    rig_connect_startd(&rig);
    rig_offer(&rig, 1, class);
    for (int sample = 0; sample < 3; sample++)
        rig_finish(&rig, rig_run(&rig, 0), SHORT_US);
    CU_ASSERT_EQUAL(heard(&rig, MSG_RUN), 3);
    rig_close(&rig);
}

/* Whether, after its first job, the claim goes to a later cluster (2), stays (1) or ends (0). */
static int next_cluster_when_offered(const char *attributes)
{
    struct rig rig;
    struct run_id first;
    int cluster;

    open_with_jobs(&rig, 2);
    first = rig_run(&rig, 0);
    rig_submit(&rig, attributes, 1);
    rig_finish(&rig, first, LONG_US);
    cluster = heard(&rig, MSG_RELEASE) ? 0 : job_id_cluster(rig_run(&rig, 0).job);
    rig_close(&rig);
    return cluster;
}

static void test_a_claim_takes_the_best_job_that_suits_it(void)
{
    CU_ASSERT_EQUAL(next_cluster_when_offered("RequestMemory = 80"), 1);
    CU_ASSERT_EQUAL(next_cluster_when_offered("JobPrio = 1; RequestMemory = 80"), 2);
    CU_ASSERT_EQUAL(next_cluster_when_offered("JobPrio = 1; Requirements = false"), 1);
}

static void test_a_claim_goes_back_for_a_better_job_that_needs_another_share(void)
{
    CU_ASSERT_EQUAL(next_cluster_when_offered("JobPrio = 1; RequestCpus = 2"), 0);
    CU_ASSERT_EQUAL(next_cluster_when_offered("JobPrio = 1; RequestMemory = 10"), 0);
}

static void test_a_better_job_is_passed_over_only_briefly(void)
{
    struct rig rig;
    struct run_id first;

    open_with_jobs(&rig, 2);
    first = rig_run(&rig, 0);
    rig_submit(&rig, "JobPrio = 1; Requirements = LoadAvg < 1", 1);
    rig_turn(&rig, 5000);
    rig_finish(&rig, first, LONG_US);
    CU_ASSERT_EQUAL(heard(&rig, MSG_RELEASE), 1);
    rig_close(&rig);
}

static void test_jobs_and_demands_wait_for_a_peer_that_is_behind(void)
{
    struct rig rig;

    open_with_jobs(&rig, 2);
    rig.startd.is_full = rig.matchmaker.is_full = true;
    rig_finish(&rig, rig_run(&rig, 0), LONG_US);
    CU_ASSERT_EQUAL(heard(&rig, MSG_RUN) + heard(&rig, MSG_RELEASE), 0);
    rig.startd.is_full = false;
    rig_turn(&rig, 0);
    CU_ASSERT_EQUAL(heard(&rig, MSG_RUN), 1);
    CU_ASSERT_EQUAL(unit_count_frames(&rig.matchmaker.heard, MSG_DEMAND), 0);
    rig.matchmaker.is_full = false;
    rig_turn(&rig, 0);
    CU_ASSERT_EQUAL(unit_count_frames(&rig.matchmaker.heard, MSG_DEMAND), 1);
    rig_close(&rig);
}

static void test_an_attempt_is_given_up_only_a_margin_after_its_last_renewal(void)
{
    struct rig rig;

    open_with_jobs(&rig, 1);
    frame_put_int(rig_say(&rig.startd, MSG_RENEW), 0);
    rig_turn(&rig, RIG_LEASE_MS / 2);
    rig_turn(&rig, RIG_LEASE_MS + 1000);
    CU_ASSERT_EQUAL(heard(&rig, MSG_KILL), 0);
    rig_turn(&rig, RIG_LEASE_MS / 10);
    CU_ASSERT_EQUAL(heard(&rig, MSG_KILL), 1);
    CU_ASSERT_EQUAL(rig_state(&rig, job_id_make(1, 0)), JOB_IDLE);
    rig_close(&rig);
}

static void test_each_run_on_a_host_has_its_own_lease(void)
{
    struct rig rig;

    open_with_jobs(&rig, 1);
    rig_offer(&rig, CLAIM + 1, rig_submit(&rig, "JobLeaseDuration = 10; RequestMemory = 80", 1));
    rig_turn(&rig, 11000);
    CU_ASSERT_EQUAL(rig_state(&rig, job_id_make(2, 0)), JOB_SENT);
    rig_turn(&rig, 2000);
    CU_ASSERT_EQUAL(rig_state(&rig, job_id_make(2, 0)), JOB_IDLE);
    CU_ASSERT_EQUAL(rig_state(&rig, job_id_make(1, 0)), JOB_SENT);
    rig_turn(&rig, RIG_LEASE_MS);
    CU_ASSERT_EQUAL(rig_state(&rig, job_id_make(1, 0)), JOB_IDLE);
    rig_close(&rig);
}

static void offer_in_room(struct rig *rig, int64_t claim, int64_t class, const char *room)
{
    g_autofree char *ad =
        g_strdup_printf("[ Requirements = true; Cpus = 4; A = 1; B = 2; C = 3; %s ]", room);
    struct frame_buffer *out = rig_say(&rig->startd, MSG_OFFER);

    frame_put_int(out, claim);
    frame_put_int(out, class);
    share_put(out, &(struct share){ { 1, 100, 0 } });
    frame_put_string(out, ad);
    rig_turn(rig, 0);
}

/* Whether a host's second claim, offered with that, takes a better job that needs the other. */
static bool second_claim_takes(const char *room, const char *requirements)
{
    g_autofree char *better = g_strconcat("JobPrio = 1; Requirements = ", requirements, NULL);
    struct run_id second;
    struct rig rig;
    int64_t class;
    bool takes;

    rig_open(&rig);
    class = rig_submit(&rig, "", 3);
    rig_connect_startd(&rig);
    offer_in_room(&rig, CLAIM, class, "Room = 1");
    offer_in_room(&rig, CLAIM + 1, class, room);
    second = rig_run(&rig, 0);
    frame_put_int(rig_say(&rig.startd, MSG_CLAIM_CLOSED), CLAIM);
    rig_submit(&rig, better, 1);
    rig_finish(&rig, second, LONG_US);
    takes = heard(&rig, MSG_RUN) && job_id_cluster(rig_run(&rig, 0).job) == 2;
    rig_close(&rig);
    return takes;
}

static void test_each_claim_of_a_host_sees_the_machine_as_it_was_offered(void)
{
    CU_ASSERT(second_claim_takes("Room = 2", "Room == 2 && C == 3"));
    CU_ASSERT_FALSE(second_claim_takes("Room = 2", "Room == 1"));
    CU_ASSERT(second_claim_takes("", "isUndefined(Room)"));
}

static void test_a_restarted_schedd_summons_the_host_and_waits_a_whole_lease(void)
{
    struct rig rig;

    open_with_jobs(&rig, 1);
    rig_turn(&rig, RIG_LEASE_MS);
    rig_restart(&rig);
    rig_turn(&rig, RIG_LEASE_MS);
    CU_ASSERT_EQUAL(rig_state(&rig, job_id_make(1, 0)), JOB_SENT);
    rig_turn(&rig, RIG_LEASE_MS / 10);
    CU_ASSERT_EQUAL(rig_state(&rig, job_id_make(1, 0)), JOB_IDLE);
    CU_ASSERT_EQUAL(unit_count_frames(&rig.matchmaker.heard, MSG_SUMMON), 1);
    rig_close(&rig);
}

UNIT_SUITE(dispatch)
{
    CU_ADD_TEST(suite, test_a_claim_is_reused_and_given_back_after_the_last_job);
    CU_ADD_TEST(suite, test_short_jobs_go_ahead_once_measured_and_for_a_bounded_time);
    CU_ADD_TEST(suite, test_few_jobs_go_ahead_if_their_ads_are_large);
    CU_ADD_TEST(suite, test_a_claim_takes_the_best_job_that_suits_it);
    CU_ADD_TEST(suite, test_a_claim_goes_back_for_a_better_job_that_needs_another_share);
    CU_ADD_TEST(suite, test_a_better_job_is_passed_over_only_briefly);
    CU_ADD_TEST(suite, test_jobs_and_demands_wait_for_a_peer_that_is_behind);
    CU_ADD_TEST(suite, test_an_attempt_is_given_up_only_a_margin_after_its_last_renewal);
    CU_ADD_TEST(suite, test_each_run_on_a_host_has_its_own_lease);
    CU_ADD_TEST(suite, test_each_claim_of_a_host_sees_the_machine_as_it_was_offered);
    CU_ADD_TEST(suite, test_a_restarted_schedd_summons_the_host_and_waits_a_whole_lease);
}
