/* cgroup.h - a control group for each job, of version 2 or 1, below the launcher's own.
 *
 * The kernel then holds the job to its memory, shares out the processors by request, and knows its
 * processes. Where no group can be made, a job has none, and all here does nothing. */
#ifndef XP_LAUNCHER_CGROUP_H
#define XP_LAUNCHER_CGROUP_H

#include <stdbool.h>

#include "base/process_tree.h"

struct cgroups;
struct cgroup;

/* Empties and removes the groups that an earlier launcher of that pool left. `root` goes before
 * /proc and /sys: it is "" except in tests. */
struct cgroups *cgroups_new(const char *root, const char *pool_dir);
void cgroups_free(struct cgroups *cgroups);

/* NULL if none can be made. The other functions accept that. A limit of 0 is none. */
struct cgroup *cgroup_new(struct cgroups *cgroups, int64_t token, int64_t cpus, int64_t memory_kib);
/* A group that is not empty yet is removed along with a later one. */
void cgroup_free(struct cgroup *cgroup);

/* For a child that has just been forked. */
void cgroup_enter(const struct cgroup *cgroup);
void cgroup_add_members(const struct cgroup *cgroup, struct pids *members);
void cgroup_kill(const struct cgroup *cgroup);
/* Without the page cache. */
int64_t cgroup_memory_kib(const struct cgroup *cgroup);
/* Whether the kernel has killed a member for want of memory, the group's or the host's. */
bool cgroup_ran_out(const struct cgroup *cgroup);
/* Whether its own limit may be the cause. In version 1 the page cache can make it seem so. */
bool cgroup_met_limit(const struct cgroup *cgroup);

#endif
