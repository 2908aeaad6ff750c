#include "simulation.h"
#include "unit/unit.h"

enum { SEEDS = 5 };

#define SHORT_MEMORY "PRIORITY_HALFLIFE = 300\n"
#define WIDE "RequestCpus = 8"

static struct simulation *pool_of(guint32 seed, int machines, int cpus, const char *settings)
{
    struct simulation *sim = simulation_new(seed, settings);

    simulation_add_machines(sim, machines, cpus, "");
    return sim;
}

/* The first's part of what both use in that time. */
static double part_in(struct simulation *sim, int64_t duration_ms, struct batch *a, struct batch *b)
{
    a->cpu_ms = b->cpu_ms = 0;
    simulation_run(sim, duration_ms);
    return (double)a->cpu_ms / (double)(a->cpu_ms + b->cpu_ms);
}

static struct account *account_of(struct simulation *sim, const char *name)
{
    return accounts_get(negotiator_accounts(sim->negotiator), name);
}

/* Fair share */

static void test_two_full_queues_get_half_each_however_long_their_jobs(void)
{
    static const char *const memories[] = { "", SHORT_MEMORY };

    for (guint32 seed = 0; seed < 2 * SEEDS; seed++) {
        struct simulation *sim = pool_of(seed, 1 + (int)seed % 3, 5, memories[seed % 2]);
        struct batch *ann = simulation_submit(sim, "ann", ENDLESS, 40 * SECOND, "");
        struct batch *bob;

        simulation_run(sim, MINUTE);
        bob = simulation_submit(sim, "bob", ENDLESS, 3 * SECOND, "");
        CU_ASSERT_DOUBLE_EQUAL(part_in(sim, 30 * MINUTE, ann, bob), 0.5, 0.05);
        CU_ASSERT_EQUAL(ann->cpu_ms + bob->cpu_ms, (1 + seed % 3) * 5 * 30 * MINUTE);
        CU_ASSERT_EQUAL(ann->evicted + bob->evicted, 0);
        simulation_free(sim);
    }
}

static void test_a_newcomer_starts_at_the_next_job_boundary(void)
{
    for (guint32 seed = 0; seed < 4 * SEEDS; seed++) {
        struct simulation *sim = pool_of(seed, 4, 4, "");
        struct batch *newcomer;
        int64_t ends;

        simulation_submit(sim, "ann", ENDLESS, MINUTE, "");
        simulation_submit(sim, "bob", seed % 2 ? ENDLESS : 0, MINUTE, "");
        simulation_run(sim, 3 * MINUTE);
        ends = sim->ends;
        newcomer = simulation_submit(sim, "cy", 1, MINUTE, "");
        simulation_run(sim, 2 * MINUTE);
        CU_ASSERT_EQUAL(newcomer->started, 1);
        CU_ASSERT_EQUAL(newcomer->ends_before_start, ends + 1);
        simulation_free(sim);
    }
}

static void test_no_claim_is_recalled_while_shares_are_even_or_for_a_job_that_cannot_run(void)
{
    struct simulation *sim = pool_of(1, 2, 4, "");

    simulation_submit(sim, "ann", ENDLESS, SECOND, "");
    simulation_submit(sim, "bob", ENDLESS, SECOND, "");
    simulation_submit(sim, "cy", 1, SECOND, "RequestCpus = 5");
    simulation_submit(sim, "di", 1, SECOND, "Requirements = false");
    simulation_run(sim, 10 * MINUTE);
    CU_ASSERT(sim->ends > 4000);
    CU_ASSERT_EQUAL(sim->grants, 8);
    simulation_free(sim);
}

static void test_past_usage_lowers_a_share_until_it_has_decayed(void)
{
    struct simulation *sim = pool_of(1, 4, 4, SHORT_MEMORY);
    struct batch *ann = simulation_submit(sim, "ann", ENDLESS, 5 * SECOND, "");
    struct batch *bob;

    simulation_run(sim, 5 * MINUTE);
    CU_ASSERT_DOUBLE_EQUAL(
        account_usage(negotiator_accounts(sim->negotiator), account_of(sim, "ann@lab")), 8, 0.01);
    bob = simulation_submit(sim, "bob", ENDLESS, 5 * SECOND, "");
    CU_ASSERT(part_in(sim, MINUTE, ann, bob) < 0.3);
    simulation_run(sim, 20 * MINUTE);
    CU_ASSERT_DOUBLE_EQUAL(part_in(sim, 5 * MINUTE, ann, bob), 0.5, 0.02);
    simulation_free(sim);
}

