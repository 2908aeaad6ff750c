#include "base/launch.h"

#include <signal.h>

static const int64_t longest_ms = INT64_MAX / 4;

void launch_request_put(struct frame_buffer *out, const struct launch_request *request)
{
    frame_put_int(out, request->token);
    frame_put_bytes(out, request->note, request->note_size);
    frame_put_string(out, request->holder);
    frame_put_int(out, request->renewed_ms);
    frame_put_int(out, request->lease_ms);
    frame_put_int(out, request->end_signal);
    frame_put_int(out, request->grace_ms);
    frame_put_int(out, request->uid);
    frame_put_int(out, request->cpus);
    frame_put_int(out, request->memory_kib);
    frame_put_string(out, request->directory);
    for (int fd = 0; fd < 3; fd++)
        frame_put_string(out, request->streams[fd]);
    frame_put_string(out, request->program);
    frame_put_strings(out, request->arguments);
    frame_put_strings(out, request->environment);
    frame_put_string(out, request->scratch);
    frame_put_string(out, request->job_ad);
    frame_put_string(out, request->machine_ad);
    frame_put_int(out, request->lineage);
}

void launch_request_get(struct frame *in, struct launch_request *request)
{
    request->token = frame_get_int(in);
    request->note = frame_get_bytes(in, &request->note_size);
    request->holder = frame_get_string(in);
    request->renewed_ms = frame_get_range(in, 0, longest_ms);
    request->lease_ms = frame_get_range(in, 0, longest_ms);
    request->end_signal = (int)frame_get_range(in, 1, NSIG - 1);
    request->grace_ms = frame_get_range(in, 0, longest_ms);
    request->uid = frame_get_range(in, 0, UINT32_MAX - 1);
    request->cpus = frame_get_range(in, 0, INT32_MAX);
    request->memory_kib = frame_get_range(in, 0, INT64_MAX / 1024);
    request->directory = frame_get_string(in);
    for (int fd = 0; fd < 3; fd++)
        request->streams[fd] = frame_get_string(in);
    request->program = frame_get_string(in);
    request->arguments = (char **)frame_get_strings(in);
    request->environment = (char **)frame_get_strings(in);
    request->scratch = frame_get_string(in);
    request->job_ad = frame_get_string(in);
    request->machine_ad = frame_get_string(in);
    request->lineage = frame_get_int(in);
}
