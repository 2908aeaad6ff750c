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
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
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

/* Each line is "ID:CONTROLLERS:GROUP", with no controllers for version 2. */
static double least_limit(const char *root, limit_fn *limit, double least)
{
    char *path = g_strconcat(root, "/proc/self/cgroup", NULL);
    char *text = NULL;
    char **lines = g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "\n", -1);

    for (char **line = lines; *line; line++) {
        char **fields = g_strsplit(*line, ":", 3);

        if (g_strv_length(fields) == 3)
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
    int64_t cpus = (int64_t)least_limit(root, cpu_limit, (double)allowed);

    return MAX(cpus, 1);
}

int64_t host_memory_mib(const char *root)
{
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);

    return (int64_t)least_limit(root, memory_limit, bytes) >> 20;
}
