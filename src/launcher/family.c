#include "launcher/family.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/process.h"

enum { MOST_STOP_ROUNDS = 8 };

/* Anyone can give a process any mark, so that counts only for the same user's. */
static bool is_orphan_of(const struct family *family, pid_t child)
{
    return getsid(child) == family->head ||
           (process_family(child) == family->head && process_user(child) == family->uid);
}

static struct pids members_of(const struct family *family)
{
    struct pids members = { 0 };
    struct pids children = { 0 };

    cgroup_add_members(family->cgroup, &members);
    if (members.count > 0)
        return members;
    pids_add(&members, family->head);
    pids_add_children(&children, getpid());
    for (size_t i = 0; i < children.count; i++) {
        pid_t child = children.at[i];

        if (!family->is_head(child, family->context) && is_orphan_of(family, child))
            pids_add(&members, child);
    }
    free(children.at);
    pids_add_descendants(&members);
    return members;
}

/* One that is not stopped yet may start another. */
int family_signal(const struct family *family, int signal)
{
    size_t count = 0;

    for (int round = 0; round < (signal == SIGSTOP ? MOST_STOP_ROUNDS : 1); round++) {
        struct pids members = members_of(family);

        for (size_t i = 0; i < members.count; i++)
            kill(members.at[i], signal);
        free(members.at);
        if (members.count == count)
            break;
        count = members.count;
    }
    return (int)count;
}

static int64_t figures_kib(pid_t pid, const char *name, const char *const *labels)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    return sum_figures(path, labels);
}

static int64_t sampled_memory_kib(const struct pids *members, int64_t limit_kib)
{
    int64_t largest = 0;
    int64_t sum = 0;

    for (size_t i = 0; i < members->count; i++) {
        int64_t own =
            figures_kib(members->at[i], "status", LABELS("RssAnon:", "RssShmem:", "VmSwap:"));

        largest = MAX(largest, own);
        sum += own;
    }
    if (sum <= limit_kib || largest > limit_kib)
        return sum;
    sum = 0;
    for (size_t i = 0; i < members->count; i++)
        sum += figures_kib(members->at[i], "smaps_rollup",
                           LABELS("Pss_Anon:", "Pss_Shmem:", "SwapPss:"));
    return MAX(sum, largest);
}

void family_measure(struct family *family, int64_t limit_kib)
{
    struct pids members = members_of(family);
    struct cpu_time cpu = pids_cpu_time(&members);
    struct usage *usage = &family->usage;

    if (!(usage->memory_kib = cgroup_memory_kib(family->cgroup)))
        usage->memory_kib = sampled_memory_kib(&members, limit_kib);
    usage->peak_memory_kib = MAX(usage->peak_memory_kib, usage->memory_kib);
    usage->user_cpu_us = MAX(usage->user_cpu_us, cpu.user_us);
    usage->system_cpu_us = MAX(usage->system_cpu_us, cpu.system_us);
    for (size_t i = 0; i < members.count; i++) {
        int64_t mapped_kib = figures_kib(members.at[i], "status", LABELS("RssFile:"));

        family->mapped_kib = MAX(family->mapped_kib, mapped_kib);
    }
    free(members.at);
}

/* The kernel's figure has the peaks between samples, but also the files that were mapped. Those
 * come in many pages to a fault, and the process's own memory mostly in one. */
int64_t family_peak_kib(const struct family *family, const struct rusage *head)
{
    int64_t faulted_kib = head->ru_minflt * (sysconf(_SC_PAGESIZE) / 1024);

    return MAX(family->usage.peak_memory_kib,
               MIN(head->ru_maxrss - family->mapped_kib, faulted_kib));
}
