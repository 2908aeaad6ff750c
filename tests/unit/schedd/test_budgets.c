/* What one user's jobs and requests may cost the schedd. Work is counted, so no test depends on
 * speed. */
#include <string.h>

#include "job/job_selection.h"
#include "match/market.h"
#include "schedd/budgets.h"
#include "schedd/classes.h"
#include "schedd/dispatch.h"
#include "schedd/lifecycle.h"
#include "schedd/policy.h"
#include "schedd/sessions.h"
#include "unit/ads.h"
#include "unit/frames.h"
#include "unit/schedd/rig.h"
#include "unit/unit.h"

enum { PROMPT_STEPS = 20000000 }; /* in one turn */
enum { PAST_THE_LIMIT = 24, JUST_FREE = 12 };

static struct conn *welcome(struct rig *rig, int index, const char *owner)
{
    struct conn *client = &rig->others[index];

    client->handler = &sessions_client_handler;
    client->context = sessions_welcome(&rig->schedd, client, 1001, owner);
    return client;
}

static void turn_promptly(struct rig *rig, int64_t after_ms)
{
    int64_t before = classad_work();

    rig_turn(rig, after_ms);
    CU_ASSERT(classad_work() - before < PROMPT_STEPS);
}

static void begin_submit(struct conn *client, const char *attributes)
{
    g_autofree char *key = g_uuid_string_random();
    g_autofree char *ad =
        g_strdup_printf("[Requirements = true; RequestMemory = 100; %s]", attributes);

    frame_put_string(rig_say(client, MSG_SUBMIT), key);
    rig_say(client, MSG_RESERVE);
    frame_put_int(rig_say(client, MSG_CLUSTER_AD), 0);
    frame_put_string(&client->said, ad);
}

static void say_submit(struct conn *client, const char *attributes, int count, const char *own)
{
    begin_submit(client, attributes);
    for (int i = 0; i < count; i++)
        frame_put_string(rig_say(client, MSG_JOB_AD), own);
    rig_say(client, MSG_PUBLISH);
}

static void say_costly(struct conn *client, int doublings, const char *more, int count)
{
    g_autofree char *attributes = unit_costly_attributes("1", doublings, more);

    say_submit(client, attributes, count, "[]");
}

/* Empty if it was queued. */
static const char *refusal_heard(const struct conn *client)
{
    struct frame answer = unit_frame(&client->heard, MSG_DONE, 1);

    return frame_get_int(&answer) ? "" : frame_get_string(&answer);
}

static void assert_held_for(struct rig *rig, job_id id, const char *words)
{
    struct job *job = queue_job(rig->schedd.queue, id);
    g_autofree char *reason = NULL;
    struct classad *ad;

    UNIT_REQUIRE(job);
    ad = queue_job_ad(rig->schedd.queue, job);
    reason = classad_eval_string(ad, "HoldReason", NULL);
    CU_ASSERT_EQUAL(job_state_status(job->state), JOB_STATUS_HELD);
    UNIT_ASSERT_CONTAINS(reason, words);
    classad_unref(ad);
}

static int64_t count_held(const struct rig *rig, int cluster)
{
    return queue_cluster(rig->schedd.queue, cluster)->counts.held;
}

static bool has_heard_demand_of(const struct rig *rig, const char *owner)
{
    bool found = false;

    for (int i = 0; !found && i < unit_count_frames(&rig->matchmaker.heard, MSG_DEMAND); i++) {
        struct frame frame = unit_frame(&rig->matchmaker.heard, MSG_DEMAND, i);
        struct demand demand;

        frame_get_int(&frame);
        demand = demand_get(&frame);
        found = demand.count > 0 && strcmp(demand.owner, owner) == 0;
        classad_unref(demand.ad);
    }
    return found;
}

/* `before`, a string of that length, and `after`. */
static char *around_string(const char *before, size_t length, const char *after)
{
    g_autofree char *filling = g_strnfill(length, 'x');

    return g_strconcat(before, "\"", filling, "\"", after, NULL);
}

