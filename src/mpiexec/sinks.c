#include "mpiexec/sinks.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "job/managed.h"
#include "job/parallel.h"
#include "mpiexec/streams.h"
#include "wire/workers.h"

enum { NOBODY = -1, XPOOL = -2 };

struct sink {
    char *name;
    int fd; /* the thread's, as is the next */
    bool is_broken;
    int open_line; /* the writer whose line has no end yet, or NOBODY */
    int64_t size;
};

struct sinks {
    const struct layout *layout;
    struct workers *writer;
    struct loop *loop;
    GHashTable *by_path;
    struct sink **by_node; /* two for each; NULL for one that is dropped */
    int nodes;             /* that may differ in their files */
    bool is_tagged;
    int chores;
    int64_t begun;
    int64_t done; /* before the first that failed */
    bool has_failed;
    const struct sinks_handler *handler;
    void *context;
};

struct chore {
    struct sinks *sinks;
    struct sink *sink;
    int (*act)(struct chore *chore);
    GString *text;
    int member;
    size_t size;  /* as it came */
    int64_t kept; /* of a file that is opened */
    int code;
};

/* On the thread */

static int open_file(struct chore *chore)
{
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC | (chore->kept ? 0 : O_TRUNC);
    int fd = chore->sink->fd = open(chore->sink->name, flags, DEFFILEMODE);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return -1;
    chore->kept = MIN(chore->kept, status.st_size);
    return status.st_size > chore->kept ? ftruncate(fd, chore->kept) : 0;
}

/* The console's descriptors are shared with others, who may have made them non-blocking. */
static int write_text(struct chore *chore)
{
    for (size_t done = 0; done < chore->text->len;) {
        ssize_t size = write(chore->sink->fd, chore->text->str + done, chore->text->len - done);

        if (size < 0 && errno != EAGAIN)
            return -1;
        if (size < 0)
            poll(&(struct pollfd){ chore->sink->fd, .events = POLLOUT }, 1, -1);
        done += MAX(size, 0);
    }
    return 0;
}

/* A device or a pipe has nothing to sync. */
static int sync_file(struct chore *chore)
{
    return fdatasync(chore->sink->fd) < 0 && errno != EINVAL ? -1 : 0;
}

static void work(void *context)
{
    struct chore *chore = context;

    if (!chore->sink->is_broken && chore->act(chore) < 0) {
        chore->code = errno;
        chore->sink->is_broken = true;
    }
}

/* On the loop */

static void on_done(void *context)
{
    struct chore *chore = context;
    struct sinks *sinks = chore->sinks;

    sinks->chores--;
    sinks->has_failed |= chore->code != 0;
    if (chore->act == open_file && !chore->code)
        chore->sink->size = chore->kept;
    else if (chore->text && !sinks->has_failed)
        chore->sink->size += (int64_t)chore->text->len;
    sinks->done += !sinks->has_failed;
    if (chore->code) {
        g_autofree char *why =
            g_strdup_printf("cannot write %s: %s", chore->sink->name, g_strerror(chore->code));

        sinks->handler->failed(chore->code, why, sinks->context);
    }
    if (chore->size > 0)
        sinks->handler->written(chore->member, chore->size, sinks->context);
    if (chore->text)
        g_string_free(chore->text, TRUE);
    g_free(chore);
    loop_stir(sinks->loop);
}

static void begin(struct chore chore)
{
    chore.sinks->chores++;
    chore.sinks->begun++;
    workers_run(chore.sinks->writer, work, on_done, g_memdup2(&chore, sizeof chore));
}

static GString *compose(struct sink *sink, int writer, const char *tag, const char *bytes,
                        size_t size)
{
    GString *text = g_string_sized_new(size + 1);

    if (sink->open_line != NOBODY && sink->open_line != writer)
        g_string_append_c(text, '\n');
    for (const char *end = bytes + size; bytes < end;) {
        const char *newline = *tag ? memchr(bytes, '\n', end - bytes) : NULL;
        const char *next = newline ? newline + 1 : end;

        if (sink->open_line != writer)
            g_string_append(text, tag);
        g_string_append_len(text, bytes, next - bytes);
        sink->open_line = next[-1] == '\n' ? NOBODY : writer;
        bytes = next;
    }
    return text;
}

