#include "unit/transfer/rig.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "config/value_text.h"
#include "transfer/files.h"
#include "transfer/names.h"
#include "unit/scratch.h"
#include "unit/unit.h"

struct line {
    struct pollfd ends[2];
    int bytes_left;
};

static struct rig *current;

static int vouch(void *context XP_UNUSED, const struct serve_question *question)
{
    if (question->count == 1 && job_id_proc(question->runs[0].job) == 0) {
        g_mutex_lock(&current->stall);
        g_mutex_unlock(&current->stall);
    }
    if (g_atomic_int_add(&current->vouches_left, -1) == 0)
        return 0;
    if (question->bid) {
        current->bid = question->bid;
        *question->answer = current->bids_to_put_off-- > 0 ? BID_MUST_WAIT : current->bid_answer;
    }
    for (int i = 0; question->ads && i < question->count; i++)
        question->ads[i] = g_strdup_printf("[ ProcId = %d; %s", job_id_proc(question->runs[i].job),
                                           current->job + 1);
    return -1;
}

static void *serve(void *fd)
{
    static struct file_server *server;

    if (g_once_init_enter(&server))
        g_once_init_leave(&server, serve_new(vouch, NULL));
    serve_tunnel(server, GPOINTER_TO_INT(fd), "node");
    return NULL;
}

static void *carry(void *data)
{
    struct line *line = data;
    char bytes[4096];

    while (line->bytes_left > 0 && poll(line->ends, 2, -1) > 0) {
        int from = line->ends[0].revents ? 0 : 1;
        ssize_t got = read(line->ends[from].fd, bytes, MIN(sizeof bytes, (size_t)line->bytes_left));

        if (got <= 0 || files_write(line->ends[!from].fd, bytes, got) < 0)
            break;
        line->bytes_left -= (int)got;
    }
    close(line->ends[0].fd);
    close(line->ends[1].fd);
    g_free(line);
    return NULL;
}

static int dial(struct rig *rig)
{
    struct line line = { .bytes_left = rig->cut_after };
    int far[2] = { -1, -1 };
    int near[2] = { -1, -1 };

    rig->dials++;
    rig->cut_after = -1;
    socketpair(AF_UNIX, SOCK_STREAM, 0, far);
    g_ptr_array_add(rig->threads, g_thread_new("serve", serve, GINT_TO_POINTER(far[0])));
    if (line.bytes_left < 0)
        return far[1];
    socketpair(AF_UNIX, SOCK_STREAM, 0, near);
    line.ends[0] = (struct pollfd){ .fd = far[1], .events = POLLIN };
    line.ends[1] = (struct pollfd){ .fd = near[0], .events = POLLIN };
    g_ptr_array_add(rig->threads, g_thread_new("carry", carry, g_memdup2(&line, sizeof line)));
    return near[1];
}

int rig_dial(void *rig, int64_t token XP_UNUSED)
{
    static GMutex lock; /* two lanes may dial at once */
    int fd;

    g_mutex_lock(&lock);
    fd = dial(rig);
    g_mutex_unlock(&lock);
    return fd;
}

struct rig *rig_new(const char *attributes)
{
    struct rig *rig = current = g_new(struct rig, 1);
    char *root = scratch_new();

    signal(SIGPIPE, SIG_IGN);
    *rig = (struct rig){ root,
                         name_join(root, "scratch"),
                         name_join(root, "cache"),
                         g_strdup_printf("[ Iwd = \"%s/home\"; %s ]", root, attributes),
                         .vouches_left = -1,
                         .cut_after = -1,
                         .tunnels = tunnel_pool_new(rig_dial, rig),
                         .threads = g_ptr_array_new() };
    scratch_write(root, "home/", "");
    scratch_write(root, "scratch/", "");
    scratch_write(root, "cache/", "");
    return rig;
}

void rig_settle(struct rig *rig)
{
    tunnel_pool_free(rig->tunnels);
    rig->tunnels = tunnel_pool_new(rig_dial, rig);
    while (rig->threads->len > 0)
        g_thread_join(g_ptr_array_steal_index(rig->threads, 0));
}

void rig_free(struct rig *rig)
{
    rig_settle(rig);
    tunnel_pool_free(rig->tunnels);
    g_ptr_array_unref(rig->threads);
    scratch_remove(rig->root);
    g_free(rig->scratch);
    g_free(rig->cache);
    g_free(rig->job);
    g_free(rig);
}

struct staging *rig_staging(struct rig *rig, int proc, const char *scratch)
{
    struct stage_order order = { .schedd = "submit",
                                 .owner = "ann@lab",
                                 .run = { .job = job_id_make(1, proc), .attempt = 1 },
                                 .scratch = scratch,
                                 .cache = rig->cache };

    return staging_new(&order, rig->tunnels, rig->root);
}

enum stage_verdict rig_step(struct rig *rig, int (*step)(struct staging *staging))
{
    struct staging *staging = rig_staging(rig, 0, rig->scratch);
    enum stage_verdict verdict = staging_result(staging, step(staging)).verdict;

    staging_free(staging);
    return verdict;
}

void rig_assert_file(const struct rig *rig, const char *name, const char *expected)
{
    g_autofree char *text = scratch_read(rig->root, name);

    UNIT_ASSERT_TEXT(text, expected);
}

void rig_assert_names(const struct rig *rig, const char *folder, const char *expected)
{
    g_autofree char *path = name_join(rig->root, folder);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *text = NULL;

    for (const char *name; entries && (name = g_dir_read_name(entries));)
        g_ptr_array_add(names, g_strdup(name));
    value_text_sort((char **)names->pdata, names->len, false);
    g_ptr_array_add(names, NULL);
    text = g_strjoinv(" ", (char **)names->pdata);
    UNIT_ASSERT_TEXT(text, expected);
}
