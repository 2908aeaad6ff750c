#include <openssl/err.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "relay/stream.h"
#include "unit/scratch.h"
#include "unit/unit.h"

enum { CHUNK = 64 << 10, QUIET_TURNS = 20, BOUND = 4 << 20 };

/* Two spliced streams, and the sockets that their daemons would have. */
struct pipe {
    int ends[2];
    int open_streams;
    int failures;
};

static struct loop *loop;

static void on_closed(const char *why, void *context)
{
    struct pipe *pipe = context;

    pipe->open_streams--;
    pipe->failures += why != NULL;
}

static void pipe_open(struct pipe *pipe)
{
    static const struct stream_handler handler = { .closed = on_closed };
    char *folder = scratch_new();
    g_autofree char *path = g_build_filename(folder, KEY_FILE, NULL);
    SSL_CTX *tls = keys_load(path, NULL);
    int network[2];

    signal(SIGPIPE, SIG_IGN);
    loop = loop ? loop : loop_new();
    *pipe = (struct pipe){ .open_streams = 2 };
    UNIT_REQUIRE(tls && socketpair(AF_UNIX, SOCK_STREAM, 0, network) == 0);
    for (int side = STREAM_CALLS; side <= STREAM_ANSWERS; side++) {
        int local[2];

        UNIT_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, local) == 0);
        stream_splice(stream_new(loop, tls, network[side], side, &handler, pipe), local[0], NULL);
        pipe->ends[side] = local[1];
    }
    SSL_CTX_free(tls);
    scratch_remove(folder);
}

static void turn(void)
{
    event_base_loop(loop_base(loop), EVLOOP_NONBLOCK);
}

static unsigned char byte_at(size_t offset)
{
    return offset % 251;
}

/* Writes until nothing more is taken, and returns how much that was. */
static size_t fill(int fd)
{
    unsigned char chunk[CHUNK];
    size_t sent = 0;

    for (int quiet = 0; quiet < QUIET_TURNS && sent < BOUND; turn()) {
        ssize_t size;

        for (size_t i = 0; i < sizeof chunk; i++)
            chunk[i] = byte_at(sent + i);
        size = write(fd, chunk, sizeof chunk);
        sent += MAX(size, 0);
        quiet = size > 0 ? 0 : quiet + 1;
    }
    return sent;
}

/* Reads to the end, and returns how many bytes were what fill() sends. */
static size_t drain(int fd)
{
    unsigned char chunk[CHUNK];
    size_t right = 0;

    for (ssize_t size; (size = read(fd, chunk, sizeof chunk)) != 0; turn()) {
        for (ssize_t i = 0; i < size; i++)
            right += chunk[i] == byte_at(right);
    }
    return right;
}

static void await_end(const struct pipe *pipe)
{
    while (pipe->open_streams > 0)
        turn();
}

static void test_a_sender_is_held_back_and_its_last_bytes_outlive_it(void)
{
    struct pipe pipe;
    size_t sent;

    pipe_open(&pipe);
    sent = fill(pipe.ends[0]);
    CU_ASSERT(sent > CHUNK && sent < BOUND);
    close(pipe.ends[0]);
    CU_ASSERT_EQUAL(drain(pipe.ends[1]), sent);
    close(pipe.ends[1]);
    await_end(&pipe);
    CU_ASSERT_EQUAL(pipe.failures, 0);
}

static void test_an_answer_passes_a_stalled_request_and_the_end_of_it(void)
{
    struct pipe pipe;
    size_t asked;
    size_t answered;

    pipe_open(&pipe);
    asked = fill(pipe.ends[0]);
    shutdown(pipe.ends[0], SHUT_WR);
    answered = fill(pipe.ends[1]);
    shutdown(pipe.ends[1], SHUT_WR);
    CU_ASSERT_EQUAL(drain(pipe.ends[0]), answered);
    CU_ASSERT_EQUAL(drain(pipe.ends[1]), asked);
    await_end(&pipe);
    CU_ASSERT_EQUAL(pipe.failures, 0);
    close(pipe.ends[0]);
    close(pipe.ends[1]);
}

static void test_an_error_that_other_work_left_in_openssl_ends_no_stream(void)
{
    struct pipe pipe;
    char byte = 0;

    pipe_open(&pipe);
    for (int round = 0; round < 3 && pipe.failures == 0; round++) {
        ERR_raise(ERR_LIB_X509, ERR_R_INTERNAL_ERROR);
        CU_ASSERT_EQUAL(write(pipe.ends[0], &byte, 1), 1);
        while (read(pipe.ends[1], &byte, 1) < 0)
            turn();
    }
    close(pipe.ends[0]);
    close(pipe.ends[1]);
    await_end(&pipe);
    CU_ASSERT_EQUAL(pipe.failures, 0);
}

UNIT_SUITE(stream)
{
    CU_ADD_TEST(suite, test_an_error_that_other_work_left_in_openssl_ends_no_stream);
    CU_ADD_TEST(suite, test_a_sender_is_held_back_and_its_last_bytes_outlive_it);
    CU_ADD_TEST(suite, test_an_answer_passes_a_stalled_request_and_the_end_of_it);
}
