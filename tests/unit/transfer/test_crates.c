#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "transfer/files.h"
#include "transfer/ledger.h"
#include "transfer/names.h"
#include "transfer/packer.h"
#include "transfer/staging_steps.h"
#include "transfer/unpacker.h"
#include "unit/scratch.h"
#include "unit/transfer/rig.h"
#include "unit/unit.h"

/* One host of a managed job, whose sandbox is a folder of the rig. */
struct host {
    struct plan *plan;
    char *scratch;
    struct packer *packer;
    struct unpacker *unpacker;
    GArray *made;
    struct mishap mishap;
};

static struct rig *managed_rig(const char *attributes)
{
    g_autofree char *all =
        g_strconcat("JobUniverse = 11; MpiRanks = 2; MpiMode = \"managed\"; ", attributes, NULL);

    return rig_new(all);
}

static struct host host_of(const struct rig *rig, const char *folder, struct unpackers *all,
                           int number)
{
    struct host host = { plan_of_job(rig->job, "", &(struct mishap){ 0 }),
                         name_join(rig->root, folder),
                         .made = g_array_new(FALSE, FALSE, sizeof(int)) };

    host.packer = packer_new(host.plan, host.scratch);
    host.unpacker = unpacker_new(all, number, host.plan);
    return host;
}

static void host_clear(struct host *host)
{
    packer_free(host->packer);
    unpacker_free(host->unpacker);
    plan_free(host->plan);
    g_array_unref(host->made);
    g_free(host->scratch);
}

static int unpack(struct host *host, struct frame_buffer *out)
{
    struct frame crate = frame_open(out->data, out->size);
    int rc = unpacker_take(host->unpacker, &crate, host->made, &host->mishap);

    frame_buffer_clear(out);
    return rc;
}

static int carry_crate(struct host *host)
{
    struct frame_buffer out = { 0 };

    frame_begin(&out, 0);
    CU_ASSERT_EQUAL(packer_pack(host->packer, &out, &host->mishap), 0);
    return unpack(host, &out);
}

static void end_round(struct host *host)
{
    while (packer_has_more(host->packer))
        UNIT_REQUIRE(carry_crate(host) == 0);
    CU_ASSERT_EQUAL(packer_settle(host->packer, &host->mishap), 0);
}

static void begin_round(struct host *host)
{
    CU_ASSERT_EQUAL(packer_scan(host->packer, false, &host->mishap), 0);
}

static void run_round(struct host *host)
{
    begin_round(host);
    end_round(host);
}

static void remove_in(const struct rig *rig, const char *name)
{
    g_autofree char *path = name_join(rig->root, name);

    files_remove(path);
}

/* Tests with one host */

struct bench {
    struct rig *rig;
    struct unpackers all;
    struct host host;
};

static void bench_open(struct bench *bench, const char *attributes)
{
    *bench = (struct bench){ .rig = managed_rig(attributes) };
    bench->host = host_of(bench->rig, "scratch", &bench->all, 0);
}

static void bench_close(struct bench *bench)
{
    host_clear(&bench->host);
    unpackers_clear(&bench->all);
    rig_free(bench->rig);
}

static void test_neither_an_input_nor_what_was_sent_leaves_at_the_end(void)
{
    struct bench bench;

    bench_open(&bench, "TransferInput = \"d\"; TransferOutput = \"d\"");
    scratch_write(bench.rig->root, "home/d/input", "old");
    CU_ASSERT_EQUAL(rig_step(bench.rig, staging_fetch_inputs), STAGE_DONE);
    scratch_write(bench.rig->root, "home/d/input", "another host's");
    scratch_write(bench.rig->root, "scratch/d/sent", "half");
    run_round(&bench.host);
    rig_assert_file(bench.rig, "home/d/sent", "half");
    scratch_write(bench.rig->root, "home/d/sent", "whole");
    scratch_write(bench.rig->root, "scratch/d/late", "late");
    CU_ASSERT_EQUAL(rig_step(bench.rig, staging_send_outputs), STAGE_DONE);
    rig_assert_file(bench.rig, "home/d/input", "another host's");
    rig_assert_file(bench.rig, "home/d/sent", "whole");
    rig_assert_file(bench.rig, "home/d/late", "late");
    bench_close(&bench);
}

static void test_nothing_leaves_a_sandbox_that_is_written_off(void)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    struct bench bench;

    bench_open(&bench, "");
    scratch_write(bench.rig->root, "scratch/half", "half");
    ledger_enter_rest(lines);
    CU_ASSERT_EQUAL(ledger_append(bench.rig->scratch, lines, &bench.host.mishap), 0);
    CU_ASSERT_EQUAL(rig_step(bench.rig, staging_send_outputs), STAGE_DONE);
    rig_assert_names(bench.rig, "home", "");
    bench_close(&bench);
}

