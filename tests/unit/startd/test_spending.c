/* What one job's expressions may cost the startd, in counted work and in memory. */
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

/* Runs job `proc`, with a string of that many KiB in its own ad and in its cluster's, of which 0
 * stands for the cluster that the claim has. Returns whether it was taken. */
static bool takes(struct startd *startd, int claim, int proc, int own_kib, int cluster_kib)
{
    g_autofree char *own = g_strnfill(own_kib << 10, 'x');
    g_autofree char *shared = g_strnfill(cluster_kib << 10, 'x');
    struct classad *cluster = cluster_kib ? unit_ad(JOB) : NULL;
    struct run_order order = { claim, run_of(proc), LEASE_MS, 0, cluster, unit_ad("[]") };
    int ends = unit_count_frames(&startd->schedd, MSG_ENDED);

    classad_set_string(order.job, "Own", own);
    if (cluster)
        classad_set_string(cluster, "Shared", shared);
    slots_run(startd->slots, SCHEDD, &order, NOW_MS);
    return unit_count_frames(&startd->schedd, MSG_ENDED) == ends;
}

static void begin_with_a_mib_for_ads(struct startd *startd)
{
    startd_begin_with_jobs(startd, 0);
    startd->offer.most_ad_bytes = 1 << 20;
    slots_set_machine(startd->slots, &startd->offer);
}

static void test_an_owners_large_ads_have_a_limit_together(void)
{
    struct startd startd;

    begin_with_a_mib_for_ads(&startd);
    CU_ASSERT(takes(&startd, 1, 0, 400, 400));
    grant(&startd, 2, 1);
    CU_ASSERT_FALSE(takes(&startd, 2, 1, 0, 500));
    grant(&startd, 3, 1);
    CU_ASSERT_FALSE(takes(&startd, 3, 2, 500, 1));
    CU_ASSERT_EQUAL(unit_count_frames(&startd.schedd, MSG_CLAIM_CLOSED), 2);

    end_run(&startd, 1);
    slots_recorded(startd.slots, SCHEDD, run_of(0));
    CU_ASSERT(takes(&startd, 1, 3, 0, 1000));
    startd_end(&startd);
}

static void test_jobs_on_one_claim_count_their_cluster_once(void)
{
    struct startd startd;

    begin_with_a_mib_for_ads(&startd);
    for (int proc = 0; proc < 10; proc++)
        CU_ASSERT(takes(&startd, 1, proc, 0, proc == 0 ? 900 : 0));
    CU_ASSERT_FALSE(takes(&startd, 1, 10, 0, 900)); /* the runs still refer to the first */
    startd_end(&startd);
}

static void test_large_ads_keep_out_neither_ordinary_jobs_nor_other_users(void)
{
    struct grant bobs = { 2, SCHEDD, 1, "bob", .share.of = { 1, SHARE_MIB, 10 }, unit_ad(JOB) };
    struct startd startd;

    startd_begin_with_jobs(&startd, 0);
    CU_ASSERT(takes(&startd, 1, 0, 2000, 1));
    startd.offer.most_ad_bytes = 1 << 20;
    slots_set_machine(startd.slots, &startd.offer);
    CU_ASSERT(takes(&startd, 1, 1, 30, 30));
    slots_grant(startd.slots, &bobs, NOW_MS, 0);
    CU_ASSERT(takes(&startd, 2, 2, 900, 1));
    startd_end(&startd);
}

UNIT_SUITE(spending)
{
    CU_ADD_TEST(suite, test_an_owners_large_ads_have_a_limit_together);
    CU_ADD_TEST(suite, test_jobs_on_one_claim_count_their_cluster_once);
    CU_ADD_TEST(suite, test_large_ads_keep_out_neither_ordinary_jobs_nor_other_users);
    CU_ADD_TEST(suite, test_a_job_that_is_costly_to_judge_or_to_start_is_held);
    CU_ADD_TEST(suite, test_macros_cannot_multiply_a_job_without_end);
    CU_ADD_TEST(suite, test_costly_grants_are_refused_ever_sooner_and_others_taken);
    CU_ADD_TEST(suite, test_a_costly_attribute_does_not_shield_a_job_from_the_owners_policy);
}
