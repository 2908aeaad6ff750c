#include "schedd/agents.h"
#include "schedd/outbox.h"
#include "unit/frames.h"
#include "unit/schedd/rig.h"
#include "unit/unit.h"

enum { HOUR_MS = 60 * 60 * 1000 };

static void connect_agent(struct rig *rig)
{
    rig->agent.context = agents_welcome(rig->schedd.agents, &rig->agent, 1000);
    rig->agent.handler = &agents_handler;
    rig_turn(rig, 0);
}

static void open_with_event(struct rig *rig)
{
    rig_open(rig);
    rig_submit(rig, "UserLog = \"/log\"", 1);
    connect_agent(rig);
}

static void answer(struct rig *rig, enum log_result result, int64_t offset)
{
    struct frame request = unit_frame(&rig->agent.heard, MSG_LOG_APPEND, 0);
    struct frame_buffer *out = rig_say(&rig->agent, MSG_LOG_RESULT);

    frame_put_int(out, frame_get_int(&request));
    frame_put_int(out, result);
    frame_put_int(out, offset);
    frame_put_string(out, "no room");
    rig_turn(rig, 0);
}

static void expect_batch(const struct rig *rig, int64_t offset, bool repeated)
{
    struct frame request = unit_frame(&rig->agent.heard, MSG_LOG_APPEND, 0);

    frame_get_int(&request);
    UNIT_ASSERT_TEXT(frame_get_string(&request), "/log");
    CU_ASSERT_EQUAL(frame_get_int(&request), offset);
    CU_ASSERT_EQUAL(frame_get_int(&request), repeated);
}

static void test_a_submit_is_answered_when_its_event_is_written(void)
{
    struct rig rig;

    open_with_event(&rig);
    CU_ASSERT_EQUAL(unit_count_frames(&rig.client.heard, MSG_DONE), 0);
    answer(&rig, LOG_WRITTEN, 50);
    CU_ASSERT_EQUAL(unit_count_frames(&rig.client.heard, MSG_DONE), 1);
    rig_close(&rig);
}

static void test_a_batch_is_repeated_from_the_confirmed_offset_after_a_restart(void)
{
    struct rig rig;

    open_with_event(&rig);
    expect_batch(&rig, 0, false);
    answer(&rig, LOG_WRITTEN, 50);
    rig_submit(&rig, "UserLog = \"/log\"", 1);
    expect_batch(&rig, 50, false);
    rig_restart(&rig);
    connect_agent(&rig);
    expect_batch(&rig, 50, true);
    rig_close(&rig);
}

static void test_a_failing_log_is_reported_tried_for_a_day_and_then_dropped(void)
{
    struct rig rig;
    struct frame published;

    open_with_event(&rig);
    answer(&rig, LOG_FAILED, 0);
    published = unit_frame(&rig.client.heard, MSG_DONE, 0);
    CU_ASSERT_EQUAL(frame_get_int(&published), true);
    UNIT_ASSERT_TEXT(frame_get_string(&published), "no room");
    for (int hour = 0; hour < 24; hour++) {
        rig_turn(&rig, HOUR_MS);
        expect_batch(&rig, 0, true);
        answer(&rig, LOG_FAILED, 0);
    }
    CU_ASSERT_EQUAL(db_read_int(rig.schedd.db, "SELECT count(*) FROM outbox", NULL, -1), 0);
    rig_close(&rig);
}

static void test_an_agent_is_asked_for_until_it_comes(void)
{
    struct rig rig;

    rig_open(&rig);
    rig_submit(&rig, "UserLog = \"/log\"", 1);
    rig_turn(&rig, 1);
    CU_ASSERT_EQUAL(rig.agents_asked_for, 1);
    rig_turn(&rig, HOUR_MS);
    CU_ASSERT_EQUAL(rig.agents_asked_for, 2);
    connect_agent(&rig);
    answer(&rig, LOG_WRITTEN, 50);
    rig_turn(&rig, HOUR_MS);
    CU_ASSERT_EQUAL(rig.agents_asked_for, 2);
    rig_close(&rig);
}

UNIT_SUITE(outbox)
{
    CU_ADD_TEST(suite, test_a_submit_is_answered_when_its_event_is_written);
    CU_ADD_TEST(suite, test_a_batch_is_repeated_from_the_confirmed_offset_after_a_restart);
    CU_ADD_TEST(suite, test_a_failing_log_is_reported_tried_for_a_day_and_then_dropped);
    CU_ADD_TEST(suite, test_an_agent_is_asked_for_until_it_comes);
}