/* Steps */

static void test_jobs_with_costly_attributes_are_held_and_delay_nobody(void)
{
    static const char *const kinds[] = {
        "JobPrio = Burn + ProcId",
        "PeriodicRemove = Burn < ProcId",
        "AccountingGroup = strcat(Burn, ProcId)",
        "JobUniverse = 11; MinHosts = Burn",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        struct rig rig;

        rig_open(&rig);
        say_costly(&rig.client, PAST_THE_LIMIT, kinds[i], 120);
        say_submit(welcome(&rig, 0, "bob"), "", 1, "[]");
        turn_promptly(&rig, 0);
        CU_ASSERT_TRUE(has_heard_demand_of(&rig, "bob"));
        for (int turn = 0; turn < 20; turn++)
            turn_promptly(&rig, 20);
        assert_held_for(&rig, job_id_make(1, 0), "take too long to evaluate");
        if (i < 3)
            CU_ASSERT_EQUAL(count_held(&rig, 1), 120);
        rig_close(&rig);
    }
}

static void test_a_few_jobs_may_be_costly(void)
{
    struct rig rig;

    rig_open(&rig);
    say_costly(&rig.client, 17, "PeriodicRemove = Burn < ProcId", 8);
    rig_turn(&rig, 0);
    rig_turn(&rig, RIG_INTERVAL_MS);
    CU_ASSERT_EQUAL(queue_cluster(rig.schedd.queue, 1)->counts.idle, 8);
    rig_close(&rig);
}

static void test_a_submit_that_is_costly_to_take_in_is_refused(void)
{
    struct rig rig;

    rig_open(&rig);
    say_costly(&rig.client, PAST_THE_LIMIT, "UserLog = strcat(Burn, time())", 1000);
    turn_promptly(&rig, 0);
    UNIT_ASSERT_CONTAINS(refusal_heard(&rig.client), "the limit is 2,000,000 steps");
    CU_ASSERT_PTR_NULL(queue_cluster(rig.schedd.queue, 1));
    rig_close(&rig);
}

static void test_another_owners_jobs_are_filed_first_whatever_their_ids(void)
{
    struct rig rig;
    int turns = 0;

    rig_open(&rig);
    say_costly(&rig.client, JUST_FREE, "JobPrio = Burn + ProcId", 600);
    rig_turn(&rig, 0);
    say_submit(welcome(&rig, 0, "bob"), "", 1, "[]");
    turn_promptly(&rig, 0);
    CU_ASSERT_TRUE(has_heard_demand_of(&rig, "bob"));
    for (; !has_heard_demand_of(&rig, "ann") && turns < 100; turns++)
        turn_promptly(&rig, 10);
    CU_ASSERT(turns > 0 && turns < 100);
    CU_ASSERT_EQUAL(classes_first(rig.schedd.classes, "ann/ann")->count, 600);
    rig_close(&rig);
}

static void test_timed_policies_are_judged_in_slices_for_each_owner(void)
{
    struct rig rig;
    int64_t judgements;

    rig_open(&rig);
    say_costly(&rig.client, JUST_FREE, "PeriodicRemove = Burn + time() < ProcId", 300);
    for (int turn = 0; turn < 50; turn++)
        rig_turn(&rig, 20);
    say_submit(welcome(&rig, 0, "bob"), "JobStatus = 5; PeriodicRelease = true", 1, "[]");
    rig_turn(&rig, 0);
    CU_ASSERT_EQUAL(rig_state(&rig, job_id_make(2, 0)), JOB_HELD);
    judgements = policy_judgements(rig.schedd.policy);
    turn_promptly(&rig, RIG_INTERVAL_MS);
    CU_ASSERT(policy_judgements(rig.schedd.policy) < judgements + 100);
    CU_ASSERT_EQUAL(rig_state(&rig, job_id_make(2, 0)), JOB_IDLE);
    for (int turn = 0; turn < 50; turn++)
        turn_promptly(&rig, 20);
    CU_ASSERT(policy_judgements(rig.schedd.policy) >= judgements + 300);
    CU_ASSERT_EQUAL(count_held(&rig, 1), 0);
    rig_close(&rig);
}

