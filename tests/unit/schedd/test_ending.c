#include <signal.h>

#include "job/manager.h"
#include "schedd/ending.h"
#include "unit/unit.h"

enum { VERDICT = -1, CALL_OFF = -2 };

struct news {
    int node; /* or one of the above */
    struct outcome outcome;
};

static const struct outcome exited = { OUTCOME_EXITED, .reason = "" };
static const struct outcome killed = { OUTCOME_SIGNALLED, SIGKILL, .reason = "" };
static const struct outcome interrupted = { OUTCOME_INTERRUPTED, .reason = "" };

/* As a restart would. */
static void store_and_load(struct ending *ending)
{
    struct frame_buffer out = { 0 };
    struct frame in;

    frame_begin(&out, 1);
    ending_put(&out, ending);
    ending_clear(ending);
    in = frame_open(out.data, out.size);
    ending_get(&in, ending);
    CU_ASSERT_FALSE(in.bad);
    frame_buffer_clear(&out);
}

/* The member a has one node, and b has two. */
static void hear(struct ending *ending, const struct news *news, bool has_started)
{
    struct layout *layout = layout_new();

    layout_add_member(layout, "a", "a", "");
    layout_add_member(layout, "b", "b", "");
    for (int node = 0; node < 3; node++)
        layout_add_node(layout, node > 0, 0);
    if (news->node == VERDICT)
        ending_note_verdict(ending, &news->outcome, -1, SEQUEL_BY_POLICY);
    else if (news->node == CALL_OFF)
        ending_note_call_off(ending);
    else
        ending_note_run(ending, layout, news->node, &news->outcome, has_started);
    store_and_load(ending);
    layout_free(layout);
}

static void assert_in_any_order(struct news one, struct news other, enum outcome_kind kind,
                                const char *reason)
{
    for (int order = 0; order < 2; order++) {
        struct ending ending = { 0 };

        hear(&ending, order ? &one : &other, true);
        hear(&ending, order ? &other : &one, true);
        CU_ASSERT_EQUAL(ending.outcome.kind, kind);
        UNIT_ASSERT_TEXT(ending.outcome.reason, reason);
        ending_clear(&ending);
    }
}

static void test_the_cause_counts_whenever_it_is_heard_of(void)
{
    struct news crash = { VERDICT, { OUTCOME_SIGNALLED, SIGSEGV, .reason = "rank 1 crashed" } };
    struct news eviction = { 1, { OUTCOME_INTERRUPTED, .obstacle = OBSTACLE_OWNER } };

    assert_in_any_order(crash, (struct news){ 0, exited }, OUTCOME_SIGNALLED, "rank 1 crashed");
    assert_in_any_order(crash, (struct news){ 2, interrupted }, OUTCOME_SIGNALLED,
                        "rank 1 crashed");
    assert_in_any_order(crash, eviction, OUTCOME_INTERRUPTED, "");
    assert_in_any_order(crash, (struct news){ 2, killed }, OUTCOME_SIGNALLED,
                        "the machine manager of ranks 1-2 on b was killed by signal 9");
    assert_in_any_order((struct news){ 0, killed }, (struct news){ 1, interrupted },
                        OUTCOME_SIGNALLED, "the global manager was killed by signal 9");
    assert_in_any_order((struct news){ 0, killed }, (struct news){ .node = CALL_OFF },
                        OUTCOME_INTERRUPTED, "");
}

static void test_a_success_counts_only_with_all_its_outputs(void)
{
    struct news success = { VERDICT, exited };
    struct news undelivered = {
        2, { OUTCOME_UNRUNNABLE, 0, OBSTACLE_SENDING_OUTPUT, .reason = "full" }
    };

    assert_in_any_order(success, (struct news){ 1, exited }, OUTCOME_EXITED, "");
    assert_in_any_order(success, (struct news){ 1, interrupted }, OUTCOME_INTERRUPTED, "");
    assert_in_any_order(success, undelivered, OUTCOME_UNRUNNABLE, "on b: full");
}

static void test_before_the_start_a_killed_manager_costs_no_try_and_a_failed_one_holds(void)
{
    struct ending ending = { 0 };

    hear(&ending, &(struct news){ 1, killed }, false);
    CU_ASSERT_EQUAL(ending.outcome.kind, OUTCOME_INTERRUPTED);
    ending_clear(&ending);
    hear(&ending, &(struct news){ 1, { OUTCOME_EXITED, .code = MANAGER_CUT_OFF } }, false);
    hear(&ending, &(struct news){ VERDICT, interrupted }, false);
    CU_ASSERT_EQUAL(ending.outcome.kind, OUTCOME_UNRUNNABLE);
    UNIT_ASSERT_CONTAINS(ending.outcome.reason, "rank 0 on a could not reach");
    ending_clear(&ending);
}

static void test_time_is_summed_and_memory_is_that_of_one_node(void)
{
    struct outcome run = { .run_us = 9, .user_cpu_us = 5, .peak_memory_kib = 300 };
    struct ending ending = { 0 };

    hear(&ending, &(struct news){ 0, run }, true);
    hear(&ending, &(struct news){ 1, run }, true);
    run.peak_memory_kib = 800;
    hear(&ending, &(struct news){ 2, run }, true);
    CU_ASSERT(ending.outcome.run_us == 9 && ending.outcome.user_cpu_us == 10);
    CU_ASSERT_EQUAL(ending.outcome.peak_memory_kib, 400);
    ending_clear(&ending);
}

UNIT_SUITE(ending)
{
    CU_ADD_TEST(suite, test_the_cause_counts_whenever_it_is_heard_of);
    CU_ADD_TEST(suite, test_a_success_counts_only_with_all_its_outputs);
    CU_ADD_TEST(suite, test_before_the_start_a_killed_manager_costs_no_try_and_a_failed_one_holds);
    CU_ADD_TEST(suite, test_time_is_summed_and_memory_is_that_of_one_node);
}
