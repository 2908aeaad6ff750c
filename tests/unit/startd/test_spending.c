/* What one job's expressions may cost the startd, in counted work. */
#include "base/launch.h"
#include "classad/meter.h"
#include "unit/ads.h"
#include "unit/frames.h"
#include "unit/startd/rig.h"
#include "unit/unit.h"
#include "wire/messages.h"

enum { PROMPT_STEPS = 20000000, PAST_THE_LIMIT = 24 };

static char *costly_ad(const char *more)
{
    g_autofree char *attributes = unit_costly_attributes("1", PAST_THE_LIMIT, more);

    return g_strconcat("[", attributes, "]", NULL);
}

static void assert_is_not_begun(const char *ad, const char *words)
{
    int64_t before = classad_work();
    struct outcome outcome;
    struct startd startd;
    struct frame end;

    startd_begin_with_jobs(&startd, 0);
    send_job(&startd, 0, ad, NOW_MS);
    CU_ASSERT(classad_work() - before < PROMPT_STEPS);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.launcher, LAUNCH_SPAWN), 0);
    end = unit_frame(&startd.schedd, MSG_ENDED, 0);
    run_id_get(&end);
    outcome_get(&end, &outcome);
    CU_ASSERT_EQUAL(outcome.kind, OUTCOME_UNRUNNABLE);
    UNIT_ASSERT_CONTAINS(outcome.reason, words);
    startd_end(&startd);
}

static void test_a_job_that_is_costly_to_judge_or_to_start_is_held(void)
{
    g_autofree char *judging = costly_ad("Requirements = Burn > 0");
    g_autoptr(GString) macros = g_string_new(NULL);
    g_autofree char *filling = NULL;

    for (int i = 0; i < 1000; i++)
        g_string_append_printf(macros, "A%d = strcat(Burn, \"$$(Cpus)\"); ", i);
    filling = costly_ad(macros->str);
    assert_is_not_begun(judging, "take too long to evaluate");
    assert_is_not_begun(filling, "take too long to evaluate");
}

static void test_macros_cannot_multiply_a_job_without_end(void)
{
    g_autofree char *text = g_strnfill(1 << 20, 'x');
    g_autoptr(GString) ad = g_string_new(NULL);

    g_string_printf(ad, "[ Long = \"%s\"", text);
    for (int i = 0; i < 5000; i++)
        g_string_append_printf(ad, "; A%d = \"$$([Long])\"", i);
    assert_is_not_begun(g_string_append(ad, "]")->str, "over the limit of 12 MiB");
}

static void test_costly_grants_are_refused_ever_sooner_and_others_taken(void)
{
    g_autofree char *ad = costly_ad("Requirements = Burn > 0");
    struct grant costly = { 1, SCHEDD, 1, "bob", .share.of = { 1, SHARE_MIB, 10 }, unit_ad(ad) };
    int64_t before = classad_work();
    struct startd startd;

    startd_begin(&startd);
    slots_schedd_connected(startd.slots, SCHEDD, NOW_MS);
    for (; costly.claim <= 100; costly.claim++)
        slots_grant(startd.slots, &costly, NOW_MS, 0);
    CU_ASSERT(classad_work() - before < PROMPT_STEPS);
    grant(&startd, 101, 1);
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_OFFER), 1);
    startd_end(&startd);
}

static void test_a_costly_attribute_does_not_shield_a_job_from_the_owners_policy(void)
{
    g_autofree char *ad = costly_ad("Size = Burn");
    struct startd startd;

    startd_begin_with_jobs(&startd, 0);
    startd.offer.policy = unit_ad("[ PREEMPT = TARGET.Size > 1 ]");
    slots_set_machine(startd.slots, &startd.offer);
    send_job(&startd, 0, ad, NOW_MS);
    slots_started(startd.slots, 1, NOW_MS);
    slots_poll(startd.slots, &(struct poll){ NOW_MS, NOW_MS, false });
    CU_ASSERT_EQUAL(unit_count_frames(&startd.launcher, LAUNCH_END), 1);
    startd_end(&startd);
}

UNIT_SUITE(spending)
{
    CU_ADD_TEST(suite, test_a_job_that_is_costly_to_judge_or_to_start_is_held);
    CU_ADD_TEST(suite, test_macros_cannot_multiply_a_job_without_end);
    CU_ADD_TEST(suite, test_costly_grants_are_refused_ever_sooner_and_others_taken);
    CU_ADD_TEST(suite, test_a_costly_attribute_does_not_shield_a_job_from_the_owners_policy);
}
