#include "mpiexec/child.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>

pid_t child_start(const struct child_order *order)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    int count = 0;
    pid_t pid;
    int code;

    posix_spawn_file_actions_init(&actions);
    for (; count < CHILD_MOST_FDS && order->fds[count] >= 0; count++)
        posix_spawn_file_actions_adddup2(&actions, order->fds[count], count);
    posix_spawn_file_actions_addclosefrom_np(&actions, count);
    posix_spawn_file_actions_addchdir_np(&actions, order->directory);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    code = posix_spawn(&pid, order->program, &actions, &attributes, order->arguments,
                       order->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = code;
    return code == 0 ? pid : -1;
}
