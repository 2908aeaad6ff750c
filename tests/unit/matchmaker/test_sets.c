#include "simulation.h"
#include "unit/unit.h"

enum { SEEDS = 5, DELAY = 6 * SECOND };

#define SHORT "AllowedExecuteDuration = 30"
#define PREEMPT "PREEMPTION_REQUIREMENTS = true"

static struct simulation *pool_of(guint32 seed, int machines, int cpus, const char *settings)
{
    struct simulation *sim = simulation_new(seed, settings);

    simulation_add_machines(sim, machines, cpus, "");
    return sim;
}

static int64_t held_by(struct simulation *sim, const char *name)
{
    return accounts_get(negotiator_accounts(sim->negotiator), name)->held / UNIT;
}

/* Charging */

static void test_each_slot_is_charged_and_the_job_counted_once_also_after_a_restart(void)
{
    struct simulation *sim =
        pool_of(1, 6, 2, "SLOT_WEIGHT = 1\nSOLVER_LIMIT = 7\nMAX_RUNNING_JOBS_PER_OWNER = 2");
    struct batch *ann =
        simulation_submit(sim, "ann", 9, HOUR, "MinHosts = 3; ConcurrencyLimits = \"Solver\"");
    struct batch *bob;

    simulation_run(sim, MINUTE);
    CU_ASSERT_EQUAL(ann->running, 2);
    CU_ASSERT_EQUAL(held_by(sim, "ann@lab"), 6);
    simulation_restart(sim);
    bob = simulation_submit(sim, "bob", 1, HOUR, "MinHosts = 2; ConcurrencyLimits = \"solver\"");
    for (guint i = 6; i-- > 0;) {
        simulation_cut_off(sim, i, false);
        simulation_run(sim, SECOND);
    }
    CU_ASSERT_EQUAL(bob->started, 0);
    CU_ASSERT_EQUAL(held_by(sim, "ann@lab"), 6);
    simulation_run(sim, 90 * MINUTE);
    CU_ASSERT_EQUAL(bob->started, 1);
    simulation_free(sim);
}

static void test_a_quota_admits_whole_sets_only(void)
{
    struct simulation *sim = pool_of(1, 4, 4, "GROUP_QUOTA_physics = 11");
    struct batch *sets =
        simulation_submit(sim, "ann", 9, MINUTE, "MinHosts = 6; AcctGroup = \"physics\"");

    simulation_run(sim, 15 * MINUTE);
    CU_ASSERT_EQUAL(sets->most_running, 1);
    CU_ASSERT_EQUAL(sets->started, 9);
    simulation_free(sim);
}

static void test_sets_and_narrow_jobs_get_half_each(void)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        struct simulation *sim = pool_of(seed, 6 + 3 * (int)seed, 4, "PRIORITY_HALFLIFE = 300");
        struct batch *ann = simulation_submit(sim, "ann", ENDLESS, 20 * SECOND, "");
        struct batch *bob = simulation_submit(sim, "bob", ENDLESS, MINUTE,
                                              seed % 2 ? "MinHosts = 2" : "MinHosts = 6");
        double used_ms;

        simulation_run(sim, 20 * MINUTE);
        used_ms = (double)(ann->cpu_ms + bob->cpu_ms);
        CU_ASSERT_DOUBLE_EQUAL((double)bob->cpu_ms / used_ms, 0.5, 0.1);
        CU_ASSERT(used_ms > 0.8 * 4 * (6 + 3 * seed) * 20 * MINUTE);
        simulation_free(sim);
    }
}

/* Reservations */

