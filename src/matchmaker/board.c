#include "matchmaker/board.h"

enum { HOST_CHUNK_BYTES = 16 << 10, ENDED_PER_OPEN = 3, FEW_ENDED = 256 };

void board_init(struct board *board)
{
    *board =
        (struct board){ g_array_new(FALSE, FALSE, sizeof(struct listing)),
                        .hosts = g_string_chunk_new(HOST_CHUNK_BYTES),
                        .serials = g_array_new(FALSE, FALSE, sizeof(int64_t)), .next_serial = 1 };
}

void board_clear(struct board *board)
{
    for (guint i = 0; i < board->listings->len; i++)
        classad_compiled_clear(&listing_at(board, i)->ad);
    g_array_unref(board->listings);
    g_array_unref(board->serials);
    g_string_chunk_free(board->hosts);
}

static void append(struct board *board, struct machine *machine, struct classad_compiled ad,
                   int64_t serial)
{
    struct listing listing = { machine, g_string_chunk_insert(board->hosts, machine->host),
                               room_of(machine->free), .ad = ad };

    classad_compiled_prepare(&listing.ad);
    listing.refuses_all = classad_compiled_refuses_all(&listing.ad);
    machine->is_listed = true;
    machine->listing = board->listings->len;
    g_array_append_val(board->listings, listing);
    g_array_append_val(board->serials, serial);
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
    append(board, machine, ad, board->next_serial++);
}

void board_mark_seen(struct board *board)
{
    board->first_fresh = board->listings->len;
    board->fresh = 0;
}

int64_t board_serial_at(const struct board *board, guint number)
{
    return number < board->serials->len ? g_array_index(board->serials, int64_t, number)
                                        : board->next_serial;
}

guint board_number_from(const struct board *board, int64_t serial)
{
    guint low = 0;

    for (guint high = board->serials->len; low < high;) {
        guint middle = low + (high - low) / 2;

        if (board_serial_at(board, middle) < serial)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool board_tidy(struct board *board)
{
    struct board old = *board;

    if (old.listings->len - old.open <= ENDED_PER_OPEN * old.open + FEW_ENDED)
        return false;
    board_init(board);
    board->next_serial = old.next_serial;
    for (guint i = 0; i < old.listings->len; i++) {
        const struct listing *listing = listing_at(&old, i);

        if (listing->machine)
            append(board, listing->machine, listing->ad, board_serial_at(&old, i));
    }
    board_mark_seen(board);
    g_array_unref(old.listings);
    g_array_unref(old.serials);
    g_string_chunk_free(old.hosts);
    return true;
}
