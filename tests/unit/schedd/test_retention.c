#include "job/job_selection.h"
#include "schedd/outbox.h"
#include "schedd/retention.h"
#include "schedd/sessions.h"
#include "unit/frames.h"
#include "unit/schedd/rig.h"
#include "unit/unit.h"

enum { LEAST_MS = RETENTION_LEAST_S * 1000, DAY_S = 24 * 60 * 60 };

#define COUNT(rig, rows) db_read_int((rig)->schedd.db, "SELECT count(*) FROM " rows, NULL, -1)

static void end_jobs(struct rig *rig, int cluster, int first, int count, enum job_state state)
{
    struct schedd *schedd = &rig->schedd;

    for (int proc = first; proc < first + count; proc++) {
        struct job *job = queue_job(schedd->queue, job_id_make(cluster, proc));
        struct classad *ad = queue_job_ad(schedd->queue, job);

        queue_move(schedd->queue, job, state, ad, schedd_wall_s(schedd));
        classad_unref(ad);
    }
    sessions_note_change(schedd->sessions, cluster);
    rig_turn(rig, 0);
}

/* Held, so that no class has them. */
static void submit(struct rig *rig, const char *attributes, int count)
{
    g_autofree char *ad = g_strdup_printf("[ JobStatus = 5; %s ]", attributes);
    g_autofree char *key = g_uuid_string_random();

    frame_put_string(rig_say(&rig->client, MSG_SUBMIT), key);
    rig_say(&rig->client, MSG_RESERVE);
    frame_put_int(rig_say(&rig->client, MSG_CLUSTER_AD), 0);
    frame_put_string(&rig->client.said, ad);
    for (int proc = 0; proc < count; proc++)
        frame_put_string(rig_say(&rig->client, MSG_JOB_AD), "[ Item = 1 ]");
    rig_say(&rig->client, MSG_PUBLISH);
    rig_turn(rig, 0);
}

static void test_the_oldest_go_a_slice_at_a_time_and_their_clusters_with_the_last(void)
{
    struct rig rig;

    rig_open(&rig);
    rig.schedd.settings.history_jobs = 10;
    submit(&rig, "", 500);
    submit(&rig, "", 20);
    end_jobs(&rig, 1, 0, 500, JOB_REMOVED);
    end_jobs(&rig, 2, 0, 20, JOB_REMOVED);
    rig_turn(&rig, LEAST_MS - 1000);
    CU_ASSERT_EQUAL(COUNT(&rig, "history"), 520);
    rig_turn(&rig, 60000);
    CU_ASSERT(COUNT(&rig, "history") < 520 && COUNT(&rig, "history") > 20);
    CU_ASSERT_EQUAL(COUNT(&rig, "clusters"), 2);
    for (int turn = 0; turn < 5; turn++)
        rig_turn(&rig, 0);
    CU_ASSERT_EQUAL(COUNT(&rig, "history"), 10);
    CU_ASSERT_EQUAL(COUNT(&rig, "history WHERE id >= (2 << 32) + 10"), 10);
    CU_ASSERT_EQUAL(COUNT(&rig, "clusters") + COUNT(&rig, "cluster_ads"), 2);
    CU_ASSERT_EQUAL(COUNT(&rig, "varieties WHERE id = 1"), 0);
    rig_close(&rig);
}

static void test_a_cluster_stays_while_it_has_a_job_in_the_queue(void)
{
    struct job_counts counts = { 0 };
    struct rig rig;

    rig_open(&rig);
    rig.schedd.settings.history_s = DAY_S;
    submit(&rig, "", 3);
    end_jobs(&rig, 1, 0, 2, JOB_REMOVED);
    rig_turn(&rig, (DAY_S - 1) * 1000L);
    CU_ASSERT_EQUAL(COUNT(&rig, "history"), 2);
    rig_turn(&rig, 60000);
    CU_ASSERT_EQUAL(COUNT(&rig, "history"), 0);
    rig_restart(&rig);
    CU_ASSERT(queue_count(rig.schedd.queue, job_range_of_cluster(1), &counts));
    CU_ASSERT(counts.removed == 2 && counts.held == 1);

    end_jobs(&rig, 1, 2, 1, JOB_REMOVED);
    rig_turn(&rig, DAY_S * 1000L);
    CU_ASSERT_EQUAL(COUNT(&rig, "clusters"), 0);
    submit(&rig, "", 1);
    CU_ASSERT_PTR_NOT_NULL(queue_cluster(rig.schedd.queue, 2));
    rig_close(&rig);
}

static void test_a_job_that_was_left_in_the_queue_takes_its_cluster_along(void)
{
    struct rig rig;

    rig_open(&rig);
    rig.schedd.settings.history_s = DAY_S;
    submit(&rig, "LeaveJobInQueue = true", 1);
    end_jobs(&rig, 1, 0, 1, JOB_REMOVED);
    rig_turn(&rig, DAY_S * 1000L);
    CU_ASSERT(COUNT(&rig, "history") == 0 && COUNT(&rig, "clusters") == 1);
    end_jobs(&rig, 1, 0, 1, JOB_GONE);
    CU_ASSERT_EQUAL(COUNT(&rig, "clusters"), 0);
    rig_close(&rig);
}

