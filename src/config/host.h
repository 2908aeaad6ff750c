/* host.h - what this computer is, and how much of it this process may use. */
#ifndef XP_CONFIG_HOST_H
#define XP_CONFIG_HOST_H

#include <stdint.h>

/* As ads name them in Arch and OpSys. */
const char *host_arch(void);
#define HOST_OPSYS "LINUX"

/* `root` goes before /proc and /sys: it is "" except in tests. */

/* The processors of the affinity mask, or fewer under a cgroup's quota; at least 1. */
int64_t host_cpus(const char *root);
/* The physical memory, or less under a cgroup's limit. */
int64_t host_memory_mib(const char *root);

#endif
