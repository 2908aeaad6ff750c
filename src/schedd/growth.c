#include "schedd/growth.h"

#include <inttypes.h>

#include "job/job_usage.h"

#define FIRST_REQUEST "FirstRequestMemory"

/* In MiB. */
enum { LEAST_STEP = 128, LEAST_CAP = 1024, CAP_TIMES_FIRST = 8, MOST_LISTED = 100 };

static int64_t mib_in(const struct classad *job, const char *name, int64_t fallback)
{
    return CLAMP(classad_int_or(job, name, fallback), 0, INT32_MAX);
}

/* A request that reads MemoryUsage has grown by now. */
static int64_t first_mib(const struct classad *job, int64_t had_mib)
{
    return mib_in(job, FIRST_REQUEST, MIN(mib_in(job, "RequestMemory", had_mib), had_mib));
}

/* RetryRequestMemory is a list of sizes, or false. */
static int64_t listed_mib(const struct classad *job, int index)
{
    g_autofree char *text = g_strdup_printf("RetryRequestMemory[%d]", index);
    struct classad *holder = classad_new();
    int64_t size;

    classad_chain(holder, job);
    classad_set_text(holder, "the size", text, CLASSAD_NEW, NULL);
    size = mib_in(holder, "the size", 0);
    classad_unref(holder);
    return size;
}

struct step {
    int64_t next_mib;
    int64_t cap_mib;
};

static struct step listed_step(const struct classad *job, int64_t had_mib)
{
    struct step step = { 0 };
    int64_t size;

    for (int i = 0; i < MOST_LISTED && (size = listed_mib(job, i)) > 0; i++) {
        if (size > had_mib && !step.next_mib)
            step.next_mib = size;
        step.cap_mib = MAX(step.cap_mib, size);
    }
    return step;
}

/* Left to itself it asks for no more than its machine has, since no other may have more. */
static struct step own_step(const struct classad *job, const struct outcome *run, int64_t had_mib)
{
    int64_t peak_mib = MIN(run->peak_memory_kib / 1024, INT32_MAX);
    int64_t guess_mib = MAX(2 * had_mib, MAX(peak_mib + peak_mib / 4, LEAST_STEP));
    int64_t cap_mib = MAX(CAP_TIMES_FIRST * first_mib(job, had_mib), LEAST_CAP);

    if (!job_requests_memory(job) || cap_mib > run->code)
        cap_mib = run->code;
    cap_mib = mib_in(job, "MaxRequestMemory", cap_mib);
    return (struct step){ MIN(mib_in(job, "NextRequestMemory", guess_mib), cap_mib), cap_mib };
}

bool growth_grant(struct classad *job, const struct outcome *run, char **reason)
{
    bool is_guess = !job_requests_memory(job);
    int64_t had_mib = MIN(run->slot_memory_mib, INT32_MAX);
    struct step step = classad_lookup(job, "RetryRequestMemory") ? listed_step(job, had_mib)
                                                                 : own_step(job, run, had_mib);
    g_autofree char *cause =
        is_guess
            ? g_strdup("The job gave no request_memory, and its machine ran short")
            : g_strdup_printf("The job needed more than its %" PRId64 " MB of memory", had_mib);

    if (step.next_mib <= had_mib) {
        *reason = g_strconcat(cause, "; raise RequestMemory with xqedit, and release it", NULL);
        return false;
    }
    *reason =
        g_strdup_printf("%s; it runs again with %" PRId64 " MB, and may get up to %" PRId64 " MB",
                        cause, step.next_mib, step.cap_mib);
    classad_set_int(job, FIRST_REQUEST, first_mib(job, had_mib));
    classad_set_int(job, "RequestMemory", step.next_mib);
    if (is_guess)
        classad_set_int(job, JOB_GUESSED_MEMORY, step.next_mib);
    return true;
}

void growth_carry_over(struct classad *job, const struct classad *earlier)
{
    int64_t grown_mib = mib_in(earlier, "RequestMemory", 0);
    int64_t own_mib = mib_in(job, "RequestMemory", 0);

    if (!classad_lookup(earlier, FIRST_REQUEST) || grown_mib <= own_mib)
        return;
    if (!job_requests_memory(job))
        classad_set_int(job, JOB_GUESSED_MEMORY, grown_mib);
    classad_set_int(job, FIRST_REQUEST, own_mib);
    classad_set_int(job, "RequestMemory", grown_mib);
}
