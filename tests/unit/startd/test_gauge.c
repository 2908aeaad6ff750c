#include "startd/gauge.h"
#include "unit/unit.h"

#define SECOND INT64_C(1000000)
#define MB INT64_C(1000000)

/* -1 if it is absent. */
static double published(const struct gauge *gauge, const char *name)
{
    struct classad *ad = classad_new();
    double value = -1;

    gauge_publish(gauge, ad);
    classad_eval_real(ad, name, NULL, &value);
    classad_unref(ad);
    return value;
}

static void assert_bandwidth(const struct gauge *gauge, int64_t bytes_a_second)
{
    CU_ASSERT_DOUBLE_EQUAL(published(gauge, "LinkBandwidth"), bytes_a_second, 1);
}

static struct gauge_transfer transfer_of(int64_t bytes, int64_t began_us, int64_t ended_us)
{
    return (struct gauge_transfer){ STAGE_IN, .is_far = true,
                                    .pace = pace_of(bytes, began_us, ended_us),
                                    .ordered_us = began_us, .reported_us = ended_us };
}

static bool note_alone(struct gauge *gauge, int64_t bytes, int64_t duration_us)
{
    struct gauge_transfer transfer = transfer_of(bytes, SECOND, SECOND + duration_us);

    return gauge_note_transfer(gauge, &transfer);
}

static void test_latency_is_half_of_the_round_trips_that_did_not_wait(void)
{
    static const int64_t trips_us[] = { 90000, 2000, 30000, 2000 };
    struct gauge gauge = { 0 };

    for (size_t i = 0; i < G_N_ELEMENTS(trips_us); i++) {
        CU_ASSERT_EQUAL(published(&gauge, "LinkLatency"), -1);
        CU_ASSERT_TRUE(gauge_wants_beat(&gauge, true, SECOND));
        CU_ASSERT_EQUAL(gauge_note_beat(&gauge, true, SECOND - trips_us[i], SECOND), i == 3);
    }
    CU_ASSERT_DOUBLE_EQUAL(published(&gauge, "LinkLatency"), 0.001, 1e-9);
    CU_ASSERT_FALSE(gauge_wants_beat(&gauge, true, 2 * SECOND));
    CU_ASSERT_TRUE(gauge_wants_beat(&gauge, true, 60 * SECOND));
    CU_ASSERT_FALSE(gauge_note_beat(&gauge, true, 60 * SECOND, 61 * SECOND));
}

static void test_small_transfers_tell_nothing_and_only_the_first_figure_is_news(void)
{
    struct gauge gauge = { 0 };

    CU_ASSERT_FALSE(note_alone(&gauge, 0, 0));
    CU_ASSERT_FALSE(note_alone(&gauge, MB / 2, SECOND));
    CU_ASSERT_FALSE(note_alone(&gauge, 2 * MB, SECOND / 100));
    assert_bandwidth(&gauge, -1);
    CU_ASSERT_TRUE(note_alone(&gauge, 2 * MB, SECOND));
    assert_bandwidth(&gauge, 2 * MB);
    CU_ASSERT_FALSE(note_alone(&gauge, 100 * MB, SECOND));
}

static void test_transfers_that_share_the_link_count_as_one(void)
{
    struct gauge gauge = { 0 };

    for (int i = 1; i <= 4; i++) {
        struct gauge_transfer transfer = transfer_of(25 * MB, SECOND, 2 * SECOND);

        assert_bandwidth(&gauge, -1);
        transfer.has_company = i < 4;
        gauge_note_transfer(&gauge, &transfer);
    }
    assert_bandwidth(&gauge, 100 * MB);
}

static void test_company_that_never_leaves_neither_blocks_nor_dilutes_a_reading(void)
{
    struct gauge gauge = { 0 };

    for (int64_t i = 1; i <= 100; i++) {
        struct gauge_transfer transfer =
            transfer_of(i % 10 ? 0 : 50 * MB, i * 9 * SECOND, (i * 9 + 1) * SECOND);

        transfer.has_company = true;
        gauge_note_transfer(&gauge, &transfer);
    }
    assert_bandwidth(&gauge, 50 * MB);
}

static void test_a_crowded_moment_is_passed_over_and_a_lasting_change_is_not(void)
{
    struct gauge gauge = { 0 };

    for (int i = 0; i < 20; i++) {
        note_alone(&gauge, 100 * MB, i % 2 ? 3 * SECOND : SECOND);
        assert_bandwidth(&gauge, 100 * MB);
    }
    for (int i = 0; i < GAUGE_READINGS; i++)
        note_alone(&gauge, 10 * MB, SECOND);
    assert_bandwidth(&gauge, 10 * MB);
}

static void test_bandwidth_is_that_of_a_trip_there_and_back(void)
{
    struct gauge gauge = { 0 };
    struct gauge_transfer upload = transfer_of(60 * MB, SECOND, 4 * SECOND);

    upload.step = STAGE_OUT;
    gauge_note_transfer(&gauge, &upload);
    note_alone(&gauge, 60 * MB, SECOND);
    assert_bandwidth(&gauge, 30 * MB);
}

static void test_the_hosts_own_schedd_gives_way_to_another(void)
{
    struct gauge gauge = { 0 };
    struct gauge_transfer near = transfer_of(900 * MB, SECOND, 2 * SECOND);

    near.is_far = false;
    gauge_note_transfer(&gauge, &near);
    assert_bandwidth(&gauge, 900 * MB);
    note_alone(&gauge, 10 * MB, SECOND);
    gauge_note_transfer(&gauge, &near);
    assert_bandwidth(&gauge, 10 * MB);
    CU_ASSERT_FALSE(gauge_wants_beat(&gauge, false, 60 * SECOND));
}

static void test_an_agent_is_not_believed_beyond_what_can_be(void)
{
    struct gauge_transfer lies[] = { transfer_of(10 * MB, SECOND, SECOND),
                                     transfer_of(INT64_C(1) << 55, SECOND, 2 * SECOND),
                                     transfer_of(10 * MB, SECOND, 2 * SECOND),
                                     transfer_of(10 * MB, SECOND, 2 * SECOND) };
    struct gauge gauge = { 0 };

    lies[2].pace.began_us = 0;
    lies[3].pace.ended_us = 999 * SECOND;
    for (size_t i = 0; i < G_N_ELEMENTS(lies); i++)
        gauge_note_transfer(&gauge, &lies[i]);
    assert_bandwidth(&gauge, -1);
}

UNIT_SUITE(gauge)
{
    CU_ADD_TEST(suite, test_latency_is_half_of_the_round_trips_that_did_not_wait);
    CU_ADD_TEST(suite, test_small_transfers_tell_nothing_and_only_the_first_figure_is_news);
    CU_ADD_TEST(suite, test_transfers_that_share_the_link_count_as_one);
    CU_ADD_TEST(suite, test_company_that_never_leaves_neither_blocks_nor_dilutes_a_reading);
    CU_ADD_TEST(suite, test_a_crowded_moment_is_passed_over_and_a_lasting_change_is_not);
    CU_ADD_TEST(suite, test_bandwidth_is_that_of_a_trip_there_and_back);
    CU_ADD_TEST(suite, test_the_hosts_own_schedd_gives_way_to_another);
    CU_ADD_TEST(suite, test_an_agent_is_not_believed_beyond_what_can_be);
}
