#include "startd/detect.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "config/host.h"
#include "match/share.h"

void detect_platform(struct classad *ad)
{
    classad_set_string(ad, "Arch", host_arch());
    classad_set_string(ad, "OpSys", HOST_OPSYS);
    classad_set_string(ad, "OpSysName", host_distribution()->name);
    classad_set_int(ad, "OpSysMajorVer", host_distribution()->major);
    classad_set_string(ad, "OpSysAndVer", host_distribution()->name_and_major);
}

static bool is_terminal_of(const struct pids *pool, dev_t device)
{
    for (size_t i = 0; device && i < pool->count; i++) {
        if (pid_terminal(pool->at[i]) == device)
            return true;
    }
    return false;
}

/* Typing reads from a terminal, which sets its access time. With none, nobody has since boot. */
void detect_keyboard(struct classad *ad, char *const *patterns, const struct pids *pool)
{
    int64_t now = xp_wall_ms() / 1000;
    int64_t idle = classad_int_or(ad, "ConsoleIdle", INT64_MAX);

    for (; *patterns; patterns++) {
        glob_t devices = { 0 };
        struct stat status;

        glob(*patterns, GLOB_NOSORT, NULL, &devices);
        for (size_t i = 0; i < devices.gl_pathc; i++) {
            if (stat(devices.gl_pathv[i], &status) == 0 && now - status.st_atime < idle &&
                !is_terminal_of(pool, status.st_rdev))
                idle = now - status.st_atime;
        }
        globfree(&devices);
    }
    idle = idle == INT64_MAX ? xp_boot_ms() / 1000 : MAX(idle, 0);
    classad_set_int(ad, "KeyboardIdle", idle);
    if (!classad_lookup(ad, "ConsoleIdle"))
        classad_set_int(ad, "ConsoleIdle", idle);
}

void detect_clock(struct classad *ad)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();

    classad_set_int(ad, "ClockMin", g_date_time_get_hour(now) * 60 + g_date_time_get_minute(now));
    classad_set_int(ad, "ClockDay", g_date_time_get_day_of_week(now) % 7);
}

/* The line reads "cpu USER NICE SYSTEM IDLE IOWAIT IRQ SOFTIRQ ...", in ticks. */
static int64_t host_cpu_us(void)
{
    static const bool is_work[] = { true, true, true, false, false, true, true };
    FILE *file = fopen("/proc/stat", "re");
    char line[256] = "";
    char *at = line + strlen("cpu");
    int64_t ticks = 0;

    if (!file)
        return 0;
    if (fgets(line, sizeof line, file)) {
        for (size_t i = 0; i < G_N_ELEMENTS(is_work); i++)
            ticks += is_work[i] * g_ascii_strtoll(at, &at, 10);
    }
    fclose(file);
    return ticks * (G_USEC_PER_SEC / sysconf(_SC_CLK_TCK));
}

/* HTCondor's policies subtract CondorLoadAvg from LoadAvg, which here has been done already. */
void detect_load(struct classad *ad, struct load *load, const struct pids *pool)
{
    struct cpu_time time = pids_cpu_time(pool);
    int others_than_this = MAX(pids_count_active(pool) - 1, 0);
    double total = 0;
    double pools;

    getloadavg(&total, 1);
    load_add(load, (struct load_reading){ xp_boot_ms(), host_cpu_us(),
                                          time.user_us + time.system_us, others_than_this });
    pools = load_of_pool(load, total);
    classad_set_real(ad, "LoadAvg", round((total - pools) * 100) / 100);
    classad_set_real(ad, "CondorLoadAvg", 0);
    classad_set_real(ad, "TotalLoadAvg", round(total * 100) / 100);
    classad_set_real(ad, "TotalCondorLoadAvg", round(pools * 100) / 100);
}

bool detect_memory_is_short(void)
{
    enum { RESERVE_PART = 50 };
    int64_t available_kib = sum_figures("/proc/meminfo", LABELS("MemAvailable:"));

    return available_kib > 0 &&
           available_kib < sum_figures("/proc/meminfo", LABELS("MemTotal:")) / RESERVE_PART;
}

int64_t detect_free_disk_kib(const char *path)
{
    struct statvfs disk;

    if (statvfs(path, &disk) < 0)
        return 0;
    return (int64_t)MIN(disk.f_bavail * disk.f_frsize / 1024, (uint64_t)SHARE_LARGEST_AMOUNT);
}
