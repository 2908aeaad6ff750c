#include "config/host.h"

#include <glib.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Reads a cgroup's limit; 0 or less if it has none. */
typedef double limit_fn(const char *folder);

const char *host_arch(void)
{
    struct utsname names;

    uname(&names);
    if (strcmp(names.machine, "x86_64") == 0)
        return "X86_64";
    return g_pattern_match_simple("i?86", names.machine) ? "INTEL" : g_intern_string(names.machine);
}

/* HTCondor's spellings, where they are not the distribution's own. */
static const char *respell(const char *name)
{
    static const char *const spellings[][2] = {
        { "almalinux", "AlmaLinux" },
        { "rhel", "RedHat" },
        { "centos", "CentOS" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        if (strcmp(name, spellings[i][0]) == 0)
            return spellings[i][1];
    }
    return name;
}

static struct host_distribution read_distribution(void)
{
    g_autofree char *id = g_get_os_info(G_OS_INFO_KEY_ID);
    g_autofree char *written = g_get_os_info(G_OS_INFO_KEY_VERSION_ID);
    g_autofree char *code_name = g_get_os_info(G_OS_INFO_KEY_VERSION_CODENAME);
    const char *version = written ? written : "0";
    char *name = g_strdup(id ? respell(id) : "Linux");
    char *end;
    int major = (int)g_ascii_strtoll(version, &end, 10);

    name[0] = g_ascii_toupper(name[0]);
    return (struct host_distribution){
        .name = name,
        .name_and_major = g_strdup_printf("%s%d", name, major),
        .code_name = g_strdup(code_name && *code_name ? code_name : version),
        .major = major,
        .minor = *end == '.' ? (int)g_ascii_strtoll(end + 1, NULL, 10) : 0,
    };
}

const struct host_distribution *host_distribution(void)
{
    static struct host_distribution distribution;

    if (!distribution.name)
        distribution = read_distribution();
    return &distribution;
}

/* The first or second number in a file; 0 if it is absent or a word, such as "max". */
static double read_number(const char *folder, const char *name, bool second)
{
    char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    double number = 0;

    if (g_file_get_contents(path, &text, NULL, NULL))
        number = g_ascii_strtod(text + (second ? strcspn(text, " ") : 0), NULL);
    g_free(text);
    g_free(path);
    return number;
}

static double cpu_limit(const char *folder)
{
    double period = read_number(folder, "cpu.max", true);

    if (period > 0)
        return read_number(folder, "cpu.max", false) / period;
    period = read_number(folder, "cpu.cfs_period_us", false);
    return period > 0 ? read_number(folder, "cpu.cfs_quota_us", false) / period : 0;
}

static double memory_limit(const char *folder)
{
    double bytes = read_number(folder, "memory.max", false);

    return bytes > 0 ? bytes : read_number(folder, "memory.limit_in_bytes", false);
}

/* A group is bound by the limits of all groups above it. */
static double least_on_path(const char *root, const char *controllers, char *group, limit_fn *limit,
                            double least)
{
    char *end = g_str_equal(group, "/") ? group : strchr(group, '\0');

    for (; end; end = strrchr(group, '/')) {
        char *folder;
        double found;

        *end = '\0';
        folder = g_strconcat(root, "/sys/fs/cgroup/", controllers, group, NULL);
        found = limit(folder);
        least = found > 0 ? MIN(found, least) : least;
        g_free(folder);
    }
    return least;
}

static bool may_have(const char *controllers, const char *wanted)
{
    g_auto(GStrv) names = g_strsplit(controllers, ",", -1);

    return !*controllers || g_strv_contains((const char *const *)names, wanted);
}

/* Each line is "ID:CONTROLLERS:GROUP", with no controllers for version 2. */
static double least_limit(const char *root, const char *controller, limit_fn *limit, double least)
{
    char *path = g_strconcat(root, "/proc/self/cgroup", NULL);
    char *text = NULL;
    char **lines = g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "\n", -1);

    for (char **line = lines; *line; line++) {
        char **fields = g_strsplit(*line, ":", 3);

        if (g_strv_length(fields) == 3 && may_have(fields[1], controller))
            least = least_on_path(root, fields[1], fields[2], limit, least);
        g_strfreev(fields);
    }
    g_strfreev(lines);
    g_free(text);
    g_free(path);
    return least;
}

int64_t host_cpus(const char *root)
{
    cpu_set_t mask[8]; /* room for 8192 processors, the most that Linux takes */
    long allowed = sched_getaffinity(0, sizeof mask, mask) == 0 ? CPU_COUNT_S(sizeof mask, mask)
                                                                : sysconf(_SC_NPROCESSORS_ONLN);
    int64_t cpus = (int64_t)least_limit(root, "cpu", cpu_limit, (double)allowed);

    return MAX(cpus, 1);
}

int64_t host_memory_mib(const char *root)
{
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);

    return (int64_t)least_limit(root, "memory", memory_limit, bytes) >> 20;
}

int64_t host_clock_mhz(const char *root)
{
    g_autofree char *folder = g_strconcat(root, "/sys/devices/system/cpu/cpu0/cpufreq", NULL);
    g_autofree char *path = g_strconcat(root, "/proc/cpuinfo", NULL);
    g_autofree char *text = NULL;
    double top_khz = read_number(folder, "cpuinfo_max_freq", false);
    const char *at;

    if (top_khz > 0)
        return (int64_t)(top_khz / 1000);
    if (!g_file_get_contents(path, &text, NULL, NULL) || !(at = strstr(text, "\ncpu MHz")) ||
        !(at = strchr(at, ':')))
        return 0;
    return g_ascii_strtoll(at + 1, NULL, 10);
}
