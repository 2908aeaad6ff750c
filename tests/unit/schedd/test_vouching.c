#include "schedd/agents.h"
#include "unit/frames.h"
#include "unit/schedd/rig.h"
#include "unit/unit.h"
#include "wire/messages.h"

enum { RUNS = 3, OWNER = 1000, YES = -1 };

/* The jobs then run on the host "node". */
static void open_with_runs(struct rig *rig, const char *attributes, struct run_id runs[RUNS])
{
    int64_t class;

    rig_open(rig);
    class = rig_submit(rig, attributes, RUNS);
    rig_connect_startd(rig);
    for (int i = 0; i < RUNS; i++) {
        rig_offer(rig, i + 1, class);
        CU_ASSERT_EQUAL(unit_count_frames(&rig->startd.heard, MSG_RUN), 1);
        runs[i] = rig_run(rig, 0);
    }
}

/* Returns the answer, from its verdict on. */
static struct frame ask(struct rig *rig, uid_t uid, const char *host, const struct run_id *runs,
                        int count)
{
    struct frame_buffer *out;
    struct frame answer;

    rig->agent.context = agents_welcome(rig->schedd.agents, &rig->agent, uid);
    rig->agent.handler = &agents_handler;
    out = rig_say(&rig->agent, MSG_VOUCH);
    frame_put_int(out, 1);
    frame_put_string(out, host);
    frame_put_int(out, true);
    frame_put_int(out, count);
    for (int i = 0; i < count; i++)
        run_id_put(out, runs[i]);
    rig_turn(rig, 0);
    answer = unit_frame(&rig->agent.heard, MSG_VOUCHED, 0);
    frame_get_int(&answer);
    return answer;
}

static bool is_denied(struct frame answer)
{
    return frame_get_int(&answer) != YES && !answer.bad && answer.at == answer.end;
}

static void test_ads_are_sent_only_if_every_run_is_the_users_and_on_that_host(void)
{
    struct run_id runs[RUNS];
    struct frame answer;
    struct rig rig;

    open_with_runs(&rig, "", runs);
    answer = ask(&rig, OWNER, "node", runs, RUNS);
    CU_ASSERT_EQUAL(frame_get_int(&answer), YES);
    UNIT_ASSERT_CONTAINS(frame_get_string(&answer), "ProcId = 0");
    UNIT_ASSERT_CONTAINS(frame_get_string(&answer), "ProcId = 1");
    CU_ASSERT_TRUE(is_denied(ask(&rig, OWNER + 1, "node", runs, RUNS)));
    CU_ASSERT_TRUE(is_denied(ask(&rig, OWNER, "other", runs, RUNS)));
    runs[0].attempt++;
    CU_ASSERT_TRUE(is_denied(ask(&rig, OWNER, "node", runs, RUNS)));
    rig_close(&rig);
}

static void test_ads_that_would_overflow_a_frame_must_be_asked_for_one_by_one(void)
{
    g_autofree char *text = g_strnfill(JOB_AD_MAX_SIZE - 4096, 'x');
    g_autofree char *attributes = g_strdup_printf("Ballast = \"%s\"", text);
    struct run_id runs[RUNS];
    struct rig rig;

    open_with_runs(&rig, attributes, runs);
    CU_ASSERT_TRUE(is_denied(ask(&rig, OWNER, "node", runs, RUNS)));
    CU_ASSERT_FALSE(is_denied(ask(&rig, OWNER, "node", runs, 1)));
    rig_close(&rig);
}

UNIT_SUITE(vouching)
{
    CU_ADD_TEST(suite, test_ads_are_sent_only_if_every_run_is_the_users_and_on_that_host);
    CU_ADD_TEST(suite, test_ads_that_would_overflow_a_frame_must_be_asked_for_one_by_one);
}
