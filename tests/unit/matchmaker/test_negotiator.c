#include <inttypes.h>

#include "match/set.h"
#include "simulation.h"
#include "unit/ads.h"
#include "unit/unit.h"

#define ANY "[ Requirements = true ]"

enum { FIRST_CLAIM = 100 };
enum { MANY = 100 }; /* machines, enough for classes to share their rankings */

struct market {
    struct negotiator *negotiator;
    GString *news;
};

static void note_grant(const char *host, const struct grant *grant, void *context)
{
    g_string_append_printf(context, "%" PRId64 "@%s ", grant->class_id, host);
    if (grant->member)
        g_string_append_printf(context, "(%s) ", grant->member);
}

static void note_reads(void *context)
{
    g_string_append(context, "reads ");
}

static void note_retire(const char *host, int64_t claim, int64_t run_time_s XP_UNUSED,
                        void *context)
{
    g_string_append_printf(context, "retire:%" PRId64 "@%s ", claim, host);
}

static int64_t now_ms;

static int64_t read_clock(void)
{
    return now_ms;
}

static struct market market_open(void)
{
    static const struct negotiator_actions actions = { read_clock, note_grant, note_retire,
                                                       .reads_grew = note_reads };
    GString *news = g_string_new(NULL);
    struct market market = { negotiator_new(&actions, news, FIRST_CLAIM), news };

    now_ms = SECOND;
    negotiator_set_rules(market.negotiator, simulated_rules("", true));
    return market;
}

static void market_close(struct market market)
{
    negotiator_free(market.negotiator);
    g_string_free(market.news, TRUE);
}

/* The machine reports that it has no claims. */
static void offer(struct market market, const char *host, int cpus, int answered, const char *ad)
{
    struct machine_report report = { answered, .total.of = { cpus, 1000, 1000 },
                                     g_array_new(FALSE, FALSE, sizeof(struct claim_report)),
                                     unit_ad(ad) };

    CU_ASSERT_EQUAL(negotiator_set_machine(market.negotiator, host, &report), 0);
    g_array_unref(report.claims);
}

static void offer_many(struct market market, const char *ad)
{
    for (int i = 0; i < MANY; i++) {
        g_autofree char *host = g_strdup_printf("%d", i);

        offer(market, host, 1, 0, ad);
    }
}

static void ask(struct market market, int class, int count, int priority, const char *ad)
{
    struct demand demand = {
        class, count, priority, job_id_make(class, 0), "ann", .ad = unit_ad(ad)
    };

    CU_ASSERT_EQUAL(negotiator_set_demand(market.negotiator, "schedd", "lab", &demand), 0);
}

static void expect(struct market market, const char *news)
{
    negotiator_run(market.negotiator);
    UNIT_ASSERT_TEXT(g_strchomp(market.news->str), news);
    g_string_truncate(market.news, 0);
}

static void test_the_best_ranked_machine_fills_first_and_the_excluded_never(void)
{
    struct market market = market_open();

    offer(market, "slow", 1, 0, "[ Requirements = true; KFlops = 1 ]");
    offer(market, "fast", 2, 0, "[ Requirements = true; KFlops = 5 ]");
    offer(market, "server", 8, 0, "[ Requirements = true; KFlops = 9; Busy = true ]");
    ask(market, 1, 10, 0, "[ Requirements = Busy =!= true; Rank = KFlops ]");
    expect(market, "1@fast 1@fast 1@slow");
    market_close(market);
}

static void test_a_rank_that_reads_what_is_left_spreads_the_jobs(void)
{
    struct market market = market_open();

    offer(market, "a", 4, 0, ANY);
    offer(market, "b", 4, 0, ANY);
    ask(market, 1, 4, 0, "[ Requirements = true; Rank = Cpus ]");
    expect(market, "1@a 1@b 1@a 1@b");
    market_close(market);
}

static void test_classes_are_served_by_priority_and_then_by_age(void)
{
    struct market market = market_open();

    ask(market, 2, 1, 0, ANY);
    ask(market, 1, 1, 0, ANY);
    ask(market, 3, 1, 5, ANY);
    expect(market, "");
    offer(market, "a", 2, 0, ANY);
    expect(market, "3@a 1@a");
    market_close(market);
}

