#include "job/traffic.h"

/* Far beyond any real figure, yet safe to add up. */
#define LARGEST_FIGURE (INT64_C(1) << 50)

void haul_put(struct frame_buffer *out, const struct haul *haul)
{
    frame_put_int(out, MIN(haul->bytes, LARGEST_FIGURE));
    frame_put_int(out, MIN(haul->crossed_bytes, LARGEST_FIGURE));
}

struct haul haul_get(struct frame *in)
{
    struct haul haul = { .bytes = frame_get_range(in, 0, LARGEST_FIGURE) };

    haul.crossed_bytes = frame_get_range(in, 0, LARGEST_FIGURE);
    return haul;
}

void traffic_put(struct frame_buffer *out, const struct traffic *traffic)
{
    haul_put(out, &traffic->inputs);
    haul_put(out, &traffic->outputs);
    frame_put_int(out, traffic->waited_ms);
}

struct traffic traffic_get(struct frame *in)
{
    struct traffic traffic = { .inputs = haul_get(in) };

    traffic.outputs = haul_get(in);
    traffic.waited_ms = frame_get_range(in, 0, LARGEST_FIGURE);
    return traffic;
}

/* HTCondor's counts are reals. */
static void add_bytes(struct classad *job, const char *name, int64_t bytes)
{
    double earlier = 0;

    classad_eval_real(job, name, NULL, &earlier);
    classad_set_real(job, name, earlier + (double)bytes);
}

void traffic_publish(const struct traffic *traffic, int64_t run_us, struct classad *job)
{
    int64_t program_us = traffic ? MAX(run_us - traffic->waited_ms * 1000, 0) : run_us;

    classad_set_real(job, "RunSeconds", (double)program_us / G_USEC_PER_SEC);
    if (!traffic) {
        classad_remove(job, "RunInputBytes");
        classad_remove(job, "RunOutputBytes");
        return;
    }
    classad_set_int(job, "RunInputBytes", traffic->inputs.bytes);
    classad_set_int(job, "RunOutputBytes", traffic->outputs.bytes);
    add_bytes(job, "BytesRecvd", traffic->inputs.crossed_bytes);
    add_bytes(job, "BytesSent", traffic->outputs.crossed_bytes);
}
