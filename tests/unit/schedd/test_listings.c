/* What clients that list and wait may cost the schedd. */
#include "job/job_selection.h"
#include "schedd/sessions.h"
#include "unit/frames.h"
#include "unit/schedd/rig.h"
#include "unit/unit.h"

enum { MANY = 5000, A_TURNS_LOOKS = 2000, SLOWLY_MS = 1000 };

struct wanted {
    struct job_range range; /* zeroed for any */
    const char *batch_name;
};

static void put_selection(struct frame_buffer *out, struct wanted wanted)
{
    struct job_selection selection;

    job_selection_init(&selection);
    g_array_append_vals(selection.ranges, &wanted.range, wanted.range.last > 0);
    selection.batch_name = g_strdup(wanted.batch_name);
    job_selection_put(out, &selection);
    job_selection_clear(&selection);
}

static void ask_for_page(struct conn *client, int type, enum job_source source,
                         struct wanted wanted)
{
    struct frame_buffer *out = rig_say(client, type);

    frame_put_int(out, source);
    put_selection(out, wanted);
    frame_put_int(out, 0);
    frame_put_int(out, INT64_MAX);
}

static void ask_for_queue(struct conn *client)
{
    ask_for_page(client, MSG_LIST_JOBS, JOB_SOURCE_QUEUE, (struct wanted){ 0 });
}

static void remove_cluster(struct rig *rig, int cluster)
{
    while (queue_cluster(rig->schedd.queue, cluster)) {
        struct frame_buffer *out = rig_say(&rig->client, MSG_CHANGE);

        frame_put_int(out, JOB_CHANGE_REMOVE);
        put_selection(out, (struct wanted){ .range = job_range_of_cluster(cluster) });
        frame_put_int(out, 0);
        frame_put_string(out, "");
        rig_turn(rig, 0);
    }
}

static struct conn *welcome(struct rig *rig, int index, const char *owner)
{
    struct conn *client = &rig->others[index];

    client->handler = &sessions_client_handler;
    client->context = sessions_welcome(&rig->schedd, client, 1001, owner);
    return client;
}

static int jobs_heard(const struct conn *client)
{
    return unit_count_frames(&client->heard, MSG_JOB_AD);
}

static void test_listings_share_a_turn_and_each_gets_one(void)
{
    struct rig rig;
    struct conn *second;

    rig_open(&rig);
    rig_submit(&rig, "", MANY);
    second = welcome(&rig, 0, "ann");
    ask_for_queue(&rig.client);
    ask_for_queue(second);
    rig_turn(&rig, 0);
    CU_ASSERT_EQUAL(jobs_heard(&rig.client), A_TURNS_LOOKS);
    CU_ASSERT_EQUAL(second->heard.size, 0);
    ask_for_queue(&rig.client);
    rig_turn(&rig, 0);
    CU_ASSERT_EQUAL(rig.client.heard.size, 0);
    CU_ASSERT_EQUAL(jobs_heard(second), A_TURNS_LOOKS);
    rig_close(&rig);
}

static void test_jobs_are_dispatched_while_a_client_does_not_read(void)
{
    struct rig rig;
    int64_t class;

    rig_open(&rig);
    class = rig_submit(&rig, "", 10);
    rig_connect_startd(&rig);
    rig.client.is_full = true;
    ask_for_queue(&rig.client);
    rig_offer(&rig, 1, class);
    CU_ASSERT_EQUAL(unit_count_frames(&rig.startd.heard, MSG_RUN), 1);
    CU_ASSERT_EQUAL(rig.client.heard.size, 0);
    rig.client.is_full = false;
    rig_turn(&rig, 0);
    CU_ASSERT_EQUAL(jobs_heard(&rig.client), 10);
    rig_close(&rig);
}

static void test_progress_does_not_pile_up_for_a_client_that_does_not_read(void)
{
    struct rig rig;
    struct conn *waiter;

    rig_open(&rig);
    rig_submit(&rig, "", 1);
    waiter = welcome(&rig, 0, "ann");
    waiter->is_full = true;
    put_selection(rig_say(waiter, MSG_WAIT), (struct wanted){ .range = job_range_of_cluster(1) });
    rig_turn(&rig, SLOWLY_MS);
    CU_ASSERT_EQUAL(waiter->heard.size, 0);
    waiter->is_full = false;
    rig_turn(&rig, 0);
    CU_ASSERT_EQUAL(unit_count_frames(&waiter->heard, MSG_PROGRESS), 1);
    rig_close(&rig);
}

