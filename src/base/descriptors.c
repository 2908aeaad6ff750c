#include "base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"

enum { MOST_KEPT = 16, KEPT_ONE_IN = 8, BETWEEN_NOTES_MS = 60 * 1000 };

int descriptors_share(int one_in, int most)
{
    return (int)MAX(MIN(sysconf(_SC_OPEN_MAX) / one_in, most), 1);
}

static void note_shortage(void)
{
    static _Atomic int64_t next_ms;
    int64_t now_ms = xp_boot_ms();

    if (now_ms < next_ms)
        return;
    next_ms = now_ms + BETWEEN_NOTES_MS;
    xp_log("short of open files, so new work waits; this process may have %ld (see ulimit -Hn)",
           sysconf(_SC_OPEN_MAX));
}

bool descriptors_ran_out(int code)
{
    if (code != EMFILE && code != ENFILE)
        return false;
    note_shortage();
    errno = code;
    return true;
}

/* A new descriptor is the lowest that is free. */
bool descriptors_are_short(void)
{
    long limit = sysconf(_SC_OPEN_MAX);
    int probe = open("/", O_PATH | O_CLOEXEC);

    if (probe < 0)
        return descriptors_ran_out(errno);
    close(probe);
    return probe >= limit - MIN(limit / KEPT_ONE_IN, MOST_KEPT) && descriptors_ran_out(EMFILE);
}
