/* descriptor.h - what a process's descriptors refer to, and the calls that take any of them. */
#ifndef XP_SIMULATION_OS_DESCRIPTOR_H
#define XP_SIMULATION_OS_DESCRIPTOR_H

#include <stdbool.h>
#include <sys/types.h>

#include "simulation/os/process.h"

struct description;

/* Any but the first may be NULL. */
struct description_kind {
    /* When a read will not have to wait, as far as is known. If that becomes sooner, whoever makes
     * it so wakes the waiter. */
    int64_t (*readable_us)(const struct description *description);
    ssize_t (*read)(struct description *description, void *bytes, size_t size);
    ssize_t (*write)(struct description *description, const void *bytes, size_t size);
    size_t (*count_unread)(const struct description *description);
    void (*close)(struct description *description);
};

/* The first member of each kind's struct. */
struct description {
    const struct description_kind *kind;
    bool never_blocks;
    int references;
    struct process *waiter;
};

/* For the first of those. */
int64_t description_is_always_readable(const struct description *description);

/* Gives it the running process's lowest free number. */
int descriptor_add(struct description *description);
void descriptor_give(struct process *process, int fd, struct description *description);
/* One that is always at its end, and takes any write, as /dev/null does. */
int descriptor_add_null(void);
/* NULL, with errno, unless it is open and, if `kind` is not NULL, of that kind. */
void *descriptor_find(int fd, const struct description_kind *kind);
/* False if it would have to wait and must not. */
bool description_await(struct description *description);
void descriptors_close_all(struct process *process);

#endif
