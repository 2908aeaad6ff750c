/* One user's costly expressions delay nobody else. Work is counted, so no test depends on speed. */
#include "classad/meter.h"
#include "matchmaker/standing.h"
#include "simulation.h"
#include "unit/ads.h"
#include "unit/seeds.h"
#include "unit/unit.h"

/* About a tenth of a second; unsliced, one class of these tests would take 4,000 million. */
enum { PROMPT_STEPS = 15000000 };
enum { PAST_THE_LIMIT = 24, COSTLY = 13 };

static struct batch *submit_burning(struct simulation *sim, const char *owner, int64_t count,
                                    int doublings, const char *more)
{
    g_autofree char *attributes = unit_costly_attributes("TARGET.TotalCpus", doublings, more);

    return simulation_submit(sim, owner, count, HOUR, attributes);
}

static int64_t work_of(struct simulation *sim, int64_t duration_ms)
{
    int64_t before = classad_work();

    simulation_run(sim, duration_ms);
    return classad_work() - before;
}

static void assert_others_are_served(struct simulation *sim, int64_t most_steps)
{
    struct batch *plain = simulation_submit(sim, "bob", 3, HOUR, "");

    CU_ASSERT(work_of(sim, 0) < most_steps);
    CU_ASSERT_EQUAL(plain->started, 3);
}

static void test_costly_classes_delay_no_other_user(void)
{
    static const char *const kinds[] = {
        "Requirements = Burn < 0",
        "Requirements = Burn < time()",
        "Requirements = regexp(\"^(a+)+$\", strcat(\"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\", Cpus))",
        "Rank = Burn",
        "RequestMemory = Burn",
        "ConcurrencyLimits = strcat(Burn); MaxJobRetirementTime = Burn",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        struct simulation *sim = simulation_new(1, "");

        simulation_add_machines(sim, 2000, 1, "");
        for (int class = 0; class < 200; class ++)
            submit_burning(sim, "ann", 1, PAST_THE_LIMIT, kinds[i]);
        assert_others_are_served(sim, PROMPT_STEPS);
        CU_ASSERT(work_of(sim, 200) < 200 * CLASSAD_STEPS_PER_MS / 2);
        assert_others_are_served(sim, PROMPT_STEPS);
        simulation_free(sim);
    }
}

/* Their expressions are cheap, but each machine is priced by what they give. */
static void test_long_lists_of_limits_are_matched_in_slices(void)
{
    static const int lengths[] = { 250, 100000 };

    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        struct simulation *sim = simulation_new(1, "CONCURRENCY_LIMIT_DEFAULT = 0");
        g_autoptr(GString) attributes = g_string_new("ConcurrencyLimits = TARGET.Cpus > 0 ? \"");

        for (int name = 0; name < lengths[i]; name++)
            g_string_append_printf(attributes, "%d,", name);
        simulation_add_machines(sim, 1000, 1, "");
        simulation_submit(sim, "ann", 1, HOUR, g_string_append(attributes, "\" : 0")->str);
        assert_others_are_served(sim, PROMPT_STEPS);
        CU_ASSERT_TRUE(negotiator_is_behind(sim->negotiator));
        simulation_free(sim);
    }
}

static void test_a_users_plain_jobs_pass_their_costly_ones(void)
{
    struct simulation *sim = simulation_new(1, "");
    struct batch *plain;

    simulation_add_machines(sim, 500, 1, "");
    submit_burning(sim, "ann", 1, PAST_THE_LIMIT, "Requirements = Burn < 0");
    plain = simulation_submit(sim, "ann", 3, HOUR, "");
    simulation_run(sim, 300);
    CU_ASSERT_EQUAL(plain->started, 3);
    simulation_free(sim);
}

static void test_many_cheap_classes_are_matched_in_slices_and_in_full(void)
{
    struct simulation *sim = simulation_new(1, "");
    struct batch *last;

    simulation_add_machines(sim, 2000, 1, "");
    for (int class = 0; class < 3000; class ++)
        simulation_submit(sim, "ann", 1, HOUR, "Requirements = TARGET.Cpus > 7 || TARGET.Disk > 7");
    last = simulation_submit(sim, "ann", 1, HOUR, "");
    assert_others_are_served(sim, PROMPT_STEPS);
    CU_ASSERT_EQUAL(last->started, 0);
    simulation_run(sim, 100);
    CU_ASSERT_EQUAL(last->started, 1);
    CU_ASSERT_FALSE(negotiator_is_behind(sim->negotiator));
    CU_ASSERT(work_of(sim, 0) < 1000);
    simulation_free(sim);
}

