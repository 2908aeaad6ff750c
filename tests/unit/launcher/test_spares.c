#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launcher/scratch.h"
#include "launcher/spares.h"
#include "unit/scratch.h"
#include "unit/unit.h"

struct rig {
    char *root;
    struct powers powers;
    struct event_base *base;
    struct spares *spares;
};

static struct rig rig;

static void begin(void)
{
    rig.root = scratch_new();
    rig.powers = (struct powers){ rig.root, false, geteuid() };
    if (!rig.base) { /* as in the launcher, they last as long as the program */
        rig.base = event_base_new();
        rig.spares = spares_new(rig.base, &rig.powers);
    }
}

static void end(void)
{
    spares_clear(rig.spares);
    scratch_remove(rig.root);
}

static struct spare *lend(const char *name, int64_t lineage, const char *job_ad)
{
    g_autofree char *path = g_build_filename(rig.root, "execute", name, NULL);

    return spares_lend(rig.spares, &(struct launch_request){ .scratch = path,
                                                             .lineage = lineage,
                                                             .job_ad = job_ad,
                                                             .machine_ad = "Cpus = 1\n" });
}

/* 0 if there is no such folder. */
static ino_t inode_of(const char *name)
{
    g_autofree char *path = g_build_filename(rig.root, "execute", name, NULL);
    struct stat status;

    return stat(path, &status) < 0 ? 0 : status.st_ino;
}

static void assert_file(const char *name, const char *expected)
{
    g_autofree char *text = scratch_read(rig.root, name);

    UNIT_ASSERT_TEXT(text, expected);
}

static bool shell_in(const char *name, const char *command)
{
    g_autofree char *path = g_build_filename(rig.root, "execute", name, NULL);
    int status = -1;

    return g_spawn_sync(path, (char *[]){ "/bin/sh", "-c", (char *)command, NULL }, NULL, 0, NULL,
                        NULL, NULL, NULL, &status, NULL) &&
           status == 0;
}

static void test_the_next_job_has_the_folder_with_its_own_name_and_ads(void)
{
    struct spare *spare;
    ino_t first;

    begin();
    spare = lend("job_a", 7, "Arguments = \"a long secret\"\n");
    first = inode_of("job_a");
    CU_ASSERT_TRUE(shell_in("job_a", "echo scribble >> .machine.ad; touch left; ln -s .. up"));
    CU_ASSERT_TRUE(spare_take_back(spare));
    event_base_loop(rig.base, EVLOOP_NONBLOCK);
    CU_ASSERT_EQUAL(inode_of("job_a"), 0);
    spare = lend("job_b", 7, "A = 1\n");
    CU_ASSERT_EQUAL(inode_of("job_b"), first);
    CU_ASSERT_TRUE(shell_in("job_b", "test -z \"$(ls)\""));
    assert_file("execute/job_b/.job.ad", "A = 1\n");
    assert_file("execute/job_b/.machine.ad", "Cpus = 1\n");
    CU_ASSERT_TRUE(spare_take_back(spare));
    end();
}

static void test_a_folder_stays_within_its_lineage(void)
{
    struct spare *spare;
    ino_t first;

    begin();
    CU_ASSERT_PTR_NULL(lend("job_a", 0, ""));
    CU_ASSERT_EQUAL(inode_of("job_a"), 0);
    spare = lend("job_a", 7, "");
    first = inode_of("job_a");
    CU_ASSERT_TRUE(spare_take_back(spare));
    spare = lend("job_b", 8, "");
    CU_ASSERT_NOT_EQUAL(inode_of("job_b"), first);
    CU_ASSERT_TRUE(spare_take_back(spare));
    end();
}

static void test_a_folder_that_its_job_changed_is_not_kept(void)
{
    static const char *const changes[] = {
        "head -c 5M /dev/urandom > large",
        "for n in $(seq 100); do touch many$n; done",
        "mkdir left",
        "rm .job.ad",
        "mv .job.ad other",
        "rm .job.ad; touch .job.ad",
        "mv .job.ad ../moved; ln -s ../moved .job.ad",
        "ln .machine.ad ../kept",
        "chmod 0 .job.ad",
        "chmod 755 .",
        "mv \"$PWD\" ../away; mkdir -m 700 \"$PWD\"",
    };

    begin();
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autofree char *name = g_strdup_printf("job_%zu", i);
        struct spare *spare = lend(name, 7, "A = 1\n");

        CU_ASSERT_PTR_NOT_NULL(spare);
        CU_ASSERT_TRUE(shell_in(name, changes[i]));
        UNIT_ASSERT_TEXT(spare_take_back(spare) ? changes[i] : "refused", "refused");
        CU_ASSERT_NOT_EQUAL(inode_of(name), 0);
    }
    end();
}

static void test_a_few_small_files_are_deleted_without_a_process(void)
{
    g_autofree char *path = NULL;

    begin();
    scratch_write(rig.root, "execute/job_a/left", "small");
    scratch_write(rig.root, "execute/other", "stays");
    CU_ASSERT_TRUE(shell_in("job_a", "ln -s ../other link"));
    path = g_build_filename(rig.root, "execute/job_a", NULL);
    CU_ASSERT_EQUAL(scratch_delete(path), 0);
    CU_ASSERT_EQUAL(inode_of("job_a"), 0);
    assert_file("execute/other", "stays");
    end();
}

static void test_a_folder_that_nobody_wants_is_deleted(void)
{
    begin();
    CU_ASSERT_TRUE(spare_take_back(lend("job_a", 7, "")));
    CU_ASSERT_FALSE(shell_in(".", "test -z \"$(ls)\""));
    event_base_dispatch(rig.base);
    CU_ASSERT_TRUE(shell_in(".", "test -z \"$(ls)\""));
    end();
}

UNIT_SUITE(spares)
{
    CU_ADD_TEST(suite, test_the_next_job_has_the_folder_with_its_own_name_and_ads);
    CU_ADD_TEST(suite, test_a_folder_stays_within_its_lineage);
    CU_ADD_TEST(suite, test_a_folder_that_its_job_changed_is_not_kept);
    CU_ADD_TEST(suite, test_a_few_small_files_are_deleted_without_a_process);
    CU_ADD_TEST(suite, test_a_folder_that_nobody_wants_is_deleted);
}