static void test_a_job_whose_exit_cannot_be_judged_is_kept(void)
{
    g_autofree char *attributes =
        unit_costly_attributes("1", PAST_THE_LIMIT, "OnExitRemove = Burn < 0");
    struct rig rig;
    int64_t class;

    rig_open(&rig);
    class = rig_submit(&rig, attributes, 1);
    rig_connect_startd(&rig);
    rig_offer(&rig, 1, class);
    rig_finish(&rig, rig_run(&rig, 0), 1000);
    assert_held_for(&rig, job_id_make(1, 0), "take too long to evaluate");
    rig_close(&rig);
}

static void test_a_claim_goes_back_if_its_next_job_is_costly_to_choose(void)
{
    struct run_id run;
    struct rig rig;
    int64_t before;
    int64_t class;

    rig_open(&rig);
    class = rig_submit(&rig, "", 1);
    rig_connect_startd(&rig);
    rig_offer(&rig, 1, class);
    run = rig_run(&rig, 0);
    say_costly(&rig.client, PAST_THE_LIMIT, "Requirements = Burn > ProcId", 40);
    rig_turn(&rig, 0);
    before = classad_work();
    rig_finish(&rig, run, 1000);
    CU_ASSERT(classad_work() - before < PROMPT_STEPS);
    CU_ASSERT_EQUAL(unit_count_frames(&rig.startd.heard, MSG_RELEASE), 1);
    rig_close(&rig);
}

static void test_costly_local_jobs_delay_no_others(void)
{
    struct classad_expr *always = classad_expr_parse("true", CLASSAD_NEW, NULL);
    struct rig rig;

    rig_open(&rig);
    rig.schedd.settings.start_local = always;
    rig.schedd.settings.pool_host = "node";
    rig_connect_startd(&rig);
    say_costly(&rig.client, PAST_THE_LIMIT, "JobUniverse = 12; Requirements = Burn > ProcId", 40);
    say_submit(welcome(&rig, 0, "bob"), "JobUniverse = 12", 1, "[]");
    turn_promptly(&rig, 0);
    CU_ASSERT_EQUAL(rig_state(&rig, job_id_make(2, 0)), JOB_SENT);
    turn_promptly(&rig, 0);
    assert_held_for(&rig, job_id_make(1, 0), "take too long to evaluate");
    rig_close(&rig);
    classad_expr_unref(always);
}

/* Listings */

static void ask_for_queue(struct conn *client, const char *constraint)
{
    struct frame_buffer *out = rig_say(client, MSG_LIST_JOBS);
    struct job_selection selection;

    job_selection_init(&selection);
    selection.constraint = g_strdup(constraint);
    frame_put_int(out, JOB_SOURCE_QUEUE);
    job_selection_put(out, &selection);
    frame_put_int(out, 0);
    frame_put_int(out, INT64_MAX);
    job_selection_clear(&selection);
}

static bool was_answered(const struct conn *client)
{
    return unit_count_frames(&client->heard, MSG_DONE) == 1;
}

static void test_a_costly_constraint_makes_only_its_users_listings_wait(void)
{
    struct rig rig;

    rig_open(&rig);
    say_costly(&rig.client, PAST_THE_LIMIT, "", 1);
    rig_turn(&rig, 0);
    ask_for_queue(&rig.client, "Burn < 0");
    ask_for_queue(welcome(&rig, 0, "ann"), "Burn < 0");
    ask_for_queue(welcome(&rig, 1, "bob"), NULL);
    rig_turn(&rig, 0);
    CU_ASSERT_TRUE(was_answered(&rig.client));
    CU_ASSERT_FALSE(was_answered(&rig.others[0]));
    CU_ASSERT_TRUE(was_answered(&rig.others[1]));
    rig_turn(&rig, 100);
    CU_ASSERT_TRUE(was_answered(&rig.others[0]));
    rig_close(&rig);
}

