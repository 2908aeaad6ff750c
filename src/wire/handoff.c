#include "wire/handoff.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/channel.h"
#include "wire/local_socket.h"

struct parcel {
    char byte;
    struct iovec data;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message;
};

static void parcel_init(struct parcel *parcel)
{
    *parcel = (struct parcel){
        .data = { &parcel->byte, 1 },
        .message = { .msg_iov = &parcel->data,
                     .msg_iovlen = 1,
                     .msg_control = parcel->control,
                     .msg_controllen = sizeof parcel->control },
    };
}

int handoff_send(int socket_fd, int fd)
{
    struct parcel parcel;
    struct cmsghdr *header = (struct cmsghdr *)parcel.control;

    parcel_init(&parcel);
    header->cmsg_len = CMSG_LEN(sizeof fd);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    return sendmsg(socket_fd, &parcel.message, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

void handoff_give(int courier_fd, int fd)
{
    if (fd >= 0) {
        handoff_send(courier_fd, fd);
        close(fd);
    }
    close(courier_fd);
}

int handoff_receive(int socket_fd)
{
    struct parcel parcel;
    int fd;

    parcel_init(&parcel);
    parcel.message.msg_controllen = CMSG_LEN(sizeof fd); /* the padding would hold a second */
    if (TEMP_FAILURE_RETRY(recvmsg(socket_fd, &parcel.message, MSG_CMSG_CLOEXEC)) < 0)
        return -1;
    if (parcel.message.msg_controllen < CMSG_LEN(sizeof fd)) {
        errno = parcel.message.msg_flags & MSG_CTRUNC ? EMFILE : ENOMSG;
        return -1;
    }
    memcpy(&fd, CMSG_DATA((struct cmsghdr *)parcel.control), sizeof fd);
    return fd;
}

int handoff_pick_up(const char *pool_dir, enum role daemon, int64_t ticket, struct xp_error *err)
{
    struct channel courier = { .fd = local_socket_connect(pool_dir, daemon, 0, err) };
    int fd;

    if (courier.fd < 0)
        return -1;
    frame_begin(&courier.out, MSG_HELLO);
    local_socket_put_hello(&courier.out, ROLE_COURIER);
    frame_begin(&courier.out, MSG_PICK_UP);
    frame_put_int(&courier.out, ticket);
    channel_flush(&courier);
    if ((fd = handoff_receive(courier.fd)) >= 0)
        fcntl(fd, F_SETFL, 0);
    channel_close(&courier);
    return fd < 0 ? xp_fail(err, "the %s has no tunnel to give", role_name(daemon)) : fd;
}
