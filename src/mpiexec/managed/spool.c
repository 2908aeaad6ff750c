#include "mpiexec/managed/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "base/rank_wire.h"

enum { FIRST_PLACE = 1, SEGMENT = 1 << 20 };

struct spool {
    char *folder;
    size_t memory_limit;
    size_t memory;
    int64_t parcels;
    int fd; /* -1 until it is needed */
    int64_t end;
    int64_t filed; /* how many pieces are in the file */
    GArray *used;  /* for each segment of the file, how many pieces lie in it */
    int failure;
    char *buffer;
};

/* In the file, before the bytes. */
struct label {
    int64_t next_place;
    struct piece piece;
};

struct spool *spool_new(const char *folder, size_t memory_limit)
{
    struct spool spool = { g_strdup(folder),
                           memory_limit,
                           .fd = -1,
                           .end = FIRST_PLACE,
                           .used = g_array_new(FALSE, TRUE, sizeof(int)),
                           .buffer = g_malloc(RANK_PIECE_SIZE) };

    return g_memdup2(&spool, sizeof spool);
}

void spool_free(struct spool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    g_free(spool->folder);
    g_array_unref(spool->used);
    g_free(spool->buffer);
    g_free(spool);
}

int spool_failure(const struct spool *spool)
{
    return spool->failure;
}

int64_t spool_parcels(const struct spool *spool)
{
    return spool->parcels;
}

/* The file */

/* Only a full disk makes a regular file take less than it is given. */
static bool check(struct spool *spool, ssize_t done, size_t size)
{
    if (done != (ssize_t)size && !spool->failure)
        spool->failure = done < 0 ? errno : ENOSPC;
    return !spool->failure;
}

static bool write_at(struct spool *spool, const void *bytes, size_t size, int64_t place)
{
    return check(spool, pwrite(spool->fd, bytes, size, place), size);
}

static bool open_file(struct spool *spool)
{
    g_autofree char *path = g_build_filename(spool->folder, ".xpool-spool-XXXXXX", NULL);

    if ((spool->fd = mkostemp(path, O_CLOEXEC)) < 0)
        return check(spool, -1, 0);
    unlink(path);
    return true;
}

/* Where the file system cannot give the space back, it only stays in use. */
static void count_use(struct spool *spool, int64_t place, size_t size, int change)
{
    int64_t last = (place + (int64_t)(sizeof(struct label) + size) - 1) / SEGMENT;

    g_array_set_size(spool->used, MAX(spool->used->len, last + 1));
    for (int64_t segment = place / SEGMENT; segment <= last; segment++) {
        if ((g_array_index(spool->used, int, segment) += change) == 0 &&
            segment < spool->end / SEGMENT)
            fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, segment * SEGMENT,
                      SEGMENT);
    }
}

static void put_in_file(struct spool *spool, struct pile *pile, const struct piece *piece)
{
    int64_t place = spool->end;
    struct label label;

    memset(&label, 0, sizeof label);
    label.piece = *piece;
    if ((spool->fd < 0 && !open_file(spool)) || !write_at(spool, &label, sizeof label, place) ||
        !write_at(spool, piece->bytes, piece->size, place + (int64_t)sizeof label))
        return;
    if (pile->first_place)
        write_at(spool, &place, sizeof place, pile->last_place);
    else
        pile->first_place = place;
    pile->last_place = place;
    spool->end += (int64_t)(sizeof label + piece->size);
    spool->filed++;
    count_use(spool, place, piece->size, 1);
}

static struct parcel *take_from_file(struct spool *spool, struct pile *pile)
{
    int64_t place = pile->first_place;
    struct label label;

    pile->first_place = 0;
    if (!check(spool, pread(spool->fd, &label, sizeof label, place), sizeof label))
        return NULL;
    pile->first_place = label.next_place;
    spool->parcels++;
    return g_memdup2(&(struct parcel){ .place = place, .piece = label.piece },
                     sizeof(struct parcel));
}

static void drop_from_file(struct spool *spool, const struct parcel *parcel)
{
    count_use(spool, parcel->place, parcel->piece.size, -1);
    if (--spool->filed == 0 && ftruncate(spool->fd, 0) == 0)
        spool->end = FIRST_PLACE;
}

/* Parcels */

struct piece spool_open(struct spool *spool, const struct parcel *parcel)
{
    struct piece piece = parcel->piece;

    piece.bytes = parcel->place ? spool->buffer : (const void *)(parcel + 1);
    if (parcel->place)
        check(spool,
              pread(spool->fd, spool->buffer, piece.size,
                    parcel->place + (int64_t)sizeof(struct label)),
              piece.size);
    return piece;
}

void spool_drop(struct spool *spool, struct parcel *parcel)
{
    for (struct parcel *next; parcel; parcel = next) {
        next = parcel->next;
        if (parcel->place)
            drop_from_file(spool, parcel);
        else
            spool->memory -= sizeof *parcel + parcel->piece.size;
        spool->parcels--;
        g_free(parcel);
    }
}

/* Piles */

void pile_put(struct spool *spool, struct pile *pile, const struct piece *piece)
{
    size_t size = sizeof(struct parcel) + piece->size;
    struct parcel *parcel;

    pile->bytes += (int64_t)piece->size;
    if (pile->first_place || spool->memory + size > spool->memory_limit) {
        put_in_file(spool, pile, piece);
        return;
    }
    parcel = g_malloc(size);
    *parcel = (struct parcel){ .piece = *piece };
    if (piece->size > 0)
        memcpy(parcel + 1, piece->bytes, piece->size);
    *(pile->first ? &pile->last->next : &pile->first) = parcel;
    pile->last = parcel;
    spool->memory += size;
    spool->parcels++;
}

struct parcel *pile_take(struct spool *spool, struct pile *pile)
{
    struct parcel *parcel = pile->first;

    if (parcel)
        pile->first = g_steal_pointer(&parcel->next);
    else if (pile->first_place)
        parcel = take_from_file(spool, pile);
    if (parcel)
        pile->bytes -= (int64_t)parcel->piece.size;
    return parcel;
}

void pile_clear(struct spool *spool, struct pile *pile)
{
    for (struct parcel *parcel; (parcel = pile_take(spool, pile));)
        spool_drop(spool, parcel);
}