static void test_rows_that_are_unreadable_or_from_the_future_hold_up_no_others(void)
{
    struct rig rig;

    rig_open(&rig);
    rig.schedd.settings.history_s = DAY_S;
    submit(&rig, "", 3);
    end_jobs(&rig, 1, 0, 3, JOB_REMOVED);
    db_write(rig.schedd.db,
             "UPDATE history SET ad = iif(seq = 1, '[ EnteredCurrentStatus = 9000000000 ]', '[ (')"
             " WHERE seq < 3",
             NULL);
    rig_turn(&rig, DAY_S * 1000L);
    CU_ASSERT(COUNT(&rig, "history") == 1 && COUNT(&rig, "history WHERE seq = 1") == 1);
    rig_close(&rig);
}

static void test_the_jobs_of_a_node_are_kept_until_it_is_done(void)
{
    struct rig rig;

    rig_open(&rig);
    rig.schedd.settings.history_s = DAY_S;
    submit(&rig, "", 2);
    submit(&rig, "", 1);
    end_jobs(&rig, 1, 0, 2, JOB_REMOVED);
    end_jobs(&rig, 2, 0, 1, JOB_REMOVED);
    db_script(
        rig.schedd.db,
        "UPDATE clusters SET workflow = 7, node = 3 WHERE id = 1;"
        "INSERT INTO workflows (id, uid, identity, charter) VALUES (7, 0, '', '');"
        "INSERT INTO nodes (id, stage, cluster, definition) VALUES ((7 << 32) + 3, 3, 1, '')");
    rig_turn(&rig, DAY_S * 1000L);
    CU_ASSERT(COUNT(&rig, "history") == 2 && COUNT(&rig, "clusters WHERE id = 2") == 0);
    db_script(rig.schedd.db, "UPDATE nodes SET stage = 4");
    rig_turn(&rig, DAY_S * 1000L);
    CU_ASSERT_EQUAL(COUNT(&rig, "history"), 0);
    rig_close(&rig);
}

static void test_a_large_workflow_is_kept_until_there_is_room_to_drop_it(void)
{
    struct rig rig;

    rig_open(&rig);
    rig.schedd.settings.history_s = DAY_S;
    submit(&rig, "", 1);
    submit(&rig, "", 1);
    end_jobs(&rig, 1, 0, 1, JOB_REMOVED);
    end_jobs(&rig, 2, 0, 1, JOB_REMOVED);
    db_script(rig.schedd.db, "INSERT INTO nodes (id, definition) VALUES (1 << 32, zeroblob(9999))");
    rig.schedd.room = (struct disk_room){ .wanted = 4096, .log = 4096 };
    rig.schedd.room_look_ms = INT64_MAX;
    rig_turn(&rig, DAY_S * 1000L);
    CU_ASSERT(COUNT(&rig, "history") == 1 && COUNT(&rig, "nodes") == 1);
    rig.schedd.room.disk_free = 1 << 20;
    rig_turn(&rig, DAY_S * 1000L);
    CU_ASSERT(COUNT(&rig, "history") == 0 && COUNT(&rig, "nodes") == 0);
    rig_close(&rig);
}

static void test_a_wait_counts_a_cluster_that_is_forgotten_before_the_others_end(void)
{
    struct job_selection both;
    struct job_counts counts;
    struct frame answer;
    struct rig rig;

    rig_open(&rig);
    rig.schedd.settings.history_s = DAY_S;
    job_selection_init(&both);
    for (int cluster = 1; cluster <= 2; cluster++) {
        struct job_range range = job_range_of_cluster(cluster);

        submit(&rig, "", cluster);
        g_array_append_val(both.ranges, range);
    }
    job_selection_put(rig_say(&rig.client, MSG_WAIT), &both);
    end_jobs(&rig, 2, 0, 2, JOB_REMOVED);
    rig_turn(&rig, DAY_S * 1000L);
    CU_ASSERT_EQUAL(COUNT(&rig, "clusters"), 1);
    end_jobs(&rig, 1, 0, 1, JOB_REMOVED);
    answer = unit_frame(&rig.client.heard, MSG_DONE, 0);
    job_counts_get(&answer, &counts);
    CU_ASSERT_EQUAL(counts.removed, 3);
    job_selection_clear(&both);
    rig_close(&rig);
}

static void test_old_logs_are_forgotten_unless_events_wait_for_them(void)
{
    const struct log_entry entry = { LOG_TEXT, 0, 1, "text" };
    struct rig rig;

    rig_open(&rig);
    outbox_add(rig.schedd.outbox, 1000, "/awaited", &entry);
    db_write(rig.schedd.db, "INSERT INTO logs VALUES (2, 1, '/old', 0), (100999, 1, '/new', 0)",
             NULL);
    outbox_add(rig.schedd.outbox, 1000, "/newest", &entry);
    CU_ASSERT(COUNT(&rig, "logs") == 3 && COUNT(&rig, "logs WHERE path = '/old'") == 0);
    rig_close(&rig);
}

UNIT_SUITE(retention)
{
    CU_ADD_TEST(suite, test_the_oldest_go_a_slice_at_a_time_and_their_clusters_with_the_last);
    CU_ADD_TEST(suite, test_a_cluster_stays_while_it_has_a_job_in_the_queue);
    CU_ADD_TEST(suite, test_a_job_that_was_left_in_the_queue_takes_its_cluster_along);
    CU_ADD_TEST(suite, test_rows_that_are_unreadable_or_from_the_future_hold_up_no_others);
    CU_ADD_TEST(suite, test_the_jobs_of_a_node_are_kept_until_it_is_done);
    CU_ADD_TEST(suite, test_a_large_workflow_is_kept_until_there_is_room_to_drop_it);
    CU_ADD_TEST(suite, test_a_wait_counts_a_cluster_that_is_forgotten_before_the_others_end);
    CU_ADD_TEST(suite, test_old_logs_are_forgotten_unless_events_wait_for_them);
}
