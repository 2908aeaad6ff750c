#include "client/line.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "client/pool.h"
#include "config/config.h"
#include "config/membership.h"
#include "config/pool_dir.h"
#include "wire/local_socket.h"

struct client *client_new(enum client_start start)
{
    struct client *client = g_new(struct client, 1);

    client->pool_dir = pool_dir_find();
    client->start = start;
    for (int role = 0; role <= ROLE_LAST; role++)
        client->lines[role] = (struct channel){ .fd = -1 };
    return client;
}

void client_free(struct client *client)
{
    if (!client)
        return;
    for (int role = 0; role <= ROLE_LAST; role++)
        channel_close(&client->lines[role]);
    g_free(client->pool_dir);
    g_free(client);
}

const char *client_pool_dir(const struct client *client)
{
    return client->pool_dir;
}

enum line_result line_dial(struct client *client, enum role server, struct xp_error *err)
{
    struct channel *line = &client->lines[server];

    if (line->fd >= 0)
        return LINE_OK;
    line->fd = local_socket_connect(client->pool_dir, server, 0, err);
    if (line->fd < 0)
        return errno == ENOENT || errno == ECONNREFUSED ? LINE_DOWN : LINE_FAILED;
    frame_begin(&line->out, MSG_HELLO);
    local_socket_put_hello(&line->out, ROLE_CLIENT);
    channel_flush(line);
    return LINE_OK;
}

static bool was_used(const struct client *client)
{
    char *lock = g_build_filename(client->pool_dir, POOL_LOCK_FILE, NULL);
    bool exists = g_file_test(lock, G_FILE_TEST_EXISTS);

    g_free(lock);
    return exists;
}

static void report_start(const struct client *client)
{
    struct config *config = config_load(client->pool_dir, NULL);

    xp_note("started the personal pool in %s", client->pool_dir);
    for (guint i = 0; config && i < config_warnings(config)->len; i++)
        xp_note("warning: %s", (char *)config_warnings(config)->pdata[i]);
    config_free(config);
}

static bool submits(const struct client *client)
{
    struct membership membership;
    bool result =
        membership_load(&membership, client->pool_dir, NULL) < 0 || membership.roles & HOST_SUBMITS;

    membership_clear(&membership);
    return result;
}

enum line_result line_open(struct client *client, enum role server, struct xp_error *err)
{
    enum line_result result = line_dial(client, server, err);
    int started;

    if (result != LINE_DOWN)
        return result;
    if (server == ROLE_SCHEDD && !submits(client))
        return xp_fail(err, "this host only runs the pool's jobs, and has no queue; use a submit "
                            "host, or set XPOOL_DIR for a pool of your own");
    if (client->start == CLIENT_START_NEVER || pool_dir_is_system(client->pool_dir) ||
        !submits(client) || (client->start == CLIENT_START_IF_USED && !was_used(client)))
        return result;
    if ((started = client_start_pool(client, err)) < 0)
        return LINE_FAILED;
    if (started)
        report_start(client);
    return line_dial(client, server, err);
}

void line_send(struct client *client, enum role server, const unsigned char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t sent =
            TEMP_FAILURE_RETRY(send(client->lines[server].fd, bytes, size, MSG_NOSIGNAL));

        if (sent < 0)
            return;
        bytes += sent;
        size -= sent;
    }
}

static bool is_readable_by(int fd, int64_t deadline_ms)
{
    struct pollfd input = { .fd = fd, .events = POLLIN };

    while (deadline_ms >= 0 &&
           poll(&input, 1, (int)CLAMP(deadline_ms - xp_boot_ms(), 0, INT32_MAX)) <= 0) {
        if (xp_boot_ms() >= deadline_ms)
            return false;
    }
    return true;
}

static enum line_result read_frame(struct channel *line, int64_t deadline_ms, struct frame *frame,
                                   struct xp_error *err)
{
    int found;

    while ((found = channel_next(line, frame, err)) == 0) {
        if (!is_readable_by(line->fd, deadline_ms))
            return LINE_TIMEOUT;
        if (channel_fill(line) < 0)
            return LINE_DOWN;
    }
    if (found > 0 && frame->type == MSG_ERROR)
        found = xp_fail(err, "%s", frame_get_string(frame));
    return found < 0 ? LINE_FAILED : LINE_OK;
}

enum line_result line_read(struct client *client, enum role server, int64_t deadline_ms,
                           struct frame *frame, struct xp_error *err)
{
    enum line_result result = read_frame(&client->lines[server], deadline_ms, frame, err);

    if (result != LINE_OK)
        channel_close(&client->lines[server]);
    return result;
}

static enum line_result collect(struct client *client, enum role server, struct answer *answer,
                                struct xp_error *err)
{
    struct frame frame = { 0 };
    enum line_result result = LINE_OK;

    answer->size = answer->at = 0;
    while (frame.type != MSG_DONE &&
           (result = line_read(client, server, -1, &frame, err)) == LINE_OK) {
        size_t size = frame.end - frame.at + FRAME_HEADER_SIZE;

        answer->bytes = xp_realloc(answer->bytes, answer->size + size);
        memcpy(answer->bytes + answer->size, frame.end - size, size);
        answer->size += size;
    }
    return result;
}

static enum line_result ask(struct client *client, enum role server,
                            const struct frame_buffer *request, struct answer *answer,
                            struct xp_error *err)
{
    if (!frame_fits(request))
        return xp_fail(err, "the request is over the limit of %d MiB", FRAME_MAX_BODY >> 20);
    for (int try = 0; try < LINE_TRIES; try++) {
        enum line_result result = line_open(client, server, err);

        if (result != LINE_OK)
            return result;
        line_send(client, server, request->data, request->size);
        result = collect(client, server, answer, err);
        if (result == LINE_OK && client->start == CLIENT_START_IF_USED)
            client->start = CLIENT_START_NEVER;
        if (result != LINE_DOWN)
            return result;
    }
    return line_fail_dropped(client, server, err);
}

enum line_result line_ask(struct client *client, enum role server, struct frame_buffer *request,
                          struct answer *answer, struct xp_error *err)
{
    enum line_result result = ask(client, server, request, answer, err);

    frame_buffer_clear(request);
    return result;
}

struct frame answer_next(struct answer *answer)
{
    const unsigned char *bytes = answer->bytes + answer->at;
    size_t size = frame_measure(bytes, NULL);

    answer->at += size;
    return frame_open(bytes, size);
}

int line_fail_down(const struct client *client, struct xp_error *err)
{
    return xp_fail(err, "the pool in %s is not running; 'xpool start'%s starts it",
                   client->pool_dir, pool_dir_is_system(client->pool_dir) ? ", as root," : "");
}

int line_fail_dropped(const struct client *client, enum role server, struct xp_error *err)
{
    return xp_fail(err, "the %s keeps dropping the request; see %s/log/%s.log", role_name(server),
                   client->pool_dir, role_name(server));
}

int line_fail_garbled(enum role server, struct xp_error *err)
{
    return xp_fail(err, "the answer of the %s makes no sense; try 'xpool restart'",
                   role_name(server));
}

int line_empty_or_fail(const struct client *client, struct xp_error *err)
{
    return client->start == CLIENT_START_IF_USED && !was_used(client) ? 0
                                                                      : line_fail_down(client, err);
}