static void test_a_grant_counts_against_the_demand_until_the_schedd_has_seen_it(void)
{
    struct market market = market_open();

    offer(market, "a", 8, 0, ANY);
    ask(market, 1, 1, 0, ANY);
    expect(market, "1@a");
    ask(market, 1, 1, 0, ANY);
    expect(market, "");
    negotiator_claim_offered(market.negotiator, "schedd", FIRST_CLAIM);
    expect(market, "1@a");
    market_close(market);
}

static void test_a_grant_that_is_refused_or_lost_is_made_again(void)
{
    struct market market = market_open();

    offer(market, "a", 1, 0, ANY);
    ask(market, 1, 1, 0, ANY);
    expect(market, "1@a");
    offer(market, "a", 1, 0, ANY); /* sent before the grant arrived */
    expect(market, "");
    offer(market, "a", 1, 1, ANY);
    expect(market, "");
    now_ms = negotiator_run(market.negotiator);
    expect(market, "1@a");
    offer(market, "b", 1, 0, ANY);
    expect(market, "");
    negotiator_drop_machine(market.negotiator, "a");
    expect(market, "1@b");
    market_close(market);
}

static void test_demands_are_dropped_when_a_machine_reads_more_of_them(void)
{
    struct market market = market_open();

    ask(market, 1, 1, 0, ANY);
    offer(market, "a", 1, 0, "[ Requirements = TARGET.Group =!= \"b\" ]");
    expect(market, "reads");
    ask(market, 1, 1, 0, ANY);
    expect(market, "1@a");
    market_close(market);
}

static void test_the_clock_is_watched_only_for_those_who_read_it(void)
{
    struct market market = market_open();

    offer(market, "a", 1, 0, ANY);
    ask(market, 1, 1, 0, "[ Requirements = false ]");
    CU_ASSERT_EQUAL(negotiator_run(market.negotiator), INT64_MAX);
    ask(market, 2, 1, 0, "[ Requirements = time() < 0 ]");
    CU_ASSERT_EQUAL(negotiator_run(market.negotiator), now_ms + 2 * SECOND);
    market_close(market);
}

static void test_the_clock_is_watched_for_a_job_whose_age_a_machine_reads(void)
{
    struct market market = market_open();

    offer(market, "a", 1, 0, "[ Requirements = TARGET.Age < 0 ]");
    ask(market, 1, 1, 0, "[ Requirements = true; Age = 5; Unread = time() ]");
    CU_ASSERT_EQUAL(negotiator_run(market.negotiator), INT64_MAX);
    ask(market, 2, 1, 0, "[ Requirements = true; Age = time() - 5 ]");
    CU_ASSERT_EQUAL(negotiator_run(market.negotiator), now_ms + 2 * SECOND);
    market_close(market);
}

/* Whether all of many machines are granted in the end. */
static bool fills_by_chance(const char *machine, const char *job)
{
    struct market market = market_open();
    int taken = 0;

    g_random_set_seed(1);
    offer_many(market, machine);
    ask(market, 1, MANY, 0, job);
    for (; now_ms < 5 * (int64_t)MINUTE; now_ms += SECOND)
        negotiator_run(market.negotiator);
    for (const struct machine *each = negotiator_machine_after(market.negotiator, ""); each;
         each = negotiator_machine_after(market.negotiator, each->host))
        taken += each->grants_sent > 0;
    market_close(market);
    return taken == MANY;
}

static void test_a_refusal_that_may_change_by_itself_is_not_remembered(void)
{
    CU_ASSERT(fills_by_chance(ANY, "[ Requirements = random(3) == 0 ]"));
    CU_ASSERT(fills_by_chance("[ Requirements = random(3) == 0 ]", ANY));
}

static void test_a_machine_that_was_passed_over_for_a_while_is_found_among_many(void)
{
    struct market market = market_open();

    offer_many(market, ANY);
    offer(market, "a", 1, 0, "[ Requirements = true; Fits = true ]");
    ask(market, 1, 1, 0, "[ Requirements = Fits ]");
    expect(market, "1@a");
    offer(market, "a", 1, 1, "[ Requirements = true; Fits = true ]");
    expect(market, "");
    now_ms += SECOND;
    expect(market, "1@a");
    market_close(market);
}

