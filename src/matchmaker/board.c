#include "matchmaker/board.h"

enum { HOST_CHUNK_BYTES = 16 << 10, ENDED_PER_OPEN = 3, FEW_ENDED = 256 };

void board_init(struct board *board)
{
    *board = (struct board){ g_array_new(FALSE, FALSE, sizeof(struct listing)),
                             .hosts = g_string_chunk_new(HOST_CHUNK_BYTES) };
}

void board_clear(struct board *board)
{
    for (guint i = 0; i < board->listings->len; i++)
        classad_compiled_clear(&listing_at(board, i)->ad);
    g_array_unref(board->listings);
    g_string_chunk_free(board->hosts);
}

static void append(struct board *board, struct machine *machine, struct classad_compiled ad)
{
    struct listing listing = { machine, g_string_chunk_insert(board->hosts, machine->host),
                               machine->free.of[RESOURCE_CPUS], ad };

    machine->is_listed = true;
    machine->listing = board->listings->len;
    g_array_append_val(board->listings, listing);
    board->open++;
    board->fresh++;
}

void board_post(struct board *board, struct machine *machine)
{
    board_remove(board, machine);
    if (machine->free.of[RESOURCE_CPUS] > 0)
        append(board, machine, (struct classad_compiled){ .ad = machine->ad });
}

void board_remove(struct board *board, struct machine *machine)
{
    struct listing *listing;

    if (!machine->is_listed)
        return;
    listing = listing_at(board, machine->listing);
    listing->machine = NULL;
    classad_compiled_clear(&listing->ad);
    machine->is_listed = false;
    board->open--;
    board->fresh -= machine->listing >= board->first_fresh;
}

void board_mark_seen(struct board *board)
{
    board->first_fresh = board->listings->len;
    board->fresh = 0;
}

bool board_tidy(struct board *board)
{
    struct board old = *board;

    if (old.listings->len - old.open <= ENDED_PER_OPEN * old.open + FEW_ENDED)
        return false;
    board_init(board);
    for (guint i = 0; i < old.listings->len; i++) {
        const struct listing *listing = listing_at(&old, i);

        if (listing->machine)
            append(board, listing->machine, listing->ad);
    }
    board_mark_seen(board);
    g_array_unref(old.listings);
    g_string_chunk_free(old.hosts);
    return true;
}
