/* Both sides of a sandbox, on file systems that fail, lack a call, or have other users. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "transfer/files.h"
#include "transfer/names.h"
#include "transfer/staging_steps.h"
#include "unit/faults.h"
#include "unit/scratch.h"
#include "unit/transfer/rig.h"
#include "unit/unit.h"

static void test_a_file_system_that_fails_never_passes_for_one_with_nothing_in_it(void)
{
    static const struct {
        const char *attributes;
        int (*step)(struct staging *staging);
        const char *call;
        const char *pattern;
    } cases[] = {
        { "TransferInput = \"d\"", staging_fetch_inputs, "readdir", "*/home/d" },
        { "", staging_send_outputs, "readdir", "*/scratch" },
        { "", staging_send_outputs, "stat", "*/scratch/made" },
        { "TransferOutput = \"e\"", staging_send_outputs, "readdir", "*/scratch/e" },
        { "TransferOutput = \"m*\"", staging_send_outputs, "readdir", "*/scratch" },
        { "TransferOutput = \"m*\"", staging_send_outputs, "stat", "*/scratch/made" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct rig *rig = rig_new(cases[i].attributes);

        scratch_write(rig->root, "home/d/given", "given");
        scratch_write(rig->root, "scratch/e/made", "made");
        scratch_write(rig->root, "scratch/made", "made");
        fault_begin(cases[i].call, cases[i].pattern, ESTALE);
        CU_ASSERT_EQUAL(rig_step(rig, cases[i].step), STAGE_FAILED);
        rig_free(rig);
        fault_end();
    }
}

static void test_an_evicted_job_does_not_start_afresh_as_its_files_cannot_be_listed(void)
{
    struct rig *rig = rig_new("ClusterId = 1; ProcId = 0; QDate = 7;"
                              "WhenToTransferOutput = \"ON_EXIT_OR_EVICT\"");
    g_autofree char *digest = name_digest("evicted", "1.0#7/0");
    g_autofree char *kept = g_strdup_printf("home/.xpool-evicted-1.0-%.8s/0/state", digest);

    scratch_write(rig->root, kept, "half way");
    fault_begin("readdir", "*-evicted-1.0-????????", EIO);
    CU_ASSERT_EQUAL(rig_step(rig, staging_fetch_inputs), STAGE_FAILED);
    fault_end();
    CU_ASSERT_EQUAL(rig_step(rig, staging_fetch_inputs), STAGE_DONE);
    rig_assert_file(rig, "scratch/state", "half way");
    rig_free(rig);
}

static void test_files_travel_from_a_file_system_that_cannot_splice(void)
{
    struct rig *rig = rig_new("TransferInput = \"in\"");
    g_autoptr(GString) large = g_string_new(NULL);

    while (large->len < 3 << 20)
        g_string_append_printf(large, "%zu\n", large->len);
    scratch_write(rig->root, "home/in", large->str);
    fault_begin("sendfile", "*", EINVAL);
    CU_ASSERT_EQUAL(rig_step(rig, staging_fetch_inputs), STAGE_DONE);
    scratch_write(rig->root, "scratch/out", large->str);
    CU_ASSERT_EQUAL(rig_step(rig, staging_send_outputs), STAGE_DONE);
    rig_assert_file(rig, "scratch/in", large->str);
    rig_assert_file(rig, "home/out", large->str);
    rig_free(rig);
    fault_end();
}

static void test_an_output_that_the_disk_lost_on_the_way_replaces_nothing(void)
{
    struct rig *rig = rig_new("");
    g_autofree char *path = name_join(rig->scratch, "large");

    scratch_write(rig->root, "home/large", "older");
    scratch_write(rig->root, "scratch/large", "");
    UNIT_REQUIRE(truncate(path, 17 << 20) == 0);
    fault_begin("sync_file_range", "*/home/*", EIO);
    CU_ASSERT_EQUAL(rig_step(rig, staging_send_outputs), STAGE_FAILED);
    rig_settle(rig);
    fault_end();
    rig_assert_file(rig, "home/large", "older");
    rig_free(rig);
}

static void test_a_streamed_output_is_not_delivered_until_its_name_is_on_the_disk(void)
{
    struct rig *rig = rig_new("Out = \"d/out\"; StreamOut = true");

    scratch_write(rig->root, "scratch/_condor_stdout", "said");
    fault_begin("fsync", "*/home/d", EIO);
    CU_ASSERT_EQUAL(rig_step(rig, staging_send_outputs), STAGE_FAILED);
    rig_free(rig);
    fault_end();
}

static void *give_up_lease(void *holder)
{
    int fd = GPOINTER_TO_INT(holder);

    while (fcntl(fd, F_GETLEASE) == F_WRLCK)
        g_usleep(1000);
    close(fd);
    return NULL;
}

/* As a file server does for a client that has the file open. */
static GThread *lease(const struct rig *rig, const char *name)
{
    g_autofree char *path = name_join(rig->root, name);
    int fd;

    scratch_write(rig->root, name, "leased");
    fd = open(path, O_RDWR | O_CLOEXEC);
    fcntl(fd, F_SETSIG, SIGURG);
    fcntl(fd, F_SETLEASE, F_WRLCK);
    return g_thread_new("lease", give_up_lease, GINT_TO_POINTER(fd));
}

static void test_a_lease_on_a_users_file_is_waited_for(void)
{
    struct rig *rig = rig_new("TransferInput = \"in\"; Out = \"out\"; StreamOut = true");
    GThread *holders[] = { lease(rig, "home/in"), lease(rig, "home/out") };

    CU_ASSERT_EQUAL(rig_step(rig, staging_fetch_inputs), STAGE_DONE);
    rig_assert_file(rig, "home/in", "leased");
    rig_assert_file(rig, "home/out", "");
    for (size_t i = 0; i < G_N_ELEMENTS(holders); i++)
        g_thread_join(holders[i]);
    rig_free(rig);
}

static void test_a_file_that_shows_no_size_is_read(void)
{
    g_autofree char *whole = files_read("/proc/sys/kernel/ostype", 64);
    g_autofree char *start = files_read("/proc/sys/kernel/ostype", 3);

    UNIT_ASSERT_TEXT(whole, "Linux\n");
    UNIT_ASSERT_TEXT(start, "Lin");
}

UNIT_SUITE(faults)
{
    CU_ADD_TEST(suite, test_a_file_system_that_fails_never_passes_for_one_with_nothing_in_it);
    CU_ADD_TEST(suite, test_an_evicted_job_does_not_start_afresh_as_its_files_cannot_be_listed);
    CU_ADD_TEST(suite, test_files_travel_from_a_file_system_that_cannot_splice);
    CU_ADD_TEST(suite, test_an_output_that_the_disk_lost_on_the_way_replaces_nothing);
    CU_ADD_TEST(suite, test_a_streamed_output_is_not_delivered_until_its_name_is_on_the_disk);
    CU_ADD_TEST(suite, test_a_lease_on_a_users_file_is_waited_for);
    CU_ADD_TEST(suite, test_a_file_that_shows_no_size_is_read);
}