static void test_a_class_that_has_waited_through_many_reports_finds_its_machine(void)
{
    for (int reports = 1; reports < 20; reports++) {
        struct market market = market_open();

        ask(market, 1, 1, 0, "[ Requirements = Fits ]");
        for (int i = 0; i < reports; i++) {
            offer_many(market, ANY);
            expect(market, "");
        }
        offer_many(market, "[ Requirements = true; Fits = true ]");
        expect(market, "1@0");
        market_close(market);
    }
}

static void test_a_resource_that_a_machine_no_longer_has_is_forgotten(void)
{
    struct market market = market_open();
    const struct machine *machine;

    offer(market, "a", 1, 0, "[ CustomResources = \"Dongles\" ]");
    machine = negotiator_machine_after(market.negotiator, "");
    CU_ASSERT_PTR_NOT_NULL(classad_lookup(machine->whole, "Dongles"));
    offer(market, "a", 1, 0, ANY);
    CU_ASSERT_PTR_NULL(classad_lookup(machine->whole, "Dongles"));
    CU_ASSERT_EQUAL(classad_int_or(machine->whole, "Cpus", 0), 1);
    market_close(market);
}

static void test_a_machine_that_keeps_refusing_is_asked_ever_more_seldom(void)
{
    struct market market = market_open();
    int refusals = 0;

    ask(market, 1, 1, 0, ANY);
    for (offer(market, "a", 1, 0, ANY); now_ms < MINUTE;
         now_ms = negotiator_run(market.negotiator)) {
        expect(market, "1@a");
        offer(market, "a", 1, ++refusals, ANY);
    }
    CU_ASSERT_EQUAL(refusals, 11);
    now_ms--;
    ask(market, 2, 1, 0, ANY);
    expect(market, "2@a");
    market_close(market);
}

static void test_a_grant_that_is_never_answered_goes_elsewhere(void)
{
    struct market market = market_open();

    offer(market, "a", 4, 0, ANY);
    offer(market, "b", 4, 0, ANY);
    ask(market, 1, 1, 0, ANY);
    expect(market, "1@a");
    now_ms += 10 * SECOND;
    ask(market, 2, 1, 0, ANY);
    expect(market, "retire:100@a 1@b 2@b");
    market_close(market);
}

static void test_among_equals_a_machine_that_has_had_the_inputs_is_preferred(void)
{
    struct market market = market_open();
    struct demand demand = { 1, 1, .owner = "ann", .ad = unit_ad(ANY), .inputs = { 1, { 77 } } };

    offer(market, "b", 8, 0, ANY);
    negotiator_set_demand(market.negotiator, "schedd", "lab", &demand);
    expect(market, "1@b");
    offer(market, "a", 2, 0, ANY);
    demand.count = 2;
    negotiator_set_demand(market.negotiator, "schedd", "lab", &demand);
    ask(market, 2, 1, 0, ANY);
    expect(market, "1@b 2@a");
    market_close(market);
}

/* Sets */

static void ask_sets(struct market market, int class, int count, int slots)
{
    struct classad *job = unit_ad(ANY);
    struct set set = { 0 };
    g_autofree char *text = NULL;
    struct classad *ad;

    classad_set_int(job, "MinHosts", slots);
    set_add_job(&set, job, job);
    ad = set_class_ad(&set);
    text = classad_to_text(ad);
    ask(market, class, count, 0, text);
    classad_unref(ad);
    set_clear(&set);
}

static void test_a_set_is_granted_whole_and_counts_until_all_of_it_was_offered(void)
{
    struct market market = market_open();

    ask_sets(market, 1, 1, 6);
    offer(market, "a", 2, 0, ANY);
    expect(market, "");
    offer(market, "b", 3, 0, ANY);
    expect(market, "");
    offer(market, "c", 4, 0, ANY);
    expect(market, "1@c (100 0 2 4) 1@a (100 1 2 2)");
    offer(market, "d", 8, 0, ANY);
    negotiator_claim_offered(market.negotiator, "schedd", FIRST_CLAIM + 1);
    expect(market, "");
    negotiator_claim_offered(market.negotiator, "schedd", FIRST_CLAIM);
    expect(market, "1@d (102 0 1 6)");
    market_close(market);
}

