/* child.h - starts a machine manager's child, in a process group of its own. */
#ifndef XP_MPIEXEC_CHILD_H
#define XP_MPIEXEC_CHILD_H

#include <sys/types.h>

enum { CHILD_MOST_FDS = 4 };

struct child_order {
    const char *program;
    char *const *arguments;
    char *const *environment;
    const char *directory;
    int fds[CHILD_MOST_FDS]; /* what it gets as 0, 1 and so on; the last may be -1. It gets no other
                              */
};

/* Returns its pid, or -1 with errno. It is safe among threads. */
pid_t child_start(const struct child_order *order);

#endif