static void test_nothing_is_sent_or_kept_of_a_run_that_is_cut_short(void)
{
    struct bench bench;

    bench_open(&bench, "WhenToTransferOutput = \"ON_EXIT_OR_EVICT\"");
    CU_ASSERT_EQUAL(plan_cargo(bench.host.plan, &(struct outcome){ OUTCOME_SIGNALLED, .code = 9 }),
                    PLAN_CARGO_NONE);
    CU_ASSERT_EQUAL(plan_cargo(bench.host.plan, &(struct outcome){ .kind = OUTCOME_INTERRUPTED }),
                    PLAN_CARGO_NONE);
    CU_ASSERT_EQUAL(plan_cargo(bench.host.plan, &(struct outcome){ OUTCOME_EXITED, .code = 1 }),
                    PLAN_CARGO_WHAT_EXISTS);
    bench_close(&bench);
}

static void test_a_mapped_file_that_left_while_open_leaves_again(void)
{
    g_autofree char *path = NULL;
    struct bench bench;
    struct statfs disk;
    char *bytes;
    int fd;

    bench_open(&bench, "");
    scratch_write(bench.rig->root, "scratch/f", "--");
    path = name_join(bench.rig->scratch, "f");
    UNIT_REQUIRE((fd = open(path, O_RDWR)) >= 0 && fstatfs(fd, &disk) == 0);
    UNIT_REQUIRE((bytes = mmap(NULL, 2, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) != MAP_FAILED);
    bytes[0] = 'a';
    CU_ASSERT_EQUAL(packer_scan(bench.host.packer, true, &bench.host.mishap), 0);
    end_round(&bench.host);
    rig_assert_file(bench.rig, "home/f", "a-");
    bytes[1] = 'b';
    munmap(bytes, 2);
    close(fd);
    run_round(&bench.host);
    if (disk.f_type == EXT4_SUPER_MAGIC || disk.f_type == XFS_SUPER_MAGIC) /* tmpfs never tells */
        rig_assert_file(bench.rig, "home/f", "ab");
    bench_close(&bench);
}

static void test_a_sandbox_that_cannot_be_listed_is_not_taken_for_empty(void)
{
    static const char *const attributes[] = { "", "TransferOutput = \"*\"" };

    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        struct bench bench;
        struct rlimit limit;
        int rc;

        bench_open(&bench, attributes[i]);
        scratch_write(bench.rig->root, "scratch/f", "result");
        run_round(&bench.host);
        UNIT_REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0);
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, limit.rlim_max });
        rc = packer_scan(bench.host.packer, false, &bench.host.mishap);
        setrlimit(RLIMIT_NOFILE, &limit);
        CU_ASSERT_EQUAL(rc, -1);
        end_round(&bench.host);
        rig_assert_file(bench.rig, "home/f", "result");
        bench_close(&bench);
    }
}

static void test_a_file_that_changes_on_its_way_waits_for_the_next_round(void)
{
    g_autofree char *large = g_strnfill((size_t)3 * CRATE_SIZE, 'x');
    g_autofree char *path = NULL;
    struct bench bench;

    bench_open(&bench, "TransferOutput = \"f\"");
    scratch_write(bench.rig->root, "scratch/f", large);
    begin_round(&bench.host);
    CU_ASSERT_EQUAL(carry_crate(&bench.host), 0);
    path = name_join(bench.rig->scratch, "f");
    CU_ASSERT_EQUAL(truncate(path, 2), 0);
    end_round(&bench.host);
    rig_assert_names(bench.rig, "home", "");
    CU_ASSERT_EQUAL(bench.host.made->len, 0);
    run_round(&bench.host);
    rig_assert_file(bench.rig, "home/f", "xx");
    CU_ASSERT_EQUAL(bench.host.made->len, 1);
    bench_close(&bench);
}

static void test_only_what_the_job_added_is_deleted_again(void)
{
    struct bench bench;

    bench_open(&bench, "TransferOutput = \"d\"");
    scratch_write(bench.rig->root, "home/d/older", "the user's");
    scratch_write(bench.rig->root, "scratch/d/older", "the job's");
    scratch_write(bench.rig->root, "scratch/d/temporary/file", "scrap");
    run_round(&bench.host);
    rig_assert_names(bench.rig, "home/d", "older temporary");
    remove_in(bench.rig, "scratch/d");
    run_round(&bench.host);
    rig_assert_names(bench.rig, "home/d", "older");
    bench_close(&bench);
}

