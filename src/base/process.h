/* process.h - finding xpool's own programs, and leaving no process behind. */
#ifndef XP_BASE_PROCESS_H
#define XP_BASE_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/process_tree.h"

/* Of the thread that opens it. Orphans fall to the first thread. */
#define PROCESS_CHILDREN_PATH "/proc/thread-self/children"

/* The path of a file named from the running program's folder, or NULL. Free it with free(). */
char *process_path_beside(const char *relative, struct xp_error *err);
/* Unblocks every signal and restores its default action. */
void process_reset_signals(void);

/* Makes this process the parent of all of its descendants that lose theirs. */
int process_adopt_orphans(struct xp_error *err);
/* Marks all that this process starts from now on as that pool's. */
void process_mark_pool(const char *pool_dir);
/* Marks a process, and all that it starts from now on, as the family of that pid. */
void process_mark_family(pid_t pid);
/* The pid that it is marked with, or 0. */
pid_t process_family(pid_t pid);
/* Its real uid, or -1. */
uid_t process_user(pid_t pid);

/* Gives up root for good, with that user's groups. A uid without an account also keeps its files
 * to itself and gains nothing from setuid programs. Returns -1 with errno. */
int process_become(uid_t uid);

/* Kills each of these children that `is_known` disowns, and returns how many there are. Their
 * children are adopted in turn, so call it again after each SIGCHLD until it returns 0. Only
 * unreaped children are signalled, and their pids cannot have been reused. */
int process_kill_strays(const struct pids *children, bool (*is_known)(pid_t pid, void *context),
                        void *context);

/* These two are for orphans that fall to no process of xpool's. They search the whole host, and
 * wait a moment for the deaths. The first spares the caller's own session, which is the daemons'.
 */
void process_kill_pools(const char *pool_dir);
void process_kill_session(pid_t session);

#endif
