#include "relay/carriers.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/process.h"
#include "relay/roster.h"
#include "wire/handoff.h"

enum {
    MOST_OWN_DESCRIPTORS = 2048,
    MOST_CARRIED = 4096, /* so that many cores share the handshakes of a large pool */
    SPARE_DESCRIPTORS = 24,
    /* The relay, the matchmaker and the schedd can each take no more connections than they have
     * descriptors, and as many again may be tunnels. */
    CONNECTIONS_A_DESCRIPTOR = 4,
    FAILURE_PAUSE_MS = 1000,
    REVOCATION_PATIENCE_MS = 5000,
};

struct carriers {
    struct relay *relay;
    GPtrArray *all;
    int64_t own_descriptors; /* the rest are for the members that follow it, at one each */
    int64_t capacity;        /* of a carrier, in connections */
    int64_t most;
    int64_t may_start_ms;
    GQueue waiting; /* tasks, until all have taken the last revocation */
    struct task *give_up;
};

struct carrier {
    struct carriers *carriers;
    pid_t pid;
    struct conn *conn;
    int chute; /* down which it gets connections */
    bool is_ready;
    int64_t given;
    int64_t ended;
    /* Changes of the roster, counted from its start */
    int64_t told;
    int64_t taken;
    int64_t last_revocation;
};

static gboolean lags(const void *data, const void *unused XP_UNUSED)
{
    const struct carrier *carrier = data;

    return carrier->taken < carrier->last_revocation;
}

static void end_waits(struct carriers *carriers)
{
    if (carriers->waiting.length == 0 ||
        g_ptr_array_find_with_equal_func(carriers->all, NULL, lags, NULL))
        return;
    for (struct task *task; (task = g_queue_pop_head(&carriers->waiting));)
        task_after(task, 0);
}

/* They would go on carrying the calls of a host that is shut out. */
static void kill_laggards(void *context)
{
    const GPtrArray *all = ((struct carriers *)context)->all;

    for (guint i = 0; i < all->len; i++) {
        if (lags(all->pdata[i], NULL))
            kill(((struct carrier *)all->pdata[i])->pid, SIGKILL);
    }
}

void carriers_await(struct carriers *carriers, struct task *task)
{
    g_queue_push_tail(&carriers->waiting, task);
    end_waits(carriers);
}

void carriers_stop_awaiting(struct carriers *carriers, struct task *task)
{
    g_queue_remove_all(&carriers->waiting, task);
}

static int64_t load_of(const struct carrier *carrier)
{
    return carrier->given - carrier->ended;
}

static int on_carried(struct frame *in, void *context)
{
    struct carrier *carrier = context;

    carrier->is_ready = true;
    carrier->ended = frame_get_range(in, 0, carrier->given);
    carrier->taken = frame_get_range(in, 0, carrier->told);
    end_waits(carrier->carriers);
    return in->bad ? -1 : 0;
}

static void note_failed_start(struct carriers *carriers, const char *why)
{
    xp_log("cannot start a carrier: %s", why);
    carriers->may_start_ms = xp_boot_ms() + FAILURE_PAUSE_MS;
}

/* The killing of a young one is no sign that the next would fail, so the relay need not fill up. */
static void on_gone(void *context)
{
    struct carrier *carrier = context;
    struct carriers *carriers = carrier->carriers;
    int status = 0;

    kill(carrier->pid, SIGKILL);
    waitpid(carrier->pid, &status, 0);
    if (carrier->is_ready || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL))
        xp_log("lost the carrier %d; its hosts will call again", carrier->pid);
    else
        note_failed_start(carriers, "it ended at once");
    close(carrier->chute);
    g_ptr_array_remove_fast(carriers->all, carrier);
    end_waits(carriers);
}

static void send_roster(void *data, void *context XP_UNUSED)
{
    const struct carrier *carrier = data;
    const GPtrArray *hosts = members_all(carrier->carriers->relay->members);

    for (guint i = 0; i < hosts->len; i++)
        roster_put_host(conn_begin(carrier->conn, MSG_HOST), hosts->pdata[i]);
    conn_begin(carrier->conn, MSG_ROSTER_END);
}

void carriers_tell_all(struct carriers *carriers)
{
    g_ptr_array_foreach(carriers->all, send_roster, NULL);
}

