#include <string.h>

#include "mpirank/history.h"
#include "unit/unit.h"

/* What the manager has, and the rank's present life. */
static unsigned char kept[1 << 20];
static size_t kept_size;
static struct history life;

static void send_off(void)
{
    size_t size;
    const void *bytes = history_take(&life, &size);

    UNIT_REQUIRE(kept_size + size <= sizeof kept);
    if (size > 0)
        memcpy(kept + kept_size, bytes, size);
    kept_size += size;
}

static void restart(void)
{
    history_clear(&life);
    history_relive(&life, kept, kept_size);
}

static void start(void)
{
    kept_size = 0;
    restart();
}

static enum history_answer ask(enum history_question question)
{
    return history_recall(&life, question, &(struct frame){ 0 });
}

static int64_t recalled_time(void)
{
    int64_t time_us;

    return history_recall_clock(&life, &time_us) == HISTORY_KNOWN ? time_us : -1;
}

static void test_a_later_life_gets_the_same_answers_and_then_goes_on(void)
{
    struct frame found;

    start();
    CU_ASSERT_EQUAL(ask(HISTORY_PROBE), HISTORY_OPEN);
    history_note_failure(&life);
    history_note_failure(&life);
    history_note_found(&life, HISTORY_REQUESTS, (int64_t[]){ 1, 300 }, 2);
    history_note_failure(&life);
    send_off();
    restart();
    CU_ASSERT_EQUAL(ask(HISTORY_PROBE), HISTORY_FAILED);
    CU_ASSERT_EQUAL(ask(HISTORY_REQUESTS), HISTORY_FAILED);
    CU_ASSERT_EQUAL_FATAL(history_recall(&life, HISTORY_REQUESTS, &found), HISTORY_KNOWN);
    CU_ASSERT_EQUAL(frame_get_int(&found), 1);
    CU_ASSERT_EQUAL(frame_get_int(&found), 300);
    CU_ASSERT_PTR_EQUAL(found.at, found.end);
    CU_ASSERT_EQUAL(ask(HISTORY_PROBE), HISTORY_FAILED);
    CU_ASSERT_EQUAL(ask(HISTORY_PROBE), HISTORY_OPEN);
}

static void test_a_third_life_gets_what_both_others_sent_off(void)
{
    start();
    history_note_clock(&life, 1000);
    send_off();
    history_note_clock(&life, 2000);
    restart();
    CU_ASSERT_EQUAL(recalled_time(), 1000);
    history_note_clock(&life, 5000);
    send_off();
    restart();
    CU_ASSERT_EQUAL(recalled_time(), 1000);
    CU_ASSERT_EQUAL(recalled_time(), 5000);
    CU_ASSERT_EQUAL(recalled_time(), -1);
}

static void test_the_clock_does_not_go_back_on_a_host_that_is_behind(void)
{
    start();
    history_note_clock(&life, 9000);
    send_off();
    restart();
    CU_ASSERT_EQUAL(recalled_time(), 9000);
    CU_ASSERT_EQUAL(history_note_clock(&life, 8000), 9000);
    CU_ASSERT_EQUAL(history_note_clock(&life, 9001), 9001);
}

static void test_another_question_than_before_is_a_divergence(void)
{
    start();
    history_note_found(&life, HISTORY_PROBE, &(int64_t){ 4 }, 1);
    send_off();
    restart();
    CU_ASSERT_EQUAL(ask(HISTORY_REQUESTS), HISTORY_DIVERGED);
    restart();
    CU_ASSERT_EQUAL(history_recall_clock(&life, &(int64_t){ 0 }), HISTORY_DIVERGED);
    start();
    history_note_clock(&life, 10);
    send_off();
    restart();
    CU_ASSERT_EQUAL(ask(HISTORY_PROBE), HISTORY_DIVERGED);
}

static void test_the_first_name_is_found_among_other_records(void)
{
    start();
    CU_ASSERT_PTR_NULL(history_recall_name(&life));
    history_note_found(&life, HISTORY_PROBE, &(int64_t){ 5 }, 1);
    history_note_name(&life, "north1");
    history_note_clock(&life, 70);
    send_off();
    restart();
    UNIT_ASSERT_TEXT(history_recall_name(&life), "north1");
    CU_ASSERT_EQUAL(recalled_time(), 70);
}

static void test_a_million_failed_polls_are_a_few_bytes(void)
{
    start();
    for (int i = 0; i < 1000000; i++)
        history_note_failure(&life);
    CU_ASSERT_FALSE(history_is_full(&life));
    send_off();
    CU_ASSERT(kept_size <= 4);
}

static void test_a_second_of_spinning_on_the_clock_is_small_and_is_relived_exactly(void)
{
    enum { SECOND_US = 1000000, READINGS_PER_US = 10 };
    int64_t sum = 0, most_lag_us = 0;

    start();
    for (int64_t i = 0; i < SECOND_US * READINGS_PER_US; i++) {
        int64_t now_us = i / READINGS_PER_US, shown_us = history_note_clock(&life, now_us);

        sum += shown_us;
        most_lag_us = now_us - shown_us > most_lag_us ? now_us - shown_us : most_lag_us;
        if (history_is_full(&life))
            send_off();
    }
    send_off();
    CU_ASSERT(kept_size < 32 << 10 && most_lag_us <= 1000);
    CU_ASSERT_EQUAL(history_note_clock(&life, SECOND_US + 5), SECOND_US + 5);
    restart();
    for (int64_t time_us; (time_us = recalled_time()) >= 0;)
        sum -= time_us;
    CU_ASSERT_EQUAL(sum, 0);
}

static void test_a_record_that_is_cut_short_is_the_end(void)
{
    start();
    history_note_found(&life, HISTORY_REQUESTS, (int64_t[]){ 1, 2, 3 }, 3);
    send_off();
    kept_size--;
    restart();
    CU_ASSERT_EQUAL(ask(HISTORY_REQUESTS), HISTORY_OPEN);
}

UNIT_SUITE(history)
{
    CU_ADD_TEST(suite, test_a_later_life_gets_the_same_answers_and_then_goes_on);
    CU_ADD_TEST(suite, test_a_third_life_gets_what_both_others_sent_off);
    CU_ADD_TEST(suite, test_the_clock_does_not_go_back_on_a_host_that_is_behind);
    CU_ADD_TEST(suite, test_another_question_than_before_is_a_divergence);
    CU_ADD_TEST(suite, test_the_first_name_is_found_among_other_records);
    CU_ADD_TEST(suite, test_a_million_failed_polls_are_a_few_bytes);
    CU_ADD_TEST(suite, test_a_second_of_spinning_on_the_clock_is_small_and_is_relived_exactly);
    CU_ADD_TEST(suite, test_a_record_that_is_cut_short_is_the_end);
}