static void test_three_times_the_factor_gets_a_third_of_the_share_at_once_and_for_good(void)
{
    struct simulation *sim = pool_of(1, 4, 8, SHORT_MEMORY);
    struct batch *ann = simulation_submit(sim, "ann", ENDLESS, 20 * SECOND, "");
    struct batch *bob = simulation_submit(sim, "bob", ENDLESS, 20 * SECOND, "");

    account_set_factor(account_of(sim, "ann@lab"), 3000);
    CU_ASSERT_DOUBLE_EQUAL(part_in(sim, MINUTE, ann, bob), 0.25, 0.03);
    CU_ASSERT_DOUBLE_EQUAL(part_in(sim, 40 * MINUTE, ann, bob), 0.25, 0.02);
    simulation_free(sim);
}

static void test_usage_and_factors_outlive_the_matchmaker(void)
{
    struct simulation *sim = pool_of(1, 1, 4, SHORT_MEMORY);
    struct batch *ann = simulation_submit(sim, "ann", 4, HOUR, "");
    struct accounts *accounts;

    account_set_factor(account_of(sim, "bob@lab"), 12.5);
    simulation_run(sim, 5 * MINUTE);
    simulation_restart(sim);
    accounts = negotiator_accounts(sim->negotiator);
    CU_ASSERT_DOUBLE_EQUAL(account_usage(accounts, account_of(sim, "ann@lab")), 2, 0.001);
    CU_ASSERT_DOUBLE_EQUAL(account_factor(accounts, account_of(sim, "bob@lab")), 12.5, 0);
    CU_ASSERT_DOUBLE_EQUAL(ledger_total(sim->db, "ann@lab"), (double)ann->cpu_ms / SECOND, 0.01);
    simulation_cut_off(sim, 0, false);
    simulation_run(sim, 0);
    CU_ASSERT_EQUAL(account_of(sim, "ann@lab")->held, 4 * UNIT);
    simulation_free(sim);
}

static void test_the_slot_weight_says_what_is_shared(void)
{
    struct simulation *sim = pool_of(1, 1, 12, "SLOT_WEIGHT = Memory / 100");
    struct batch *ann = simulation_submit(sim, "ann", ENDLESS, HOUR, "RequestMemory = 100");
    struct batch *bob = simulation_submit(sim, "bob", ENDLESS, HOUR, "RequestMemory = 300");

    simulation_run(sim, 0);
    CU_ASSERT_EQUAL(ann->running, 9);
    CU_ASSERT_EQUAL(bob->running, 3);
    simulation_free(sim);
}

static void test_a_nice_user_has_only_what_nobody_else_wants(void)
{
    struct simulation *sim = pool_of(1, 1, 4, "");
    struct batch *nice =
        simulation_submit(sim, "ann", ENDLESS, SECOND, "AccountingGroup = \"nice-user.ann\"");
    struct batch *bob;

    simulation_run(sim, MINUTE);
    CU_ASSERT_EQUAL(nice->running, 4);
    bob = simulation_submit(sim, "bob", ENDLESS, SECOND, "");
    simulation_run(sim, MINUTE);
    CU_ASSERT_EQUAL(bob->running, 4);
    simulation_free(sim);
}

/* Wide jobs */

static void test_a_wide_job_is_not_starved_by_narrow_ones(void)
{
    static const char *const needs[] = { WIDE, "RequestMemory = 7500",
                                         "RequestCpus = TARGET.TotalCpus",
                                         "Requirements = TARGET.Cpus == TARGET.TotalCpus" };

    for (guint32 seed = 0; seed < 2 * G_N_ELEMENTS(needs); seed++) {
        struct simulation *sim = pool_of(seed, 3, 8, "");
        struct batch *narrow = simulation_submit(sim, "ann", 40, MINUTE, "RequestMemory = 900");
        struct batch *wide;

        simulation_run(sim, 45 * SECOND);
        narrow->idle = 0;
        wide = simulation_submit(sim, seed % 2 ? "ann" : "bob", 1, MINUTE, needs[seed / 2]);
        narrow = simulation_submit(sim, "ann", ENDLESS, MINUTE, "RequestMemory = 900");
        simulation_run(sim, 6 * SECOND + 90 * SECOND);
        CU_ASSERT_EQUAL(wide->started, 1);
        CU_ASSERT(narrow->running >= 16);
        simulation_run(sim, 90 * SECOND);
        CU_ASSERT_EQUAL(narrow->running, 24);
        simulation_free(sim);
    }
}

