#include "startd/callers.h"

#include <string.h>

#include "base/clock.h"
#include "base/launch.h"
#include "job/published.h"
#include "job/reserved.h"
#include "startd/drain.h"

struct caller {
    struct startd *startd;
    struct conn *conn; /* NULL if it has gone while the launcher is asked */
    bool is_identified;
    int64_t token; /* of its run, or 0 */
    bool is_waiting;
};

/* One word of the schedd's may answer many callers at once. */
void callers_answer(void *asker, const struct job_answer *answer, void *context XP_UNUSED)
{
    struct caller *caller = asker;
    struct xp_error err;
    bool fits = !answer->value || conn_count_answer(caller->conn, strlen(answer->value), &err) == 0;
    struct frame_buffer *out = conn_begin(caller->conn, MSG_DONE);

    frame_put_string(out, fits ? answer->refusal : err.text);
    frame_put_string(out, fits ? answer->value : NULL);
    frame_put_int(out, answer->may_be_old);
    caller->is_waiting = false;
}

static int on_job_request(struct frame *in, void *context)
{
    struct caller *caller = context;
    const char *text = frame_get_string(in);

    if (in->bad || caller->is_waiting ||
        strlen(text) > (in->type == MSG_GET_VALUE ? JOB_LONGEST_OWN_NAME : PUBLISHED_LONGEST_AD))
        return -1;
    if (!caller->is_identified)
        return conn_put_off(caller->conn);
    caller->is_waiting = true;
    if (in->type == MSG_SET_VALUES)
        slots_set_values(caller->startd->slots, caller->token, caller, text, xp_boot_ms());
    else
        slots_get_value(caller->startd->slots, caller->token, caller, text, xp_boot_ms());
    return 0;
}

/* At once, since a connection may outlast its process, whose pid another job may then get. */
static void identify(struct caller *caller, const struct identity *who)
{
    struct frame_buffer *out = conn_begin(caller->startd->launcher.conn, LAUNCH_IDENTIFY);

    frame_put_int(out, who->pid);
    frame_put_int(out, who->uid);
    g_queue_push_tail(&caller->startd->unidentified, caller);
}

int callers_on_identified(struct frame *in, void *context)
{
    struct startd *startd = context;
    int64_t token = frame_get_int(in);
    struct caller *caller = in->bad ? NULL : g_queue_pop_head(&startd->unidentified);

    if (!caller)
        return -1;
    caller->is_identified = true;
    caller->token = token;
    if (caller->conn)
        conn_resume(caller->conn);
    else
        g_free(caller);
    return 0;
}

static int on_drain(struct frame *in, void *context)
{
    const struct caller *caller = context;

    return drain_serve(caller->startd, caller->conn, in);
}

static void on_gone(void *context)
{
    struct caller *caller = context;

    caller->conn = NULL;
    if (!caller->is_identified)
        return;
    if (caller->is_waiting)
        slots_forget_asker(caller->startd->slots, caller->token, caller);
    g_free(caller);
}

void callers_welcome(struct conn *conn, const struct identity *who, void *context)
{
    static const struct conn_route routes[] = { { MSG_SET_VALUES, on_job_request },
                                                { MSG_GET_VALUE, on_job_request },
                                                { MSG_DRAIN, on_drain },
                                                { 0 } };
    static const struct conn_handler handler = { routes, on_gone };
    struct caller *caller = g_new(struct caller, 1);

    *caller = (struct caller){ context, conn, .is_identified = who->pid == 0 };
    conn_hand_over(conn, who->role, &handler, caller);
    if (!caller->is_identified)
        identify(caller, who);
}
