#include "client/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/control.h"
#include "base/process.h"
#include "client/line.h"
#include "config/pool_dir.h"
#include "match/market.h"
#include "wire/local_socket.h"

#define SUPERVISOR_PROGRAM "../libexec/xpool/xpool-supervisor"

enum { LOOK_AGAIN_MS = 5, LOOKS_BEFORE_NOTE = 400, KEEP_LOG_PATIENCE_MS = 5000 };

static bool is_locked(const char *pool_dir)
{
    char *path = g_build_filename(pool_dir, POOL_LOCK_FILE, NULL);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;

    if (fd >= 0)
        close(fd);
    g_free(path);
    return locked;
}

/* A pool that is locked and has no supervisor to talk to is just starting, or on its way down.
 * LINE_DOWN means that none of its processes is left. */
static enum line_result find_supervisor(struct client *client, struct xp_error *err)
{
    enum line_result result;

    for (int looks = 1; (result = line_dial(client, ROLE_SUPERVISOR, err)) == LINE_DOWN &&
                        is_locked(client->pool_dir);
         looks++) {
        if (looks == LOOKS_BEFORE_NOTE)
            xp_note("waiting for the processes that hold %s/%s, perhaps on another host",
                    client->pool_dir, POOL_LOCK_FILE);
        g_usleep(LOOK_AGAIN_MS * 1000UL);
    }
    return result;
}

static int spawn_supervisor(const char *pool_dir, int input_fd, struct xp_error *err)
{
    char *program = process_path_beside(SUPERVISOR_PROGRAM, err);
    char **environment = g_environ_setenv(g_get_environ(), "XPOOL_DIR", pool_dir, TRUE);
    GError *error = NULL;
    int rc = program ? 0 : -1;

    if (program && !g_spawn_async_with_fds("/", (char *[]){ program, NULL }, environment,
                                           G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                                           NULL, NULL, NULL, input_fd, -1, -1, &error)) {
        rc = xp_fail(err, "%s", error->message);
        g_error_free(error);
    }
    g_strfreev(environment);
    free(program);
    return rc;
}

/* LINE_DOWN if another supervisor came first. */
static enum line_result start_supervisor(struct client *client, struct xp_error *err)
{
    struct channel *line = &client->lines[ROLE_SUPERVISOR];
    enum line_result result = LINE_FAILED;
    struct frame answer;
    int pair[2];
    int rc;

    if (pool_dir_create(client->pool_dir, err) < 0)
        return LINE_FAILED;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return xp_fail_errno(err, "cannot make a socket");
    line->fd = pair[0];
    rc = spawn_supervisor(client->pool_dir, pair[1], err);
    close(pair[1]);
    if (rc == 0)
        result = line_read(client, ROLE_SUPERVISOR, -1, &answer, err);
    if (result == LINE_DOWN)
        result = xp_fail(err, "the supervisor died; see the logs in %s/log", client->pool_dir);
    else if (result == LINE_OK && !frame_get_int(&answer))
        result = LINE_DOWN;
    channel_close(line);
    return result;
}

static void send_to_supervisor(struct client *client, int type, int64_t field)
{
    struct channel *line = &client->lines[ROLE_SUPERVISOR];

    frame_begin(&line->out, type);
    frame_put_int(&line->out, field);
    channel_flush(line);
}

int client_start_pool(struct client *client, struct xp_error *err)
{
    for (int try = 0; try < LINE_TRIES; try++) {
        enum line_result result = find_supervisor(client, err);
        bool is_new = result == LINE_DOWN;
        struct frame answer;

        if (is_new && pool_dir_is_system(client->pool_dir) && geteuid() != 0)
            return line_fail_down(client, err);
        if (is_new) {
            result = start_supervisor(client, err);
        } else if (result == LINE_OK) {
            send_to_supervisor(client, MSG_AWAIT, 0);
            result = line_read(client, ROLE_SUPERVISOR, -1, &answer, err);
        }
        if (result == LINE_FAILED)
            return xp_wrap(err, "cannot start the pool");
        if (result == LINE_OK && is_new && geteuid() == 0 && !pool_dir_is_system(client->pool_dir))
            xp_note("warning: this is root's personal pool, and its jobs run as root");
        if (result == LINE_OK)
            return is_new;
    }
    return line_fail_dropped(client, ROLE_SUPERVISOR, err);
}

/* A descriptor that is readable once the process at the other end has exited, or -1. */
static int watch_peer(int fd)
{
    struct ucred who;
    socklen_t size = sizeof who;

    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &who, &size) < 0 ? -1 : pidfd_open(who.pid, 0);
}

int client_stop_pool(struct client *client, bool peaceful, struct xp_error *err)
{
    enum line_result result = find_supervisor(client, err);
    struct pollfd supervisor = { .events = POLLIN };
    struct frame answer;

    if (result != LINE_OK)
        return result;
    supervisor.fd = watch_peer(client->lines[ROLE_SUPERVISOR].fd);
    send_to_supervisor(client, MSG_STOP, peaceful ? STOP_PEACEFUL : STOP_VACATE);
    while ((result = line_read(client, ROLE_SUPERVISOR, -1, &answer, err)) == LINE_OK) {
    }
    if (supervisor.fd >= 0) {
        TEMP_FAILURE_RETRY(poll(&supervisor, 1, result == LINE_DOWN ? -1 : 0));
        close(supervisor.fd);
    }
    /* If the supervisor was killed instead, its daemons are still ending. */
    return result == LINE_FAILED || find_supervisor(client, err) == LINE_FAILED ? -1 : 1;
}