static void test_wide_and_narrow_queues_get_half_each(void)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        struct simulation *sim = pool_of(seed, 1 + (int)seed, 8, SHORT_MEMORY);
        struct batch *ann = simulation_submit(sim, "ann", ENDLESS, 20 * SECOND, "");
        struct batch *bob;

        simulation_run(sim, MINUTE);
        bob = simulation_submit(sim, "bob", ENDLESS, 20 * SECOND, WIDE);
        CU_ASSERT_DOUBLE_EQUAL(part_in(sim, HOUR, ann, bob), 0.5, 0.05);
        CU_ASSERT((double)(ann->cpu_ms + bob->cpu_ms) > 0.8 * 8 * (1 + seed) * HOUR);
        simulation_free(sim);
    }
}

static void test_room_is_given_up_when_the_wide_job_is_removed(void)
{
    struct simulation *sim = pool_of(1, 1, 8, "");
    struct batch *wide;
    struct batch *narrow;

    simulation_submit(sim, "ann", 1, 10 * HOUR, "");
    wide = simulation_submit(sim, "ann", 1, MINUTE, WIDE);
    narrow = simulation_submit(sim, "ann", ENDLESS, SECOND, "");
    simulation_run(sim, 4 * SECOND);
    CU_ASSERT_EQUAL(narrow->running, 7);
    simulation_run(sim, MINUTE);
    CU_ASSERT_EQUAL(narrow->running, 0);
    wide->idle = 0;
    simulation_run(sim, 0);
    CU_ASSERT_EQUAL(narrow->running, 7);
    simulation_free(sim);
}

/* Groups */

#define PHYSICS "AccountingGroup = \"Physics.x\""
#define BIOLOGY "AccountingGroup = \"biology.x\""

static void test_a_group_keeps_to_its_quota_unless_it_takes_surplus(void)
{
    struct simulation *sim = pool_of(1, 2, 8, "GROUP_QUOTA_physics = 5");
    struct batch *ann = simulation_submit(sim, "ann", ENDLESS, SECOND, PHYSICS);

    simulation_run(sim, MINUTE);
    CU_ASSERT_EQUAL(ann->most_running, 5);
    simulation_reconfigure(sim, "GROUP_QUOTA_physics = 5\nGROUP_ACCEPT_SURPLUS = true");
    simulation_run(sim, 0);
    CU_ASSERT_EQUAL(ann->running, 16);
    simulation_reconfigure(sim, "GROUP_QUOTA_DYNAMIC_physics = 0.25");
    simulation_run(sim, MINUTE);
    CU_ASSERT_EQUAL(ann->running, 4);
    simulation_add_machines(sim, 1, 8, "");
    simulation_run(sim, 0);
    CU_ASSERT_EQUAL(ann->running, 6);
    simulation_free(sim);
}

static void test_surplus_goes_back_and_a_quota_is_divided_among_its_users(void)
{
    struct simulation *sim = pool_of(1, 2, 8,
                                     "GROUP_QUOTA_physics = 4\nGROUP_QUOTA_biology = 12\n"
                                     "GROUP_ACCEPT_SURPLUS_physics = true");
    struct batch *ann = simulation_submit(sim, "ann", ENDLESS, SECOND, PHYSICS);
    struct batch *bob;
    struct batch *cy;

    simulation_run(sim, MINUTE);
    CU_ASSERT_EQUAL(ann->running, 16);
    bob = simulation_submit(sim, "bob", ENDLESS, SECOND, BIOLOGY);
    simulation_run(sim, MINUTE);
    CU_ASSERT_EQUAL(bob->running, 12);
    cy = simulation_submit(sim, "cy", ENDLESS, SECOND, BIOLOGY);
    simulation_run(sim, MINUTE);
    CU_ASSERT(ann->running == 4 && bob->running == 6 && cy->running == 6);
    simulation_free(sim);
}

