/* frame.h - the one wire format, and the one reader through which outside bytes pass.
 *
 *     frame  = version:u8 type:u8 length:u32be field*
 *     number = a zigzag LEB128 varint
 *     bytes  = number, that many bytes, NUL
 *
 * A type fixes its fields and their order. A later release may append fields, which an earlier
 * reader ignores; any other change takes a new type or a new version. */
#ifndef XP_BASE_FRAME_H
#define XP_BASE_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

enum {
    FRAME_VERSION = 1,
    FRAME_HEADER_SIZE = 6,
    FRAME_MAX_BODY = 16 << 20,
};

/* Frames being written, back to back. Starts zeroed; ends with frame_buffer_clear(). */
struct frame_buffer {
    unsigned char *data;
    size_t size;
    size_t capacity;
    size_t last_frame;
};

void frame_buffer_clear(struct frame_buffer *out);
/* Starts a frame. Each put extends it, so the buffer always holds whole frames. */
void frame_begin(struct frame_buffer *out, int type);
void frame_put_int(struct frame_buffer *out, int64_t value);
void frame_put_bytes(struct frame_buffer *out, const void *bytes, size_t size);
/* NULL is sent as the empty string. */
void frame_put_string(struct frame_buffer *out, const char *text);
/* A count, then the strings of a NULL-ended vector. NULL is an empty one. */
void frame_put_strings(struct frame_buffer *out, char *const *strings);
/* Whether the frame being written is small enough for a reader to accept. */
bool frame_fits(const struct frame_buffer *out);

/* One frame being read. A field that is missing or malformed reads as zero or empty and sets
 * `bad`, so a handler reads all of its fields and then checks once. */
struct frame {
    int type;
    bool bad;
    const unsigned char *at;
    const unsigned char *end;
};

/* Appends the fields of `in` that have not been read. */
void frame_put_rest(struct frame_buffer *out, const struct frame *in);

/* The whole size of the frame that starts with these FRAME_HEADER_SIZE bytes, or -1. */
ssize_t frame_measure(const unsigned char *header, struct xp_error *err);
/* Borrows `size` bytes, as measured; what the getters return points into them. */
struct frame frame_open(const unsigned char *bytes, size_t size);
int64_t frame_get_int(struct frame *in);
/* Also bad if outside min..max, and then min. */
int64_t frame_get_range(struct frame *in, int64_t min, int64_t max);
/* How many items follow; never more than the bytes left, so it is safe to allocate by. */
size_t frame_get_count(struct frame *in);
const void *frame_get_bytes(struct frame *in, size_t *size);
/* Also bad if it holds a NUL. */
const char *frame_get_string(struct frame *in);
/* A NULL-ended vector. The caller frees it, but not its strings. */
const char **frame_get_strings(struct frame *in);

#endif
