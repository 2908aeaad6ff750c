#include "match/explain.h"
#include "match/explain_names.h"
#include "match/explain_set.h"
#include "unit/ads.h"
#include "unit/unit.h"

enum { NOW = 1700000000 };

#define SMALL "Machine = \"small\"; Room = \"attic\""
#define LARGE                                                                                      \
    "Machine = \"large\"; Memory = 24000; TotalSlotMemory = 24000; Cpus = 2; TotalSlotCpus = 2"

/* `changes` differ from a machine of 4 CPUs and 2 GB that takes any job; a bar starts the next. */
static struct explain_pool *pool_of(const char *changes)
{
    g_autoptr(GPtrArray) slots = g_ptr_array_new();
    g_auto(GStrv) each = g_strsplit(changes, "|", -1);

    for (char **machine = each; *machine; machine++) {
        g_autofree char *text = g_strconcat(
            "[ Cpus = 4; TotalSlotCpus = 4; Memory = 2048; TotalSlotMemory = 2048; Disk = 1000; "
            "OpSys = \"LINUX\"; KeyboardIdle = 5; Start = true; Requirements = Start; ",
            *machine, " ]", NULL);

        g_ptr_array_add(slots, unit_ad(text));
    }
    return explain_pool_new(slots, NULL);
}

static struct classad *job_with(const char *changes)
{
    g_autofree char *text =
        g_strconcat("[ Owner = \"bob\"; JobStatus = 1; RequestCpus = 1; RequestMemory = 128; "
                    "Requirements = true; ",
                    changes, " ]", NULL);

    return unit_ad(text);
}

static struct explanation *explained(const char *machines, const char *job)
{
    struct explain_pool *pool = pool_of(machines);
    struct explanation *explanation = explain_job(pool, job_with(job), NOW);

    explain_pool_free(pool);
    return explanation;
}

static void assert_sentences(GPtrArray *sentences, const char *expected)
{
    g_autoptr(GString) all = g_string_new(NULL);

    for (guint i = 0; i < sentences->len; i++)
        g_string_append_printf(all, "%s%s", i > 0 ? "\n" : "", (char *)sentences->pdata[i]);
    UNIT_ASSERT_TEXT(all->str, expected);
}

static void assert_answer(const char *machines, const char *job, enum explain_verdict verdict,
                          const char *causes)
{
    struct explanation *explanation = explained(machines, job);

    CU_ASSERT_EQUAL(explanation->verdict, verdict);
    assert_sentences(explanation->causes, causes);
    explanation_free(explanation);
}

static void assert_brief(const char *machines, const char *job, const char *expected)
{
    struct explanation *explanation = explained(machines, job);

    UNIT_ASSERT_CONTAINS(explanation->brief, expected);
    explanation_free(explanation);
}

static void assert_hints(const char *machines, const char *job, const char *expected)
{
    struct explain_pool *pool = pool_of(machines);
    g_autoptr(GPtrArray) hints = g_ptr_array_new_with_free_func(g_free);

    explain_names_of_job(pool, job_with(job), NULL, hints);
    assert_sentences(hints, expected);
    explain_pool_free(pool);
}

static void test_a_machine_in_use_is_judged_by_its_totals(void)
{
    assert_answer(SMALL, "", EXPLAIN_STARTING, "");
    assert_answer(SMALL "; Cpus = 0", "", EXPLAIN_BUSY, "");
    assert_answer(SMALL "; Memory = 10", "Requirements = Memory > 2000", EXPLAIN_BUSY, "");
    assert_answer(SMALL "; Cpus = 0; TotalSlotCpus = 0", "", EXPLAIN_NO_MACHINES, "");
}

static void test_a_request_is_set_against_the_largest_machine(void)
{
    assert_answer(SMALL "|" LARGE, "RequestMemory = 65536", EXPLAIN_NEVER,
                  "request_memory is 64 GB; the largest machine has 23 GB");
    assert_answer(SMALL, "RequestMemory = 2049", EXPLAIN_NEVER,
                  "request_memory is 2.1 GB; the largest machine has 2 GB");
    assert_answer(SMALL, "RequestGPUs = 1; Requirements = TARGET.GPUs >= RequestGPUs",
                  EXPLAIN_NEVER, "request_gpus is 1; the pool has none");
    assert_brief(SMALL, "RequestCpus = 8", "no machine has 8 cpus");
}

static void test_the_smallest_edit_is_chosen_when_needs_conflict(void)
{
    assert_answer(SMALL "|" LARGE, "RequestMemory = 20000; RequestCpus = 3", EXPLAIN_NEVER,
                  "request_cpus is 3; large, which comes closest, has 2");
    assert_answer(SMALL "|" LARGE, "RequestMemory = 2100; RequestCpus = 4", EXPLAIN_NEVER,
                  "request_memory is 2.1 GB; small, which comes closest, has 2 GB");
    assert_answer(SMALL "|" LARGE "; Start = false", "RequestMemory = 20000", EXPLAIN_NEVER,
                  "request_memory is 20 GB; small, which comes closest, has 2 GB");
}

