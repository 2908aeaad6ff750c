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
                               room_of(machine->free), .ad = ad };

    classad_compiled_prepare(&listing.ad);
    listing.refuses_all = classad_compiled_refuses_all(&listing.ad);
    machine->is_listed = true;
    machine->listing = board->listings->len;
    g_array_append_val(board->listings, listing);
    board->open++;
    board->fresh += !listing.refuses_all;
}

/* Hands over what was compiled of its ad. */
static struct classad_compiled end_listing(struct board *board, struct machine *machine)
{
    struct classad_compiled ad = { .ad = machine->ad };

    if (machine->is_listed) {
        struct listing *listing = listing_at(board, machine->listing);

        machine->is_listed = false;
        board->open--;
        board->fresh -= machine->listing >= board->first_fresh && !listing->refuses_all;
        ad = listing->ad;
        *listing = (struct listing){ 0 };
    }
    return ad;
}

void board_remove(struct board *board, struct machine *machine)
{
    struct classad_compiled ad = end_listing(board, machine);

    classad_compiled_clear(&ad);
}

void board_post(struct board *board, struct machine *machine)
{
    struct classad_compiled ad;

    if (machine->free.of[RESOURCE_CPUS] <= 0) {
        board_remove(board, machine);
        return;
    }
    ad = end_listing(board, machine);
    classad_compiled_renew(&ad);
    append(board, machine, ad);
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