static enum line_result ask_supervisor(struct client *client, int type, struct answer *answer,
                                       struct xp_error *err)
{
    struct frame_buffer request = { 0 };
    enum client_start start = client->start;
    enum line_result result;

    frame_begin(&request, type);
    client->start = CLIENT_START_NEVER;
    result = line_ask(client, ROLE_SUPERVISOR, &request, answer, err);
    client->start = start;
    return result;
}

static int order(struct client *client, int type, struct xp_error *err)
{
    struct answer answer = { 0 };
    enum line_result result = ask_supervisor(client, type, &answer, err);

    free(answer.bytes);
    return result;
}

int client_restart_pool(struct client *client, struct xp_error *err)
{
    return order(client, MSG_RESTART, err);
}

int client_reload_pool(struct client *client, struct xp_error *err)
{
    return order(client, MSG_RELOAD, err);
}

/* A schedd that is down or stuck writes nothing, and its queue is the one most worth copying. */
void client_keep_queue_log(struct client *client)
{
    struct channel *line = &client->lines[ROLE_SCHEDD];
    struct frame answer;

    channel_close(line);
    if (line_dial(client, ROLE_SCHEDD, NULL) != LINE_OK)
        return;
    frame_begin(&line->out, MSG_KEEP_LOG);
    channel_flush(line);
    line_read(client, ROLE_SCHEDD, xp_boot_ms() + KEEP_LOG_PATIENCE_MS, &answer, NULL);
}

static int take_daemons(struct frame in, GArray *daemons, struct xp_error *err)
{
    for (size_t left = frame_get_count(&in); left > 0; left--) {
        struct client_daemon daemon = { 0 };

        g_strlcpy(daemon.name, frame_get_string(&in), sizeof daemon.name);
        daemon.pid = (int)frame_get_range(&in, 0, INT32_MAX);
        daemon.restarts = (int)frame_get_range(&in, 0, INT32_MAX);
        daemon.started = frame_get_int(&in);
        g_array_append_val(daemons, daemon);
    }
    return in.bad ? line_fail_garbled(ROLE_SUPERVISOR, err) : 1;
}

int client_list_daemons(struct client *client, GArray *daemons, struct xp_error *err)
{
    struct answer answer = { 0 };
    int rc = ask_supervisor(client, MSG_STATUS, &answer, err);

    if (rc == LINE_OK)
        rc = take_daemons(answer_next(&answer), daemons, err);
    free(answer.bytes);
    return rc;
}

/* Replaces *after with the host to go on from, which is empty after the last page. */
static int take_slots(struct answer *answer, GPtrArray *slots, char **after, struct xp_error *err)
{
    const struct classad *whole = NULL;
    struct frame in;

    while ((in = answer_next(answer)).type != MSG_DONE) {
        struct classad *slot = frame_get_ad(&in);

        if (!slot)
            return line_fail_garbled(ROLE_MATCHMAKER, err);
        if (in.at < in.end && frame_get_int(&in))
            classad_chain(slot, whole);
        else
            whole = slot;
        g_ptr_array_add(slots, slot);
    }
    g_free(*after);
    *after = g_strdup(frame_get_string(&in));
    return 0;
}

static void put_search(struct frame_buffer *out, const struct machine_search *search)
{
    struct classad *job = search->job ? classad_flatten(search->job) : NULL;

    frame_put_string(out, search->test);
    frame_put_ad(out, job);
    frame_put_int(out, search->as_if_empty);
    frame_put_int(out, search->most);
    frame_put_int(out, search->all_or_none);
    classad_unref(job);
}

/* A search ends with the first page that has anything, and one without a test has only one. */
static GPtrArray *gather_slots(struct client *client, const char *constraint,
                               const struct machine_search *search, bool *are_all,
                               struct xp_error *err)
{
    GPtrArray *slots = g_ptr_array_new_with_free_func((GDestroyNotify)classad_unref);
    struct answer answer = { 0 };
    char *after = NULL;
    int rc;

    do {
        struct frame_buffer request = { 0 };

        frame_begin(&request, search ? MSG_SEARCH_MACHINES : MSG_LIST_SLOTS);
        frame_put_string(&request, constraint);
        frame_put_string(&request, after);
        if (search)
            put_search(&request, search);
        else
            frame_put_int(&request, true);
        rc = line_ask(client, ROLE_MATCHMAKER, &request, &answer, err);
        if (rc == LINE_DOWN)
            rc = line_empty_or_fail(client, err);
        else if (rc == LINE_OK)
            rc = take_slots(&answer, slots, &after, err);
    } while (rc == 0 && after && *after && (!search || (search->test && slots->len == 0)));
    if (rc == 0)
        *are_all = !after || !*after;
    else
        g_clear_pointer(&slots, g_ptr_array_unref);
    free(answer.bytes);
    g_free(after);
    return slots;
}

GPtrArray *client_list_slots(struct client *client, const char *constraint, struct xp_error *err)
{
    return gather_slots(client, constraint, NULL, &(bool){ false }, err);
}

GPtrArray *client_search_machines(struct client *client, const struct machine_search *search,
                                  bool *are_all)
{
    return gather_slots(client, search->constraint, search, are_all, NULL);
}
