#include <glib.h>
#include <pthread.h>

#include "base/error.h"
#include "unit/unit.h"
#include "wire/workers.h"

static struct loop *loop;

/* Returns the size before. No thread can start with a stack that is larger than memory. */
static size_t set_stack_size(size_t size)
{
    pthread_attr_t attributes;
    size_t before = 0;

    pthread_getattr_default_np(&attributes);
    pthread_attr_getstacksize(&attributes, &before);
    pthread_attr_setstacksize(&attributes, size);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
    return before;
}

static void note(void *steps)
{
    ++*(int *)steps;
}

static void await_both(const int *steps)
{
    event_base_loopexit(loop_base(loop), &(struct timeval){ .tv_sec = 60 });
    do
        event_base_loop(loop_base(loop), EVLOOP_ONCE);
    while (g_atomic_int_get(steps) < 2 && !event_base_got_exit(loop_base(loop)));
    CU_ASSERT_EQUAL(*steps, 2);
}

static void test_work_outlasts_a_time_in_which_no_thread_can_start(void)
{
    static struct workers *single;
    static struct workers *many;
    int single_steps = 0;
    int many_steps = 0;
    size_t usual;

    loop = loop_new();
    single = workers_new(loop, 1);
    many = workers_new(loop, -1);
    usual = set_stack_size(SIZE_MAX / 4 * 3);
    workers_run(many, note, note, &many_steps);
    workers_run(single, note, note, &single_steps);
    await_both(&single_steps);
    CU_ASSERT_EQUAL(many_steps, 0);
    set_stack_size(usual);
    await_both(&many_steps);
}

UNIT_SUITE(workers)
{
    CU_ADD_TEST(suite, test_work_outlasts_a_time_in_which_no_thread_can_start);
}