static void test_a_set_is_not_starved_by_narrow_jobs(void)
{
    static const char *const needs[] = {
        "MinHosts = 16",
        "MinHosts = 10",
        "MinHosts = 3; RequestMemory = 3500",
        "MinHosts = 2; RequestCpus = TARGET.TotalCpus",
        "MinHosts = 3; Requirements = TARGET.Cpus > 3",
    };

    for (guint32 seed = 0; seed < 2 * G_N_ELEMENTS(needs); seed++) {
        struct simulation *sim = pool_of(seed, 4, 4, "");
        struct batch *wide =
            simulation_submit(sim, seed % 2 ? "ann" : "bob", 0, MINUTE, needs[seed / 2]);
        struct batch *narrow =
            simulation_submit(sim, "ann", ENDLESS, MINUTE, "RequestMemory = 900");

        simulation_run(sim, 45 * SECOND);
        wide->idle = 1;
        simulation_run(sim, DELAY + 90 * SECOND);
        CU_ASSERT_EQUAL(wide->started, 1);
        simulation_run(sim, 90 * SECOND);
        CU_ASSERT_EQUAL(narrow->running, 16);
        CU_ASSERT_EQUAL(narrow->evicted, 0);
        simulation_free(sim);
    }
}

static void test_only_what_the_set_needs_is_kept_and_only_while_it_waits(void)
{
    struct simulation *sim = pool_of(1, 1, 8, "");
    struct batch *wide;
    struct batch *narrow;

    simulation_add_machines(sim, 1, 4, "Slow = true");
    simulation_submit(sim, "ann", 1, 10 * HOUR, "Requirements = TARGET.Slow");
    wide = simulation_submit(sim, "ann", 1, MINUTE,
                             "MinHosts = 2; RequestCpus = TARGET.Slow is true ? 4 : 5");
    narrow = simulation_submit(sim, "ann", ENDLESS, SECOND, "");
    simulation_run(sim, MINUTE);
    CU_ASSERT_EQUAL(narrow->running, 3);
    wide->idle = 0;
    simulation_run(sim, 0);
    CU_ASSERT_EQUAL(narrow->running, 11);
    simulation_free(sim);
}

static void test_a_set_that_could_never_be_formed_reserves_nothing(void)
{
    static const char *const needs[] = { "MinHosts = 9; MpiSites = \"many\"", "MinHosts = 5",
                                         "MinHosts = 4; ConcurrencyLimits = \"solver\"" };

    for (guint32 seed = 0; seed < G_N_ELEMENTS(needs); seed++) {
        struct simulation *sim = simulation_new(seed, "SOLVER_LIMIT = 3");
        struct batch *wide = simulation_submit(sim, "bob", 1, MINUTE, needs[seed]);
        struct batch *narrow = simulation_submit(sim, "ann", ENDLESS, SECOND, "");

        simulation_add_machines(sim, 2, 2, "Site = \"north\"");
        simulation_add_machines(sim, 2, 2, "Site = \"south\"");
        simulation_run(sim, MINUTE);
        CU_ASSERT_EQUAL(wide->started, 0);
        CU_ASSERT_EQUAL(narrow->cpu_ms, 8 * MINUTE);
        CU_ASSERT_EQUAL(sim->grants, 8);
        simulation_free(sim);
    }
}

static void test_earlier_and_better_work_goes_first_without_undoing_the_reservation(void)
{
    struct simulation *sim = pool_of(1, 2, 4, "");
    struct batch *earlier = simulation_submit(sim, "ann", 0, MINUTE, "");
    struct batch *wide;
    struct batch *later;
    struct batch *newcomer;

    simulation_submit(sim, "ann", 1, HOUR, "");
    wide = simulation_submit(sim, "ann", 1, MINUTE, "MinHosts = 8");
    later = simulation_submit(sim, "ann", ENDLESS, SECOND, "");
    simulation_run(sim, MINUTE);
    earlier->idle = 2;
    newcomer = simulation_submit(sim, "bob", 1, MINUTE, "");
    simulation_run(sim, 0);
    CU_ASSERT_EQUAL(earlier->running + newcomer->running, 3);
    later->started = 0;
    simulation_run(sim, 20 * MINUTE);
    CU_ASSERT_EQUAL(later->started + wide->started, 0);
    simulation_free(sim);
}

