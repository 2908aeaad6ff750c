/* Outputs that stay in the execute host's cache. */
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "transfer/bequest.h"
#include "transfer/files.h"
#include "transfer/names.h"
#include "transfer/receipts.h"
#include "transfer/staging_steps.h"
#include "unit/scratch.h"
#include "unit/transfer/rig.h"
#include "unit/unit.h"

enum { SIZE = 100 << 10 };

static _Atomic int64_t clock_lag_ms; /* behind the file system's */
static _Atomic int naps;

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker chooses these names */
__typeof__(xp_wall_ms) __real_xp_wall_ms, __wrap_xp_wall_ms;
__typeof__(g_usleep) __real_g_usleep, __wrap_g_usleep;

int64_t __wrap_xp_wall_ms(void)
{
    return __real_xp_wall_ms() - clock_lag_ms;
}

void __wrap_g_usleep(gulong duration_us)
{
    naps++;
    __real_g_usleep(duration_us);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static void write_large(const struct rig *rig, const char *name, char letter)
{
    g_autofree char *text = g_strnfill(SIZE, letter);

    scratch_write(rig->root, name, text);
}

static void assert_large(const struct rig *rig, const char *name, char letter)
{
    g_autofree char *text = scratch_read(rig->root, name);
    g_autofree char *expected = g_strnfill(SIZE, letter);

    CU_ASSERT_EQUAL(g_strcmp0(text, expected), 0);
}

static int open_in(const struct rig *rig, const char *name, int flags)
{
    g_autofree char *path = name_join(rig->root, name);

    return open(path, flags | O_NONBLOCK | O_CLOEXEC);
}

static void fill(int fd, char letter)
{
    g_autofree char *text = g_strnfill(SIZE, letter);

    CU_ASSERT_EQUAL(pwrite(fd, text, SIZE, 0), SIZE);
}

/* It keeps the file's size, and its time of modification. */
static void forge(const struct rig *rig, const char *name, char letter)
{
    int fd = open_in(rig, name, O_WRONLY);
    struct stat status;

    UNIT_REQUIRE(fd >= 0 && fstat(fd, &status) == 0);
    fill(fd, letter);
    futimens(fd, (struct timespec[]){ status.st_atim, status.st_mtim });
    close(fd);
}

static struct stage_result take_step(struct rig *rig, int (*step)(struct staging *staging),
                                     const char *scratch)
{
    struct staging *staging = rig_staging(rig, 0, scratch);
    struct stage_result result = staging_result(staging, step(staging));

    staging_free(staging);
    return result;
}

/* A job whose one output is `made`, and that is its own child. */
static struct rig *rig_with_output(void)
{
    struct rig *rig =
        rig_new("KeepOutputs = true; TransferOutput = \"made\"; TransferInput = \"made\"");

    write_large(rig, "scratch/made", 'a');
    return rig;
}

/* Returns the bytes that the cache gained. */
static int64_t deliver(struct rig *rig)
{
    struct stage_result result = take_step(rig, staging_send_outputs, rig->scratch);

    CU_ASSERT_EQUAL(result.verdict, STAGE_DONE);
    return result.cached_bytes;
}

/* Into the folder `child`. Returns the bytes that crossed. */
static int64_t fetch(struct rig *rig)
{
    g_autofree char *child = name_join(rig->root, "child");
    struct stage_result result;

    scratch_write(rig->root, "child/", "");
    result = take_step(rig, staging_fetch_inputs, child);
    CU_ASSERT_EQUAL(result.verdict, STAGE_DONE);
    return result.haul.crossed_bytes;
}

static void test_outputs_are_moved_to_the_cache_wherever_they_went(void)
{
    struct rig *rig = rig_new("KeepOutputs = true; TransferOutput = \"one,d,small\"; Out = \"out\";"
                              "TransferOutputRemaps = \"one = far/first; d = e\";"
                              "TransferInput = \"far/first,e,small,out\"");

    write_large(rig, "scratch/one", 'a');
    write_large(rig, "scratch/d/deep/two", 'b');
    write_large(rig, "scratch/_condor_stdout", 'c');
    scratch_write(rig->root, "scratch/small", "tiny");
    CU_ASSERT_EQUAL(deliver(rig), 3 * SIZE);
    rig_assert_names(rig, "scratch", ".xpool-delivered d small");
    CU_ASSERT_EQUAL(fetch(rig), 4);
    assert_large(rig, "child/first", 'a');
    assert_large(rig, "child/e/deep/two", 'b');
    assert_large(rig, "child/out", 'c');
    rig_free(rig);
}

static void test_nothing_is_kept_unless_the_job_asks(void)
{
    struct rig *rig = rig_new("TransferOutput = \"made\"; TransferInput = \"made\"");

    write_large(rig, "scratch/made", 'a');
    CU_ASSERT_EQUAL(deliver(rig), 0);
    CU_ASSERT_EQUAL(fetch(rig), SIZE);
    rig_free(rig);
}

static void test_of_two_outputs_with_one_place_the_one_that_is_there_is_kept(void)
{
    struct rig *rig = rig_new("KeepOutputs = true; TransferOutput = \"a/made,b/made\";"
                              "TransferInput = \"made\"");

    write_large(rig, "scratch/a/made", 'a');
    write_large(rig, "scratch/b/made", 'b');
    CU_ASSERT_EQUAL(deliver(rig), SIZE);
    CU_ASSERT_EQUAL(fetch(rig), 0);
    assert_large(rig, "child/made", 'b');
    rig_free(rig);
}

static void test_a_change_right_after_the_delivery_is_noticed(void)
{
    for (int try = 0; try < 10; try++) {
        struct rig *rig = rig_with_output();

        CU_ASSERT_EQUAL(deliver(rig), SIZE);
        forge(rig, "home/made", 'b');
        CU_ASSERT_EQUAL(fetch(rig), SIZE);
        assert_large(rig, "child/made", 'b');
        rig_free(rig);
    }
}

static void test_a_new_agent_misses_nothing_that_the_last_one_moved(void)
{
    struct rig *rig = rig_with_output();
    struct stage_result again;

    deliver(rig);
    again = take_step(rig, staging_send_outputs, rig->scratch);
    CU_ASSERT_EQUAL(again.verdict, STAGE_DONE);
    CU_ASSERT_EQUAL(again.haul.bytes, SIZE);
    assert_large(rig, "home/made", 'a');
    CU_ASSERT_EQUAL(fetch(rig), 0);
    rig_free(rig);
}

static void test_the_note_of_another_run_stops_no_delivery(void)
{
    struct rig *rig = rig_with_output();

    scratch_write(rig->root, "scratch/.xpool-delivered", "0 1.0 11\n5\n");
    CU_ASSERT_EQUAL(deliver(rig), SIZE);
    assert_large(rig, "home/made", 'a');
    rig_free(rig);
}

static void test_a_job_that_is_held_for_a_missing_output_is_so_for_a_new_agent_too(void)
{
    struct rig *rig = rig_new("KeepOutputs = true; TransferOutput = \"made,missing\"");

    write_large(rig, "scratch/made", 'a');
    for (int agent = 0; agent < 2; agent++)
        CU_ASSERT_EQUAL(rig_step(rig, staging_send_outputs), STAGE_FAILED);
    rig_assert_names(rig, "scratch", "made");
    rig_free(rig);
}

static void test_an_output_is_kept_wherever_a_tunnel_breaks(void)
{
    for (int cut = 0, dials = 2; dials > 1; cut += cut < SIZE ? SIZE / 4 : 17) {
        struct rig *rig = rig_with_output();

        rig->cut_after = cut;
        CU_ASSERT_EQUAL(deliver(rig), SIZE);
        dials = rig->dials;
        CU_ASSERT_EQUAL(fetch(rig), 0);
        assert_large(rig, "child/made", 'a');
        rig_free(rig);
    }
}

static void test_an_output_that_does_not_fit_the_cache_stays_out(void)
{
    struct rig *rig = rig_with_output();

    scratch_write(rig->root, "xpool.conf", "INPUT_CACHE_SIZE = 0\n");
    CU_ASSERT_EQUAL(deliver(rig), 0);
    rig_assert_names(rig, "cache", "");
    assert_large(rig, "home/made", 'a');
    rig_free(rig);
}

static void test_outputs_beyond_the_open_files_to_spare_are_only_delivered(void)
{
    enum { LIMIT = 64 };
    struct rig *rig = rig_new("KeepOutputs = true; TransferOutput = \"d\"; TransferInput = \"d\"");
    struct rlimit usual;
    int64_t cached_bytes;

    for (int i = 0; i < LIMIT; i++) {
        g_autofree char *name = g_strdup_printf("scratch/d/%d", i);

        write_large(rig, name, 'a');
    }
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ LIMIT, usual.rlim_max });
    cached_bytes = deliver(rig);
    setrlimit(RLIMIT_NOFILE, &usual);
    CU_ASSERT(cached_bytes > 0);
    CU_ASSERT_EQUAL(fetch(rig) + cached_bytes, LIMIT * SIZE);
    rig_free(rig);
}

