#include "unit/frames.h"

struct frame unit_frame(const struct frame_buffer *buffer, int type, int index)
{
    for (size_t at = 0, size = 0; at < buffer->size; at += size) {
        struct frame frame;

        size = frame_measure(buffer->data + at, NULL);
        frame = frame_open(buffer->data + at, size);
        if (frame.type == type && index-- == 0)
            return frame;
    }
    return (struct frame){ .bad = true };
}

int unit_count_frames(const struct frame_buffer *buffer, int type)
{
    int count = 0;

    while (!unit_frame(buffer, type, count).bad)
        count++;
    return count;
}