static void test_two_sets_that_each_need_most_of_the_pool_take_turns(void)
{
    for (guint32 seed = 0; seed < 2 * SEEDS; seed++) {
        struct simulation *sim = pool_of(seed, 4, 3, "");
        struct batch *one = simulation_submit(sim, "ann", 0, MINUTE, "MinHosts = 8");
        struct batch *other =
            simulation_submit(sim, seed % 2 ? "ann" : "bob", 0, MINUTE, "MinHosts = 9");

        other->schedd = "annex";
        sim->refusals = seed % 4 < 2 ? 0 : 10;
        simulation_submit(sim, "carl", ENDLESS, 20 * SECOND, "");
        simulation_run(sim, 30 * MINUTE);
        one->idle = other->idle = 3;
        simulation_run(sim, 15 * MINUTE);
        CU_ASSERT_EQUAL(one->started, 3);
        CU_ASSERT_EQUAL(other->started, 3);
        simulation_free(sim);
    }
}

static void test_the_machines_that_will_be_free_first_are_reserved(void)
{
    struct simulation *sim = pool_of(1, 2, 4, "");
    struct batch *wide = simulation_submit(sim, "ann", 0, MINUTE, "MinHosts = 8");

    simulation_submit(sim, "ann", 8, 10 * HOUR, "AllowedJobDuration = 54000");
    simulation_run(sim, 0);
    simulation_add_machines(sim, 2, 4, "");
    simulation_submit(sim, "ann", ENDLESS, 20 * SECOND, SHORT);
    simulation_run(sim, MINUTE);
    wide->idle = 1;
    simulation_run(sim, DELAY + 30 * SECOND);
    CU_ASSERT_EQUAL(wide->started, 1);
    simulation_free(sim);
}

/* Backfill */

static const char *const wide_jobs[] = { "MinHosts = 8", "RequestCpus = 8" };

static void test_jobs_that_will_end_in_time_fill_the_gap_and_delay_nothing(void)
{
    for (guint32 seed = 0; seed < 2 * SEEDS; seed++) {
        struct simulation *sim = seed % 2 ? pool_of(seed, 1, 8, "") : pool_of(seed, 2, 4, "");
        int64_t began_ms = simulation_now_ms();
        struct batch *wide;
        struct batch *unfit[2];
        struct batch *brief;

        simulation_submit(sim, "ann", 1, 400 * SECOND, "AllowedJobDuration = 600");
        wide = simulation_submit(sim, "ann", 1, HOUR, wide_jobs[seed % 2]);
        simulation_run(sim, DELAY);
        brief = simulation_submit(sim, "ann", ENDLESS, 20 * SECOND, SHORT);
        unfit[0] = simulation_submit(sim, "ann", ENDLESS, SECOND, "");
        unfit[1] = simulation_submit(sim, "ann", ENDLESS, SECOND, "AllowedJobDuration = 600");
        simulation_run(sim, 3 * MINUTE);
        CU_ASSERT_EQUAL(brief->cpu_ms, 7 * 3 * MINUTE);
        simulation_run(sim, 10 * MINUTE);
        CU_ASSERT(wide->started == 1 && wide->first_start_ms <= began_ms + 600 * SECOND);
        CU_ASSERT(brief->last_start_ms <= began_ms + 570 * SECOND);
        CU_ASSERT_EQUAL(unfit[0]->started + unfit[1]->started, 0);
        simulation_free(sim);
    }
}

