#include "simulation.h"
#include "unit/unit.h"

#define MANAGED "JobUniverse = 11; MpiMode = \"managed\"; MpiRanks = 5000; MpiSites = \"many\"; "
#define GREEDY MANAGED "MaxHosts = 5000; "

static struct simulation *pool_of(int machines, int cpus, const char *settings)
{
    struct simulation *sim = simulation_new(1, settings);

    simulation_add_machines(sim, machines, cpus, "");
    return sim;
}

static struct batch *run_managed(struct simulation *sim, const char *owner, const char *attributes)
{
    struct batch *batch = simulation_submit(sim, owner, 1, 0, attributes);

    simulation_run(sim, 10 * SECOND);
    return batch;
}

/* Growing */

static void test_an_idle_pool_goes_to_it_at_once_with_a_claim_on_each_machine(void)
{
    struct simulation *sim = pool_of(3, 500, "");
    struct batch *ann = simulation_submit(sim, "ann", 1, 0, GREEDY);

    simulation_run(sim, 0);
    CU_ASSERT(ann->running == 1500 && sim->grants == 3);
    simulation_add_machines(sim, 1, 8, "");
    simulation_run(sim, 0);
    CU_ASSERT(ann->running == 1508 && sim->grants == 4);
    simulation_free(sim);
}

static void test_each_job_takes_its_most_slots_on_few_machines(void)
{
    struct simulation *sim = pool_of(4, 2, "");
    struct batch *ann = simulation_submit(sim, "ann", 2, 0, MANAGED "MaxHosts = 6");

    simulation_add_machines(sim, 2, 7, "");
    simulation_run(sim, 0);
    CU_ASSERT(ann->started == 2 && ann->running == 12 && sim->grants == 2);
    simulation_free(sim);
}

static void test_a_job_of_one_site_takes_the_roomiest(void)
{
    struct simulation *sim = pool_of(1, 4, "");
    struct batch *ann =
        simulation_submit(sim, "ann", 1, 0, MANAGED "MpiSites = \"one\"; MaxHosts = 8");

    simulation_add_machines(sim, 3, 2, "Site = \"south\"");
    simulation_run(sim, 0);
    CU_ASSERT(ann->running == 6 && sim->grants == 3);
    simulation_free(sim);
}

static void test_jobs_that_come_together_divide_what_is_free(void)
{
    struct simulation *sim = pool_of(1, 12, "");
    struct batch *ann = simulation_submit(sim, "ann", 1, 0, GREEDY);
    struct batch *bob = simulation_submit(sim, "bob", 1, 0, GREEDY);
    struct batch *cat = simulation_submit(sim, "cat", 2, HOUR, "");

    simulation_run(sim, 0);
    CU_ASSERT(ann->running == 5 && bob->running == 5 && cat->running == 2 && sim->grants == 4);
    simulation_free(sim);
}

static void test_refusals_cost_it_no_slot(void)
{
    struct simulation *sim = pool_of(8, 2, "");
    struct batch *ann;

    sim->refusals = 40;
    ann = run_managed(sim, "ann", GREEDY);
    CU_ASSERT(ann->started == 1 && ann->running == 16 && ann->evicted == 0);
    simulation_free(sim);
}

static void test_it_grows_to_its_share_as_others_jobs_end(void)
{
    struct simulation *sim = pool_of(2, 4, "");
    struct batch *bob = simulation_submit(sim, "bob", ENDLESS, MINUTE, "");
    struct batch *ann;

    simulation_run(sim, SECOND);
    ann = run_managed(sim, "ann", GREEDY);
    simulation_run(sim, 3 * MINUTE);
    CU_ASSERT(ann->running == 4 && bob->running == 4 && ann->evicted + bob->evicted == 0);
    simulation_free(sim);
}

/* Caps */

static void test_each_slot_counts_in_a_limit_which_is_shared_too(void)
{
    struct simulation *sim = pool_of(2, 8, "SOLVER_LIMIT = 6");
    struct batch *ann = run_managed(sim, "ann", GREEDY "ConcurrencyLimits = \"solver\"");
    struct batch *bob;

    CU_ASSERT_EQUAL(ann->running, 6);
    bob = simulation_submit(sim, "bob", 9, 10 * HOUR, "ConcurrencyLimits = \"solver\"");
    simulation_run(sim, HOUR);
    CU_ASSERT(ann->running == 3 && bob->running == 3 && ann->evicted == 1);
    simulation_free(sim);
}