void carriers_tell(struct carriers *carriers, const struct host *changed)
{
    for (guint i = 0; i < carriers->all->len; i++) {
        struct carrier *carrier = carriers->all->pdata[i];

        roster_put_host(conn_begin(carrier->conn, MSG_HOST_CHANGED), changed);
        carrier->told++;
        if (changed->is_revoked)
            carrier->last_revocation = carrier->told;
    }
    if (changed->is_revoked)
        task_after(carriers->give_up, REVOCATION_PATIENCE_MS);
}

/* Starting one */

static pid_t spawn(const struct relay *relay, int control_fd, int chute_fd, struct xp_error *err)
{
    const int from[] = { control_fd, LOCK_FD, chute_fd };
    const int to[] = { CONTROL_FD, LOCK_FD, LISTEN_FD };
    char *program = process_path_beside("xpool-relay", err);
    const char *arguments[] = { program, "carry", relay->key, NULL };
    g_autoptr(GError) error = NULL;
    pid_t pid = -1;

    if (program && !g_spawn_async_with_pipes_and_fds(
                       NULL, arguments, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, -1, -1, -1,
                       from, to, G_N_ELEMENTS(from), &pid, NULL, NULL, NULL, &error))
        pid = xp_fail(err, "%s", error->message);
    free(program);
    return pid;
}

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

static int start(struct carriers *carriers, struct xp_error *err)
{
    static const struct conn_route routes[] = { { MSG_CARRIED, on_carried }, { 0 } };
    static const struct conn_handler handler = { routes, on_gone };
    const int kind = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;
    int control[2] = { -1, -1 };
    int chute[2] = { -1, -1 };
    pid_t pid = socketpair(AF_UNIX, kind, 0, control) < 0 || socketpair(AF_UNIX, kind, 0, chute) < 0
                    ? xp_fail_errno(err, "cannot make a socket")
                    : spawn(carriers->relay, control[1], chute[1], err);
    struct carrier *carrier;

    close_if_open(control[1]);
    close_if_open(chute[1]);
    if (pid < 0) {
        close_if_open(control[0]);
        close_if_open(chute[0]);
        return -1;
    }
    carrier = g_new(struct carrier, 1);
    *carrier = (struct carrier){ carriers, pid,
                                 conn_new(carriers->relay->daemon.loop, control[0], ROLE_RELAY,
                                          &handler, carrier),
                                 .chute = chute[0] };
    g_ptr_array_insert(carriers->all, 0, carrier);
    send_roster(carrier, NULL);
    xp_log("started the carrier %d, as there are many connections", pid);
    return 0;
}

static bool add_one(struct carriers *carriers)
{
    struct xp_error err;

    if (carriers->all->len >= carriers->most || xp_boot_ms() < carriers->may_start_ms)
        return false;
    if (start(carriers, &err) == 0)
        return true;
    note_failed_start(carriers, err.text);
    return false;
}

/* Choosing one */

static int compare_loads(const void *a, const void *b)
{
    return (int)(load_of(*(struct carrier *const *)a) - load_of(*(struct carrier *const *)b));
}

static bool has_room(const struct carriers *carriers, guint index)
{
    return index < carriers->all->len && load_of(carriers->all->pdata[index]) < carriers->capacity;
}

/* A new descriptor is the lowest that is free, so its number tells how many are in use. */
enum carriage carriers_offer(struct carriers *carriers, int fd)
{
    if (fd < carriers->own_descriptors)
        return CARRIAGE_KEEP;
    g_ptr_array_sort(carriers->all, compare_loads);
    if (!has_room(carriers, 0) && !add_one(carriers))
        return CARRIAGE_KEEP;
    for (guint i = 0; has_room(carriers, i); i++) {
        struct carrier *carrier = carriers->all->pdata[i];

        if (carrier->is_ready && handoff_send(carrier->chute, fd) == 0) {
            carrier->given++;
            close(fd);
            return CARRIAGE_TAKEN;
        }
    }
    return CARRIAGE_WAIT;
}

struct carriers *carriers_new(struct relay *relay)
{
    struct carriers *carriers = g_new(struct carriers, 1);
    int64_t descriptors = sysconf(_SC_OPEN_MAX);
    int64_t capacity = CLAMP((descriptors - SPARE_DESCRIPTORS) / 2, 1, MOST_CARRIED);

    *carriers = (struct carriers){
        relay,
        g_ptr_array_new_with_free_func(g_free),
        .own_descriptors = MIN(descriptors / 4, MOST_OWN_DESCRIPTORS),
        .capacity = capacity,
        .most = CONNECTIONS_A_DESCRIPTOR * descriptors / capacity,
        .give_up = task_new(relay->daemon.loop, kill_laggards, carriers),
    };
    return carriers;
}
