/* frames.h - looking at what code under test has written to a peer. */
#ifndef XP_TESTS_FRAMES_H
#define XP_TESTS_FRAMES_H

#include "base/frame.h"

/* How many frames of this type the buffer holds. */
int unit_count_frames(const struct frame_buffer *buffer, int type);
/* The one of them with this index; a bad frame if there is none. */
struct frame unit_frame(const struct frame_buffer *buffer, int type, int index);

#endif