static void test_other_clauses_are_shown_with_the_values_that_fail_them(void)
{
    assert_answer(SMALL, "Requirements = OpSys == \"WINDOWS\" && (Disk > 5 && Cpus > MY.N); N = 9",
                  EXPLAIN_NEVER,
                  "the job requires OpSys == \"WINDOWS\"; small has OpSys = \"LINUX\"\n"
                  "the job requires Cpus > MY.N; it has N = 9; small has Cpus = 4");
    assert_answer(SMALL, "Requirements = OpSys == linux", EXPLAIN_NEVER,
                  "no ad defines linux; if it is meant as text, quote it: \"linux\"");
    assert_answer(SMALL, "Requirements = frob(1)", EXPLAIN_NEVER, "there is no function frob()");
}

static void test_a_machines_policy_is_quoted(void)
{
    assert_answer(SMALL "; Start = Owner == \"ann\" && KeyboardIdle > 600", "", EXPLAIN_NEVER,
                  "the START of small requires Owner == \"ann\"; the job has Owner = \"bob\"");
    assert_answer(SMALL "; Start = KeyboardIdle > 600", "", EXPLAIN_NOT_NOW,
                  "the START of small requires KeyboardIdle > 600; it has KeyboardIdle = 5");
}

static void test_what_reads_the_clock_is_not_for_ever(void)
{
    assert_answer(SMALL, "Requirements = time() < 0", EXPLAIN_NOT_NOW,
                  "the job requires time() < 0");
    assert_brief(SMALL "; Night = CurrentTime < 0", "Requirements = Night", "not met yet");
    assert_brief(SMALL "; Start = Due", "Due = time() < 0", "for now");
    assert_brief(SMALL, "Requirements = time() < 0 && Cpus > 9", "no machine meets");
}

static void test_each_machine_and_clause_is_counted(void)
{
    struct explanation *explanation =
        explained(SMALL "|Disk = 1|Disk = 1; OpSys = \"X\"|Start = false|Cpus = 0|Cpus = 0",
                  "Requirements = Disk > 1 && OpSys == \"LINUX\"");
    const struct explain_clause *clauses = (void *)explanation->clauses->data;

    CU_ASSERT(explanation->unsuited == 2 && explanation->refusing == 1);
    CU_ASSERT(explanation->busy == 2 && explanation->free == 1);
    UNIT_REQUIRE(explanation->clauses->len == 2);
    UNIT_ASSERT_TEXT(clauses[0].text, "Disk > 1");
    CU_ASSERT(clauses[0].rejected == 2 && clauses[1].rejected == 1);
    explanation_free(explanation);
}

static void test_some_jobs_do_not_wait_for_machines(void)
{
    assert_brief(SMALL, "JobStatus = 5; HoldReason = \"no input\"", "held: no input");
    assert_brief(SMALL, "DeferralTime = 1800000000", "deferred until 2027-01-1");
    assert_brief(SMALL, "DeferralTime = 1800000000; RequestCpus = 8", "no machine has");
    assert_brief(SMALL, "DeferralTime = 5; Requirements = time() < DeferralTime",
                 "missed its start");
}

static void test_a_local_job_is_set_against_the_submit_host(void)
{
    assert_answer(SMALL, "JobUniverse = 12; RequestCpus = 8", EXPLAIN_SUBMIT_HOST,
                  "START_LOCAL_UNIVERSE requires true");
    assert_answer("", "JobUniverse = 7; Requirements = TotalSchedulerJobsRunning < 1",
                  EXPLAIN_SUBMIT_HOST,
                  "the job requires TotalSchedulerJobsRunning < 1\n"
                  "START_SCHEDULER_UNIVERSE requires true");
    assert_answer(SMALL, "JobUniverse = 12; Requirements = Room", EXPLAIN_NEVER,
                  "the submit host does not define Room");
    assert_brief(SMALL, "JobUniverse = 12; Requirements = TotalLocalJobsRunning > 0",
                 "not met yet");
}

static void test_a_policy_can_read_only_what_the_job_will_have(void)
{
    assert_hints("", "PeriodicRemove = JobStatsu == 2",
                 "in PeriodicRemove, the job does not define JobStatsu (did you mean JobStatus?)");
    assert_hints(SMALL, "OnExitRemove = ExitCode == 0 || Tries > 3",
                 "in OnExitRemove, the job does not define Tries");
    assert_hints(SMALL, "PeriodicHold = MemoryUsage > Memory",
                 "in PeriodicHold, the job does not define Memory");
    assert_hints(SMALL, "PeriodicHold = TARGET.Cpus > 1",
                 "in PeriodicHold, TARGET.Cpus is undefined: only the job's own ad is read");
    assert_hints(SMALL, "PeriodicRelease = NumHolds < 3 && ServerTime > QDate && Done =!= true",
                 "");
}

static void test_an_undefined_name_gets_a_hint(void)
{
    assert_hints(SMALL, "Rank = Memroy + other.Memroy",
                 "in Rank, no ad defines Memroy (did you mean Memory?)");
    assert_hints(SMALL, "Requirements = MY.Ownre =?= 1",
                 "in Requirements, no ad defines Ownre (did you mean Owner?)");
    assert_hints(SMALL, "Requirements = Machine != a.example.org",
                 "in Requirements, no ad defines a.example.org; if it is meant as text, quote it: "
                 "\"a.example.org\"");
    assert_hints(SMALL, "Requirements = Rack == 7",
                 "in Requirements, no machine defines Rack; 'xstatus -long' shows what they have");
}

