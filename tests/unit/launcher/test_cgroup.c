/* Plain folders stand in for the kernel's, so these show only which files are read and written. */
#include <glib.h>
#include <sys/stat.h>

#include "launcher/cgroup.h"
#include "unit/scratch.h"
#include "unit/unit.h"

/* The job's group in that folder, from `root`. */
static char *group_in(const char *root, const char *home)
{
    g_autofree char *path = g_build_filename(root, home, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    const char *name;

    while ((name = g_dir_read_name(folder))) {
        if (g_str_has_prefix(name, "xpool_") && g_str_has_suffix(name, "_7"))
            return g_build_filename(path, name, NULL);
    }
    return NULL;
}

static void assert_file(const char *folder, const char *name, const char *expected)
{
    g_autofree char *text = scratch_read(folder, name);

    UNIT_ASSERT_TEXT(text, expected);
}

static void test_version_2_limits_a_job_and_leaves_out_its_page_cache(void)
{
    char *root = scratch_new();
    g_autofree char *group = NULL;
    struct cgroups *cgroups;
    struct cgroup *cgroup;

    scratch_write(root, "proc/self/cgroup", "0::/pool.service/xpool_daemons\n");
    scratch_write(root, "sys/fs/cgroup/cgroup.controllers", "cpu memory\n");
    scratch_write(root, "sys/fs/cgroup/pool.service/", "");
    cgroups = cgroups_new(root, root);
    UNIT_REQUIRE((cgroup = cgroup_new(cgroups, 7, 3, 2048)));
    UNIT_REQUIRE((group = group_in(root, "sys/fs/cgroup/pool.service")));
    assert_file(group, "memory.max", "2097152");
    assert_file(group, "cpu.weight", "300");
    scratch_write(group, "memory.stat", "anon 4096\nfile 999999\nshmem 1024\nanon_thp 2048\n");
    CU_ASSERT_EQUAL(cgroup_memory_kib(cgroup), 5);
    scratch_write(group, "memory.events", "max 9\noom 1\noom_kill 0\n");
    CU_ASSERT_FALSE(cgroup_ran_out(cgroup));
    scratch_write(group, "memory.events", "max 9\noom 1\noom_kill 1\n");
    CU_ASSERT(cgroup_ran_out(cgroup) && cgroup_met_limit(cgroup));
    scratch_write(group, "memory.events", "max 9\noom 0\noom_kill 1\noom_group_kill 1\n");
    CU_ASSERT(cgroup_ran_out(cgroup) && !cgroup_met_limit(cgroup));
    cgroup_kill(cgroup);
    assert_file(group, "cgroup.kill", "1");
    cgroup_free(cgroup);
    cgroups_free(cgroups);
    scratch_remove(root);
}

static void test_version_1_has_a_folder_for_each_controller(void)
{
    char *root = scratch_new();
    g_autofree char *memory = NULL;
    g_autofree char *cpu = NULL;
    struct pids members = { 0 };
    struct cgroups *cgroups;
    struct cgroup *cgroup;

    scratch_write(root, "proc/self/cgroup", "4:memory:/a\n3:cpuset:/\n2:cpu,cpuacct:/b\n0::/\n");
    scratch_write(root, "sys/fs/cgroup/memory/a/", "");
    scratch_write(root, "sys/fs/cgroup/cpu,cpuacct/b/", "");
    cgroups = cgroups_new(root, root);
    UNIT_REQUIRE((cgroup = cgroup_new(cgroups, 7, 1000, 1)));
    UNIT_REQUIRE((memory = group_in(root, "sys/fs/cgroup/memory/a")));
    UNIT_REQUIRE((cpu = group_in(root, "sys/fs/cgroup/cpu,cpuacct/b")));
    assert_file(memory, "memory.limit_in_bytes", "1024");
    assert_file(cpu, "cpu.shares", "262144");
    scratch_write(memory, "cgroup.procs", "1001\n");
    scratch_write(memory, "inner/.most/cgroup.procs", "1002\n1003\n");
    cgroup_add_members(cgroup, &members);
    CU_ASSERT_EQUAL(members.count, 3);
    free(members.at);
    cgroup_free(cgroup);
    cgroups_free(cgroups);
    scratch_remove(root);
}

static void test_without_a_hierarchy_a_job_gets_no_group(void)
{
    char *root = scratch_new();
    struct cgroups *cgroups;

    scratch_write(root, "proc/self/cgroup", "4:memory:/not/mounted\ngarbage\n");
    cgroups = cgroups_new(root, root);
    CU_ASSERT_PTR_NULL(cgroup_new(cgroups, 7, 1, 1));
    cgroups_free(cgroups);
    scratch_remove(root);
}

static void test_a_group_outside_the_namespace_is_not_looked_for_above_the_mount(void)
{
    char *root = scratch_new();
    struct cgroups *cgroups;

    scratch_write(root, "proc/self/cgroup", "0::/../..\n");
    scratch_write(root, "sys/fs/cgroup/cgroup.controllers", "cpu memory\n");
    cgroups = cgroups_new(root, root);
    CU_ASSERT_PTR_NULL(cgroup_new(cgroups, 7, 1, 1));
    cgroups_free(cgroups);
    scratch_remove(root);
}

static void test_what_an_earlier_launcher_left_goes_with_the_groups_below_it(void)
{
    char *root = scratch_new();
    g_autofree char *left = NULL;
    struct stat pool = { 0 };

    stat(root, &pool);
    left = g_strdup_printf("sys/fs/cgroup/memory/xpool_%jx_%jx_7/inner/", (uintmax_t)pool.st_dev,
                           (uintmax_t)pool.st_ino);
    scratch_write(root, "proc/self/cgroup", "4:memory:/\n");
    scratch_write(root, left, "");
    cgroups_free(cgroups_new(root, root));
    CU_ASSERT_PTR_NULL(group_in(root, "sys/fs/cgroup/memory"));
    scratch_remove(root);
}

UNIT_SUITE(cgroup)
{
    CU_ADD_TEST(suite, test_what_an_earlier_launcher_left_goes_with_the_groups_below_it);
    CU_ADD_TEST(suite, test_a_group_outside_the_namespace_is_not_looked_for_above_the_mount);
    CU_ADD_TEST(suite, test_version_2_limits_a_job_and_leaves_out_its_page_cache);
    CU_ADD_TEST(suite, test_version_1_has_a_folder_for_each_controller);
    CU_ADD_TEST(suite, test_without_a_hierarchy_a_job_gets_no_group);
}
