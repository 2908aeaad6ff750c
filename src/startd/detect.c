#include "startd/detect.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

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

/* Typing reads from a terminal, which sets its access time. With none, nobody has since boot. */
static int64_t keyboard_idle_s(void)
{
    int64_t now = xp_wall_ms() / 1000;
    int64_t idle = xp_boot_ms() / 1000;
    glob_t terminals = { 0 };
    struct stat status;

    glob("/dev/{pts/[0-9]*,tty[0-9]*,console}", GLOB_BRACE | GLOB_NOSORT, NULL, &terminals);
    for (size_t i = 0; i < terminals.gl_pathc; i++) {
        if (stat(terminals.gl_pathv[i], &status) == 0)
            idle = MIN(idle, MAX(now - status.st_atime, 0));
    }
    globfree(&terminals);
    return idle;
}

void detect_activity(struct classad *ad)
{
    double load = 0;

    getloadavg(&load, 1);
    classad_set_real(ad, "LoadAvg", round(load * 100) / 100);
    classad_set_int(ad, "KeyboardIdle", keyboard_idle_s());
}

int64_t detect_free_disk_kib(const char *path)
{
    struct statvfs disk;

    if (statvfs(path, &disk) < 0)
        return 0;
    return (int64_t)MIN(disk.f_bavail * disk.f_frsize / 1024, (uint64_t)SHARE_LARGEST_AMOUNT);
}
