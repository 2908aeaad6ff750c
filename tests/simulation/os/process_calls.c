/* process_calls.c - the system calls about processes and signals. */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "simulation/os/process.h"
#include "simulation/os/stand_in.h"

ORIGINAL(exit);
STAND_IN(exit);
void stand_in_exit(int code)
{
    if (!self)
        original_exit(code);
    process_exit(code);
}

ORIGINAL(_exit);
STAND_IN(_exit);
void stand_in__exit(int code)
{
    if (!self)
        original__exit(code);
    process_exit(code);
}

STAND_IN(g_usleep);
void stand_in_g_usleep(gulong span_us)
{
    process_sleep((int64_t)span_us);
}

/* Who it is */

STAND_IN(getpid);
pid_t stand_in_getpid(void)
{
    return self->pid;
}

STAND_IN(getppid);
pid_t stand_in_getppid(void)
{
    return self->parent ? self->parent->pid : 1;
}

STAND_IN(getsid);
pid_t stand_in_getsid(pid_t pid)
{
    return process_of(pid) ? process_of(pid)->session : -1;
}

STAND_IN(getpgid);
pid_t stand_in_getpgid(pid_t pid)
{
    return process_of(pid) ? process_of(pid)->group : -1;
}

STAND_IN(getpgrp);
pid_t stand_in_getpgrp(void)
{
    return self->group;
}

STAND_IN(setpgid);
int stand_in_setpgid(pid_t pid UNUSED, pid_t group UNUSED)
{
    self->group = self->pid;
    return 0;
}

STAND_IN(setsid);
pid_t stand_in_setsid(void)
{
    return self->session = self->group = self->pid;
}

STAND_IN(prctl);
int stand_in_prctl(int option, ...)
{
    va_list arguments;

    va_start(arguments, option);
    if (option == PR_SET_PDEATHSIG)
        self->signal_at_parents_end = va_arg(arguments, int);
    va_end(arguments);
    self->adopts_orphans |= option == PR_SET_CHILD_SUBREAPER;
    return 0;
}

STAND_IN(getrlimit);
int stand_in_getrlimit(__rlimit_resource_t resource UNUSED, struct rlimit *limit)
{
    *limit = (struct rlimit){ 4096, 4096 };
    return 0;
}

STAND_IN(setrlimit);
int stand_in_setrlimit(__rlimit_resource_t resource UNUSED, const struct rlimit *limit UNUSED)
{
    return 0;
}

/* Signals */

STAND_IN(signal);
sighandler_t stand_in_signal(int number, sighandler_t handler)
{
    sighandler_t earlier = self->handlers[number];

    self->handlers[number] = handler;
    return earlier;
}

/* Its callers only ever set the whole mask. */
/* Only the planner sets one, and no fault here lasts until it would go off. */
STAND_IN(alarm);
unsigned stand_in_alarm(unsigned seconds UNUSED)
{
    return 0;
}

STAND_IN(sigprocmask);
int stand_in_sigprocmask(int how UNUSED, const sigset_t *restrict set,
                         sigset_t *restrict earlier UNUSED)
{
    self->blocked_signals = 0;
    for (int number = 1; number < NSIG; number++)
        self->blocked_signals |= (uint64_t)(sigismember(set, number) == 1) << (number - 1);
    return 0;
}

STAND_IN(kill);
int stand_in_kill(pid_t pid, int number)
{
    g_autoptr(GPtrArray) targets = g_ptr_array_new();

    for (guint i = 0; i < processes->len; i++) {
        struct process *process = processes->pdata[i];

        if (process->pid == pid || process->group == -pid)
            g_ptr_array_add(targets, process);
    }
    for (guint i = 0; i < targets->len; i++)
        process_signal(targets->pdata[i], number);
    errno = ESRCH;
    return targets->len > 0 ? 0 : -1;
}

STAND_IN(raise);
int stand_in_raise(int number)
{
    return stand_in_kill(self->pid, number);
}

/* Children */

STAND_IN(wait4);
pid_t stand_in_wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
    struct process *child;

    while (!(child = process_ended_child(self, pid)) && !(options & WNOHANG))
        process_wait(NEVER);
    if (!child)
        return 0;
    if (status)
        *status = child->status;
    if (usage)
        *usage = (struct rusage){ 0 };
    process_reap(child);
    return child->pid;
}

ORIGINAL(waitpid);
STAND_IN(waitpid);
pid_t stand_in_waitpid(pid_t pid, int *status, int options)
{
    if (!self)
        return original_waitpid(pid, status, options);
    return stand_in_wait4(pid, status, options, NULL);
}

/* Its callers only ever look, and neither wait nor reap. */
STAND_IN(waitid);
int stand_in_waitid(idtype_t type, id_t id, siginfo_t *found, int options UNUSED)
{
    const struct process *child = process_ended_child(self, type == P_PID ? (pid_t)id : -1);

    found->si_pid = child ? child->pid : 0;
    found->si_code = child && WIFSIGNALED(child->status) ? CLD_KILLED : CLD_EXITED;
    return 0;
}
