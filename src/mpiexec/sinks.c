#include "mpiexec/sinks.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "job/parallel.h"
#include "mpiexec/streams.h"
#include "wire/workers.h"

enum { NOBODY = -1, XPOOL = -2 };

struct sink {
    char *name;
    int fd; /* the thread's, as is the next */
    bool is_broken;
    int open_line; /* the writer whose line has no end yet, or NOBODY */
};

struct sinks {
    const struct layout *layout;
    struct workers *writer;
    struct task *turn;
    GHashTable *by_path;
    struct sink **by_node; /* two for each; NULL for one that is dropped */
    bool is_tagged;
    int chores;
    const struct sinks_handler *handler;
    void *context;
};

struct chore {
    struct sinks *sinks;
    struct sink *sink;
    int (*act)(struct chore *chore);
    GString *text;
    int rank;
    size_t size; /* as it came */
    int code;
};

/* On the thread */

static int open_file(struct chore *chore)
{
    return chore->sink->fd =
               open(chore->sink->name,
                    O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_NOCTTY | O_CLOEXEC, DEFFILEMODE);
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
    if (chore->code) {
        g_autofree char *why =
            g_strdup_printf("cannot write %s: %s", chore->sink->name, g_strerror(chore->code));

        sinks->handler->failed(chore->code, why, sinks->context);
    }
    if (chore->size > 0)
        sinks->handler->written(chore->rank, chore->size, sinks->context);
    if (chore->text)
        g_string_free(chore->text, TRUE);
    g_free(chore);
    task_run(sinks->turn);
}

static void begin(struct chore chore)
{
    chore.sinks->chores++;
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

void sinks_write(struct sinks *sinks, int rank, int stream, const char *bytes, size_t size)
{
    struct sink *sink = sinks->by_node[2 * layout_node_of(sinks->layout, rank) + stream];
    g_autofree char *tag = sinks->is_tagged ? g_strdup_printf("[%d] ", rank) : g_strdup("");

    if (sink && size > 0)
        begin((struct chore){ sinks, sink, write_text,
                              compose(sink, 2 * rank + stream, tag, bytes, size), rank,
                              .size = size });
    else
        sinks->handler->written(rank, size, sinks->context);
}

void sinks_say(struct sinks *sinks, const char *sentence)
{
    struct sink *sink = sinks->by_node[1];
    g_autofree char *line = g_strconcat(sentence, "\n", NULL);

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

static struct sink *sink_new(const char *name, int fd)
{
    return g_memdup2(&(struct sink){ g_strdup(name), fd, .open_line = NOBODY },
                     sizeof(struct sink));
}

static struct sink *file_sink(struct sinks *sinks, const char *path)
{
    struct sink *sink = path ? g_hash_table_lookup(sinks->by_path, path) : NULL;

    if (path && !sink) {
        sink = sink_new(path, -1);
        g_hash_table_insert(sinks->by_path, sink->name, sink);
        begin((struct chore){ sinks, sink, .act = open_file });
    }
    return sink;
}

/* Its owner looks at the end of the turn that this begins. */
static void on_turn(void *context XP_UNUSED)
{
}

struct sinks *sinks_new(struct loop *loop, const struct blueprint *blueprint, const int *console,
                        const struct sinks_handler *handler, void *context)
{
    struct sinks *sinks = g_new(struct sinks, 1);
    int count = 2 * layout_node_count(blueprint->layout);

    *sinks = (struct sinks){
        .layout = blueprint->layout,
        .writer = workers_new(loop, 1),
        .turn = task_new(loop, on_turn, NULL),
        .by_path = g_hash_table_new(g_str_hash, g_str_equal),
        .by_node = g_new(struct sink *, count),
        .is_tagged = classad_int_or(blueprint->jobs->pdata[0], MPI_TAG_OUTPUT, false),
        .handler = handler,
        .context = context,
    };
    for (int i = 0; i < count; i++) {
        g_autofree char *path = streams_path(blueprint, i / 2, 1 + i % 2);

        if (!console)
            sinks->by_node[i] = file_sink(sinks, path);
        else
            sinks->by_node[i] =
                i < 2 ? sink_new(i ? "stderr" : "stdout", console[1 + i]) : sinks->by_node[i % 2];
    }
    return sinks;
}