static void test_it_counts_as_one_running_job_whichever_members_it_has(void)
{
    struct simulation *sim = pool_of(1, 2, "MAX_RUNNING_JOBS_PER_OWNER = 1");
    struct batch *ann = run_managed(sim, "ann", MANAGED "MaxHosts = 4");
    struct batch *later = simulation_submit(sim, "ann", 1, HOUR, "");

    simulation_add_machines(sim, 1, 8, "Large = true");
    simulation_run(sim, SECOND);
    CU_ASSERT_EQUAL(ann->running, 4);
    simulation_submit(sim, "bob", 1, HOUR, "Requirements = TARGET.Large is undefined");
    simulation_run(sim, MINUTE);
    CU_ASSERT(ann->evicted == 1 && ann->running == 4 && later->started == 0);
    simulation_restart(sim);
    simulation_cut_off(sim, 1, false);
    simulation_run(sim, MINUTE);
    CU_ASSERT_EQUAL(later->started, 0);
    simulation_free(sim);
}

/* Giving back */

static void test_one_job_of_another_user_costs_it_only_its_latest_member(void)
{
    struct simulation *sim = pool_of(1, 4, "");
    struct batch *ann = run_managed(sim, "ann", GREEDY);
    struct batch *bob;

    simulation_add_machines(sim, 1, 1, "");
    simulation_run(sim, SECOND);
    bob = simulation_submit(sim, "bob", 1, MINUTE, "");
    simulation_run(sim, SECOND + LEAVING_MS);
    CU_ASSERT(bob->running == 1 && ann->evicted == 1 && sim->grants == 3);
    simulation_run(sim, 2 * MINUTE);
    CU_ASSERT(ann->running == 5 && ann->evicted == 1);
    simulation_free(sim);
}

static void test_a_single_wide_member_shrinks_to_its_share_and_stays(void)
{
    static const char *const rivals[] = { "", GREEDY };

    for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++) {
        struct simulation *sim = pool_of(1, 8, "");
        struct batch *ann = run_managed(sim, "ann", GREEDY);
        struct batch *bob = simulation_submit(sim, "bob", i ? 1 : ENDLESS, MINUTE, rivals[i]);

        simulation_run(sim, 10 * SECOND);
        CU_ASSERT(ann->running == 4 && bob->running == 4);
        simulation_run(sim, HOUR);
        CU_ASSERT(ann->running == 4 && ann->evicted == 1 && bob->evicted == 0);
        simulation_free(sim);
    }
}

static void test_an_odd_slot_seldom_changes_hands(void)
{
    for (int cpus = 1; cpus <= 5; cpus += 2) {
        struct simulation *sim = pool_of(1, cpus, "");
        struct batch *ann = run_managed(sim, "ann", GREEDY);
        struct batch *bob = run_managed(sim, "bob", GREEDY);

        simulation_run(sim, 3 * HOUR);
        CU_ASSERT(bob->started == 1 && ann->evicted + bob->evicted <= 3);
        simulation_free(sim);
    }
}

static void test_it_makes_way_for_a_wide_job_and_for_a_set(void)
{
    static const char *const needs[] = { "RequestCpus = 4", "MinHosts = 5", "MinHosts = 8" };

    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
        struct simulation *sim = pool_of(2, 4, "");
        struct batch *ann = run_managed(sim, "ann", GREEDY);
        struct batch *bob = simulation_submit(sim, "bob", 1, MINUTE, needs[i]);

        simulation_run(sim, 15 * SECOND);
        CU_ASSERT_EQUAL(bob->running, 1);
        simulation_run(sim, 2 * MINUTE);
        CU_ASSERT(bob->evicted == 0 && ann->running == 8 && ann->evicted == (i ? 2 : 1));
        simulation_free(sim);
    }
}

static void test_nothing_goes_back_for_a_set_that_is_not_owed_all_it_needs(void)
{
    struct simulation *sim = pool_of(1, 8, "");
    struct batch *ann;
    struct batch *bob;

    account_set_factor(accounts_get(negotiator_accounts(sim->negotiator), "bob@lab"), 4000);
    ann = run_managed(sim, "ann", GREEDY);
    bob = simulation_submit(sim, "bob", 1, MINUTE, "MinHosts = 8");
    simulation_run(sim, 5 * MINUTE);
    CU_ASSERT(bob->started == 0 && ann->evicted == 0);
    simulation_free(sim);
}

