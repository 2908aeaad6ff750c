/* The submit side, given what no real agent would send. */
#include <sys/stat.h>
#include <unistd.h>

#include "transfer/files.h"
#include "unit/transfer/rig.h"
#include "unit/unit.h"

static struct tunnel *open_run(int fd)
{
    struct tunnel *tunnel = tunnel_new(fd, TUNNEL_EXECUTE_END);
    struct mishap mishap;
    struct frame_buffer *out;
    struct frame in;

    CU_ASSERT_EQUAL(tunnel_expect(tunnel, TALK_GREETING, &in, &mishap), 0);
    out = tunnel_begin(tunnel, TALK_OPEN);
    run_id_put(out, (struct run_id){ .job = job_id_make(1, 0), .attempt = 1 });
    frame_put_string(out, "");
    CU_ASSERT_EQUAL(tunnel_expect(tunnel, TALK_PLAN, &in, &mishap), 0);
    return tunnel;
}

/* Takes over the tunnel. */
static void assert_refused(struct rig *rig, struct tunnel *tunnel, const char *cause)
{
    struct mishap mishap = { 0 };
    struct frame in;

    CU_ASSERT_EQUAL(tunnel_next(tunnel, &in, &mishap), -1);
    CU_ASSERT_EQUAL(mishap.kind, MISHAP_FAILED);
    UNIT_ASSERT_CONTAINS(mishap.error.text, cause);
    tunnel_free(tunnel);
    rig_settle(rig);
    rig_assert_names(rig, "", "cache home scratch");
    rig_assert_names(rig, "home", "");
}

static void test_an_output_that_the_ad_does_not_allow_is_refused(void)
{
    static const struct {
        const char *attributes;
        int item;
        const char *name;
    } cases[] = {
        { "", PLAN_ITEM_UNLISTED, "../escaped" },
        { "", PLAN_ITEM_UNLISTED, ".." },
        { "", PLAN_ITEM_UNLISTED, "" },
        { "", PLAN_ITEM_UNLISTED, "d/deep" },
        { "", PLAN_ITEM_UNLISTED, ".xpool-evicted" },
        { "", PLAN_ITEM_STDOUT, "" },
        { "", PLAN_ITEM_KEPT, "checkpoint" },
        { "", 0, "" },
        { "Out = \"out\"", PLAN_ITEM_STDOUT, "more" },
        { "TransferOutput = \"d\"", PLAN_ITEM_UNLISTED, "other" },
        { "TransferOutput = \"d\"", 0, "e/../../../escaped" },
        { "TransferOutput = \"d\"", 0, "/absolute" },
        { "TransferOutput = \"d\"", 1, "" },
        { "TransferOutput = \"*.txt\"", 0, "other" },
        { "WhenToTransferOutput = \"ON_EXIT_OR_EVICT\"", PLAN_ITEM_KEPT, "../../../escaped" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct rig *rig = rig_new(cases[i].attributes);
        struct tunnel *tunnel = open_run(rig_dial(rig, 0));
        struct frame_buffer *out = tunnel_begin(tunnel, TALK_OUTPUT);

        frame_put_int(out, cases[i].item);
        frame_put_string(out, cases[i].name);
        frame_put_int(out, S_IFREG | DEFFILEMODE);
        tunnel_end_content(tunnel, true);
        frame_put_int(tunnel_begin(tunnel, TALK_COMMIT), false);
        assert_refused(rig, tunnel, "may have no such output");
        rig_free(rig);
    }
}

static void test_a_request_that_is_out_of_place_is_refused(void)
{
    static const int types[] = { TALK_WANT, TALK_FOLLOW, TALK_OUTPUT, TALK_DATA, TALK_PLAN };
    struct rig *rig = rig_new("Out = \"out\"");

    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        struct tunnel *tunnel = open_run(rig_dial(rig, 0));
        struct frame_buffer *out = tunnel_begin(tunnel, types[i]);

        frame_put_int(out, 0);
        frame_put_int(out, 0);
        assert_refused(rig, tunnel, "malformed or out of place");
    }
    rig_free(rig);
}

static struct tunnel *open_convoy(struct rig *rig, int count, int step)
{
    struct tunnel *tunnel = open_run(rig_dial(rig, 0));
    struct frame_buffer *out = tunnel_begin(tunnel, TALK_CONVOY);

    frame_put_int(out, count);
    for (int i = 0; i < count; i++)
        run_id_put(out, (struct run_id){ .job = job_id_make(1, i * step), .attempt = 1 });
    frame_put_string(out, "");
    return tunnel;
}

static struct tunnel *after_plans(struct tunnel *tunnel, int count)
{
    struct mishap mishap;
    struct frame in;

    while (count-- > 0)
        CU_ASSERT_EQUAL(tunnel_expect(tunnel, TALK_PLAN, &in, &mishap), 0);
    return tunnel;
}

static void test_a_convoy_that_is_out_of_bounds_is_refused(void)
{
    struct rig *rig = rig_new("");
    struct tunnel *tunnel;

    assert_refused(rig, open_convoy(rig, 0, 1), "malformed");
    assert_refused(rig, open_convoy(rig, TALK_LARGEST_CONVOY + 1, 1), "malformed");
    assert_refused(rig, after_plans(open_convoy(rig, 2, 0), 1), "malformed");
    tunnel = after_plans(open_convoy(rig, 2, 1), 2);
    frame_put_int(tunnel_begin(tunnel, TALK_TURN), 2);
    assert_refused(rig, tunnel, "malformed");
    tunnel = after_plans(open_convoy(rig, 2, 1), 2);
    for (int i = 0; i <= TALK_MOST_CONVOY_OUTPUTS; i++) {
        struct frame_buffer *out = tunnel_begin(tunnel, TALK_OUTPUT);

        frame_put_int(out, PLAN_ITEM_UNLISTED);
        frame_put_string(out, "made");
        frame_put_int(out, S_IFREG | DEFFILEMODE);
        tunnel_end_content(tunnel, true);
    }
    assert_refused(rig, tunnel, "malformed");
    rig_free(rig);
}

static void test_an_oversized_frame_is_refused_before_it_is_read(void)
{
    static const unsigned char header[] = { FRAME_VERSION, TALK_OPEN, 0, 0x10, 0, 0 };
    struct rig *rig = rig_new("");
    int fd = rig_dial(rig, 0);
    struct tunnel *tunnel = open_run(fd);

    CU_ASSERT_EQUAL(files_write(fd, header, sizeof header), 0);
    assert_refused(rig, tunnel, "too large");
    rig_free(rig);
}

static void test_a_silent_peer_is_given_up(void)
{
    struct rig *rig = rig_new("");
    struct tunnel *tunnel = open_run(rig_dial(rig, 0));
    struct mishap mishap = { 0 };
    struct frame in;

    tunnel_set_patience(tunnel, 1, -1);
    CU_ASSERT_EQUAL(tunnel_next(tunnel, &in, &mishap), -1);
    CU_ASSERT_EQUAL(mishap.kind, MISHAP_SILENT);
    tunnel_free(tunnel);
    rig_free(rig);
}

UNIT_SUITE(serve)
{
    CU_ADD_TEST(suite, test_an_output_that_the_ad_does_not_allow_is_refused);
    CU_ADD_TEST(suite, test_a_request_that_is_out_of_place_is_refused);
    CU_ADD_TEST(suite, test_a_convoy_that_is_out_of_bounds_is_refused);
    CU_ADD_TEST(suite, test_an_oversized_frame_is_refused_before_it_is_read);
    CU_ADD_TEST(suite, test_a_silent_peer_is_given_up);
}
