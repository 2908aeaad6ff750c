/* Runs the simulation of a whole pool for many seeds, each in a process of its own.
 *
 *     simulate [-from SEED] [-keep-going] [-trace]
 *
 * XP_SEEDS says how many seeds, and XP_SEED replays one. -trace tells all that happens, and
 * -keep-going goes on after a seed has failed. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "simulation/os/fence.h"
#include "simulation/scenario.h"
#include "simulation/story.h"
#include "simulation/tally.h"
#include "unit/seeds.h"

enum {
    USUAL_SEEDS = 1000, /* enough to reach every count */
    REPLAYED_SEEDS = 10,
    LONGEST_SEED_S = 120, /* of processor time */
};

struct trial {
    pid_t pid; /* 0 unless it is running */
    guint32 seed;
};

/* Shared with the children. */
static uint64_t *digests;

/* Addresses on the heap then differ from those of the first run. */
static void shift_heap(void)
{
    static void *volatile kept[64];

    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        kept[i] = g_malloc(24 * (i + 1));
}

static void run_seed(guint32 seed, guint32 index, bool is_replay)
{
    setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = LONGEST_SEED_S }, NULL);
    if (is_replay)
        shift_heap();
    fence_raise();
    scenario_run(seed);
    if (is_replay && digests[index] != story_digest())
        story_fail("the seed does not run the same way twice");
    if (index < REPLAYED_SEEDS)
        digests[index] = story_digest();
    if (!is_replay)
        tallies_hand_in();
    _exit(EXIT_SUCCESS);
}

/* Waits for any of them, and counts it if it has failed. Returns its place. */
static struct trial *await_trial(struct trial *trials, int *failures)
{
    int status;
    pid_t pid = waitpid(-1, &status, 0);

    while (trials->pid != pid)
        trials++;
    trials->pid = 0;
    if (status != 0)
        printf("seed %u fails%s%s\n", trials->seed, WIFSIGNALED(status) ? ": " : "",
               WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "");
    *failures += status != 0;
    return trials;
}

static int count_processors(void)
{
    cpu_set_t set;

    return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
}

/* Returns how many have failed. It starts no more once `most_failures` have. */
static int run_seeds(struct seeds seeds, bool is_replay, int most_failures)
{
    int width = story_is_told ? 1 : count_processors();
    struct trial trials[CPU_SETSIZE] = { 0 };
    int running = 0;
    int failures = 0;

    for (guint32 seed = seeds.first; seed < seeds.end; seed++) {
        struct trial *trial = running < width ? &trials[running] : await_trial(trials, &failures);

        if (failures >= most_failures) {
            running--;
            break;
        }
        running = MIN(running + 1, width);
        fflush(stdout);
        if ((*trial = (struct trial){ fork(), seed }).pid == 0)
            run_seed(seed, seed - seeds.first, is_replay);
        if (trial->pid < 0)
            g_error("cannot fork");
    }
    while (running-- > 0)
        await_trial(trials, &failures);
    return failures;
}

int main(int argc, char **argv)
{
    struct seeds seeds = unit_seeds(USUAL_SEEDS);
    guint32 count = seeds.end - seeds.first;
    int most_failures = 1;
    int failures;

    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "-trace") == 0) {
            story_is_told = true;
        } else if (strcmp(argv[i], "-keep-going") == 0) {
            most_failures = INT32_MAX;
        } else if (strcmp(argv[i], "-from") == 0 && i + 1 < argc) {
            seeds.first = strtoul(argv[++i], NULL, 10);
            seeds.end = seeds.first + count;
        } else {
            fprintf(
                stderr,
                "Usage: [XP_SEEDS=COUNT | XP_SEED=SEED] %s [-from SEED] [-keep-going] [-trace]\n",
                argv[0]);
            return 2;
        }
    }
    setenv("TZ", "UTC0", true);
    tzset();
    tallies_open();
    digests = mmap(NULL, REPLAYED_SEEDS * sizeof *digests, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    failures = run_seeds(seeds, false, most_failures);
    if (failures == 0 && count > 1)
        failures = run_seeds(
            (struct seeds){ seeds.first, seeds.first + MIN(count, REPLAYED_SEEDS) }, true, 1);
    if (failures > 0) {
        printf("To see why: XP_SEED=SEED %s -trace\n", argv[0]);
        return EXIT_FAILURE;
    }
    if (count > 1 && tallies_print() > 0 && count >= USUAL_SEEDS) {
        printf("What has a count of 0 was never exercised.\n");
        return EXIT_FAILURE;
    }
    printf("The pool kept its promises in %u seed%s.\n", count, count == 1 ? "" : "s");
    return EXIT_SUCCESS;
}