static void test_its_owners_other_jobs_need_a_higher_priority(void)
{
    struct simulation *sim = pool_of(1, 4, "");
    struct batch *ann = run_managed(sim, "ann", GREEDY);
    struct batch *later = simulation_submit(sim, "ann", 1, HOUR, "MinHosts = 2");
    struct batch *urgent;

    simulation_run(sim, MINUTE);
    CU_ASSERT(later->started == 0 && ann->evicted == 0);
    urgent = simulation_submit(sim, "ann", 1, HOUR, "JobPrio = 1");
    simulation_run(sim, MINUTE);
    CU_ASSERT(urgent->running == 1 && ann->running == 3 && ann->evicted == 1);
    simulation_free(sim);
}

static void test_a_member_that_stays_is_evicted_only_where_any_job_would_be(void)
{
    static const struct {
        const char *settings;
        const char *machine;
        int started;
    } cases[] = {
        { "", "", 0 },
        { "PREEMPTION_REQUIREMENTS = true", "", 1 },
        { "", "Rank = TARGET.Owner == \"bob\"", 1 },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct simulation *sim = simulation_new(1, cases[i].settings);
        struct batch *ann;
        struct batch *bob;

        sim->keeps_members = true;
        simulation_add_machines(sim, 1, 4, cases[i].machine);
        ann = run_managed(sim, "ann", GREEDY);
        bob = simulation_submit(sim, "bob", 1, HOUR, "");
        simulation_run(sim, MINUTE);
        CU_ASSERT_EQUAL(bob->started, 0);
        simulation_run(sim, 5 * MINUTE);
        CU_ASSERT(bob->started == cases[i].started && ann->evicted == cases[i].started);
        simulation_free(sim);
    }
}

static void test_a_restarted_matchmaker_still_knows_it_for_elastic(void)
{
    struct simulation *sim = pool_of(1, 6, "");
    struct batch *ann = run_managed(sim, "ann", GREEDY);
    struct batch *bob;

    simulation_restart(sim);
    simulation_cut_off(sim, 0, false);
    bob = simulation_submit(sim, "bob", 2, HOUR, "");
    simulation_run(sim, 10 * SECOND);
    CU_ASSERT(ann->running == 4 && bob->running == 2 && ann->evicted == 1);
    simulation_free(sim);
}

UNIT_SUITE(elastic)
{
    CU_ADD_TEST(suite, test_an_idle_pool_goes_to_it_at_once_with_a_claim_on_each_machine);
    CU_ADD_TEST(suite, test_each_job_takes_its_most_slots_on_few_machines);
    CU_ADD_TEST(suite, test_a_job_of_one_site_takes_the_roomiest);
    CU_ADD_TEST(suite, test_jobs_that_come_together_divide_what_is_free);
    CU_ADD_TEST(suite, test_refusals_cost_it_no_slot);
    CU_ADD_TEST(suite, test_it_grows_to_its_share_as_others_jobs_end);
    CU_ADD_TEST(suite, test_each_slot_counts_in_a_limit_which_is_shared_too);
    CU_ADD_TEST(suite, test_it_counts_as_one_running_job_whichever_members_it_has);
    CU_ADD_TEST(suite, test_one_job_of_another_user_costs_it_only_its_latest_member);
    CU_ADD_TEST(suite, test_a_single_wide_member_shrinks_to_its_share_and_stays);
    CU_ADD_TEST(suite, test_an_odd_slot_seldom_changes_hands);
    CU_ADD_TEST(suite, test_it_makes_way_for_a_wide_job_and_for_a_set);
    CU_ADD_TEST(suite, test_nothing_goes_back_for_a_set_that_is_not_owed_all_it_needs);
    CU_ADD_TEST(suite, test_its_owners_other_jobs_need_a_higher_priority);
    CU_ADD_TEST(suite, test_a_member_that_stays_is_evicted_only_where_any_job_would_be);
    CU_ADD_TEST(suite, test_a_restarted_matchmaker_still_knows_it_for_elastic);
}
