/* link.h - the rank's end of the socket to its machine manager, and what the manager told it.
 *
 * A process has one link. Nothing here fails: without its manager a rank exits. */
#ifndef XP_MPIRANK_LINK_H
#define XP_MPIRANK_LINK_H

#include "base/frame.h"
#include "base/rank_wire.h"
#include "mpirank/history.h"

struct link_facts {
    int rank;
    int size;
    const char *host_name;
    struct history *history; /* NULL if no later life will need it */
};

/* Greets the manager, the first time. */
const struct link_facts *link_open(void);
/* The job's time. */
int64_t link_now_us(void);

/* Starts a frame, after all that the history has gathered. Frames leave at the next flush or read,
 * or once there are many. */
struct frame_buffer *link_begin(enum rank_frame type);
/* Leaves the history alone, so that a loop of failed polls adds up to one number. */
struct frame_buffer *link_begin_poll(enum rank_frame type);
/* Puts the last field of a frame, and as many RANK_MORE frames as the bytes need. */
void link_put_message(const void *bytes, size_t size);
/* Sends what the history has gathered, and flushes. */
void link_remember(void);
void link_flush(void);

/* The frame is valid until the next one is read. */
struct frame link_read(void);
/* Reads the last field of `in` and the RANK_MORE frames after it: `size` bytes, of which those that
 * fit in `room` are kept. */
void link_get_message(struct frame *in, size_t size, void *bytes, size_t room);
/* Ends the process unless the manager's frame was as the wire lays down. */
void link_expect(bool is_sound);

/* For a rank's last frame, which needs no memory. */
struct frame_buffer *link_begin_last(enum rank_frame type);
_Noreturn void link_await_death(void);

#endif
