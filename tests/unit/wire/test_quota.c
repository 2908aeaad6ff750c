#include "unit/unit.h"
#include "wire/quota.h"

enum { NOW_MS = 1000 };

static void test_a_user_rests_after_a_stint_and_for_longer_if_it_ran_over(void)
{
    struct quota quota = { .kind = QUOTA_CLIENTS };
    int64_t now_ms = NOW_MS;

    for (; now_ms < NOW_MS + QUOTA_STINT_MS - 1; now_ms++)
        quota_note_work(&quota, now_ms, now_ms + 1);
    CU_ASSERT(quota.rested_ms <= now_ms);
    quota_note_work(&quota, now_ms, now_ms + 1);
    CU_ASSERT_EQUAL(quota.rested_ms, now_ms + 2);

    now_ms = quota.rested_ms + QUOTA_STINT_MS + 100;
    quota_note_work(&quota, quota.rested_ms, now_ms);
    CU_ASSERT(quota.rested_ms > now_ms + 100);
}

static void test_work_with_pauses_between_needs_no_rest(void)
{
    struct quota quota = { .kind = QUOTA_CLIENTS };

    for (int64_t now_ms = NOW_MS; now_ms < NOW_MS + 1000; now_ms += QUOTA_STINT_MS)
        quota_note_work(&quota, now_ms, now_ms + QUOTA_STINT_MS - 5);
    CU_ASSERT_EQUAL(quota.rested_ms, 0);
}

static void test_only_a_connection_that_grows_is_refused_for_its_bytes(void)
{
    struct quota quota = { .kind = QUOTA_CLIENTS };
    int64_t first = 0;
    int64_t second = 0;
    struct xp_error err;

    CU_ASSERT_EQUAL(quota_hold_bytes(&quota, &first, QUOTA_BYTES, &err), 0);
    CU_ASSERT_EQUAL(quota_hold_bytes(&quota, &second, 2, &err), -1);
    CU_ASSERT_EQUAL(quota_hold_bytes(&quota, &first, QUOTA_BYTES - 1, &err), 0);
    CU_ASSERT_EQUAL(quota_hold_bytes(&quota, &second, 0, &err), 0);
    CU_ASSERT_EQUAL(quota_hold_bytes(&quota, &second, 1, &err), 0);
}

static void test_one_user_cannot_take_all_descriptors(void)
{
    int taken = 0;

    for (enum quota_kind kind = QUOTA_STRANGERS; kind <= QUOTA_HELPERS; kind++)
        taken += quota_most_connections(kind, 2048, 1024);
    CU_ASSERT(taken < 1024 * 3 / 4);
    CU_ASSERT_EQUAL(quota_most_connections(QUOTA_CLIENTS, 2048, 1 << 20), 2048);
}

UNIT_SUITE(quota)
{
    CU_ADD_TEST(suite, test_a_user_rests_after_a_stint_and_for_longer_if_it_ran_over);
    CU_ADD_TEST(suite, test_work_with_pauses_between_needs_no_rest);
    CU_ADD_TEST(suite, test_only_a_connection_that_grows_is_refused_for_its_bytes);
    CU_ADD_TEST(suite, test_one_user_cannot_take_all_descriptors);
}