static void test_beside_a_job_that_declares_nothing_the_gap_is_the_horizon(void)
{
    for (guint32 seed = 0; seed < 2 * SEEDS; seed++) {
        struct simulation *sim = pool_of(seed, 1, 8, "BACKFILL_HORIZON = 60");
        struct batch *open_ended = simulation_submit(sim, "ann", 1, 10 * MINUTE, "");
        struct batch *wide = simulation_submit(sim, "ann", 1, HOUR, wide_jobs[seed % 2]);
        struct batch *brief = simulation_submit(sim, "ann", 0, 20 * SECOND, SHORT);
        struct batch *lengthy = simulation_submit(sim, "ann", 0, SECOND, "AllowedJobDuration = 61");

        simulation_run(sim, DELAY);
        brief->idle = lengthy->idle = ENDLESS;
        simulation_run(sim, 4 * MINUTE);
        CU_ASSERT_EQUAL(brief->running, 7);
        simulation_run(sim, 15 * MINUTE);
        CU_ASSERT(wide->started == 1 &&
                  wide->first_start_ms <= open_ended->first_start_ms + open_ended->cpu_ms + MINUTE);
        CU_ASSERT_EQUAL(lengthy->started, 0);
        simulation_free(sim);
    }
}

static void test_a_small_set_fills_the_gap_of_a_large_one(void)
{
    struct simulation *sim = pool_of(1, 2, 4, "");
    struct batch *small;

    simulation_submit(sim, "ann", 1, HOUR, "");
    simulation_submit(sim, "ann", 1, HOUR, "MinHosts = 8");
    simulation_run(sim, DELAY);
    small = simulation_submit(sim, "ann", 5, 20 * SECOND, "MinHosts = 6; " SHORT);
    simulation_run(sim, 150 * SECOND);
    CU_ASSERT_EQUAL(small->started, 5);
    simulation_free(sim);
}

/* Preemption */

static void test_a_set_is_evicted_last_and_only_if_its_owner_can_spare_all_of_it(void)
{
    struct simulation *sim = pool_of(1, 3, 4, PREEMPT);
    struct batch *wide = simulation_submit(sim, "ann", 1, 10 * HOUR, "MinHosts = 8");
    struct batch *narrow = simulation_submit(sim, "ann", 4, 10 * HOUR, "");
    struct batch *bob;

    simulation_run(sim, SECOND);
    bob = simulation_submit(sim, "bob", 12, 10 * HOUR, "");
    simulation_run(sim, MINUTE);
    CU_ASSERT_EQUAL(wide->evicted, 0);
    CU_ASSERT_EQUAL(narrow->evicted, 4);
    CU_ASSERT_EQUAL(bob->running, 4);
    simulation_free(sim);
}

static void test_a_set_evicts_all_that_it_needs_or_nothing(void)
{
    for (int slots = 6; slots <= 12; slots += 6) {
        struct simulation *sim = pool_of(1, 4, 4, PREEMPT);
        struct batch *narrow = simulation_submit(sim, "ann", 16, 10 * HOUR, "");
        g_autofree char *need = g_strdup_printf("MinHosts = %d", slots);
        struct batch *wide;

        simulation_run(sim, SECOND);
        wide = simulation_submit(sim, "bob", 1, 10 * HOUR, need);
        simulation_run(sim, MINUTE);
        CU_ASSERT_EQUAL(wide->running, slots == 6);
        CU_ASSERT_EQUAL(narrow->evicted, slots == 6 ? 6 : 0);
        simulation_free(sim);
    }
}

static void test_the_machines_own_rank_evicts_a_set(void)
{
    struct simulation *sim = simulation_new(1, "");
    struct batch *wide = simulation_submit(sim, "ann", 1, 10 * HOUR, "MinHosts = 8");
    struct batch *owner;

    simulation_add_machines(sim, 2, 4, "Rank = TARGET.Owner == \"bob\"");
    simulation_run(sim, SECOND);
    owner = simulation_submit(sim, "bob", 1, MINUTE, "");
    simulation_run(sim, 2 * SECOND);
    CU_ASSERT_EQUAL(owner->running, 1);
    CU_ASSERT_EQUAL(held_by(sim, "ann@lab"), 0);
    simulation_run(sim, 2 * MINUTE);
    CU_ASSERT(wide->evicted == 1 && wide->running == 1);
    simulation_free(sim);
}

/* Everything at once */