static void test_a_subgroup_takes_surplus_only_within_the_group_above(void)
{
    struct simulation *sim = pool_of(1, 2, 8,
                                     "GROUP_QUOTA_a = 8\nGROUP_QUOTA_DYNAMIC_a.b = 0.25\n"
                                     "GROUP_ACCEPT_SURPLUS_a.b = true");
    struct batch *ann = simulation_submit(sim, "ann", ENDLESS, SECOND, "AcctGroup = \"a.b\"");
    struct batch *bob;

    simulation_run(sim, MINUTE);
    CU_ASSERT_EQUAL(ann->most_running, 8);
    bob = simulation_submit(sim, "bob", ENDLESS, SECOND, "AcctGroup = \"a\"");
    simulation_run(sim, MINUTE);
    CU_ASSERT(ann->running == 2 && bob->running == 6);
    simulation_free(sim);
}

static void test_only_delegates_charge_other_names_and_only_members_a_group(void)
{
    static const char *const cases[][3] = {
        { "ann@lab", "bob", "ann@lab" },
        { "ann@lab", "unknown.ann", "ann@lab" },
        { "ann@lab", "OPEN.bob", "open.ann@lab" },
        { "ann@lab", "closed.part.ann", "closed.part.ann@lab" },
        { "ann@away", "closed.part.ann", "ann@away" },
        { "web@lab", "bob", "bob@lab" },
        { "web@lab", "bob@away", "web@lab" },
        { "web@lab", "a\nb", "web@lab" },
        { "web@away", "bob", "web@away" },
    };
    struct simulation *sim = pool_of(1, 0, 0,
                                     "GROUP_NAMES = open, closed, closed.part\n"
                                     "GROUP_MEMBERS_closed = a*\nACCOUNTING_DELEGATES = web");

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name =
            accounts_name_for(negotiator_accounts(sim->negotiator), cases[i][0], cases[i][1]);

        UNIT_ASSERT_TEXT(name, cases[i][2]);
    }
    simulation_free(sim);
}

/* Caps */

#define LICENSED "ConcurrencyLimits = \"Solver\"; JobLeaseDuration = 600"

static void test_a_limit_holds_and_is_shared_fairly(void)
{
    struct simulation *sim = pool_of(1, 2, 8, "SOLVER_LIMIT = 3");
    struct batch *ann = simulation_submit(sim, "ann", ENDLESS, 5 * SECOND, LICENSED);
    struct batch *bob;

    simulation_run(sim, MINUTE);
    CU_ASSERT_EQUAL(ann->most_running, 3);
    bob = simulation_submit(sim, "bob", ENDLESS, 5 * SECOND, LICENSED);
    CU_ASSERT_DOUBLE_EQUAL(part_in(sim, 20 * MINUTE, ann, bob), 0.5, 0.05);
    CU_ASSERT_EQUAL(ann->cpu_ms + bob->cpu_ms, 3 * 20 * MINUTE);
    simulation_free(sim);
}

static void test_a_job_that_needs_all_of_a_limit_is_not_starved(void)
{
    struct simulation *sim = pool_of(1, 1, 8, "CONCURRENCY_LIMIT_DEFAULT_db = 4");
    struct batch *greedy;

    simulation_submit(sim, "ann", ENDLESS, MINUTE, "ConcurrencyLimits = \"db.main\"");
    simulation_run(sim, MINUTE);
    greedy = simulation_submit(sim, "bob", 1, MINUTE, "ConcurrencyLimits = \"db.main:4\"");
    simulation_run(sim, 96 * SECOND);
    CU_ASSERT_EQUAL(greedy->started, 1);
    simulation_free(sim);
}

static void test_a_limit_may_depend_on_the_machine(void)
{
    struct simulation *sim = simulation_new(1, "EAST_LIMIT = 1\nWEST_LIMIT = 2");
    struct batch *ann = simulation_submit(sim, "ann", 20, HOUR, "ConcurrencyLimits = TARGET.Net");

    simulation_add_machines(sim, 2, 4, "Net = \"east\"");
    simulation_add_machines(sim, 2, 4, "Net = \"west\"");
    simulation_run(sim, MINUTE);
    CU_ASSERT_EQUAL(ann->running, 3);
    simulation_free(sim);
}

