/* process_tree.h - sets of processes, and what /proc says that each has used. */
#ifndef XP_BASE_PROCESS_TREE_H
#define XP_BASE_PROCESS_TREE_H

#include <stdint.h>
#include <sys/types.h>

/* Starts zeroed; ends with free(pids->at). */
struct pids {
    pid_t *at;
    size_t count;
    size_t capacity;
};

void pids_add(struct pids *pids, pid_t pid);
/* Adds those that a file lists, with blanks or lines between them. A missing file lists none. */
void pids_add_listed(struct pids *pids, const char *path);
/* The same for one that is open, which is read from its start. */
void pids_add_from(struct pids *pids, int fd);
void pids_add_children(struct pids *pids, pid_t parent);
/* Adds all that descend from those in the set, each after its parent. */
void pids_add_descendants(struct pids *pids);

struct cpu_time {
    int64_t user_us;
    int64_t system_us;
};

/* That of the processes, and of the children that they have reaped. */
struct cpu_time pids_cpu_time(const struct pids *pids);

/* How many of their threads run, or wait for a processor or a disk, as the load average counts. */
int pids_count_active(const struct pids *pids);
/* The device of a process's controlling terminal, or 0. */
dev_t pid_terminal(pid_t pid);

/* The sum of the numbers that follow these labels at the start of a line; 0 if there is no such
 * file. The list ends with NULL. */
int64_t sum_figures(const char *path, const char *const *labels);

#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })

#endif
