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
    pid_t pid;
    uid_t uid;
    int request;   /* the type of the one that is not answered yet, or 0 */
    char *text;    /* of that, while the launcher is asked and the caller is there */
    int64_t token; /* of its run, after that */
};

void callers_answer(void *asker, const struct job_answer *answer, void *context XP_UNUSED)
{
    struct caller *caller = asker;
    struct frame_buffer *out = conn_begin(caller->conn, MSG_DONE);

    frame_put_string(out, answer->refusal);
    frame_put_string(out, answer->value);
    frame_put_int(out, answer->may_be_old);
    caller->request = 0;
}

static int on_job_request(struct frame *in, void *context)
{
    struct caller *caller = context;
    const char *text = frame_get_string(in);
    struct frame_buffer *out;

    if (in->bad || caller->request ||
        strlen(text) > (in->type == MSG_GET_VALUE ? JOB_LONGEST_OWN_NAME : PUBLISHED_LONGEST_AD))
        return -1;
    caller->request = in->type;
    caller->text = g_strdup(text);
    g_queue_push_tail(&caller->startd->unidentified, caller);
    out = conn_begin(caller->startd->launcher.conn, LAUNCH_IDENTIFY);
    frame_put_int(out, caller->pid);
    frame_put_int(out, caller->uid);
    return 0;
}

int callers_on_identified(struct frame *in, void *context)
{
    struct startd *startd = context;
    int64_t token = frame_get_int(in);
    struct caller *caller = in->bad ? NULL : g_queue_pop_head(&startd->unidentified);
    g_autofree char *text = NULL;

    if (!caller)
        return -1;
    text = g_steal_pointer(&caller->text);
    caller->token = token;
    if (!caller->conn)
        g_free(caller);
    else if (caller->request == MSG_SET_VALUES)
        slots_set_values(startd->slots, token, caller, text, xp_boot_ms());
    else
        slots_get_value(startd->slots, token, caller, text, xp_boot_ms());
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
    if (caller->text) {
        g_clear_pointer(&caller->text, g_free);
        return;
    }
    if (caller->request)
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
    struct caller caller = { context, conn, who->pid, .uid = who->uid };

    conn_hand_over(conn, who->role, &handler, g_memdup2(&caller, sizeof caller));
}