static void test_a_limit_holds_while_a_machine_has_not_reported_since_a_restart(void)
{
    struct simulation *sim = pool_of(1, 2, 2, "SOLVER_LIMIT = 2");
    struct batch *licensed = simulation_submit(sim, "ann", ENDLESS, 10 * HOUR, LICENSED);
    struct batch *plain;

    simulation_run(sim, MINUTE);
    simulation_restart(sim);
    simulation_cut_off(sim, 1, false);
    plain = simulation_submit(sim, "bob", 1, HOUR, "");
    simulation_run(sim, 9 * MINUTE);
    CU_ASSERT_EQUAL(plain->running, 1);
    simulation_cut_off(sim, 0, false);
    simulation_run(sim, 20 * MINUTE);
    CU_ASSERT_EQUAL(licensed->most_running, 2);
    simulation_free(sim);
}

static void test_a_lost_machine_holds_a_limit_for_its_jobs_lease_and_no_longer(void)
{
    struct simulation *sim = pool_of(1, 2, 2, "SOLVER_LIMIT = 2");
    struct batch *licensed = simulation_submit(sim, "ann", ENDLESS, 10 * HOUR, LICENSED);

    simulation_run(sim, MINUTE);
    simulation_cut_off(sim, 0, true);
    simulation_run(sim, 599 * SECOND);
    CU_ASSERT_EQUAL(licensed->started, 2);
    simulation_run(sim, SECOND);
    CU_ASSERT_EQUAL(licensed->started, 4);
    simulation_free(sim);
}

static void test_owners_and_clusters_keep_to_their_caps(void)
{
    struct simulation *sim = pool_of(1, 2, 8, "MAX_RUNNING_JOBS_PER_OWNER = 5");
    struct batch *ann = simulation_submit(sim, "ann", 100, SECOND, "");
    struct batch *bob = simulation_submit(sim, "bob", 100, SECOND, "JobMaterializeLimit = 2");

    simulation_run(sim, 2 * MINUTE);
    CU_ASSERT(ann->most_running == 5 && bob->most_running == 2);
    CU_ASSERT_EQUAL(sim->ends, 200);
    CU_ASSERT_EQUAL(sim->wake_ms, INT64_MAX);
    simulation_free(sim);
}

/* Preemption */

static void test_a_machine_evicts_just_enough_for_those_whom_it_prefers(void)
{
    struct simulation *sim = simulation_new(1, "");
    struct batch *guest = simulation_submit(sim, "ann", ENDLESS, 10 * HOUR, "");
    struct batch *owner;

    simulation_add_machines(sim, 1, 4, "");
    simulation_add_machines(sim, 1, 8, "Rank = TARGET.Owner == \"bob\"");
    account_set_factor(account_of(sim, "bob@lab"), 1e6);
    simulation_run(sim, MINUTE);
    owner = simulation_submit(sim, "bob", 3, 10 * HOUR, "RequestCpus = 2");
    simulation_run(sim, 0);
    CU_ASSERT_EQUAL(owner->running, 3);
    simulation_run(sim, 10 * MINUTE);
    CU_ASSERT(guest->evicted == 6 && guest->running == 6 && owner->evicted == 0);
    simulation_free(sim);
}

static void test_a_job_has_its_retirement_time_and_is_spared_if_the_need_passes(void)
{
    struct simulation *sim = simulation_new(1, "MAXJOBRETIREMENTTIME = 600");
    struct batch *guest = simulation_submit(sim, "ann", 2, 10 * HOUR, "");
    struct batch *owner;

    simulation_add_machines(sim, 1, 2, "Rank = TARGET.Owner == \"bob\"");
    simulation_run(sim, MINUTE);
    owner = simulation_submit(sim, "bob", 2, 10 * HOUR, "");
    simulation_run(sim, 8 * MINUTE);
    CU_ASSERT_EQUAL(guest->evicted, 0);
    owner->idle = 1;
    simulation_run(sim, 10 * MINUTE);
    CU_ASSERT_EQUAL(guest->evicted, 1);
    CU_ASSERT_EQUAL(owner->first_start_ms - guest->first_start_ms, 10 * MINUTE);
    simulation_free(sim);
}