/* Each takes a machine that a plain job then finds in use. */
static void test_a_costly_job_gets_the_machines_that_it_ranks_best(void)
{
    struct simulation *sim = simulation_new(1, "");
    struct batch *costly;
    struct batch *rival;

    simulation_add_machines(sim, 150, 1, "Speed = 1");
    simulation_add_machines(sim, 2, 2, "Speed = 9");
    simulation_add_machines(sim, 150, 1, "Speed = 1");
    costly = submit_burning(sim, "ann", 4, COSTLY, "Rank = Speed + Burn * 0");
    simulation_run(sim, 0);
    CU_ASSERT_EQUAL(costly->started, 0);
    simulation_run(sim, 2 * (int64_t)SECOND);
    CU_ASSERT_EQUAL(costly->started, 4);
    rival = simulation_submit(sim, "bob", 1, HOUR, "Requirements = Speed == 9");
    simulation_run(sim, 0);
    CU_ASSERT_EQUAL(rival->started, 0);
    simulation_free(sim);
}

/* Their changes have the board tidied many times over. */
static void test_a_costly_job_starts_while_others_come_and_go(void)
{
    struct simulation *sim = simulation_new(1, "");
    struct batch *costly;

    simulation_add_machines(sim, 100, 2, "Special = false");
    costly = submit_burning(sim, "ann", 1, COSTLY, "Requirements = Burn > 0 && Special");
    for (int ms = 0; ms < 1500 && costly->started == 0; ms += 10) {
        if (ms == 50)
            simulation_add_machines(sim, 1, 1, "Special = true");
        for (guint host = 0; host < 100; host++)
            simulation_cut_off(sim, host, false);
        simulation_run(sim, 10);
    }
    CU_ASSERT_EQUAL(costly->started, 1);
    simulation_free(sim);
}

static void test_a_costly_job_gets_its_share_of_a_full_pool(void)
{
    struct simulation *sim = simulation_new(1, "");
    struct batch *costly;

    simulation_add_machines(sim, 60, 1, "Special = false");
    simulation_add_machines(sim, 1, 1, "Special = true");
    simulation_submit(sim, "bob", ENDLESS, (int64_t)5 * SECOND, "");
    simulation_run(sim, SECOND);
    costly = submit_burning(sim, "ann", 1, COSTLY, "Requirements = Burn > 0 && Special");
    simulation_run(sim, (int64_t)20 * SECOND);
    CU_ASSERT_EQUAL(costly->started, 1);
    simulation_free(sim);
}

static void test_costly_classes_delay_no_other_users_recalls(void)
{
    struct simulation *sim = simulation_new(1, "");
    struct batch *plain;

    simulation_add_machines(sim, 200, 1, "");
    simulation_submit(sim, "cat", ENDLESS, SECOND, "");
    simulation_run(sim, 0);
    for (int class = 0; class < 20; class ++)
        submit_burning(sim, "ann", 1, PAST_THE_LIMIT, "Requirements = Burn < 0");
    CU_ASSERT(work_of(sim, 0) < PROMPT_STEPS);
    plain = simulation_submit(sim, "bob", 3, HOUR, "");
    CU_ASSERT(work_of(sim, SECOND) < (int64_t)SECOND * CLASSAD_STEPS_PER_MS / 2);
    CU_ASSERT_EQUAL(plain->started, 3);
    simulation_free(sim);
}

static char *brief_for(const struct simulation *sim, const char *more, GPtrArray *causes)
{
    g_autofree char *attributes = unit_costly_attributes("TARGET.TotalCpus", PAST_THE_LIMIT, more);
    g_autofree char *text =
        g_strconcat("[Owner = \"ann\"; User = \"ann@lab\";", attributes, "]", NULL);
    struct classad *job = unit_ad(text);

    return standing_of_job(sim->negotiator, "head", job, causes);
}

