#include "relay/lines.h"

#include <string.h>

/* Files may wait for a slow disk far longer than a daemon waits for anything. */
enum { TUNNEL_PATIENCE_MS = 300 * 1000 };

struct line {
    struct relay *relay;
    struct stream *stream;
    enum role caller;
    struct quota *quota;
    GList link;
};

static void on_closed(const char *why XP_UNUSED, void *context)
{
    struct line *line = context;

    g_queue_unlink(&line->relay->lines, &line->link);
    quota_leave(line->quota);
    g_free(line);
}

struct line *lines_splice(struct relay *relay, struct stream *stream, enum role caller, int fd,
                          const GByteArray *unread)
{
    static const struct stream_handler handler = { .closed = on_closed };
    struct line *line = g_new(struct line, 1);

    *line = (struct line){ relay, stream, caller, .link.data = line };
    g_queue_push_tail_link(&relay->lines, &line->link);
    stream_hand_over(stream, &handler, line);
    if (caller == ROLE_TUNNEL)
        stream_expect_answers(stream, TUNNEL_PATIENCE_MS);
    stream_splice(stream, fd, unread);
    return line;
}

void line_keep_quota(struct line *line, struct quota *quota)
{
    line->quota = quota;
}

void lines_cut_strangers(struct relay *relay)
{
    for (GList *each = relay->lines.head; each; each = each->next) {
        const struct line *line = each->data;
        const struct host *host = members_by_key(relay->members, stream_key(line->stream));

        if (line->caller != ROLE_RELAY && (!host || host->is_revoked))
            stream_drop(line->stream, "it has been revoked");
    }
}