static void test_users_take_turns_at_listing_however_many_connections_one_has(void)
{
    struct rig rig;

    rig_open(&rig);
    rig_submit(&rig, "", 3000);
    for (int i = 0; i < 3; i++)
        ask_for_queue(welcome(&rig, i, "ann"), "false");
    ask_for_queue(welcome(&rig, 3, "bob"), "false");
    rig_turn(&rig, 0);
    rig_turn(&rig, 0);
    CU_ASSERT_TRUE(was_answered(&rig.others[3]));
    rig_close(&rig);
}

static void test_a_constraint_has_a_size_limit(void)
{
    g_autofree char *longest = around_string("", CONSTRAINT_MAX_SIZE - 2, "");
    g_autofree char *longer = around_string("", CONSTRAINT_MAX_SIZE - 1, "");
    struct frame error;
    struct rig rig;

    rig_open(&rig);
    ask_for_queue(&rig.client, longest);
    ask_for_queue(welcome(&rig, 0, "bob"), longer);
    rig_turn(&rig, 0);
    CU_ASSERT_TRUE(was_answered(&rig.client));
    error = unit_frame(&rig.others[0].heard, MSG_ERROR, 0);
    UNIT_ASSERT_CONTAINS(frame_get_string(&error), "over the limit of 1 MiB");
    rig_close(&rig);
}

/* Sizes */

static void test_a_class_or_a_policy_that_is_too_large_has_its_jobs_held(void)
{
    static const char *const starts[] = { "Rank = Name == ", "PeriodicHold = Cmd == " };

    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        g_autofree char *large = around_string(starts[i], VIEW_MOST_BYTES - 1000, "");
        g_autofree char *larger = around_string(starts[i], VIEW_MOST_BYTES, "");
        struct rig rig;

        rig_open(&rig);
        say_submit(&rig.client, large, 10, "[]");
        say_submit(welcome(&rig, 0, "bob"), larger, 10, "[]");
        for (int turn = 0; turn < 30; turn++)
            turn_promptly(&rig, 100);
        CU_ASSERT_EQUAL(count_held(&rig, 1), 0);
        CU_ASSERT_EQUAL(count_held(&rig, 2), 10);
        assert_held_for(&rig, job_id_make(2, 9), "over the limit of 1 MiB");
        rig_close(&rig);
    }
}

static void test_an_owners_large_classes_have_a_limit_together(void)
{
    g_autofree char *large = around_string("Rank = ProcId + size(", VIEW_MOST_BYTES - 1000, ")");
    struct rig rig;

    rig_open(&rig);
    rig.schedd.settings.view_bytes = 16 << 20;
    rig.matchmaker.is_full = true;
    say_submit(&rig.client, large, 10, "[]");
    for (int turn = 0; turn < 40; turn++)
        turn_promptly(&rig, 100);
    CU_ASSERT_EQUAL(count_held(&rig, 1), 2);
    assert_held_for(&rig, job_id_make(1, 9), "MAX_MATCH_MEMORY_PER_USER");
    classes_set_reads(rig.schedd.classes, (const char *[]){ "Other", NULL }, false);
    CU_ASSERT_EQUAL(budget_of(&rig.schedd, g_intern_string("ann"))->view_bytes, 0);
    rig_close(&rig);
}

/* Parsed, a list of digits takes dozens of times the room of its text. */
static void test_classes_count_for_their_memory_and_ordinary_ones_for_nothing(void)
{
    g_autoptr(GString) dense = g_string_new("Rank = ProcId + size({1");
    struct rig rig;

    for (int i = 0; i < 2000; i++)
        g_string_append(dense, ",1");
    rig_open(&rig);
    rig.schedd.settings.view_bytes = 1 << 20;
    say_submit(&rig.client, g_string_append(dense, "})")->str, 50, "[]");
    rig_turn(&rig, 0);
    CU_ASSERT(count_held(&rig, 1) > 25);
    say_submit(&rig.client, "Rank = ProcId", 1000, "[]");
    rig_turn(&rig, 0);
    CU_ASSERT_EQUAL(queue_cluster(rig.schedd.queue, 2)->counts.idle, 1000);
    rig_close(&rig);
}

