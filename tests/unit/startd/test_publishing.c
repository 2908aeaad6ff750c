#include "base/launch.h"
#include "job/published.h"
#include "unit/ads.h"
#include "unit/frames.h"
#include "unit/startd/rig.h"
#include "unit/unit.h"

enum { TOKEN = 1, SET_PATIENCE_MS = 1000, GET_PATIENCE_MS = 5000 };

static void set(struct startd *startd, char *asker, const char *ad, int64_t after_ms)
{
    slots_set_values(startd->slots, TOKEN, asker, ad, NOW_MS + after_ms);
}

static void get(struct startd *startd, char *asker, const char *name, int64_t after_ms)
{
    slots_get_value(startd->slots, TOKEN, asker, name, NOW_MS + after_ms);
}

static void commit(struct startd *startd, int64_t rest_ms)
{
    slots_values_taken(startd->slots, SCHEDD, run_of(0), &(struct job_answer){ 0 }, rest_ms,
                       NOW_MS);
}

/* Each takes what it has checked. */
static void assert_answers(struct startd *startd, const char *expected)
{
    UNIT_ASSERT_TEXT(startd->answers->str, expected);
    g_string_truncate(startd->answers, 0);
}

/* The values and wanted names that the schedd was sent, among the lists of runs and their ends. */
static void assert_sent(struct startd *startd, const char *expected)
{
    g_autoptr(GString) sent = g_string_new(NULL);

    for (size_t at = 0, size; at < startd->schedd.size; at += size) {
        struct frame in;

        size = frame_measure(startd->schedd.data + at, NULL);
        in = frame_open(startd->schedd.data + at, size);
        if (in.type == MSG_RUNS || in.type == MSG_ENDED)
            g_string_append(sent, in.type == MSG_RUNS ? "runs;" : "end;");
        if (in.type != MSG_VALUES)
            continue;
        run_id_get(&in);
        g_string_append(sent, frame_get_string(&in));
        g_string_append_printf(sent, "%s;", frame_get_string(&in));
    }
    UNIT_ASSERT_TEXT(sent->str, expected);
    startd->schedd.size = 0;
}

static void begin(struct startd *startd, int jobs)
{
    startd_begin_with_jobs(startd, jobs);
    startd->schedd.size = 0;
}

/* The next startd, which has the first one's log, and its run unless the launcher died too. */
static void succeed(struct startd *next, const struct startd *first, bool has_run)
{
    struct frame spawn = unit_frame(&first->launcher, LAUNCH_SPAWN, 0);
    struct launch_request request;

    launch_request_get(&spawn, &request);
    startd_begin(next);
    if (has_run)
        slots_adopt(next->slots, request.token, request.note, request.note_size, request.job_ad);
    g_byte_array_append(next->value_log, first->value_log->data, first->value_log->len);
    slots_recover_values(next->slots, first->value_log->data, first->value_log->len);
    free(request.arguments);
    free(request.environment);
}

static void test_a_set_is_answered_after_its_commit_and_later_ones_go_together(void)
{
    struct startd startd;

    begin(&startd, 1);
    set(&startd, "a", "[A = 1]", 0);
    set(&startd, "b", "[B = 1]", 0);
    set(&startd, "c", "[B = 2]", 0);
    assert_sent(&startd, "[ A = 1 ];");
    assert_answers(&startd, "");
    commit(&startd, 0);
    assert_sent(&startd, "[ B = 2 ];");
    assert_answers(&startd, "a: -\n");
    commit(&startd, 0);
    assert_sent(&startd, "");
    assert_answers(&startd, "b: -\nc: -\n");
    startd_end(&startd);
}

static void test_a_resting_run_does_not_wait_and_its_values_go_before_its_end(void)
{
    struct startd startd;

    begin(&startd, 1);
    set(&startd, "a", "[A = 1]", 0);
    commit(&startd, 100);
    set(&startd, "b", "[A = 2]", 10);
    set(&startd, "c", "[A = 3]", 20);
    get(&startd, "d", "a", 30);
    assert_answers(&startd, "a: -\nb: -\nc: -\nd: 3\n");
    assert_sent(&startd, "[ A = 1 ];");
    slots_tick(startd.slots, NOW_MS + 100);
    assert_sent(&startd, "[ A = 3 ];");
    commit(&startd, 1000);
    set(&startd, "e", "[A = 4]", 200);
    end_run(&startd, TOKEN);
    assert_sent(&startd, "[ A = 4 ];end;");
    slots_recorded(startd.slots, SCHEDD, run_of(0));
    CU_ASSERT_EQUAL(startd.value_log->len, 0);
    startd_end(&startd);
}