static void submit_at_random(struct simulation *sim)
{
    static const char *const owners[] = { "ann", "bob", "carl" };
    static const char *const extras[] = { "", SHORT, "MpiSites = \"many\"",
                                          "ConcurrencyLimits = \"solver\"",
                                          "Rank = TARGET.Site == \"south\"" };
    int slots = g_rand_int_range(sim->random, -8, 9);
    const char *extra = extras[g_rand_int_range(sim->random, 0, G_N_ELEMENTS(extras))];
    g_autofree char *text = slots > 0
                                ? g_strdup_printf("MinHosts = %d; %s", slots, extra)
                                : g_strdup_printf("RequestCpus = %d; %s", 1 - slots / 3, extra);
    struct batch *batch = simulation_submit(sim, owners[g_rand_int_range(sim->random, 0, 3)],
                                            slots > 0 ? 2 : 10, 20 * SECOND, text);

    batch->schedd = g_rand_boolean(sim->random) ? "head" : "annex";
}

static void test_every_job_of_a_random_mix_runs_despite_refusals_and_restarts(void)
{
    for (guint32 seed = 0; seed < 3 * SEEDS; seed++) {
        struct simulation *sim =
            simulation_new(seed, seed % 3 ? "SOLVER_LIMIT = 9" : "SOLVER_LIMIT = 9\n" PREEMPT);

        simulation_add_machines(sim, 2, 4, "Site = \"north\"");
        simulation_add_machines(sim, 3, 3, "Site = \"south\"");
        sim->refusals = 5;
        for (int i = 0; i < 20; i++) {
            submit_at_random(sim);
            simulation_run(sim, g_rand_int_range(sim->random, 0, 10 * SECOND));
            if (i == 10)
                simulation_restart(sim);
            if (i >= 10)
                simulation_cut_off(sim, i % 5, false);
        }
        simulation_run(sim, 20 * MINUTE);
        for (guint i = 0; i < sim->batches->len; i++) {
            const struct batch *batch = sim->batches->pdata[i];

            CU_ASSERT_EQUAL(batch->idle + batch->running, 0);
        }
        CU_ASSERT_EQUAL(negotiator_accounts(sim->negotiator)->groups->root->held, 0);
        simulation_free(sim);
    }
}

UNIT_SUITE(sets)
{
    CU_ADD_TEST(suite, test_each_slot_is_charged_and_the_job_counted_once_also_after_a_restart);
    CU_ADD_TEST(suite, test_a_quota_admits_whole_sets_only);
    CU_ADD_TEST(suite, test_sets_and_narrow_jobs_get_half_each);
    CU_ADD_TEST(suite, test_a_set_is_not_starved_by_narrow_jobs);
    CU_ADD_TEST(suite, test_only_what_the_set_needs_is_kept_and_only_while_it_waits);
    CU_ADD_TEST(suite, test_a_set_that_could_never_be_formed_reserves_nothing);
    CU_ADD_TEST(suite, test_earlier_and_better_work_goes_first_without_undoing_the_reservation);
    CU_ADD_TEST(suite, test_two_sets_that_each_need_most_of_the_pool_take_turns);
    CU_ADD_TEST(suite, test_the_machines_that_will_be_free_first_are_reserved);
    CU_ADD_TEST(suite, test_jobs_that_will_end_in_time_fill_the_gap_and_delay_nothing);
    CU_ADD_TEST(suite, test_beside_a_job_that_declares_nothing_the_gap_is_the_horizon);
    CU_ADD_TEST(suite, test_a_small_set_fills_the_gap_of_a_large_one);
    CU_ADD_TEST(suite, test_a_set_is_evicted_last_and_only_if_its_owner_can_spare_all_of_it);
    CU_ADD_TEST(suite, test_a_set_evicts_all_that_it_needs_or_nothing);
    CU_ADD_TEST(suite, test_the_machines_own_rank_evicts_a_set);
    CU_ADD_TEST(suite, test_every_job_of_a_random_mix_runs_despite_refusals_and_restarts);
}
