/* staging_streams.c - sends on what a running job adds to its streamed stdout and stderr.
 *
 * Both are sent whole when the job ends, so this need only be prompt, and may give up. */
#include <unistd.h>

#include "transfer/files.h"
#include "transfer/staging_steps.h"

enum { LOOK_MS = 250 };

struct follower {
    int stream;
    char *path;
    int64_t sent;
};

static int send_growth(struct staging *staging, void *context)
{
    struct follower *follower = context;
    struct stat status;
    int fd = files_open(follower->path, &status);
    struct frame_buffer *out;
    struct frame answer;
    int rc;

    if (fd < 0)
        return mishap_errno(&staging->mishap, "cannot read %s", follower->path);
    out = tunnel_begin(staging->tunnel, TALK_FOLLOW);
    frame_put_int(out, follower->stream);
    frame_put_int(out, follower->sent);
    rc = tunnel_send_range(staging->tunnel, fd, follower->sent, status.st_size, follower->path,
                           &staging->mishap);
    close(fd);
    tunnel_end_content(staging->tunnel, false);
    if (rc < 0 || tunnel_expect(staging->tunnel, TALK_DONE, &answer, &staging->mishap) < 0)
        return -1;
    follower->sent = status.st_size;
    return 0;
}

static int catch_up(struct staging *staging, struct follower *follower)
{
    struct stat status;

    if (!plan_is_streamed(staging->plan, follower->stream) || stat(follower->path, &status) < 0 ||
        status.st_size <= follower->sent)
        return 0;
    return staging_talk(staging, send_growth, follower);
}

int staging_follow_streams(struct staging *staging)
{
    g_autofree char *out_path = staging_stream_path(staging, 0);
    g_autofree char *err_path = staging_stream_path(staging, 1);
    struct follower out = { 0, out_path, 0 };
    struct follower err = { 1, err_path, 0 };

    if (staging_learn_plan(staging) < 0)
        return -1;
    while (plan_has_streams(staging->plan) && files_pause(staging->stop_fd, LOOK_MS)) {
        if (catch_up(staging, &out) < 0 || catch_up(staging, &err) < 0)
            return -1;
    }
    return 0;
}
