#include <event2/buffer.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>

#include "mpiexec/dial.h"
#include "mpiexec/tls.h"
#include "unit/scratch.h"
#include "unit/unit.h"
#include "wire/conn.h"

enum { LIMIT_MS = 120 * 1000 };

/* A door lasts as long as the process, so the tests share one. */
static struct {
    struct manager manager;
    struct door *door;
    struct bufferevent *guest;
    struct bufferevent *caller;
    bool has_answer;
} scene;

static void on_guest(struct bufferevent *stream, void *context XP_UNUSED)
{
    scene.guest = stream;
}

static void on_answer(struct bufferevent *stream, void *context XP_UNUSED)
{
    scene.caller = stream;
    scene.has_answer = true;
}

static void open_door(void)
{
    char *folder = scratch_new();

    signal(SIGPIPE, SIG_IGN);
    scratch_write(folder, CONFIG_FILE_NAME, "NETWORK_INTERFACE = 127.0.0.1\n");
    scene.manager = (struct manager){ .config = config_load(folder, NULL), .loop = loop_new() };
    scene.door = door_new(&scene.manager,
                          &(struct contact){ LEVEL_MACHINE, LIMIT_MS, .secret = tls_new_secret() },
                          on_guest, NULL);
    scratch_remove(folder);
}

static void turn(void)
{
    event_base_loop(loop_base(scene.manager.loop), EVLOOP_ONCE);
}

static void assert_guest_hears_caller(void)
{
    bufferevent_write(scene.caller, "hello", sizeof "hello");
    bufferevent_enable(scene.guest, EV_READ);
    while (evbuffer_get_length(bufferevent_get_input(scene.guest)) < sizeof "hello")
        turn();
    UNIT_ASSERT_TEXT((char *)evbuffer_pullup(bufferevent_get_input(scene.guest), -1), "hello");
    bufferevent_free(g_steal_pointer(&scene.guest));
    bufferevent_free(g_steal_pointer(&scene.caller));
}

static void call(bool is_on_this_host, bool knows_secret)
{
    g_autofree char *text = NULL;
    struct contact contact;

    if (!scene.door)
        open_door();
    text = door_contact(scene.door, is_on_this_host, NULL);
    UNIT_REQUIRE(contact_read(text, &contact));
    CU_ASSERT_EQUAL(contact.port == 0, is_on_this_host);
    contact.secret[0] ^= !knows_secret;
    scene.has_answer = false;
    dial(scene.manager.loop, &contact, on_answer, NULL);
    while (!scene.has_answer)
        turn();
    while (scene.caller && !scene.guest)
        turn();
    g_free(contact.secret);
    g_strfreev(contact.places);
}

static bool is_let_in(bool is_on_this_host, bool knows_secret)
{
    bool is_in;

    call(is_on_this_host, knows_secret);
    if ((is_in = scene.caller))
        assert_guest_hears_caller();
    CU_ASSERT_PTR_NULL(scene.guest);
    return is_in;
}

static void test_a_caller_from_another_host_must_know_the_secret(void)
{
    CU_ASSERT_FALSE(is_let_in(false, false));
    CU_ASSERT(is_let_in(false, true));
}

static void test_the_same_user_on_this_host_needs_no_port(void)
{
    CU_ASSERT(is_let_in(true, true));
}

struct listener {
    int heard;
    bool is_closed;
};

static int on_beat(struct frame *in XP_UNUSED, void *context)
{
    ((struct listener *)context)->heard++;
    return 0;
}

static void on_closed(void *context)
{
    ((struct listener *)context)->is_closed = true;
}

static void test_a_link_whose_end_a_write_finds_first_gives_its_last_words_and_closes(void)
{
    static const struct conn_route routes[] = { { MSG_BEAT, on_beat }, { 0 } };
    static const struct conn_handler handler = { routes, on_closed };
    struct listener listener = { 0 };
    struct frame_buffer last = { 0 };
    struct conn *conn;

    call(false, true);
    UNIT_REQUIRE(scene.caller);
    frame_begin(&last, MSG_BEAT);
    bufferevent_write(scene.caller, last.data, last.size);
    frame_buffer_clear(&last);
    while (evbuffer_get_length(bufferevent_get_output(scene.caller)) > 0)
        turn();
    setsockopt(bufferevent_getfd(scene.caller), SOL_SOCKET, SO_LINGER, &(struct linger){ true, 0 },
               sizeof(struct linger));
    bufferevent_free(g_steal_pointer(&scene.caller));
    do
        event_base_loop(loop_base(scene.manager.loop), EVLOOP_NONBLOCK);
    while (poll(&(struct pollfd){ .fd = bufferevent_getfd(scene.guest) }, 1, 0) == 0);
    conn = conn_on_stream(scene.manager.loop, g_steal_pointer(&scene.guest), ROLE_MANAGER, &handler,
                          &listener);
    conn_begin(conn, MSG_BEAT);
    conn_send_early(conn);
    for (int turns = 0; turns < 100 && !listener.is_closed; turns++)
        event_base_loop(loop_base(scene.manager.loop), EVLOOP_NONBLOCK);
    CU_ASSERT_EQUAL(listener.heard, 1);
    CU_ASSERT(listener.is_closed);
}

static void test_a_contact_survives_as_text(void)
{
    const char *text = "1 8000 c2VjcmV0 9618 192.0.2.1 2001:db8::1";
    g_autofree char *again = NULL;
    struct contact contact;

    UNIT_REQUIRE(contact_read(text, &contact));
    CU_ASSERT(contact.level == LEVEL_MACHINE && contact.limit_ms == 8000 && contact.port == 9618);
    UNIT_ASSERT_TEXT(contact.places[1], "2001:db8::1");
    again = contact_text(&contact);
    UNIT_ASSERT_TEXT(again, text);
    g_free(contact.secret);
    g_strfreev(contact.places);
}

static void test_a_damaged_contact_is_refused(void)
{
    static const char *const texts[] = { NULL,
                                         "",
                                         "1 8000 s 9618",
                                         "1 8000 s 9618 ",
                                         "2 8000 s 9618 a",
                                         "1 0 s 9618 a",
                                         "1 8000 s 65536 a" };

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        CU_ASSERT_FALSE(contact_read(texts[i], &(struct contact){ 0 }));
}

UNIT_SUITE(door)
{
    CU_ADD_TEST(suite, test_a_caller_from_another_host_must_know_the_secret);
    CU_ADD_TEST(suite, test_the_same_user_on_this_host_needs_no_port);
    CU_ADD_TEST(suite, test_a_link_whose_end_a_write_finds_first_gives_its_last_words_and_closes);
    CU_ADD_TEST(suite, test_a_contact_survives_as_text);
    CU_ADD_TEST(suite, test_a_damaged_contact_is_refused);
}
