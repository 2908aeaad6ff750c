#include "base/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/memory.h"

enum { READ_SIZE = 16 << 10 };

void channel_close(struct channel *channel)
{
    if (channel->fd >= 0)
        close(channel->fd);
    frame_buffer_clear(&channel->out);
    free(channel->in);
    *channel = (struct channel){ .fd = -1 };
}

int channel_flush(struct channel *channel)
{
    struct frame_buffer *out = &channel->out;

    while (out->size > 0) {
        ssize_t sent = send(channel->fd, out->data, out->size, MSG_NOSIGNAL);

        if (sent < 0 && errno == EINTR)
            continue;
        if (sent < 0)
            return errno == EAGAIN ? 0 : -1;
        out->size -= sent;
        memmove(out->data, out->data + sent, out->size);
    }
    return 1;
}

int channel_fill(struct channel *channel)
{
    ssize_t count;

    if (channel->in_start > 0) {
        channel->in_end -= channel->in_start;
        memmove(channel->in, channel->in + channel->in_start, channel->in_end);
        channel->in_start = 0;
    }
    if (channel->in_capacity - channel->in_end < READ_SIZE) {
        channel->in_capacity = 2 * channel->in_end + READ_SIZE;
        channel->in = xp_realloc(channel->in, channel->in_capacity);
    }
    count =
        read(channel->fd, channel->in + channel->in_end, channel->in_capacity - channel->in_end);
    if (count < 0 && (errno == EINTR || errno == EAGAIN))
        return 0;
    if (count <= 0)
        return -1;
    channel->in_end += count;
    return 0;
}

int channel_next(struct channel *channel, struct frame *frame, struct xp_error *err)
{
    size_t available = channel->in_end - channel->in_start;
    ssize_t size;

    if (available < FRAME_HEADER_SIZE)
        return 0;
    size = frame_measure(channel->in + channel->in_start, err);
    if (size < 0)
        return -1;
    if (available < (size_t)size)
        return 0;
    *frame = frame_open(channel->in + channel->in_start, size);
    channel->in_start += size;
    return 1;
}
