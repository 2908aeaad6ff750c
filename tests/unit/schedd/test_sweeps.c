/* A sweep's jobs are stored and filed mostly unread, which must not show. */
#include "config/config_text.h"
#include "schedd/admission.h"
#include "schedd/classes.h"
#include "schedd/lifecycle.h"
#include "unit/schedd/rig.h"
#include "unit/unit.h"

enum { SIZE = 20, ODD_PROC = 13 };

/* Each job has the attribute, and one has another value than the rest. */
static void submit_with_odd_one(struct rig *rig, const char *shared, const char *name,
                                const char *usual, const char *odd)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(g_free);

    for (int proc = 0; proc < SIZE; proc++)
        g_ptr_array_add(jobs, g_strdup_printf("[ Args = \"%d\"; %s = %s ]", proc, name,
                                              proc == ODD_PROC ? odd : usual));
    g_ptr_array_add(jobs, NULL);
    rig_submit_jobs(rig, shared, (const char *const *)jobs->pdata);
    rig_turn(rig, 0);
}

static struct job *job_of(const struct rig *rig, int proc)
{
    return queue_job(rig->schedd.queue, job_id_make(1, proc));
}

static int64_t size_of_first_class(const char *shared, const char *name, const char *usual,
                                   const char *odd)
{
    struct rig rig;
    int64_t size;

    rig_open(&rig);
    submit_with_odd_one(&rig, shared, name, usual, odd);
    size = job_of(&rig, 0)->class->count;
    rig_restart(&rig);
    CU_ASSERT_EQUAL(job_of(&rig, 0)->class->count, size);
    rig_close(&rig);
    return size;
}

static void test_jobs_are_filed_apart_by_what_matching_reads(void)
{
    CU_ASSERT_EQUAL(size_of_first_class("", "Seed", "1", "2"), SIZE);
    CU_ASSERT_EQUAL(size_of_first_class("", "RequestMemory", "1", "2"), SIZE - 1);
    CU_ASSERT_EQUAL(size_of_first_class("Rank = A; A = Seed", "Seed", "1", "2"), SIZE - 1);
    CU_ASSERT_EQUAL(size_of_first_class("Rank = ProcId", "Seed", "1", "1"), 1);
    CU_ASSERT_EQUAL(size_of_first_class("Rank = eval(\"Seed\")", "Seed", "1", "1"), 1);
}

static void test_each_job_has_its_own_priority(void)
{
    struct rig rig;

    rig_open(&rig);
    submit_with_odd_one(&rig, "JobPrio = Seed", "Seed", "1", "2");
    CU_ASSERT_PTR_EQUAL(job_class_first_job(job_of(&rig, 0)->class), job_of(&rig, ODD_PROC));
    rig_close(&rig);
}

static void assert_only_the_odd_one_is_held(const char *shared, const char *name, const char *usual,
                                            const char *odd)
{
    struct rig rig;

    rig_open(&rig);
    submit_with_odd_one(&rig, shared, name, usual, odd);
    for (int proc = 0; proc < SIZE; proc++)
        CU_ASSERT_EQUAL(job_of(&rig, proc)->state, proc == ODD_PROC ? JOB_HELD : JOB_IDLE);
    CU_ASSERT_EQUAL(job_of(&rig, 0)->class->count, SIZE - 1);
    rig_close(&rig);
}

static void test_each_job_has_its_own_state_and_policy(void)
{
    assert_only_the_odd_one_is_held("", "JobStatus", "1", "5");
    assert_only_the_odd_one_is_held("", "PeriodicHold", "0", "1");
    assert_only_the_odd_one_is_held("PeriodicHold = Seed == 2", "Seed", "1", "2");
    assert_only_the_odd_one_is_held("PeriodicHold = ProcId == 13", "Seed", "1", "1");
}

static void test_each_job_has_its_own_log(void)
{
    struct rig rig;

    rig_open(&rig);
    submit_with_odd_one(&rig, "UserLog = \"log\"", "Iwd", "\"/a\"", "\"/b\"");
    CU_ASSERT_EQUAL(db_read_int(rig.schedd.db, "SELECT count(*) FROM logs", NULL, 0), 2);
    rig_close(&rig);
}

static void test_no_job_keeps_a_protected_attribute(void)
{
    struct rig rig;
    struct classad *ad;

    rig_open(&rig);
    submit_with_odd_one(&rig, "", "NumJobStarts", "7", "7");
    ad = queue_job_ad(rig.schedd.queue, job_of(&rig, ODD_PROC));
    CU_ASSERT_EQUAL(classad_int_or(ad, "NumJobStarts", -1), 0);
    CU_ASSERT_EQUAL(classad_int_or(ad, "ProcId", -1), ODD_PROC);
    classad_unref(ad);
    rig_close(&rig);
}

static void test_each_job_must_meet_the_submit_requirements(void)
{
    g_autoptr(GString) text =
        g_string_new("SUBMIT_REQUIREMENT_NAMES = Small\nSUBMIT_REQUIREMENT_Small = Size < 4\n");
    struct config *config = config_load_text("xpool.conf", text, NULL);
    struct rig rig;

    rig_open(&rig);
    rig.schedd.settings.admission = admission_new(config);
    submit_with_odd_one(&rig, "Size = 2 * Seed", "Seed", "1", "1");
    submit_with_odd_one(&rig, "Size = 2 * Seed", "Seed", "1", "2");
    CU_ASSERT_PTR_NOT_NULL(queue_cluster(rig.schedd.queue, 1));
    CU_ASSERT_PTR_NULL(queue_cluster(rig.schedd.queue, 2));
    admission_free(rig.schedd.settings.admission);
    config_free(config);
    rig_close(&rig);
}

static void test_an_edited_job_is_filed_as_it_now_is_after_a_restart(void)
{
    struct classad *edits = classad_parse("[ RequestMemory = 7 ]", CLASSAD_NEW, NULL);
    struct rig rig;

    rig_open(&rig);
    submit_with_odd_one(&rig, "", "Seed", "1", "2");
    lifecycle_edit(&rig.schedd, job_of(&rig, 0), edits);
    lifecycle_edit(&rig.schedd, job_of(&rig, ODD_PROC), edits);
    rig_turn(&rig, 0);
    rig_restart(&rig);
    CU_ASSERT_EQUAL(job_of(&rig, 1)->class->count, SIZE - 2);
    CU_ASSERT_EQUAL(job_of(&rig, ODD_PROC)->class->count, 2);
    classad_unref(edits);
    rig_close(&rig);
}

UNIT_SUITE(sweeps)
{
    CU_ADD_TEST(suite, test_jobs_are_filed_apart_by_what_matching_reads);
    CU_ADD_TEST(suite, test_each_job_has_its_own_priority);
    CU_ADD_TEST(suite, test_each_job_has_its_own_state_and_policy);
    CU_ADD_TEST(suite, test_each_job_has_its_own_log);
    CU_ADD_TEST(suite, test_no_job_keeps_a_protected_attribute);
    CU_ADD_TEST(suite, test_each_job_must_meet_the_submit_requirements);
    CU_ADD_TEST(suite, test_an_edited_job_is_filed_as_it_now_is_after_a_restart);
}
