#include "base/frame.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { LENGTH_OFFSET = 2, VARINT_MAX_SIZE = 10 };

static size_t body_size(const struct frame_buffer *out)
{
    return out->size - out->last_frame - FRAME_HEADER_SIZE;
}

static void append(struct frame_buffer *out, const void *bytes, size_t size)
{
    uint32_t length;

    if (size == 0)
        return;
    if (out->capacity - out->size < size) {
        out->capacity = 2 * (out->size + size) + 256;
        out->data = xp_realloc(out->data, out->capacity);
    }
    memcpy(out->data + out->size, bytes, size);
    out->size += size;
    length = htonl(frame_fits(out) ? body_size(out) : UINT32_MAX);
    memcpy(out->data + out->last_frame + LENGTH_OFFSET, &length, sizeof length);
}

void frame_buffer_clear(struct frame_buffer *out)
{
    free(out->data);
    *out = (struct frame_buffer){ 0 };
}

void frame_begin(struct frame_buffer *out, int type)
{
    const unsigned char header[FRAME_HEADER_SIZE] = { FRAME_VERSION, type };

    out->last_frame = out->size;
    append(out, header, sizeof header);
}

void frame_put_int(struct frame_buffer *out, int64_t value)
{
    uint64_t rest = ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
    unsigned char bytes[VARINT_MAX_SIZE];
    size_t size = 0;

    for (; rest >= 0x80; rest >>= 7)
        bytes[size++] = rest | 0x80;
    bytes[size++] = rest;
    append(out, bytes, size);
}

void frame_put_bytes(struct frame_buffer *out, const void *bytes, size_t size)
{
    frame_put_int(out, (int64_t)size);
    append(out, bytes, size);
    append(out, "", 1);
}

void frame_put_rest(struct frame_buffer *out, const struct frame *in)
{
    append(out, in->at, in->end - in->at);
}

void frame_put_string(struct frame_buffer *out, const char *text)
{
    frame_put_bytes(out, text, text ? strlen(text) : 0);
}

void frame_put_strings(struct frame_buffer *out, char *const *strings)
{
    int64_t count = 0;

    while (strings && strings[count])
        count++;
    frame_put_int(out, count);
    for (int64_t i = 0; i < count; i++)
        frame_put_string(out, strings[i]);
}

bool frame_fits(const struct frame_buffer *out)
{
    return body_size(out) <= FRAME_MAX_BODY;
}

ssize_t frame_measure(const unsigned char *header, struct xp_error *err)
{
    uint32_t length;

    if (header[0] != FRAME_VERSION)
        return xp_fail(err,
                       "the peer speaks wire version %d and this program version %d; run one "
                       "release of xpool on both, and start the pool anew after an upgrade",
                       header[0], FRAME_VERSION);
    memcpy(&length, header + LENGTH_OFFSET, sizeof length);
    length = ntohl(length);
    if (length > FRAME_MAX_BODY)
        return xp_fail(err, "a message is over the limit of %d MiB", FRAME_MAX_BODY >> 20);
    return FRAME_HEADER_SIZE + (ssize_t)length;
}

struct frame frame_open(const unsigned char *bytes, size_t size)
{
    return (struct frame){ .type = bytes[1], .at = bytes + FRAME_HEADER_SIZE, .end = bytes + size };
}

static void spoil(struct frame *in)
{
    in->bad = true;
    in->at = in->end;
}

int64_t frame_get_int(struct frame *in)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        unsigned char byte = *in->at++;

        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return (int64_t)((value >> 1) ^ (value & 1 ? UINT64_MAX : 0));
    }
    spoil(in);
    return 0;
}

int64_t frame_get_range(struct frame *in, int64_t min, int64_t max)
{
    int64_t value = frame_get_int(in);

    if (value >= min && value <= max)
        return value;
    spoil(in);
    return min;
}

size_t frame_get_count(struct frame *in)
{
    int64_t count = frame_get_int(in);

    if (count >= 0 && count <= in->end - in->at)
        return count;
    spoil(in);
    return 0;
}

const void *frame_get_bytes(struct frame *in, size_t *size)
{
    const unsigned char *bytes;

    *size = frame_get_count(in);
    bytes = in->at;
    if (bytes + *size == in->end || bytes[*size] != '\0') {
        spoil(in);
        *size = 0;
        return "";
    }
    in->at += *size + 1;
    return bytes;
}

const char *frame_get_string(struct frame *in)
{
    size_t size;
    const char *text = frame_get_bytes(in, &size);

    if (strlen(text) == size)
        return text;
    spoil(in);
    return "";
}

const char **frame_get_strings(struct frame *in)
{
    size_t count = frame_get_count(in);
    const char **strings = xp_alloc((count + 1) * sizeof *strings);

    for (size_t i = 0; i < count && !in->bad; i++)
        strings[i] = frame_get_string(in);
    return strings;
}