static void test_a_silent_schedd_delays_only_the_first_requests(void)
{
    struct startd startd;

    begin(&startd, 1);
    set(&startd, "a", "[A = 1]", 0);
    get(&startd, "b", "Cmd", 0);
    slots_tick(startd.slots, NOW_MS + SET_PATIENCE_MS - 1);
    assert_answers(&startd, "");
    slots_tick(startd.slots, NOW_MS + SET_PATIENCE_MS);
    set(&startd, "c", "[B = 1]", SET_PATIENCE_MS);
    assert_answers(&startd, "a: -\nc: -\n");
    slots_tick(startd.slots, NOW_MS + GET_PATIENCE_MS);
    get(&startd, "d", "Missing", GET_PATIENCE_MS);
    assert_answers(&startd, "b: \"/bin/true\" (old)\nd: - (old)\n");
    assert_sent(&startd, "[ A = 1 ];");
    startd_end(&startd);
}

static void test_the_next_schedd_hears_all_that_is_not_committed_first(void)
{
    struct startd startd;

    begin(&startd, 1);
    set(&startd, "a", "[A = 1]", 0);
    commit(&startd, 0);
    set(&startd, "b", "[B = 1]", 0);
    slots_schedd_lost(startd.slots, SCHEDD);
    set(&startd, "c", "[C = 1]", 0);
    get(&startd, "d", "Edited", 0);
    assert_answers(&startd, "a: -\nb: -\nc: -\n");
    startd.schedd.size = 0;
    slots_schedd_connected(startd.slots, SCHEDD, NOW_MS);
    assert_sent(&startd, "[ B = 1; C = 1 ]Edited;runs;");
    slots_values_taken(startd.slots, SCHEDD, run_of(0), &(struct job_answer){ .value = "7" }, 0,
                       NOW_MS);
    assert_answers(&startd, "d: 7\n");
    startd_end(&startd);
}

static void test_the_answer_to_an_earlier_message_does_not_settle_the_last(void)
{
    struct startd startd;

    begin(&startd, 1);
    set(&startd, "a", "[A = 1]", 0);
    set(&startd, "b", "[B = 1]", 0);
    end_run(&startd, TOKEN);
    commit(&startd, 0);
    slots_schedd_lost(startd.slots, SCHEDD);
    startd.schedd.size = 0;
    slots_schedd_connected(startd.slots, SCHEDD, NOW_MS);
    assert_sent(&startd, "[ A = 1; B = 1 ];runs;end;");
    startd_end(&startd);
}

static void test_the_next_startd_goes_on_from_the_log(void)
{
    struct startd first;
    struct startd next;

    begin(&first, 1);
    set(&first, "a", "[A = 1]", 0);
    commit(&first, 0);
    set(&first, "b", "[B = 1]", 0);
    succeed(&next, &first, true);
    get(&next, "c", "A", 0);
    slots_tick(next.slots, NOW_MS + GET_PATIENCE_MS);
    assert_answers(&next, "c: 1 (old)\n");
    slots_schedd_connected(next.slots, SCHEDD, NOW_MS);
    assert_sent(&next, "[ B = 1 ];runs;");
    startd_end(&next);
    startd_end(&first);
}

static void test_values_outlive_a_run_that_died_with_the_launcher(void)
{
    struct startd first;
    struct startd next;

    begin(&first, 1);
    set(&first, "a", "[A = 1]", 0);
    succeed(&next, &first, false);
    slots_schedd_connected(next.slots, SCHEDD, NOW_MS);
    assert_sent(&next, "[ A = 1 ];runs;");
    CU_ASSERT_TRUE(slots_schedd_lost(next.slots, SCHEDD));
    slots_schedd_connected(next.slots, SCHEDD, NOW_MS);
    commit(&next, 0);
    CU_ASSERT_EQUAL(next.value_log->len, 0);
    CU_ASSERT_FALSE(slots_schedd_lost(next.slots, SCHEDD));
    startd_end(&next);
    startd_end(&first);
}

static void test_a_set_that_cannot_be_logged_is_refused_and_hides_no_later_one(void)
{
    struct startd first;
    struct startd next;

    begin(&first, 1);
    slots_schedd_lost(first.slots, SCHEDD);
    set(&first, "a", "[A = 1]", 0);
    first.disk_is_full = true;
    set(&first, "b", "[B = 1]", 0);
    set(&first, "c", "[C = 1]", 0);
    first.disk_is_full = false;
    set(&first, "d", "[D = 1]", 0);
    assert_answers(&first, "a: -\nb: no room\nc: no room\nd: -\n");
    succeed(&next, &first, true);
    slots_schedd_connected(next.slots, SCHEDD, NOW_MS);
    assert_sent(&next, "[ A = 1; D = 1 ];runs;");
    startd_end(&next);
    startd_end(&first);
}

static void test_the_log_of_a_tight_loop_stays_small(void)
{
    g_autofree char *filling = g_strnfill(10000, 'x');
    g_autofree char *ad = g_strdup_printf("[Note = \"%s\"]", filling);
    struct startd startd;
    guint largest = 0;

    begin(&startd, 1);
    slots_schedd_lost(startd.slots, SCHEDD);
    for (int i = 0; i < 500; i++) {
        set(&startd, "a", ad, 0);
        largest = MAX(largest, startd.value_log->len);
    }
    CU_ASSERT_TRUE(largest > 0 && largest < 3 << 19);
    startd_end(&startd);
}

