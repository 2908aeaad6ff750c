#include <time.h>

#include "job/job_usage.h"
#include "schedd/avoidance.h"
#include "schedd/growth.h"
#include "unit/ads.h"
#include "unit/unit.h"

enum { MACHINE_MIB = 20000 };

/* The requests with which a job runs again, if it always needs more. */
static void assert_growth(const char *job, int peak_mib, const char *expected)
{
    struct outcome run = { .code = MACHINE_MIB, .peak_memory_kib = (int64_t)peak_mib * 1024 };
    g_autoptr(GString) requests = g_string_new(NULL);
    struct classad *ad = unit_ad(job);
    bool had_request = job_requests_memory(ad);
    char *reason;

    run.slot_memory_mib = classad_int_or(ad, "RequestMemory", 0);
    for (; growth_grant(ad, &run, &reason); g_free(reason)) {
        run.slot_memory_mib = classad_int_or(ad, "RequestMemory", 0);
        g_string_append_printf(requests, "%d ", (int)run.slot_memory_mib);
    }
    UNIT_ASSERT_TEXT(requests->str, expected);
    UNIT_ASSERT_CONTAINS(reason, "xqedit");
    CU_ASSERT_EQUAL(job_requests_memory(ad), had_request);
    g_free(reason);
}

static void test_memory_doubles_up_to_its_cap(void)
{
    assert_growth("[ RequestMemory = 1000 ]", 0, "2000 4000 8000 ");
    assert_growth("[ RequestMemory = 1 ]", 0, "128 256 512 1024 ");
    assert_growth("[ RequestMemory = 1000 ]", 4000, "5000 8000 ");
    assert_growth("[ RequestMemory = 9000 ]", 0, "18000 20000 ");
    assert_growth("[ RequestMemory = 128; GuessedRequestMemory = 128 ]", 8000, "10000 20000 ");
}

static void test_a_job_may_choose_its_own_steps_or_none(void)
{
    assert_growth("[ RequestMemory = 9000; MaxRequestMemory = 30000 ]", 0, "18000 30000 ");
    assert_growth(
        "[ RequestMemory = 10; NextRequestMemory = RequestMemory + 7; MaxRequestMemory = 30 ]", 0,
        "17 24 30 ");
    assert_growth("[ RequestMemory = 100; RetryRequestMemory = { 50, 300, 700 } ]", 0, "300 700 ");
    assert_growth("[ RequestMemory = 100; RetryRequestMemory = false ]", 0, "");
    assert_growth("[ RequestMemory = 100; NextRequestMemory = -5 ]", 0, "");
}

static void test_an_idle_job_shuns_a_host_and_then_has_its_own_expressions_back(void)
{
    struct classad *job = unit_ad("[ Requirements = Big || Fast; Rank = Mips ]");
    struct classad *bad = unit_ad("[ PoolHost = \"bad\"; Big = true; Mips = 9 ]");
    struct classad *good = unit_ad("[ PoolHost = \"good\"; Big = true; Mips = 1 ]");

    avoidance_begin(job, "worse,bad", time(NULL) + AVOIDANCE_S);
    avoidance_apply(job, true);
    avoidance_apply(job, true);
    CU_ASSERT(classad_accepts(job, good) && !classad_accepts(job, bad));
    CU_ASSERT(classad_rank(job, good) == 1 && classad_rank(job, bad) < 0);
    avoidance_apply(job, false);
    CU_ASSERT(classad_accepts(job, bad) && classad_rank(job, bad) == 9);
    avoidance_begin(job, "bad", 1);
    avoidance_apply(job, true);
    CU_ASSERT(classad_accepts(job, bad));
}

static void test_a_host_whose_date_is_days_behind_is_not_shunned_for_days(void)
{
    struct classad *job = unit_ad("[ Requirements = true ]");

    avoidance_begin(job, "bad", time(NULL) + 2 * 24 * 60 * 60);
    avoidance_apply(job, true);
    CU_ASSERT(classad_accepts(job, unit_ad("[ PoolHost = \"bad\" ]")));
}

static void test_a_job_that_an_earlier_release_stored_has_its_own_requirements_back(void)
{
    struct classad *job = unit_ad(
        "[ AvoidedHosts = \"bad\"; AvoidedUntil = 1; OwnRequirements = Big; Requirements = (Big) "
        "&& "
        "(!stringListMember(TARGET.PoolHost ?: \"\", AvoidedHosts) || time() > AvoidedUntil) ]");

    avoidance_apply(job, false);
    avoidance_end(job);
    CU_ASSERT(classad_accepts(job, unit_ad("[ PoolHost = \"bad\"; Big = true ]")));
}

static void test_an_edit_of_a_job_that_shuns_a_host_stays(void)
{
    struct classad *job = unit_ad("[ Rank = 1 ]");

    avoidance_begin(job, "bad", 0);
    avoidance_apply(job, true);
    classad_set_int(job, "Rank", 2);
    avoidance_apply(job, true);
    avoidance_apply(job, false);
    CU_ASSERT_EQUAL(classad_int_or(job, "Rank", 0), 2);
}

UNIT_SUITE(second_chances)
{
    CU_ADD_TEST(suite, test_memory_doubles_up_to_its_cap);
    CU_ADD_TEST(suite, test_a_job_may_choose_its_own_steps_or_none);
    CU_ADD_TEST(suite, test_an_idle_job_shuns_a_host_and_then_has_its_own_expressions_back);
    CU_ADD_TEST(suite, test_a_host_whose_date_is_days_behind_is_not_shunned_for_days);
    CU_ADD_TEST(suite, test_a_job_that_an_earlier_release_stored_has_its_own_requirements_back);
    CU_ADD_TEST(suite, test_an_edit_of_a_job_that_shuns_a_host_stays);
}