static void test_a_name_that_may_be_undefined_gets_none(void)
{
    assert_hints(SMALL "|" LARGE, "Requirements = Room == \"attic\" && MemoryUsage < Memory", "");
    assert_hints(SMALL, "Requirements = Broken =!= true && (Fast || Cpus > 1)", "");
    assert_hints(SMALL, "Rank = isUndefined(Speed) ? 0 : Speed + (Bonus ?: 0) + [ x = 1; y = x ].y",
                 "");
}

static void test_without_machines_only_likely_slips_get_a_hint(void)
{
    assert_hints("", "Requirements = HasMatlab && Room == attic && KFlops > 1", "");
    assert_hints("", "Rank = KFlop", "in Rank, no ad defines KFlop (did you mean KFlops?)");
    assert_hints(
        "", "Requirements = other.GlueHostOperatingSystemName == linux",
        "in Requirements, no ad defines linux; if it is meant as text, quote it: \"linux\"");
}

static void assert_set(const char *machines, const char *changes, const char *other_job,
                       enum explain_verdict verdict, const char *causes)
{
    struct explain_pool *pool = pool_of(machines);
    struct classad *job = job_with(changes);
    struct explanation *explanation = explain_job(pool, job, NOW);
    struct set set = { 0 };

    set_add_job(&set, job, job);
    if (other_job)
        set_add_job(&set, job_with(other_job), job_with(other_job));
    explain_set(pool, &set, explanation);
    CU_ASSERT_EQUAL(explanation->verdict, verdict);
    assert_sentences(explanation->causes, causes);
    set_clear(&set);
    explanation_free(explanation);
    explain_pool_free(pool);
}

static void test_a_set_is_told_whether_the_pool_its_sites_or_other_jobs_are_in_the_way(void)
{
    const char *pool = "Site = \"north\" | Site = \"north\"; Cpus = 1 | Site = \"south\"";

    assert_set(pool, "MinHosts = 5", NULL, EXPLAIN_STARTING, "");
    assert_set(pool, "MinHosts = 6", NULL, EXPLAIN_BUSY,
               "the pool has the 6 slots that it needs, but 5 are free in any one site");
    assert_set(pool, "MinHosts = 10; MpiSites = \"many\"", NULL, EXPLAIN_BUSY,
               "the pool has the 10 slots that it needs, but 9 are free");
    assert_set(pool, "MinHosts = 9", NULL, EXPLAIN_NEVER,
               "it needs 9 slots in one site, and the largest, north, has 8 of the pool's 12; "
               "'mpi_sites = many' lets it span sites");
    assert_set(pool, "MinHosts = 4; RequestCpus = 3", NULL, EXPLAIN_NEVER,
               "it needs 4 slots at once, and the machines that suit it have room for 3");
    assert_set(pool, "MinHosts = 1", "MinHosts = 4; RequestCpus = 3", EXPLAIN_NEVER,
               "it needs 5 slots at once, and the machines have room for 3 of the 4 of one kind");
    assert_set(pool, "MinHosts = 4", "MinHosts = 3; RequestCpus = 3", EXPLAIN_NEVER,
               "it needs 7 slots at once, and its jobs do not fit beside each other");
    assert_set(" | Start = KeyboardIdle > 900", "MinHosts = 5", NULL, EXPLAIN_NOT_NOW,
               "it needs 5 slots at once, and the machines that suit it have room for 4\n"
               "1 more machine may suit it later");
}

UNIT_SUITE(explain)
{
    CU_ADD_TEST(suite, test_a_set_is_told_whether_the_pool_its_sites_or_other_jobs_are_in_the_way);
    CU_ADD_TEST(suite, test_a_machine_in_use_is_judged_by_its_totals);
    CU_ADD_TEST(suite, test_a_request_is_set_against_the_largest_machine);
    CU_ADD_TEST(suite, test_the_smallest_edit_is_chosen_when_needs_conflict);
    CU_ADD_TEST(suite, test_other_clauses_are_shown_with_the_values_that_fail_them);
    CU_ADD_TEST(suite, test_a_machines_policy_is_quoted);
    CU_ADD_TEST(suite, test_what_reads_the_clock_is_not_for_ever);
    CU_ADD_TEST(suite, test_each_machine_and_clause_is_counted);
    CU_ADD_TEST(suite, test_some_jobs_do_not_wait_for_machines);
    CU_ADD_TEST(suite, test_a_local_job_is_set_against_the_submit_host);
    CU_ADD_TEST(suite, test_a_policy_can_read_only_what_the_job_will_have);
    CU_ADD_TEST(suite, test_an_undefined_name_gets_a_hint);
    CU_ADD_TEST(suite, test_a_name_that_may_be_undefined_gets_none);
    CU_ADD_TEST(suite, test_without_machines_only_likely_slips_get_a_hint);
}
