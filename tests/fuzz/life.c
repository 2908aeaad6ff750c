#include "fuzz/life.h"

#include <sanitizer/lsan_interface.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "fuzz/fuzz.h"
#include "fuzz/world.h"

#define UNCOUNTED __attribute__((no_sanitize("address", "undefined", "coverage")))

/* The same limit as scripts/fuzz gives libFuzzer, for the other harnesses. */
enum { MOST_MEMORY_KIB = 2048 << 10 };

/* Enough for the seeds. */
enum { CHECKED_LIVES = 100 };

/* The compiler's counter for each edge of the program. */
extern unsigned char counters[] __asm__("__start___sancov_cntrs");
extern unsigned char counters_end[] __asm__("__stop___sancov_cntrs");

/* The thread that would watch the parent's memory may hold one of the sanitizer's locks at a fork.
 */
const char *const fuzz_options[] = { "-rss_limit_mb=0", "-malloc_limit_mb=2048", NULL };

static int lives;

/* A small heap makes for a quick fork(). */
const char *sanitizer_options(void) __asm__("__asan_default_options");

UNCOUNTED const char *sanitizer_options(void)
{
    return "quarantine_size_mb=8:malloc_context_size=8";
}

pid_t real_fork(void) __asm__("__real_fork");

/* Shared with the children. */
static struct legacy {
    int64_t boot_ms;
    unsigned char edges[]; /* the counters at the end of the last life, and then of any */
} * legacy;

UNCOUNTED static bool hand_down_counters(void)
{
    size_t count = counters_end - counters;
    unsigned char *ever = legacy->edges + count;
    bool is_new = false;

    for (size_t i = 0; i < count; i++) {
        legacy->edges[i] = counters[i];
        is_new |= counters[i] && !ever[i];
        ever[i] |= counters[i];
    }
    return is_new;
}

UNCOUNTED static void take_counters(void)
{
    for (ptrdiff_t i = 0; i < counters_end - counters; i++)
        counters[i] = legacy->edges[i];
}

void life_end(void)
{
    legacy->boot_ms = xp_boot_ms();
    _exit((hand_down_counters() || lives < CHECKED_LIVES) && __lsan_do_recoverable_leak_check());
}

void life_run(void (*live)(void *context), void *context)
{
    struct itimerval timer;
    struct rusage usage;
    int status;
    pid_t child;

    if (!legacy)
        legacy = mmap(NULL, sizeof *legacy + 2 * (counters_end - counters), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    /* libFuzzer's timer goes with the child, so that it shows where that one hangs. */
    setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, &timer);
    lives++;
    child = real_fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setitimer(ITIMER_REAL, &timer, NULL);
        live(context);
        life_end();
    }
    FUZZ_REQUIRE(TEMP_FAILURE_RETRY(wait4(child, &status, 0, &usage)) > 0, "no child");
    setitimer(ITIMER_REAL, &timer, NULL);
    FUZZ_REQUIRE(status == 0, "the child ended with the status 0x%x", status);
    FUZZ_REQUIRE(usage.ru_maxrss <= MOST_MEMORY_KIB, "it took %ld KiB", usage.ru_maxrss);
    take_counters();
    world_pass_time(legacy->boot_ms - xp_boot_ms());
}
