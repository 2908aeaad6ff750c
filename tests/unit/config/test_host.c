#include "config/host.h"
#include "unit/scratch.h"
#include "unit/unit.h"

static void test_the_least_limit_of_a_cgroup_and_those_above_it_counts(void)
{
    char *root = scratch_new();

    scratch_write(root, "proc/self/cgroup", "0::/a/b\n");
    scratch_write(root, "sys/fs/cgroup/a/b/memory.max", "max\n");
    scratch_write(root, "sys/fs/cgroup/a/memory.max", "67108864\n");
    scratch_write(root, "sys/fs/cgroup/memory.max", "134217728\n");
    scratch_write(root, "sys/fs/cgroup/a/b/cpu.max", "50000 100000\n");
    CU_ASSERT_EQUAL(host_memory_mib(root), 64);
    CU_ASSERT_EQUAL(host_cpus(root), 1);
    scratch_remove(root);
}

static void test_cgroups_of_version_1_are_read(void)
{
    char *root = scratch_new();

    scratch_write(root, "proc/self/cgroup", "4:memory:/a\n3:cpu,cpuacct:/a\n");
    scratch_write(root, "sys/fs/cgroup/memory/a/memory.limit_in_bytes", "33554432\n");
    scratch_write(root, "sys/fs/cgroup/cpu,cpuacct/a/cpu.cfs_period_us", "100000\n");
    scratch_write(root, "sys/fs/cgroup/cpu,cpuacct/a/cpu.cfs_quota_us", "100000\n");
    CU_ASSERT_EQUAL(host_memory_mib(root), 32);
    CU_ASSERT_EQUAL(host_cpus(root), 1);
    scratch_remove(root);
}

static void test_the_top_speed_of_the_clock_beats_its_speed_now(void)
{
    char *root = scratch_new();

    CU_ASSERT_EQUAL(host_clock_mhz(root), 0);
    scratch_write(root, "proc/cpuinfo", "processor\t: 0\ncpu MHz\t\t: 1200.500\n");
    CU_ASSERT_EQUAL(host_clock_mhz(root), 1200);
    scratch_write(root, "sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", "3400000\n");
    CU_ASSERT_EQUAL(host_clock_mhz(root), 3400);
    scratch_remove(root);
}

UNIT_SUITE(host)
{
    CU_ADD_TEST(suite, test_the_least_limit_of_a_cgroup_and_those_above_it_counts);
    CU_ADD_TEST(suite, test_cgroups_of_version_1_are_read);
    CU_ADD_TEST(suite, test_the_top_speed_of_the_clock_beats_its_speed_now);
}
