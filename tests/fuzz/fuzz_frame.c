/* Any bytes as a stream of frames, and any text as script.h's frames. Those that a receiver
 * accepts, such as the launcher's requests, must be the same when they are written and read again.
 */
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/channel.h"
#include "fuzz/decoders.h"
#include "fuzz/fuzz.h"
#include "fuzz/script.h"

static void check(struct frame in)
{
    struct frame_buffer once = { 0 };
    struct frame_buffer twice = { 0 };

    if (decoders_accept(in, &once)) {
        FUZZ_REQUIRE(decoders_accept(frame_open(once.data, once.size), &twice), "type %d", in.type);
        FUZZ_REQUIRE(once.size == twice.size && memcmp(once.data, twice.data, once.size) == 0,
                     "type %d", in.type);
    }
    frame_buffer_clear(&once);
    frame_buffer_clear(&twice);
}

/* In a block of just its size, so that the sanitizer sees a read past its end. */
static void check_copy(struct frame in)
{
    size_t size = in.end - in.at;
    g_autofree unsigned char *copy = g_memdup2(in.at, size);

    check(size ? (struct frame){ in.type, false, copy, copy + size } : in);
}

static void try_as_stream(const void *bytes, size_t size)
{
    struct channel channel;
    struct xp_error err;
    struct frame in;
    int ends[2];
    int found = 0;

    FUZZ_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "no socket");
    channel = (struct channel){ .fd = ends[0] };
    send(ends[1], bytes, size, MSG_DONTWAIT);
    close(ends[1]);
    while (found == 0 && channel_fill(&channel) == 0) {
        while ((found = channel_next(&channel, &in, &err)) > 0)
            check_copy(in);
    }
    channel_close(&channel);
}

void fuzz_one(const char *input, size_t size)
{
    g_auto(GStrv) words = g_strsplit(input, "\t", -1);
    struct frame_buffer out = { 0 };

    try_as_stream(input, size);
    script_put_frame(&out, words);
    try_as_stream(out.data, out.size);
    frame_buffer_clear(&out);
}
