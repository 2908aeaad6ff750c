#include "mpiexec/post.h"

#include <errno.h>

#include "job/parallel.h"
#include "wire/messages.h"

struct frame_buffer post_draft(int to, int from, enum post_kind kind)
{
    struct frame_buffer draft = { 0 };

    frame_begin(&draft, MSG_POST);
    post_put(&draft, &(struct post){ to, from, .kind = kind });
    return draft;
}

struct frame_buffer post_draft_of(int to, int from, enum post_kind kind, int64_t number)
{
    struct frame_buffer draft = post_draft(to, from, kind);

    frame_put_int(&draft, number);
    return draft;
}

struct frame_buffer post_failure(int from, enum obstacle obstacle, const struct xp_error *err)
{
    int code = errno;
    struct frame_buffer draft = post_draft_of(TO_GLOBAL, from, POST_FAILED, obstacle);

    frame_put_int(&draft, code);
    frame_put_string(&draft, err->text);
    return draft;
}

struct post post_get(struct frame in)
{
    struct post post = { .to = (int)frame_get_range(&in, TO_GATHER, PARALLEL_MOST_NODES) };

    post.from = (int)frame_get_range(&in, 0, PARALLEL_MOST_NODES);
    post.kind = frame_get_range(&in, 0, POST_KIND_COUNT - 1);
    post.fields = in;
    return post;
}

void post_put(struct frame_buffer *out, const struct post *post)
{
    frame_put_int(out, post->to);
    frame_put_int(out, post->from);
    frame_put_int(out, post->kind);
    frame_put_rest(out, &post->fields);
}
