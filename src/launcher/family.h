/* family.h - all the processes of one job: those in its cgroup, or else those that /proc shows to
 * be its descendants and its orphans. */
#ifndef XP_LAUNCHER_FAMILY_H
#define XP_LAUNCHER_FAMILY_H

#include <sys/resource.h>

#include "base/outcome.h"
#include "launcher/cgroup.h"

struct family {
    pid_t head;
    uid_t uid;
    /* Whether a child of the launcher heads a family of its own, which spares a look at it. */
    bool (*is_head)(pid_t pid, void *context);
    void *context;
    struct cgroup *cgroup; /* may be NULL */
    struct usage usage;    /* as last measured */
    int64_t mapped_kib;    /* the most of files that one of them had in memory */
};

/* Returns how many they are. */
int family_signal(const struct family *family, int signal);
/* Updates all of its usage but the disk. Memory that processes share is slow to count only once,
 * so that is done only if it decides whether they have more than `limit_kib`. */
void family_measure(struct family *family, int64_t limit_kib);
/* The most memory that it had, given what wait4() said of its head. */
int64_t family_peak_kib(const struct family *family, const struct rusage *head);

#endif
