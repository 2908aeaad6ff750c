#include "base/waker.h"
#include "unit/unit.h"

static int count_armed(const struct waker *waker)
{
    struct itimerspec left;
    int armed = 0;

    for (int i = 0; i < waker->count; i++)
        armed += timer_gettime(waker->timers[i], &left) == 0 && left.it_value.tv_sec > 0;
    return armed;
}

static void test_one_that_is_stopped_rings_no_more(void)
{
    struct waker waker = { 0 };
    struct waker before;

    waker_set(&waker, 3600000);
    before = waker;
    CU_ASSERT_EQUAL(count_armed(&before), WAKER_RINGS);
    waker_stop(&waker);
    CU_ASSERT_EQUAL(count_armed(&before), 0);
}

UNIT_SUITE(waker)
{
    CU_ADD_TEST(suite, test_one_that_is_stopped_rings_no_more);
}