static void test_a_job_that_has_a_slot_keeps_it_when_its_owners_memory_is_used_up(void)
{
    g_autofree char *large = around_string("PeriodicHold = time() < size(", 100000, ")");
    struct rig rig;
    int64_t class;

    rig_open(&rig);
    class = rig_submit(&rig, large, 1);
    rig.schedd.settings.view_bytes = 1;
    rig_connect_startd(&rig);
    rig_offer(&rig, 1, class);
    rig_turn(&rig, 0);
    CU_ASSERT_EQUAL(rig_state(&rig, job_id_make(1, 0)), JOB_SENT);
    rig_close(&rig);
}

/* Its demand would not fit in a frame, and the matchmaker would drop the schedd for it each time.
 */
static void test_a_set_of_many_large_parts_is_held(void)
{
    g_autofree char *large =
        around_string("JobUniverse = 11; MinHosts = 1; Rank = ProcId + size(", 500000, ")");
    struct rig rig;

    rig_open(&rig);
    say_submit(&rig.client, large, 40, "[]");
    turn_promptly(&rig, 0);
    CU_ASSERT(rig.matchmaker.heard.size < FRAME_MAX_BODY);
    assert_held_for(&rig, job_id_make(1, 0), "over the limit of 1 MiB");
    rig_close(&rig);
}

/* A control character is stored as four. */
static void test_an_ad_is_measured_as_it_is_stored(void)
{
    g_autofree char *attributes =
        g_strdelimit(around_string("A = ", JOB_AD_MAX_SIZE - 100, ""), "x", 1);
    g_autofree char *own = g_strconcat("[", attributes, "]", NULL);
    struct rig rig;

    rig_open(&rig);
    say_submit(&rig.client, attributes, 1, "[]");
    say_submit(welcome(&rig, 0, "bob"), "", 1, own);
    rig_turn(&rig, 0);
    UNIT_ASSERT_CONTAINS(refusal_heard(&rig.client), "over the limit of 4 MiB");
    UNIT_ASSERT_CONTAINS(refusal_heard(&rig.others[0]), "over the limit of 4 MiB");
    rig_close(&rig);
}

/* Avoiding hosts keeps two copies of Requirements and of Rank. */
static void test_no_ad_outgrows_a_frame_in_the_queue(void)
{
    g_autofree char *shared = around_string(
        "AvoidedHosts = \"a\"; AvoidedUntil = 1; Requirements = ", JOB_AD_MAX_SIZE - 200, "");
    g_autofree char *own = around_string("[JobStatus = 5; Rank = ", JOB_AD_MAX_SIZE - 200, "]");
    struct job *job;
    struct classad *ad;
    g_autofree char *text = NULL;
    struct rig rig;

    rig_open(&rig);
    say_submit(&rig.client, shared, 1, own);
    rig_turn(&rig, 0);
    UNIT_REQUIRE((job = queue_job(rig.schedd.queue, job_id_make(1, 0))));
    dispatch_move(rig.schedd.dispatch, job, &(struct job_news){ ON_RELEASE, .reason = "" }, false);
    ad = queue_job_ad(rig.schedd.queue, job);
    text = classad_to_text(ad);
    CU_ASSERT(strlen(text) < FRAME_MAX_BODY / 2);
    classad_unref(ad);
    rig_close(&rig);
}