static void test_a_wait_sleeps_until_its_own_cluster_changes(void)
{
    struct rig rig;
    struct conn *waiters[3];

    rig_open(&rig);
    rig_submit(&rig, "", 1);
    rig_submit(&rig, "", 1);
    for (int i = 0; i < 3; i++) {
        waiters[i] = welcome(&rig, i, "ann");
        put_selection(rig_say(waiters[i], MSG_WAIT),
                      (struct wanted){ .range = job_range_of_cluster(i < 2 ? 1 : 2) });
    }
    rig_turn(&rig, SLOWLY_MS);
    remove_cluster(&rig, 1);
    CU_ASSERT_EQUAL(unit_count_frames(&waiters[0]->heard, MSG_DONE), 1);
    CU_ASSERT_EQUAL(unit_count_frames(&waiters[1]->heard, MSG_DONE), 1);
    CU_ASSERT_EQUAL(((struct session *)waiters[2]->context)->sleeps_on, 2);
    rig_close(&rig);
}

static int count_step(void *steps)
{
    ++*(int *)steps;
    return 0;
}

/* The steps of SQLite's machine, for the lookups of cluster 21 among so many others. */
static int steps_of_lookups(int others)
{
    const struct wanted ways[] = { { .range = { job_id_make(21, 1), job_id_make(21, 1) } },
                                   { .range = job_range_of_cluster(21) },
                                   { .batch_name = "wanted" } };
    struct rig rig;
    int steps = 0;

    rig_open(&rig);
    for (int cluster = 1; cluster <= others; cluster++) {
        rig_submit(&rig, cluster == 21 ? "JobBatchName = \"wanted\"" : "JobBatchName = \"x\"", 3);
        remove_cluster(&rig, cluster);
    }
    sqlite3_progress_handler(sqlite3_db_handle(db_read(rig.schedd.db, "SELECT 1", NULL)), 1,
                             count_step, &steps);
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        ask_for_page(&rig.client, MSG_LIST_JOBS, JOB_SOURCE_HISTORY, ways[i]);
        rig_turn(&rig, 0);
        CU_ASSERT_EQUAL(jobs_heard(&rig.client), i == 0 ? 1 : 3);
        ask_for_page(&rig.client, MSG_LIST_BATCHES, JOB_SOURCE_HISTORY, ways[MAX(i, 1)]);
        rig_turn(&rig, 0);
        CU_ASSERT_EQUAL(unit_count_frames(&rig.client.heard, MSG_JOB_BATCH), 1);
    }
    rig_close(&rig);
    return steps;
}

static void test_a_lookup_by_id_or_batch_takes_no_more_steps_in_a_long_history(void)
{
    int few = steps_of_lookups(40);

    CU_ASSERT(few > 0 && steps_of_lookups(1000) <= few + few / 10);
}

static void test_a_batch_name_finds_no_jobs_of_others(void)
{
    struct rig rig;
    struct conn *other;

    rig_open(&rig);
    rig_submit(&rig, "JobBatchName = \"secret\"", 1);
    other = welcome(&rig, 0, "bob");
    ask_for_page(other, MSG_LIST_JOBS, JOB_SOURCE_QUEUE, (struct wanted){ .batch_name = "secret" });
    rig_turn(&rig, 0);
    CU_ASSERT_EQUAL(unit_count_frames(&other->heard, MSG_DONE), 1);
    CU_ASSERT_EQUAL(jobs_heard(other), 0);
    rig_close(&rig);
}

UNIT_SUITE(listings)
{
    CU_ADD_TEST(suite, test_listings_share_a_turn_and_each_gets_one);
    CU_ADD_TEST(suite, test_jobs_are_dispatched_while_a_client_does_not_read);
    CU_ADD_TEST(suite, test_progress_does_not_pile_up_for_a_client_that_does_not_read);
    CU_ADD_TEST(suite, test_a_wait_sleeps_until_its_own_cluster_changes);
    CU_ADD_TEST(suite, test_a_lookup_by_id_or_batch_takes_no_more_steps_in_a_long_history);
    CU_ADD_TEST(suite, test_a_batch_name_finds_no_jobs_of_others);
}
