#include "simulation/os/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/control.h"
#include "simulation/os/stand_in.h"
#include "simulation/story.h"

void descriptor_give(struct process *process, int fd, struct description *description)
{
    process->descriptors[fd] = description;
    description->references++;
}

int descriptor_add(struct description *description)
{
    int fd = LISTEN_FD + 1;

    while (self->descriptors[fd]) {
        if (++fd == MOST_DESCRIPTORS)
            story_fail("the %s leaks descriptors", self->program->name);
    }
    descriptor_give(self, fd, description);
    return fd;
}

int64_t description_is_always_readable(const struct description *description UNUSED)
{
    return 0;
}

int descriptor_add_null(void)
{
    static const struct description_kind kind = { .readable_us = description_is_always_readable };
    static struct description null = { .kind = &kind };

    return descriptor_add(&null);
}

void *descriptor_find(int fd, const struct description_kind *kind)
{
    struct description *found = fd >= 0 && fd < MOST_DESCRIPTORS ? self->descriptors[fd] : NULL;

    if (found && (!kind || found->kind == kind))
        return found;
    errno = EBADF;
    return NULL;
}

static void release(struct process *process, int fd)
{
    struct description *description = g_steal_pointer(&process->descriptors[fd]);

    if (description && --description->references == 0 && description->kind->close)
        description->kind->close(description);
}

void descriptors_close_all(struct process *process)
{
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++)
        release(process, fd);
}

STAND_IN(close);
int stand_in_close(int fd)
{
    if (!descriptor_find(fd, NULL))
        return -1;
    release(self, fd);
    return 0;
}

STAND_IN(fcntl);
int stand_in_fcntl(int fd, int command, ...)
{
    struct description *description = descriptor_find(fd, NULL);
    va_list arguments;

    if (!description)
        return -1;
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        return descriptor_add(description);
    va_start(arguments, command);
    if (command == F_SETFL)
        description->never_blocks = va_arg(arguments, int) & O_NONBLOCK;
    va_end(arguments);
    return command == F_GETFL && description->never_blocks ? O_NONBLOCK : 0;
}

/* Its callers only ever ask FIONREAD. */
STAND_IN(ioctl);
int stand_in_ioctl(int fd, unsigned long request, ...)
{
    const struct description *description = descriptor_find(fd, NULL);
    va_list arguments;

    if (!description || request != FIONREAD || !description->kind->count_unread)
        return -1;
    va_start(arguments, request);
    *va_arg(arguments, int *) = (int)description->kind->count_unread(description);
    va_end(arguments);
    return 0;
}

/* Reading and writing */

bool description_await(struct description *description)
{
    for (int64_t at_us; (at_us = description->kind->readable_us(description)) > world_now_us;) {
        if (description->never_blocks) {
            errno = EAGAIN;
            return false;
        }
        description->waiter = self;
        process_wait(at_us);
    }
    return true;
}

STAND_IN(read);
ssize_t stand_in_read(int fd, void *bytes, size_t size)
{
    struct description *description = descriptor_find(fd, NULL);

    if (!description || !description_await(description))
        return -1;
    return description->kind->read ? description->kind->read(description, bytes, size) : 0;
}

STAND_IN(write);
ssize_t stand_in_write(int fd, const void *bytes, size_t size)
{
    struct description *description = descriptor_find(fd, NULL);

    if (!description)
        return -1;
    return description->kind->write ? description->kind->write(description, bytes, size)
                                    : (ssize_t)size;
}

/* Either may stop short, so the first part will do. */
STAND_IN(readv);
ssize_t stand_in_readv(int fd, const struct iovec *parts, int count UNUSED)
{
    return stand_in_read(fd, parts->iov_base, parts->iov_len);
}

STAND_IN(writev);
ssize_t stand_in_writev(int fd, const struct iovec *parts, int count UNUSED)
{
    return stand_in_write(fd, parts->iov_base, parts->iov_len);
}

/* Returns how many are ready, and lowers *next_us to when the first is. Writes never wait. */
static int look_at(struct pollfd *watched, nfds_t count, int64_t *next_us)
{
    int ready = 0;

    for (struct pollfd *each = watched; each < watched + count; each++) {
        struct description *description = descriptor_find(each->fd, NULL);
        int64_t at_us = NEVER;

        if (description && each->events & (POLLIN | POLLRDHUP)) {
            at_us = description->kind->readable_us(description);
            description->waiter = self;
        }
        each->revents = at_us <= world_now_us ? POLLIN : 0;
        if (description)
            each->revents |= each->events & POLLOUT;
        ready += each->revents != 0;
        *next_us = MIN(*next_us, each->revents ? world_now_us : at_us);
    }
    return ready;
}

/* One that may wait always lets others run, as a busy host would. */
STAND_IN(poll);
int stand_in_poll(struct pollfd *watched, nfds_t count, int timeout_ms)
{
    int64_t ends_us = host_boot_us(self->host) + timeout_ms * MILLISECOND;

    for (bool has_waited = timeout_ms == 0;; has_waited = true) {
        int64_t next_us = timeout_ms < 0 ? NEVER : host_time_of(self->host, ends_us);
        int ready = look_at(watched, count, &next_us);

        if (has_waited && (ready > 0 || (timeout_ms >= 0 && host_boot_us(self->host) >= ends_us)))
            return ready;
        process_wait(next_us);
    }
}
