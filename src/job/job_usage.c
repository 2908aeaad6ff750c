#include "job/job_usage.h"

bool job_requests_memory(const struct classad *job)
{
    const struct classad_expr *request = classad_lookup(job, "RequestMemory");
    const struct classad_expr *guess = classad_lookup(job, JOB_GUESSED_MEMORY);

    return request && !(guess && classad_expr_equal(request, guess));
}

void job_set_usage(struct classad *job, const struct usage *usage)
{
    if (usage->peak_memory_kib > 0) {
        classad_set_int(job, "ResidentSetSize", usage->peak_memory_kib);
        classad_set_int(job, "MemoryUsage", (usage->peak_memory_kib + 1023) / 1024);
    }
    if (usage->memory_kib > 0)
        classad_set_int(job, "ImageSize", usage->peak_memory_kib);
    if (usage->disk_kib > 0)
        classad_set_int(job, "DiskUsage", usage->disk_kib);
}