static void test_a_parallel_job_waits_for_each_commit(void)
{
    struct run_id member = { run_of(0).job, 1, 1 };
    struct run_order order = { 1, member, LEASE_MS, 0, unit_ad(JOB), unit_ad("[]") };
    struct startd startd;

    begin(&startd, 0);
    slots_run(startd.slots, SCHEDD, &order, NOW_MS);
    slots_contact(startd.slots, SCHEDD, member, "parent", NOW_MS);
    slots_schedd_lost(startd.slots, SCHEDD);
    set(&startd, "a", "[A = 1]", 0);
    slots_tick(startd.slots, NOW_MS + 2 * GET_PATIENCE_MS);
    slots_schedd_connected(startd.slots, SCHEDD, NOW_MS);
    assert_answers(&startd, "");
    slots_values_taken(startd.slots, SCHEDD, member, &(struct job_answer){ 0 }, 0, NOW_MS);
    assert_answers(&startd, "a: -\n");
    startd_end(&startd);
}

static void test_what_the_schedd_refuses_is_told_and_sent_again_with_the_end(void)
{
    char gone[] = "gone";
    struct startd startd;

    begin(&startd, 1);
    set(&startd, "a", "[A = 1]", 0);
    set(&startd, gone, "[A = 1]", 0);
    slots_forget_asker(startd.slots, TOKEN, gone);
    for (int message = 0; message < 2; message++)
        slots_values_taken(startd.slots, SCHEDD, run_of(0),
                           &(struct job_answer){ .refusal = "too large" }, 0, NOW_MS);
    assert_answers(&startd, "a: too large\n");
    assert_sent(&startd, "[ A = 1 ];[ A = 1 ];");
    end_run(&startd, TOKEN);
    assert_sent(&startd, "[ A = 1 ];end;");
    startd_end(&startd);
}

static void test_only_a_running_job_sets_and_only_constants_of_its_own(void)
{
    struct startd startd;

    begin(&startd, 1);
    set(&startd, "a", "[Owner = \"bob\"]", 0);
    UNIT_ASSERT_CONTAINS(startd.answers->str, "a: a job cannot set Owner");
    set(&startd, "b", "[A = time()]", 0);
    UNIT_ASSERT_CONTAINS(startd.answers->str, "b: the value of A is not a constant");
    end_run(&startd, TOKEN);
    set(&startd, "c", "[A = 1]", 0);
    UNIT_ASSERT_CONTAINS(startd.answers->str, "c: this process is not part of a running job");
    assert_sent(&startd, "end;");
    startd_end(&startd);
}

static void test_values_count_as_their_owners_memory(void)
{
    g_autofree char *filling = g_strnfill(PUBLISHED_MOST_BYTES / 2, 'x');
    g_autofree char *ad = g_strdup_printf("[Note = \"%s\"]", filling);
    struct startd startd;

    begin(&startd, 1);
    startd.offer.most_ad_bytes = 1000;
    slots_set_machine(startd.slots, &startd.offer);
    set(&startd, "a", ad, 0);
    UNIT_ASSERT_CONTAINS(startd.answers->str, "MAX_AD_MEMORY_PER_USER");
    set(&startd, "b", "[A = 1]", 0);
    assert_sent(&startd, "[ A = 1 ];");
    startd_end(&startd);
}

UNIT_SUITE(publishing)
{
    CU_ADD_TEST(suite, test_a_set_is_answered_after_its_commit_and_later_ones_go_together);
    CU_ADD_TEST(suite, test_a_resting_run_does_not_wait_and_its_values_go_before_its_end);
    CU_ADD_TEST(suite, test_a_silent_schedd_delays_only_the_first_requests);
    CU_ADD_TEST(suite, test_the_next_schedd_hears_all_that_is_not_committed_first);
    CU_ADD_TEST(suite, test_the_answer_to_an_earlier_message_does_not_settle_the_last);
    CU_ADD_TEST(suite, test_the_next_startd_goes_on_from_the_log);
    CU_ADD_TEST(suite, test_values_outlive_a_run_that_died_with_the_launcher);
    CU_ADD_TEST(suite, test_a_set_that_cannot_be_logged_is_refused_and_hides_no_later_one);
    CU_ADD_TEST(suite, test_the_log_of_a_tight_loop_stays_small);
    CU_ADD_TEST(suite, test_a_parallel_job_waits_for_each_commit);
    CU_ADD_TEST(suite, test_what_the_schedd_refuses_is_told_and_sent_again_with_the_end);
    CU_ADD_TEST(suite, test_only_a_running_job_sets_and_only_constants_of_its_own);
    CU_ADD_TEST(suite, test_values_count_as_their_owners_memory);
}
