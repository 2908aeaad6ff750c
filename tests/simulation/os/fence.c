#include "simulation/os/fence.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "simulation/os/stand_in.h"
#include "simulation/story.h"

#define FORBID(name)                                                                               \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1),                                         \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP)

static void on_forbidden(int signal UNUSED, siginfo_t *call, void *context UNUSED)
{
    story_fail("the system call %d has no stand-in; see os/stand_in.h", call->si_syscall);
}

ORIGINAL(prctl);

void fence_raise(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        FORBID(kill),
        FORBID(pidfd_send_signal),
        FORBID(clone),
        FORBID(clone3),
        FORBID(execve),
        FORBID(setsid),
        FORBID(socket),
        FORBID(getdents64),
        FORBID(clock_nanosleep),
        FORBID(timer_create),
        FORBID(epoll_create1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };

    sigaction(SIGSYS, &(struct sigaction){ .sa_sigaction = on_forbidden, .sa_flags = SA_SIGINFO },
              NULL);
    original_prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L);
    original_prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER,
                   &(struct sock_fprog){ G_N_ELEMENTS(rules), rules });
}
