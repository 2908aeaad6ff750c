#include "schedd/changes.h"

#include <string.h>

#include "base/text.h"
#include "schedd/dispatch.h"
#include "schedd/lifecycle.h"
#include "schedd/scope.h"

enum { LONGEST_REASON = 1000, RECALL_PATIENCE_MS = 2000 };

static const struct {
    enum job_trigger trigger;
    const char *usual_reason;
} kinds[] = {
    [JOB_CHANGE_REMOVE] = { ON_REMOVE, "via xrm" },
    [JOB_CHANGE_HOLD] = { ON_HOLD, "via xhold" },
    [JOB_CHANGE_RELEASE] = { ON_RELEASE, "via xrelease" },
};

struct change {
    struct session *session;
    struct job_news news;
    int64_t cursor;
    int64_t changed;
    int64_t unchanged;
    GArray *recalled; /* job_id */
    int64_t deadline_ms;
};

static void change_free(void *state)
{
    struct change *change = state;

    g_free((char *)change->news.reason);
    g_array_unref(change->recalled);
    g_free(change);
}

static bool change_job(struct job *job, const struct classad *ad XP_UNUSED, void *context)
{
    struct change *change = context;
    struct schedd *schedd = change->session->schedd;
    const struct job_move *move = lifecycle_move(schedd, job, &change->news);

    ++*(move ? &change->changed : &change->unchanged);
    if (move && move->actions & DO_KILL)
        dispatch_kill(schedd->dispatch, job);
    if (move && move->to == JOB_RECALLING)
        g_array_append_val(change->recalled, job->id);
    return true;
}

/* A job that was sent ahead is held only when its startd has answered, which is worth a moment:
 * the user's next command may be to release it. */
static bool answer_once_recalled(void *state)
{
    struct change *change = state;
    struct schedd *schedd = change->session->schedd;
    struct frame_buffer *out;

    for (guint i = 0; i < change->recalled->len; i++) {
        const struct job *job =
            queue_job(schedd->queue, g_array_index(change->recalled, job_id, i));

        if (job && job->state == JOB_RECALLING && !schedd_is_due(schedd, change->deadline_ms))
            return false;
    }
    out = session_begin(change->session, MSG_DONE);
    frame_put_int(out, change->cursor);
    frame_put_int(out, change->changed);
    frame_put_int(out, change->unchanged);
    return true;
}

static void change_page(struct session *session, struct scope *scope, enum job_change kind,
                        int64_t cursor, const char *reason)
{
    struct change *change = g_new(struct change, 1);

    *change = (struct change){
        .session = session,
        .news.trigger = kinds[kind].trigger,
        .news.reason = xp_one_line(g_strdup_printf(
            "%s (by user %s)", *reason ? reason : kinds[kind].usual_reason, session->owner)),
        .recalled = g_array_new(FALSE, FALSE, sizeof(job_id)),
        .deadline_ms = schedd_now_ms(session->schedd) + RECALL_PATIENCE_MS,
    };
    change->cursor = scope_walk_queue(scope, cursor, change_job, change);
    session_answer_later(session, (struct later){ answer_once_recalled, change_free, change });
}

int changes_serve(struct session *session, struct frame *in)
{
    enum job_change kind = frame_get_range(in, JOB_CHANGE_REMOVE, JOB_CHANGE_RELEASE);
    struct scope scope;
    struct xp_error err;
    int rc = scope_get(&scope, session->schedd, in, &err);
    int64_t cursor = frame_get_range(in, 0, INT64_MAX);
    const char *reason = frame_get_string(in);

    if (strlen(reason) > LONGEST_REASON)
        rc = xp_fail(&err, "the reason is over the limit of %d bytes", LONGEST_REASON);
    if (!in->bad && rc < 0)
        session_refuse(session, &err);
    else if (!in->bad)
        change_page(session, &scope, kind, cursor, reason);
    scope_clear(&scope);
    return in->bad ? -1 : 0;
}
