#include <math.h>

#include "startd/load.h"
#include "startd/machine_ad.h"
#include "startd/policy.h"
#include "unit/ads.h"
#include "unit/startd/rig.h"
#include "unit/unit.h"

#define AWAY "KeyboardIdle = 1000; LoadAvg = 0.1"
#define TYPING "KeyboardIdle = 2; LoadAvg = 0.1"
#define PAUSED(seconds) "; Activity = \"Suspended\"; EnteredCurrentActivity = time() - " #seconds

static struct classad *slot_with(const char *settings, const char *attributes)
{
    struct classad *slot = machine_with(settings, NULL, NULL);
    g_autofree char *text = g_strdup_printf("[ %s ]", attributes);

    classad_update(slot, unit_ad(text));
    return slot;
}

static void test_the_policy_moves_a_job_as_htcondors_would(void)
{
    static const struct {
        const char *settings;
        const char *slot;
        enum activity from;
        enum activity to;
    } cases[] = {
        { "SUSPEND = true", "", ACTIVITY_BUSY, ACTIVITY_SUSPENDED },
        { "SUSPEND = true", "", ACTIVITY_SUSPENDED, ACTIVITY_SUSPENDED },
        { "SUSPEND = Unknown", "", ACTIVITY_BUSY, ACTIVITY_BUSY },
        { "SUSPEND = Unknown", "", ACTIVITY_SUSPENDED, ACTIVITY_BUSY },
        { "PREEMPT = TARGET.Size > 1", "", ACTIVITY_BUSY, ACTIVITY_VACATING },
        { "PREEMPT = true\nSUSPEND = true", "", ACTIVITY_BUSY, ACTIVITY_SUSPENDED },
        { "PREEMPT = true\nSUSPEND = true", "", ACTIVITY_SUSPENDED, ACTIVITY_VACATING },
        { "PREEMPT = true\nWANT_SUSPEND = true", "", ACTIVITY_BUSY, ACTIVITY_BUSY },
        { "PREEMPT = SUSPEND\nSUSPEND = true\nWANT_SUSPEND = false", "", ACTIVITY_BUSY,
          ACTIVITY_VACATING },
        { "PREEMPT = true\nWANT_VACATE = false", "", ACTIVITY_BUSY, ACTIVITY_KILLING },
        { "PREEMPT = true", "MaxJobRetirementTime = 9; TotalJobRunTime = 8", ACTIVITY_BUSY,
          ACTIVITY_BUSY },
        { "KILL = true", "", ACTIVITY_BUSY, ACTIVITY_BUSY },
        { "KILL = true", "", ACTIVITY_VACATING, ACTIVITY_KILLING },
        { "DESKTOP = true", AWAY, ACTIVITY_BUSY, ACTIVITY_BUSY },
        { "DESKTOP = true", TYPING, ACTIVITY_BUSY, ACTIVITY_SUSPENDED },
        { "DESKTOP = true", "KeyboardIdle = 1000; LoadAvg = 1.0", ACTIVITY_BUSY,
          ACTIVITY_SUSPENDED },
        { "DESKTOP = true", TYPING PAUSED(500), ACTIVITY_SUSPENDED, ACTIVITY_SUSPENDED },
        { "DESKTOP = true", AWAY PAUSED(500), ACTIVITY_SUSPENDED, ACTIVITY_BUSY },
        { "DESKTOP = true", TYPING PAUSED(700), ACTIVITY_SUSPENDED, ACTIVITY_VACATING },
        { "DESKTOP = true\nPREEMPT = Size == 2", AWAY, ACTIVITY_BUSY, ACTIVITY_VACATING },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct classad *slot = slot_with(cases[i].settings, cases[i].slot);

        UNIT_ASSERT_TEXT(activity_name(policy_judge(slot, unit_ad("[ Size = 2 ]"), cases[i].from)),
                         activity_name(cases[i].to));
        classad_unref(slot);
    }
}

static void test_a_desktop_starts_jobs_only_when_its_owner_is_away(void)
{
    struct classad *away = slot_with("DESKTOP = true", AWAY);
    struct classad *typing = slot_with("DESKTOP = true", TYPING);
    struct classad *closed = slot_with("DESKTOP = true\nSTART = false", AWAY);

    CU_ASSERT(machine_would_start(away) && policy_start_is_watchful(away));
    CU_ASSERT_FALSE(machine_would_start(typing) || machine_would_start(closed));
    classad_unref(away);
    classad_unref(typing);
    classad_unref(closed);
}

static void test_by_default_there_is_nothing_to_watch(void)
{
    struct classad *machine = machine_with("START = TARGET.Owner == \"ann\"", NULL, NULL);

    CU_ASSERT_PTR_NULL(classad_lookup(machine, "PREEMPT"));
    CU_ASSERT_FALSE(policy_start_is_watchful(machine));
    classad_unref(machine);
}

static void pass_seconds(struct load *load, int seconds, int64_t pool_us, int64_t other_us)
{
    for (int i = 0; i < seconds; i++)
        load_add(load, (struct load_reading){
                           load->last.at_ms + 1000, load->last.host_cpu_us + pool_us + other_us,
                           load->last.pool_cpu_us + pool_us, load->last.pool_threads });
}

static void test_the_pools_part_of_the_load_follows_its_processor_time(void)
{
    struct load load = { 0 };

    CU_ASSERT(load_of_pool(&load, 1) == 0);
    pass_seconds(&load, 100, 2000000, 0);
    CU_ASSERT(load_of_pool(&load, 1) == 1);
    pass_seconds(&load, 600, 1500000, 500000);
    CU_ASSERT(fabs(load_of_pool(&load, 1) - 0.75) < 0.01);
}

static void test_the_pools_threads_that_wait_for_a_disk_are_its_load_too(void)
{
    struct load load = { .last.pool_threads = 12 };

    pass_seconds(&load, 600, 100000, 1900000);
    CU_ASSERT(fabs(load_of_pool(&load, 14) - 12) < 0.01);
    CU_ASSERT(load_of_pool(&load, 5) == 5);
}

static void test_a_process_that_one_reading_missed_hardly_shows(void)
{
    struct load load = { .last.pool_cpu_us = INT64_C(1) << 40 };
    struct load_reading dip;

    pass_seconds(&load, 600, 500000, 500000);
    dip = load.last;
    dip.pool_cpu_us = 0;
    load_add(&load, dip);
    dip.pool_cpu_us = INT64_C(1) << 40;
    load_add(&load, dip);
    CU_ASSERT(fabs(load_of_pool(&load, 1) - 0.5) < 0.01);
}

UNIT_SUITE(owner)
{
    CU_ADD_TEST(suite, test_the_policy_moves_a_job_as_htcondors_would);
    CU_ADD_TEST(suite, test_a_desktop_starts_jobs_only_when_its_owner_is_away);
    CU_ADD_TEST(suite, test_by_default_there_is_nothing_to_watch);
    CU_ADD_TEST(suite, test_the_pools_part_of_the_load_follows_its_processor_time);
    CU_ADD_TEST(suite, test_the_pools_threads_that_wait_for_a_disk_are_its_load_too);
    CU_ADD_TEST(suite, test_a_process_that_one_reading_missed_hardly_shows);
}