static void test_files_on_a_server_whose_clock_is_ahead_share_one_wait(void)
{
    enum { COUNT = 8 };
    struct rig *rig = rig_new("KeepOutputs = true; TransferOutput = \"d\"; TransferInput = \"d\"");

    for (int i = 0; i < COUNT; i++) {
        g_autofree char *name = g_strdup_printf("scratch/d/%d", i);

        write_large(rig, name, 'a');
    }
    clock_lag_ms = G_TIME_SPAN_HOUR / 1000;
    naps = 0;
    CU_ASSERT_EQUAL(deliver(rig), COUNT * SIZE);
    CU_ASSERT(naps <= 1);
    naps = 0;
    CU_ASSERT_EQUAL(fetch(rig), 0);
    CU_ASSERT(naps <= 1);
    clock_lag_ms = 0;
    rig_free(rig);
}

/* What a job leaves behind */

static void test_a_hard_link_does_not_reach_the_entry(void)
{
    struct rig *rig = rig_with_output();
    g_autofree char *made = name_join(rig->scratch, "made");
    g_autofree char *twin = name_join(rig->root, "twin");

    CU_ASSERT_EQUAL(link(made, twin), 0);
    CU_ASSERT_EQUAL(deliver(rig), SIZE);
    forge(rig, "twin", 'b');
    CU_ASSERT_EQUAL(fetch(rig), 0);
    assert_large(rig, "child/made", 'a');
    rig_free(rig);
}

