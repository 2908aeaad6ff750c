#include "startd/speed.h"

#include <time.h>

#include "base/log.h"

enum { ORDER = 100, TABLE_SIZE = 4096 };

static const double measuring_s = 0.02;

/* Each does a round of work and returns how many operations that was. */
typedef double round_fn(volatile double *sink);

/* Gaussian elimination of a 100 by 100 matrix, the problem of the classic Linpack figure. */
static double eliminate(volatile double *sink)
{
    static double matrix[ORDER][ORDER];

    for (int row = 0; row < ORDER; row++) {
        for (int column = 0; column < ORDER; column++)
            matrix[row][column] = row == column ? ORDER : (row * 7 + column * 3) % 11 / 11.0;
    }
    for (int pivot = 0; pivot < ORDER; pivot++) {
        for (int row = pivot + 1; row < ORDER; row++) {
            double factor = matrix[row][pivot] / matrix[pivot][pivot];

            for (int column = pivot + 1; column < ORDER; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
        }
    }
    *sink = matrix[ORDER - 1][ORDER - 1];
    return 2.0 * ORDER * ORDER * ORDER / 3;
}

/* Twelve integer operations a step: shifts, sums, loads and stores. */
static double scramble(volatile double *sink)
{
    static uint32_t table[TABLE_SIZE];
    uint32_t state = 2463534242U;
    uint32_t sum = 0;

    for (int step = 0; step < TABLE_SIZE; step++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        sum += table[state % TABLE_SIZE];
        table[step] = sum + state;
    }
    *sink = sum;
    return 12.0 * TABLE_SIZE;
}

/* Time on the CPU, so that a busy machine measures the same as an idle one. */
static double cpu_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double operations_a_second(round_fn *round)
{
    volatile double sink;
    double start = cpu_seconds();
    double operations = 0;
    double elapsed;

    do
        operations += round(&sink);
    while ((elapsed = cpu_seconds() - start) < measuring_s);
    return operations / elapsed;
}

static struct classad *recall(const char *path)
{
    struct classad *speed = NULL;
    char *text = NULL;

    if (g_file_get_contents(path, &text, NULL, NULL))
        speed = classad_parse(text, CLASSAD_NEW, NULL);
    g_free(text);
    if (speed && classad_int_or(speed, "KFlops", 0) > 0 && classad_int_or(speed, "Mips", 0) > 0)
        return speed;
    classad_unref(speed);
    return NULL;
}

static struct classad *measure(const char *path)
{
    struct classad *speed = classad_new();
    char *text;

    classad_set_int(speed, "KFlops", (int64_t)(operations_a_second(eliminate) / 1e3) + 1);
    classad_set_int(speed, "Mips", (int64_t)(operations_a_second(scramble) / 1e6) + 1);
    text = classad_to_text(speed);
    if (!g_file_set_contents(path, text, -1, NULL))
        xp_log("cannot write %s, so the speed will be measured again", path);
    g_free(text);
    return speed;
}

void speed_publish(struct classad *ad, const char *spool_dir)
{
    char *path = g_build_filename(spool_dir, "speed.ad", NULL);
    struct classad *speed = recall(path);

    if (!speed)
        speed = measure(path);
    classad_update(ad, speed);
    classad_unref(speed);
    g_free(path);
}
