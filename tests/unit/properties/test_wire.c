/* What is put in frames comes out of them, however the stream is cut up. */
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/launch.h"
#include "unit/properties/random_text.h"
#include "unit/seeds.h"
#include "unit/unit.h"

enum { SEEDS = 500, FRAMES = 5 };

/* With `in`, it compares in place of writing. Both draw the same random numbers. */
static bool pass_field(GRand *random, struct frame_buffer *out, struct frame *in)
{
    g_auto(GStrv) texts = random_texts(random);
    int64_t number = random_number(random);
    int kind = unit_below(random, 3);
    g_autofree const char **strings = NULL;
    const void *bytes;
    size_t size;

    if (!in && kind == 0)
        frame_put_int(out, number);
    else if (!in && kind == 1)
        frame_put_bytes(out, &number, sizeof number);
    else if (!in)
        frame_put_strings(out, texts);
    else if (kind == 0)
        return frame_get_int(in) == number;
    else if (kind == 1)
        return (bytes = frame_get_bytes(in, &size)) && size == sizeof number &&
               memcmp(bytes, &number, size) == 0;
    else
        strings = frame_get_strings(in);
    return !strings || g_strv_equal(strings, (const char **)texts);
}

static bool pass_frame(GRand *random, struct frame_buffer *out, struct frame *in)
{
    int type = unit_below(random, 256);
    bool is_same = !in || in->type == type;

    if (!in)
        frame_begin(out, type);
    for (int left = unit_below(random, 6); left > 0; left--)
        is_same &= pass_field(random, out, in);
    return is_same && (!in || (!in->bad && in->at == in->end));
}

static bool frames_survive(GRand *random)
{
    g_autoptr(GRand) again = g_rand_copy(random);
    struct frame_buffer out = { 0 };
    struct channel channel;
    struct frame in;
    int survivors = 0;
    int ends[2];

    for (int i = 0; i < FRAMES; i++)
        pass_frame(random, &out, NULL);
    UNIT_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    channel = (struct channel){ .fd = ends[0] };
    for (size_t at = 0; at < out.size;) {
        size_t most = 1 + unit_below(random, 40);

        at += write(ends[1], out.data + at, MIN(most, out.size - at));
        channel_fill(&channel);
        while (channel_next(&channel, &in, NULL) > 0)
            survivors += pass_frame(again, NULL, &in);
    }
    close(ends[1]);
    channel_close(&channel);
    frame_buffer_clear(&out);
    return survivors == FRAMES;
}

static void test_frames_survive_any_cuts(void)
{
    unit_try_seeds(SEEDS, frames_survive);
}

static bool are_same(const struct launch_request *a, const struct launch_request *b)
{
    return a->token == b->token && a->lineage == b->lineage && a->lease_ms == b->lease_ms &&
           a->grace_ms == b->grace_ms && a->end_signal == b->end_signal && a->uid == b->uid &&
           a->memory_kib == b->memory_kib && g_str_equal(a->program, b->program) &&
           g_str_equal(a->streams[2], b->streams[2]) && g_str_equal(a->job_ad, b->job_ad) &&
           g_strv_equal((const char **)a->arguments, (const char **)b->arguments) &&
           g_strv_equal((const char **)a->environment, (const char **)b->environment);
}

static bool launch_request_survives(GRand *random)
{
    g_auto(GStrv) arguments = random_texts(random);
    g_auto(GStrv) environment = random_texts(random);
    g_autofree char *text = random_text(random);
    struct launch_request request = { .note = "",
                                      .program = text,
                                      .streams[2] = "err",
                                      .job_ad = text,
                                      .arguments = arguments,
                                      .environment = environment };
    struct launch_request back;
    struct frame_buffer out = { 0 };
    struct frame in;
    bool survives;

    request.token = random_number(random);
    request.lineage = random_number(random);
    request.lease_ms = g_rand_int(random);
    request.grace_ms = g_rand_int(random);
    request.memory_kib = g_rand_int(random);
    request.uid = g_rand_int(random) / 2;
    request.end_signal = 1 + unit_below(random, NSIG - 1);
    frame_begin(&out, LAUNCH_SPAWN);
    launch_request_put(&out, &request);
    in = frame_open(out.data, out.size);
    launch_request_get(&in, &back);
    survives = !in.bad && are_same(&request, &back);
    free(back.arguments);
    free(back.environment);
    frame_buffer_clear(&out);
    return survives;
}

static void test_launch_requests_survive(void)
{
    unit_try_seeds(SEEDS, launch_request_survives);
}

UNIT_SUITE(wire)
{
    CU_ADD_TEST(suite, test_frames_survive_any_cuts);
    CU_ADD_TEST(suite, test_launch_requests_survive);
}
