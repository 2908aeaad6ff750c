/* When what a turn wrote reaches the peer. */
#include <sys/socket.h>
#include <unistd.h>

#include "unit/unit.h"
#include "wire/conn.h"

static struct loop *loop;
static bool prolongs;

struct pair {
    struct conn *conn;
    int far_fd;
};

static void end_turn(void *context XP_UNUSED)
{
    if (prolongs)
        loop_prolong_turn(loop);
}

static struct pair connect_pair(void)
{
    static const struct conn_route routes[] = { { 0 } };
    static const struct conn_handler handler = { routes, NULL };
    int fds[2];

    if (!loop)
        loop_on_turn_end(loop = loop_new(), end_turn, NULL);
    UNIT_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds) == 0);
    return (struct pair){ conn_new(loop, fds[0], ROLE_CLIENT, &handler, NULL), fds[1] };
}

static void close_pair(struct pair pair)
{
    conn_close(pair.conn);
    close(pair.far_fd);
}

/* Runs a turn, and appends to `heard` all that then comes. Returns how much that is. */
static size_t hear(struct pair pair, GByteArray *heard)
{
    guint8 bytes[4096];
    size_t total = 0;
    ssize_t size;

    loop_stir(loop);
    while (event_base_loop(loop_base(loop), EVLOOP_NONBLOCK) == 0 &&
           (size = read(pair.far_fd, bytes, sizeof bytes)) > 0) {
        total += size;
        if (heard)
            g_byte_array_append(heard, bytes, size);
    }
    return total;
}

static void test_a_prolonged_turn_sends_only_what_is_sent_early(void)
{
    struct pair pair = connect_pair();

    prolongs = true;
    conn_begin(pair.conn, MSG_DONE);
    conn_send_early(pair.conn);
    conn_begin(pair.conn, MSG_DONE);
    CU_ASSERT_EQUAL(hear(pair, NULL), FRAME_HEADER_SIZE);
    CU_ASSERT_EQUAL(hear(pair, NULL), 0);
    prolongs = false;
    CU_ASSERT_EQUAL(hear(pair, NULL), FRAME_HEADER_SIZE);
    close_pair(pair);
}

static void test_an_early_frame_takes_no_other_with_it(void)
{
    struct pair pair = connect_pair();

    prolongs = true;
    conn_begin(pair.conn, MSG_DONE);
    conn_begin(pair.conn, MSG_DONE);
    conn_send_early(pair.conn);
    CU_ASSERT_EQUAL(hear(pair, NULL), 0);
    prolongs = false;
    CU_ASSERT_EQUAL(hear(pair, NULL), (size_t)2 * FRAME_HEADER_SIZE);
    close_pair(pair);
}

static void test_frames_keep_their_order_when_the_socket_is_full(void)
{
    struct pair pair = connect_pair();
    g_autoptr(GByteArray) heard = g_byte_array_new();
    g_autofree char *large = g_strnfill(900 << 10, 'x');
    struct frame_buffer expected = { 0 };
    guint8 first[4096];

    for (int number = 0; number < 2; number++) {
        frame_put_string(conn_begin(pair.conn, MSG_DONE), number ? "small" : large);
        conn_send_early(pair.conn);
        frame_begin(&expected, MSG_DONE);
        frame_put_string(&expected, number ? "small" : large);
        for (ssize_t size; (size = read(pair.far_fd, first, sizeof first)) > 0;)
            g_byte_array_append(heard, first, size);
    }
    hear(pair, heard);
    CU_ASSERT_TRUE(heard->len == expected.size &&
                   memcmp(heard->data, expected.data, expected.size) == 0);
    frame_buffer_clear(&expected);
    close_pair(pair);
}

UNIT_SUITE(turns)
{
    CU_ADD_TEST(suite, test_a_prolonged_turn_sends_only_what_is_sent_early);
    CU_ADD_TEST(suite, test_an_early_frame_takes_no_other_with_it);
    CU_ADD_TEST(suite, test_frames_keep_their_order_when_the_socket_is_full);
}