static void test_unfinished_submits_share_their_users_memory(void)
{
    g_autofree char *attributes = around_string("A = ", 600000, "");
    struct rig rig;

    rig_open(&rig);
    rig.schedd.settings.request_bytes = 1 << 20;
    begin_submit(&rig.client, attributes);
    say_submit(welcome(&rig, 0, "ann"), attributes, 1, "[]");
    say_submit(welcome(&rig, 1, "bob"), attributes, 1, "[]");
    rig_turn(&rig, 0);
    UNIT_ASSERT_CONTAINS(refusal_heard(&rig.others[0]), "1 MiB of the schedd's memory");
    CU_ASSERT_PTR_NOT_NULL(queue_cluster(rig.schedd.queue, 3));

    frame_put_string(rig_say(&rig.client, MSG_JOB_AD), "[]");
    rig_say(&rig.client, MSG_PUBLISH);
    rig_turn(&rig, 0);
    CU_ASSERT_PTR_NOT_NULL(queue_cluster(rig.schedd.queue, 1));
    CU_ASSERT_EQUAL(budget_of(&rig.schedd, g_intern_string("ann"))->request_bytes, 0);
    rig_close(&rig);
}

static void test_a_user_brings_only_so_many_new_names(void)
{
    struct rig rig;

    rig_open(&rig);
    budget_of(&rig.schedd, g_intern_string("ann"))->name_bytes_left = 0;
    say_submit(&rig.client, "NeverHeardOfBefore = 1", 1, "[]");
    say_submit(welcome(&rig, 0, "bob"), "NeverHeardOfBefore = 1", 1, "[]");
    say_submit(welcome(&rig, 1, "ann"), "NeverHeardOfBefore = 1", 1, "[]");
    rig_turn(&rig, 0);
    UNIT_ASSERT_CONTAINS(refusal_heard(&rig.client), "the limit on new attribute names");
    CU_ASSERT_PTR_NOT_NULL(queue_cluster(rig.schedd.queue, 2));
    CU_ASSERT_PTR_NOT_NULL(queue_cluster(rig.schedd.queue, 3));
    rig_close(&rig);
}

UNIT_SUITE(budgets)
{
    CU_ADD_TEST(suite, test_jobs_with_costly_attributes_are_held_and_delay_nobody);
    CU_ADD_TEST(suite, test_a_few_jobs_may_be_costly);
    CU_ADD_TEST(suite, test_a_submit_that_is_costly_to_take_in_is_refused);
    CU_ADD_TEST(suite, test_another_owners_jobs_are_filed_first_whatever_their_ids);
    CU_ADD_TEST(suite, test_timed_policies_are_judged_in_slices_for_each_owner);
    CU_ADD_TEST(suite, test_a_job_whose_exit_cannot_be_judged_is_kept);
    CU_ADD_TEST(suite, test_a_claim_goes_back_if_its_next_job_is_costly_to_choose);
    CU_ADD_TEST(suite, test_costly_local_jobs_delay_no_others);
    CU_ADD_TEST(suite, test_a_costly_constraint_makes_only_its_users_listings_wait);
    CU_ADD_TEST(suite, test_users_take_turns_at_listing_however_many_connections_one_has);
    CU_ADD_TEST(suite, test_a_constraint_has_a_size_limit);
    CU_ADD_TEST(suite, test_a_class_or_a_policy_that_is_too_large_has_its_jobs_held);
    CU_ADD_TEST(suite, test_an_owners_large_classes_have_a_limit_together);
    CU_ADD_TEST(suite, test_classes_count_for_their_memory_and_ordinary_ones_for_nothing);
    CU_ADD_TEST(suite, test_a_job_that_has_a_slot_keeps_it_when_its_owners_memory_is_used_up);
    CU_ADD_TEST(suite, test_a_set_of_many_large_parts_is_held);
    CU_ADD_TEST(suite, test_an_ad_is_measured_as_it_is_stored);
    CU_ADD_TEST(suite, test_no_ad_outgrows_a_frame_in_the_queue);
    CU_ADD_TEST(suite, test_unfinished_submits_share_their_users_memory);
    CU_ADD_TEST(suite, test_a_user_brings_only_so_many_new_names);
}