static void test_a_process_that_has_the_output_open_does_not_reach_the_entry(void)
{
    for (int writes = 0; writes < 2; writes++) {
        struct rig *rig = rig_with_output();
        int fd = open_in(rig, "scratch/made", writes ? O_WRONLY : O_RDONLY);
        g_autofree char *again = g_strdup_printf("/proc/self/fd/%d", fd);
        int writer;

        CU_ASSERT_EQUAL(deliver(rig), writes ? 0 : SIZE);
        writer = open(again, O_WRONLY | O_CLOEXEC);
        fill(writer, 'b');
        close(writer);
        close(fd);
        CU_ASSERT_EQUAL(fetch(rig), writes ? SIZE : 0);
        assert_large(rig, "child/made", 'a');
        rig_free(rig);
    }
}

static void test_an_output_that_is_moved_is_closed_to_whoever_still_holds_its_path(void)
{
    struct rig *rig = rig_with_output();
    g_autofree char *made = name_join(rig->scratch, "made");
    int held = open_in(rig, "scratch/made", O_PATH);
    struct stat status;

    CU_ASSERT_EQUAL(chmod(made, 0644), 0);
    CU_ASSERT_EQUAL(deliver(rig), SIZE);
    rig_assert_names(rig, "scratch", ".xpool-delivered");
    UNIT_REQUIRE(fstat(held, &status) == 0);
    CU_ASSERT_EQUAL(status.st_mode & (S_IRWXG | S_IRWXO), 0);
    CU_ASSERT_EQUAL(fetch(rig), 0);
    close(held);
    rig_free(rig);
}

