#include "job/published.h"
#include "schedd/budgets.h"
#include "schedd/dispatch.h"
#include "unit/frames.h"
#include "unit/schedd/rig.h"
#include "unit/unit.h"

enum { RUN_US = 5000000, LATE_MS = 60000 };

struct taken {
    const char *refusal;
    const char *value;
    int64_t rest_ms;
};

/* Each job gets a claim of its own. */
static void open_with_runs(struct rig *rig, const char *attributes, struct run_id *runs, int count)
{
    int64_t class;

    rig_open(rig);
    class = rig_submit(rig, attributes, count);
    rig_connect_startd(rig);
    for (int i = 0; i < count; i++) {
        rig_offer(rig, i + 1, class);
        runs[i] = rig_run(rig, 0);
    }
}

static struct taken say_on(struct rig *rig, struct conn *startd, struct run_id run,
                           const char *values, const char *wanted)
{
    struct frame_buffer *out = rig_say(startd, MSG_VALUES);
    struct taken taken;
    struct frame in;

    run_id_put(out, run);
    frame_put_string(out, values);
    frame_put_string(out, wanted);
    rig_turn(rig, 0);
    in = unit_frame(&startd->heard, MSG_VALUES_TAKEN, 0);
    CU_ASSERT_EQUAL(run_id_get(&in).job, run.job);
    taken.refusal = frame_get_string(&in);
    taken.value = frame_get_string(&in);
    taken.rest_ms = frame_get_int(&in);
    return taken;
}

static struct taken say(struct rig *rig, struct run_id run, const char *values, const char *wanted)
{
    return say_on(rig, &rig->startd, run, values, wanted);
}

static void assert_published(struct rig *rig, job_id id, const char *expected)
{
    struct classad *ad = queue_job_ad(rig->schedd.queue, queue_job(rig->schedd.queue, id));
    struct classad *values = job_published_values(ad);
    g_autofree char *text = values ? classad_to_text(values) : g_strdup("");

    UNIT_ASSERT_TEXT(text, expected);
    classad_unref(values);
    classad_unref(ad);
}

static void test_values_are_committed_and_may_come_before_the_list_of_runs(void)
{
    struct rig rig;
    struct run_id run;

    open_with_runs(&rig, "", &run, 1);
    UNIT_ASSERT_TEXT(say(&rig, run, "[A = 1]", "a").value, "1");
    rig_restart(&rig);
    rig_connect_startd(&rig);
    rig.startd.said.size = 0;
    UNIT_ASSERT_TEXT(say(&rig, run, "[B = 2]", "").refusal, "");
    frame_put_int(rig_say(&rig.startd, MSG_RUNS), 0);
    rig_turn(&rig, 0);
    CU_ASSERT_EQUAL(rig_state(&rig, run.job), JOB_IDLE);
    assert_published(&rig, run.job, "[ A = 1; B = 2 ]");
    rig_close(&rig);
}

static void test_an_earlier_run_changes_nothing_and_is_only_read(void)
{
    struct rig rig;
    struct run_id first;
    struct run_id second;

    open_with_runs(&rig, "OnExitRemove = false", &first, 1);
    say(&rig, first, "[A = 1]", "");
    rig_finish(&rig, first, RUN_US);
    second = rig_run(&rig, 0);
    CU_ASSERT_EQUAL(second.attempt, first.attempt + 1);
    UNIT_ASSERT_CONTAINS(say(&rig, first, "[A = 2]", "").refusal, "given up");
    UNIT_ASSERT_TEXT(say(&rig, second, "", "A").value, "1");
    assert_published(&rig, second.job, "");
    rig_close(&rig);
}

static void test_another_host_can_neither_set_nor_get(void)
{
    struct rig rig;
    struct run_id run;
    struct conn *other = &rig.others[0];

    open_with_runs(&rig, "Secret = 1", &run, 1);
    other->context = dispatch_welcome_startd(rig.schedd.dispatch, other, "other");
    other->handler = &dispatch_startd_handler;
    UNIT_ASSERT_TEXT(say_on(&rig, other, run, "[A = 1]", "Secret").value, "");
    assert_published(&rig, run.job, "");
    rig_close(&rig);
}

