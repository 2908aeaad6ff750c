#include "job/job_state.h"
#include "unit/unit.h"

static void test_a_final_event_is_written_exactly_when_a_job_ends(void)
{
    for (enum job_state state = JOB_IDLE; state <= JOB_REMOVED; state++) {
        for (enum job_trigger trigger = ON_DISPATCH; trigger <= ON_FORGET; trigger++) {
            const struct job_move *move = job_state_move(state, trigger);

            if (move && job_state_is_final(state))
                CU_ASSERT(job_state_is_final(move->to) && move->actions == 0);
            if (!move || job_state_is_final(state))
                continue;
            CU_ASSERT_EQUAL(!!(move->actions & DO_LOG_TERMINATED), move->to == JOB_COMPLETED);
            CU_ASSERT_EQUAL(!!(move->actions & DO_LOG_ABORTED), move->to == JOB_REMOVED);
        }
    }
}

static void test_only_its_startd_or_its_lease_ends_an_attempt(void)
{
    for (enum job_state state = JOB_IDLE; state <= JOB_REMOVED; state++) {
        const struct job_move *lost = job_state_move(state, ON_INTERRUPT);

        CU_ASSERT_EQUAL(lost && !job_state_has_attempt(lost->to), job_state_has_attempt(state));
        for (enum job_trigger trigger = ON_HOLD; trigger <= ON_FORGET; trigger++) {
            const struct job_move *move = job_state_move(state, trigger);

            CU_ASSERT(!move || job_state_has_attempt(move->to) == job_state_has_attempt(state));
        }
    }
}

static void test_only_an_idle_job_is_dispatched(void)
{
    for (enum job_state state = JOB_IDLE; state <= JOB_REMOVED; state++)
        CU_ASSERT_EQUAL(job_state_move(state, ON_DISPATCH) != NULL, state == JOB_IDLE);
}

static void test_a_job_that_has_exited_never_runs_again(void)
{
    for (enum job_state state = JOB_IDLE; state <= JOB_REMOVED; state++) {
        const struct job_move *move = job_state_move(state, ON_EXIT);

        CU_ASSERT(!move || job_state_is_final(move->to));
        if (move && move->to == JOB_COMPLETED) /* unless its policy says so */
            CU_ASSERT(job_state_move(state, ON_EXIT_RETRY) && job_state_move(state, ON_EXIT_HOLD));
    }
}

static void test_every_queued_job_can_be_removed(void)
{
    for (enum job_state state = JOB_IDLE; state <= JOB_COMPLETED; state++) {
        const struct job_move *move = job_state_move(state, ON_REMOVE);

        CU_ASSERT_EQUAL(job_state_status(move ? move->to : state), JOB_STATUS_REMOVED);
    }
}

UNIT_SUITE(job_state)
{
    CU_ADD_TEST(suite, test_a_final_event_is_written_exactly_when_a_job_ends);
    CU_ADD_TEST(suite, test_only_its_startd_or_its_lease_ends_an_attempt);
    CU_ADD_TEST(suite, test_only_an_idle_job_is_dispatched);
    CU_ADD_TEST(suite, test_a_job_that_has_exited_never_runs_again);
    CU_ADD_TEST(suite, test_every_queued_job_can_be_removed);
}