static void test_a_file_outside_the_sandbox_is_left_alone(void)
{
    struct rig *rig = rig_new("KeepOutputs = true; TransferOutput = \"d\"");
    g_autofree char *path = name_join(rig->scratch, "d");

    write_large(rig, "scratch-not/precious", 'a');
    CU_ASSERT_EQUAL(symlink("../scratch-not", path), 0);
    CU_ASSERT_EQUAL(deliver(rig), 0);
    assert_large(rig, "scratch-not/precious", 'a');
    assert_large(rig, "home/d/precious", 'a');
    rig_free(rig);
}

static int64_t settle_with(struct rig *rig, bool has_caller, int64_t label)
{
    struct staging *staging = rig_staging(rig, 0, rig->scratch);
    struct bequest *bequest = bequest_new(staging);
    g_autofree char *path = name_join(rig->scratch, "made");
    struct frame_buffer out = { 0 };
    struct frame receipts;
    struct stat status;
    int fd = files_open(path, &status);
    int64_t cached_bytes;

    CU_ASSERT_EQUAL(bequest_add(bequest, fd, &status, path), 1);
    close(fd);
    if (has_caller)
        CU_ASSERT_EQUAL(open_in(rig, "scratch/made", O_WRONLY), -1);
    frame_begin(&out, TALK_DONE);
    for (int twice = 0; twice < 2; twice++) {
        frame_put_int(&out, label);
        frame_put_string(&out, "../version");
    }
    receipts = frame_open(out.data, out.size);
    bequest_settle(bequest, &receipts);
    cached_bytes = staging->cached_bytes;
    frame_buffer_clear(&out);
    bequest_free(bequest);
    staging_free(staging);
    return cached_bytes;
}

static void test_a_writer_that_comes_during_the_delivery_or_a_wrong_label_keeps_it_out(void)
{
    struct rig *rig = rig_with_output();

    CU_ASSERT_EQUAL(settle_with(rig, true, 1), 0);
    CU_ASSERT_EQUAL(settle_with(rig, false, 0), 0);
    CU_ASSERT_EQUAL(settle_with(rig, false, 2), 0);
    CU_ASSERT_EQUAL(settle_with(rig, false, 1), SIZE);
    rig_free(rig);
}

/* Between the rename and the receipt */

enum meddling { NOBODY, OPENS, WRITES_UNSEEN, REPLACES };

static bool gets_receipt(enum meddling meddling)
{
    struct rig *rig = rig_new("");
    g_autofree char *hidden = name_join(rig->root, "home/hidden");
    g_autofree char *shown = name_join(rig->root, "home/shown");
    struct receipts *receipts = receipts_new();
    struct frame_buffer out = { 0 };
    int writer;
    bool gets;

    write_large(rig, "home/hidden", 'a');
    /* An open writer blinds the vigil, as NFS does. */
    writer = meddling == WRITES_UNSEEN ? open_in(rig, "home/hidden", O_WRONLY) : -1;
    receipts_promise(receipts, 1, hidden);
    CU_ASSERT_EQUAL(rename(hidden, shown), 0);
    if (meddling == OPENS)
        CU_ASSERT_EQUAL(open_in(rig, "home/shown", O_WRONLY), -1);
    if (meddling == REPLACES)
        CU_ASSERT_EQUAL(unlink(shown), 0);
    if (writer >= 0) {
        fill(writer, 'b');
        close(writer);
    }
    receipts_verify(receipts);
    frame_begin(&out, TALK_DONE);
    receipts_put(&out, receipts);
    gets = out.size > FRAME_HEADER_SIZE;
    frame_buffer_clear(&out);
    receipts_free(receipts);
    rig_free(rig);
    return gets;
}

