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
    int member; /* that asked last */
    char *path; /* NULL for the console */
    int fd;
    off_t start;  /* where the console's file stood */
    off_t offset; /* of the first byte that was never read */
    bool is_being_read;
};

struct reading {
    struct source *source;
    off_t offset;
    ssize_t size; /* at most; then as it was read, or -1 */
    bool is_repeat;
    int code;
    char piece[PIECE_SIZE];
};

/* On a thread */

static void read_fresh(struct reading *reading)
{
    struct source *source = reading->source;

    errno = EBADF; /* if the input is a console that has not come */
    if (source->fd < 0 && source->path)
        source->fd = open(source->path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    reading->size = -1;
    while (source->fd >= 0 && (reading->size = read(source->fd, reading->piece, PIECE_SIZE)) < 0 &&
           errno == EAGAIN)
        poll(&(struct pollfd){ source->fd, .events = POLLIN }, 1, -1);
    reading->code = errno;
}

/* A file that is longer than MOST_KEPT says that some of the input is lost. */
static void keep_piece(const struct reading *reading, int kept_fd)
{
    if (pwrite(kept_fd, reading->piece, reading->size, reading->offset) != reading->size)
        (void)!ftruncate(kept_fd, MOST_KEPT + 1);
}

/* An attempt first gets what earlier ones took from the pipe. */
static void read_piece(void *context)
{
    struct reading *reading = context;
    int kept_fd = reading->source->sources->kept_fd;
    bool is_kept = kept_fd >= 0 && reading->offset <= MOST_KEPT;

    reading->size = is_kept ? pread(kept_fd, reading->piece, PIECE_SIZE, reading->offset) : 0;
    if (reading->size <= 0) {
        read_fresh(reading);
        if (is_kept && reading->size > 0)
            keep_piece(reading, kept_fd);
    }
}

static void read_again(void *context)
{
    struct reading *reading = context;
    const struct source *source = reading->source;
    int kept_fd = source->sources->kept_fd;

    reading->size = pread(kept_fd >= 0 ? kept_fd : source->fd, reading->piece, reading->size,
                          source->start + reading->offset);
    reading->code = errno;
}

/* On the loop */

/* A console that cannot be read, as under nohup, is an empty one. */
static void on_piece(void *context)
{
    g_autofree struct reading *reading = context;
    struct source *source = reading->source;
    const struct sources *sources = source->sources;
    g_autofree char *why = NULL;

    if (!reading->is_repeat) {
        source->is_being_read = false;
        source->offset += MAX(reading->size, 0);
    }
    if (reading->size >= 0 || !source->path) {
        sources->handler->got(source->member, source->rank, reading->offset, reading->piece,
                              MAX(reading->size, 0), sources->context);
        return;
    }
    why = g_strdup_printf("cannot read the input file %s: %s", source->path,
                          g_strerror(reading->code));
    sources->handler->failed(reading->code, why, sources->context);
}

static bool can_start_over(const struct sources *sources)
{
    g_autofree char *why = NULL;

    if (sources->kept_fd < 0 || lseek(sources->kept_fd, 0, SEEK_END) <= MOST_KEPT)
        return true;
    why = g_strdup_printf("the job cannot start over, as it has read more than %d MiB from a pipe; "
                          "give it a file as stdin",
                          MOST_KEPT_MIB);
    sources->handler->failed(ESPIPE, why, sources->context);
    return false;
}

static struct source *source_new(struct sources *sources, int rank)
{
    struct source *source = g_new(struct source, 1);

    *source = (struct source){ sources, rank, .fd = sources->console_fd };
    if (source->fd < 0)
        source->path =
            streams_path(sources->blueprint, layout_node_of(sources->blueprint->layout, rank), 0);
    else if (sources->kept_fd < 0)
        source->start = lseek(source->fd, 0, SEEK_CUR);
    g_hash_table_insert(sources->by_rank, GINT_TO_POINTER(rank), source);
    return source;
}

int sources_read(struct sources *sources, int member, int rank, int64_t offset)
{
    struct source *source = g_hash_table_lookup(sources->by_rank, GINT_TO_POINTER(rank));
    struct reading *reading;

    if (!source && !streams_feed(sources->blueprint, rank))
        return -1;
    if (offset == 0 && !can_start_over(sources))
        return 0;
    source = source ? source : source_new(sources, rank);
    source->member = member;
    if (offset > source->offset)
        return -1;
    if (offset == source->offset && source->is_being_read)
        return 0;
    reading = g_new(struct reading, 1);
    reading->source = source;
    reading->offset = offset;
    reading->size = MIN(source->offset - offset, PIECE_SIZE);
    reading->is_repeat = offset < source->offset;
    source->is_being_read |= !reading->is_repeat;
    workers_run(sources->readers, reading->is_repeat ? read_again : read_piece, on_piece, reading);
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