static void test_eviction_for_a_share_stops_at_the_share(void)
{
    for (int cpus = 1; cpus <= 9; cpus++) {
        struct simulation *sim = pool_of(1, 1, cpus, "PREEMPTION_REQUIREMENTS = true");
        struct batch *ann = simulation_submit(sim, "ann", ENDLESS, 10 * HOUR, "");
        struct batch *bob;
        struct batch *cy;

        simulation_run(sim, MINUTE);
        bob = simulation_submit(sim, "bob", ENDLESS, 10 * HOUR, "");
        cy = simulation_submit(sim, "cy", ENDLESS, 10 * HOUR, "");
        simulation_run(sim, 10 * MINUTE);
        CU_ASSERT(MIN(bob->running, cy->running) >= cpus / 3);
        CU_ASSERT_EQUAL(ann->running, (cpus + 2) / 3);
        CU_ASSERT_EQUAL(ann->evicted + bob->evicted + cy->evicted, cpus - ann->running);
        simulation_free(sim);
    }
}

static void test_an_eviction_does_not_lead_to_another(void)
{
    struct simulation *sim = pool_of(1, 40, 16, "PREEMPTION_REQUIREMENTS = true");
    struct batch *newcomer;
    int64_t evicted = 0;

    for (int i = 0; i < 8; i++) {
        const char name[] = { (char)('a' + i), '\0' };

        simulation_submit(sim, g_intern_string(name), ENDLESS, 10 * HOUR, i == 3 ? WIDE : "");
        simulation_run(sim, i < 7 ? 0 : MINUTE);
    }
    for (guint i = 0; i < sim->batches->len; i++)
        ((struct batch *)sim->batches->pdata[i])->evicted = 0;
    newcomer = simulation_submit(sim, "new", ENDLESS, 10 * HOUR, "");
    simulation_run(sim, 2 * MINUTE);
    for (guint i = 0; i < sim->batches->len; i++)
        evicted += ((struct batch *)sim->batches->pdata[i])->evicted;
    CU_ASSERT(newcomer->running >= 60);
    CU_ASSERT(evicted <= newcomer->running);
    simulation_free(sim);
}

static void test_the_preemption_requirements_see_both_priorities(void)
{
    struct simulation *sim = pool_of(
        1, 1, 4, SHORT_MEMORY "PREEMPTION_REQUIREMENTS = RemoteUserPrio > SubmitterUserPrio * 5");
    struct batch *bob;

    simulation_submit(sim, "ann", ENDLESS, 10 * HOUR, "");
    simulation_run(sim, SECOND);
    bob = simulation_submit(sim, "bob", 1, 10 * HOUR, "");
    simulation_run(sim, 4 * MINUTE);
    CU_ASSERT_EQUAL(bob->running, 0);
    simulation_run(sim, 2 * MINUTE);
    CU_ASSERT_EQUAL(bob->running, 1);
    simulation_free(sim);
}

/* All together */

static void upset(struct simulation *sim, const char *settings)
{
    guint host = g_rand_int_range(sim->random, 0, (int)sim->hosts->len);
    int kind = g_rand_int_range(sim->random, 0, 10);

    if (kind == 0)
        simulation_restart(sim);
    else if (kind == 1)
        simulation_reconfigure(sim, settings);
    else
        simulation_cut_off(sim, host, kind < 4);
}

