#include "supervisor/requests.h"

#include <unistd.h>

#include "wire/local_socket.h"

struct caller {
    struct requests *requests;
    struct conn *conn;
};

static void put_process(struct frame_buffer *out, const char *name, pid_t pid, int starts,
                        int64_t started)
{
    frame_put_string(out, name);
    frame_put_int(out, pid);
    frame_put_int(out, MAX(starts - 1, 0));
    frame_put_int(out, started);
}

static int on_status(struct frame *in XP_UNUSED, void *context)
{
    struct caller *caller = context;
    const struct supervisor *supervisor = caller->requests->supervisor;
    const struct agent_process *agents = (struct agent_process *)supervisor->agents->data;
    struct frame_buffer *out = conn_begin(caller->conn, MSG_DONE);
    int count = 1;

    for (int i = 0; i < CHILD_COUNT; i++)
        count += supervisor->children[i].is_wanted;
    for (guint i = 0; i < supervisor->agents->len; i++)
        count += agents[i].pid != 0;
    frame_put_int(out, count);
    put_process(out, role_name(ROLE_SUPERVISOR), getpid(), 1, supervisor->started);
    for (int i = 0; i < CHILD_COUNT; i++) {
        const struct child *child = &supervisor->children[i];

        if (child->is_wanted)
            put_process(out, role_name(child->role), child->pid, child->starts, child->started);
    }
    for (guint i = 0; i < supervisor->agents->len; i++) {
        if (agents[i].pid)
            put_process(out, agents[i].for_sandboxes ? "sandbox-agent" : "agent", agents[i].pid,
                        agents[i].starts, agents[i].started);
    }
    return 0;
}

static int on_stop(struct frame *in, void *context)
{
    enum stop_mode mode = frame_get_range(in, STOP_VACATE, STOP_PEACEFUL);

    if (in->bad)
        return -1;
    supervisor_stop(((struct caller *)context)->requests->supervisor, mode == STOP_PEACEFUL);
    return 0;
}

static int await_ready(struct caller *caller)
{
    if (g_queue_find(&caller->requests->waiting, caller))
        return -1;
    g_queue_push_tail(&caller->requests->waiting, caller);
    return 0;
}

/* A pool that is stopping says nothing, so the caller waits for its end and can start anew. */
static int on_await(struct frame *in XP_UNUSED, void *context)
{
    struct caller *caller = context;

    return caller->requests->supervisor->phase >= PHASE_VACATING ? 0 : await_ready(caller);
}

static int refresh(struct caller *caller, int (*how)(struct supervisor *, struct xp_error *))
{
    struct xp_error err;

    if (how(caller->requests->supervisor, &err) == 0)
        return await_ready(caller);
    conn_send_error(caller->conn, &err);
    return 0;
}

static int on_restart(struct frame *in XP_UNUSED, void *context)
{
    return refresh(context, supervisor_restart);
}

static int on_reload(struct frame *in XP_UNUSED, void *context)
{
    return refresh(context, supervisor_reload);
}

static void on_closed(void *context)
{
    struct caller *caller = context;

    g_queue_remove(&caller->requests->waiting, caller);
    g_free(caller);
}

static void welcome(struct conn *conn, const struct identity *who, void *context)
{
    static const struct conn_route routes[] = {
        { MSG_STATUS, on_status }, { MSG_STOP, on_stop },   { MSG_RESTART, on_restart },
        { MSG_RELOAD, on_reload }, { MSG_AWAIT, on_await }, { 0 },
    };
    static const struct conn_handler handler = { routes, on_closed };
    struct caller caller = { context, conn };

    conn_hand_over(conn, who->role, &handler, g_memdup2(&caller, sizeof caller));
}

int requests_listen(struct requests *requests, struct supervisor *supervisor, struct xp_error *err)
{
    static const struct server_door doors[] = { { ROLE_CLIENT, welcome }, { 0 } };
    int fd = local_socket_listen(supervisor->pool_dir, ROLE_SUPERVISOR, err);

    if (fd < 0)
        return -1;
    requests->supervisor = supervisor;
    requests->server = server_new(supervisor->loop, fd, &supervisor->trust, doors, requests);
    return 0;
}

void requests_answer(struct requests *requests)
{
    struct xp_error err;
    int ready = supervisor_is_ready(requests->supervisor, &err);
    struct caller *caller;

    while (ready != 0 && (caller = g_queue_pop_head(&requests->waiting))) {
        if (ready > 0)
            conn_begin(caller->conn, MSG_DONE);
        else
            conn_send_error(caller->conn, &err);
    }
}
