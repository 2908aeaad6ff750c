#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "mpiexec/judge.h"
#include "unit/mpiexec/layouts.h"
#include "unit/unit.h"

static struct judge for_nodes(void)
{
    return (struct judge){ .layout = three_machines() };
}

static struct judge for_ranks(void)
{
    return (struct judge){ .layout = three_machines(), .expects_mpi = true };
}

static void exits(struct judge *judge, int rank, int code, enum rank_stage stage)
{
    judge_rank_ended(judge, (struct rank_end){ rank, W_EXITCODE(code, 0), stage });
}

static void the_rest_succeed(struct judge *judge, enum rank_stage stage)
{
    while (judge->ended_ranks < judge->layout->ranks) {
        CU_ASSERT_FALSE(judge->has_decided);
        exits(judge, judge->ended_ranks, 0, stage);
    }
}

/* Clears the judge. */
static void assert_verdict(struct judge *judge, const char *expected)
{
    static const char *const kinds[] = { "exit", "signal", "unrunnable", "interrupted" };
    const struct outcome *outcome = &judge->verdict.outcome;
    g_autofree char *text =
        g_strdup_printf("%s %d, member %d: %s", kinds[outcome->kind], outcome->code,
                        judge->verdict.culprit, outcome->reason ? outcome->reason : "-");

    CU_ASSERT(judge->has_decided);
    UNIT_ASSERT_TEXT(text, expected);
    judge_clear(judge);
}

static void test_nodes_end_with_node_0_whatever_the_others_did(void)
{
    struct judge judge = for_nodes();

    exits(&judge, 1, 9, RANK_UNCONNECTED);
    CU_ASSERT_FALSE(judge.has_decided);
    exits(&judge, 0, 3, RANK_UNCONNECTED);
    CU_ASSERT(judge.verdict.is_unhurried);
    assert_verdict(&judge, "exit 3, member -1: -");
}

static void test_nodes_that_are_all_awaited_have_the_status_of_node_0(void)
{
    struct judge judge = { .layout = three_machines(), .waits_for_all = true };

    exits(&judge, 0, 3, RANK_UNCONNECTED);
    exits(&judge, 1, 9, RANK_UNCONNECTED);
    the_rest_succeed(&judge, RANK_UNCONNECTED);
    assert_verdict(&judge, "exit 3, member -1: -");
}

static void test_nodes_that_turn_out_to_be_ranks_outlast_node_0(void)
{
    struct judge judge = for_nodes();

    the_rest_succeed(&judge, RANK_FINALIZED);
    assert_verdict(&judge, "exit 0, member -1: -");
}

static void test_a_rank_that_leaves_early_is_blamed_at_once(void)
{
    static const struct {
        struct rank_end end;
        const char *verdict;
    } cases[] = {
        { { 2, 0, RANK_CONNECTED },
          "exit 1, member 1: rank 2 on b exited with status 0 without calling MPI_Finalize" },
        { { 5, W_EXITCODE(127, 0), RANK_UNCONNECTED },
          "exit 127, member 2: rank 5 on c exited with status 127" },
        { { 1, SIGKILL, RANK_FINALIZED },
          "signal 9, member 0: rank 1 on a was killed by signal 9 (Killed)" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct judge judge = for_ranks();

        judge_rank_ended(&judge, cases[i].end);
        exits(&judge, 0, 4, RANK_CONNECTED);
        assert_verdict(&judge, cases[i].verdict);
    }
}

static void test_a_rank_that_skipped_mpi_is_blamed_once_another_waits_for_it(void)
{
    struct judge judge = for_nodes();

    exits(&judge, 3, 0, RANK_UNCONNECTED);
    CU_ASSERT_FALSE(judge.has_decided);
    judge_rank_in_mpi(&judge);
    assert_verdict(&judge,
                   "exit 1, member 1: rank 3 on b exited with status 0 without calling MPI_Init");
}

static void test_the_first_failure_after_finalizing_counts_when_all_have_ended(void)
{
    struct judge judge = for_ranks();

    exits(&judge, 1, 7, RANK_FINALIZED);
    exits(&judge, 0, 8, RANK_FINALIZED);
    the_rest_succeed(&judge, RANK_FINALIZED);
    assert_verdict(&judge, "exit 7, member 0: rank 1 on a exited with status 7");
}

static void test_an_abort_whose_code_overflows_is_no_success(void)
{
    struct judge judge = for_ranks();

    judge_abort(&judge, layout_member_of(judge.layout, 4), 4, 256);
    assert_verdict(&judge, "exit 1, member -1: rank 4 on c called MPI_Abort with code 256");
}

static void test_a_loss_names_the_ranks_that_went_with_it(void)
{
    struct judge site = for_ranks();
    struct judge host = for_ranks();

    judge_lost(&site, 0, LEVEL_SITE, false);
    assert_verdict(&site, "signal 9, member 0: the site manager of ranks 0-3 in north died on a");
    judge_lost(&host, 1, LEVEL_MACHINE, true);
    assert_verdict(&host, "signal 9, member 1: the host b, which ran ranks 2-3, stopped answering");
}

static void test_ranks_that_are_asked_to_end_are_not_blamed(void)
{
    struct judge judge = for_ranks();

    judge_asked_to_end(&judge, SIGUSR1);
    exits(&judge, 0, 1, RANK_CONNECTED);
    judge_asked_to_end(&judge, SIGTERM);
    CU_ASSERT_EQUAL(judge.verdict.signal, SIGUSR1);
    assert_verdict(&judge, "interrupted 0, member -1: -");
}

static void test_lost_output_overturns_a_success_but_not_a_fault(void)
{
    struct judge success = for_ranks();
    struct judge fault = for_ranks();

    the_rest_succeed(&success, RANK_FINALIZED);
    judge_unrunnable(&success, -1, OBSTACLE_OUTPUT, EIO, "cannot write");
    assert_verdict(&success, "unrunnable 5, member -1: cannot write");
    exits(&fault, 0, 2, RANK_UNCONNECTED);
    judge_unrunnable(&fault, -1, OBSTACLE_OUTPUT, EIO, "cannot write");
    assert_verdict(&fault, "exit 2, member 0: rank 0 on a exited with status 2");
}

UNIT_SUITE(judge)
{
    CU_ADD_TEST(suite, test_nodes_end_with_node_0_whatever_the_others_did);
    CU_ADD_TEST(suite, test_nodes_that_are_all_awaited_have_the_status_of_node_0);
    CU_ADD_TEST(suite, test_nodes_that_turn_out_to_be_ranks_outlast_node_0);
    CU_ADD_TEST(suite, test_a_rank_that_leaves_early_is_blamed_at_once);
    CU_ADD_TEST(suite, test_a_rank_that_skipped_mpi_is_blamed_once_another_waits_for_it);
    CU_ADD_TEST(suite, test_the_first_failure_after_finalizing_counts_when_all_have_ended);
    CU_ADD_TEST(suite, test_an_abort_whose_code_overflows_is_no_success);
    CU_ADD_TEST(suite, test_a_loss_names_the_ranks_that_went_with_it);
    CU_ADD_TEST(suite, test_ranks_that_are_asked_to_end_are_not_blamed);
    CU_ADD_TEST(suite, test_lost_output_overturns_a_success_but_not_a_fault);
}