static void test_the_user_is_told(void)
{
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func(g_free);
    struct simulation *sim = simulation_new(1, "");
    g_autofree char *brief = NULL;

    simulation_add_machines(sim, 100, 1, "");
    submit_burning(sim, "ann", 1, PAST_THE_LIMIT, "Requirements = Burn < 0");
    simulation_run(sim, 0);
    brief = brief_for(sim, "Requirements = Burn < 0", causes);
    UNIT_ASSERT_TEXT(brief, "costly to match");
    UNIT_REQUIRE(causes->len == 1);
    UNIT_ASSERT_CONTAINS(causes->pdata[0], "after other users' jobs");
    simulation_free(sim);
}

static void test_a_costly_set_is_given_up_at_its_limit(void)
{
    struct simulation *sim = simulation_new(1, "");

    simulation_add_machines(sim, 2000, 1, "");
    for (int class = 0; class < 20; class ++)
        submit_burning(sim, "ann", 1, PAST_THE_LIMIT, "MinHosts = 2; Requirements = Burn < 0");
    assert_others_are_served(sim, (int64_t)6 * PROMPT_STEPS);
    assert_others_are_served(sim, PROMPT_STEPS);
    simulation_free(sim);
}

static void submit_at_random(struct simulation *sim)
{
    static const char *const owners[] = { "ann", "bob", "cat" };
    static const char *const kinds[] = {
        "",
        "Requirements = Burn > 0 && Special",
        "Requirements = Burn + time() > 0 && Special",
        "Rank = Burn",
        "Rank = Burn; RequestCpus = 2",
        "Rank = Burn; ConcurrencyLimits = \"solver\"",
        "Requirements = Burn > 0 && Special; MinHosts = 2",
    };
    GRand *random = sim->random;
    g_autofree char *attributes =
        unit_costly_attributes("TARGET.TotalCpus", COSTLY - 1, UNIT_ANY_OF(random, kinds));

    simulation_submit(sim, UNIT_ANY_OF(random, owners), g_rand_int_range(random, 1, 4),
                      g_rand_int_range(random, 10, 300), attributes);
}

static bool all_jobs_end(GRand *random)
{
    struct simulation *sim = simulation_new(g_rand_int(random), "SOLVER_LIMIT = 1");
    bool have_ended = true;

    simulation_add_machines(sim, 60, 2, "Special = false");
    simulation_add_machines(sim, 1, 2, "Special = true");
    sim->refusals = 10;
    for (int step = 0; step < 8; step++) {
        submit_at_random(sim);
        if (unit_below(random, 4) == 0)
            simulation_cut_off(sim, unit_below(random, 61), false);
        if (unit_below(random, 8) == 0)
            simulation_reconfigure(sim, sim->settings);
        simulation_run(sim, unit_below(random, 60));
    }
    simulation_run(sim, (int64_t)5 * MINUTE);
    for (guint i = 0; i < sim->batches->len; i++) {
        const struct batch *batch = sim->batches->pdata[i];

        have_ended &= batch->idle == 0 && batch->running == 0;
    }
    have_ended &= !negotiator_is_behind(sim->negotiator);
    simulation_free(sim);
    return have_ended;
}

static void test_no_job_is_stranded_in_a_backlog(void)
{
    unit_try_seeds(3, all_jobs_end);
}

UNIT_SUITE(costly)
{
    CU_ADD_TEST(suite, test_costly_classes_delay_no_other_user);
    CU_ADD_TEST(suite, test_long_lists_of_limits_are_matched_in_slices);
    CU_ADD_TEST(suite, test_a_users_plain_jobs_pass_their_costly_ones);
    CU_ADD_TEST(suite, test_many_cheap_classes_are_matched_in_slices_and_in_full);
    CU_ADD_TEST(suite, test_a_costly_job_gets_the_machines_that_it_ranks_best);
    CU_ADD_TEST(suite, test_a_costly_job_starts_while_others_come_and_go);
    CU_ADD_TEST(suite, test_a_costly_job_gets_its_share_of_a_full_pool);
    CU_ADD_TEST(suite, test_costly_classes_delay_no_other_users_recalls);
    CU_ADD_TEST(suite, test_no_job_is_stranded_in_a_backlog);
    CU_ADD_TEST(suite, test_the_user_is_told);
    CU_ADD_TEST(suite, test_a_costly_set_is_given_up_at_its_limit);
}
