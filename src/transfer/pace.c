#include "transfer/pace.h"

#include <glib.h>

/* Far beyond any real figure, yet safe to add up. */
#define LARGEST_FIGURE (INT64_C(1) << 55)

struct pace pace_of(int64_t bytes, int64_t began_us, int64_t ended_us)
{
    return (struct pace){ bytes, ended_us - began_us, began_us, ended_us };
}

void pace_add(struct pace *sum, struct pace more)
{
    if (more.bytes == 0)
        return;
    sum->began_us = sum->bytes > 0 ? MIN(sum->began_us, more.began_us) : more.began_us;
    sum->ended_us = MAX(sum->ended_us, more.ended_us);
    sum->busy_us = MIN(sum->busy_us + more.busy_us, LARGEST_FIGURE);
    sum->bytes = MIN(sum->bytes + more.bytes, LARGEST_FIGURE);
}

int64_t pace_duration_us(const struct pace *pace)
{
    return MIN(pace->busy_us, pace->ended_us - pace->began_us);
}

void pace_put(struct frame_buffer *out, const struct pace *pace)
{
    frame_put_int(out, pace->bytes);
    frame_put_int(out, pace->busy_us);
    frame_put_int(out, pace->began_us);
    frame_put_int(out, pace->ended_us);
}

struct pace pace_get(struct frame *in)
{
    struct pace pace = { .bytes = frame_get_range(in, 0, LARGEST_FIGURE) };

    pace.busy_us = frame_get_range(in, 0, LARGEST_FIGURE);
    pace.began_us = frame_get_range(in, 0, LARGEST_FIGURE);
    pace.ended_us = frame_get_range(in, pace.began_us, LARGEST_FIGURE);
    return pace;
}