static void test_a_member_that_is_refused_takes_the_others_with_it(void)
{
    struct market market = market_open();

    offer(market, "a", 2, 0, ANY);
    offer(market, "b", 2, 0, ANY);
    offer(market, "c", 2, 0, ANY);
    ask_sets(market, 1, 1, 4);
    expect(market, "1@a (100 0 2 2) 1@b (100 1 2 2)");
    offer(market, "a", 2, 1, ANY);
    expect(market, "retire:101@b");
    offer(market, "b", 2, 1, ANY);
    expect(market, "1@b (102 0 2 2) 1@c (102 1 2 2)");
    negotiator_drop_machine(market.negotiator, "c");
    expect(market, "retire:102@b");
    market_close(market);
}

static void test_a_member_that_is_never_answered_is_replaced(void)
{
    struct market market = market_open();

    offer(market, "a", 2, 0, ANY);
    offer(market, "b", 2, 0, ANY);
    offer(market, "c", 2, 0, ANY);
    ask_sets(market, 1, 1, 4);
    expect(market, "1@a (100 0 2 2) 1@b (100 1 2 2)");
    negotiator_claim_offered(market.negotiator, "schedd", FIRST_CLAIM);
    offer(market, "a", 2, 1, ANY); /* the schedd has given up */
    expect(market, "");
    now_ms += 10 * SECOND;
    expect(market, "retire:101@b 1@a (102 0 2 2) 1@c (102 1 2 2)");
    market_close(market);
}

static void test_a_claim_that_a_machine_has_made_up_is_not_granted_again(void)
{
    struct market market = market_open();
    struct claim_report made_up = { FIRST_CLAIM, 1, "ann@lab", .share.of = { 1 }, .terms = "" };
    struct machine_report report = { .total.of = { 2, 1000, 1000 },
                                     g_array_new(FALSE, FALSE, sizeof made_up),
                                     unit_ad(ANY) };

    g_array_append_val(report.claims, made_up);
    CU_ASSERT_EQUAL(negotiator_set_machine(market.negotiator, "a", &report), 0);
    ask(market, 1, 1, 0, ANY);
    expect(market, "1@a");
    CU_ASSERT_EQUAL(g_hash_table_size(negotiator_machine_after(market.negotiator, "")->holdings),
                    2);
    g_array_unref(report.claims);
    market_close(market);
}

UNIT_SUITE(negotiator)
{
    CU_ADD_TEST(suite, test_a_claim_that_a_machine_has_made_up_is_not_granted_again);
    CU_ADD_TEST(suite, test_the_best_ranked_machine_fills_first_and_the_excluded_never);
    CU_ADD_TEST(suite, test_a_rank_that_reads_what_is_left_spreads_the_jobs);
    CU_ADD_TEST(suite, test_classes_are_served_by_priority_and_then_by_age);
    CU_ADD_TEST(suite, test_a_grant_counts_against_the_demand_until_the_schedd_has_seen_it);
    CU_ADD_TEST(suite, test_a_grant_that_is_refused_or_lost_is_made_again);
    CU_ADD_TEST(suite, test_demands_are_dropped_when_a_machine_reads_more_of_them);
    CU_ADD_TEST(suite, test_the_clock_is_watched_only_for_those_who_read_it);
    CU_ADD_TEST(suite, test_the_clock_is_watched_for_a_job_whose_age_a_machine_reads);
    CU_ADD_TEST(suite, test_a_refusal_that_may_change_by_itself_is_not_remembered);
    CU_ADD_TEST(suite, test_a_machine_that_was_passed_over_for_a_while_is_found_among_many);
    CU_ADD_TEST(suite, test_a_class_that_has_waited_through_many_reports_finds_its_machine);
    CU_ADD_TEST(suite, test_a_resource_that_a_machine_no_longer_has_is_forgotten);
    CU_ADD_TEST(suite, test_a_machine_that_keeps_refusing_is_asked_ever_more_seldom);
    CU_ADD_TEST(suite, test_a_grant_that_is_never_answered_goes_elsewhere);
    CU_ADD_TEST(suite, test_among_equals_a_machine_that_has_had_the_inputs_is_preferred);
    CU_ADD_TEST(suite, test_a_set_is_granted_whole_and_counts_until_all_of_it_was_offered);
    CU_ADD_TEST(suite, test_a_member_that_is_refused_takes_the_others_with_it);
    CU_ADD_TEST(suite, test_a_member_that_is_never_answered_is_replaced);
}