static void test_only_a_file_that_nobody_has_touched_gets_a_receipt(void)
{
    for (enum meddling meddling = NOBODY; meddling <= REPLACES; meddling++)
        CU_ASSERT_EQUAL(gets_receipt(meddling), meddling == NOBODY);
}

/* Counts */

static void test_only_large_files_that_cross_are_timed(void)
{
    struct rig *rig = rig_new("TransferOutput = \"large\"; TransferInput = \"large,small\"");
    g_autofree char *large = g_strnfill(PACE_LEAST_FILE_BYTES, 'x');
    struct stage_result result;

    scratch_write(rig->root, "scratch/large", large);
    write_large(rig, "home/small", 'a');
    result = take_step(rig, staging_send_outputs, rig->scratch);
    CU_ASSERT_EQUAL(result.haul.bytes, PACE_LEAST_FILE_BYTES);
    CU_ASSERT_EQUAL(result.pace.bytes, PACE_LEAST_FILE_BYTES);
    for (int is_cached = 0; is_cached < 2; is_cached++) {
        result = take_step(rig, staging_fetch_inputs, rig->scratch);
        CU_ASSERT_EQUAL(result.haul.bytes, PACE_LEAST_FILE_BYTES + SIZE);
        CU_ASSERT_EQUAL(result.haul.crossed_bytes, is_cached ? 0 : result.haul.bytes);
        CU_ASSERT_EQUAL(result.pace.bytes, is_cached ? 0 : PACE_LEAST_FILE_BYTES);
    }
    rig_free(rig);
}

UNIT_SUITE(bequest)
{
    CU_ADD_TEST(suite, test_outputs_are_moved_to_the_cache_wherever_they_went);
    CU_ADD_TEST(suite, test_nothing_is_kept_unless_the_job_asks);
    CU_ADD_TEST(suite, test_of_two_outputs_with_one_place_the_one_that_is_there_is_kept);
    CU_ADD_TEST(suite, test_a_change_right_after_the_delivery_is_noticed);
    CU_ADD_TEST(suite, test_a_new_agent_misses_nothing_that_the_last_one_moved);
    CU_ADD_TEST(suite, test_the_note_of_another_run_stops_no_delivery);
    CU_ADD_TEST(suite, test_a_job_that_is_held_for_a_missing_output_is_so_for_a_new_agent_too);
    CU_ADD_TEST(suite, test_an_output_is_kept_wherever_a_tunnel_breaks);
    CU_ADD_TEST(suite, test_an_output_that_does_not_fit_the_cache_stays_out);
    CU_ADD_TEST(suite, test_outputs_beyond_the_open_files_to_spare_are_only_delivered);
    CU_ADD_TEST(suite, test_files_on_a_server_whose_clock_is_ahead_share_one_wait);
    CU_ADD_TEST(suite, test_a_hard_link_does_not_reach_the_entry);
    CU_ADD_TEST(suite, test_a_process_that_has_the_output_open_does_not_reach_the_entry);
    CU_ADD_TEST(suite, test_an_output_that_is_moved_is_closed_to_whoever_still_holds_its_path);
    CU_ADD_TEST(suite, test_a_file_outside_the_sandbox_is_left_alone);
    CU_ADD_TEST(suite, test_a_writer_that_comes_during_the_delivery_or_a_wrong_label_keeps_it_out);
    CU_ADD_TEST(suite, test_only_a_file_that_nobody_has_touched_gets_a_receipt);
    CU_ADD_TEST(suite, test_only_large_files_that_cross_are_timed);
}
