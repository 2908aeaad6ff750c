#include <glib.h>

#include "base/clock.h"
#include "mpiexec/manager.h"
#include "unit/unit.h"

enum { DAY_S = 24 * 60 * 60 };

static void test_the_jobs_time_counts_from_its_submit(void)
{
    struct manager manager = { 0 };

    manager_count_time_from(&manager, xp_wall_ms() / 1000 - DAY_S);
    CU_ASSERT_EQUAL(manager_now_us(&manager) / G_USEC_PER_SEC / DAY_S, 1);
}

static void test_the_jobs_time_is_not_negative_after_the_date_is_set_back(void)
{
    struct manager manager = { 0 };

    manager_count_time_from(&manager, xp_wall_ms() / 1000 + DAY_S);
    CU_ASSERT(manager_now_us(&manager) >= 0);
}

UNIT_SUITE(manager)
{
    CU_ADD_TEST(suite, test_the_jobs_time_counts_from_its_submit);
    CU_ADD_TEST(suite, test_the_jobs_time_is_not_negative_after_the_date_is_set_back);
}
