/* host.h - what this computer is, and how much of it this process may use. */
#ifndef XP_CONFIG_HOST_H
#define XP_CONFIG_HOST_H

#include <stdint.h>

/* As ads name them in Arch and OpSys. */
const char *host_arch(void);
#define HOST_OPSYS "LINUX"

struct host_distribution {
    const char *name;           /* as HTCondor spells it: "Debian" */
    const char *name_and_major; /* "Debian12" */
    const char *code_name;      /* "bookworm", or else the version as it is written */
    int major;
    int minor;
};

/* It lasts as long as the process. */
const struct host_distribution *host_distribution(void);

/* `root` goes before /proc and /sys: it is "" except in tests. */

/* The processors of the affinity mask, or fewer under a cgroup's quota; at least 1. */
int64_t host_cpus(const char *root);
/* The physical memory, or less under a cgroup's limit. */
int64_t host_memory_mib(const char *root);
/* The top speed of the first processor or, if that is not told, its speed now; 0 if neither is. */
int64_t host_clock_mhz(const char *root);

#endif