static void test_a_crate_reaches_only_the_places_of_outputs(void)
{
    static const struct {
        int item;
        const char *inside;
    } cases[] = { { 0, "../up" },
                  { 0, "/top" },
                  { 0, "a/.xpool-x" },
                  { 0, "link/through" },
                  { 1, "" },
                  { PLAN_ITEM_UNLISTED, "x" },
                  { PLAN_ITEM_STDOUT, "" },
                  { PLAN_ITEM_KEPT, "x" } };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct frame_buffer out = { 0 };
        struct bench bench;
        g_autofree char *link = NULL;

        bench_open(&bench, "TransferOutput = \"d\"; Out = \"out\"");
        scratch_write(bench.rig->root, "home/d/", "");
        link = name_join(bench.rig->root, "home/d/link");
        CU_ASSERT_EQUAL(symlink(bench.rig->cache, link), 0);
        frame_begin(&out, 0);
        frame_put_int(&out, CRATE_FILE);
        frame_put_int(&out, cases[i].item);
        frame_put_string(&out, cases[i].inside);
        frame_put_int(&out, S_IFREG);
        frame_put_int(&out, CRATE_WHOLE);
        CU_ASSERT_EQUAL(unpack(&bench.host, &out), -1);
        rig_assert_names(bench.rig, "home", "d");
        rig_assert_names(bench.rig, "cache", "");
        bench_close(&bench);
    }
}

/* With two */

static void test_two_hosts_that_send_one_name_do_not_mix(void)
{
    g_autofree char *first = g_strnfill((size_t)2 * CRATE_SIZE, 'a');
    g_autofree char *second = g_strnfill((size_t)2 * CRATE_SIZE, 'b');
    struct bench bench;
    struct host other;

    bench_open(&bench, "");
    other = host_of(bench.rig, "other", &bench.all, 1);
    scratch_write(bench.rig->root, "scratch/f", first);
    scratch_write(bench.rig->root, "other/f", second);
    begin_round(&bench.host);
    CU_ASSERT_EQUAL(carry_crate(&bench.host), 0);
    run_round(&other);
    rig_assert_file(bench.rig, "home/f", second);
    end_round(&bench.host);
    rig_assert_file(bench.rig, "home/f", first);
    remove_in(bench.rig, "scratch/f");
    run_round(&bench.host);
    rig_assert_names(bench.rig, "home", "f");
    host_clear(&other);
    bench_close(&bench);
}

static void test_a_folder_that_appears_does_not_disturb_a_file_on_its_way(void)
{
    g_autofree char *large = g_strnfill((size_t)2 * CRATE_SIZE, 'a');
    struct bench bench;
    struct host other;

    bench_open(&bench, "TransferOutputRemaps = \"f = new/f\"");
    other = host_of(bench.rig, "other", &bench.all, 1);
    scratch_write(bench.rig->root, "scratch/f", large);
    scratch_write(bench.rig->root, "other/f", "small");
    begin_round(&bench.host);
    CU_ASSERT_EQUAL(carry_crate(&bench.host), 0);
    scratch_write(bench.rig->root, "home/new/", "");
    run_round(&other);
    end_round(&bench.host);
    rig_assert_file(bench.rig, "home/new/f", large);
    host_clear(&other);
    bench_close(&bench);
}

UNIT_SUITE(crates)
{
    CU_ADD_TEST(suite, test_neither_an_input_nor_what_was_sent_leaves_at_the_end);
    CU_ADD_TEST(suite, test_nothing_leaves_a_sandbox_that_is_written_off);
    CU_ADD_TEST(suite, test_nothing_is_sent_or_kept_of_a_run_that_is_cut_short);
    CU_ADD_TEST(suite, test_a_mapped_file_that_left_while_open_leaves_again);
    CU_ADD_TEST(suite, test_a_sandbox_that_cannot_be_listed_is_not_taken_for_empty);
    CU_ADD_TEST(suite, test_a_file_that_changes_on_its_way_waits_for_the_next_round);
    CU_ADD_TEST(suite, test_only_what_the_job_added_is_deleted_again);
    CU_ADD_TEST(suite, test_a_crate_reaches_only_the_places_of_outputs);
    CU_ADD_TEST(suite, test_two_hosts_that_send_one_name_do_not_mix);
    CU_ADD_TEST(suite, test_a_folder_that_appears_does_not_disturb_a_file_on_its_way);
}
