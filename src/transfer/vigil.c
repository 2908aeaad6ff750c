#include "transfer/vigil.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/descriptors.h"

enum { ONE_DESCRIPTOR_IN = 4, MOST_VIGILS = 4096 };

static atomic_int vigil_count;

bool vigil_begin(struct vigil *vigil, int fd)
{
    if (++vigil_count > descriptors_share(ONE_DESCRIPTOR_IN, MOST_VIGILS) ||
        (vigil->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0) {
        vigil_count--;
        return false;
    }
    fcntl(vigil->fd, F_SETSIG, SIGURG); /* which does nothing, unlike SIGIO */
    vigil->lease = fcntl(vigil->fd, F_SETLEASE, F_RDLCK) == 0 ? F_RDLCK : F_UNLCK;
    return true;
}

bool vigil_is_blind(const struct vigil *vigil)
{
    return vigil->lease == F_UNLCK;
}

bool vigil_is_disturbed(const struct vigil *vigil)
{
    return !vigil_is_blind(vigil) && fcntl(vigil->fd, F_GETLEASE) != vigil->lease;
}

bool vigil_tighten(struct vigil *vigil)
{
    if (vigil_is_blind(vigil) || vigil_is_disturbed(vigil) ||
        fcntl(vigil->fd, F_SETLEASE, F_WRLCK) < 0)
        return false;
    vigil->lease = F_WRLCK;
    return true;
}

/* A child that is about to exec may share the descriptor, and would keep the lease alive. */
void vigil_end(struct vigil *vigil)
{
    if (!vigil_is_blind(vigil))
        fcntl(vigil->fd, F_SETLEASE, F_UNLCK);
    close(vigil->fd);
    vigil_count--;
}