void sinks_write(struct sinks *sinks, int member, int rank, int stream, const char *bytes,
                 size_t size)
{
    int node = sinks->nodes > 1 ? layout_node_of(sinks->layout, rank) : 0;
    struct sink *sink = sinks->by_node[2 * node + stream];
    g_autofree char *tag = sinks->is_tagged ? g_strdup_printf("[%d] ", rank) : g_strdup("");

    if (sink && size > 0)
        begin((struct chore){ sinks, sink, write_text,
                              compose(sink, 2 * rank + stream, tag, bytes, size), member,
                              .size = size });
    else
        sinks->handler->written(member, size, sinks->context);
}

void sinks_say(struct sinks *sinks, const char *sentence)
{
    struct sink *sink = sinks->by_node[1];
    g_autofree char *shown = xp_shown_line(sentence);
    g_autofree char *line = g_strconcat(shown, "\n", NULL);

    if (sink)
        begin((struct chore){ sinks, sink, write_text,
                              .text = compose(sink, XPOOL, "xpool: ", line, strlen(line)) });
}

static void begin_sync(void *path XP_UNUSED, void *sink, void *sinks)
{
    begin((struct chore){ sinks, sink, .act = sync_file });
}

void sinks_sync(struct sinks *sinks)
{
    g_hash_table_foreach(sinks->by_path, begin_sync, sinks);
}

bool sinks_are_busy(const struct sinks *sinks)
{
    return sinks->chores > 0;
}

int64_t sinks_begun(const struct sinks *sinks)
{
    return sinks->begun;
}

int64_t sinks_done(const struct sinks *sinks)
{
    return sinks->done;
}

int64_t sinks_size(const struct sinks *sinks, int stream)
{
    return sinks->by_node[stream] ? sinks->by_node[stream]->size : -1;
}

static struct sink *sink_new(const char *name, int fd)
{
    return g_memdup2(&(struct sink){ g_strdup(name), fd, .open_line = NOBODY, .size = -1 },
                     sizeof(struct sink));
}

static struct sink *file_sink(struct sinks *sinks, const char *path, int64_t kept)
{
    struct sink *sink = path ? g_hash_table_lookup(sinks->by_path, path) : NULL;

    if (path && !sink) {
        sink = sink_new(path, -1);
        g_hash_table_insert(sinks->by_path, sink->name, sink);
        begin((struct chore){ sinks, sink, .act = open_file, .kept = kept });
    }
    return sink;
}

void sinks_append(struct sinks *sinks, const char *path, const char *bytes, size_t size)
{
    begin((struct chore){ sinks, file_sink(sinks, path, 0), write_text,
                          .text = g_string_new_len(bytes, (gssize)size) });
}

struct sinks *sinks_new(struct loop *loop, const struct blueprint *blueprint, const int *console,
                        const int64_t kept[2], const struct sinks_handler *handler, void *context)
{
    struct sinks *sinks = g_new(struct sinks, 1);
    int nodes =
        job_is_managed(blueprint->jobs->pdata[0]) ? 1 : layout_node_count(blueprint->layout);
    int count = 2 * nodes;

    *sinks = (struct sinks){
        .layout = blueprint->layout,
        .writer = workers_new(loop, 1),
        .loop = loop,
        .nodes = nodes,
        .by_path = g_hash_table_new(g_str_hash, g_str_equal),
        .by_node = g_new(struct sink *, count),
        .is_tagged = classad_int_or(blueprint->jobs->pdata[0], MPI_TAG_OUTPUT, false),
        .handler = handler,
        .context = context,
    };
    for (int i = 0; i < count; i++) {
        g_autofree char *path = streams_path(blueprint, i / 2, 1 + i % 2);

        if (!console)
            sinks->by_node[i] = file_sink(sinks, path, kept[i % 2]);
        else
            sinks->by_node[i] =
                i < 2 ? sink_new(i ? "stderr" : "stdout", console[1 + i]) : sinks->by_node[i % 2];
    }
    return sinks;
}
