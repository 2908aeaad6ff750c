/* Each test breaks one rule in a sound plan. */
#include <math.h>

#include "unit/plan/plans.h"
#include "unit/unit.h"

enum { A, B, C, SIZE };

struct sample {
    test_problem *problem;
    struct placement tasks[SIZE];
    int order[SIZE];
    struct task_plan plan;
};

static struct sample sample;

/* Returns its tasks. */
static struct placement *begin(void)
{
    sample = (struct sample){
        problem_of(
            "{'tasks': [{'name': 'a', 'cost': 2}, {'name': 'b', 'cost': 3},"
            "{'name': 'c', 'cost': {'p': 1}}], 'edges': [{'from': 'a', 'to': 'b', 'bytes': 4}]}",
            2),
        { { 0, 0, 0, 2 }, { 1, 0, 6, 9 }, { 0, 0, 2, 3 } },
        { A, C, B },
        { sample.tasks, sample.order, SIZE, 9 },
    };
    return sample.tasks;
}

#define EXPECT(verdict) expect(verdict, __LINE__)

static void expect(const char *verdict, unsigned line)
{
    struct xp_error err = { "" };

    CU_ASSERT_EQUAL(plan_validate(sample.problem, &sample.plan, &err), *verdict ? -1 : 0);
    unit_assert_text(err.text, verdict, true, __FILE__, line);
    problem_free(sample.problem);
}

static void test_a_task_needs_a_lane_where_it_can_run(void)
{
    begin();
    EXPECT("");
    begin()[A].machine = NO_MACHINE;
    EXPECT("task \"a\": it has no machine");
    begin()[A].machine = 2;
    EXPECT("task \"a\": it has no machine");
    begin()[B].lane = 1;
    EXPECT("task \"b\": q has no lane 1");
    begin()[C].machine = 1;
    EXPECT("task \"c\": it cannot run on q");
}

static void test_a_task_takes_its_time(void)
{
    begin()[C].finish = 2.5;
    EXPECT("task \"c\": it takes 1, not 0.5");
    begin()[C].finish = 4;
    EXPECT("task \"c\": it takes 1, not 2");
    begin()[C].start = NAN;
    EXPECT("task \"c\": it cannot run from nan to 3");
    begin()[A] = (struct placement){ 0, 0, -1, 1 };
    EXPECT("task \"a\": it cannot run from -1 to 1");
    begin();
    sample.problem->now = 1;
    EXPECT("task \"a\": it starts at 0, which is past");
    begin();
    sample.plan.makespan = 8;
    EXPECT("the makespan is 9, not 8");
}

static void test_a_task_waits_for_its_inputs(void)
{
    begin()[B] = (struct placement){ 1, 0, 5, 8 };
    EXPECT("task \"b\": it starts at 5, but its input from \"a\" comes at 6");
    begin()[B] = (struct placement){ 1, 0, 2, 9 };
    sample.problem->stages_files = true;
    EXPECT("");
    begin();
    sample.problem->stages_files = true;
    EXPECT("task \"b\": it takes 7, not 3");
}

static void test_a_lane_runs_one_task_at_a_time(void)
{
    begin()[C] = (struct placement){ 0, 0, 1, 2 };
    EXPECT("task \"c\": it overlaps \"a\" on p");
    begin()[C] = (struct placement){ 0, 1, 1, 2 };
    machine_of(sample.problem, 0)->lanes = 2;
    EXPECT("");
}

static void take(const struct placement *taken, int count, double margin)
{
    begin();
    sample.problem->taken = taken;
    sample.problem->taken_count = count;
    sample.problem->margin = margin;
}

static void test_an_earlier_plan_is_left_alone(void)
{
    take((struct placement[]){ { 1, 0, 0, 6 }, { 1, 0, 1, 2 }, { 1, 0, 9, 10 } }, 3, 0);
    EXPECT("");
    take((struct placement[]){ { 1, 0, 0, 7 }, { 1, 0, 1, 2 } }, 2, 0);
    EXPECT("task \"b\": it overlaps an earlier plan on q");
    take(&(struct placement){ 1, 0, 8, 20 }, 1, 0);
    EXPECT("task \"b\": it overlaps an earlier plan on q");
    take(&(struct placement){ 1, 0, 10, 20 }, 1, 0.5);
    EXPECT("task \"b\": it leaves no margin before an earlier plan's start at 10");
    take(&(struct placement){ 1, 0, 10.5, 20 }, 1, 0.5);
    EXPECT("");
    /* c, which comes between, has its margin. */
    take(&(struct placement){ 0, 0, 5.5, 20 }, 1, 2);
    EXPECT("task \"a\": it leaves no margin before an earlier plan's start at 5.5");
}

static void test_a_settled_task_stays(void)
{
    begin();
    sample.problem->settled = &(struct settled_task){ A, { 0, 0, 0, 1 } };
    sample.problem->settled_count = 1;
    EXPECT("task \"a\": it was settled, and has moved");
}

static void test_a_milestone_takes_nothing(void)
{
    begin();
    ((struct task *)task_graph_task(sample.problem->graph, C))->is_milestone = true;
    EXPECT("task \"c\": a milestone takes no machine and no time");
}

static void reorder(int first, int second, int third)
{
    begin();
    sample.order[0] = first;
    sample.order[1] = second;
    sample.order[2] = third;
}

static void test_the_order_has_each_task_by_its_start(void)
{
    reorder(A, C, C);
    EXPECT("the order does not have each task once");
    reorder(A, C, SIZE);
    EXPECT("the order does not have each task once");
    reorder(B, A, C);
    EXPECT("task \"b\": the order has it before its input from \"a\"");
    reorder(A, B, C);
    EXPECT("task \"c\": the order has it after one that starts later");
    begin();
    sample.plan.size = 2;
    EXPECT("the plan has 2 tasks, not 3");
}

UNIT_SUITE(plan_validate)
{
    CU_ADD_TEST(suite, test_a_task_needs_a_lane_where_it_can_run);
    CU_ADD_TEST(suite, test_a_task_takes_its_time);
    CU_ADD_TEST(suite, test_a_task_waits_for_its_inputs);
    CU_ADD_TEST(suite, test_a_lane_runs_one_task_at_a_time);
    CU_ADD_TEST(suite, test_an_earlier_plan_is_left_alone);
    CU_ADD_TEST(suite, test_a_settled_task_stays);
    CU_ADD_TEST(suite, test_a_milestone_takes_nothing);
    CU_ADD_TEST(suite, test_the_order_has_each_task_by_its_start);
}
