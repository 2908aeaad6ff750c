/* ushers.h - threads that start a process without a copy of the launcher's memory.
 *
 * vfork() saves a third of a short job's cost, but stops its caller until the child has exec'd, and
 * the child's files may hang. So each call is made by a thread that has nothing else to do. Such a
 * thread lasts as long as the launcher, since its children die with it. */
#ifndef XP_LAUNCHER_USHERS_H
#define XP_LAUNCHER_USHERS_H

#include "base/launch.h"
#include "base/process_tree.h"

struct ushers;

/* Runs in the child, with all signals blocked, and must exec or _exit. It shares the launcher's
 * memory, so it must not allocate, take a lock or change its user. */
typedef void usher_child_fn(const struct launch_request *request, pid_t launcher, int report_fd);

struct ushers *ushers_new(usher_child_fn *in_child);
/* Returns the pid as soon as there is one, or -1 if no thread is free or no process can be made. */
pid_t ushers_spawn(struct ushers *ushers, const struct launch_request *request, int report_fd);
/* Adds the unreaped children of these threads. */
void ushers_add_children(const struct ushers *ushers, struct pids *children);

#endif