static void test_a_host_can_set_no_more_than_a_job_could(void)
{
    struct rig rig;
    struct run_id run;

    open_with_runs(&rig, "", &run, 1);
    UNIT_ASSERT_CONTAINS(say(&rig, run, "[A = 1; Out = \"x\"]", "").refusal, "cannot set Out");
    UNIT_ASSERT_CONTAINS(say(&rig, run, "[A = Cmd]", "").refusal, "not a constant");
    UNIT_ASSERT_CONTAINS(say(&rig, run, "[A = ", "").refusal, "cannot keep");
    assert_published(&rig, run.job, "");
    rig_close(&rig);
}

static void test_a_run_whose_values_were_refused_last_is_held_at_its_end(void)
{
    struct rig rig;
    struct run_id runs[2];
    struct budget *budget;

    open_with_runs(&rig, "", runs, 2);
    budget = budget_of(&rig.schedd, queue_job(rig.schedd.queue, runs[0].job)->cluster->owner);
    budget->name_bytes_left = 0;
    for (int i = 0; i < 2; i++)
        CU_ASSERT_TRUE(*say(&rig, runs[i], "[NameThatNoOtherTestHas = 1]", "").refusal);
    budget->name_bytes_left = 1000;
    UNIT_ASSERT_TEXT(say(&rig, runs[1], "[NameThatNoOtherTestHas = 1]", "").refusal, "");
    CU_ASSERT_TRUE(budget->name_bytes_left < 1000);
    for (int i = 0; i < 2; i++)
        rig_finish(&rig, runs[i], RUN_US);
    CU_ASSERT_EQUAL(rig_state(&rig, runs[0].job), JOB_HELD);
    CU_ASSERT_EQUAL(rig_state(&rig, runs[1].job), JOB_COMPLETED);
    rig_close(&rig);
}

static void test_a_run_rests_after_a_burst_and_others_do_not(void)
{
    struct rig rig;
    struct run_id runs[2];
    int burst = 0;

    open_with_runs(&rig, "", runs, 2);
    rig_turn(&rig, LATE_MS);
    while (burst < 100 && say(&rig, runs[0], "[A = 1]", "").rest_ms == 0)
        burst++;
    CU_ASSERT_EQUAL(burst, 40);
    CU_ASSERT_EQUAL(say(&rig, runs[1], "[A = 1]", "").rest_ms, 0);
    rig_close(&rig);
}

static void test_all_of_an_owners_runs_rest_when_together_they_cost_much(void)
{
    enum { RUNS = 40 };
    g_autofree char *filling = g_strnfill(PUBLISHED_MOST_BYTES - 100, 'x');
    g_autofree char *large = g_strdup_printf("[Note = \"%s\"]", filling);
    struct rig rig;
    struct run_id runs[RUNS];

    open_with_runs(&rig, "", runs, RUNS);
    rig_turn(&rig, LATE_MS);
    for (int i = 1; i < RUNS; i++)
        say(&rig, runs[i], large, "");
    CU_ASSERT_TRUE(say(&rig, runs[0], "[A = 1]", "").rest_ms > 0);
    rig_close(&rig);
}

UNIT_SUITE(publishing)
{
    CU_ADD_TEST(suite, test_values_are_committed_and_may_come_before_the_list_of_runs);
    CU_ADD_TEST(suite, test_an_earlier_run_changes_nothing_and_is_only_read);
    CU_ADD_TEST(suite, test_another_host_can_neither_set_nor_get);
    CU_ADD_TEST(suite, test_a_host_can_set_no_more_than_a_job_could);
    CU_ADD_TEST(suite, test_a_run_whose_values_were_refused_last_is_held_at_its_end);
    CU_ADD_TEST(suite, test_a_run_rests_after_a_burst_and_others_do_not);
    CU_ADD_TEST(suite, test_all_of_an_owners_runs_rest_when_together_they_cost_much);
}