static void test_every_job_ends_once_through_restarts_and_partitions(void)
{
    static const char settings[] =
        SHORT_MEMORY "SOLVER_LIMIT = 3\nGROUP_QUOTA_physics = 8\nMAX_RUNNING_JOBS_PER_OWNER = 9\n"
                     "PREEMPTION_REQUIREMENTS = true\nMAXJOBRETIREMENTTIME = 20";
    static const char *const owners[] = { "ann", "bob", "cy", "di" };
    static const char *const kinds[] = { "", WIDE, PHYSICS,
                                         "AcctGroup = \"physics\"; RequestCpus = 8",
                                         "RequestMemory = 5000" };

    for (guint32 seed = 0; seed < 2 * SEEDS; seed++) {
        struct simulation *sim = pool_of(seed, 2, 8, settings);
        struct batch *licensed =
            simulation_submit(sim, "ed", 50, 20 * SECOND, "ConcurrencyLimits = \"solver\"");

        simulation_add_machines(sim, 1, 8, "Rank = TARGET.Owner == \"bob\"");
        for (int i = 0; i < 30; i++) {
            simulation_submit(sim, owners[g_rand_int(sim->random) % G_N_ELEMENTS(owners)], 5,
                              20 * SECOND, kinds[g_rand_int(sim->random) % G_N_ELEMENTS(kinds)]);
            simulation_run(sim, g_rand_int_range(sim->random, 0, 20 * SECOND));
            upset(sim, settings);
        }
        for (guint i = 0; i < sim->hosts->len; i++)
            simulation_cut_off(sim, i, false);
        simulation_run(sim, HOUR);
        CU_ASSERT_EQUAL(sim->ends, 200);
        CU_ASSERT_EQUAL(licensed->most_running, 3);
        CU_ASSERT_EQUAL(negotiator_accounts(sim->negotiator)->groups->root->held, 0);
        CU_ASSERT_EQUAL(db_read_int(sim->db, "SELECT count(*) FROM claims", NULL, -1), 0);
        simulation_free(sim);
    }
}

UNIT_SUITE(sharing)
{
    CU_ADD_TEST(suite, test_two_full_queues_get_half_each_however_long_their_jobs);
    CU_ADD_TEST(suite, test_a_newcomer_starts_at_the_next_job_boundary);
    CU_ADD_TEST(suite,
                test_no_claim_is_recalled_while_shares_are_even_or_for_a_job_that_cannot_run);
    CU_ADD_TEST(suite, test_past_usage_lowers_a_share_until_it_has_decayed);
    CU_ADD_TEST(suite, test_three_times_the_factor_gets_a_third_of_the_share_at_once_and_for_good);
    CU_ADD_TEST(suite, test_usage_and_factors_outlive_the_matchmaker);
    CU_ADD_TEST(suite, test_the_slot_weight_says_what_is_shared);
    CU_ADD_TEST(suite, test_a_nice_user_has_only_what_nobody_else_wants);
    CU_ADD_TEST(suite, test_a_wide_job_is_not_starved_by_narrow_ones);
    CU_ADD_TEST(suite, test_wide_and_narrow_queues_get_half_each);
    CU_ADD_TEST(suite, test_room_is_given_up_when_the_wide_job_is_removed);
    CU_ADD_TEST(suite, test_a_group_keeps_to_its_quota_unless_it_takes_surplus);
    CU_ADD_TEST(suite, test_surplus_goes_back_and_a_quota_is_divided_among_its_users);
    CU_ADD_TEST(suite, test_a_subgroup_takes_surplus_only_within_the_group_above);
    CU_ADD_TEST(suite, test_only_delegates_charge_other_names_and_only_members_a_group);
    CU_ADD_TEST(suite, test_a_limit_holds_and_is_shared_fairly);
    CU_ADD_TEST(suite, test_a_job_that_needs_all_of_a_limit_is_not_starved);
    CU_ADD_TEST(suite, test_a_limit_may_depend_on_the_machine);
    CU_ADD_TEST(suite, test_a_limit_holds_while_a_machine_has_not_reported_since_a_restart);
    CU_ADD_TEST(suite, test_a_lost_machine_holds_a_limit_for_its_jobs_lease_and_no_longer);
    CU_ADD_TEST(suite, test_owners_and_clusters_keep_to_their_caps);
    CU_ADD_TEST(suite, test_a_machine_evicts_just_enough_for_those_whom_it_prefers);
    CU_ADD_TEST(suite, test_a_job_has_its_retirement_time_and_is_spared_if_the_need_passes);
    CU_ADD_TEST(suite, test_eviction_for_a_share_stops_at_the_share);
    CU_ADD_TEST(suite, test_an_eviction_does_not_lead_to_another);
    CU_ADD_TEST(suite, test_the_preemption_requirements_see_both_priorities);
    CU_ADD_TEST(suite, test_every_job_ends_once_through_restarts_and_partitions);
}
