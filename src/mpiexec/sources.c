#include "mpiexec/sources.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "mpiexec/streams.h"
#include "wire/console.h"
#include "wire/workers.h"

enum {
    PIECE_SIZE = 64 << 10,
    MOST_THREADS = 4,
    MOST_KEPT_MIB = 16,
    MOST_KEPT = MOST_KEPT_MIB << 20
};

struct sources {
    const struct blueprint *blueprint;
    struct workers *readers;
    int console_fd;
    int kept_fd; /* -1 unless the console's input can be read only once */
    GHashTable *by_rank;
    const struct sources_handler *handler;
    void *context;
};

struct source {
    struct sources *sources;
    int rank;
    char *path; /* NULL for the console */
    int fd;
    char *piece; /* while a thread has it */
    ssize_t size;
    int code;
    off_t offset;
};

static void read_fresh(struct source *source)
{
    if (source->fd < 0)
        source->fd = open(source->path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    source->size = -1;
    while (source->fd >= 0 && (source->size = read(source->fd, source->piece, PIECE_SIZE)) < 0 &&
           errno == EAGAIN)
        poll(&(struct pollfd){ source->fd, .events = POLLIN }, 1, -1);
    source->code = errno;
}

/* A file that is longer than MOST_KEPT says that some of the input is lost. */
static void keep_piece(const struct source *source, int kept_fd)
{
    if (pwrite(kept_fd, source->piece, source->size, source->offset) != source->size)
        (void)!ftruncate(kept_fd, MOST_KEPT + 1);
}

/* An attempt first gets what earlier ones took from the pipe. */
static void read_piece(void *context)
{
    struct source *source = context;
    int kept_fd = source->sources->kept_fd;
    bool is_kept = kept_fd >= 0 && source->offset <= MOST_KEPT;

    source->size = is_kept ? pread(kept_fd, source->piece, PIECE_SIZE, source->offset) : 0;
    if (source->size <= 0) {
        read_fresh(source);
        if (is_kept && source->size > 0)
            keep_piece(source, kept_fd);
    }
    source->offset += MAX(source->size, 0);
}

/* A console that cannot be read, as under nohup, is an empty one. */
static void on_piece(void *context)
{
    struct source *source = context;
    const struct sources *sources = source->sources;
    g_autofree char *piece = g_steal_pointer(&source->piece);
    g_autofree char *why = NULL;

    if (source->size >= 0 || !source->path) {
        sources->handler->got(source->rank, piece, MAX(source->size, 0), sources->context);
        return;
    }
    why = g_strdup_printf("cannot read the input file %s: %s", source->path,
                          g_strerror(source->code));
    sources->handler->failed(source->code, why, sources->context);
}

int sources_read(struct sources *sources, int rank)
{
    struct source *source = g_hash_table_lookup(sources->by_rank, GINT_TO_POINTER(rank));

    if (source ? source->piece != NULL : !streams_feed(sources->blueprint, rank))
        return -1;
    if (!source && sources->kept_fd >= 0 && lseek(sources->kept_fd, 0, SEEK_END) > MOST_KEPT) {
        g_autofree char *why = g_strdup_printf("the job cannot start over, as it has read more "
                                               "than %d MiB from a pipe; give it a file as stdin",
                                               MOST_KEPT_MIB);

        sources->handler->failed(ESPIPE, why, sources->context);
        return 0;
    }
    if (!source) {
        source = g_new(struct source, 1);
        *source = (struct source){ sources, rank, .fd = sources->console_fd };
        if (source->fd < 0)
            source->path = streams_path(sources->blueprint,
                                        layout_node_of(sources->blueprint->layout, rank), 0);
        g_hash_table_insert(sources->by_rank, GINT_TO_POINTER(rank), source);
    }
    source->piece = g_malloc(PIECE_SIZE);
    workers_run(sources->readers, read_piece, on_piece, source);
    return 0;
}

struct sources *sources_new(struct loop *loop, const struct blueprint *blueprint,
                            const int *console, const struct sources_handler *handler,
                            void *context)
{
    bool is_pipe = console && lseek(console[0], 0, SEEK_CUR) < 0;
    struct sources sources = {
        .blueprint = blueprint,
        .readers = workers_new(loop, MOST_THREADS),
        .console_fd = console ? console[0] : -1,
        .kept_fd = is_pipe ? console[CONSOLE_KEPT_INPUT] : -1,
        .by_rank = g_hash_table_new(NULL, NULL),
        .handler = handler,
        .context = context,
    };

    return g_memdup2(&sources, sizeof sources);
}
